"""Rows whose time cannot be read: notes and totals are dropped, but data is not."""

import re

import numpy as np
import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Ints
from arimaflow.reading.rows import RowReader
from arimaflow.reading.times import Times
from arimaflow.reading.vocabulary import TOTAL

_RARE_SLIP = 0.01
_MOST_UNLABELLED = 0.2


def check_undated(reader: RowReader, cells: pa.Array, times: Times, rows: Ints, values: Ints) -> None:
    """Record the rows that have no time, or raise InputError if too many of them hold a value."""
    undated = np.flatnonzero(~times.valid)
    texts = [str(cell).strip() if cell is not None else "" for cell in cells.take(undated).to_pylist()]
    column, copies, repairs = reader.layout.time_name, reader.layout.copies, reader.repairs
    counts = {"garbled": 0, "unlabelled": 0}
    for text, cell in sorted(zip(texts, undated, strict=True), key=lambda pair: pair[0]):
        where = f"column {column!r}, such as {text[:60]!r}" if text else f"column {column!r}"
        if not values[cell]:
            repairs.add("empty rows and notes dropped", where, -(-rows[cell] // copies))
        elif TOTAL.search(text) or (times.subtotal is not None and times.subtotal[cell]):
            repairs.add("totals dropped", where, values[cell])
        else:
            repairs.add("values without a readable time dropped", where, values[cell])
            kind = "garbled" if re.search(r"\d", text) else "unlabelled"
            counts[kind] += values[cell]
            allowed = (
                _RARE_SLIP * values.sum() if kind == "garbled" else max(_MOST_UNLABELLED * values.sum(), 2 * copies)
            )
            if counts[kind] > allowed:
                raise _unreadable(reader, text, times)
    if not times.valid.any():
        raise _unreadable(reader, texts[0], times)


def _unreadable(reader: RowReader, text: str, times: Times) -> InputError:
    table, column = reader.table, reader.layout.time_name
    if not text:
        return InputError(f"{table.name}: many rows have nothing in column {column!r}; fill it, or set `input.time`")
    like = f" like the others (`{times.date_format}`)" if times.valid.any() else ""
    return InputError(
        f"{table.place(text)}: {text[:60]!r} in column {column!r} is not a time{like}; "
        "correct it, or set `input.time` or `input.date_format`"
    )
