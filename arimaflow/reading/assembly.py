"""Blocks of rows as Panels: gaps opened, and each series run up to its origin."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Ints, offsets_of, ranges, reduce_rows
from arimaflow.data.settings import Settings
from arimaflow.data.settings.input import TimeRange
from arimaflow.data.staleness import STALE, STALE_PROBLEM, stale_after
from arimaflow.reading.census import Census
from arimaflow.reading.duplicates import one_per_period
from arimaflow.reading.grouping import BLOCK_POINTS, Block, cuts
from arimaflow.reading.ids import BLANK, output_names, split_ids
from arimaflow.reading.layout import Layout
from arimaflow.reading.limits import MAX_POINTS
from arimaflow.reading.points import Points
from arimaflow.reading.regressors import RegressorJoin
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.roster import Roster
from arimaflow.reading.timeline import NOWHERE, Timeline, position_of

COARSER = "coarser_frequency"
_STEPS_TO_JUDGE = 5
_REGRESSORS_PER_POINT = 4  # a block with more is made shorter, so that it stays the same size


class Assembler:
    """Applies the settings to one block after another, and takes a census of the result."""

    def __init__(self, settings: Settings, layout: Layout, timeline: Timeline, join: RegressorJoin | None) -> None:
        self.layout, self.timeline, self.join = layout, timeline, join
        self.input, self.calendar = settings.input, timeline.calendar
        self.census, self.repairs = Census(), Repairs()
        self.origin = timeline.latest if settings.origin == "latest" else None
        if not isinstance(settings.origin, str):
            self.origin = position_of(self.calendar, settings.origin, "origin", end_of_day=True)
        ends = [end for end in (timeline.latest, self.origin) if end is not None]
        self.end = min(ends, default=NOWHERE)  # no later row is history
        self.closures = sorted(map(self._closure, self.input.exclude if isinstance(self.input.exclude, list) else []))

    def panels(self, rows: Block) -> Iterator[Panel]:
        """The block's series, split further where their calendars are longer than their rows."""
        if self.timeline.clutter.any():
            rows = rows.of_series(self._are_series(rows))
        unnamed = pc.match_substring(rows.ids, BLANK).true_count
        self.repairs.add(f"series with an empty id named {BLANK}", "`input.id`", unnamed)
        roster = Roster(rows.ids, self.calendar, self.repairs)
        points = one_per_period(self._on_calendar(rows, roster), roster, self.input, self.end)
        starts, lengths = self._spans(self._history(points), roster)
        sizes = lengths + 1
        if self.join:
            sizes = (lengths + self.join.reach) * max(len(self.join.names) // _REGRESSORS_PER_POINT, 1)
        even_share = sizes.sum() // max(round(sizes.sum() / BLOCK_POINTS), 1) + 1
        for first, stop in pairwise(cuts(sizes, even_share)):
            part = slice(first, stop)
            panel = self._panel(roster, part, points.of_series(first, stop), starts[part], lengths[part])
            self.census.count_panel(panel)
            yield panel

    def _closure(self, span: TimeRange) -> tuple[int, int]:
        first = position_of(self.calendar, span.start, "input.exclude", end_of_day=False)
        return first, position_of(self.calendar, span.end, "input.exclude", end_of_day=True)

    def _are_series(self, rows: Block) -> Flags:
        """A total, a note or a repeated header leaves text in the id column, but has no time."""
        return reduce_rows(np.logical_or, ~self.timeline.clutter[rows.times], rows.offsets)

    def _on_calendar(self, rows: Block, roster: Roster) -> Points:
        timeline = self.timeline
        extras = self.join.own.expand(rows.extras) if self.join else rows.extras
        points = Points(rows.owners, timeline.positions[rows.times], timeline.ticks[rows.times], rows.values, extras)
        if timeline.wild.any():
            wild = points.take(timeline.wild[rows.times])
            positions = self.calendar.grid.locate(wild.ticks)
            order = np.lexsort((positions, wild.series))
            roster.note("rows dated far from all others dropped", wild.series[order], positions[order])
        kept = points.positions != NOWHERE
        if self.layout.kind != "long" and not extras:  # an empty cell of a pivot table is an absent row
            kept &= ~np.isnan(points.values)
        return points.take(kept).in_order(self.input.depends_on_row_order)

    def _history(self, points: Points) -> Points:
        """The rows that a series' span must cover: those with a value, and those flagged as excluded."""
        past = points.positions <= self.end
        if self.origin is not None:
            later = np.count_nonzero(~np.isnan(points.values[~past]))
            self.repairs.add("values after the origin left out", self.calendar.name(self.origin), later)
        points = points.take(past)
        self.census.count_values(points, self.input)
        known = ~np.isnan(points.values)
        return points.take(known | (points.extras[-1] > 0) if self.layout.flag else known)

    def _spans(self, history: Points, roster: Roster) -> tuple[Ints, Ints]:
        """Where each series starts and how long it is. Those that cannot be used get their problem."""
        known = history.take(~np.isnan(history.values))
        offsets = known.offsets(len(roster))
        filled = np.diff(offsets) > 0
        starts = reduce_rows(np.minimum, known.positions, offsets)
        lasts = reduce_rows(np.maximum, history.positions, history.offsets(len(roster)))
        roster.skip(~filled, "it has no values" + " up to the origin" * (self.origin is not None))
        if self.input.missing == "zero":
            lasts = np.where(filled, self.end, 0)
        elif not self.input.resample:
            roster.flag(_are_coarser(known.positions, offsets), COARSER)
        lengths = np.where(filled, self._origins(lasts, filled, roster) - starts + 1, 0)
        for row in np.flatnonzero(lengths > MAX_POINTS):
            roster.problems[row] = (
                f"limit: it spans {lengths[row]:,} periods from {self.calendar.name(starts[row])}, over the limit of "
                f"{MAX_POINTS:,}; check its times, or set `input.frequency` and `input.resample`"
            )
        return starts, np.where(lengths > MAX_POINTS, 0, lengths)

    def _origins(self, lasts: Ints, filled: Flags, roster: Roster) -> Ints:
        for first, last in self.closures:  # a closure at the end does not move the origin back
            lasts = np.where(lasts >= first - 1, np.maximum(lasts, min(last, self.end)), lasts)
        wait = stale_after(self.calendar, self.input.stale_after)
        if self.origin is None:
            if self.calendar.frequency:  # integer time need not be shared between series
                roster.flag(filled & (lasts + wait < self.end), STALE)
            return lasts
        stale = filled & (lasts + wait < self.origin)
        roster.flag(stale, STALE)
        roster.skip(stale, STALE_PROBLEM)
        return np.where(stale, lasts, self.origin)

    def _panel(self, roster: Roster, part: slice, points: Points, starts: Ints, lengths: Ints) -> Panel:
        offsets = offsets_of(lengths)
        into = points.positions - starts[points.series]
        inside = (into >= 0) & (into < lengths[points.series]) & (points.positions <= self.end)
        history = points.take(inside)
        places = offsets[history.series] + into[inside]
        values = np.full(offsets[-1], np.nan)
        if self.input.missing == "zero":
            values[self._absent(ranges(starts, lengths), places)] = 0
        values[places] = history.values
        excluded = self._excluded(ranges(starts, lengths), history, places) if self.input.exclude else None
        ids = roster.ids[part]
        regressors = self.join.build(ids, starts, lengths, points) if self.join else None
        names = output_names(self.layout.key_columns)
        keys = pa.table([ids, *split_ids(ids, len(names))], ["unique_id", *names])
        problems, flags = roster.problems[part], roster.flags[part]
        return Panel(keys, values, offsets, starts, self.calendar, problems, flags, excluded, regressors)

    def _absent(self, positions: Ints, places: Ints) -> Flags:
        absent = positions <= self.end
        absent[places] = False
        if self.calendar.feels_clock_changes:
            absent[absent] = ~self.calendar.clock_changes(positions[absent])[0]
        self.repairs.add("absent rows read as zero", "`input.missing`", absent.sum())
        return absent

    def _excluded(self, positions: Ints, history: Points, places: Ints) -> Flags:
        excluded = np.zeros(positions.size, bool)
        if self.layout.flag:
            excluded[places] = history.extras[-1] > 0
        for first, last in self.closures:
            excluded |= (positions >= first) & (positions <= last)
        self.repairs.add("periods not learnt from", "`input.exclude`", excluded.sum())
        return excluded


def _are_coarser(positions: Ints, offsets: Ints) -> Flags:
    """Series whose values come evenly but never in a row, as a monthly one's do among daily ones."""
    steps = np.diff(positions, prepend=0).astype(np.float64)
    steps[offsets[:-1][np.diff(offsets) > 0]] = np.nan
    shortest, longest = (reduce_rows(extreme, steps, offsets) for extreme in (np.fmin, np.fmax))
    return (np.diff(offsets) > _STEPS_TO_JUDGE) & (shortest > 1) & (longest < 1.5 * shortest)
