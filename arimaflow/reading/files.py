"""Files, folders, globs and URLs as one table."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from lzma import LZMAError
from pathlib import PurePosixPath
from typing import Any, BinaryIO
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import InputError
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.delimited import DelimitedFiles, Opener
from arimaflow.reading.excel import open_workbook
from arimaflow.reading.frames import to_arrow
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import CHUNK_CELLS, NoRows, RawTable, column_names, listed

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_TABLES = {".csv", ".tsv", ".tab", ".parquet", ".parq", ".pq", *_WORKBOOKS}
_OTHER_FORMATS = {".json", ".jsonl", ".ndjson", ".xml", ".html", ".pdf", ".db", ".sqlite", ".pkl", ".feather"}
_PACKED = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip", ".zst": "zstd"}
_WEB = ("http://", "https://")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_FILE_COLUMN = "file"


def open_path(path: str, settings: InputSettings) -> RawTable:
    """Several files must share the columns that are used. Hive folders and file names become columns."""
    name = redact(path)
    with _explained(name):
        filesystem, root, files = _list_files(path, name)
    delimited = DelimitedFiles(settings)

    def open_one(file: str) -> RawTable:
        shown = name if files == [root] else file
        with _explained(shown):
            table = _open_file(filesystem, file, shown, settings, delimited)
        return _with_explained_errors(table)

    def tables(repairs: Repairs) -> Iterator[tuple[str, RawTable]]:
        for file in files:
            try:
                yield file, open_one(file)
            except NoRows:
                repairs.add("files with no rows skipped", file)

    if files == [root]:
        return open_one(root)
    first_file, first = next(tables(Repairs()), (root, None))
    if first is None:
        raise NoRows.of(name)
    labels = {file: _labels(file.removeprefix(root), named=len(files) > 1) for file in files}
    added = [label for label in labels[first_file] if label not in first.columns]

    def read(columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        stored = [column for column in columns if column not in added]
        for file, table in tables(repairs):
            if len(table.columns) > len(first.columns):
                repairs.add("files with more columns than the first; those were ignored", table.name)
            own = list(table.require(stored, "input.path").values())
            for piece in table.read(own, repairs):
                cells = dict(zip(stored, piece.columns, strict=True))
                for label in columns - cells.keys():
                    cells[label] = pa.repeat(pa.scalar(labels[file].get(label), pa.string()), len(piece))
                yield pa.table(cells).select(columns)

    def find(cell: str) -> str | None:
        return next(filter(None, (table.find(cell) for _, table in tables(Repairs()))), None)

    file_column = _FILE_COLUMN if _FILE_COLUMN in added else None
    return replace(first, name=name, columns=first.columns + added, read=read, find=find, file_column=file_column)


def _list_files(path: str, name: str) -> tuple[Any, str, list[str]]:
    """The file system, the part of the path that all files share, and the files in order."""
    import fsspec

    filesystem, root = fsspec.url_to_fs(path)
    if path.startswith(_WEB) or filesystem.isfile(root):
        return filesystem, root, [root]
    if not filesystem.isdir(root) and re.search(r"[*?\[]", root):
        matches = filesystem.glob(root, detail=True)
        root = re.split(r"[*?\[]", root)[0].rpartition("/")[0]
        found = [
            file
            for match, about in matches.items()
            for file in ([match] if about["type"] == "file" else filesystem.find(match))
        ]
        files = [file for file in found if not _is_hidden(file.removeprefix(root))]
    elif filesystem.exists(root):
        found = [file for file in filesystem.find(root) if not _is_hidden(file.removeprefix(root))]
        files = [file for file in found if _suffix(file) in _TABLES] or found
    else:
        raise FileNotFoundError
    if not files:
        raise InputError(f"there are no files at {name}; check the path")
    return filesystem, root, sorted(set(files))


def _is_hidden(relative: str) -> bool:
    """Markers such as `_SUCCESS`, checksums, and Excel's lock files."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in relative.split("/"))


def _plain_path(file: str) -> PurePosixPath:
    return PurePosixPath((file.partition("?")[0] if "://" in file else file).lower())


