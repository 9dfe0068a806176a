"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any, BinaryIO

import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.header import ROWS_TO_SURVEY, Row, find_header, looks_like_data
from arimaflow.reading.limits import MAX_SHEET_CELLS
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import NoRows, RawTable, column_names, listed, plain

_FEWEST_ROWS = 3


def open_workbook(file: BinaryIO, name: str, settings: InputSettings) -> RawTable:
    """The sheet's cells become text, so that one set of rules reads them and a CSV saved from them."""
    from python_calamine import CalamineError, load_workbook

    try:
        with load_workbook(file) as book:
            sheet, cells = _chosen_sheet(book, name, settings.sheet)
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}); save it again as xlsx or CSV") from None
    rows = [[_text(cell) for cell in row] for row in cells]
    header = find_header(rows[:ROWS_TO_SURVEY], settings.header_row)
    body = rows[header.first_data_row :]
    if not body:
        raise NoRows.of(name)
    names = column_names(header.cells or [""] * len(body[0]))
    table = pa.table(
        [pa.array([cell or None for cell in column], pa.string()) for column in zip(*body, strict=True)], names
    )

    def read(columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        header.record(name, repairs)
        yield table.select(columns)

    def find(cell: str) -> str | None:
        found = (number for number, row in enumerate(body, header.first_data_row + 1) if cell in map(str.strip, row))
        return next((f"{name}, row {number}" for number in found), None)

    return RawTable(name, names, read, from_text=True, facts={"sheet": sheet}, find=find)


def _chosen_sheet(book: Any, name: str, wanted: str | None) -> tuple[str, list[list[Any]]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if wanted:
        titles = [title for title in book.sheet_names if plain(title) == plain(wanted)]
        if not titles:
            raise InputError(f"{name} has no sheet {wanted!r}; set `input.sheet` to one of {listed(book.sheet_names)}")
    else:
        shown = (sheet for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
        titles = [sheet.name for sheet in shown if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = {title: book.get_sheet_by_name(title, load_merged_cells=True) for title in titles}
    if len(sheets) > 1:
        sheets = {title: sheet for title, sheet in sheets.items() if _holds_table(sheet)} or sheets
    if len(sheets) != 1:
        raise InputError(f"{name} has several sheets; set `input.sheet` to one of {listed(list(sheets))}")
    ((title, sheet),) = sheets.items()
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_SHEET_CELLS:
        raise InputError(f"{name} has over {MAX_SHEET_CELLS:,} cells in {title!r}, which is the limit; save it as CSV")
    return title, _unmerged(sheet)


def _unmerged(sheet: Any) -> list[list[Any]]:
    """A label merged down several rows belongs to each of them."""
    from python_calamine import MergedCellsNotSupported

    cells = sheet.to_python(skip_empty_area=False)
    with suppress(MergedCellsNotSupported):  # ods, whose labels are filled down like those of a CSV
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in cells[top + 1 : bottom + 1]:
                if left < len(row):
                    row[left] = cells[top][left]
    return cells


def _holds_table(sheet: Any) -> bool:
    rows: list[Row] = [[_text(cell) for cell in row] for row in sheet.to_python(nrows=ROWS_TO_SURVEY)]
    return sum(map(looks_like_data, rows)) >= _FEWEST_ROWS


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" * (text[-4:-3] == "." and "e" not in text)  # 1.234 could be taken for a grouped 1234
    if isinstance(cell, datetime):  # Excel keeps a time as a fraction of a day, which may fall just short
        return (cell + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    return cell.isoformat("seconds") if isinstance(cell, time) else str(cell)
