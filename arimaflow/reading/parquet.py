"""Parquet files, whole or by row groups."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from arimaflow.reading.frames import to_arrow
from arimaflow.reading.grouping import cuts
from arimaflow.reading.locations import File
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import CHUNK_CELLS, PIECE_BYTES, RawTable, Read, column_names


def open_parquet(file: File) -> RawTable:
    """Only the footer is read."""
    with _opened(file) as parquet:
        metadata, stored = parquet.metadata, parquet.schema_arrow.names
    names = dict(zip(column_names(stored), stored, strict=True))
    again = partial(nullcontext, parquet) if file.is_plainly_in_memory else partial(_opened, file, metadata)

    def pieces() -> list[Read]:
        sizes = np.array([metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)])
        spans = pairwise(cuts(sizes, PIECE_BYTES)) if file.can_seek else ()
        return [partial(_read, partial(_opened, file.doubted()), names, range(*span)) for span in spans]

    return RawTable(file.name, list(names), partial(_read, again, names, None), pieces=pieces)


def _read(
    opened: Callable[[], Any], names: dict[str, str], groups: range | None, columns: list[str], _: Repairs
) -> Iterator[pa.Table]:
    wanted = [names[column] for column in columns]
    with opened() as parquet:
        for batch in parquet.iter_batches(CHUNK_CELLS // len(columns) + 1, groups, wanted, use_threads=False):
            arrays = [batch[column] for column in wanted]
            plain = [to_arrow(x.to_pandas()) if isinstance(x, pa.ExtensionArray) else x for x in arrays]
            yield pa.table(plain, columns)


@contextmanager
def _opened(file: File, metadata: Any = None) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with file.open() as stream:
        source = pa.BufferReader(file.content) if file.is_plainly_in_memory else stream
        yield pq.ParquetFile(source, metadata=metadata, buffer_size=1 << 20, pre_buffer=False)
