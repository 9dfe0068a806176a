"""The whole input, read and checked, ready to be handed out in batches."""

import hashlib
import math
import os
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from arimaflow.data.errors import ConfigError
from arimaflow.data.panel import Panel, hash_ids
from arimaflow.data.ragged import Ints, offsets_of, owners, ranges
from arimaflow.data.settings import Settings
from arimaflow.reading.assembly import Assembler
from arimaflow.reading.batches import Batch, KeptPanel, digest, join_panels, loaded, spill
from arimaflow.reading.census import Census
from arimaflow.reading.description import Reading
from arimaflow.reading.files import open_path
from arimaflow.reading.frames import open_frame
from arimaflow.reading.frequency import named_grid
from arimaflow.reading.ids import output_names
from arimaflow.reading.layout import find_layout
from arimaflow.reading.regressors import RegressorJoin
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.rows import RowReader
from arimaflow.reading.scratch import Cluster, Scratch
from arimaflow.reading.shuffle import Shard, blocks_of, discard, into_shards
from arimaflow.reading.sql import engine_for, open_query
from arimaflow.reading.table import RawTable
from arimaflow.reading.timeline import build_timeline

_QUICK_CELLS = 1_000_000


class Source:
    """Every series of the input, in order of `unique_id`. Close it to remove its scratch files."""

    def __init__(self, settings: Settings, table: RawTable, scratch: Scratch) -> None:
        self._scratch = scratch
        repairs = Repairs()
        layout = find_layout(table, settings, repairs)
        reader = RowReader(table, layout, settings.input.decimal, repairs)
        shards = into_shards(reader, scratch)
        timeline = build_timeline(reader, blocks_of(shards[0])[0], settings.input, repairs)
        join = RegressorJoin(settings, reader, timeline) if settings.regressor_columns else None
        new_assembler = partial(Assembler, settings, layout, timeline, join)
        assemble = partial(_assemble, new_assembler, scratch.folder if scratch.spills else None)
        self._kept: list[KeptPanel] = []
        self._ids: list[pa.Array] = []
        self._census = census = Census()
        for part in scratch.spread(assemble, list(enumerate(shards))):
            self._kept += part.kept
            self._ids += part.ids
            census.include(part.census)
            repairs.include(part.repairs)
        discard(shards)
        census.refuse_misreadings(table.name)

        self.calendar = timeline.calendar
        self.id_columns = output_names(layout.key_columns)
        self.series_count, self.point_count = census.series, census.points
        self.latest = max(census.last_positions, default=None)  # the newest position with a value
        self.repairs = repairs.table()
        self.reading = Reading(
            settings, table, layout, timeline, reader.numbers.decimal, census, self.repairs, self._first
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the scratch files. Batches cannot be loaded afterwards."""
        self._scratch.close()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all the data as it was read, whatever its format or row order."""
        total = sum(self._scratch.spread(digest, self._kept))
        return hashlib.sha256(repr((self.calendar, self.id_columns, total)).encode()).hexdigest()

    def period_rows(self) -> tuple[Ints, Ints]:
        """The positions that have a value, and how many series have one there, before absent rows are filled."""
        return self._census.period_rows()

    def batches(self, max_series: int | None = None) -> list[Batch]:
        """Consecutive ranges of series, each bounded in points and in series."""
        batches: list[Batch] = []
        for kept, ids in zip(self._kept, self._ids, strict=True):
            parts = math.ceil(len(ids) / (max_series or len(ids)))
            spans = pairwise(len(ids) * part // parts for part in range(parts + 1))
            batches += [Batch(stop - first, ids[first].as_py(), kept, first) for first, stop in spans]
        return batches

    def sample(self, count: int) -> Panel:
        """The `count` series whose ids have the lowest hash, so that a sample changes little as series come and go."""
        if self.series_count <= count:
            return join_panels(list(self._panels()))
        hashes = np.concatenate([hash_ids(ids) for ids in self._ids])
        chosen = np.sort(np.argsort(hashes, kind="stable")[:count])
        offsets = offsets_of(np.array([len(ids) for ids in self._ids]))
        holders = np.searchsorted(offsets, chosen, side="right") - 1
        picks = [(self._kept[n], chosen[holders == n] - offsets[n]) for n in np.unique(holders)]
        return join_panels(list(self._scratch.spread(_pick, picks)))

    def to_frame(self) -> pd.DataFrame:
        """`unique_id`, `ds` and `y`, with a row for every period of each series and NaN where it is unknown."""
        return pa.concat_tables(map(_as_rows, self._panels())).to_pandas()

    def _panels(self) -> Iterator[Panel]:
        return map(loaded, self._kept)

    def _first(self) -> Panel:
        return loaded(self._kept[0])


def open_source(settings: Settings, data: Any = None, cluster: Cluster | None = None) -> Source:
    """Read `data` (a path, DataFrame, Series or Arrow table), or else what `settings.input` names.

    A cluster shares the work, and its folder gets the batches. Without one they stay in memory, or if they are large,
    threads share the work in a temporary folder.
    """
    room = Scratch(settings.execution.worker_count, cluster)
    try:
        return Source(settings, _open_table(settings, data), room)
    except BaseException:
        room.close()
        raise


def inspect_head(settings: Settings) -> None:
    """Raise for whatever the start of the input can show. A small file is read whole; a query is not run."""
    if settings.input.frequency != "auto":
        named_grid(settings.input.frequency)
    if settings.input.sql:
        engine_for(settings.input.sql)
        return
    table = _open_table(settings, None)
    find_layout(table, settings, Repairs())
    if table.is_small and table.head.num_rows * table.head.num_columns <= _QUICK_CELLS:
        Source(settings, table, Scratch()).close()


def _open_table(settings: Settings, data: Any) -> RawTable:
    if data is not None and not isinstance(data, str | os.PathLike):
        return open_frame(data)
    if path := data or settings.input.path:
        return open_path(os.fspath(path), settings.input)
    if settings.input.sql:
        return open_query(settings.input.sql)
    raise ConfigError("there is nothing to read; set `input.path` or `input.sql`")


class _Assembled(NamedTuple):
    kept: list[KeptPanel]
    ids: list[pa.Array]
    census: Census
    repairs: Repairs


def _assemble(new_assembler: Callable[[], Assembler], folder: str | None, numbered: tuple[int, Shard]) -> _Assembled:
    """One shard as panels, which go to the folder if there is one."""
    (number, shard), assembler = numbered, new_assembler()
    done = _Assembled([], [], assembler.census, assembler.repairs)
    for panel in chain.from_iterable(map(assembler.panels, blocks_of(shard))):
        done.kept.append(spill(panel, f"{folder}/{number}-{len(done.ids)}.arrow") if folder else panel)
        done.ids.append(pa.concat_arrays(panel.keys["unique_id"].chunks))  # a slice would bring the shard's ids along
    return done


def _pick(rows_of_panel: tuple[KeptPanel, Ints]) -> Panel:
    kept, rows = rows_of_panel
    return loaded(kept).take(rows)


def _as_rows(panel: Panel) -> pa.Table:
    positions = ranges(panel.starts, panel.lengths)
    ids = panel.keys["unique_id"].take(owners(panel.lengths))
    table = pa.table({"unique_id": ids, "ds": panel.calendar.times(positions), "y": panel.values})
    return table.filter(~panel.calendar.clock_changes(positions)[0]) if panel.calendar.feels_clock_changes else table
