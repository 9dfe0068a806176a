"""Room on disk for an input that does not fit in memory."""

import shutil
import tempfile
import uuid
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

_PREFIX = "arimaflow-scratch-"
_LOCK = "owner.lock"
_STARTED = "started"  # made once the lock is held, so that no sweep catches a run that is just starting


class Scratch:
    """Folders that are made on first use and removed on closing, or by the next run if this one is killed."""

    def __init__(self, shared: str | None) -> None:
        self._shared = shared
        self._cleanup = ExitStack()
        self.spills = shared is not None  # whether blocks go to disk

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
    def blocks(self) -> str:
        """The path or URL of a folder that every worker can read."""
        if self._shared is None:
            return str(self.local)
        import fsspec

        filesystem, parent = fsspec.url_to_fs(self._shared)
        folder = f"{parent}/input-{uuid.uuid4().hex}"
        filesystem.makedirs(folder, exist_ok=True)

        def remove() -> None:
            with suppress(FileNotFoundError):
                filesystem.rm(folder, recursive=True)

        self._cleanup.callback(remove)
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
