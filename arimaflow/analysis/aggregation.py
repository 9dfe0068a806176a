"""Summing leaves into the histories of their aggregates, one batch at a time."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from arimaflow.analysis.baselines import known_lengths
from arimaflow.data.calendar import Calendar
from arimaflow.data.panel import Panel, Regressors
from arimaflow.data.ragged import Flags, Floats, Ints, Texts, offsets_of, owners, ranges, reduce_rows
from arimaflow.data.staleness import STALE_PROBLEM


def is_summed(panel: Panel) -> Flags:
    """Which leaves count in their parents' history: those that are forecast, and those that have ended.

    Any other would raise its parents' forecasts by an amount that reconciling would then press on its siblings.
    """
    has_values = known_lengths(panel, panel.known_values) > 0
    return has_values & ((panel.problems == "") | (panel.problems == STALE_PROBLEM))


class Sums:
    """Running sums over all aggregates. Leaves are added one by one, so batching changes no bit of the result."""

    def __init__(self, starts: Ints, origin: int) -> None:
        self.starts, self.lengths = starts, origin + 1 - starts
        self.offsets = offsets_of(self.lengths)
        self.values = np.zeros(self.offsets[-1])
        self.known_less_filled = np.zeros(self.offsets[-1])  # in absolute value
        self.any_known = np.zeros(self.offsets[-1], bool)
        self.regressors: Regressors | None = None
        self.regressor_counts = np.zeros((0, 0), np.int32)

    def add(self, panel: Panel, parents: Ints) -> None:
        """Add a batch of leaves, given each one's parent at each level."""
        rows = np.flatnonzero(is_summed(panel))
        has_ended = panel.problems != ""
        lengths = np.where(has_ended, known_lengths(panel, panel.known_values), panel.lengths)
        leaves = panel.take(rows, lengths[rows])
        known = ~np.isnan(leaves.known_values)
        values = _interpolated(leaves, known)
        for parent in parents[:, rows]:
            firsts = self.offsets[parent] + leaves.starts - self.starts[parent]
            cells = ranges(firsts, leaves.lengths)
            np.add.at(self.values, cells, values)
            np.add.at(self.known_less_filled, cells, np.where(known, 1, -1) * np.abs(values))
            self.any_known[cells[known]] = True
            if leaves.regressors is not None:
                self._add_regressors(leaves.regressors, firsts + parent * leaves.regressors.reach, leaves.lengths)

    def panel(self, keys: pa.Table, calendar: Calendar, problems: Texts) -> Panel:
        """The aggregates. A sum that is mostly filled-in values is unknown."""
        values = np.where(self.any_known & (self.known_less_filled >= 0), self.values, np.nan)
        flags = np.full(self.starts.size, "aggregate", object)
        return Panel(keys, values, self.offsets, self.starts, calendar, problems, flags, None, self._mean_regressors())

    def _add_regressors(self, regressors: Regressors, firsts: Ints, lengths: Ints) -> None:
        if self.regressors is None:
            shape = (len(regressors.names), self.values.size + self.starts.size * regressors.reach)
            self.regressors = replace(regressors, values=np.zeros(shape))
            self.regressor_counts = np.zeros(shape, np.int32)
        cells = ranges(firsts, lengths + regressors.reach)
        for column, sums, counts in zip(regressors.values, self.regressors.values, self.regressor_counts, strict=True):
            known = ~np.isnan(column)
            np.add.at(sums, cells[known], column[known])
            np.add.at(counts, cells[known], np.int32(1))

    def _mean_regressors(self) -> Regressors | None:
        """An aggregate's regressor is the mean of its leaves'. Where none has one, it is at its usual level."""
        if self.regressors is None:
            return None
        sums, counts = self.regressors.values, self.regressor_counts
        lengths = self.lengths + self.regressors.reach
        total, count = (reduce_rows(np.add, array.T, offsets_of(lengths)).T for array in (sums, counts))
        usual = (total / np.maximum(count, 1))[:, owners(lengths)]
        return replace(self.regressors, values=np.where(counts > 0, sums / np.maximum(counts, 1), usual))


def _interpolated(panel: Panel, known: Flags) -> Floats:
    """The values with each gap bridged by a line, or by the nearest value at either end of a series."""
    if known.all():
        return panel.values
    gaps, anchors = np.flatnonzero(~known), np.flatnonzero(known)
    rows = owners(panel.lengths)
    following = np.searchsorted(anchors, gaps)
    before, after = anchors[np.maximum(following - 1, 0)], anchors[np.minimum(following, anchors.size - 1)]
    before = np.where(rows[before] == rows[gaps], before, after)
    after = np.where(rows[after] == rows[gaps], after, before)
    values = panel.values.copy()
    values[gaps] = values[before] + (values[after] - values[before]) * (gaps - before) / np.maximum(after - before, 1)
    return values
