"""The table of `input.future_path`."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.calendar import wall_clock
from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Floats, Ints, owners, ranges
from arimaflow.data.settings import Settings
from arimaflow.reading.files import open_path
from arimaflow.reading.find_time import time_columns
from arimaflow.reading.ids import join_ids, split_ids
from arimaflow.reading.layout import Layout
from arimaflow.reading.points import Points
from arimaflow.reading.rows import RowReader
from arimaflow.reading.survey import Survey
from arimaflow.reading.table import listed
from arimaflow.reading.timeline import NOWHERE, Timeline
from arimaflow.reading.times import read_times
from arimaflow.reading.undated import check_undated


@dataclass(frozen=True, eq=False)
class FutureRows:
    """They may lack id columns; a row then applies to every series that matches those it has."""

    key_columns: tuple[str, ...]  # the input's
    own_columns: tuple[str, ...]  # those of them that the table has
    ids: pa.Array  # sorted
    points: Points

    def rows_for(self, ids: pa.Array) -> Points:
        """The rows that apply to each of these series."""
        first, stop = np.zeros(len(ids), np.int64), np.ones(len(ids), np.int64)
        if self.own_columns:
            parts = dict(zip(self.key_columns, split_ids(ids, len(self.key_columns)), strict=True))
            wanted = join_ids([parts[name] for name in self.own_columns])
            first, stop = (
                pc.search_sorted(self.ids, wanted, side).to_numpy().astype(np.int64) for side in ("left", "right")
            )
        starts, stops = np.searchsorted(self.points.series, (first, stop))
        return replace(self.points.take(ranges(starts, stops - starts)), series=owners(stops - starts))


class FutureTable:
    """Reads the table, with the input's calendar and categories."""

    def __init__(self, settings: Settings, main: RowReader, timeline: Timeline) -> None:
        self._timeline, self._key_columns = timeline, main.layout.key_columns
        self._refuses_conflicts = settings.input.duplicates == "refuse" and not settings.input.resample
        own = settings.input.model_copy(update={"sheet": None, "header_row": "auto", "separator": "auto"})
        table = open_path(own.future_path or "", own)
        regressors = table.matching(settings.regressor_columns)
        if not regressors:
            wanted = listed(settings.regressor_columns)
            raise InputError(f"{table.name} has none of the regressors {wanted}; its columns: {listed(table.columns)}")
        self._ids = table.matching(self._key_columns)
        ids = tuple(self._ids.values())
        time = tuple(table.matching(main.layout.time).values())
        time = time or time_columns(Survey(table, {*ids, *regressors.values()}))
        if not time:
            raise InputError(
                f"{table.name} has no column of times; call it {main.layout.time_name!r}, as the input does"
            )
        self.reader = RowReader(
            table, Layout("long", ids, time, (), regressors=regressors), own.decimal, main.repairs, main.kinds
        )
        self._rows = self.reader.joined(list(self.reader.chunks()))
        self.extras = [column.to_numpy() for column in self._rows.cells.columns[2:]]

    def index(self, columns: list[Floats]) -> FutureRows:
        """These columns, one row per series and period, ready to be looked up."""
        runs, ids = self._rows, self._rows.ids.unique().sort()
        series = np.repeat(pc.index_in(runs.ids, ids).to_numpy().astype(np.int64), runs.lengths)
        positions = self._positions()[runs.cells["time"].to_numpy()]
        points = Points(series, positions, positions, runs.cells["value"].to_numpy(), columns)
        points = points.take(positions != NOWHERE)
        points = points.take(np.argsort(points.series, kind="stable")).in_order(keep_order=False)
        firsts = points.firsts(points.positions)
        if self._refuses_conflicts:
            self._check_agreement(points, firsts)
        return FutureRows(self._key_columns, tuple(self._ids), ids, points.merged(firsts, "mean"))

    def _positions(self) -> Ints:
        """Of each time code. Dates are read as the input's were, unless they are plainly written otherwise."""
        reader, calendar = self.reader, self._timeline.calendar
        cells, rows = reader.times.cells, reader.tally[0]
        times = read_times(cells, reader.layout.time_name, self._timeline.date_format, calendar.zone)
        if 2 * times.valid.sum() <= len(cells):
            times = read_times(cells, reader.layout.time_name, "auto", calendar.zone)
        check_undated(reader, cells, times, rows, rows)
        if pa.types.is_integer(times.dtype) != (calendar.frequency is None):
            raise InputError(
                f"{reader.table.name} and the input must both have dates or both integer time; write them alike"
            )
        ticks = wall_clock(times.ticks, calendar.zone) if times.zone else times.ticks
        return np.where(times.valid & ~calendar.is_day_off(ticks), calendar.grid.locate(ticks), NOWHERE)

    def _check_agreement(self, points: Points, firsts: Ints) -> None:
        calendar = self._timeline.calendar
        for extra in points.extras:
            clashes = points.positions[firsts][replace(points, values=extra).disagree(firsts)]
            if calendar.feels_clock_changes:
                clashes = clashes[~calendar.clock_changes(clashes)[1]]
            if clashes.size:
                raise InputError(
                    f"{self.reader.table.name} has different values for one series at {calendar.name(clashes[0])}; "
                    "give it the input's id columns, and one row per series and period"
                )
