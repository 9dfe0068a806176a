"""What the commands show while they work: a progress bar in a terminal, and plain lines in a log."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

log = logging.getLogger("arimaflow")


class _Bar(logging.Handler):
    """Shows the newest record as the caption of a bar, and keeps warnings on the screen."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress
        self._task = progress.add_task("Reading", total=None)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self._progress.console.print(record.getMessage(), markup=False, highlight=False)
            return
        done, total = getattr(record, "progress", (0, None))
        self._progress.tasks[0].total = total
        self._progress.update(self._task, description=record.getMessage(), completed=done)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the library's log on standard error, in place of Prefect's line for each task."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    is_terminal = sys.stderr.isatty()
    columns = (
        SpinnerColumn(finished_text="·"),
        BarColumn(24),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not is_terminal) as progress:
        handler = _Bar(progress) if is_terminal else logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)
        log.setLevel(logging.DEBUG if is_terminal else logging.INFO)
        log.propagate = False
        try:
            yield
        finally:
            log.removeHandler(handler)
