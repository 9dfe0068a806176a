from datetime import UTC, datetime

import holidays
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from arimaflow.analysis.gate import RunFacts, check_gate
from arimaflow.data.calendar import Calendar
from arimaflow.data.settings import Settings

GERMAN_HOLIDAYS = pd.DatetimeIndex(list(holidays.country_holidays("DE", years=range(2021, 2026))))


def counts(ok=100, fallback=0, failed=0, skipped=0):
    return {"series": ok + fallback + failed + skipped, "ok": ok, "fallback": fallback, "failed": failed}


def breaches(rows=None, frequency="D", settings=None, **facts):
    """The limits broken, given the input's rows by time."""
    rows = shop_rows("2024-09-10") if rows is None else rows
    calendar = Calendar(frequency)
    positions = calendar.grid.locate(rows.index.as_unit("us").asi8) if frequency else rows.index.to_numpy()
    facts = {"counts": counts(), "forecasts": None} | facts
    facts = RunFacts(calendar=calendar, period_rows=(positions, rows.to_numpy()), **facts)
    verdict = check_gate(Settings(horizon=7, **settings or {}), facts)
    assert verdict["passed"] == (not verdict["breaches"])
    assert all(f"--set gate.{breach['limit']}=null" in breach["message"] for breach in verdict["breaches"])
    return [breach["limit"] for breach in verdict["breaches"]]


def shop_rows(end, start="2021-01-01"):
    """A growing chain of shops, most of which close on Sundays and holidays."""
    days = pd.date_range(start, end)
    open_share = np.where((days.day_of_week == 6) | days.isin(GERMAN_HOLIDAYS), 0.1, 1)
    return pd.Series(np.random.default_rng(0).poisson((500 + np.arange(days.size)) * open_share), days)


def halved(rows):
    return pd.concat([rows.iloc[:-1], rows.iloc[-1:] // 2])


@pytest.mark.parametrize(
    ("facts", "gate", "broken"),
    [
        ({}, {}, []),
        ({"counts": counts(0, skipped=5)}, {}, ["min_series"]),
        ({"counts": counts(90, failed=10)}, {}, []),
        ({"counts": counts(89, failed=11)}, {}, ["max_failed_share"]),
        ({"counts": counts(89, failed=11)}, {"max_failed_share": 0.2}, []),
        ({"counts": counts(10, fallback=90)}, {}, []),
        ({"counts": counts(10, fallback=90)}, {"max_fallback_share": 0.5}, ["max_fallback_share"]),
        ({"previous_counts": counts(200)}, {}, []),
        ({"previous_counts": counts(201)}, {}, ["max_series_drop"]),
        ({"previous_counts": counts(201)}, {"max_series_drop": None}, []),
        ({"counts": counts(0, failed=5)}, {"enabled": False}, []),
    ],
)
def test_limits_on_counts(facts, gate, broken):
    assert breaches(settings={"gate": gate}, **facts) == broken


def test_a_year_of_ordinary_nights_weekends_and_holidays_passes():
    rows = shop_rows("2024-12-31")
    assert [day for day in rows.loc["2024":].index if breaches(rows.loc[:day])] == []


@pytest.mark.parametrize("day", ["2024-09-10", "2024-09-14", "2024-09-15", "2024-04-08", "2021-01-20"])
def test_a_half_loaded_day_is_held(day):
    assert breaches(halved(shop_rows(day))) == ["min_newest_rows"]
    assert breaches(halved(shop_rows(day)), settings={"gate": {"min_newest_rows": 0.2}}) == []


def test_a_first_holiday_passes_if_the_config_names_it():
    rows = shop_rows("2024-10-03", start="2024-06-01")
    assert breaches(rows) == ["min_newest_rows"]
    assert breaches(rows, settings={"model": {"holidays": "DE"}}) == []


def test_an_hour_is_compared_with_the_same_hour_of_the_week():
    hours = pd.date_range("2024-01-01", "2024-02-03 12:00", freq="h")  # ends on a Saturday
    rows = pd.Series(np.where(hours.day_of_week < 5, 100, 20), hours)
    assert breaches(rows, "h") == []
    assert breaches(halved(rows), "h") == ["min_newest_rows"]


@pytest.mark.parametrize("frequency", ["MS", "W", None])
def test_series_that_end_one_by_one_pass_but_a_half_loaded_period_does_not(frequency):
    index = pd.date_range("2015-01-01", periods=60, freq=frequency) if frequency else np.arange(60)
    dwindling = pd.Series(np.minimum(100, 4 * np.arange(64, 4, -1)), index)
    assert breaches(dwindling, frequency) == []
    assert breaches(halved(dwindling), frequency) == []
    assert breaches(halved(dwindling), frequency, {"origin": "latest"}) == ["min_newest_rows"]
    assert breaches(halved(pd.Series(100, index)), frequency) == ["min_newest_rows"]
    assert breaches(halved(pd.Series(2, index)), frequency) == []


@pytest.mark.parametrize(
    ("frequency", "end", "now", "is_overdue"),
    [
        ("D", "2024-09-09", "2024-09-10 02:00", False),
        ("D", "2024-09-07", "2024-09-10 02:00", False),
        ("D", "2024-09-06", "2024-09-10 02:00", True),
        ("B", "2024-03-28", "2024-04-02 02:00", False),  # after Easter
        ("B", "2024-03-28", "2024-04-04 02:00", True),
        ("h", "2024-09-08 23:00", "2024-09-10 02:00", False),
        ("h", "2024-09-07 23:00", "2024-09-10 02:00", True),
        ("MS", "2024-06-01", "2024-09-10 02:00", False),
        ("MS", "2024-05-01", "2024-09-10 02:00", True),
    ],
)
def test_only_a_scheduled_run_can_be_overdue(frequency, end, now, is_overdue):
    rows = pd.Series(10, pd.date_range(end=end, periods=400, freq=frequency))
    at = datetime.fromisoformat(now).replace(tzinfo=UTC)
    assert breaches(rows, frequency, scheduled_at=at) == ["max_overdue"] * is_overdue
    assert breaches(rows, frequency) == []


def test_a_closure_that_the_data_has_shown_before_is_not_overdue():
    days = pd.date_range("2023-01-01", "2024-12-20")
    rows = pd.Series(10, days).drop(pd.date_range("2023-12-23", "2024-01-02"))
    at = datetime(2025, 1, 2, 2, tzinfo=UTC)
    assert breaches(rows, scheduled_at=at) == []
    assert breaches(rows, scheduled_at=at, settings={"gate": {"max_overdue": 3}}) == ["max_overdue"]


@pytest.mark.parametrize(("level", "broken"), [(11, []), (13, ["max_total_change"]), (7, ["max_total_change"])])
def test_the_total_is_compared_over_the_periods_that_both_runs_forecast(level, broken):
    before = pa.table({"ds": [1, 2, 3], "forecast": [999.0, 10, 10]})
    now = pa.table({"ds": [2, 3, 4], "forecast": [level, level, 0.0]})
    settings = {"gate": {"max_total_change": 0.2}}
    assert breaches(settings=settings, forecasts=now, previous_forecasts=before) == broken
