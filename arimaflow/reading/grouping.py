"""Rows in any order as blocks of whole series, in order of id. Memory follows the block, not the input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of, owners
from arimaflow.reading.scratch import Scratch

BLOCK_POINTS = 250_000
IN_MEMORY_BYTES = 64 << 20
_BLOCKS_IN_A_SHARD = 8


@dataclass(frozen=True, eq=False)
class Rows:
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

    def of_series(self, chosen: Flags) -> "Rows":
        """Some of the series."""
        rows, offsets = chosen[self.owners], offsets_of(np.diff(self.offsets)[chosen])
        extras = [extra[rows] for extra in self.extras]
        return Rows(self.ids.filter(chosen), offsets, self.times[rows], self.values[rows], extras)


def group(chunks: Iterable[pa.Table], scratch: Scratch) -> Iterator[Rows]:
    """Every chunk is read before the first block comes. The blocks are the same in memory and on disk."""
    chunks = iter(chunks)
    held: list[pa.Table] = []
    for chunk in chunks:
        held.append(chunk)
        if len(held) > 1 and sum(table.nbytes for table in held) > IN_MEMORY_BYTES:
            scratch.spills = True
            return _group_on_disk(chain((held.pop(0) for _ in range(len(held))), chunks), scratch.local)
    register = _Register()
    table = register.encode(pa.concat_tables(held))
    ids, ranks, counts = register.sorted()
    return _blocks(ids, counts, ranks[table["id"].to_numpy()], table)


def cuts(sizes: Ints, most: int) -> list[int]:
    """Bounds that split items into runs, each ending as soon as it holds `most`."""
    ends = np.cumsum(sizes)
    bounds = [0]
    while bounds[-1] < sizes.size:
        done = ends[bounds[-1] - 1] if bounds[-1] else 0
        bounds.append(min(int(np.searchsorted(ends, done + most)) + 1, sizes.size))
    return bounds


class _Register:
    """Numbers the ids as they come, and counts their rows."""

    def __init__(self) -> None:
        self.ids = pa.array([], pa.string())
        self._counts = np.zeros(0, np.int64)

    def encode(self, table: pa.Table) -> pa.Table:
        """The table with numbers for its ids. The known ids are encoded first, so that they keep theirs."""
        coded = pa.chunked_array([self.ids, *table["id"].chunks]).dictionary_encode().combine_chunks()
        codes = coded.indices[len(self.ids) :]
        counts = np.bincount(codes.to_numpy(), minlength=len(coded.dictionary))
        counts[: self._counts.size] += self._counts
        self.ids, self._counts = coded.dictionary, counts
        return table.set_column(0, "id", codes)

    def sorted(self) -> tuple[pa.Array, Ints, Ints]:
        """The ids in order, the place in that order of each number, and the rows of each id."""
        order = pc.sort_indices(self.ids).to_numpy()
        return self.ids.take(order), np.argsort(order), self._counts[order]


def _blocks(ids: pa.Array, counts: Ints, ranks: Ints, table: pa.Table) -> Iterator[Rows]:
    order = slice(None) if (ranks[1:] >= ranks[:-1]).all() else _stable_order(ranks)
    times, values, *extras = (column.to_numpy()[order] for column in table.columns[1:])
    offsets = offsets_of(counts)
    for first, stop in pairwise(cuts(counts, BLOCK_POINTS)):
        rows = slice(offsets[first], offsets[stop])
        own = offsets[first : stop + 1] - offsets[first]
        yield Rows(ids[first:stop], own, times[rows], values[rows], [extra[rows] for extra in extras])


def _group_on_disk(chunks: Iterator[pa.Table], folder: Path) -> Iterator[Rows]:
    """Chunks go to Arrow files. Once all ids are known, each file is split into shards: ranges of ids that fit."""
    register = _Register()
    files = list(_spool(chunks, register, folder))
    ids, ranks, counts = register.sorted()
    bounds = [*cuts(counts, BLOCK_POINTS)[:-1][::_BLOCKS_IN_A_SHARD], len(ids)]
    shard_of_code = owners(np.diff(bounds))[ranks]
    for file in files:
        rows = _read(file, 0)
        shards = shard_of_code[rows["id"].to_numpy()]
        rows = rows.take(_stable_order(shards))
        _write(file, [rows[a:b] for a, b in pairwise(offsets_of(np.bincount(shards, minlength=len(bounds) - 1)))])
    for shard, (first, stop) in enumerate(pairwise(bounds)):
        table = pa.Table.from_batches([_read(file, shard) for file in files])
        yield from _blocks(ids[first:stop], counts[first:stop], ranks[table["id"].to_numpy()] - first, table)
    for file in files:
        file.unlink()


def _spool(chunks: Iterator[pa.Table], register: _Register, folder: Path) -> Iterator[Path]:
    """Encoding hashes the known ids again, so chunks wait until they have as many rows: the cost stays linear."""
    for number, chunk in enumerate(chunks):
        while chunk.num_rows < len(register.ids) and (more := next(chunks, None)) is not None:
            chunk = pa.concat_tables([chunk, more])
        file = folder / f"rows-{number}"
        _write(file, register.encode(chunk).combine_chunks().to_batches())
        yield file


def _stable_order(keys: Ints) -> Ints:
    return np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")  # narrow keys get a radix sort


def _write(file: Path, batches: list[pa.RecordBatch]) -> None:
    with pa.OSFile(str(file), "wb") as sink, pa.ipc.new_file(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _read(file: Path, batch: int) -> pa.RecordBatch:
    with pa.OSFile(str(file)) as source:
        return pa.ipc.open_file(source).get_batch(batch)
