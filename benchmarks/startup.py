"""What a small job costs, each in a new process."""

import sys
from collections.abc import Iterator
from statistics import median
from typing import Annotated, Any

from typer import Option

import arimaflow
from benchmarks.data import MONTHLY
from benchmarks.measure import ARIMAFLOW, Row, prefect_server, print_table, run, scratch, write_config
from benchmarks.peers import statsforecast_python

READ = "import sys, pandas as pd; frame = pd.read_csv(sys.argv[1], parse_dates=['ds'])\n"
OURS = READ + "import arimaflow; arimaflow.forecast(frame, horizon=12).forecasts"
THEIRS = READ + (
    "from statsforecast import StatsForecast; from statsforecast.models import AutoARIMA\n"
    "StatsForecast([AutoARIMA(season_length=12)], freq='MS').forecast(df=frame, h=12, level=[80, 95])"
)
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"


def startup(repeats: Annotated[int, Option(help="Runs of each, after one that warms the caches.")] = 5) -> None:
    """Help, a config error, the first forecast of one series, and a small flow run."""
    print_table("Small jobs, imports included", _rows(repeats))


def _rows(repeats: int) -> Iterator[Row]:
    def row(name: str, *command: Any, status: int = 0) -> Row:
        seconds = [run(*command, status=status).seconds for _ in range(repeats + 1)]
        return {"job": name, "median, s": median(seconds[1:])}

    with scratch() as folder:
        data = folder / "data.csv"
        arimaflow.simulate(**MONTHLY).to_csv(data, index=False)
        config = write_config(folder, {"input": {"path": data.name}, "horizon": 12})
        yield row("`arimaflow --help`", ARIMAFLOW, "--help")
        yield row("a config error", ARIMAFLOW, "run", config, "--set", "horizn=3", status=2)
        yield row("one series, `arimaflow.forecast`", sys.executable, "-c", OURS, data)
        yield row("one series, statsforecast's AutoARIMA", statsforecast_python(), "-c", THEIRS, data)
        with prefect_server():
            yield row("one series, `arimaflow run`, on a running server", ARIMAFLOW, "run", config)
            yield row("an empty Prefect flow, on that server", sys.executable, "-c", EMPTY_FLOW)
