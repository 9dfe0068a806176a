"""The table of `input.future_path`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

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


class FutureTable:
    """It may lack id columns; a row then applies to every series that matches those it has."""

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
        kinds = {name: name in main.categories for name in main.layout.regressors}
        self.reader = RowReader(
            table, Layout("long", ids, time, (), regressors=regressors), own.decimal, main.repairs, kinds
        )
        self._rows = pa.concat_tables(self.reader)
        self.extras = [column.to_numpy() for column in self._rows.columns[3:]]

    def index(self, columns: list[Floats]) -> None:
        """Keep these columns, one row per series and period, ready to be looked up."""
        series, ids = pd.factorize(self._rows["id"].to_pandas())
        positions = self._positions()[self._rows["time"].to_numpy()]
        points = Points(series, positions, positions, self._rows["value"].to_numpy(), columns).take(
            positions != NOWHERE
        )
        points = points.take(np.argsort(points.series, kind="stable")).in_order(keep_order=False)
        firsts = points.firsts(points.positions)
        if self._refuses_conflicts:
            self._check_agreement(points, firsts)
        self._index, self._points = pd.Index(ids), points.merged(firsts, "mean")
        self._offsets = self._points.offsets(len(ids))

    def rows_for(self, ids: pa.Array) -> Points:
        """The rows that apply to each of these series."""
        matches = np.zeros(len(ids), np.int64)
        if self._ids:
            parts = dict(zip(self._key_columns, split_ids(ids, len(self._key_columns)), strict=True))
            matches = self._index.get_indexer(join_ids([parts[name] for name in self._ids]).to_pandas())
        counts = np.where(matches < 0, 0, self._offsets[matches + 1] - self._offsets[matches])
        return replace(self._points.take(ranges(self._offsets[matches], counts)), series=owners(counts))

    def _positions(self) -> Ints:
        """Of each time code. Dates are read as the input's were, unless they are plainly written otherwise."""
        reader, calendar = self.reader, self._timeline.calendar
        cells, meaning = reader.times.distinct()
        times = read_times(cells, reader.layout.time_name, self._timeline.date_format, calendar.zone)
        if 2 * times.valid.sum() <= len(cells):
            times = read_times(cells, reader.layout.time_name, "auto", calendar.zone)
        rows = np.bincount(meaning, reader.tally()[0]).astype(np.int64)
        check_undated(reader, cells, times, rows, rows)
        if pa.types.is_integer(times.dtype) != (calendar.frequency is None):
            raise InputError(
                f"{reader.table.name} and the input must both have dates or both integer time; write them alike"
            )
        ticks = wall_clock(times.ticks, calendar.zone) if times.zone else times.ticks
        return np.where(times.valid & ~calendar.is_day_off(ticks), calendar.grid.locate(ticks), NOWHERE)[meaning]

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
