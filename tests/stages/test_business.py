"""Regressors, holidays, long seasons, spikes, sparse demand and totals, on series whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from frames import arima_rows, forecast, frame_of, noise, panel_of, path_of
from numpy.testing import assert_allclose
from statsmodels.tsa.arima.model import ARIMA


def priced(history=150, future=7):
    n = history + future
    price, promotion = 20 + 2 * noise(n, 1), noise(n, 2) > 1.5
    truth = 300 - 6 * price + 40 * promotion
    y = np.where(np.arange(n) < history, truth + noise(n), np.nan)
    return frame_of(y, freq="D", price=price, deal=np.where(promotion, "on", "off")), truth[history:]


@pytest.mark.parametrize("method", ["average", "best", "textbook"])
def test_regressors_are_used_and_a_promotion_is_no_spike(method):
    frame, truth = priced()
    result = forecast(frame, 7, model={"method": method, "regressors": ["price", "deal"]})
    assert_allclose(result.forecasts["forecast"], truth, atol=2)
    assert not result.fitted["anomaly"].any()
    parts = result.components.pivot(index="step", columns="component", values="value")
    assert_allclose(parts.sum(axis=1), result.forecasts["forecast"])
    assert_allclose(parts["price"], -6 * frame["price"].iloc[-7:], rtol=0.05)


def test_regression_coefficients_match_statsmodels():
    frame, _ = priced()
    result = forecast(frame, 7, model={"order": [1, 0, 1], "regressors": ["price"]})
    reference = ARIMA(frame["y"][:150], frame[["price"]][:150], order=(1, 0, 1)).fit(method="innovations_mle")
    assert_allclose(
        result.coefficients.set_index("term").loc["price", "estimate"], reference.params["price"], rtol=2e-3
    )
    assert result.series["loglik"].item() >= reference.llf - 1e-3


def test_redundant_regressors_are_dropped_and_named():
    frame, truth = priced()
    frame = frame.assign(cents=100 * frame["price"] + 3, always=0.1)
    result = forecast(frame, 7, model={"regressors": ["price", "deal", "cents", "always"]})
    row = result.series.iloc[0]
    assert (row["status"], "`cents`" in row["reason"], "`always`" in row["reason"]) == ("ok", True, True)
    assert_allclose(result.forecasts["forecast"], truth, atol=2)


def test_missing_future_values_are_named_for_that_series_alone():
    frame = pd.concat([priced()[0], priced()[0].iloc[:-2].assign(unique_id="b")])
    series = forecast(frame, 7, model={"regressors": ["price"]}).series
    assert series["status"].tolist() == ["ok", "fallback"]
    assert "`price`" in series["reason"][1] and "2015-06-05 to 2015-06-06" in series["reason"][1]


def test_only_holidays_that_matter_are_kept():
    frame = frame_of(100 + noise(1500), freq="D", start="2020-02-01")
    frame.loc[frame["ds"].isin(pd.to_datetime(["2020-04-13", "2021-04-05", "2022-04-18", "2023-04-10"])), "y"] -= 50
    result = forecast(frame, 30, model={"holidays": "DE"})
    rows = result.forecasts.set_index("ds")["forecast"]
    assert_allclose(rows["2024-04-01"], 50, atol=3)
    assert_allclose(rows.drop("2024-04-01"), 100, atol=3)
    assert result.components.set_index("component")["value"].idxmin() == "Easter Monday"


@pytest.mark.parametrize("method", ["average", "best"])
@pytest.mark.parametrize(
    ("freq", "seasons", "n", "horizon"),
    [
        ("W", [365.25 / 7], 300, 52),
        ("D", [7, 365.25], 1100, 150),
        ("h", [24, 168], 1400, 168),
        ("30min", [48, 336], 3000, 336),
        ("5min", [288], 2000, 288),
    ],
)
def test_long_seasons_are_found_from_the_frequency(method, freq, seasons, n, horizon):
    t = np.arange(n + horizon)
    truth = 100 + sum(
        12 * np.sin(2 * np.pi * t / season + 1) + 4 * np.cos(4 * np.pi * t / season) for season in seasons
    )
    result = forecast(frame_of(truth[:n] + noise(n), freq=freq), horizon, model={"method": method})
    assert np.abs(result.forecasts["forecast"] - truth[n:]).mean() < 1
    if len(seasons) > 1:
        part = result.components.query(f"component == 'season {seasons[1]:g}'")["value"]
        assert part.std() > 4


@pytest.mark.parametrize("method", ["average", "best"])
@pytest.mark.parametrize(("place", "size"), [(3, 60), (40, -25), (65, 15), (70, 200), (71, 200)])
def test_a_spike_is_marked_and_not_repeated(method, place, size):
    truth = 100 + 20 * np.sin(np.arange(84) * np.pi / 6) + 0.2 * np.arange(84)
    y = truth[:72] + noise(72) + size * (np.arange(72) == place)
    result = forecast(frame_of(y), model={"method": method})
    assert np.flatnonzero(result.fitted["anomaly"]).tolist() == [place]
    assert_allclose(result.fitted["y"], y)
    assert_allclose(result.forecasts["forecast"], truth[72:], atol=4)


@pytest.mark.parametrize("since", [2, 3, 10, 50])
@pytest.mark.parametrize("size", [15, -40])
def test_a_level_shift_is_kept(since, size):
    result = forecast(frame_of(100 + noise(90) + size * (np.arange(90) >= 90 - since)))
    assert_allclose(result.forecasts["forecast"], 100 + size, atol=0.25 * abs(size))
    assert not result.fitted["anomaly"].any()


@pytest.mark.parametrize(("freq", "season", "n"), [("MS", 12, 24), ("MS", 12, 60), ("W", 52, 110), ("D", 365, 800)])
def test_a_recurring_peak_is_no_spike(freq, season, n):
    y = 100 + noise(n) + 80 * (np.arange(n) % season == season - 2)
    assert not forecast(frame_of(y, freq=freq)).fitted["anomaly"].any()


@pytest.mark.parametrize("method", ["average", "best"])
@pytest.mark.parametrize("years", [2, 4])
def test_dates_that_stand_out_every_year_are_forecast(method, years):
    frame = frame_of(np.zeros(365 * years + 140), freq="D")
    day_of_year = frame["ds"].dt.strftime("%m-%d")
    effect = day_of_year.map(dict(zip(day_of_year[[110, 111, 112]], (150, 80, -70), strict=True))).fillna(0)
    truth = (100 + 10 * (frame["ds"].dt.day_of_week == 5) + effect).to_numpy()
    result = forecast(frame.assign(y=truth + noise(len(frame)))[:-40], 40, model={"method": method})
    assert_allclose(result.forecasts["forecast"], truth[-40:], atol=3)
    assert not result.fitted["anomaly"].any()
    parts = result.components.query("component == 'yearly dates'")
    assert_allclose(parts["value"], [150, 80, -70], atol=3)


def test_promotions_that_fall_on_one_date_by_chance_are_no_anniversaries():
    panel = panel_of([100 + noise(800, k) + 50 * (noise(800, k + 100) > 1.6) for k in range(40)], "D")
    assert forecast(panel).coefficients.query("term == 'yearly dates'")["unique_id"].nunique() <= 2


def test_the_shape_of_a_weekend_is_not_carried_into_the_week():
    hours = np.arange(24 * 7 * 8 + 48)
    truth = 100 + 30 * np.sin(2 * np.pi * (hours - 6 * (hours // 24 % 7 >= 5)) / 24)
    y = truth[:-48] * (1 + 0.01 * noise(hours.size - 48))
    assert np.abs(path_of(frame_of(y, freq="h"), 48) - truth[-48:]).mean() < 0.6


def test_surges_that_fade_are_no_level_shifts():
    t = np.arange(24 * 70)
    surges = sum(40 * np.exp(-(t - start) / 10) * (t >= start) for start in range(100, 1500, 131))
    result = forecast(frame_of(50 + 10 * np.sin(t * np.pi / 12) + surges + noise(t.size), freq="h"), 24)
    assert "level_shift" not in result.series["flags"].item()


def test_the_ends_of_a_smooth_curve_are_no_spikes():
    t = np.arange(60)
    assert not forecast(frame_of(1000 + (t - 30.0) ** 5 / 1e5 + 0.01 * noise(60), freq=None)).fitted["anomaly"].any()


def test_ordinary_noise_has_almost_no_anomalies():
    assert forecast(panel_of(arima_rows(300, 100), "MS")).fitted["anomaly"].mean() < 0.001


@pytest.mark.parametrize("rate", [0.05, 0.3, 1.0])
def test_sparse_demand_has_the_right_mean_and_honest_upper_bounds(rate):
    generator = np.random.default_rng(0)
    rows = generator.poisson(rate, (300, 214)) * generator.integers(1, 4, (300, 214))
    result = forecast(panel_of(rows[:, :200], "D"), 14, input={"missing": "unknown"}, totals=[14])
    assert (result.series["method"] == "sparse").mean() > 0.97
    assert_allclose(result.forecasts["forecast"].mean(), 2 * rate, rtol=0.1)
    assert 0.96 < (rows[:, 200:].ravel() <= result.forecasts["hi_95"]).mean() < 0.995
    assert (rows[:, 200:].sum(axis=1) <= result.totals["hi_95"]).mean() > 0.94


def test_zeros_before_the_launch_are_not_demand():
    result = forecast(frame_of(np.r_[np.zeros(300), np.random.default_rng(0).poisson(3, 40)], freq="D"))
    assert "late_launch" in result.series["flags"].item()
    assert_allclose(result.forecasts["forecast"].mean(), 3, atol=0.7)
    assert len(result.fitted) == 340


def test_zeros_that_come_with_the_season_are_not_sparse():
    daylight = (50 * np.sin(np.arange(24 * 31) * np.pi / 12 - 2)).clip(0)
    result = forecast(frame_of((daylight * (1 + 0.05 * noise(744)))[:-24], freq="h"), 24)
    assert result.series["method"].item() == "average"
    assert_allclose(result.forecasts["forecast"], daylight[-24:], atol=4)


def test_an_excluded_tail_is_neither_demand_nor_the_origin():
    closed = np.arange(100) >= 85
    frame = frame_of(np.where(closed, 0, 50 + noise(100)), freq="D", closed=closed)
    result = forecast(frame, 3, input={"value": "y", "exclude": "closed"})
    assert_allclose(result.forecasts["forecast"], 50, atol=2)
    assert result.forecasts["ds"].min() > frame["ds"].max()
    assert_allclose(result.fitted["y"], frame["y"])


@pytest.mark.parametrize("gap", [0, 4])
def test_totals_follow_the_joint_distribution(gap):
    y = arima_rows(4, 300)[3]
    frame = frame_of(np.r_[y, np.zeros(gap)], freq="D", closed=np.arange(300 + gap) >= 300)
    result = forecast(frame, 10, input={"value": "y", "exclude": "closed"}, totals=[1, 10], model={"order": [1, 1, 0]})
    phi, sigma = result.coefficients["estimate"].item(), np.sqrt(result.models["sigma2"].item())
    psi = np.cumsum(phi ** np.arange(10 + gap))
    moves = np.array([[psi[h - j] if h >= j else 0 for j in range(10 + gap)] for h in range(gap, 10 + gap)])
    expected = [1.959964 * sigma * np.linalg.norm(moves[:steps].sum(axis=0)) for steps in (1, 10)]
    assert_allclose(result.totals["hi_95"] - result.totals["forecast"], expected, rtol=1e-5)
    assert_allclose(result.totals["forecast"], result.forecasts["forecast"].cumsum()[[0, 9]])


def test_the_weekday_pattern_survives_gaps():
    y = 20 + 0.3 * noise(140) + 15 * (np.arange(140) % 7 == 4)
    y[noise(140, 3) > 1] = np.nan
    y[[0, -1]] = 20
    assert_allclose(path_of(frame_of(y, freq="D"), 7), 20 + 15 * (np.arange(7) == 4), atol=1)
