"""The tables of one run, in memory or as published."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Protocol, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from arimaflow.data.errors import InputError
from arimaflow.data.tables import Tables
from arimaflow.store.folder import Folder

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
INDEX = "parts.json"
REPORT = "report.html"
CALIBRATION = "calibration.json"
BACKTESTS = "backtest"  # an output within the output

_unique_id = pc.field("unique_id")


class RunTables(Protocol):
    """What the report, the gate and `Result` read."""

    manifest: dict[str, Any]

    def names(self) -> list[str]:
        """The tables that the run holds."""

    def has(self, name: str) -> bool:
        """Whether the run holds this table. It may be empty."""
        return name in self.names()

    def dataset(self, name: str) -> ds.Dataset:
        """A table to scan."""

    def read(self, name: str, ids: Sequence[str] | None = None, columns: Sequence[str] | None = None) -> pa.Table:
        """A table, or the rows of some series."""

    def between(self, name: str, start: str, stop: str | None) -> "TableRange":
        """The rows with start <= `unique_id` < stop, to be read later or elsewhere."""

    def calibration(self) -> str | None:
        """The correction of the intervals, as JSON."""

    def previous(self) -> "RunTables | None":
        """The run that was `latest` when this one was made, if it is still there."""


@dataclass(frozen=True)
class TableRange:
    """A range of a table. Of a stored table it holds only file names, so that a worker can read its own rows."""

    dataset: ds.Dataset
    start: str
    stop: str | None

    def read(self, ids: pa.ChunkedArray | None = None) -> pa.Table:
        """Load the rows, or those of some series."""
        inside = (
            _unique_id >= self.start if self.stop is None else (_unique_id >= self.start) & (_unique_id < self.stop)
        )
        rows = self.dataset.to_table(filter=inside, use_threads=False)
        return rows if ids is None else rows.filter(pc.is_in(rows["unique_id"], ids))


@dataclass(eq=False)
class MemoryRun(RunTables):
    """A run that was not written."""

    tables: Tables
    manifest: dict[str, Any]
    before: RunTables | None = None
    correction: str | None = None

    def names(self) -> list[str]:
        return list(self.tables)

    def dataset(self, name: str) -> ds.Dataset:
        return ds.dataset(self.tables[name])

    def read(self, name: str, ids: Sequence[str] | None = None, columns: Sequence[str] | None = None) -> pa.Table:
        table = self.tables[name] if ids is None else self.tables[name].filter(_is_among(ids))
        return table if columns is None else table.select(list(columns))

    def between(self, name: str, start: str, stop: str | None) -> TableRange:
        return TableRange(self.dataset(name), start, stop)

    def calibration(self) -> str | None:
        return self.correction

    def previous(self) -> RunTables | None:
        return self.before


class Part(NamedTuple):
    """One Parquet file of a table, and its lowest and highest `unique_id`."""

    file: str
    first: str
    last: str


class StoredTable:
    """A folder of parts, of which only those that may hold the wanted series are opened."""

    def __init__(self, folder: Folder, parts: list[Part]) -> None:
        self.folder, self.parts = folder, parts
        self._by_first = sorted(parts, key=lambda part: part.first)
        self._reach = list(accumulate((part.last for part in self._by_first), max))  # aggregates overlap the leaves

    @cached_property
    def whole(self) -> ds.Dataset:
        """Every part."""
        return self.dataset(self.parts)

    def covering(self, first: str, last: str | None) -> list[Part]:
        """The parts that may hold ids in this range."""
        stop = None if last is None else bisect_right(self._by_first, last, key=lambda part: part.first)
        return [part for part in self._by_first[bisect_left(self._reach, first) : stop] if part.last >= first]

    def dataset(self, parts: Iterable[Part]) -> ds.Dataset:
        """Some parts. Where there is none, any one gives the schema."""
        files = [self.folder.file(part.file) for part in sorted(parts) or self.parts[:1]]
        return ds.dataset(files, format="parquet", filesystem=None if self.folder.is_local else self.folder.fs)


@dataclass(eq=False)
class StoredRun(RunTables):
    """A run in an output folder."""

    output: Folder
    name: str
    manifest: dict[str, Any] = field(repr=False)

    @classmethod
    def open(cls, output: Folder, name: str) -> Self | None:
        """The finished run of that name. None for anything else, such as a copy that a user has renamed."""
        manifest = (output / "runs" / name).read_json(MANIFEST)
        if not isinstance(manifest, dict) or "format_version" not in manifest or manifest.get("run") != name:
            return None
        if manifest["format_version"] != FORMAT_VERSION:
            raise InputError(
                f"Run {name} in {output} has format_version {manifest['format_version']}, and this arimaflow reads "
                f"only {FORMAT_VERSION}. Upgrade arimaflow, or use another output folder."
            )
        return cls(output, name, manifest)

    @property
    def folder(self) -> Folder:
        """Where its files are."""
        return self.output / "runs" / self.name

    @cached_property
    def tables(self) -> dict[str, StoredTable]:
        """Its own tables, and `accuracy` from the backtest that its manifest names."""
        index = self.folder.read_json(INDEX)
        tables = {name: StoredTable(self.folder / name, [Part(*part) for part in index[name]]) for name in index}
        name = self.manifest.get("backtest_run")
        if name and (backtest := StoredRun.open(self.output / BACKTESTS, name)):
            tables["accuracy"] = backtest.tables["accuracy"]
        return tables

    def names(self) -> list[str]:
        return list(self.tables)

    def dataset(self, name: str) -> ds.Dataset:
        return self.tables[name].whole

    def read(self, name: str, ids: Sequence[str] | None = None, columns: Sequence[str] | None = None) -> pa.Table:
        table, chosen = self.tables[name], None if columns is None else list(columns)
        if ids is None:
            return table.whole.to_table(columns=chosen)
        parts = {part for each in ids for part in table.covering(each, each)}
        return table.dataset(parts).to_table(columns=chosen, filter=_is_among(ids))

    def between(self, name: str, start: str, stop: str | None) -> TableRange:
        table = self.tables[name]
        return TableRange(table.dataset(table.covering(start, stop)), start, stop)

    def calibration(self) -> str | None:
        return self.folder.read_text(CALIBRATION)

    def previous(self) -> RunTables | None:
        name = self.manifest["previous_run"]
        return StoredRun.open(self.output, name) if name else None


def _is_among(ids: Sequence[str]) -> pc.Expression:
    return _unique_id.isin(pa.array(list(ids), pa.string()))
