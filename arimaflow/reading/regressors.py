"""Regressors on each series' calendar, from the input's own rows and from `input.future_path`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from arimaflow.data.calendar import Calendar, wall_clock
from arimaflow.data.errors import InputError
from arimaflow.data.panel import Regressors
from arimaflow.data.ragged import Floats, Ints, offsets_of, owners, ranges
from arimaflow.data.settings import Settings
from arimaflow.reading.files import open_path
from arimaflow.reading.find_time import time_columns
from arimaflow.reading.ids import join_ids, keys_of
from arimaflow.reading.layout import Layout
from arimaflow.reading.limits import MAX_REGRESSORS
from arimaflow.reading.points import Points
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.rows import RowReader
from arimaflow.reading.survey import Survey
from arimaflow.reading.table import listed, plain
from arimaflow.reading.timeline import Timeline
from arimaflow.reading.times import read_times
from arimaflow.reading.undated import check_undated


@dataclass(frozen=True)
class _Column:
    """How one input column becomes regressors."""

    source: str  # as the settings spell it
    levels: list[str] | None = None  # of a category, sorted; the first is the baseline

    @property
    def names(self) -> list[str]:
        if self.levels is None:
            return [self.source]
        return [f"{self.source}={level}" for level in self.levels[1:] or self.levels]

    def expand(self, values: Floats, level_of_code: Ints | None) -> list[Floats]:
        if self.levels is None or level_of_code is None:
            return [values]
        levels = level_of_code[values.astype(np.int64)]
        first = int(len(self.levels) > 1)
        return [np.where(levels < 0, np.nan, levels == level) for level in range(first, len(self.levels))]


class RegressorJoin:
    """Expands categories, and lays every regressor over each series' history and the horizon after it."""

    def __init__(self, settings: Settings, reader: RowReader, timeline: Timeline, repairs: Repairs) -> None:
        self.reach = timeline.calendar.reach(settings.longest_horizon)
        self.calendar, self._key_columns = timeline.calendar, reader.layout.key_columns
        pairs = list(zip(settings.regressor_columns, reader.layout.regressors, strict=True))
        self._columns = [_Column(source, _levels(reader, name)) for source, name in pairs]
        self.names = tuple(name for column in self._columns for name in column.names)
        self.sources = tuple(column.source for column in self._columns for _ in column.names)
        if len(self.names) > MAX_REGRESSORS:
            widest = max(self._columns, key=lambda column: len(column.names))
            raise InputError(
                f"the regressors make {len(self.names):,} columns, over the limit of {MAX_REGRESSORS}; "
                f"remove some, such as {widest.source!r}, which makes {len(widest.names):,}"
            )
        self._codes = [
            _level_of_code(reader, name, column) for (_, name), column in zip(pairs, self._columns, strict=True)
        ]
        self._future = (
            _Future(settings, reader, timeline, self._columns, repairs) if settings.input.future_path else None
        )

    def expand(self, extras: list[Floats]) -> list[Floats]:
        """A column for each name, then whatever followed the regressors."""
        parts = zip(self._columns, extras, self._codes, strict=False)
        return [x for column, values, codes in parts for x in column.expand(values, codes)] + extras[
            len(self._columns) :
        ]

    def build(self, ids: pa.Array, starts: Ints, lengths: Ints, points: Points) -> Regressors:
        """Values in the input win over those in the future table."""
        spans = lengths + self.reach
        offsets = offsets_of(spans)
        values = np.full((len(self.names), offsets[-1]), np.nan)

        def lay(series: Ints, positions: Ints, columns: dict[int, Floats]) -> None:
            into = positions - starts[series]
            inside = (into >= 0) & (into < spans[series])
            places = offsets[series] + into
            for row, column in columns.items():
                usable = inside & ~np.isnan(column)
                values[row, places[usable]] = column[usable]

        if self._future:
            lay(*self._future.rows_for(keys_of(ids, self._key_columns)))
        lay(points.series, points.positions, dict(enumerate(points.extras[: len(self.names)])))
        if self.calendar.feels_clock_changes:  # the skipped hour never happens, so its values are not missing
            skipped = np.flatnonzero(self.calendar.clock_changes(ranges(starts, spans))[0])
            for place in skipped[~np.isin(skipped, offsets)]:
                values[:, place] = values[:, place - 1]
        return Regressors(self.names, self.sources, values, self.reach)