def _suffix(file: str) -> str:
    """The extension under any compression."""
    path = _plain_path(file)
    return path.with_suffix("").suffix if path.suffix in _PACKED else path.suffix


def _labels(relative: str, named: bool) -> dict[str, str | None]:
    *folders, file = relative.strip("/").split("/")
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    labels = {key: None if value == _HIVE_NULL else value for key, value in pairs}
    stem = re.sub(r"(\.[a-zA-Z]\w{1,6})?(\.(gz|bz2|xz|zip|zst))?$", "", "/".join([*folders, file]), count=1)
    return {_FILE_COLUMN: stem} | labels if named else labels


def _open_file(filesystem: Any, file: str, name: str, settings: InputSettings, delimited: DelimitedFiles) -> RawTable:
    packing = _PACKED.get(_plain_path(file).suffix)
    download = filesystem.cat_file(file) if file.startswith(_WEB) else None  # few web servers can seek

    @contextmanager
    def opener() -> Iterator[BinaryIO]:
        with io.BytesIO(download) if download is not None else io.BufferedReader(filesystem.open(file, "rb")) as raw:
            yield _unpacked(raw, packing, name)

    if _suffix(file) in _OTHER_FORMATS:
        raise InputError(
            f"{name} is not CSV, Parquet or Excel; save it as one of those, or for a database set `input.sql`"
        )
    with opener() as stream:
        magic = stream.read(4)
    if magic == b"PAR1" or _suffix(file) == ".parquet":
        return _open_parquet(opener, name)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or _suffix(file) == ".xlsx":
        with opener() as stream:
            return open_workbook(stream, name, settings)
    return delimited.open(opener, name)


def _unpacked(raw: BinaryIO, packing: str | None, name: str) -> BinaryIO:
    from fsspec.compression import compr

    if packing == "zstd":
        return io.BufferedReader(pa.CompressedInputStream(raw, packing))
    if packing != "zip":
        return compr[packing](raw, mode="rb")
    archive = ZipFile(raw)
    members = [member for member in archive.namelist() if not member.endswith("/") and not _is_hidden(member)]
    members = [
        member for member in members if _suffix(member) in _TABLES and "metadata" not in member.lower()
    ] or members
    if len(members) != 1:
        raise InputError(f"{name} holds {listed(members) or 'nothing'}; unpack it and name one file")
    return archive.open(members[0])  # type: ignore[return-value]


def _open_parquet(opener: Opener, name: str) -> RawTable:
    import pyarrow.parquet as pq

    with opener() as stream:
        metadata = pq.read_metadata(stream)
    stored = metadata.schema.to_arrow_schema().names
    names = dict(zip(column_names(stored), stored, strict=True))

    def read(columns: list[str], _: Repairs) -> Iterator[pa.Table]:
        with opener() as stream:
            file = pq.ParquetFile(stream, metadata=metadata, buffer_size=1 << 20, pre_buffer=False)
            wanted = [names[column] for column in columns]
            for batch in file.iter_batches(CHUNK_CELLS // len(columns) + 1, columns=wanted, use_threads=False):
                arrays = [batch[column] for column in wanted]
                yield pa.table(
                    [to_arrow(x.to_pandas()) if isinstance(x, pa.ExtensionArray) else x for x in arrays], columns
                )

    return RawTable(name, list(names), read)


def _with_explained_errors(table: RawTable) -> RawTable:
    def explained_read(columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        with _explained(table.name):
            yield from table.read(columns, repairs)

    return replace(table, read=explained_read)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Faults that the user can put right become InputError. A lost connection does not, so that it is retried."""
    try:
        yield
    except ImportError as error:
        remedy = 'pip install "arimaflow[s3]"' if name.startswith("s3") else str(error)
        raise InputError(f"reading {name} needs a driver: {remedy}") from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist; check the path") from None
    except PermissionError:
        raise InputError(f"there is no permission to read {name}; check its owner, or the credentials") from None
    except (ValueError, EOFError, BadZipFile, LZMAError, zlib.error, OSError) as error:
        if isinstance(error, OSError) and ("://" in name or isinstance(error, ConnectionError | TimeoutError)):
            raise
        raise InputError(f"{name} cannot be read ({str(error)[:200]}); check the path, or export it again") from None
