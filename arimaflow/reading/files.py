"""Files of any format, one or many, as one table."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import InputError
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.delimited import DelimitedFiles
from arimaflow.reading.excel import open_workbook
from arimaflow.reading.grouping import cuts
from arimaflow.reading.locations import File, explained, list_files
from arimaflow.reading.parquet import open_parquet
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import PIECE_BYTES, NoRows, RawTable, Read

_OTHER_FORMATS = {".json", ".jsonl", ".ndjson", ".xml", ".html", ".pdf", ".db", ".sqlite", ".pkl", ".feather"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_FILE_COLUMN = "file"
_PIECES_WORTH_A_LOOK = 4  # one of many files is only opened to be cut if it would make this many


def open_path(path: str, settings: InputSettings) -> RawTable:
    """Several files must share the columns that are used. Hive folders and file names become columns."""
    files = list_files(path)
    delimited = DelimitedFiles(settings)
    if not files[0].relative:
        return _open_file(files[0], delimited)
    file, first = next(_tables(files, delimited, Repairs()), (files[0], None))
    if first is None:
        raise NoRows.of(redact(path))
    added = [label for label in _labels(file, len(files) > 1) if label not in first.columns]
    folder = _Folder(delimited, len(first.columns), added, len(files) > 1)

    def find(cell: str) -> str | None:
        places = (table.find(cell) for _, table in _tables(files, delimited, Repairs()) if table.find)
        return next(filter(None, places), None)

    return replace(
        first,
        name=redact(path),
        columns=first.columns + added,
        read=partial(folder.read, files),
        pieces=partial(folder.pieces, files),
        find=find,
        file_column=_FILE_COLUMN if _FILE_COLUMN in added else None,
    )


@dataclass(frozen=True)
class _Folder:
    """Reads any of a folder's files with the columns of the first."""

    delimited: DelimitedFiles
    width: int
    added: list[str]  # the columns that come from the path
    has_many: bool

    def read(self, files: list[File], columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        for file, table in _tables(files, copy(self.delimited), repairs):
            yield from self._read_table(file, table, True, columns, repairs)

    def pieces(self, files: list[File]) -> list[Read]:
        """Small files are bundled, and large ones are cut."""
        pieces: list[Read] = []
        for is_large, alike in groupby(files, lambda file: file.size >= _PIECES_WORTH_A_LOOK * PIECE_BYTES):
            run = list(alike)
            if is_large:
                pieces += [piece for file in run for piece in self._cut(file)]
                continue
            bundles = (run[a:b] for a, b in pairwise(cuts(np.array([file.size for file in run]), PIECE_BYTES)))
            pieces += [partial(self.read, [file.doubted() for file in bundle]) for bundle in bundles]
        return pieces

    def _cut(self, file: File) -> list[Read]:
        pieces: list[Read] = [
            partial(self._read_table, file, table.piece(read), number == 0)
            for _, table in _tables([file], copy(self.delimited), Repairs())
            for number, read in enumerate(table.pieces())
        ]
        return pieces or [partial(self.read, [file.doubted()])]

    def _read_table(
        self, file: File, table: RawTable, from_start: bool, columns: list[str], repairs: Repairs
    ) -> Iterator[pa.Table]:
        if from_start and len(table.columns) > self.width:
            repairs.add("files with more columns than the first; those were ignored", table.name)
        stored, labels = [column for column in columns if column not in self.added], _labels(file, self.has_many)
        for part in table.read(list(table.require(stored, "input.path").values()), repairs):
            cells = dict(zip(stored, part.columns, strict=True))
            for label in columns - cells.keys():
                cells[label] = pa.repeat(pa.scalar(labels.get(label), pa.string()), len(part))
            yield pa.table(cells).select(columns)


def _tables(files: list[File], delimited: DelimitedFiles, repairs: Repairs) -> Iterator[tuple[File, RawTable]]:
    for file in files:
        try:
            yield file, _open_file(file, delimited)
        except NoRows:
            repairs.add("files with no rows skipped", file.name)


def _labels(file: File, named: bool) -> dict[str, str | None]:
    *folders, name = file.relative.strip("/").split("/")
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    labels = {key: None if value == _HIVE_NULL else value for key, value in pairs}
    stem = re.sub(r"(\.[a-zA-Z]\w{1,6})?(\.(gz|bz2|xz|zip|zst))?$", "", "/".join([*folders, name]), count=1)
    return {_FILE_COLUMN: stem} | labels if named else labels


def _open_file(file: File, delimited: DelimitedFiles) -> RawTable:
    if file.suffix in _OTHER_FORMATS:
        raise InputError(
            f"{file.name} is not CSV, Parquet or Excel; save it as one of those, or for a database set `input.sql`"
        )
    with explained(file.name):
        table = _open_by_content(file.fetched(), delimited)

    def explaining(read: Read) -> Read:
        return partial(_read_explained, file.name, read)

    return replace(table, read=explaining(table.read), pieces=lambda: list(map(explaining, table.pieces())))


def _open_by_content(file: File, delimited: DelimitedFiles) -> RawTable:
    with file.open() as stream:
        magic = stream.read(4)
    if magic == b"PAR1" or file.suffix == ".parquet":
        return open_parquet(file)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or file.suffix == ".xlsx":
        with file.open() as stream:
            return open_workbook(stream, file.name, delimited.settings)
    return delimited.open(file)


def _read_explained(name: str, read: Read, columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
    with explained(name):
        yield from read(columns, repairs)
