"""Room on disk, and workers, for an input that does not fit in memory."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

_PREFIX = "arimaflow-scratch-"
_LOCK = "owner.lock"
_STARTED = "started"  # made once the lock is held, so that no sweep catches a run that is just starting


Spread = Callable[[Callable, Sequence], Iterator]  # like `map`


@dataclass(frozen=True)
class Cluster:
    """Other machines, and a folder or URL that they all reach."""

    folder: str
    spread: Spread


class Scratch:
    """Folders that are made on first use and removed on closing, or by the next run if this one is killed."""

    def __init__(self, threads: Callable[[], int] = lambda: 1, cluster: Cluster | None = None) -> None:
        self._threads, self._cluster = threads, cluster
        self._cleanup = ExitStack()
        self.spills = cluster is not None  # whether panels go to disk

    def spread(self, function: Callable, items: Sequence) -> Iterator:
        """The results in order. What is in memory, or is one job, is not worth sending anywhere."""
        if not self.spills or len(items) == 1:
            return map(function, items)
        return (self._cluster.spread if self._cluster else self._pool.map)(function, items)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        pool = ThreadPoolExecutor(self._threads(), "arimaflow-reading")
        self._cleanup.callback(pool.shutdown, cancel_futures=True)
        return pool

    @cached_property
    def local(self) -> Path:
        """A temporary folder on this machine."""
        from filelock import FileLock

        sweep()
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        self._cleanup.enter_context(FileLock(folder / _LOCK, thread_local=False))
        (folder / _STARTED).touch()
        return folder

    @cached_property
    def folder(self) -> str:
        """The path or URL of a folder that every worker can reach. Once rows have gone there, so do panels."""
        self.spills = True
        if self._cluster is None:
            return str(self.local)
        filesystem, parent = _located(self._cluster.folder)
        folder = f"{parent}/input-{uuid.uuid4().hex}"
        filesystem.makedirs(folder, exist_ok=True)

        def remove_all() -> None:
            with suppress(FileNotFoundError):
                filesystem.rm(folder, recursive=True)

        self._cleanup.callback(remove_all)
        return filesystem.unstrip_protocol(folder)

    def close(self) -> None:
        """Remove what was made."""
        self._cleanup.close()


def sweep() -> None:
    """Remove the folders of dead runs."""
    from filelock import FileLock

    for marker in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_STARTED}"):
        with suppress(OSError), FileLock(marker.parent / _LOCK, blocking=False):
            shutil.rmtree(marker.parent, ignore_errors=True)


def write_batches(url: str, batches: list[pa.RecordBatch], compression: str | None = None) -> None:
    """As an Arrow file."""
    filesystem, path = _located(url)
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with filesystem.open(path, "wb") as file, pa.ipc.new_file(file, batches[0].schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)


def read_batch(url: str, number: int) -> pa.RecordBatch:
    """One record batch of an Arrow file, with no reading ahead."""
    filesystem, path = _located(url)
    with filesystem.open(path, "rb", cache_type="none") as file:
        return pa.ipc.open_file(file).get_batch(number)


def remove(url: str) -> None:
    """Delete one file."""
    filesystem, path = _located(url)
    filesystem.rm_file(path)


def _located(url: str) -> tuple[Any, str]:
    import fsspec

    return fsspec.url_to_fs(url, use_listings_cache=False)  # other machines write there too
