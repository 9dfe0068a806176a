"""Counts over the whole input, and the refusals that only they can show."""

from collections import Counter

import numpy as np

from arimaflow.data.errors import InputError
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Ints, offsets_of, reduce_rows
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.points import Points

_SMALL_COUNT = 10
_MANY_ABSENT = 0.08
_MANY_ABSENT_SUMS = 0.3
_SOME_SERIES = 0.02
_NEARLY_ALL = 0.9


class Census:
    """Grows as blocks are assembled."""

    def __init__(self) -> None:
        self.series = self.points = self.values = 0
        self.problems: Counter[str] = Counter()  # by the words before the colon
        self.flags: Counter[str] = Counter()
        self.examples: dict[str, tuple[str, str]] = {}  # a series and its problem, for each kind
        self.last_positions: Counter[int] = Counter()
        self._periods: list[tuple[Ints, Ints]] = []
        self._has_zeros = False
        self._lacking_zeros = 0

    def count_values(self, rows: Points, settings: InputSettings) -> None:
        """Take in the values that a block really has, before any gap is filled."""
        known = rows.take(~np.isnan(rows.values))
        self.values += known.values.size
        if not known.values.size:
            return
        self._periods.append(_tally(known.positions))
        counts = np.bincount(known.series)
        present = np.bincount(rows.series)[: counts.size][counts > 0]
        counts = counts[counts > 0]
        offsets = offsets_of(counts)
        lasts = known.positions[offsets[1:] - 1]
        self.last_positions.update(dict(zip(*(column.tolist() for column in _tally(lasts)), strict=True)))
        self._has_zeros = self._has_zeros or not known.values.all()
        spans = lasts - known.positions[offsets[:-1]] + 1
        gappy = (spans - present >= 3) & (spans - present >= _MANY_ABSENT * spans)
        if settings.missing == "auto" and gappy.any():
            whole = reduce_rows(np.logical_and, known.values == np.floor(known.values), offsets)
            small = reduce_rows(np.add, np.abs(known.values), offsets) <= _SMALL_COUNT * counts
            near_zero = reduce_rows(np.minimum, known.values, offsets) <= 2
            empty_sums = (settings.resample == "sum") & (spans - present >= _MANY_ABSENT_SUMS * spans)
            self._lacking_zeros += int(np.sum(gappy & (whole & small & near_zero | empty_sums)))

    def count_panel(self, panel: Panel) -> None:
        """Take in a finished panel."""
        self.series += len(panel)
        self.points += panel.values.size
        self.flags.update(flag for flags in panel.flags[panel.flags != ""] for flag in flags.split(","))
        for row in np.flatnonzero(panel.problems != ""):
            kind = panel.problems[row].split(":")[0]
            self.problems[kind] += 1
            if kind not in self.examples:
                self.examples[kind] = panel.keys["unique_id"][row].as_py(), panel.problems[row]

    def include(self, later: "Census") -> None:
        """Add the counts of the series that follow."""
        self.series += later.series
        self.points += later.points
        self.values += later.values
        self.problems += later.problems
        self.flags += later.flags
        self.examples = self.examples | later.examples | self.examples
        self.last_positions += later.last_positions
        self._periods += later._periods
        self._has_zeros |= later._has_zeros
        self._lacking_zeros += later._lacking_zeros

    def period_rows(self) -> tuple[Ints, Ints]:
        """The positions that have a value, and how many series have one there."""
        if not self._periods:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        positions, counts = map(np.concatenate, zip(*self._periods, strict=True))
        distinct, which = np.unique(positions, return_inverse=True)
        return distinct, np.bincount(which, counts).astype(np.int64)

    def refuse_misreadings(self, name: str) -> None:
        """Raise InputError where a fault is so widespread that the settings must be wrong, not the series."""
        for kind in ("conflict", "limit"):
            if self.problems[kind] > _NEARLY_ALL * self.series:
                series, problem = self.examples[kind]
                more = ", `input.id` (the columns that tell series apart) or `input.resample`" * (kind == "conflict")
                raise InputError(f"{name}, series {series!r}: {problem.removeprefix(f'{kind}: ')}{more}")
        if self._lacking_zeros > _SOME_SERIES * self.series and not self._has_zeros:
            raise InputError(
                f"{name} has many absent rows and no zeros, like a sales extract that leaves out its zero rows; set "
                "`input.missing` to `zero` if an absent row means that nothing happened, or else to `unknown`"
            )


def _tally(positions: Ints) -> tuple[Ints, Ints]:
    low = positions.min()
    if positions.max() - low > 4 * positions.size:
        return np.unique(positions, return_counts=True)
    counts = np.bincount(positions - low)
    return np.flatnonzero(counts) + low, counts[counts > 0]
