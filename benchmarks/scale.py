"""Large runs through the command: time, peak memory of all processes, and the share that is not modelling."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import duckdb
import pyarrow.parquet as pq
from typer import Option

import arimaflow
from arimaflow.samples import examples
from arimaflow.samples.simulation import write_simulation
from benchmarks.data import AIRLINE, MONTHLY
from benchmarks.measure import ARIMAFLOW, GIB, Row, chosen, print_table, run, scratch, write_config
from benchmarks.peers import run_peer

Settings = dict[str, Any]
LENGTH = 120
ITEMS_PER_STORE = 1000
BATCH_STAGES = ("difference", "identify", "fit", "forecast", "tabulate")  # timed in each worker, and summed


def write_monthly(series: int, folder: Path, suffix: str) -> Settings:
    """In time-major order, as a database dumps them."""
    write_simulation(folder / "by-series.parquet", series, LENGTH, **MONTHLY)
    with duckdb.connect(config={"temp_directory": str(folder / "spill"), "memory_limit": "2GB"}) as connection:
        rows = connection.read_parquet(str(folder / "by-series.parquet"))
        rows = rows.select("unique_id, ds::date as ds, round(y, 2) as y").order("ds, unique_id")
        (rows.write_csv if suffix == "csv" else rows.write_parquet)(str(folder / f"data.{suffix}"))
    (folder / "by-series.parquet").unlink()
    return {"input": {"path": f"data.{suffix}"}, "horizon": 12}


def _skewed(series: int, folder: Path) -> Settings:
    """Five series of 100,000 points among the short ones."""
    write_simulation(folder / "data" / "short.parquet", series - 5, LENGTH, **AIRLINE)
    long = arimaflow.simulate(5, 100_000, ar=[0.6], sar=[0.5], season=12, mean=1000)
    long.assign(unique_id="long-" + long["unique_id"]).to_parquet(folder / "data" / "long.parquet", index=False)
    return {"input": {"path": "data"}, "horizon": 12, "model": {"season": 12}}


def _many_files(series: int, folder: Path) -> Settings:
    """Up to 10,000 files."""
    write_simulation(folder / "whole.parquet", series, LENGTH, **MONTHLY)
    (folder / "data").mkdir()
    with pq.ParquetFile(folder / "whole.parquet") as whole:
        for number, batch in enumerate(whole.iter_batches(batch_size=-(-series // 10_000) * LENGTH)):
            with pq.ParquetWriter(folder / "data" / f"{number:05}.parquet", batch.schema) as writer:
                writer.write_batch(batch)
    (folder / "whole.parquet").unlink()
    return {"input": {"path": "data"}, "horizon": 12}


def _retail(series: int, folder: Path) -> Settings:
    """Three years of daily sales, half of the series sparse, with a price and holidays. A file for each store."""
    (folder / "data").mkdir()
    for store, first in enumerate(range(0, series, ITEMS_PER_STORE)):
        frame = examples.retail(1, min(ITEMS_PER_STORE, series - first), seed=store).assign(store=f"store_{store:04}")
        frame[["store", "item", "date", "sales", "price"]].to_parquet(folder / "data" / f"{store}.parquet", index=False)
    source = {"path": "data", "id": ["store", "item"], "time": "date", "value": "sales"}
    return {"input": source, "horizon": examples.FUTURE_DAYS, "model": {"regressors": ["price"], "holidays": "US"}}


def _retail_peer_seconds(sample: int) -> float:
    groups = [rows for _, rows in examples.retail(1, sample).groupby("item")]
    series = [rows["sales"].dropna().to_numpy(float) for rows in groups]
    return run_peer(
        "AutoARIMA", series, 7, examples.FUTURE_DAYS, [rows[["price"]].to_numpy() for rows in groups]
    ).seconds


CASES: dict[str, tuple[Callable[[int, Path], Settings], int]] = {  # the maker, and the full size
    "parquet": (partial(write_monthly, suffix="parquet"), 1_000_000),
    "csv": (partial(write_monthly, suffix="csv"), 1_000_000),
    "skew": (_skewed, 200_000),
    "files": (_many_files, 200_000),
    "retail": (_retail, 200_000),
}


def scale(
    only: Annotated[list[str] | None, Option(help=f"Any of {', '.join(CASES)}. May repeat.")] = None,
    series: Annotated[list[int] | None, Option(help="May repeat. By default, 1,000,000 or 200,000 by case.")] = None,
    workers: Annotated[list[int] | None, Option(help="May repeat.  [default: 2]")] = None,
    overrides: Annotated[list[str] | None, Option("--set", help="Passed to the command. May repeat.")] = None,
    peer_sample: Annotated[int, Option(help="Retail series on which to time the peer; 0 for no peer.")] = 6,
) -> None:
    """Publish large runs, each on a Prefect server of its own. The data is written under TMPDIR.

    Overhead is all the wall time that is not calibrating or modelling, over the time that is.
    """
    options = [part for override in overrides or () for part in ("--set", override)]
    arimaflow.forecast(arimaflow.simulate(**MONTHLY), horizon=1)  # compiles, if need be
    rows = (
        row
        for name in chosen(CASES, only)
        for size in series or [CASES[name][1]]
        for row in _rows(name, size, workers or [2], options, peer_sample)
    )
    print_table("From files to a published run", rows)


def _rows(name: str, size: int, worker_counts: list[int], options: list[str], peer_sample: int) -> Iterator[Row]:
    peer = _retail_peer_seconds(peer_sample) if name == "retail" and peer_sample else None
    with scratch() as folder:
        config = write_config(folder, CASES[name][0](size, folder))
        for workers in worker_counts:
            cost = run(ARIMAFLOW, "run", config, "--set", f"execution.workers={workers}", *options, watch_memory=True)
            result = arimaflow.open_run(folder / "out")
            timings, counts = result.manifest["timings"], result.manifest["counts"]
            any_id = result.run.dataset("series").take([size // 2], columns=["unique_id"])[0][0].as_py()
            explaining = run(ARIMAFLOW, "explain", folder / "out", any_id, "--output", folder / "series.html")
            modelling = timings.get("calibrate", 0) + sum(timings.get(stage, 0) for stage in BATCH_STAGES) / workers
            yield {
                "case": name,
                "series forecast": counts["ok"] + counts["fallback"],
                "workers": workers,
                "seconds": cost.seconds,
                "series a second": size / cost.seconds,
                "peak GiB": cost.peak_bytes / GIB,
                "driver's CPU, s": cost.cpu_seconds,
                "modelling, s": modelling,
                "reading, s": float(timings["read"]),
                "report, s": float(timings["report"]),
                "report, MB": (folder / "out/latest/report.html").stat().st_size / 1e6,
                "explain, s": explaining.seconds,
                "overhead": f"{cost.seconds / modelling - 1:.0%}",
                "x AutoARIMA per core": peer and peer * size / (cost.seconds * workers),
            }
            shutil.rmtree(folder / "out")
