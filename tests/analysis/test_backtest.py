import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import arimaflow
from arimaflow.data.errors import InputError

AIRLINE = {"ma": [-0.4], "sma": [-0.6], "season": 12, "d": 1, "D": 1, "mean": 300, "frequency": "MS"}
VALUES = ["forecast", "lo_80", "hi_80", "lo_95", "hi_95"]
RANDOM_WALK = {"order": [0, 1, 0], "season": 4}


@pytest.fixture(scope="module")
def panel():
    return arimaflow.simulate(40, 72, **AIRLINE)


def with_another_future(frame, after):
    """Huge, negative and partly missing after a date, which would change the scale, the bounds and the calibration."""
    noise = np.random.default_rng(1).normal(0, 1000, len(frame))
    is_last = frame["ds"] == frame.groupby("unique_id")["ds"].transform("max")
    return frame.assign(y=frame["y"].where(frame["ds"] <= after, np.where((noise > 800) & ~is_last, np.nan, noise)))


def assert_same_up_to(origin, first, second):
    early = [
        test.backtest_forecasts.query("origin <= @origin", local_dict={"origin": origin}) for test in (first, second)
    ]
    assert 0 < len(early[0]) < len(first.backtest_forecasts)
    pd.testing.assert_frame_equal(*(rows.drop(columns="y").reset_index(drop=True) for rows in early), check_exact=True)
    assert not first.backtest_forecasts["forecast"].equals(second.backtest_forecasts["forecast"])


def test_no_series_sees_its_own_future_or_that_of_another(panel):
    months_short = panel["unique_id"].str[1:].astype(int) % 4 * 5
    ragged = panel[panel.groupby("unique_id").cumcount(ascending=False) >= months_short]
    origin = pd.Timestamp("2004-09-01")
    settings = {"horizon": 6, "backtest": {"origins": 2}}
    tests = [arimaflow.backtest(frame, **settings) for frame in (ragged, with_another_future(ragged, origin))]
    assert_same_up_to(origin, *tests)


def test_a_backtest_forecasts_what_a_run_at_that_origin_would_have(panel):
    ended_then_resumed = (panel["unique_id"] == "s01") & panel["ds"].between("2001-06", "2005-08")
    ended_later = (panel["unique_id"] == "s02") & (panel["ds"] > "2004-03")
    late_on_the_day = (panel["unique_id"] == "s03") & (panel["ds"] == "2004-03")
    not_yet_started = (panel["unique_id"] == "s04") & (panel["ds"] < "2005-02")
    frame = panel[~(ended_then_resumed | ended_later | late_on_the_day | not_yet_started)]
    test = arimaflow.backtest(frame, horizon=6, origin="latest", backtest={"origins": 2, "step": 15})
    then = arimaflow.forecast(frame[frame["ds"] <= "2004-03"], horizon=6, origin="latest").forecasts
    rows = test.backtest_forecasts[test.backtest_forecasts["origin"] == "2004-03-01"]
    assert {"s02", "s03"} <= set(rows["unique_id"]) and not {"s01", "s04"} & set(rows["unique_id"])
    assert_allclose(rows[VALUES], then[VALUES], rtol=1e-12)


def test_the_metrics_equal_their_definitions():
    frame = arimaflow.simulate(1, 30, d=1, mean=50)
    y = frame["y"].to_numpy()
    test = arimaflow.backtest(frame, horizon=3, model=RANDOM_WALK, backtest={"origins": 2})
    rows = test.backtest_forecasts
    assert rows["origin"].tolist() == [24] * 3 + [27] * 3
    assert_allclose(rows["y"], y[24:])
    error = rows["forecast"].to_numpy() - y[24:]
    scale = np.repeat([np.abs(y[4:n] - y[: n - 4]).mean() for n in (24, 27)], 3)
    square = np.repeat([(np.diff(y[:n]) ** 2).mean() for n in (24, 27)], 3)
    misses = {q: y[24:] - rows[name] for q, name in zip((0.1, 0.9, 0.025, 0.975), VALUES[1:], strict=True)}
    expected = {
        "mase": np.mean(abs(error) / scale),
        "rmsse": np.sqrt(np.mean(error**2 / square)),
        "smape": np.mean(200 * abs(error) / (y[24:] + rows["forecast"])),
        "wape": abs(error).sum() / y[24:].sum(),
        "bias": error.sum() / y[24:].sum(),
        "pinball": np.mean([np.maximum(q * miss, (q - 1) * miss) / scale for q, miss in misses.items()]),
        "coverage_80": rows["y"].between(rows["lo_80"], rows["hi_80"]).mean(),
    }
    summary = test.summary.set_index("method")
    for method in ("arimaflow", "naive"):  # a random walk is the naive method
        assert_allclose(summary.loc[method, list(expected)].astype(float), list(expected.values()), rtol=1e-5)
    assert summary.loc["seasonal_naive", "mase"] == pytest.approx(np.mean(abs(y[20:26] - y[24:]) / scale))
    by_step = test.by_step.query("method == 'arimaflow'")
    assert_allclose(by_step["mase"], (abs(error) / scale).reshape(2, 3).mean(axis=0))


