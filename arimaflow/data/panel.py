"""A batch of series as flat arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from arimaflow.data.calendar import Calendar
from arimaflow.data.ragged import Flags, Floats, Ints, Texts, offsets_of, ranges


@dataclass(frozen=True, eq=False)
class Regressors:
    """The user's explanatory columns, over each series' history and the `reach` positions after it."""

    names: tuple[str, ...]  # a category has one 0/1 column per level but its first, named "column=level"
    sources: tuple[str, ...]  # the input column behind each name
    values: Floats  # (names, rows); series i starts at row offsets[i] + i * reach; NaN where unknown
    reach: int


@dataclass(frozen=True, eq=False)
class Panel:
    """Series on one calendar, in order of `unique_id`.

    A series runs from its first value to its forecast origin, with NaN wherever a value is unknown. It may be empty.
    """

    keys: pa.Table  # `unique_id`, then the user's id columns
    values: Floats
    offsets: Ints  # series i is values[offsets[i]:offsets[i + 1]]
    starts: Ints  # the calendar position of each series' first value
    calendar: Calendar
    problems: Texts  # why a series must be skipped, or ""
    flags: Texts  # comma-separated remarks from reading, such as "stale", or ""
    excluded: Flags | None = None  # per value: shown in `fitted`, but not learnt from
    regressors: Regressors | None = None

    def __len__(self) -> int:
        return self.offsets.size - 1

    @cached_property
    def lengths(self) -> Ints:
        """Positions in each series, gaps included."""
        return np.diff(self.offsets)

    @property
    def origins(self) -> Ints:
        """The position after which each forecast starts."""
        return self.starts + self.lengths - 1

    @property
    def positions(self) -> Ints:
        """The calendar position of every value."""
        return ranges(self.starts, self.lengths)

    @cached_property
    def known_values(self) -> Floats:
        """The values, with NaN also where they are excluded: a stock-out is not demand."""
        return self.values if self.excluded is None else np.where(self.excluded, np.nan, self.values)

    def values_at(self, rows: Ints, positions: Ints) -> Floats:
        """The known value of each given series at each given calendar position, or NaN. A row of -1 gives NaN."""
        into = positions - self.starts[rows]
        inside = (rows >= 0) & (into >= 0) & (into < self.lengths[rows])
        found = np.full(into.shape, np.nan)
        found[inside] = self.known_values[(self.offsets[rows] + into)[inside]]
        return found

    def take(self, rows: Ints, lengths: Ints | None = None, skip: Ints | int = 0) -> Self:
        """The given series, each less its first `skip` positions and cut to `lengths` of the rest."""
        lengths = self.lengths[rows] - skip if lengths is None else lengths
        firsts = self.offsets[rows] + skip
        kept = ranges(firsts, lengths)
        regressors = self.regressors
        if regressors is not None:
            with_future = ranges(firsts + rows * regressors.reach, lengths + regressors.reach)
            regressors = replace(regressors, values=regressors.values.take(with_future, axis=1))
        return replace(
            self,
            keys=self.keys.take(rows),
            values=self.values[kept],
            offsets=offsets_of(lengths),
            starts=self.starts[rows] + skip,
            problems=self.problems[rows],
            flags=self.flags[rows],
            excluded=None if self.excluded is None else self.excluded[kept],
            regressors=regressors,
        )


def hash_ids(ids: pa.Array | pa.ChunkedArray) -> Ints:
    """A number for each id that is the same every night, and unrelated to its neighbours'."""
    hashes = pd.util.hash_array(ids.to_numpy(zero_copy_only=False), categorize=False)
    return (hashes >> np.uint64(1)).astype(np.int64)
