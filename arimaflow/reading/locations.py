"""The files that a path, folder, glob or URL names, and their bytes."""

import io
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from lzma import LZMAError
from typing import Any, BinaryIO, Self
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import InputError
from arimaflow.reading.table import listed

_TABLES = {".csv", ".tsv", ".tab", ".parquet", ".parq", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PACKED = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip", ".zst": "zstd"}
_WEB = ("http://", "https://")
_SMALL_BYTES = 1 << 20


@dataclass(frozen=True)
class File:
    """One file of the input. It can be sent to another machine."""

    filesystem: Any
    path: str
    name: str  # for messages; never holds a secret
    relative: str = ""  # to the folder or glob that it was found in, if any
    size: int = 0  # also where it is unknown
    version: Any = None  # the time of its last change, or its ETag
    is_doubted: bool = False  # whether to check that it is still the file that was listed
    content: bytes | None = None

    @property
    def suffix(self) -> str:
        """The extension under any compression."""
        return _suffix(self.path)

    @property
    def can_seek(self) -> bool:
        """Whether a part of it can be read without what comes before."""
        return not self._packing and self.content is None

    @property
    def is_plainly_in_memory(self) -> bool:
        """Whether `content` needs no unpacking."""
        return not self._packing and self.content is not None

    def doubted(self) -> Self:
        """For a reader of one piece: it opens the file later, and perhaps on a machine that has an old copy."""
        return replace(self, is_doubted=True)

    def fetched(self) -> Self:
        """With its bytes in memory if it is small, and so is opened once; or on the web, where few servers can seek."""
        if self.size > _SMALL_BYTES:
            return self
        self._check()
        return replace(self, content=self.filesystem.cat_file(self.path))

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The bytes, unpacked."""
        if self.content is not None:
            yield _unpacked(io.BytesIO(self.content), self._packing, self.name)
            return
        self._check()
        with io.BufferedReader(self.filesystem.open(self.path, "rb")) as raw:
            yield _unpacked(raw, self._packing, self.name)

    def _check(self) -> None:
        if self.is_doubted and _stamp(self.filesystem.info(self.path)) != (self.size, self.version):
            raise InputError(f"{self.name} has changed, or is not the same on every machine")

    @property
    def _packing(self) -> str | None:
        return _PACKED.get(_split_extension(self.path)[1])


def list_files(path: str) -> list[File]:
    """In order of their paths."""
    import fsspec

    name = redact(path)
    with explained(name):
        filesystem, root = fsspec.url_to_fs(path)
        if path.startswith(_WEB):
            return [File(filesystem, root, name)]
        if filesystem.isfile(root):
            return [File(filesystem, root, name, "", *_stamp(filesystem.info(root)))]
        root, found = _search(filesystem, root)
    if not found:
        raise InputError(f"there are no files at {name}; check the path")
    return [File(filesystem, file, file, file.removeprefix(root), *_stamp(found[file])) for file in sorted(found)]


@contextmanager
def explained(name: str) -> Iterator[None]:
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


def _search(filesystem: Any, root: str) -> tuple[str, dict[str, Any]]:
    """The part of the path that all files share, and what the file system says of each."""
    is_glob = not filesystem.isdir(root) and re.search(r"[*?\[]", root)
    if is_glob:
        found: dict[str, Any] = {}
        for match, about in filesystem.glob(root, detail=True).items():
            found |= {match: about} if about["type"] == "file" else filesystem.find(match, detail=True)
        root = re.split(r"[*?\[]", root)[0].rpartition("/")[0]
    elif filesystem.exists(root):
        found = filesystem.find(root, detail=True)
    else:
        raise FileNotFoundError
    found = {file: about for file, about in found.items() if not _is_hidden(file.removeprefix(root))}
    return root, found if is_glob else {file: found[file] for file in found if _suffix(file) in _TABLES} or found


def _stamp(about: dict[str, Any]) -> tuple[int, Any]:
    return about["size"] or 0, about.get("mtime") or about.get("ETag")


def _is_hidden(relative: str) -> bool:
    """Markers such as `_SUCCESS`, checksums, and Excel's lock files."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in relative.split("/"))


def _split_extension(file: str) -> tuple[str, str]:
    return posixpath.splitext((file.partition("?")[0] if "://" in file else file).lower())


def _suffix(file: str) -> str:
    """The extension under any compression."""
    stem, extension = _split_extension(file)
    return _split_extension(stem)[1] if extension in _PACKED else extension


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
