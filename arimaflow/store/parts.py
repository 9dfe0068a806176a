"""Where each batch leaves its tables: in memory, or as Parquet files with a receipt that lets a run resume."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from arimaflow.data.tables import Tables
from arimaflow.store.folder import Folder
from arimaflow.store.reader import Part

WORK = ".work"  # within a run, what is needed only until the run is whole
_ROW_GROUP = 16_384  # small enough that looking up one series reads little else


@dataclass
class Receipt:
    """What the driver learns of a finished batch."""

    index: int
    hurried: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    spans: dict[str, list[str]] = field(default_factory=dict)  # each stored table's lowest and highest id


class Parts(Protocol):
    """The tables of a run, by batch."""

    def put(self, index: int, tables: Tables) -> dict[str, list[str]]:
        """Keep a batch's tables. Returns the range of ids in each."""

    def get(self, receipt: Receipt, names: Sequence[str] | None = None) -> Tables:
        """A batch's tables, or some of them."""

    def confirm(self, receipt: Receipt) -> None:
        """Note that a batch is whole."""

    def confirmed(self) -> list[Receipt]:
        """The batches that an earlier attempt finished."""

    def staging(self) -> "Parts":
        """A place for tables that are not final."""


class MemoryParts:
    """Parts for the library."""

    def __init__(self) -> None:
        self._tables: dict[int, Tables] = {}

    def put(self, index: int, tables: Tables) -> dict[str, list[str]]:
        self._tables[index] = self._tables.get(index, {}) | tables
        return {}

    def get(self, receipt: Receipt, names: Sequence[str] | None = None) -> Tables:
        tables = self._tables[receipt.index]
        return {name: tables[name] for name in names or tables}

    def confirm(self, receipt: Receipt) -> None:
        """Nothing in memory outlives a crash."""

    def confirmed(self) -> list[Receipt]:
        return []

    def staging(self) -> Parts:
        return MemoryParts()

    def joined(self) -> Tables:
        """Each table whole. No row is copied."""
        batches = [self._tables[index] for index in sorted(self._tables)]
        names = dict.fromkeys(name for tables in batches for name in tables)
        return {name: pa.concat_tables(tables[name] for tables in batches if name in tables) for name in names}


@dataclass(frozen=True)
class StoredParts:
    """Parts as `<table>/part-<batch>.parquet` under a folder."""

    folder: Folder
    keeps_empty: bool = False  # otherwise only the first batch writes an empty table, to give its schema

    def put(self, index: int, tables: Tables) -> dict[str, list[str]]:
        kept = {name: table for name, table in tables.items() if table.num_rows or index == 0 or self.keeps_empty}
        for name in tables.keys() - kept.keys():
            (self.folder / name / _file_name(index)).remove()  # an earlier, hurried attempt may have left one
        with ThreadPoolExecutor(len(kept) or 1) as writers:  # they wait for the storage while the next table is encoded
            writes = [
                writers.submit((self.folder / name).write, _file_name(index), _parquet(kept[name])) for name in kept
            ]
        for write in writes:
            write.result()
        return {name: [end or "" for end in pc.min_max(kept[name]["unique_id"]).as_py().values()] for name in kept}

    def get(self, receipt: Receipt, names: Sequence[str] | None = None) -> Tables:
        files = {name: (self.folder / name).file(_file_name(receipt.index)) for name in names or receipt.spans}
        return {
            name: pq.ParquetFile(pa.py_buffer(self.folder.fs.cat_file(file))).read() for name, file in files.items()
        }

    def confirm(self, receipt: Receipt) -> None:
        self._receipts.write_json(f"{receipt.index}.json", asdict(receipt))

    def confirmed(self) -> list[Receipt]:
        return [Receipt(**self._receipts.read_json(name)) for name in self._receipts.names() if name.endswith(".json")]

    def staging(self) -> Parts:
        return StoredParts(self.folder / WORK / "staging", keeps_empty=True)

    @property
    def _receipts(self) -> Folder:
        return self.folder / WORK / "receipts"


def index_of(receipts: Iterable[Receipt]) -> dict[str, list[Part]]:
    """Each table's files, in order."""
    index: dict[str, list[Part]] = {}
    for receipt in sorted(receipts, key=lambda each: each.index):
        for name, (first, last) in receipt.spans.items():
            index.setdefault(name, []).append(Part(_file_name(receipt.index), first, last))
    return index


def _file_name(index: int) -> str:
    return f"part-{index:06d}.parquet"


def _parquet(table: pa.Table) -> bytes:
    repetitive = [column.name for column in table.schema if not pa.types.is_floating(column.type)]
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, _ROW_GROUP, use_dictionary=repetitive, write_statistics=["unique_id"])
    return sink.getvalue().to_pybytes()
