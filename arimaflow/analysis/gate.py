"""The limits that hold a run back from `latest`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import pyarrow.compute as pc

from arimaflow.analysis.baselines import baseline_season
from arimaflow.analysis.columns import Tabular, sum_by
from arimaflow.analysis.freshness import Arrivals
from arimaflow.data.calendar import Calendar
from arimaflow.data.ragged import Ints
from arimaflow.data.settings import Settings
from arimaflow.data.settings.analysis import GateSettings
from arimaflow.stages.holidays import holiday_columns

FEWEST_MISSING_ROWS = 2  # one late series is not a half-loaded period


@dataclass(frozen=True, eq=False)
class RunFacts:
    """What the gate knows of a run, and of the last one published."""

    counts: dict[str, int]  # series, ok, fallback, failed
    calendar: Calendar
    period_rows: tuple[Ints, Ints]  # calendar positions, and the input's rows at each
    forecasts: Tabular
    previous_counts: dict[str, int] | None = None
    previous_forecasts: Tabular | None = None
    scheduled_at: datetime | None = None  # None for a run started by hand, whose data may be as old as it likes


@dataclass(frozen=True)
class Breach:
    """A limit that a run broke."""

    limit: str
    value: float
    threshold: float
    message: str


def check_gate(settings: Settings, facts: RunFacts) -> dict[str, Any]:
    """The verdict, as the manifest keeps it: `passed`, and the `breaches`."""
    breaches = []
    if settings.gate.enabled:
        breaches = [
            *_count_breaches(settings.gate, facts),
            *_freshness_breaches(settings, facts),
            *_total_breaches(settings.gate, facts),
        ]
    return {"passed": not breaches, "breaches": [asdict(breach) for breach in breaches]}


def _breach(limit: str, value: float, threshold: float, finding: str) -> Breach:
    remedy = f"The limit is gate.{limit} = {threshold:g}; to publish anyway, run with --set gate.{limit}=null."
    return Breach(limit, float(value), float(threshold), f"{finding}. {remedy}")


def _count_breaches(gate: GateSettings, facts: RunFacts) -> Iterator[Breach]:
    series, forecast = facts.counts["series"], _forecast_count(facts.counts)
    if gate.min_series is not None and forecast < gate.min_series:
        finding = f"Only {forecast:,} series were forecast" if forecast else "Nothing was forecast"
        yield _breach("min_series", forecast, gate.min_series, finding)
    for status, most, fate in (
        ("failed", gate.max_failed_share, "failed"),
        ("fallback", gate.max_fallback_share, "fell back to a simpler method"),
    ):
        share = facts.counts[status] / max(series, 1)
        if most is not None and share > most:
            finding = f"{facts.counts[status]:,} of {series:,} series {fate} ({share:.0%})"
            yield _breach(f"max_{status}_share", share, most, finding)
    before = _forecast_count(facts.previous_counts) if facts.previous_counts else 0
    drop = (before - forecast) / max(before, 1)
    if gate.max_series_drop is not None and drop > gate.max_series_drop:
        finding = f"{forecast:,} series were forecast, {drop:.0%} fewer than the {before:,} of the last published run"
        yield _breach("max_series_drop", drop, gate.max_series_drop, finding)


def _forecast_count(counts: dict[str, int]) -> int:
    return counts["ok"] + counts["fallback"]


def _freshness_breaches(settings: Settings, facts: RunFacts) -> Iterator[Breach]:
    gate, (positions, rows) = settings.gate, facts.period_rows
    if not rows.any():
        return
    arrivals = Arrivals(facts.calendar, positions[rows > 0], rows[rows > 0])
    newest = facts.calendar.name(arrivals.newest)
    if gate.min_newest_rows is not None and not (settings.origin == "series" and arrivals.is_ragged):
        found, expected = arrivals.rows[-1], arrivals.expected_rows(baseline_season(settings, facts.calendar))
        collapsed = found < gate.min_newest_rows * expected and round(expected - found) >= FEWEST_MISSING_ROWS
        if collapsed and not (arrivals.periods_in_week > 1 and _is_holiday(settings, arrivals)):
            finding = f"The newest period, {newest}, looks half loaded: it has {found:,} of about {expected:,.0f} rows"
            yield _breach("min_newest_rows", found / expected, gate.min_newest_rows, finding)
    if gate.max_overdue is not None and facts.scheduled_at is not None and facts.calendar.frequency is not None:
        lacking, ordinary = arrivals.overdue(facts.scheduled_at)
        allowed = ordinary if gate.max_overdue == "auto" else gate.max_overdue
        if lacking > allowed:
            finding = f"The data is overdue: it ends at {newest}, and {lacking:,} more periods have finished since"
            yield _breach("max_overdue", lacking, allowed, finding)


def _is_holiday(settings: Settings, arrivals: Arrivals) -> bool:
    """Whether the newest period is on a holiday or event that the config names."""
    named = (model.holidays for model in settings.models if model.holidays)
    days_only = (spec.model_copy(update={"before": 0, "after": 0}) for spec in named)
    return any(holiday_columns(spec, arrivals.calendar, arrivals.positions[-1:])[0] for spec in days_only)


def _total_breaches(gate: GateSettings, facts: RunFacts) -> Iterator[Breach]:
    if gate.max_total_change is None or facts.previous_forecasts is None:
        return
    now, before = _total_by_period(facts.forecasts), _total_by_period(facts.previous_forecasts)
    if not now or not before:
        return
    shared = [period for period in now if period in before]
    total, earlier = (sum(run[period] for period in shared or run) / len(shared or run) for run in (now, before))
    change = abs(total - earlier) / (abs(earlier) or abs(total) or 1)
    if change > gate.max_total_change:
        finding = f"The total forecast per period moved by {change:.0%}, from {earlier:,.6g} to {total:,.6g}"
        yield _breach("max_total_change", change, gate.max_total_change, finding)


def _total_by_period(forecasts: Tabular) -> dict[Any, float]:
    totals = sum_by(forecasts, ["ds"], {"total": pc.field("forecast")})
    return dict(zip(totals["ds"].to_pylist(), totals["total"].to_pylist(), strict=True))