class _Future:
    """The table of future values. It may lack id columns; its rows then apply to every series that they match."""

    def __init__(
        self, settings: Settings, main: RowReader, timeline: Timeline, columns: list[_Column], repairs: Repairs
    ) -> None:
        own = settings.input.model_copy(update={"sheet": None, "header_row": "auto", "separator": "auto"})
        table = open_path(own.future_path or "", own)
        found = {plain(name): name for name in table.columns}
        self.ids = tuple(name for name in main.layout.key_columns if plain(name) in found)
        given = [column for column in columns if plain(column.source) in found]
        if not given:
            wanted = listed([column.source for column in columns])
            raise InputError(f"{table.name} has none of the regressors {wanted}; its columns: {listed(table.columns)}")
        names = tuple(found[plain(column.source)] for column in given)
        ids = tuple(found[plain(name)] for name in self.ids)
        time = tuple(found[plain(name)] for name in main.layout.time if plain(name) in found)
        time = time or time_columns(Survey(table, {*ids, *names}))
        if not time:
            raise InputError(
                f"{table.name} has no column of times; name it like the input's, {main.layout.time_name!r}"
            )
        layout = Layout("long", ids, time, (), regressors=names)
        categories = [name for name, column in zip(names, given, strict=True) if column.levels is not None]
        reader = RowReader(table, layout, own.decimal, repairs, categories)
        rows = pa.concat_tables(reader)
        positions, dated = _positions(reader, timeline, own.timezone, repairs)
        series, distinct = pd.factorize(rows["id"].to_pandas())
        self._index = pd.Index(distinct)
        extras = [
            x
            for name, column, values in zip(names, given, rows.columns[3:], strict=True)
            for x in column.expand(values.to_numpy(), _level_of_code(reader, name, column, repairs))
        ]
        codes = rows["time"].to_numpy()
        points = Points(series, positions[codes], positions[codes], rows["value"].to_numpy(), extras).take(dated[codes])
        points = points.take(np.argsort(points.series, kind="stable")).in_order(False)
        firsts = points.firsts(points.positions)
        if not own.resample and own.duplicates == "refuse":
            _refuse_conflicts(points, firsts, timeline.calendar, table.name)
        self._points = points.merged(firsts, "mean")
        self._offsets = offsets_of(np.bincount(self._points.series, minlength=len(distinct)))
        sources = [column for column in columns for _ in column.names]
        self._rows = [row for row, column in enumerate(sources) if column in given]

    def rows_for(self, keys: pa.Table) -> tuple[Ints, Ints, dict[int, Floats]]:
        """The series, position and values of every row that applies to these series."""
        matches = np.zeros(keys.num_rows, np.int64)
        if self.ids:
            parts = [keys.column(keys.schema.get_all_field_indices(name)[-1]) for name in self.ids]
            matches = self._index.get_indexer(join_ids(parts).to_pandas())
        counts = np.where(matches < 0, 0, np.diff(self._offsets)[matches])
        points = self._points.take(ranges(self._offsets[matches], counts))
        return owners(counts), points.positions, dict(zip(self._rows, points.extras, strict=True))


def _levels(reader: RowReader, name: str) -> list[str] | None:
    return sorted(reader.categories[name].distinct()[0].to_pylist()) if name in reader.categories else None


def _level_of_code(reader: RowReader, name: str, column: _Column, repairs: Repairs | None = None) -> Ints | None:
    """-1 for a level that the input's own rows never have."""
    if column.levels is None:
        return None
    cells, meaning = reader.categories[name].distinct()
    levels = pd.Index(column.levels).get_indexer(cells.to_pylist())
    if repairs and (levels < 0).any():
        where = f"column {name!r}: {listed(cells.filter(levels < 0).to_pylist(), 3)}"
        repairs.add("future categories with no history read as unknown", where, (levels < 0).sum())
    return levels[meaning]


def _positions(reader: RowReader, timeline: Timeline, zone: str | None, repairs: Repairs) -> tuple[Ints, np.ndarray]:
    """The position of each time code of a second table, and whether it has one."""
    cells, meaning = reader.times.distinct()
    calendar = timeline.calendar
    times = read_times(cells, reader.layout.time_name, timeline.date_format, calendar.zone or zone)
    if 2 * times.valid.sum() <= len(cells):
        times = read_times(cells, reader.layout.time_name, "auto", calendar.zone or zone)
    rows = np.bincount(meaning, reader.tally()[0]).astype(np.int64)
    check_undated(reader, cells, times, rows, rows, repairs)
    if pa.types.is_integer(times.dtype) != (calendar.frequency is None):
        raise InputError(
            f"{reader.table.name} and the input must both have dates, or both integer time; write them alike"
        )
    ticks = wall_clock(times.ticks, calendar.zone) if times.zone else times.ticks
    return calendar.grid.locate(ticks)[meaning], times.valid[meaning]


def _refuse_conflicts(points: Points, firsts: Ints, calendar: Calendar, name: str) -> None:
    for extra in points.extras:
        clashes = points.positions[firsts][replace(points, values=extra).disagree(firsts)]
        if calendar.feels_clock_changes:
            clashes = clashes[~calendar.clock_changes(clashes)[1]]
        if clashes.size:
            raise InputError(
                f"{name} has different values for one series at {calendar.name(clashes[0])}; "
                "give it the input's id columns, and one row per series and period"
            )
