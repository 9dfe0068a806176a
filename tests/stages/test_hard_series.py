"""Series that break other tools get a sensible forecast, or a skip with its reason."""

import numpy as np
import pandas as pd
import pytest
from frames import forecast, frame_of, noise, panel_of, path_of
from numpy.testing import assert_allclose

from arimaflow.data.settings import Settings
from arimaflow.reading import open_source
from arimaflow.stages.batch import Stages, model_batch
from arimaflow.stages.fit import fit

METHODS = [{"method": "average"}, {"method": "best"}, {"method": "textbook"}, {"order": [2, 1, 2]}]


@pytest.mark.parametrize("model", METHODS)
@pytest.mark.parametrize("value", [0, 7.5, -3])
def test_a_constant_is_carried_forward(model, value):
    result = forecast(frame_of([value] * 30), model=model)
    assert_allclose(result.forecasts[["lo_95", "forecast", "hi_95"]], value)
    assert result.series[["status", "method"]].values.tolist() == [["fallback", "simple"]]


@pytest.mark.parametrize("method", ["average", "best"])
@pytest.mark.parametrize("n", [6, 9, 17, 24, 100])
@pytest.mark.parametrize("slope", [0.1, -3])
def test_a_line_is_continued(method, n, slope):
    line = 1000 + slope * np.arange(n + 30)
    assert_allclose(path_of(frame_of(line[:n]), 30, model={"method": method}), line[n:], rtol=1e-6)


@pytest.mark.parametrize("method", ["average", "best"])
@pytest.mark.parametrize("cycles", [2, 3, 6])
def test_a_perfect_season_is_repeated(method, cycles):
    pattern = 100 + 10 * noise(12)
    assert_allclose(path_of(frame_of(np.tile(pattern, cycles)), model={"method": method}), pattern, rtol=1e-4)


@pytest.mark.parametrize("model", METHODS)
def test_every_short_length_is_forecast(model):
    result = forecast(panel_of([50 + noise(n, n) for n in range(1, 45)], "MS"), 6, model=model)
    assert len(result.forecasts) == 44 * 6
    assert (result.forecasts["hi_95"] > result.forecasts["lo_95"]).all()
    assert result.forecasts["forecast"].between(25, 75).all()


@pytest.mark.parametrize("model", [{"method": "best"}, {"order": [0, 1, 0]}])
def test_a_walk_that_explodes_on_the_log_scale_gives_the_last_value(model):
    y = np.exp(8 * noise(12))
    assert_allclose(path_of(frame_of(y), 100, model=model | {"transform": "log", "max_p": 0, "max_q": 0}), y[-1])


def test_a_series_without_values_is_skipped_alone():
    result = forecast(pd.concat([frame_of([np.nan] * 20, "empty"), frame_of(noise(20), "full")]))
    assert result.series["status"].tolist() == ["skipped", "ok"]
    assert set(result.forecasts["unique_id"]) == {"full"}


@pytest.mark.parametrize("model", METHODS)
@pytest.mark.parametrize("unit", [1e-290, 1e-7, 3e12, 1e290])
def test_units_do_not_matter(model, unit):
    y = 40 + 0.3 * np.arange(70) + 5 * np.sin(np.arange(70) * np.pi / 6) + noise(70)
    scaled, plain = (forecast(frame_of(values), model=model, totals=[6]) for values in (y * unit, y))
    assert_allclose(scaled.forecasts[["forecast", "hi_95"]] / unit, plain.forecasts[["forecast", "hi_95"]], rtol=1e-4)
    assert_allclose(scaled.totals["hi_95"] / unit, plain.totals["hi_95"], rtol=1e-4)


@pytest.mark.parametrize("holes", [np.s_[20:100], np.s_[1:110], np.s_[1:-1:2], np.s_[5::12]])
def test_long_and_regular_holes(holes):
    y = 100 + noise(120)
    y[holes] = np.nan
    assert_allclose(path_of(frame_of(y)), 100, atol=4)


def test_a_runaway_path_is_rejected():
    result = forecast(frame_of(1.35 ** np.arange(25) + noise(25), freq=None), 60, model={"max_d": 3})
    assert "runaway_rejected" in result.series["flags"].item()
    assert result.forecasts["forecast"].max() < 12 * 1.35**24


def test_bounds_hold_the_forecast_and_its_intervals():
    falling = frame_of(60 - 1.5 * np.arange(38) + noise(38))
    assert forecast(falling).forecasts["lo_95"].min() == 0
    assert forecast(falling, bounds=None).forecasts["forecast"].min() < 0
    assert forecast(falling, bounds=[2, 4]).forecasts[["lo_95", "hi_95"]].stack().between(2, 4).all()


def test_values_without_a_logarithm_are_labelled():
    row = forecast(frame_of(noise(40)), model={"transform": "log"}).series.iloc[0]
    assert (row["status"], "no log" in row["reason"]) == ("fallback", True)


def test_a_very_long_series():
    t = np.arange(100_024)
    truth = 100 + 10 * np.sin(2 * np.pi * t / 24)
    result = forecast(frame_of(truth[:-24] + noise(100_000), freq="h"), 24)
    assert np.abs(result.forecasts["forecast"] - truth[-24:]).mean() < 0.5


def test_a_series_that_makes_a_stage_raise_costs_only_itself():
    def fragile_fit(stage):
        if "s0003" in stage.differenced.prepared.panel.keys["unique_id"].to_pylist():
            raise ZeroDivisionError("bad luck")
        return fit(stage)

    settings = Settings(horizon=2)
    with open_source(settings, panel_of(50 + noise(30, seed) for seed in range(7))) as source:
        tables = model_batch(source.batches()[0].load(), settings, None, stages=Stages(fit=fragile_fit))
    assert tables["series"]["status"].to_pylist() == ["ok"] * 3 + ["failed"] + ["ok"] * 3
    assert "bad luck" in tables["series"]["reason"][3].as_py()
    assert len(tables["forecasts"]) == 12
