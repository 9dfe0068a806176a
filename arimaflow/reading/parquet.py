"""Parquet files, whole or by row groups."""

from collections.abc import Iterator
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
    import pyarrow.parquet as pq

    with file.open() as stream:
        metadata = pq.read_metadata(stream)
    stored = metadata.schema.to_arrow_schema().names
    names = dict(zip(column_names(stored), stored, strict=True))

    def pieces() -> list[Read]:
        sizes = np.array([metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)])
        spans = pairwise(cuts(sizes, PIECE_BYTES)) if file.can_seek else ()
        return [partial(_read, file.doubted(), names, None, range(*span)) for span in spans]

    return RawTable(file.name, list(names), partial(_read, file, names, metadata, None), pieces=pieces)


def _read(
    file: File, names: dict[str, str], metadata: Any, groups: range | None, columns: list[str], _: Repairs
) -> Iterator[pa.Table]:
    import pyarrow.parquet as pq

    wanted = [names[column] for column in columns]
    with file.open() as stream:
        parquet = pq.ParquetFile(stream, metadata=metadata, buffer_size=1 << 20, pre_buffer=False)
        for batch in parquet.iter_batches(CHUNK_CELLS // len(columns) + 1, groups, wanted, use_threads=False):
            arrays = [batch[column] for column in wanted]
            yield pa.table(
                [to_arrow(x.to_pandas()) if isinstance(x, pa.ExtensionArray) else x for x in arrays], columns
            )
