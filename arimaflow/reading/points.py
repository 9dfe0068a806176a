"""Rows that have their place on the calendar, and how to sort and combine them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from arimaflow.data.ragged import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Points:
    """Rows, grouped by series."""

    series: Ints
    positions: Ints
    ticks: Ints
    values: Floats
    extras: list[Floats]

    def take(self, rows: Ints | Flags | slice) -> Self:
        """Some of the rows."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        extras = [extra[rows] for extra in self.extras]
        return type(self)(self.series[rows], self.positions[rows], self.ticks[rows], self.values[rows], extras)

    def of_series(self, first: int, stop: int) -> Self:
        """The rows of a range of series, which are numbered from 0 again."""
        own = self.take(slice(*np.searchsorted(self.series, (first, stop))))
        return replace(own, series=own.series - first) if first else own

    def offsets(self, series_count: int) -> Ints:
        """Where the rows of each series start."""
        return np.searchsorted(self.series, np.arange(series_count + 1))

    def in_order(self, keep_order: bool) -> Self:
        """By series and time. Rows of one instant go by value, so that sums do not depend on the input's order."""
        new_series = self.series[1:] != self.series[:-1]
        if (new_series | (self.positions[1:] > self.positions[:-1])).all():
            return self
        low, span = self.positions.min(), int(np.ptp(self.positions)) + 1
        if span * int(self.series[-1] + 1) < 2**62:  # one key sorts several times faster than many
            ordered = self.take(np.argsort(self.series * span + (self.positions - low), kind="stable"))
            if ordered.firsts(ordered.positions).size == self.series.size:
                return ordered
        ties = () if keep_order else (*self.extras, self.values)
        return self.take(np.lexsort((*ties, self.ticks, self.positions, self.series)))

    def firsts(self, key: Ints) -> Ints:
        """The first row of each run of rows with one series and one key."""
        changes = (self.series[1:] != self.series[:-1]) | (key[1:] != key[:-1])
        return np.flatnonzero(np.concatenate(([self.series.size > 0], changes)))

    def merged(self, firsts: Ints, how: str) -> Self:
        """Each run of rows as one: the sum, mean or last of its known values, and the mean of each extra."""
        if firsts.size == self.series.size:
            return self
        extras = [_combine(extra, firsts, "mean") for extra in self.extras]
        return replace(self.take(firsts), values=_combine(self.values, firsts, how), extras=extras)

    def disagree(self, firsts: Ints) -> Flags:
        """Whether each run holds two different values."""
        return np.fmax.reduceat(self.values, firsts) > np.fmin.reduceat(self.values, firsts)


def _combine(values: Floats, firsts: Ints, how: str) -> Floats:
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, firsts, dtype=np.int64)
    if how == "last":
        result = values[np.maximum.reduceat(np.where(known, np.arange(values.size), 0), firsts)]
    else:
        result = np.add.reduceat(np.where(known, values, 0), firsts) / (counts.clip(1) if how == "mean" else 1)
    if how == "mean":  # the mean of equal values is that value, to the last bit
        highest = np.fmax.reduceat(values, firsts)
        result = np.where(highest == np.fmin.reduceat(values, firsts), highest, result)
    return np.where(counts > 0, result, np.nan)
