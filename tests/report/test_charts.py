"""The charts show the published numbers, in a notebook as on the page."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.stattools import acf, adfuller

import arimaflow
from arimaflow.data.errors import InputError
from arimaflow.report import charts
from arimaflow.report.records import Record, find_record
from arimaflow.report.rows import Rows


def layer(chart, label):
    return next(each for each in chart.layers if each.label == label)


def history_of(y):
    fitted = Rows({"ds": np.arange(y.size, dtype=float), "y": y})
    tests = Rows({name: np.zeros(1) for name in ("d", "D", "season", "statistic", "p_value", "kpss_p_value", "chosen")})
    tests.columns["kpss_statistic"] = np.ones(1)
    return Record("a", {}, {}, {"fitted": fitted, "stationarity": tests}, dated=False)


def test_the_figure_draws_the_history_the_forecast_and_the_last_run(morning):
    axes = morning.plot("tripled").axes[0]
    last_run, forecast, history = (line.get_ydata() for line in axes.lines[:3])
    earlier = morning.run.previous().read("forecasts", ["tripled"])
    assert history.tolist() == morning.table("fitted", ["tripled"])["y"].tolist()
    assert last_run.tolist() == earlier["forecast"].to_pylist()
    assert forecast.tolist() == morning.table("forecasts", ["tripled"])["forecast"].tolist()
    assert {"80% interval", "95% interval"} < {text.get_text() for text in axes.get_legend().texts}


def test_each_step_shows_the_series_that_was_tested():
    data = arimaflow.simulate(length=200, ar=[0.5], d=2)
    result = arimaflow.forecast(data, horizon=3, model={"method": "textbook"})
    steps = charts.stationarity_charts(find_record(result.run, data["unique_id"][0]))
    statistics = [adfuller(step.layers[0].y, result_object=False)[0] for step in steps]
    assert statistics == pytest.approx(result.stationarity["statistic"].tolist())
    assert [step.chosen for step in steps] == [False, False, True]


def test_the_cut_offs_and_the_band_are_marked():
    data = arimaflow.simulate(length=2000, ar=[0.6, -0.3])
    record = find_record(arimaflow.forecast(data, horizon=3, model={"method": "textbook"}).run, data["unique_id"][0])
    _, pacf = charts.correlation_charts(record)
    assert layer(pacf, "Cut-off: p = 2").x == [2.5]
    assert layer(pacf, "±1.96/√n").y == pytest.approx(np.array([-1.96, 1.96]) / 2000**0.5, rel=1e-3)


def test_the_residual_acf_is_that_of_statsmodels(morning):
    residuals = morning.table("fitted", ["item 1"])["residual"].dropna()
    _, correlogram, histogram = charts.residual_charts(find_record(morning.run, "item 1"))
    drawn = layer(correlogram, "Residual ACF").y
    assert drawn == pytest.approx(acf(residuals, nlags=drawn.size)[1:])
    assert histogram.layers[0].y.sum() == residuals.size


def test_a_long_series_is_thinned_but_keeps_its_peaks_and_gaps():
    y = np.random.default_rng(0).normal(size=100_001)
    y[[12_345, 77_777]], y[40_000:45_000] = (50, -60), np.nan
    line = charts.stationarity_charts(history_of(y))[0].layers[0]
    assert line.y.size < 300
    assert np.isnan(line.y).any()
    assert {12_345, 77_777} < set(line.x)
    np.testing.assert_array_equal(line.y, y[line.x.astype(int)])


def test_a_value_between_two_gaps_gets_a_dot():
    chart = charts.forecast_chart(history_of(np.array([1, 2, np.nan, 4, np.nan, 6, 7])))
    assert [each.y.tolist() for each in chart.layers if each.mark == "points"] == [[4]]


def test_zoned_times_are_drawn_by_the_wall_clock():
    data = arimaflow.simulate(length=60).assign(ds=pd.date_range("2024-07-01", periods=60, freq="h", tz="Asia/Tokyo"))
    history = arimaflow.forecast(data, horizon=2).plot().axes[0].lines[-1]
    assert history.get_xdata()[0] == np.datetime64("2024-07-01T00:00")


def test_figures_take_any_id_and_show_in_a_notebook(morning):
    for figure in (morning.plot("../../up/$a_$"), morning.plot_diagnostics("../../up/$a_$")):
        assert figure.get_suptitle().startswith("../../up/$a_$")
        assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.service  # needs a Chinese font
def test_a_chinese_id_lacks_no_glyph(morning):
    with warnings.catch_warnings(action="error"):
        morning.plot("北京/饺子").savefig(io.BytesIO())


def test_a_series_with_nothing_to_plot_says_why(morning):
    with pytest.raises(InputError, match="skipped"):
        morning.plot("blank")
