"""Regressors on each series' calendar, from the input's own rows and from `input.future_path`."""

import numpy as np
import pandas as pd
import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.data.panel import Regressors
from arimaflow.data.ragged import Floats, Ints, offsets_of, ranges
from arimaflow.data.settings import Settings
from arimaflow.reading.future import FutureTable
from arimaflow.reading.limits import MAX_REGRESSORS
from arimaflow.reading.points import Points
from arimaflow.reading.rows import RowReader
from arimaflow.reading.table import listed
from arimaflow.reading.timeline import Timeline


class RegressorJoin:
    """Expands categories, and lays every regressor over each series' history and the horizon after it."""

    def __init__(self, settings: Settings, reader: RowReader, timeline: Timeline) -> None:
        self.calendar = timeline.calendar
        self.reach = self.calendar.reach(settings.longest_horizon)
        future = FutureTable(settings, reader, timeline) if settings.input.future_path else None
        readers = [reader, future.reader] if future else [reader]
        levels = {source: _levels(source, readers) for source in settings.regressor_columns}
        pairs = [(name, source) for source in levels for name in _names(source, levels[source])]
        self.names, self.sources = zip(*pairs, strict=True)
        if len(self.names) > MAX_REGRESSORS:
            widest = max(levels, key=self.sources.count)
            raise InputError(
                f"the regressors make {len(self.names):,} columns, over the limit of {MAX_REGRESSORS}; "
                f"remove some, such as {widest!r}, which makes {self.sources.count(widest):,}"
            )
        self.own = Expansion(reader, levels, self.sources)
        self._future = None
        if future:
            self._planned = Expansion(future.reader, levels, self.sources)
            self._future = future.index(self._planned.expand(future.extras))

    def build(self, ids: pa.Array, starts: Ints, lengths: Ints, points: Points) -> Regressors:
        """Values in the input win over those in the future table."""
        spans = lengths + self.reach
        offsets = offsets_of(spans)
        values = np.full((len(self.names), offsets[-1]), np.nan)

        def lay(given: Points, rows: list[int]) -> None:
            into = given.positions - starts[given.series]
            inside = (into >= 0) & (into < spans[given.series])
            places = offsets[given.series] + into
            for row, column in zip(rows, given.extras, strict=False):
                usable = inside & ~np.isnan(column)
                values[row, places[usable]] = column[usable]

        if self._future:
            lay(self._future.rows_for(ids), self._planned.rows)
        lay(points, self.own.rows)
        if self.calendar.feels_clock_changes:  # the skipped hour never happens, so its values are not missing
            for place in np.setdiff1d(np.flatnonzero(self.calendar.clock_changes(ranges(starts, spans))[0]), offsets):
                values[:, place] = values[:, place - 1]
        return Regressors(self.names, self.sources, values, self.reach)


class Expansion:
    """Turns the regressor columns of one table into numbers, with a 0/1 column for each level but the first."""

    def __init__(self, reader: RowReader, levels: dict[str, list[str]], sources: tuple[str, ...]) -> None:
        self._levels = {source: levels[source] for source in reader.layout.regressors}
        self._level_of_code = {source: _level_of_code(reader, source, levels[source]) for source in reader.categories}
        self.rows = [row for row, source in enumerate(sources) if source in self._levels]  # among all regressors

    def expand(self, extras: list[Floats]) -> list[Floats]:
        """A column for each of `rows`, then whatever followed the regressors."""
        columns = []
        for (source, levels), values in zip(self._levels.items(), extras, strict=False):
            if not levels:
                columns.append(values)
                continue
            found = self._level_of_code[source][values.astype(np.int64)]
            columns += [np.where(found < 0, np.nan, found == level) for level in range(1, len(levels)) or [0]]
        return columns + extras[len(self._levels) :]


def _levels(source: str, readers: list[RowReader]) -> list[str]:
    """Of a category, sorted, from the first table that has it; none for a number."""
    reader = next((reader for reader in readers if source in reader.layout.regressors), None)
    if reader is None:
        raise readers[0].table.lacks(source, "model.regressors")
    return sorted(reader.categories[source].cells.to_pylist()) if source in reader.categories else []


def _names(source: str, levels: list[str]) -> list[str]:
    return [f"{source}={level}" for level in levels[1:] or levels] or [source]


def _level_of_code(reader: RowReader, source: str, levels: list[str]) -> Ints:
    """-1 for a level that the input's own rows never have."""
    cells = reader.categories[source].cells
    found = pd.Index(levels).get_indexer(cells.to_pylist())
    where = f"column {source!r}: {listed(cells.filter(found < 0).to_pylist(), 3)}"
    reader.repairs.add("future categories with no history read as unknown", where, (found < 0).sum())
    return found
