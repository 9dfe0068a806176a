"""Tells `output.webhook` of a run that failed or was held."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import HeldError
from arimaflow.data.settings.operation import OutputSettings

log = logging.getLogger("arimaflow")


@contextmanager
def reporting_trouble(output: OutputSettings) -> Iterator[None]:
    """Post whatever ends the block early, and let it pass."""
    try:
        yield
    except BaseException as error:
        if output.webhook:
            _post(output.webhook, _message(error, output.path))
        raise


def _message(error: BaseException, path: str) -> dict[str, Any]:
    cause = str(error) if isinstance(error, Exception) else "it was stopped"
    message: dict[str, Any] = {"status": "failed", "text": f"The run failed: {cause}", "run": None, "breaches": []}
    if isinstance(error, HeldError):
        message = {"status": "held", "text": cause, "run": error.run, "breaches": error.breaches}
    return message | {"text": redact(f"arimaflow, {path}: {message['text']}"), "output": redact(path)}


def _post(url: str, message: dict[str, Any]) -> None:
    import httpx

    try:
        with httpx.Client(timeout=10) as client:
            status = client.post(url, json=message).status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        log.warning("The webhook was not reached: %s", type(error).__name__)  # its text may hold the secret URL
        return
    if status >= 300:
        log.warning("The webhook answered with status %d", status)
