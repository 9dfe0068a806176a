"""Rows in any order as blocks of whole series, in order of id. Memory follows the block, not the input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of, owners
from arimaflow.reading.scratch import Scratch

BLOCK_POINTS = 250_000
IN_MEMORY_BYTES = 128 << 20
_SORT_MEMORY = "400MB"


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of some series. Within a series they are in no particular order of time."""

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


def group(chunks: Iterable[pa.Table], scratch: Scratch, keep_order: bool) -> Iterator[Rows]:
    """Every chunk is read before the first block comes. `keep_order` keeps a series' rows as the input has them."""
    chunks = iter(chunks)
    held: list[pa.Table] = []
    for chunk in chunks:
        held.append(chunk)
        if len(held) > 1 and sum(table.nbytes for table in held) > IN_MEMORY_BYTES:
            scratch.spills = True
            return _group_on_disk(chunk.schema, chain(_drain(held), chunks), scratch, keep_order)
    return iter(_group_in_memory(pa.concat_tables(held)))


def cuts(sizes: Ints, most: int) -> list[int]:
    """Bounds that split items into runs, each ending as soon as it holds `most`."""
    ends = np.cumsum(sizes)
    bounds = [0]
    while bounds[-1] < sizes.size:
        done = ends[bounds[-1] - 1] if bounds[-1] else 0
        bounds.append(min(int(np.searchsorted(ends, done + most)) + 1, sizes.size))
    return bounds


def _drain(tables: list[pa.Table]) -> Iterator[pa.Table]:
    while tables:
        yield tables.pop(0)


def _group_in_memory(table: pa.Table) -> list[Rows]:
    coded = table["id"].dictionary_encode().combine_chunks()
    by_id = pc.sort_indices(coded.dictionary).to_numpy()
    ranks = np.argsort(by_id)[coded.indices.to_numpy()]
    order = slice(None) if (ranks[1:] >= ranks[:-1]).all() else np.argsort(ranks, kind="stable")
    times, values, *extras = (column.to_numpy()[order] for column in table.columns[1:])
    ids, counts = coded.dictionary.take(by_id), np.bincount(ranks)
    offsets = offsets_of(counts)
    blocks = []
    for first, stop in pairwise(cuts(counts, BLOCK_POINTS)):
        rows = slice(offsets[first], offsets[stop])
        own = offsets[first : stop + 1] - offsets[first]
        blocks.append(Rows(ids[first:stop], own, times[rows], values[rows], [extra[rows] for extra in extras]))
    return blocks


def _group_on_disk(schema: pa.Schema, chunks: Iterator[pa.Table], scratch: Scratch, keep_order: bool) -> Iterator[Rows]:
    """Cuts fall where they would in memory, because the last block of each piece waits for the next."""
    waiting = schema.empty_table()
    for piece in _sorted_by_id(schema, chunks, scratch, keep_order):
        waiting = pa.concat_tables([waiting, piece])
        *ready, last = _group_in_memory(waiting)
        yield from ready
        waiting = waiting.slice(waiting.num_rows - last.times.size)
    yield from _group_in_memory(waiting)


def _sorted_by_id(
    schema: pa.Schema, chunks: Iterator[pa.Table], scratch: Scratch, keep_order: bool
) -> Iterator[pa.Table]:
    import duckdb

    failures: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for chunk in chunks:
                yield from chunk.to_batches()
        except BaseException as error:  # DuckDB would turn it into one of its own
            failures.append(error)

    config = {
        "memory_limit": _SORT_MEMORY,
        "threads": 2,
        "temp_directory": str(scratch.local / "sort"),
        "autoinstall_known_extensions": False,
    }
    numbered = "(SELECT *, row_number() OVER () AS n FROM input)"
    query = f"SELECT * EXCLUDE n FROM {numbered} ORDER BY id, n" if keep_order else "SELECT * FROM input ORDER BY id"
    with duckdb.connect(config=config) as database:
        database.execute("SET enable_progress_bar = false")
        database.register("input", pa.RecordBatchReader.from_batches(schema, batches()))
        for batch in database.sql(query).to_arrow_reader(4 * BLOCK_POINTS):
            if failures:
                raise failures[0]
            yield pa.Table.from_batches([batch]).cast(schema)
