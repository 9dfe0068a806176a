"""Incremental nights beside full ones, on the same data."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

import arimaflow
from benchmarks.cases import DAYS
from benchmarks.measure import Row, print_table
from benchmarks.scale import BATCH_STAGES

SETTINGS = {"horizon": 14, "input": {"id": "unique_id", "time": "ds", "value": "y"}, "execution": {"workers": 1}}


def night(
    series: Annotated[int, Option(help="Daily series of two years.")] = 2000,
    nights: Annotated[int, Option(help="Nights after the first.")] = 14,
    refit_every: int = 7,
) -> None:
    """Modelling time, calibration included, and error of incremental nights, beside fitting everything anew."""
    print_table("Incremental nights beside full ones", _rows(series, nights, refit_every))


def _rows(series: int, nights: int, refit_every: int) -> Iterator[Row]:
    frame = DAYS.make(series, 0).dropna()[["unique_id", "ds", "y"]]
    first, *origins = frame["ds"].unique()[-SETTINGS["horizon"] - nights - 1 : -SETTINGS["horizon"]]
    incremental = SETTINGS | {"incremental": {"refit_every": refit_every}}
    previous = arimaflow.forecast(frame[frame["ds"] <= first], **incremental)
    figures = []
    for number, origin in enumerate(origins, 1):
        history = frame[frame["ds"] <= origin]
        full = arimaflow.forecast(history, **SETTINGS)
        previous = arimaflow.forecast(history, previous=previous, **incremental)
        counts = previous.manifest["counts"]
        figures.append(
            [counts["fitted"], *map(_modelling, (full, previous)), _mase(full, frame), _mase(previous, frame)]
        )
        yield _row(str(number), *figures[-1])
    yield _row("mean", *np.mean(figures, axis=0))


def _row(name: str, fitted: float, full: float, incremental: float, full_mase: float, mase: float) -> Row:
    return {
        "night": name,
        "fitted anew": round(fitted),
        "full, s": full,
        "incremental, s": incremental,
        "share of full": f"{incremental / full:.0%}",
        "MASE, full": f"{full_mase:.4f}",
        "MASE, incremental": f"{mase:.4f}",
        "change": f"{mase / full_mase - 1:+.2%}",
    }


def _modelling(result: "arimaflow.Result") -> float:
    return sum(result.manifest["timings"].get(stage, 0) for stage in ("calibrate", *BATCH_STAGES))


def _mase(result: "arimaflow.Result", actuals: pd.DataFrame) -> float:
    rows = result.forecasts.merge(actuals, on=["unique_id", "ds"])
    errors = (rows["forecast"] - rows["y"]).abs().groupby(rows["unique_id"]).mean()
    return (errors / result.series.set_index("unique_id")["naive_mae"]).mean()
