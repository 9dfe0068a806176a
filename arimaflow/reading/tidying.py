"""What people do to a table to make it readable, undone: labels written once, and totals and notes below."""

import pyarrow.compute as pc

from arimaflow.data.errors import InputError
from arimaflow.reading.columns import Kind, kind_of, kind_of_cell
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import RawTable, plain
from arimaflow.reading.vocabulary import TIME, TOTAL, YEAR, means

_LABEL_COLUMNS = 3
_LONGEST_FOOTER = 100


def fill_labels_down(table: RawTable, repairs: Repairs) -> None:
    """A pivot table names a store or a year on its first row only."""
    if not _is_by_hand(table):
        return
    cells = table.head
    for place, name in enumerate(table.columns[:-2][:_LABEL_COLUMNS]):
        column = cells[name]
        labels = column.drop_null()
        is_sparse = column[0].is_valid and 2 * len(labels) <= len(column)
        never_repeats = is_sparse and (place > 0 or len(labels.unique()) == len(labels))
        if not never_repeats or (kind_of(column) == Kind.NUMBER and not means(name, YEAR)):
            break
        if not any(means(other, TIME) or kind_of(cells[other]) == Kind.DATE for other in table.columns[:5]):
            break
        has_more = cells[table.columns[place + 1]].is_valid().to_numpy()
        blank = column.is_null().to_numpy() & has_more
        if 3 * blank.sum() < has_more.sum():
            break
        repairs.add("empty labels filled from the row above", f"column {name!r}", blank.sum())
        cells = cells.set_column(place, name, pc.if_else(blank, pc.fill_null_forward(column), column))
    table.replace_head(cells)


def drop_footer(table: RawTable, time: tuple[str, ...], values: tuple[str, ...], repairs: Repairs) -> None:
    """Notes at the end, and the total under a table that has periods across. Other totals lack a time anyway."""
    if not _is_by_hand(table) or len(table.columns) == 1:
        return
    stop = table.head.num_rows
    while stop > max(table.head.num_rows - _LONGEST_FOOTER, 1):
        row = {name: (cell or "").strip() for name, cell in table.head.slice(stop - 1, 1).to_pylist()[0].items()}
        labels = [
            cell for name, cell in row.items() if cell and name not in values and kind_of_cell(cell) != Kind.NUMBER
        ]
        has_number = any(kind_of_cell(row[name]) == Kind.NUMBER for name in values)
        if time:
            is_note = not has_number and kind_of_cell(row[time[0]]) in (Kind.TEXT, Kind.EMPTY)
        else:
            is_note = not has_number and (not labels or len(labels) == 1 and _reads_as_a_note(labels[0]))
        is_total = not time and has_number and len(labels) == 1 and TOTAL.fullmatch(labels[0].rstrip(":"))
        if not (is_note or is_total):
            break
        where = f"{table.name}: {' '.join(labels)[:60]!r}"
        repairs.add("totals dropped" if is_total else "empty rows and notes dropped", where)
        stop -= 1
    table.replace_head(table.head.slice(0, stop))


def refuse_second_table(table: RawTable, time: tuple[str, ...], values: tuple[str, ...]) -> None:
    """Another table beside or below the first would have its values put at the wrong times, or in the wrong series."""
    if not _is_by_hand(table) or not time:
        return
    cells, twin = table.head, f"{time[0]} (2)"
    headers = cells.filter(pc.equal(cells[time[0]], time[0]))[values[0]].drop_null().to_pylist()
    others = [header for header in headers if plain(header) != plain(values[0])]
    if others or (twin in table.columns and not cells[twin].equals(cells[time[0]])):
        place = table.place(others[0].strip()) if others else f"{table.name}, column {twin!r}"
        raise InputError(f"{place}: a second table starts here; keep one table in a file")


def _reads_as_a_note(label: str) -> bool:
    """As against the name of a series that has no values."""
    return len(label.split()) > 3 or any(mark in label for mark in ":：*©")


def _is_by_hand(table: RawTable) -> bool:
    return table.from_text and table.file_column is None and table.is_small
