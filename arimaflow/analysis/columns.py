"""Moving between Arrow columns and arrays, and summing tables that do not fit in memory."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as pads

from arimaflow.data.ragged import Flags, Floats, Ints

Tabular: TypeAlias = pa.Table | pads.Dataset


def floats(table: pa.Table, name: str) -> Floats:
    """A column with NaN for null; all NaN if there is none, as when `levels` changed since the table was written."""
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return table[name].cast(pa.float64()).to_numpy()


def nullable(values: Floats) -> pa.Array:
    """A column with null wherever a value is not finite."""
    return pa.array(values, mask=~np.isfinite(values))


def rows_of(ids: pa.ChunkedArray, among: pa.ChunkedArray) -> Ints:
    """Where each id is in `among`, or -1."""
    return pc.index_in(ids.cast(among.type), among).fill_null(-1).to_numpy().astype(np.int64)


def with_columns(table: pa.Table, columns: dict[str, np.ndarray]) -> pa.Table:
    """The table with new values in some columns, which keep their place and type."""
    for name, values in columns.items():
        field = table.field(name)
        table = table.set_column(table.column_names.index(name), field, pa.array(values, field.type))
    return table


def ratio(above: Floats, below: Floats) -> Floats:
    """above / below, and NaN where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def has_flag(flags: np.ndarray, flag: str) -> Flags:
    """Which of the comma-separated lists hold the flag."""
    return pc.match_substring_regex(pa.array(flags, pa.string()), f"(^|,){flag}(,|$)").to_numpy(zero_copy_only=False)


def sum_by(
    rows: Tabular, keys: Sequence[str], terms: dict[str, pc.Expression], where: pc.Expression = None
) -> pa.Table:
    """The sum of each term for each value of the keys, in key order, reading a little at a time. Nulls count as 0."""

    def summed(table: pa.Table) -> pa.Table:
        sums = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in terms])
        return sums.rename_columns({f"{name}_sum": name for name in terms}).select([*keys, *terms])

    columns = {key: pc.field(key) for key in keys}
    columns |= {name: pc.coalesce(term.cast(pa.float64()), 0.0) for name, term in terms.items()}
    dataset = pads.dataset(rows) if isinstance(rows, pa.Table) else rows
    scanner = dataset.scanner(columns=columns, filter=where, batch_readahead=1, fragment_readahead=1)
    parts = [summed(pa.table(batch)) for batch in scanner.to_batches() if batch.num_rows]
    if not parts:
        return scanner.projected_schema.empty_table()
    sums = summed(pa.concat_tables(parts))
    return sums.sort_by([(key, "ascending") for key in keys]) if keys else sums
