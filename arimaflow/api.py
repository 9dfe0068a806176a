"""The library: forecasts and backtests in this process, without Prefect."""

import os
from typing import TYPE_CHECKING, Any

from arimaflow.data.config import make_settings, merged
from arimaflow.data.errors import ConfigError
from arimaflow.data.settings import Settings
from arimaflow.run.result import Backtest, Location, Result
from arimaflow.samples.simulation import simulate

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Backtest", "Result", "backtest", "forecast", "load", "open_run", "simulate"]


def load(data: Any = None, **input_settings: Any) -> "pd.DataFrame":
    """Read a path, DataFrame or query into `unique_id`, `ds` and `y`, sorted. Keywords are the `input` settings."""
    from arimaflow.reading import open_source

    settings, table = _settings(data, {"horizon": 1, "input": input_settings})
    with open_source(settings, table) as source:
        return source.to_frame()


def forecast(data: Any = None, *, previous: Result | None = None, **settings: Any) -> Result:
    """Forecast every series of a DataFrame, Series, Arrow table or path. Keywords are the top-level settings.

    `previous` is an earlier result to score for the track record and, with `incremental`, to take the models from.
    """
    from arimaflow.run.memory import forecast_in_memory

    return Result(forecast_in_memory(*_settings(data, settings), previous.run if previous else None))


def backtest(data: Any = None, *, against: dict[str, Any] | None = None, **settings: Any) -> Backtest:
    """Score forecasts from earlier origins, beside naive and seasonal naive. Keywords are the top-level settings.

    `against` holds changes to those settings, to be scored on the same origins and compared.
    """
    from arimaflow.analysis.backtest import on_same_origins
    from arimaflow.run.memory import backtest_in_memory

    first, table = _settings(data, settings)
    second = None if against is None else on_same_origins(first, _settings(data, merged(settings, against))[0])
    return Backtest(backtest_in_memory(first, table), backtest_in_memory(second, table) if second else None)


def open_run(output: Location, run: str | None = None) -> Result:
    """A run in an output folder or URL, by default `latest`."""
    from arimaflow.store.output import open_stored

    return Result(open_stored(output, run))


def _settings(data: Any, keywords: dict[str, Any]) -> tuple[Settings, Any]:
    """The settings, with a path among them so that the manifest names it, and the data if it is in memory."""
    if isinstance(data, str | os.PathLike):
        return make_settings(merged(keywords, {"input": {"path": data}})), None
    settings = make_settings(keywords)
    if data is None and settings.input.path is None and settings.input.sql is None:
        raise ConfigError("There is no data. Pass a DataFrame or a path, or set `input.sql`.")
    return settings, data
