"""The other two engines through `arimaflow.forecast`, beside the native one. Segments put every method in one run."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import simulate, with_gaps

import arimaflow
from arimaflow.data.tables import MODEL_TABLES

pytestmark = [pytest.mark.parametrize("engine", ["statsmodels", "pmdarima"]), pytest.mark.filterwarnings("error")]

DAYS, HORIZON = 130, 5
SMALL_SEARCH = {"season": 1, "max_p": 1, "max_q": 1}
MODELS = {
    "average": {"method": "average", **SMALL_SEARCH},
    "best": {"method": "best", "regressors": ["price"], **SMALL_SEARCH},
    "events": {"order": [1, 0, 0], "holidays": {"events": [{"date": f"2024-0{m}-06", "name": "Fair"} for m in "2345"]}},
    "fixed": {"order": [1, 0, 0], "seasonal_order": [0, 1, 1], "constant": True, "regressors": ["price"]},
    "holidays": {"order": [1, 0, 0], "holidays": "DE"},
    "short": {"method": "best"},
    "sparse": {"method": "best", "season": 1},
    "textbook": {"method": "textbook"},
}
SAME_MODEL = ["events", "fixed", "holidays", "short", "sparse", "textbook"]  # no engine has a choice to make


def panel(days):
    rng, dates, frames = np.random.default_rng(0), pd.date_range("2023-12-26", periods=DAYS + 10), []
    for name, model in MODELS.items():
        price = rng.normal(size=dates.size)
        y = 50 + simulate(rng, (1, 0, 0, 0, 0, 0, 1), [0.5], dates.size) - 3 * price * ("regressors" in model)
        y += 20 * (dates.day == 6) * (dates.month > 1) * (name == "events")
        y -= 20 * dates.isin(pd.to_datetime(["2024-01-01", "2024-03-29", "2024-05-01"])) * (name == "holidays")
        y = rng.poisson(0.5, dates.size).astype(float) if name == "sparse" else with_gaps(y, [20, 21, 70])
        frame = pd.DataFrame({"unique_id": name, "ds": dates, "y": with_gaps(y, slice(days, None)), "price": price})
        frames.append(frame.iloc[DAYS - 3 :] if name == "short" else frame)
    return pd.concat(frames)


def forecast(engine, days, previous=None):
    return arimaflow.forecast(
        panel(days),
        previous=previous,
        horizon=HORIZON,
        totals=[HORIZON],
        incremental={"refit_every": 1000},
        execution={"workers": 1},  # in this process, where a warning would show
        model={"engine": engine, "calibrate": False},
        segments=[{"match": {"unique_id": name}, "model": model} for name, model in MODELS.items()],
    )


@cache
def first_night(engine):
    return forecast(engine, DAYS)


def rows_of(table, names):
    return table[table["unique_id"].isin(names)]


def test_every_engine_fills_the_same_tables(engine):
    result, native = first_night(engine), first_night("native")
    for name in MODEL_TABLES:
        table, expected = getattr(result, name), getattr(native, name)
        assert table.dtypes.equals(expected.dtypes)
        assert set(table["unique_id"]) == set(expected["unique_id"])
    assert result.series["status"].tolist() == ["fallback" if name == "short" else "ok" for name in MODELS]


def test_given_models_agree_with_the_native_engine(engine):
    """The noise has deviation 1, and optimisers stop within a hundredth of that."""
    result, native = first_night(engine), first_night("native")
    for name, columns in (
        ("forecasts", ["forecast", "lo_95", "hi_95"]),
        ("totals", ["forecast", "hi_95"]),
        ("coefficients", ["estimate", "std_error"]),
        ("fitted", ["fitted"]),
    ):
        table, expected = (rows_of(getattr(run, name), SAME_MODEL)[columns] for run in (result, native))
        assert_allclose(table, expected, rtol=0, atol=0.01 * (HORIZON if name == "totals" else 1), err_msg=name)


def test_searched_models_forecast_much_as_the_native_ones(engine):
    forecasts, expected = (rows_of(first_night(name).forecasts, ["average", "best"]) for name in (engine, "native"))
    assert_allclose(forecasts["forecast"], expected["forecast"], rtol=0, atol=1)  # other orders, but one process


def test_regressors_holidays_and_events_are_learnt(engine):
    estimates = first_night(engine).coefficients.set_index(["unique_id", "term"])["estimate"].sort_index()
    assert_allclose(estimates["best", "price"], -3, atol=0.35)  # each within four standard errors
    assert_allclose(estimates["events", "Fair"], 20, atol=2.7)
    assert_allclose(estimates["holidays", "Good Friday"], -20, atol=4.6)


def test_the_next_night_extends_the_models(engine):
    result, native = (forecast(name, DAYS + 1, first_night(name)) for name in (engine, "native"))
    assert set(result.series.set_index("unique_id")["update"].drop("short")) == {"extended"}
    forecasts, expected = (rows_of(run.forecasts, SAME_MODEL)["forecast"] for run in (result, native))
    assert_allclose(forecasts, expected, rtol=0, atol=0.01)
