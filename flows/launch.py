"""Runs a flow from the command line: everything that can be done before or beside Prefect's start is."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from arimaflow.data.config.secrets import HIDDEN, is_secret, redact
from arimaflow.data.errors import ConfigError
from arimaflow.data.settings import Settings
from arimaflow.flows.server import Server

log = logging.getLogger("arimaflow")


def preflight(settings: Settings) -> None:
    """Refuse whatever the config and the head of the input can show to be wrong."""
    from importlib.util import find_spec

    from arimaflow.reading import inspect_head

    if settings.execution.runner == "dask" and find_spec("prefect_dask") is None:
        raise ConfigError('`execution.runner: dask` needs an extra. Run `pip install "arimaflow[dask]"`.')
    with suppress(OSError):  # the flow's reading task retries
        inspect_head(settings)


def launch(
    server: Server, settings: Settings, origin: str, overrides: Sequence[str], started: float, is_backtest: bool = False
) -> Any:
    """The flow's result. `origin` and `overrides` only label the run in Prefect."""
    # The imports keep one core busy while the server boots on another. Reading, which can use all, comes after them.
    from arimaflow.flows.forecast import backtest_flow, forecast_flow, opened_job
    from arimaflow.run.job import open_job

    with open_job(settings, started, is_backtest) as job:
        with suppress(OSError):
            job.read()
        log.debug("Starting Prefect")
        flow = backtest_flow if is_backtest else forecast_flow
        token = opened_job.set(job)
        try:
            with server.connected():
                return flow(redact(origin), [without_secret(option) for option in overrides])
        finally:
            opened_job.reset(token)


def without_secret(option: str) -> str:
    """A `--set` option as it may be stored."""
    key = option.partition("=")[0]
    return f"{key}={HIDDEN}" if is_secret(key) or "webhook" in option else redact(option)
