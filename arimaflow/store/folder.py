"""A folder on a disk or in object storage, whose files appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self
from uuid import uuid4

import fsspec
from fsspec.implementations.local import LocalFileSystem

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import ConfigError, RunError

_UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class Folder:
    """A place for files. It need not exist yet."""

    fs: fsspec.AbstractFileSystem
    path: str

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> Self:
        """The folder at a path or URL."""
        if "://" not in str(location):
            return cls(LocalFileSystem(), Path(location).expanduser().absolute().as_posix())
        try:
            fs, path = fsspec.core.url_to_fs(str(location), use_listings_cache=False)
        except (ImportError, ValueError) as error:
            remedy = 'Check the URL. For S3, run `pip install "arimaflow[s3]"`'
            raise ConfigError(redact(f"Cannot open {location}: {error}. {remedy}.")) from None
        try:
            fs.ls(path)
        except FileNotFoundError:
            pass  # object storage has no empty folders
        except Exception as error:  # each driver has errors of its own
            remedy = "Check the URL, and the credentials and endpoint in the environment"
            raise RunError(redact(f"Cannot reach {location}: {error}. {remedy}.")) from None
        return cls(fs, path.rstrip("/"))

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=self.file(name))

    def __str__(self) -> str:
        return self.path if self.is_local else self.fs.unstrip_protocol(self.path)

    @property
    def is_local(self) -> bool:
        """Whether it is on a mounted file system."""
        return isinstance(self.fs, LocalFileSystem)

    def file(self, name: str) -> str:
        """The path of a file in it."""
        return f"{self.path}/{name}"

    def names(self) -> list[str]:
        """What it holds, sorted."""
        try:
            return sorted(entry.rstrip("/").rpartition("/")[2] for entry in self.fs.ls(self.path, detail=False))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def read_text(self, name: str) -> str | None:
        """A file's text, or None if there is no such file."""
        try:
            return self.fs.cat_file(self.file(name)).decode()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def read_json(self, name: str) -> Any:
        """A JSON file's value, or None if there is no such file or it is damaged."""
        try:
            return json.loads(self.read_text(name) or "null")
        except ValueError:
            return None

    def write_json(self, name: str, value: Any) -> None:
        """Replace a JSON file in one step."""
        self.write(name, json.dumps(value, indent=1, ensure_ascii=False).encode())

    def write(self, name: str, content: bytes) -> None:
        """Replace a file in one step, durably."""
        if not self.is_local:
            self.fs.pipe_file(self.file(name), content)
            return
        with replacing(Path(self.file(name))) as file:
            file.write(content)

    def sweep(self) -> None:
        """Remove what killed writers left in the folder itself."""
        for name in self.names():
            if name.endswith(_UNFINISHED):
                self.fs.rm_file(self.file(name))

    def remove(self) -> None:
        """Delete it and all that it holds, if it exists."""
        if not self.fs.exists(self.path):
            return
        if self.is_local and self.fs.isdir(self.path):
            shutil.rmtree(self.path)  # fsspec would read brackets in the path as a pattern
        elif self.is_local:
            self.fs.rm_file(self.path)
        else:
            self.fs.rm(self.path, recursive=True)


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `target` once it is whole and on the disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid4().hex}{_UNFINISHED}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
