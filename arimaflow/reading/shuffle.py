"""An input of any size as shards: ranges of ids whose rows fit in memory.

A large one goes through the scratch folder, in passes that workers share. Each chunk is spooled to a file, and a random
sample of its ids is kept. The samples' quantiles are the bounds of the shards. Each file is then rewritten with a
record batch for each shard, so that a shard reads only its own rows. The caller sees samples and counts, but no rows.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Ints, offsets_of
from arimaflow.reading.grouping import Block, Runs, group
from arimaflow.reading.rows import Recoding, RowReader
from arimaflow.reading.scratch import Scratch, read_batch, remove, write_batches

IN_MEMORY_BYTES = 64 << 20
SHARD_ROWS = 2_000_000
_SAMPLES_IN_A_SHARD = 128  # so its size is right to within about a tenth

log = logging.getLogger("arimaflow")


@dataclass(frozen=True)
class StoredShard:
    """Where the rows of one range of ids lie, in the input's order."""

    folder: str
    files: Ints
    batches: Ints  # which record batch of each file


Shard = list[Block] | StoredShard


@dataclass(frozen=True)
class _Spooled:
    url: str
    sample: pa.Array  # of the rows' ids


def into_shards(reader: RowReader, scratch: Scratch) -> list[Shard]:
    """Read every row. The shards are in order of id."""
    spooled = _spool_pieces(reader, scratch)
    if spooled is None:
        chunks, held = reader.chunks(), []
        for chunk in chunks:
            held.append(chunk)
            if len(held) > 1 and sum(runs.ids.nbytes + runs.cells.nbytes for runs in held) > IN_MEMORY_BYTES:
                break
        else:
            return [list(group(reader.joined(held)))]
        spooled = _spool(chain((held.pop(0) for _ in range(len(held))), chunks), f"{scratch.folder}/whole", 0)
    return _split(spooled, reader.finish(), scratch)


def blocks_of(shard: Shard) -> list[Block]:
    """A shard's series, in memory."""
    if isinstance(shard, list):
        return shard
    places = zip(shard.files, shard.batches.tolist(), strict=True)
    packed = pa.concat_batches([read_batch(f"{shard.folder}/split-{file}", batch) for file, batch in places])
    return list(group(_unpacked(packed)))


def _spool_pieces(reader: RowReader, scratch: Scratch) -> list[_Spooled] | None:
    """None if the input must be read from start to end. That way also finds the exact place of any fault in it."""
    readers = reader.for_pieces()
    if len(readers) < 2:
        return None
    results = list(scratch.spread(partial(_spool_piece, scratch.folder), list(enumerate(readers))))
    done = [result for result in results if not isinstance(result, str)]
    obstacle = next((result for result in results if isinstance(result, str)), None)
    if obstacle is None and reader.absorb([piece for piece, _ in done]):
        return [file for _, files in done for file in files]
    log.info("Reading the input in one piece: %s", obstacle or "its parts differ in their decimal marks")
    for file in (file for _, files in done for file in files):
        remove(file.url)
    return None


def _spool_piece(folder: str, numbered: tuple[int, RowReader]) -> tuple[RowReader, list[_Spooled]] | str:
    """The reader with what it has learnt, and its files; or else what stood in the way."""
    number, reader = numbered
    piece = reader.for_table(reader.table)  # a cluster may run the job twice in one process
    try:
        return piece, _spool(piece.chunks(), f"{folder}/piece-{number}", number)
    except (InputError, OSError) as error:
        return redact(str(error))


def _spool(chunks: Iterable[Runs], prefix: str, seed: int) -> list[_Spooled]:
    random, files = np.random.default_rng(seed), []  # evenly spaced rows could all be one series'
    for number, runs in enumerate(chunks):
        count = random.binomial(len(runs.cells), min(_SAMPLES_IN_A_SHARD / SHARD_ROWS, 1))
        rows = random.integers(len(runs.cells), size=count)
        sample = runs.ids.take(np.searchsorted(np.cumsum(runs.lengths), rows, side="right"))
        files.append(_Spooled(f"{prefix}-{number}", sample))
        write_batches(files[-1].url, [_packed(runs)])
    return files


def _split(spooled: list[_Spooled], recodings: list[Recoding], scratch: Scratch) -> list[Shard]:
    sample = pa.concat_arrays([file.sample for file in spooled]).sort()
    bounds = sample[_SAMPLES_IN_A_SHARD::_SAMPLES_IN_A_SHARD].unique()  # the first id of each shard but the first
    bounds = bounds.filter(pc.greater(bounds, sample[0])) if len(bounds) else bounds  # so that none is empty
    jobs = [(file.url, f"{scratch.folder}/split-{number}", recodings[number]) for number, file in enumerate(spooled)]
    spans = []
    for file, span in zip(spooled, scratch.spread(partial(_split_file, bounds), jobs), strict=True):
        remove(file.url)  # only now, since a worker that dies has its job done again
        spans.append(span)
    firsts, lasts = np.array(spans).T

    def shard(number: int) -> StoredShard:
        files = np.flatnonzero((firsts <= number) & (number <= lasts))
        return StoredShard(scratch.folder, files, number - firsts[files])

    return [shard(number) for number in range(len(bounds) + 1)]


def _split_file(bounds: pa.Array, job: tuple[str, str, Recoding]) -> tuple[int, int]:
    """Returns the first and the last shard that the file has rows for."""
    source, target, recoding = job
    runs = recoding(_unpacked(read_batch(source, 0)))
    shards = pc.search_sorted(bounds, runs.ids, side="right").to_numpy().astype(np.int64)
    packed, first = _packed(runs.ordered_by(shards)), int(shards.min())
    write_batches(target, [packed[start:stop] for start, stop in pairwise(offsets_of(np.bincount(shards - first)))])
    return first, int(shards.max())


def discard(shards: list[Shard]) -> None:
    """Remove the files of shards that are no longer needed."""
    stored = [shard for shard in shards if isinstance(shard, StoredShard)]
    for file in range(max((shard.files[-1] + 1 for shard in stored), default=0)):
        remove(f"{stored[0].folder}/split-{file}")


def _packed(runs: Runs) -> pa.RecordBatch:
    rows = pa.ListArray.from_arrays(offsets_of(runs.lengths).astype(np.int32), runs.cells.to_struct_array())
    return pa.record_batch({"id": runs.ids, "rows": rows})


def _unpacked(batch: pa.RecordBatch) -> Runs:
    rows = batch["rows"]
    return Runs(batch["id"], rows.value_lengths().to_numpy(), pa.RecordBatch.from_struct_array(rows.flatten()))
