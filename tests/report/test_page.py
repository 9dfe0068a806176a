"""What the page says, read from its HTML."""

import base64
import html
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import arimaflow
from arimaflow.data.errors import InputError
from arimaflow.report import page, words
from arimaflow.report.page import render_report, render_series


def headings(markup):
    return re.findall(r"<h3>(.*?)</h3>", markup)


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style)\b.*?</\1>|<.*?>", " ", markup)).split())


def views_in(markup):
    return [zlib.decompress(base64.b64decode(view)).decode() for view in re.findall(r'data-view="([^"]+)"', markup)]


def test_the_overview_of_an_eventful_morning(morning):
    report = render_report(morning.run)
    expected = {"Series by status", "Since the last run", "Track record", "Coverage so far", "Orders chosen"}
    assert expected | {"Time by stage"} <= set(headings(report))
    assert "34 of 35 series forecast" in text_of(report)
    assert "Forecast now, but not last time 1" in text_of(report)
    assert len(views_in(report)) == 35


def test_sections_with_nothing_to_say_are_absent(sales):
    report = render_report(arimaflow.forecast(sales(["a", "b"], 72), horizon=6).run)
    assert headings(report) == ["Orders chosen", "Time by stage"]


def test_repairs_are_listed(sales):
    data = sales(["a", "b"], 48)
    result = arimaflow.forecast(pd.concat([data, data[:3]]), horizon=6)
    assert words.sentence(result.repairs["what"][0]) in text_of(render_report(result.run))


@pytest.mark.parametrize(
    ("unique_id", "reason"),
    [
        ("tripled", "Large revision"),
        ("tripled", "Missed interval"),
        ("spiked", "Anomaly"),
        ("ended", "Stale"),
        ("new", "Fallback"),
        ("blank", "No forecast"),
    ],
)
def test_each_planted_fault_is_named(morning, unique_id, reason):
    assert f'<span class="tag">{reason}</span>' in render_series(morning.run, unique_id)


def test_a_view_has_every_part_and_agrees_with_the_tables(morning):
    view = render_series(morning.run, "item 3")
    parts = ["Totals", "Stationarity", "Autocorrelation", "Members and coefficients", "Residual checks"]
    assert headings(view) == ["Why this model", *parts]
    facts = morning.series.set_index("unique_id").loc["item 3"]
    assert f"average of {facts['members']:.0f} models, led by {facts['model']}" in text_of(view)
    assert f"an AR order of {facts['pacf_cutoff']:.0f}, and the ACF an MA order of {facts['acf_cutoff']:.0f}" in view
    assert views_in(render_report(morning.run)).count(re.search("(?s)<article.*</article>", view)[0]) == 1


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (
            {"method": "textbook"},
            r"The ADF test could not rule out a unit root \(p = 0.\d+\), so the series was differenced once",
        ),
        ({"method": "best"}, r"A search by AICc chose ARIMA\(.,1,.\)"),
        ({"order": [2, 0, 0]}, r"Why this model The config sets the model to ARIMA\(2,0,0\)"),
    ],
)
def test_why_follows_the_method(model, why):
    result = arimaflow.forecast(arimaflow.simulate(length=200, d=1, drift=0.5), horizon=3, model=model)
    assert re.search(why, text_of(render_report(result.run)))


def test_components_are_shown_where_there_are_regressors(sales):
    data = sales(["a"], 72).assign(price=np.random.default_rng(0).uniform(1, 2, 72)).eval("y = y - 50 * price")
    data.loc[66:, "y"] = np.nan
    report = render_report(arimaflow.forecast(data, horizon=6, model={"regressors": ["price"]}).run)
    assert re.findall("<figcaption>(baseline|price)<", report) == ["baseline", "price"]


def test_ids_are_never_markup(morning, awkward_ids):
    report = render_report(morning.run)
    for markup in (report, *views_in(report), render_series(morning.run, awkward_ids[0])):
        assert "<img" not in markup
    assert all(unique_id in text_of(report) for unique_id in awkward_ids)


@pytest.mark.parametrize(("typed", "meant"), [("Tripled", "tripled"), ("item17", "item 17"), ("北京", "北京/饺子")])
def test_an_unknown_id_gets_near_matches(morning, typed, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        render_series(morning.run, typed)


def test_an_id_like_no_other_is_told_where_to_look(morning):
    with pytest.raises(InputError, match="`series` table"):
        render_series(morning.run, "qqqqqq")


def test_views_stop_at_the_size_limit_and_the_page_says_so(morning, monkeypatch):
    monkeypatch.setattr(page, "_BYTES_OF_VIEWS", 30_000)
    report = render_report(morning.run)
    assert 0 < len(views_in(report)) < 10
    assert f"holds {len(views_in(report))} of 35 series" in text_of(report)
    assert "arimaflow explain" in report


def test_a_run_with_only_the_required_tables_and_no_intervals(sales):
    run = arimaflow.forecast(sales(["a", "b"], 48), horizon=1, levels=[]).run
    report = render_report(replace(run, tables={name: run.tables[name] for name in ("forecasts", "series")}))
    assert [headings(view) for view in views_in(report)] == [["Why this model"]] * 2


def test_a_run_that_forecast_nothing_is_held(sales):
    data = sales(["a", "b"], 24)
    result = arimaflow.forecast(data.query("unique_id == 'b' or ds < '2015-03'"), horizon=3, origin="2021-01-01")
    assert "Nothing was forecast" in text_of(render_report(result.run))


def test_a_backtest_has_a_report(sales):
    backtest = arimaflow.backtest(sales(["a", "b", "c"], 84), horizon=6)
    report = render_report(backtest.run)
    mase = backtest.summary.set_index("method")["mase"]
    assert f"was {mase['arimaflow']:.3g}, against {mase['seasonal_naive']:.3g} for seasonal naive" in text_of(report)
    assert ["Backtest forecasts" in view for view in views_in(report)] == [True] * 3


def test_aggregates_have_views_too(sales):
    data = sales(["n/1", "n/2", "s/1"], 48)
    data[["region", "shop"]] = data.pop("unique_id").str.split("/", expand=True)
    result = arimaflow.forecast(data, horizon=3, input={"id": ["region", "shop"]}, hierarchy=[["region"]])
    views = views_in(render_report(result.run))
    assert len(views) == 6
    assert not any("None" in text_of(view) for view in views)


def test_the_summary_gives_the_verdict_and_the_reasons(morning):
    reason = words.sentence(morning.series.set_index("unique_id").loc["blank", "reason"])
    for summary in (repr(morning), text_of(morning._repr_html_())):
        assert "34 of 35 series forecast" in summary
        assert reason in summary


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.04213, "0.0421"), (-0.0, "0"), (-12480.4, "−12,480"), (999_999, "1M"), (2e-9, "2e-09"), (np.nan, "–")],
)
def test_amounts_read_well_in_any_unit(value, shown):
    assert words.amount(value) == shown


def test_close_amounts_get_the_digits_that_tell_them_apart():
    assert words.amounts(1_518_200, 1_521_900, 1_540_000) == ["1.518M", "1.522M", "1.54M"]
    assert words.amounts(216.8, 217.1, 217.1) == ["216.8", "217.1", "217.1"]
