"""An input and its settings for each feature, at any number of series."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import arimaflow
from arimaflow.samples import examples
from benchmarks.data import MONTHLY

Settings = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    """A kind of data: how to make it, and how the peer is to read it."""

    make: Callable[[int, int], pd.DataFrame]  # (series, seed) -> unique_id, ds, y and any other columns
    horizon: int
    season: int


def monthly(series: int, seed: int) -> pd.DataFrame:
    return arimaflow.simulate(series, 120, seed=seed, **MONTHLY)


def gappy(series: int, seed: int) -> pd.DataFrame:
    frame = monthly(series, seed)
    return frame[np.random.default_rng(seed).random(len(frame)) > 0.05]


def grouped(series: int, seed: int) -> pd.DataFrame:
    frame = monthly(series, seed)
    return frame.assign(group=frame["unique_id"].str[:-2], kind=frame["unique_id"].str[-2:])


def daily(series: int, seed: int, is_sparse: bool) -> pd.DataFrame:
    """Two years of sales, which are sparse for every second item of the generator."""
    frame = examples.retail(1, 2 * series, days=730, seed=seed).rename(
        columns={"item": "unique_id", "date": "ds", "sales": "y"}
    )
    frame = frame[pd.factorize(frame["unique_id"])[0] % 2 == is_sparse]
    return frame[["unique_id", "ds", "y", "price", "promotion"]].astype({"y": float})


def hourly(series: int, seed: int) -> pd.DataFrame:
    frame = examples.hourly(series, 24 * 7 * 6, seed).dropna()
    return frame.rename(columns={"zone": "unique_id", "time": "ds", "load": "y"})[["unique_id", "ds", "y"]]


MONTHS = Shape(monthly, 12, 12)
DAYS = Shape(partial(daily, is_sparse=False), 28, 7)


def as_parquet(frame: pd.DataFrame, folder: Path) -> Settings:
    frame.to_parquet(folder / "data.parquet", index=False)
    return {"path": str(folder / "data.parquet"), "id": "unique_id", "time": "ds", "value": "y"}


def as_csv(frame: pd.DataFrame, folder: Path, name: str = "data.csv", **dialect: Any) -> Settings:
    frame.to_csv(folder / name, index=False, **dialect)
    return {"path": str(folder / name)}


def as_wide_csv(frame: pd.DataFrame, folder: Path) -> Settings:
    return as_csv(frame.pivot(index="ds", columns="unique_id", values="y").reset_index(), folder)


def as_excel(frame: pd.DataFrame, folder: Path) -> Settings:
    frame.to_excel(folder / "data.xlsx", index=False)
    return {"path": str(folder / "data.xlsx")}


def as_sqlite(frame: pd.DataFrame, folder: Path) -> Settings:
    with closing(sqlite3.connect(folder / "data.db")) as connection:
        frame.to_sql("sales", connection, index=False)
    return {"sql": {"url": f"sqlite:///{folder / 'data.db'}", "query": "select * from sales"}}


@dataclass(frozen=True)
class Case:
    """One feature in use."""

    shape: Shape = MONTHS
    changes: Settings = field(default_factory=dict)
    write: Callable[[pd.DataFrame, Path], Settings] = as_parquet
    action: str = "forecast"  # or backtest, incremental, report, explain
    most_series: int = 100_000

    def settings(self, frame: pd.DataFrame, folder: Path) -> Settings:
        """Write the frame, and say how to forecast it."""
        source = self.write(frame, folder) | self.changes.get("input", {})
        return {"horizon": self.shape.horizon} | self.changes | {"input": source}


CASES = {
    "parquet": Case(),
    "csv": Case(write=as_csv),
    "csv, gzipped": Case(write=partial(as_csv, name="data.csv.gz", compression={"method": "gzip", "compresslevel": 1})),
    "csv, decimal commas": Case(write=partial(as_csv, sep=";", decimal=",", date_format="%d.%m.%Y")),
    "csv, wide": Case(write=as_wide_csv, most_series=1000),
    "excel": Case(write=as_excel, most_series=1000),
    "sql": Case(write=as_sqlite),
    "method best": Case(changes={"model": {"method": "best"}}),
    "method textbook": Case(changes={"model": {"method": "textbook"}}),
    "gaps": Case(Shape(gappy, 12, 12)),
    "daily": Case(DAYS, most_series=10_000),
    "regressors": Case(DAYS, {"model": {"regressors": ["price", "promotion"]}}, most_series=10_000),
    "holidays": Case(DAYS, {"model": {"holidays": "US"}}, most_series=10_000),
    "long seasons": Case(Shape(hourly, 48, 24), most_series=1000),
    "sparse demand": Case(Shape(partial(daily, is_sparse=True), 28, 7), most_series=10_000),
    "hierarchy": Case(
        Shape(grouped, 12, 12),
        {"input": {"id": ["group", "kind"]}, "origin": "latest", "hierarchy": [["group"], ["kind"]]},
    ),
    "backtest": Case(changes={"backtest": {"origins": 3}}, action="backtest"),
    "incremental night": Case(changes={"incremental": {"refit_every": 7}}, action="incremental"),
    "report": Case(action="report"),
    "explain": Case(action="explain"),
    "engine statsmodels": Case(changes={"model": {"engine": "statsmodels"}}, most_series=10),
    "engine pmdarima": Case(changes={"model": {"engine": "pmdarima"}}, most_series=10),
}
