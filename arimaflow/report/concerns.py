"""What makes a series worth a look, and how much rides on it, found for many series at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.analysis.columns import has_flag, rows_of
from arimaflow.data.ragged import Flags, Floats
from arimaflow.report import words
from arimaflow.report.rows import Rows
from arimaflow.store.reader import RunTables

SERIES_COLUMNS = ("unique_id", "status", "reason", "flags", "origin", "size", "naive_mae", "residual_rmse")
_LARGE_REVISION = 0.2
_WORSE_THAN_NAIVE = 1.2
_LEAST_SCORED = 10


@dataclass(frozen=True, eq=False)
class Concern:
    """Which series of a stretch it applies to, its impact on each in the data's units, and the words for one."""

    applies: Flags
    impact: Floats
    describe: Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Overlap:
    """For each series, the periods that both this run and the last one forecast, and each run's sum over them."""

    periods: Floats
    now: Floats
    before: Floats


class Stretch:
    """Series that are neighbours in order of id, so that a range of each table holds their rows."""

    def __init__(self, run: RunTables, previous: RunTables | None, series: pa.Table) -> None:
        self.run = run
        self.previous = previous
        self.ids = series["unique_id"].combine_chunks()
        self.series = Rows.of(series)

    def rows(self, run: RunTables | None, name: str, columns: Sequence[str], only: pc.Expression | None = None) -> Rows:
        """These series' rows of a table, with `owner`, the position of each row's series."""
        if run is None or not run.has(name):
            return Rows({"owner": np.empty(0, int)})
        first, last = self.ids[0].as_py(), self.ids[-1].as_py()
        inside = (pc.field("unique_id") >= first) & (pc.field("unique_id") <= last)
        parts = run.between(name, first, last + "\0").dataset
        table = parts.to_table(["unique_id", *columns], filter=inside if only is None else inside & only)
        owner = rows_of(table["unique_id"], self.ids)
        return Rows({**Rows.of(table).columns, "owner": owner}).take(owner >= 0 if (owner < 0).any() else slice(None))

    def total(self, rows: Rows, values: Floats | None = None) -> Floats:
        """Each series' sum of the known `values`, or without them its number of rows."""
        weights = None if values is None else np.where(np.isnan(values), 0.0, values)
        return np.bincount(rows["owner"], weights, len(self.ids)).astype(float)

    @cached_property
    def stale(self) -> Flags:
        """Which series ended long before the others."""
        return has_flag(self.series["flags"], "stale")

    @cached_property
    def forecasts(self) -> Rows:
        """This run's point forecasts."""
        return self.rows(self.run, "forecasts", ["ds", "forecast"])

    @cached_property
    def last_forecasts(self) -> Rows:
        """The last run's point forecasts."""
        return self.rows(self.previous, "forecasts", ["ds", "forecast"])

    @cached_property
    def steps(self) -> Floats:
        """Each series' horizon."""
        counts = self.total(self.forecasts)
        return np.where(counts > 0, counts, self.run.manifest["config"]["horizon"])

    @cached_property
    def volume(self) -> Floats:
        """The size of each forecast over its horizon; without a forecast, that of an ordinary stretch as long."""
        forecast = self.total(self.forecasts, np.abs(self.forecasts["forecast"]))
        return np.where(self.total(self.forecasts) > 0, forecast, np.nan_to_num(self.series["size"] * self.steps))

    @cached_property
    def overlap(self) -> Overlap:
        """This run beside the last one."""
        now, before = self.forecasts, self.last_forecasts
        periods = pa.array(np.concatenate((now["ds"], before["ds"]))).dictionary_encode()
        keys = np.concatenate((now["owner"], before["owner"])) * len(periods.dictionary) + periods.indices.to_numpy()
        twins = rows_of(pa.array(keys[: len(now)]), pa.array(keys[len(now) :]))
        now, before = now.take(twins >= 0), before.take(twins[twins >= 0])
        return Overlap(self.total(now), self.total(now, now["forecast"]), self.total(before, before["forecast"]))


def _no_forecast(stretch: Stretch) -> Concern:
    status, reason = stretch.series["status"], stretch.series["reason"]
    applies = ((status == "failed") | (status == "skipped")) & ~stretch.stale
    return Concern(applies, stretch.volume, lambda i: words.sentence(f"{status[i]}: {reason[i]}"))


def _revision(stretch: Stretch) -> Concern:
    overlap = stretch.overlap
    now, before = overlap.now, overlap.before
    change = np.abs(now - before)
    noise = np.nan_to_num(stretch.series["residual_rmse"]) * overlap.periods

    def describe(i: int) -> str:
        share = f" {words.percent(change[i] / before[i])}" if before[i] > 0 and now[i] >= 0 else ""
        return (
            f"{'Up' if now[i] > before[i] else 'Down'}{share} on the last run: {words.amount(before[i])} "
            f"to {words.amount(now[i])} over {words.counted(overlap.periods[i], 'period')}."
        )

    return Concern((change > _LARGE_REVISION * np.abs(before)) & (change > noise), change, describe)