def test_batches_and_workers_change_nothing(panel):
    settings = {"horizon": 4, "model": {"method": "best"}, "backtest": {"origins": 2}}
    whole = arimaflow.backtest(panel, **settings, execution={"workers": 1})
    pieces = arimaflow.backtest(panel, **settings, execution={"workers": 2, "batch_size": 7})
    pd.testing.assert_frame_equal(whole.accuracy, pieces.accuracy)
    mase = whole.summary.set_index("method")["mase"]
    assert mase["arimaflow"] < mase["seasonal_naive"]


def test_constant_short_and_excluded_series_do_not_spoil_the_summary():
    series = {"constant": [0.1] * 20, "short": [1, 2, 3], "walk": np.arange(20.0) ** 1.5}
    frame = pd.concat(pd.DataFrame({"unique_id": k, "ds": range(len(y)), "y": y}) for k, y in series.items())
    test = arimaflow.backtest(frame.assign(closed=frame["ds"] == 19), horizon=2, input={"exclude": "closed"})
    totals = test.accuracy.query("method == 'arimaflow' and step.isna()").set_index("unique_id")
    assert totals["n"].to_dict() == {"constant": 5, "walk": 5}
    assert totals.loc["constant", "coverage_95"] == 1 and np.isnan(totals.loc["constant", "mase"])
    assert test.summary.notna().all(axis=None)


def test_too_little_history_is_refused_with_a_remedy():
    with pytest.raises(InputError, match="shorten `horizon`"):
        arimaflow.backtest(arimaflow.simulate(2, 10), horizon=12)


def test_two_configs_are_compared_on_the_same_origins_and_scale(panel):
    other = {"horizon": 9, "model": {"method": "fixed", "order": [0, 0, 0], "season": 1}}
    test = arimaflow.backtest(panel, horizon=4, model={"method": "best"}, backtest={"origins": 1}, against=other)
    comparison = test.comparison.set_index("metric")
    assert comparison.loc["n"].tolist() == [160, 160]
    assert comparison.loc["share_better", "first"] > 0.8
    pd.testing.assert_frame_equal(test.summary[1:], test.against.summary[1:])


def test_a_hierarchy_is_backtested_reconciled_and_without_its_future(panel):
    frame = panel[panel["unique_id"] <= "s12"]
    frame = frame[(frame["unique_id"] != "s03") | ~frame["ds"].between("2004-11", "2005-01")]
    settings = {"horizon": 6, "input": {"id": ["group", "kind"]}, "hierarchy": [["group"]], "backtest": {"origins": 2}}
    origin = pd.Timestamp("2004-12-01")
    tests = [
        arimaflow.backtest(
            rows.assign(group=rows["unique_id"].str[1], kind=rows["unique_id"].str[2]).drop(columns="unique_id"),
            execution={"batch_size": 5},
            **settings,
        )
        for rows in (frame, with_another_future(frame, origin))
    ]
    assert_same_up_to(origin, *tests)
    paths = tests[0].backtest_forecasts.pivot(index="ds", columns="unique_id", values="forecast")
    assert paths.shape == (12, 12 + 2 + 1)
    assert_allclose(paths["total"], paths["group=0"] + paths["group=1"])
    assert_allclose(3 * paths["total"], paths.sum(axis=1))
