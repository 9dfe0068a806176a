"""One writer at a time for an output. The lock of a run that died does not block."""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psutil
from filelock import FileLock, Timeout

from arimaflow.data.errors import ConfigError, RunError
from arimaflow.store.folder import Folder

LOCK = ".lock"
RENEW_SECONDS = 5.0
_MISSED_RENEWALS = 12


def lock(folder: Folder) -> AbstractContextManager[None]:
    """Hold the output, or raise RunError if a live run does."""
    return _file_lock(folder) if folder.is_local else _lease(folder)


def _busy(folder: Folder) -> RunError:
    return RunError(f"Another run is writing to {folder}. Wait for it to end, or set another output.path.")


@contextmanager
def _file_lock(folder: Folder) -> Iterator[None]:
    try:
        Path(folder.path).mkdir(parents=True, exist_ok=True)
        held = FileLock(folder.file(LOCK), thread_local=False).acquire(blocking=False)
    except Timeout:
        raise _busy(folder) from None
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise ConfigError(
            f"Cannot write to {folder}: {error.strerror}. Set output.path to a writable folder."
        ) from None
    with held:
        yield


@contextmanager
def _lease(folder: Folder) -> Iterator[None]:
    """Object storage has no locks, so the holder keeps rewriting a file, and one that stops changing is dead."""
    _clear_dead_lease(folder)
    try:
        folder.fs.pipe_file(folder.file(LOCK), _claim(), mode="create")
    except FileExistsError:
        raise _busy(folder) from None
    released = threading.Event()

    def renew() -> None:
        while not released.wait(RENEW_SECONDS):
            with suppress(OSError):  # the next renewal may get through
                folder.write(LOCK, _claim())

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        folder.fs.rm_file(folder.file(LOCK))


def _claim() -> bytes:
    return json.dumps({"host": socket.gethostname(), "pid": os.getpid(), "renewal": uuid4().hex}).encode()


def _clear_dead_lease(folder: Folder) -> None:
    """Remove the lease if it is not renewed in time. No clock is compared, since two machines' may differ."""
    claim = folder.read_json(LOCK)
    if claim is None:
        return
    looks_dead = claim["host"] == socket.gethostname() and not psutil.pid_exists(claim["pid"])
    give_up = time.monotonic() + RENEW_SECONDS * (2 if looks_dead else _MISSED_RENEWALS)
    while time.monotonic() < give_up:
        time.sleep(RENEW_SECONDS / 5)
        if folder.read_json(LOCK) != claim:
            return
    folder.fs.rm_file(folder.file(LOCK))