def _missed_interval(stretch: Stretch) -> Concern:
    rows = stretch.rows(stretch.run, "track_record", ["actual", "forecast", "lo", "hi"], pc.field("outside"))
    misses, errors = stretch.total(rows), np.abs(rows["actual"] - rows["forecast"])

    def describe(i: int) -> str:
        worst = _largest(rows, errors, i)
        actual, low, high = words.amounts(*(rows[name][worst] for name in ("actual", "lo", "hi")))
        others = f" {misses[i]:.0f} actuals missed in all." if misses[i] > 1 else ""
        return f"Actual {actual}; the last run expected {low} to {high}.{others}"

    return Concern(misses > 0, stretch.total(rows, errors), describe)


def _anomaly(stretch: Stretch) -> Concern:
    """Spikes no further behind the origin than the forecast reaches ahead of it: older ones are no news."""
    reach = np.full(len(stretch.ids), -np.inf)
    np.maximum.at(reach, stretch.forecasts["owner"], stretch.forecasts["ds"])
    spikes = stretch.rows(stretch.run, "fitted", ["ds", "y", "fitted"], pc.field("anomaly"))
    spikes = spikes.take(spikes["ds"] > (2 * stretch.series["origin"] - reach)[spikes["owner"]])
    counts, errors = stretch.total(spikes), np.abs(spikes["y"] - spikes["fitted"])

    def describe(i: int) -> str:
        worst = _largest(spikes, errors, i)
        actual, expected = words.amounts(spikes["y"][worst], spikes["fitted"][worst])
        others = f" {counts[i]:.0f} recent spikes in all." if counts[i] > 1 else ""
        return f"A recent one-off of {actual}, where {expected} was expected.{others}"

    return Concern(counts > 0, stretch.total(spikes, errors), describe)


def _fallback(stretch: Stretch) -> Concern:
    series = stretch.series
    error = np.where(np.isnan(series["naive_mae"]), series["size"], series["naive_mae"])
    return Concern(
        series["status"] == "fallback",
        error * stretch.steps,
        lambda i: words.sentence(series["reason"][i]),
    )


def _worse_than_naive(stretch: Stretch) -> Concern:
    """By the track record where it is long enough, and otherwise by the backtest."""
    tracked = _tracked_errors(stretch)
    scored, *sums = np.where(tracked[0] >= _LEAST_SCORED, tracked, _backtest_errors(stretch))
    error, naive_error = sums / np.maximum(scored, 1)

    def describe(i: int) -> str:
        return (
            f"Off by {words.amount(error[i])} on average over {scored[i]:,.0f} past forecasts; "
            f"seasonal naive was off by {words.amount(naive_error[i])}."
        )

    beyond_rounding = error > 1e-9 * stretch.series["size"]
    applies = (scored >= _LEAST_SCORED) & (error > _WORSE_THAN_NAIVE * naive_error) & beyond_rounding
    return Concern(applies, (error - naive_error) * stretch.steps, describe)


def _tracked_errors(stretch: Stretch) -> list[Floats]:
    """Each series' forecasts scored, and the sums of their errors and of seasonal naive's."""
    rows = stretch.rows(stretch.run, "track_record", ["n", "mae", "seasonal_naive_mae"])
    return [stretch.total(rows, rows["n"] * each) for each in (1, rows["mae"], rows["seasonal_naive_mae"])]


def _backtest_errors(stretch: Stretch) -> list[Floats]:
    """The same from the backtest."""
    rows = stretch.rows(stretch.run, "accuracy", ["method", "n", "mae"], pc.field("step").is_null())
    ours, naive = rows["method"] == "arimaflow", rows["method"] == "seasonal_naive"
    return [stretch.total(rows, rows["n"] * each) for each in (ours, rows["mae"] * ours, rows["mae"] * naive)]


def _stale(stretch: Stretch) -> Concern:
    """A series that ended counts on the morning it is noticed, and then makes room for the others."""
    before = stretch.rows(stretch.previous, "series", [], pc.match_substring(pc.field("flags"), "stale"))
    known = stretch.total(before) > 0
    return Concern(
        stretch.stale,
        np.where(known, 0.0, stretch.volume),
        lambda i: "Its data stops well before that of the other series" + (", as last time." if known[i] else "."),
    )


def _largest(rows: Rows, values: Floats, owner: int) -> int:
    own = np.flatnonzero(rows["owner"] == owner)
    return own[np.nan_to_num(values[own]).argmax()]


CONCERNS: dict[str, Callable[[Stretch], Concern]] = {
    "No forecast": _no_forecast,
    "Large revision": _revision,
    "Missed interval": _missed_interval,
    "Anomaly": _anomaly,
    "Fallback": _fallback,
    "Worse than naive": _worse_than_naive,
    "Stale": _stale,
}
