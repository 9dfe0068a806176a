"""Blocks of rows as Panels: duplicates settled, gaps opened, and each series run up to its origin."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Ints, Texts, offsets_of, ranges, reduce_rows
from arimaflow.data.settings import Settings
from arimaflow.data.staleness import STALE, STALE_PROBLEM, stale_after
from arimaflow.reading.census import Census
from arimaflow.reading.grouping import BLOCK_POINTS, Rows, cuts
from arimaflow.reading.ids import keys_of, output_names
from arimaflow.reading.layout import Layout
from arimaflow.reading.limits import MAX_POINTS
from arimaflow.reading.periods import Points
from arimaflow.reading.regressors import RegressorJoin
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.timeline import NOWHERE, Timeline, position_of

COARSER = "coarser_frequency"
_STEPS_TO_JUDGE = 8


@dataclass
class _Series:
    """What is settled about each series of a block."""

    ids: pa.Array
    problems: Texts
    flags: Texts


class Assembler:
    """Applies the settings to one block after another, and takes a census of the result."""

    def __init__(
        self, settings: Settings, layout: Layout, timeline: Timeline, join: RegressorJoin | None, repairs: Repairs
    ) -> None:
        self.input, self.layout, self.timeline, self.join, self.repairs = (
            settings.input,
            layout,
            timeline,
            join,
            repairs,
        )
        self.calendar = calendar = timeline.calendar
        self.census = Census()
        self.origin = timeline.latest if settings.origin == "latest" else None
        if not isinstance(settings.origin, str):
            self.origin = position_of(calendar, settings.origin, "origin", end_of_day=True)
        ends = [end for end in (timeline.latest, self.origin) if end is not None]
        self.end = min(ends, default=NOWHERE)  # no later row is history
        self.excluded_ranges = [
            (
                position_of(calendar, span.start, "input.exclude", False),
                position_of(calendar, span.end, "input.exclude", True),
            )
            for span in (self.input.exclude if isinstance(self.input.exclude, list) else [])
        ]

    def panels(self, rows: Rows) -> Iterator[Panel]:
        """The block's series, split further where their calendars are longer than their rows."""
        series = _Series(rows.ids, *(np.full(len(rows.ids), "", object) for _ in range(2)))
        points = self._one_per_period(self._on_calendar(rows, series), series)
        history = self._history(points, series)
        starts, lengths = self._spans(history, series)
        reach = self.join.reach if self.join else 0
        columns = max(len(self.join.names) // 4, 1) if self.join else 1
        for first, stop in pairwise(cuts((lengths + reach) * columns, BLOCK_POINTS)):
            part = slice(first, stop)
            own_series = _Series(series.ids[part], series.problems[part], series.flags[part])
            own = points.take(slice(*np.searchsorted(points.series, (first, stop))))
            yield self._panel(own_series, own, own.series - first, starts[part], lengths[part])

    def _on_calendar(self, rows: Rows, series: _Series) -> Points:
        timeline = self.timeline
        extras = self.join.expand(rows.extras) if self.join else rows.extras
        points = Points(rows.owners, timeline.positions[rows.times], timeline.ticks[rows.times], rows.values, extras)
        if timeline.wild.any():
            wild = points.take(timeline.wild[rows.times]).in_order(False)
            at = self.calendar.grid.locate(wild.ticks)
            self._note(series, "rows dated far from all others dropped", wild.series, at)
        kept = points.positions != NOWHERE
        if self.layout.kind != "long" and not extras:  # an empty cell of a pivot table is an absent row
            kept &= ~np.isnan(points.values)
        return points.take(kept).in_order(keep_order="last" in (self.input.duplicates, self.input.resample))

    def _one_per_period(self, points: Points, series: _Series) -> Points:
        firsts = points.firsts(points.positions)
        if firsts.size == points.series.size:
            return points
        duplicates, resample = self.input.duplicates, self.input.resample
        if resample:
            points = points if duplicates == "refuse" else points.merged(points.firsts(points.ticks), duplicates)
            what = f"rows combined by {resample} into periods"
            self.repairs.add(what, self.calendar.frequency or "", np.count_nonzero(~np.isnan(points.values)))
            return points.merged(points.firsts(points.positions), resample)
        sizes = np.diff(firsts, append=points.series.size)
        who, where = points.series[firsts], points.positions[firsts]
        repeated = np.zeros(firsts.size, bool)
        if self.calendar.feels_clock_changes:
            repeated[sizes > 1] = self.calendar.clock_changes(where[sizes > 1])[1]
            self._note(series, "periods that the clock passes twice averaged", who[repeated], where[repeated])
        several = (sizes > 1) & ~repeated
        if duplicates != "refuse":
            self._note(series, f"periods with several rows combined by {duplicates}", who[several], where[several])
            if repeated.any():
                points = points.merged(
                    points.firsts(np.where(np.repeat(repeated, sizes), points.ticks, points.positions)), duplicates
                )
                return points.merged(points.firsts(points.positions), "mean")
            return points.merged(firsts, duplicates)
        clash = several & points.disagree(firsts)
        self._note(series, "repeated rows counted once", who[several & ~clash], where[several & ~clash])
        clash &= where <= self.end
        for row, period in zip(
            *self._note(series, "periods with conflicting values", who[clash], where[clash]), strict=True
        ):
            series.problems[row] = f"conflict: different values for {period}; correct them, or set `input.duplicates`"
        return points.merged(firsts, "mean")

    def _history(self, points: Points, series: _Series) -> Points:
        """The rows that a series' span must cover: those with a value, and those flagged as excluded."""
        known = ~np.isnan(points.values)
        past = points.positions <= self.end
        if self.origin is not None:
            self.repairs.add("values after the origin left out", self.calendar.name(self.origin), (known & ~past).sum())
        self.census.count_values(points.take(known & past), len(series.ids), self.input)
        return points.take((known | (points.extras[-1] > 0) if self.layout.flag else known) & past)

    def _spans(self, history: Points, series: _Series) -> tuple[Ints, Ints]:
        """Where each series starts and how long it is; those that cannot be used get their problem."""
        offsets = offsets_of(np.bincount(history.series, minlength=len(series.ids)))
        known_at = np.where(np.isnan(history.values), np.iinfo(np.int64).max, history.positions)
        filled = reduce_rows(np.logical_or, ~np.isnan(history.values), offsets)
        starts = np.where(filled, reduce_rows(np.minimum, known_at, offsets), 0)
        lasts = reduce_rows(np.maximum, history.positions, offsets)
        if self.input.missing == "zero":
            lasts = np.full_like(lasts, self.end)
        elif not self.input.resample:
            series.flags[_never_adjacent(history, offsets)] = COARSER
        for first, last in sorted(self.excluded_ranges):  # a closure at the end does not move the origin back
            lasts = np.where(lasts >= first - 1, np.maximum(lasts, min(last, self.end)), lasts)
        stale = filled & self._is_stale(lasts)
        series.flags[stale] = np.where(series.flags[stale] == "", STALE, f"{COARSER},{STALE}")
        if self.origin is not None:
            lasts = np.where(stale, lasts, self.origin)
            series.problems[stale & (series.problems == "")] = STALE_PROBLEM
        lengths = np.where(filled, lasts - starts + 1, 0)
        series.problems[~filled] = "it has no values" + " up to the origin" * (self.origin is not None)
        for row in np.flatnonzero(lengths > MAX_POINTS):
            series.problems[row] = (
                f"limit: {self.calendar.name(starts[row])} to {self.calendar.name(lasts[row])} is {lengths[row]:,} "
                f"periods, over the limit of {MAX_POINTS:,}; check those times, or set `input.resample`"
            )
        return starts, np.where(lengths > MAX_POINTS, 0, lengths)

    def _is_stale(self, lasts: Ints) -> Flags:
        if self.origin is None and (self.calendar.frequency is None or self.end == NOWHERE):
            return np.zeros(lasts.size, bool)  # integer time need not be shared between series
        return (self.end if self.origin is None else self.origin) - lasts > stale_after(
            self.calendar, self.input.stale_after
        )

    def _panel(self, series: _Series, points: Points, owner: Ints, starts: Ints, lengths: Ints) -> Panel:
        offsets = offsets_of(lengths)
        into = points.positions - starts[owner]
        inside = (into >= 0) & (into < lengths[owner]) & (points.positions <= self.end)
        history = points.take(inside)
        places = (offsets[owner] + into)[inside]
        values = np.full(offsets[-1], np.nan)
        if self.input.missing == "zero":
            values[self._absent(starts, lengths, places)] = 0
        values[places] = history.values
        excluded = np.zeros(values.size, bool) if self.input.exclude else None
        if excluded is not None and self.layout.flag:
            excluded[places] = history.extras[-1] > 0
        elif excluded is not None:
            positions = ranges(starts, lengths)
            for first, last in self.excluded_ranges:
                excluded |= (positions >= first) & (positions <= last)
        keys = keys_of(series.ids, output_names(self.layout.key_columns))
        regressors = self.join.build(keys, starts, lengths, owner, points) if self.join else None
        panel = Panel(keys, values, offsets, starts, self.calendar, series.problems, series.flags, excluded, regressors)
        self.census.count_panel(panel)
        return panel

    def _absent(self, starts: Ints, lengths: Ints, places: Ints) -> Flags:
        positions = ranges(starts, lengths)
        absent = positions <= self.end
        absent[places] = False
        if self.calendar.feels_clock_changes:
            absent[absent] = ~self.calendar.clock_changes(positions[absent])[0]
        self.repairs.add("absent rows read as zero", "`input.missing`", absent.sum())
        return absent

    def _note(self, series: _Series, what: str, who: Ints, positions: Ints) -> tuple[Ints, list[str]]:
        """Record a repair for each series concerned. Gives those series, and the first period of each."""
        rows, firsts, counts = np.unique(who, return_index=True, return_counts=True)
        periods, which = np.unique(positions[firsts], return_inverse=True)
        names = pa.array([self.calendar.name(period) for period in periods], pa.string()).take(which)
        if rows.size:
            self.repairs.add_for_series(series.ids.take(rows), what, names, pa.array(counts))
        return rows, names.to_pylist()


def _never_adjacent(history: Points, offsets: Ints) -> Flags:
    """Series with many values but never two in a row, as a monthly one has among daily ones."""
    adjacent = np.diff(history.positions, prepend=NOWHERE // 2) == 1
    adjacent[offsets[:-1][np.diff(offsets) > 0]] = False
    return (np.diff(offsets) > _STEPS_TO_JUDGE) & ~reduce_rows(np.logical_or, adjacent, offsets)
