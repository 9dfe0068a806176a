"""Intervals hold, and are widened only where held-out errors call for it."""

import numpy as np
import pytest
from frames import arima_rows, forecast, frame_of, noise, panel_of
from numpy.testing import assert_allclose

from arimaflow.data.settings import Settings
from arimaflow.reading import open_source
from arimaflow.stages.calibration import Calibration, gather_evidence


def coverage(rows, horizon, **model):
    table, future = forecast(panel_of(rows[:, :-horizon]), horizon, model=model).forecasts, rows[:, -horizon:].ravel()
    return np.array(
        [((table[f"lo_{level}"] <= future) & (future <= table[f"hi_{level}"])).mean() for level in (80, 95)]
    )


@pytest.mark.parametrize("method", ["average", "best"])
@pytest.mark.parametrize("n", [60, 200])
def test_simulated_arima_is_covered_as_promised(method, n):
    assert_allclose(coverage(arima_rows(2000, n + 8, seed=n), 8, method=method), [0.8, 0.95], atol=0.02)


def test_intervals_that_are_too_narrow_are_widened():
    shocks = np.random.default_rng(0).normal(size=(800, 56)) * np.exp(np.arange(56) / 25)
    rows = 1000 + shocks.cumsum(axis=1)
    assert coverage(rows, 6, calibrate=False)[1] < 0.8
    assert coverage(rows, 6)[1] > 0.92


def test_one_short_series_keeps_nearly_its_own_intervals():
    for seed in range(5):
        frame = frame_of(100 + noise(24, seed).cumsum(), freq=None)
        own, corrected = (forecast(frame, 4, model={"calibrate": on}).forecasts for on in (False, True))
        assert_allclose(corrected["forecast"], own["forecast"])
        assert_allclose(corrected["hi_95"] - corrected["lo_95"], own["hi_95"] - own["lo_95"], rtol=0.2)


def test_errors_after_a_date_can_be_left_out():
    rows, settings = arima_rows(100, 60), Settings(horizon=5)
    shaken = rows + 30 * (np.arange(60) >= 55)
    calibrations = []
    for values in (rows, shaken):
        with open_source(settings, panel_of(values)) as source:
            evidence = gather_evidence(source.sample(100), settings)
        calibrations.append([Calibration.from_evidence(evidence, until).to_json() for until in (54, None)])
    assert calibrations[0][0] == calibrations[1][0]
    assert calibrations[0][1] != calibrations[1][1]
    assert Calibration.from_json(calibrations[1][1]).to_json() == calibrations[1][1]
