"""The benchmarks' command line."""

import os

# One thread for each library, here and in every child, so that time per core means what it says.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "DO_NOT_TRACK": "1"}

import typer

from benchmarks.accuracy import accuracy
from benchmarks.arithmetic import arithmetic
from benchmarks.features import features
from benchmarks.loading import loading
from benchmarks.night import night
from benchmarks.peers import peers
from benchmarks.scale import scale
from benchmarks.startup import startup

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (peers, accuracy, features, loading, scale, night, startup, arithmetic):
    app.command()(command)

if __name__ == "__main__":
    app(prog_name="python -m benchmarks")
