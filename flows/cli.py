"""The `arimaflow` command: its entry point, and how each kind of ending becomes an exit status."""

import atexit
import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated

import typer

from arimaflow.data.config.secrets import without_secrets
from arimaflow.data.errors import ArimaflowError, HeldError, RunError
from arimaflow.flows.commands import preparing, published, running

FAILED, BAD_INPUT, HELD = 1, 2, 3

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    running.forecast,
    running.run,
    running.backtest,
    running.serve,
    running.deploy,
    preparing.init,
    preparing.check,
    preparing.sample,
    preparing.simulate,
    preparing.schema,
    published.runs,
    published.rollback,
    published.explain,
    published.export,
):
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from arimaflow import __version__

        print(f"arimaflow {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Automatic ARIMA forecasts for many series at once.

    Exit status: 0 published, 1 failed, 2 bad config or input, 3 held by the gate.
    """


def main() -> None:
    """Run a command. Errors that a user can put right get their message and no traceback."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # batches are the unit of parallelism
    os.environ.setdefault("PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL", "WARNING")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cron's locale may not be able to spell an id
    signal.signal(signal.SIGTERM, _unwind)
    gc.set_threshold(100_000)  # by default, a fifth of the time to import goes to collecting nothing
    atexit.register(gc.freeze)  # and so does most of the time to exit
    try:
        with without_secrets():
            app()
    except ArimaflowError as error:
        print(error, file=sys.stderr)
        sys.exit(HELD if isinstance(error, HeldError) else FAILED if isinstance(error, RunError) else BAD_INPUT)
    except OSError as error:
        print(f"{error}. Put that right and try again: a run resumes from its finished batches.", file=sys.stderr)
        sys.exit(FAILED)


def _unwind(number: int, _: FrameType | None) -> None:
    """End by an exception, so that the server, the workers and the scratch files are cleared."""
    sys.exit(128 + number)
