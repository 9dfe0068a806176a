"""Rows in any order as blocks of whole series, in order of id."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of, owners, ranges

BLOCK_POINTS = 250_000


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of some series, each in the order that the input has them."""

    ids: pa.Array
    offsets: Ints
    times: Ints  # codes
    values: Floats
    extras: list[Floats]  # each regressor, then the exclusion flag

    @cached_property
    def owners(self) -> Ints:
        """The series of each row."""
        return owners(np.diff(self.offsets))

    def of_series(self, chosen: Flags) -> "Block":
        """Some of the series."""
        rows, offsets = chosen[self.owners], offsets_of(np.diff(self.offsets)[chosen])
        extras = [extra[rows] for extra in self.extras]
        return Block(self.ids.filter(chosen), offsets, self.times[rows], self.values[rows], extras)


@dataclass(frozen=True, eq=False)
class Runs:
    """Rows with their id written once for each run of neighbours that share it."""

    ids: pa.Array
    lengths: Ints
    cells: pa.RecordBatch  # `time`, `value`, and the extras

    @classmethod
    def of(cls, ids: pa.ChunkedArray, cells: pa.RecordBatch) -> "Runs":
        """From an id for each row."""
        runs = pc.run_end_encode(ids.combine_chunks())
        return cls(runs.values, np.diff(runs.run_ends.to_numpy(), prepend=0), cells)

    @classmethod
    def joined(cls, parts: list["Runs"]) -> "Runs":
        """One after another."""
        ids, lengths = pa.concat_arrays([part.ids for part in parts]), np.concatenate([part.lengths for part in parts])
        return cls(ids, lengths, pa.concat_batches([part.cells for part in parts]))

    def ordered_by(self, keys: Ints) -> "Runs":
        """Sorted stably by a small whole number for each run."""
        if (keys[1:] >= keys[:-1]).all():
            return self
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")  # narrow keys get a radix sort
        lengths, is_each_a_row = self.lengths[order], order.size == len(self.cells)
        rows = order if is_each_a_row else ranges(offsets_of(self.lengths)[order], lengths)
        return Runs(self.ids.take(order), lengths, self.cells.take(rows))


def group(runs: Runs) -> Iterator[Block]:
    """Blocks of about BLOCK_POINTS rows."""
    coded = runs.ids.dictionary_encode()
    by_id = pc.sort_indices(coded.dictionary).to_numpy()
    ids, ranks = coded.dictionary.take(by_id), np.argsort(by_id)[coded.indices.to_numpy()]
    counts = np.bincount(ranks, runs.lengths).astype(np.int64)
    times, values, *extras = (column.to_numpy() for column in runs.ordered_by(ranks).cells.columns)
    offsets = offsets_of(counts)
    for first, stop in pairwise(cuts(counts, BLOCK_POINTS)):
        rows = slice(offsets[first], offsets[stop])
        own = offsets[first : stop + 1] - offsets[first]
        yield Block(ids[first:stop], own, times[rows].astype(np.int64), values[rows], [extra[rows] for extra in extras])


def cuts(sizes: Ints, most: int) -> list[int]:
    """Bounds that split items into runs, each ending as soon as it holds `most`."""
    ends = np.cumsum(sizes)
    bounds = [0]
    while bounds[-1] < sizes.size:
        done = ends[bounds[-1] - 1] if bounds[-1] else 0
        bounds.append(min(int(np.searchsorted(ends, done + most)) + 1, sizes.size))
    return bounds
