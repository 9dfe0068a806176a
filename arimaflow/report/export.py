"""Forecasts for people who live in spreadsheets, written a batch at a time."""

import codecs
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any, BinaryIO, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset as ds
import xlsxwriter

from arimaflow.store.reader import RunTables

_SHEET_ROWS = 1_048_575
_FIRST_EXCEL_DAY = date(1900, 3, 1)  # Excel has no earlier dates, but for two months that it counts wrongly
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def export_forecasts(run: RunTables, file: BinaryIO, format: Literal["csv", "xlsx"]) -> None:
    """Write the `forecasts` table so that a spreadsheet shows every id as it is, and runs none as a formula."""
    writer = {"csv": _write_csv, "xlsx": _write_xlsx}[format]
    writer(run.dataset("forecasts"), file)


def _write_csv(forecasts: ds.Dataset, file: BinaryIO) -> None:
    schema = _plain_schema(forecasts)
    file.write(codecs.BOM_UTF8)  # without it, Excel garbles any id that is not ASCII
    names = _defused(pa.array(schema.names)).to_pylist()
    with pyarrow.csv.CSVWriter(file, schema.empty_table().rename_columns(names).schema) as writer:
        for batch in _batches(forecasts, schema):
            columns = [_defused(column) if column.type == pa.string() else column for column in batch.columns]
            writer.write(pa.record_batch(columns, names=names))


def _write_xlsx(forecasts: ds.Dataset, file: BinaryIO) -> None:
    schema = _plain_schema(forecasts)
    clock = " hh:mm:ss" if pa.types.is_timestamp(schema.field("ds").type) else ""
    options = {"constant_memory": True, "use_zip64": True, "remove_timezone": True}
    rows = _cells(forecasts, schema)
    with xlsxwriter.Workbook(file, {**options, "default_date_format": f"yyyy-mm-dd{clock}"}) as book:
        for number in range(1, max(1, -(-forecasts.count_rows() // _SHEET_ROWS)) + 1):
            sheet = book.add_worksheet("forecasts" if number == 1 else f"forecasts {number}")
            sheet.add_write_handler(str, _write_text)
            sheet.set_column(0, schema.names.index("ds"), 20)
            sheet.freeze_panes(1, 1)
            sheet.write_row(0, 0, schema.names, book.add_format({"bold": True}))
            for place, row in enumerate(islice(rows, _SHEET_ROWS), start=1):
                sheet.write_row(place, 0, row)


def _write_text(sheet: Any, *cell: Any) -> int:
    """Left to itself, xlsxwriter makes formulas and links of some text."""
    return sheet.write_string(*cell)


def _cells(forecasts: ds.Dataset, schema: pa.Schema) -> Iterator[tuple[Any, ...]]:
    for batch in _batches(forecasts, schema):
        columns = batch.to_pydict()
        columns["ds"] = [_as_excel_time(time) for time in columns["ds"]]
        yield from zip(*columns.values(), strict=True)


def _as_excel_time(time: int | date) -> int | date | str:
    return str(time) if isinstance(time, date) and time.toordinal() < _FIRST_EXCEL_DAY.toordinal() else time


def _batches(forecasts: ds.Dataset, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    return (batch.cast(schema) for batch in forecasts.to_batches(fragment_readahead=1))


def _plain_schema(forecasts: ds.Dataset) -> pa.Schema:
    """One type for all text, and the coarsest type that loses nothing of `ds`."""
    types = {field.name: field.type for field in forecasts.schema}
    if pa.types.is_timestamp(types["ds"]):
        distinct = (pc.unique(batch["ds"]) for batch in forecasts.to_batches(columns=["ds"]))
        types["ds"] = _coarsest_type(pa.chunked_array(distinct, types["ds"]))
    textual = (pa.types.is_large_string, pa.types.is_string_view, pa.types.is_dictionary)
    return pa.schema({name: pa.string() if any(is_(kind) for is_ in textual) else kind for name, kind in types.items()})


def _coarsest_type(times: pa.ChunkedArray) -> pa.DataType:
    wall_clock = pc.local_timestamp(times)
    if wall_clock.equals(pc.floor_temporal(wall_clock, unit="day")):
        return pa.date32()
    if wall_clock.equals(pc.floor_temporal(wall_clock, unit="second")):
        return pa.timestamp("s", times.type.tz)
    return times.type


def _defused(texts: pa.Array) -> pa.Array:
    """An apostrophe before whatever a spreadsheet would take for a formula."""
    return pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)
