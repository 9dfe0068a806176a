"""Which series keep last night's models, and what they then forecast."""

import numpy as np
import pandas as pd
import pytest
from frames import arima_rows, forecast, frame_of, noise, panel_of
from numpy.testing import assert_allclose
from statsmodels.tsa.arima.model import ARIMA

RARELY = {"incremental": {"refit_every": 100_000}}
Y = arima_rows(1, 260)[0]
YESTERDAY = frame_of(Y[:200], freq="D")


def changed(frame, row, by=1.0):
    return frame.assign(y=frame["y"] + by * (frame.index == row))


@pytest.mark.parametrize(
    ("tonight", "settings", "update"),
    [
        (YESTERDAY, {}, "reused"),
        (frame_of(Y[:201], freq="D"), {}, "extended"),
        (changed(YESTERDAY, 197), {}, "extended"),
        (frame_of(Y[:203], freq="D")[3:], {}, "extended"),
        (changed(frame_of(Y[:203], freq="D")[3:], 50), {}, "fitted"),
        (changed(YESTERDAY, 0), {}, "fitted"),
        (changed(YESTERDAY, 150), {}, "fitted"),
        (YESTERDAY[:180], {}, "fitted"),
        (changed(frame_of(Y[:201], freq="D"), 200, by=30), {}, "fitted"),
        (YESTERDAY, {"model": {"method": "best"}}, "fitted"),
    ],
)
def test_what_changed_decides_the_update(tonight, settings, update):
    result = forecast(tonight, previous=forecast(YESTERDAY, **RARELY), **RARELY, **settings)
    assert result.series["update"].item() == update


def test_a_reused_series_has_the_same_tables():
    t = np.arange(807)
    y = 100 + 20 * np.sin(2 * np.pi * t / 365.25) + 3 * noise(807, 1) + noise(807)
    frame = frame_of(np.where(t < 800, y, np.nan), freq="D", heat=noise(807, 1))
    settings = {"model": {"regressors": ["heat"], "holidays": "US"}, **RARELY}
    first = forecast(frame, 7, **settings)
    second = forecast(frame, 7, previous=first, **settings)
    assert second.series["update"].item() == "reused"
    for name in ("forecasts", "models", "coefficients", "fitted", "components", "stationarity"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), rtol=1e-9)
    warmer = forecast(frame.assign(heat=frame["heat"] + (t == 803)), 7, previous=first, **settings)
    assert warmer.series["update"].item() == "extended"
    assert_allclose(warmer.forecasts["forecast"] - first.forecasts["forecast"], 3 * (np.arange(7) == 3), atol=0.3)


def test_extending_equals_statsmodels_append():
    settings = {"model": {"order": [1, 0, 1]}, **RARELY}
    first = forecast(YESTERDAY, **settings)
    second = forecast(frame_of(Y[:205], freq="D"), previous=first, **settings)
    ar, ma, mean = first.coefficients["estimate"]
    stored = ARIMA(Y[:200], order=(1, 0, 1)).filter([mean, ar, ma, first.models["sigma2"].item()])
    expected = stored.append(Y[200:205], refit=False).get_forecast(12)
    assert second.series["update"].item() == "extended"
    assert_allclose(second.forecasts["forecast"], expected.predicted_mean, rtol=1e-9)
    assert_allclose(second.forecasts[["lo_95", "hi_95"]], expected.conf_int(), rtol=1e-9)


def test_turns_are_staggered_and_reach_every_series():
    rows, settings = arima_rows(200, 64), {"incremental": {"refit_every": 4}}
    result, refitted = forecast(panel_of(rows[:, :60]), **settings), []
    for night in range(1, 5):
        result = forecast(panel_of(rows[:, : 60 + night]), previous=result, **settings)
        refitted.append(result.series["update"] == "fitted")
    assert np.any(refitted, axis=0).all()
    assert_allclose(np.mean(refitted, axis=1), 0.25, atol=0.1)
