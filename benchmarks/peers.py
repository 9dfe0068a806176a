"""Time per series beside statsforecast and pmdarima."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

import arimaflow
from benchmarks.data import competition, long_frame
from benchmarks.measure import Row, print_table, run, scratch, timed

WORKER = Path(__file__).with_name("peer_worker.py")
ENVIRONMENT = Path(__file__).parents[1] / "build" / "statsforecast"


@dataclass(frozen=True)
class PeerResult:
    """A peer's forecasts and their cost."""

    package: str
    seconds: float  # CPU, per series, once warm
    forecasts: np.ndarray  # (series, [mean, lo_95, hi_95], horizon)


@cache
def statsforecast_python() -> Path:
    """The interpreter of an environment that has statsforecast, which is made on first use."""
    uv, python = Path(sys.executable).with_name("uv"), ENVIRONMENT / "bin" / "python"
    subprocess.run([uv, "venv", "-q", "--allow-existing", "--python", sys.executable, ENVIRONMENT], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "--python", python, "statsforecast"], check=True)
    return python


def run_peer(
    method: str, series: list[np.ndarray], season: int, horizon: int, regressors: list[np.ndarray] | None = None
) -> PeerResult:
    """Run `pmdarima`, or a model of statsforecast by name. Regressors cover the history and then the horizon."""
    job = {"method": method, "series": series, "season": season, "horizon": horizon, "regressors": regressors}
    with scratch() as folder:
        (folder / "job.json").write_text(json.dumps(job, default=np.ndarray.tolist))
        run(sys.executable if method == "pmdarima" else statsforecast_python(), "-P", WORKER, folder / "job.json")
        result = json.loads((folder / "job.json").read_text())
    return PeerResult(result["package"], result["seconds"], np.array(result["forecasts"]))


def peers(every: Annotated[int, Option(help="Time the peers on every nth series.")] = 36) -> None:
    """CPU time per M3 monthly series, beside statsforecast and pmdarima."""
    print_table("Choosing, fitting and forecasting one M3 monthly series", _rows(every))


def _rows(every: int) -> Iterator[Row]:
    data = competition("M3 monthly")
    sample, frame = data.train[::every], long_frame(data.train)
    reference = run_peer("AutoARIMA", sample, data.season, data.test.shape[1])

    def row(name: str, count: int, seconds: float) -> Row:
        return {"": name, "series": count, "ms a series": seconds * 1e3, "x statsforecast": reference.seconds / seconds}

    for method in ("average", "best", "textbook"):
        settings = data.settings | {"model": {"season": data.season, "method": method}, "execution": {"workers": 1}}
        arimaflow.forecast(long_frame([y + 1 for y in data.train[:20]]), **settings)
        _, cost = timed(partial(arimaflow.forecast, frame, **settings))
        yield row(f"arimaflow `{method}`", len(data.train), cost.core_seconds / len(data.train))
    yield row(f"{reference.package} AutoARIMA", len(sample), reference.seconds)
    other = run_peer("pmdarima", sample, data.season, data.test.shape[1])
    yield row(f"{other.package} auto_arima", len(sample), other.seconds)
