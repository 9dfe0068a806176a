"""What each method fits, and how an average is made up."""

import numpy as np
import pandas as pd
import pytest
from frames import arima_rows, forecast, frame_of, noise, panel_of, path_of
from numpy.testing import assert_allclose
from pmdarima.datasets import load_airpassengers
from statsmodels.tsa.arima.model import ARIMA

from arimaflow import ConfigError

AIRLINE = {"order": [0, 1, 1], "seasonal_order": [0, 1, 1]}


def test_fixed_reproduces_r_on_the_airline_model():
    result = forecast(frame_of(load_airpassengers()), model={**AIRLINE, "transform": "log"})
    assert result.series["model"].item() == "ARIMA(0,1,1)(0,1,1)[12]"
    assert_allclose(result.series["loglik"], 244.70, atol=0.005)
    assert_allclose(result.coefficients[["estimate", "std_error"]], [[-0.4018, 0.0896], [-0.5569, 0.0731]], atol=1e-4)


def test_a_log_forecast_is_the_mean_and_its_bounds_are_quantiles():
    y = load_airpassengers()
    logs = forecast(frame_of(np.log(y)), model=AIRLINE).forecasts
    direct = forecast(frame_of(y), model={**AIRLINE, "transform": "log"}).forecasts
    variance = ((logs["hi_95"] - logs["forecast"]) / 1.959964) ** 2
    assert_allclose(direct["forecast"], np.exp(logs["forecast"] + variance / 2), rtol=1e-6)
    assert_allclose(direct[["lo_80", "hi_95"]], np.exp(logs[["lo_80", "hi_95"]]), rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ({"order": [1, 0, 0]}, ["ar1", "mean"]),
        ({"order": [1, 0, 0], "constant": False}, ["ar1"]),
        ({"order": [0, 1, 1]}, ["ma1"]),
        ({"order": [0, 1, 1], "constant": True}, ["ma1", "drift"]),
        ({"order": [2, 0, 1], "seasonal_order": [1, 1, 1]}, ["ar1", "ar2", "ma1", "sar1", "sma1"]),
    ],
)
def test_fixed_has_a_constant_only_without_differences_unless_asked(model, terms):
    assert forecast(frame_of(noise(90).cumsum()), model=model).coefficients["term"].tolist() == terms


def test_intervals_at_any_level_and_residuals_match_statsmodels():
    y = arima_rows(1, 200)[0]
    result = forecast(frame_of(y), 5, levels=[50, 99.5], model={"order": [1, 0, 1]})
    reference = ARIMA(y, order=(1, 0, 1)).fit()
    assert_allclose(
        result.forecasts[["lo_99.5", "hi_99.5"]], reference.get_forecast(5).conf_int(alpha=0.005), atol=2e-3
    )
    assert_allclose(result.fitted["residual"], reference.resid, atol=2e-3)


def test_best_is_one_model_and_average_is_several():
    frame = frame_of(load_airpassengers())
    assert len(forecast(frame, model={"method": "best"}).models) == 1
    result = forecast(frame)
    assert {"none", "sqrt", "adjusted"} <= set(result.models["scale"])
    assert result.models["weight"].is_monotonic_decreasing
    assert result.series["model"].item() == result.models["model"].iloc[0]
    assert set(result.coefficients["member"]) <= set(result.models["member"])


def test_average_beats_best_on_short_trending_series():
    generator = np.random.default_rng(0)
    slopes = 0.5 + generator.normal(0, 0.15, (400, 30)).cumsum(axis=1)
    rows = 100 + (slopes + generator.normal(size=(400, 30))).cumsum(axis=1) + generator.normal(size=(400, 30))
    errors = {
        method: np.abs(path_of(panel_of(rows[:, :24]), 6, model={"method": method}) - rows[:, 24:].ravel()).mean()
        for method in ("average", "best")
    }
    assert errors["average"] < errors["best"]


@pytest.mark.parametrize("method", ["average", "best", "textbook"])
def test_batching_changes_no_table(method):
    rows = [np.where(noise(row.size, n) > 1.8, np.nan, row)[: 3 + 4 * n] for n, row in enumerate(arima_rows(30, 130))]
    frame, model = panel_of(rows, "MS"), {"method": method}
    whole = forecast(frame, model=model, totals=[3])
    pieces = forecast(frame, model=model, totals=[3], execution={"workers": 2, "batch_size": 4})
    for name in ("forecasts", "series", "models", "coefficients", "fitted", "correlations", "stationarity", "totals"):
        pd.testing.assert_frame_equal(getattr(whole, name), getattr(pieces, name), check_exact=True)


def test_segments_take_their_own_settings():
    frame = pd.concat(frame_of(50 + noise(40, k), str(k), region=region) for k, region in enumerate("NSE"))
    segments = [{"match": {"region": ["N", "E"]}, "model": {"order": [1, 0, 0]}, "horizon": 3, "name": "north-east"}]
    result = forecast(frame, input={"id": ["region", "unique_id"]}, segments=segments)
    assert result.series.set_index("region")["segment"].to_dict() == {"N": "north-east", "E": "north-east", "S": ""}
    assert result.series.set_index("region")["method"].to_dict() == {"N": "fixed", "E": "fixed", "S": "average"}
    assert result.forecasts.groupby("region").size().to_dict() == {"N": 3, "E": 3, "S": 12}


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"segments": [{"match": {"unique": "a"}}]}, "unique_id"),
        ({"model": AIRLINE}, "model.season"),
        ({"model": {**AIRLINE, "season": 5000}}, "method: average"),
    ],
)
def test_settings_at_odds_with_the_data_are_refused(settings, remedy):
    with pytest.raises(ConfigError, match=remedy):
        forecast(frame_of(noise(30), freq=None), **settings)
