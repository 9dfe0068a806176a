"""The flows: a forecast that is published, and a backtest."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from prefect import flow, get_run_logger
from prefect.exceptions import MissingContextError

from arimaflow.data.config import load_config
from arimaflow.data.config.secrets import without_secrets
from arimaflow.data.errors import HeldError
from arimaflow.flows.runners import batch_runner
from arimaflow.run.job import Job, open_job, raise_if_held
from arimaflow.run.result import Backtest, Result
from arimaflow.run.webhook import reporting_trouble
from arimaflow.tasks import job as tasks

# The command line opens the job before the flow, to read while Prefect's server starts. It is no parameter,
# because Prefect stores those and sends them to Dask.
opened_job: ContextVar[Job | None] = ContextVar("opened_job", default=None)

log = logging.getLogger("arimaflow")


@flow(name="arimaflow", persist_result=False)
def forecast_flow(config_path: str | Path, overrides: Sequence[str] = ()) -> Result:
    """Forecast what a config describes, and publish the run. Raises HeldError if the gate holds it."""
    with _job(config_path, overrides) as job:
        tasks.read(job)
        tasks.calibrate(job)
        with batch_runner(job) as runner:
            run = job.forecast(runner)
        tasks.gate(job, run)
        tasks.report(job, run)
        tasks.publish(job, run)
        result = Result(run)
        tasks.summarise("arimaflow-run", repr(result), return_state=True)  # a published run has not failed
        raise_if_held(run)
        return result


@flow(name="arimaflow-backtest", persist_result=False)
def backtest_flow(config_path: str | Path, overrides: Sequence[str] = ()) -> Backtest:
    """Backtest what a config describes, and store the scores under `backtest` in its output."""
    with _job(config_path, overrides, is_backtest=True) as job:
        tasks.read(job)
        with batch_runner(job) as runner:
            run = job.backtest(runner)
        result = Backtest(run)
        tasks.report(job, run)
        tasks.publish(job, run)
        tasks.summarise("arimaflow-backtest", repr(result), return_state=True)
        return result


@contextmanager
def _job(config_path: str | Path, overrides: Sequence[str], is_backtest: bool = False) -> Iterator[Job]:
    with _logging_to_prefect(), _summarising_failure(), without_secrets(), ExitStack() as stack:
        job = opened_job.get()
        if job is None:
            started, settings = time.time(), load_config(config_path, overrides)
            if not is_backtest:
                stack.enter_context(reporting_trouble(settings.output))
            job = stack.enter_context(open_job(settings, started, is_backtest))
        yield job


@contextmanager
def _summarising_failure() -> Iterator[None]:
    try:
        yield
    except HeldError:
        raise  # its summary is there
    except Exception as error:
        tasks.summarise("arimaflow-failure", f"The run failed: {error}", return_state=True)
        raise


class _RunLog(logging.Handler):
    """Passes the library's log to the flow or task that is running."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().log(record.levelno, "%s", record.getMessage())


_RUN_LOG = _RunLog(logging.INFO)


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    level, propagate = log.level, log.propagate
    log.addHandler(_RUN_LOG)
    log.setLevel(level or logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(_RUN_LOG)
        log.setLevel(level)
        log.propagate = propagate
