"""The tests and correlations, against statsmodels. They are the same formulas, so only rounding may differ."""

import numpy as np
import pandas as pd
import pytest
from frames import arima_rows, forecast, frame_of, noise, panel_of
from numpy.testing import assert_allclose
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa.seasonal import seasonal_decompose
from statsmodels.tsa.stattools import acf, adfuller, kpss, pacf

from arimaflow.kernels.correlation import ljung_box
from arimaflow.kernels.seasonality import decompose, fill_gaps, moving_trend
from arimaflow.samples.examples import write_samples

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def textbook():
    rows = [row[: 20 + 7 * index] for index, row in enumerate(arima_rows(60, 440))]
    rows += [np.cumsum(np.cumsum(noise(90, seed))) for seed in range(5)]
    return rows, forecast(panel_of(rows), 1, model={"method": "textbook"})


def test_unit_root_tests_match_statsmodels(textbook):
    rows, result = textbook
    assert set(result.stationarity["d"]) == {0, 1, 2}
    for test in result.stationarity.itertuples():
        y = np.diff(rows[int(test.unique_id[1:])], test.d)
        assert_allclose([test.statistic, test.p_value, test.lags], tuple(adfuller(y))[:3], rtol=1e-6, atol=1e-12)
        expected = tuple(kpss(y, nlags=int(3 * np.sqrt(y.size) / 13)))[:2]
        assert_allclose([test.kpss_statistic, test.kpss_p_value], expected, rtol=1e-8)


def test_correlations_match_statsmodels(textbook):
    rows, result = textbook
    for (name, table), d in zip(result.correlations.groupby("unique_id"), result.series["d"], strict=True):
        y = np.diff(rows[int(name[1:])], int(d))
        assert_allclose(table["acf"], acf(y, nlags=len(table))[1:], atol=1e-9)
        assert_allclose(table["pacf"], pacf(y, nlags=len(table), method="ldb")[1:], atol=1e-9)
        assert_allclose(table["bound"], 1.96 / np.sqrt(y.size))


def classical_order(y):
    d = 0
    while d < 2 and tuple(adfuller(y))[1] >= 0.05:
        y, d = np.diff(y), d + 1
    outside = [np.abs(r[1:]) > 1.96 / np.sqrt(y.size) for r in (pacf(y, 5, method="ldb"), acf(y, nlags=5))]
    p, q = (int(np.cumprod(marks).sum()) for marks in outside)
    return p, d, q


def test_textbook_picks_the_classical_order_on_real_series(tmp_path):
    write_samples(tmp_path)
    real = pd.read_csv(tmp_path / "demo.csv")
    whole = [group.iloc[:, -1].dropna().to_numpy() for _, group in real.groupby(real.columns[0])]
    rows = [y[:n] for y in whole for n in (48, 72, 100, 140, 200) if n <= y.size]
    chosen = forecast(panel_of(rows), 1, model={"method": "textbook"}).series[["p", "d", "q"]].to_numpy()
    assert len(rows) > 80
    assert np.mean([tuple(order) == classical_order(y) for order, y in zip(chosen, rows, strict=True)]) >= 0.99


@pytest.mark.parametrize("terms", [0, 1, 2, 3])
def test_ljung_box_matches_statsmodels(terms):
    errors, found = noise(80, terms) + 0.2 * noise(81, terms)[1:], np.empty(1)
    ljung_box(errors, np.array([0, 80]), np.array([10]), np.array([terms]), np.empty(80), found)
    assert_allclose(found, acorr_ljungbox(errors, [10], model_df=terms)["lb_pvalue"], rtol=1e-9)


@pytest.mark.parametrize("season", [4, 7, 12])
def test_trend_is_the_centred_moving_average(season):
    y, trend = noise(50).cumsum(), np.empty(50)
    moving_trend(y, season, trend)
    expected = seasonal_decompose(y, period=season).trend
    assert_allclose(trend[np.isfinite(expected)], expected[np.isfinite(expected)], atol=1e-12)


def test_a_steady_pattern_is_the_classical_one():
    y = 50 + np.tile(5 * noise(12, 1), 30) + noise(360)
    pattern, measures, one = np.zeros(372), np.zeros((1, 2)), np.array([0, 372])
    decompose(y, one[:1], np.array([360]), 12, np.array([False]), np.empty((6, 360)), one, pattern, measures)
    classical = seasonal_decompose(y, period=12)
    assert_allclose(pattern[-12:], classical.seasonal[:12], atol=0.15)  # ours also uses the two half cycles at the ends
    assert_allclose(measures[0, 0], 1 - np.nanvar(classical.resid) / np.nanvar(y - classical.trend), atol=0.02)


def test_noise_has_no_seasonal_strength():
    result = forecast(panel_of(50 + noise(36, seed) for seed in range(200)), 1, model={"season": 12, "method": "best"})
    assert (result.series["D"] == 0).mean() > 0.97


def test_gaps_are_guessed_from_the_line_and_the_season():
    truth = np.arange(40.0) + 10 * (np.arange(40) % 7 == 3)
    known = ~np.isin(np.arange(40), [3, 17, 23, 24, 25])
    y = np.where(known, truth, np.nan)
    fill_gaps(y, known, np.array([0, 40]), 7)
    assert_allclose(y, truth)


def test_every_test_behind_a_given_order_is_recorded():
    result = forecast(frame_of(noise(60).cumsum()), model={"order": [1, 2, 0]})
    assert result.stationarity[["d", "chosen"]].values.tolist() == [[0, False], [1, False], [2, True]]
