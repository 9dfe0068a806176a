"""Every feature, through the library and the command, beside statsforecast's AutoARIMA."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

import arimaflow
from benchmarks.cases import CASES, Case, Shape
from benchmarks.measure import (
    ARIMAFLOW,
    Cost,
    Row,
    chosen,
    prefect_server,
    print_table,
    run,
    scratch,
    timed,
    write_config,
)
from benchmarks.peers import run_peer

ONE_CORE = {"execution": {"workers": 1}}
SEEDS = count()  # no input is used twice


def features(
    only: Annotated[list[str] | None, Option(help="Features whose name contains this. May repeat.")] = None,
    series: Annotated[list[int] | None, Option(help="May repeat.  [default: 1, 1000, 100000]")] = None,
    peer_sample: Annotated[int, Option(help="Series on which to time the peer; 0 for no peer.")] = 5,
    command: Annotated[bool, Option(help="Also time the command, on a running Prefect server.")] = True,
) -> None:
    """Time every feature on one core. A size past what is practical for a feature is cut down to that."""
    rows = _rows(chosen(CASES, only), series or [1, 1000, 100_000], peer_sample, command)
    with prefect_server() if command else nullcontext():
        print_table("Each feature on one core", rows)


def _rows(names: list[str], sizes: list[int], peer_sample: int, with_command: bool) -> Iterator[Row]:
    for name in names:
        case = CASES[name]
        _through_library(case, 1)  # imports, and loads the kernels
        peer = None
        if peer_sample and case.action not in ("report", "explain"):
            regressors = tuple(case.changes.get("model", {}).get("regressors", ()))
            origins = case.changes.get("backtest", {}).get("origins", 1)
            peer = origins * _peer_seconds(case.shape, regressors, peer_sample)
        for size in dict.fromkeys(min(size, case.most_series) for size in sizes):
            library = _through_library(case, size)
            yield {
                "feature": name,
                "series": size,
                "library, s": library.seconds,
                "command, s": _through_command(case, size).seconds if with_command else None,
                "library, ms a series": library.core_seconds / size * 1e3,
                "AutoARIMA, ms a series": peer and peer * 1e3,
                "x AutoARIMA": peer and peer * size / library.core_seconds,
            }


def _through_library(case: Case, size: int) -> Cost:
    from arimaflow.report.page import render_report, render_series

    frame = case.shape.make(size, next(SEEDS))
    with scratch() as folder:
        previous = None
        if case.action == "incremental":
            previous = arimaflow.forecast(**case.settings(frame[frame["ds"] < frame["ds"].max()], folder))
        settings = case.settings(frame, folder) | ONE_CORE
        if case.action == "backtest":
            return timed(partial(arimaflow.backtest, **settings))[1]
        result, cost = timed(partial(arimaflow.forecast, previous=previous, **settings))
        counts = result.manifest["counts"]
        if counts["failed"] or counts["skipped"]:
            raise SystemExit(f"not every series was forecast, so the time would mislead: {counts}")
        if case.action == "report":
            return timed(partial(render_report, result.run))[1]
        if case.action == "explain":
            return timed(partial(render_series, result.run, frame["unique_id"].iloc[-1]))[1]
        return cost


def _through_command(case: Case, size: int) -> Cost:
    frame = case.shape.make(size, next(SEEDS))
    with scratch() as folder:
        if case.action == "incremental":
            run(ARIMAFLOW, "run", write_config(folder, case.settings(frame[frame["ds"] < frame["ds"].max()], folder)))
        config = write_config(folder, case.settings(frame, folder) | ONE_CORE)
        cost = run(ARIMAFLOW, "backtest" if case.action == "backtest" else "run", config)
        return _after_the_run(case, folder / "out", frame["unique_id"].iloc[-1]) or cost


def _after_the_run(case: Case, output: Path, unique_id: str) -> Cost | None:
    if case.action == "report":
        return Cost(arimaflow.open_run(output).manifest["timings"]["report"])
    if case.action == "explain":
        return run(ARIMAFLOW, "explain", output, unique_id, "--output", output / "series.html")
    return None


@cache
def _peer_seconds(shape: Shape, regressors: tuple[str, ...], sample: int) -> float:
    """AutoARIMA takes no gaps, so absent rows are closed up for it; and it takes one season, the shortest."""
    groups = [rows for _, rows in shape.make(sample, next(SEEDS)).groupby("unique_id")]
    series = [rows["y"].dropna().to_numpy() for rows in groups]
    columns = [rows[list(regressors)].to_numpy(float) for rows in groups] if regressors else None
    return run_peer("AutoARIMA", series, shape.season, shape.horizon, columns).seconds
