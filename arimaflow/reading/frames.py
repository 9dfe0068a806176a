"""DataFrames, Series and Arrow tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import RawTable, column_names
from arimaflow.reading.vocabulary import TIME, means


def open_frame(data: Any) -> RawTable:
    """Data that is already in memory. Only the columns asked for are converted."""
    if isinstance(data, pd.Series):
        data = data.to_frame("y" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return _from_pandas(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise InputError(f"cannot read a {type(data).__name__}; pass a path, a DataFrame, a Series or an Arrow table")
    table = pa.table(data)
    table = table.rename_columns(column_names(table.column_names))
    return RawTable("the table", table.column_names, lambda columns, _: [table.select(columns)])


def to_arrow(values: pd.Series | pd.Index) -> pa.Array | pa.ChunkedArray:
    """One column. Periods become their first instant, and a mixture of types becomes text."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = pd.PeriodIndex(values).to_timestamp()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(values.astype("str"), from_pandas=True)


def _from_pandas(frame: pd.DataFrame) -> RawTable:
    levels = _telling_levels(frame)
    headers = [level.name for level in levels] + list(frame.columns)
    names = column_names([_header_text(header) for header in headers])
    places = {name: place - len(levels) for place, name in enumerate(names)}

    def read(columns: list[str], _: Repairs) -> Iterator[pa.Table]:
        chosen = (levels[places[name]] if places[name] < 0 else frame.iloc[:, places[name]] for name in columns)
        yield pa.table([to_arrow(values) for values in chosen], columns)

    return RawTable("the DataFrame", names, read)


def _telling_levels(frame: pd.DataFrame) -> list[pd.Index]:
    """The levels of the index that say something: not row numbers, and not copies of a column."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    if len(levels) == 1 and levels[0].name is None and pd.api.types.is_integer_dtype(levels[0]):
        is_series = frame.shape[1] == 1 and not means(str(frame.columns[0]), TIME)
        return [levels[0].rename("t")] if is_series and levels[0].is_unique else []
    return [level for level in levels if level.name is None or level.name not in frame.columns]


def _header_text(header: Any) -> str:
    if isinstance(header, tuple):
        return " ".join(map(_header_text, header))
    if isinstance(header, pd.Period):
        header = header.to_timestamp()
    return "" if header is None else str(header)
