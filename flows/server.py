"""A Prefect server of our own on 127.0.0.1, for when none is configured. It ends with the process that started it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import RunError

_STOP_SECONDS = 30


class Server:
    """Starts on entry and boots in the background, so that the caller can work until it needs `connected`."""

    def __init__(self, with_ui: bool = False) -> None:
        self._with_ui = with_ui
        self._process: subprocess.Popen[str] | None = None
        self._url: str | None = None

    def __enter__(self) -> Self:
        self._errors: IO[str] = tempfile.TemporaryFile("w+")
        if not os.environ.get("PREFECT_API_URL"):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "arimaflow.flows.server_process", *(["--ui"] if self._with_ui else [])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                text=True,
                start_new_session=True,  # Ctrl-C must leave it up until the flow's last state is recorded
            )
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            try:
                self._process.communicate("stop\n" if self._url else "", _STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._errors.close()

    @property
    def is_ours(self) -> bool:
        """Whether neither the environment nor a Prefect profile names a server."""
        from prefect.settings import get_current_settings

        return self._url is not None or not get_current_settings().api.url

    @contextmanager
    def connected(self) -> Iterator[str]:
        """Point Prefect at the server, and give its API's URL. On leaving, send it every record that is queued."""
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

        if not self.is_ours:
            self.__exit__()
            self._process = None
            yield _reachable(str(get_current_settings().api.url))
            return
        with temporary_settings({PREFECT_API_URL: self.wait()}):
            try:
                yield self.wait()
            finally:
                with suppress(TimeoutError):
                    EventsWorker.drain_all(_STOP_SECONDS)
                    APILogWorker.drain_all(_STOP_SECONDS)

    def wait(self) -> str:
        """The URL of our server's API, once it answers."""
        assert self._process and self._process.stdout
        self._url = self._url or self._process.stdout.readline().strip() or None
        if self._url is None:
            self._errors.seek(0)
            cause = "".join(self._errors.readlines()[-5:])
            remedy = "Set PREFECT_HOME to a new, writable folder, or PREFECT_API_URL to a running server"
            raise RunError(redact(f"Prefect's server did not start. {remedy}. It said:\n{cause}"))
        return self._url


def _reachable(url: str) -> str:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            remedy = "Start it, or unset PREFECT_API_URL to use an embedded one"
            raise RunError(redact(f"No Prefect server answers at {url} ({error}). {remedy}."))
    return url
