"""The rules of the review list, on tables small enough to work out by hand."""

import numpy as np
import pyarrow as pa
import pytest

from arimaflow.report import review
from arimaflow.store.reader import MemoryRun

ORDINARY = {"status": "ok", "reason": "", "flags": "", "size": 100.0, "naive_mae": 7.0, "residual_rmse": 5.0}
SCORED = {"step": 1, "n": 1, "mae": 1.0, "seasonal_naive_mae": 1.0, "outside": False}
SCORED |= {"actual": 100.0, "forecast": 100.0, "lo": 90.0, "hi": 110.0}


def run_of(forecasts, origin=20, facts=None, before=None, **tables):
    """A run whose forecast of each id is flat for 4 steps, or absent where it is None."""
    series = [{"unique_id": name, "origin": origin} | ORDINARY | (facts or {}).get(name, {}) for name in forecasts]
    rows = [
        {"unique_id": name, "ds": origin + step, "forecast": float(value)}
        for name, value in forecasts.items()
        for step in (1, 2, 3, 4)
        if value is not None
    ]
    tables = {
        name: pa.Table.from_pylist(each) for name, each in (tables | {"series": series, "forecasts": rows}).items()
    }
    return MemoryRun(tables, {"config": {"horizon": 4}}, before)


def findings(run):
    return [
        (entry.unique_id, list(entry.reasons), entry.impact)
        for entry in review.review_run(run).entries
        if entry.reasons
    ]


def test_revisions_are_ranked_by_their_amount_over_the_shared_periods():
    before = run_of({"big": 1000, "calm": 1000, "noisy": 10, "small": 10}, origin=19)
    run = run_of({"big": 700, "calm": 1190, "noisy": 14, "small": 50}, before=before)
    assert findings(run) == [("big", ["Large revision"], 900), ("small", ["Large revision"], 120)]
    assert review.review_run(run).entries[0].reasons == {
        "Large revision": "Down 30% on the last run: 3,000 to 2,100 over 3 periods."
    }


def test_the_total_leaves_out_aggregates_and_series_that_one_run_lacks():
    before = run_of({"a": 10, "gone": 500, "total": 510}, origin=19)
    result = review.review_run(
        run_of({"a": 11, "new": 70, "total": 81}, facts={"total": {"flags": "aggregate"}}, before=before)
    )
    assert (result.total_before, result.total_now, result.new) == (30, 33, 1)


def test_a_missed_interval_names_the_worst_actual():
    misses = [SCORED | {"unique_id": "a", "actual": actual, "outside": True} for actual in (120.0, 40.0)]
    run = run_of({"a": 100, "b": 100}, track_record=[*misses, SCORED | {"unique_id": "b"}])
    assert findings(run) == [("a", ["Missed interval"], 80)]
    assert "Actual 40; the last run expected 90 to 110." in review.review_run(run).entries[0].reasons["Missed interval"]


def test_only_a_recent_spike_is_news():
    spike = {"y": 400.0, "fitted": 100.0, "anomaly": True}
    fitted = [spike | {"unique_id": "old", "ds": 16}, spike | {"unique_id": "recent", "ds": 17}]
    assert findings(run_of({"old": 100, "recent": 100}, fitted=fitted)) == [("recent", ["Anomaly"], 300)]


def test_worse_than_naive_needs_evidence_and_trusts_the_track_record_over_the_backtest():
    tracked = {"cleared": (10, 1.1), "unlucky": (9, 5.0), "worse": (10, 3.0)}
    record = [SCORED | {"unique_id": name, "n": n, "mae": mae} for name, (n, mae) in tracked.items()]
    accuracy = [
        {"unique_id": name, "method": method, "step": step, "n": 12, "mae": mae}
        for name in ("cleared", "untracked")
        for method, step, mae in (("arimaflow", None, 2.0), ("arimaflow", 1, 90.0), ("seasonal_naive", None, 1.0))
    ]
    run = run_of(dict.fromkeys([*tracked, "untracked"], 100), track_record=record, accuracy=accuracy)
    assert findings(run) == [("worse", ["Worse than naive"], 8), ("untracked", ["Worse than naive"], 4)]


def test_a_missing_forecast_outranks_a_simpler_one():
    facts = {"a": {"status": "fallback", "reason": "too short"}, "b": {"status": "failed", "reason": "overflow"}}
    assert findings(run_of({"a": 100, "b": None}, facts=facts)) == [
        ("b", ["No forecast"], 400),
        ("a", ["Fallback"], 28),
    ]


def test_a_stale_series_weighs_only_on_the_first_morning():
    stale = {"flags": "stale,sparse"}
    before = run_of({"known": 100, "noticed": 100}, facts={"known": stale})
    run = run_of({"known": 100, "noticed": 100}, facts={"known": stale, "noticed": stale}, before=before)
    assert findings(run) == [("noticed", ["Stale"], 400), ("known", ["Stale"], 0)]


@pytest.mark.parametrize("forecasts_at_once", [12 * 90, 12 * 700, 10**6])
def test_a_big_run_lists_the_weightiest_the_largest_and_each_kind(forecasts_at_once, monkeypatch):
    monkeypatch.setattr(review, "_FORECASTS_AT_ONCE", forecasts_at_once)
    sizes = {f"s{size}": size for size in np.random.default_rng(0).permutation(np.arange(1000, 3000)).tolist()}
    doubled = {name: size * (2 if size < 1400 else 1) for name, size in sizes.items()}
    result = review.review_run(
        run_of(doubled, facts={"s2000": {"status": "fallback", "reason": "short"}}, before=run_of(sizes))
    )
    expected = [*range(1399, 1249, -1), 2000, *range(2999, 2969, -1)]
    assert [entry.unique_id for entry in result.entries] == [f"s{size}" for size in expected]
    assert (result.flagged, result.kinds["Large revision"]) == (401, 400)
