"""A user's own file of events."""

import numpy as np
import pyarrow as pa

from arimaflow.data.calendar import wall_clock
from arimaflow.data.errors import InputError
from arimaflow.data.grids import DAY
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.columns import Kind
from arimaflow.reading.files import open_path
from arimaflow.reading.numerals import NumberReader
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.survey import Survey
from arimaflow.reading.table import RawTable, decoded, listed, plain
from arimaflow.reading.times import read_times

_NAME_HEADERS = ("name", "event", "holiday")
_MOST_DAYS = 60


def read_events(path: str) -> pa.Table:
    """The columns `date` and `name`, and `before` and `after` (days, null where empty) if the file has them."""
    table = open_path(path, InputSettings())
    cells = pa.concat_tables([table.head[:0], *table.chunks(table.columns, Repairs())])
    headers = {plain(name): name for name in table.columns}
    survey = Survey(table)
    day = headers.get("date") or next(iter(survey.of_kind(Kind.DATE)), None)
    label = next(filter(None, map(headers.get, _NAME_HEADERS)), None) or next(iter(survey.of_kind(Kind.TEXT)), None)
    if day is None or label is None:
        raise InputError(f"{table.name} needs the columns `date` and `name`; its columns: {listed(table.columns)}")
    cells = cells.filter(cells[day].is_valid().to_numpy() | cells[label].is_valid().to_numpy())
    names = [(name or "event").strip() for name in decoded(cells[label]).cast(pa.string()).to_pylist()]
    events = {"date": _days(table, decoded(cells[day]).combine_chunks(), day), "name": pa.array(names, pa.string())}
    for side in headers.keys() & {"before", "after"}:
        events[side] = _day_counts(table, cells[headers[side]], side)
    return pa.table({name: events[name] for name in ("date", "name", "before", "after") if name in events})


def _days(table: RawTable, cells: pa.Array, header: str) -> pa.Array:
    try:
        times = read_times(cells, header)
    except InputError:
        raise InputError(f"the dates in {table.name} can be read in two ways; write them like 2024-12-31") from None
    if not times.valid.all() or pa.types.is_integer(times.dtype):
        cell = str(cells[int(times.valid.argmin())].as_py() or "").strip()
        raise InputError(f"{table.place(cell)}: {cell[:60]!r} is not a date; write it like 2024-12-31")
    return pa.array((wall_clock(times.ticks, times.zone) // DAY).astype("M8[D]"))


def _day_counts(table: RawTable, cells: pa.ChunkedArray, side: str) -> pa.Array:
    days = NumberReader(table, ".", Repairs()).read(cells, f"column {side!r}")
    given = days[cells.is_valid().to_numpy()]
    if not ((given >= 0) & (given <= _MOST_DAYS) & (given % 1 == 0)).all():
        raise InputError(
            f"column {side!r} of {table.name} is a number of days; give whole numbers from 0 to {_MOST_DAYS}"
        )
    return pa.array(days, mask=np.isnan(days)).cast(pa.int64())
