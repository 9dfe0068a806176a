"""An output folder: its runs, and the pointer to the one that readers see.

A run is written in place. It is unfinished for as long as it holds a draft marker, which is written first and removed
last, and readers find it only once `latest.json` names it.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any, Self

from arimaflow.data.errors import InputError, RunError
from arimaflow.store.folder import Folder
from arimaflow.store.lock import lock
from arimaflow.store.parts import WORK, Receipt, StoredParts, index_of
from arimaflow.store.reader import CALIBRATION, INDEX, MANIFEST, StoredRun

POINTER = "latest.json"
_MARKER = ".arimaflow-draft.json"


@dataclass(frozen=True)
class Draft:
    """A run that is being written."""

    output: Folder
    name: str

    @property
    def folder(self) -> Folder:
        """Where its files go."""
        return self.output / "runs" / self.name

    @property
    def parts(self) -> StoredParts:
        """Where batches leave their tables."""
        return StoredParts(self.folder)

    def stored_bytes(self) -> int:
        """What an earlier attempt has written."""
        return self.folder.fs.du(self.folder.path)

    def calibration(self) -> str | None:
        """What an earlier attempt stored."""
        return self.folder.read_text(CALIBRATION)

    def keep_calibration(self, text: str) -> None:
        """Store the correction of the intervals."""
        self.folder.write(CALIBRATION, text.encode())

    def assemble(self, receipts: Iterable[Receipt], manifest: dict[str, Any]) -> StoredRun:
        """The run as it will be read, for the gate and the report."""
        index = index_of(receipts)
        for folder in (self.folder, *(self.folder / name for name in index)):
            folder.sweep()
        self.folder.write_json(INDEX, index)
        return StoredRun(self.output, self.name, manifest)


@dataclass(frozen=True)
class Output:
    """The runs at one path or URL. Change it only inside `locked`."""

    folder: Folder

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> Self:
        """The output at a path or URL."""
        return cls(Folder.at(location))

    @property
    def scratch(self) -> Folder:
        """Room for the lock's holder, emptied before and after its turn."""
        return self.folder / ".scratch"

    def latest_name(self) -> str | None:
        """The run that readers see."""
        return (self.folder.read_json(POINTER) or {}).get("run")

    def latest(self) -> StoredRun | None:
        """The run that readers see."""
        name = self.latest_name()
        return StoredRun.open(self.folder, name) if name else None

    def runs(self) -> list[StoredRun]:
        """Every finished run, oldest first."""
        unfinished = self._drafts().keys() - {self.latest_name()}
        found = (StoredRun.open(self.folder, name) for name in self._names() if name not in unfinished)
        return [run for run in found if run]

    def find(self, name: str | None = None) -> StoredRun:
        """The named run, by default `latest`."""
        if name is None and (latest := self.latest()):
            return latest
        runs = {run.name: run for run in self.runs()}
        if name in runs:
            return runs[name]
        if not runs:
            raise InputError(f"{self.folder} holds no finished run. Name the folder that `output.path` points to.")
        nearest = get_close_matches(name or "", runs, 1) or [max(runs)]
        raise InputError(f"{self.folder} has no run `{name or 'latest'}`. Name one that it has, such as {nearest[0]}.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer, having finished or cleared what a killed one left."""
        with lock(self.folder):
            self.folder.sweep()
            self.scratch.remove()
            if (latest := self.latest()) and latest.folder.read_json(_MARKER):
                self.point_to(latest.name)
                self._close(latest.folder)
            try:
                yield
            finally:
                self.scratch.remove()

    def draft(self, key: str | None) -> Draft:
        """The unfinished run of the same work, else a new one. Other unfinished runs are removed."""
        resumed = None
        for name, marked in self._drafts().items():
            if key is not None and marked == key:
                resumed = Draft(self.folder, name)
            else:
                self._discard(self.folder / "runs" / name)
        if resumed:
            return resumed
        draft = Draft(self.folder, _run_name())
        draft.folder.write_json(_MARKER, {"key": key})
        return draft

    def check_room(self, needed: int) -> None:
        """Refuse a run that the disk cannot hold."""
        if self.folder.is_local and (free := shutil.disk_usage(self.folder.path).free) < needed:
            raise RunError(
                f"The run needs about {needed / 1e6:,.0f} MB, and {self.folder} has {free / 1e6:,.0f} MB free. "
                "Free some space, keep fewer runs with `output.keep`, or write less with `output.tables`."
            )

    def finish(self, run: StoredRun, publish: bool) -> None:
        """Make a draft a finished run, and perhaps `latest`."""
        run.folder.write_json(MANIFEST, run.manifest)
        if publish:
            self.point_to(run.name)
        self._close(run.folder)

    def point_to(self, name: str) -> None:
        """Make a run `latest`. The link is prepared first, so that nothing that needs space follows the pointer."""
        link = self._new_link(name)
        self.folder.write_json(POINTER, {"run": name})
        if link:
            link.replace(self.folder.file("latest"))

    def rollback(self, name: str | None) -> StoredRun:
        """Point `latest` at the named run, by default the one that it replaced."""
        self.find(name)  # before the lock, which would create a mistyped folder
        with self.locked():
            target = self.find(name) if name else self._before(self.find())
            self.point_to(target.name)
        return target

    def prune(self, keep: int) -> None:
        """Remove all but the newest runs and `latest`."""
        latest = self.latest_name()
        for run in self.runs()[:-keep]:
            if run.name != latest:
                self._discard(run.folder)

    def _before(self, latest: StoredRun) -> StoredRun:
        earlier = {run.name: run for run in self.runs() if run.name < latest.name}
        passed = [name for name, run in earlier.items() if run.manifest["gate"]["passed"]]
        for name in (latest.manifest["previous_run"], *reversed(passed)):
            if name in earlier:
                return earlier[name]
        raise InputError(f"No published run is older than {latest.name}. `arimaflow runs` lists those you can name.")

    def _names(self) -> list[str]:
        return (self.folder / "runs").names()

    def _drafts(self) -> dict[str, str | None]:
        markers = {name: (self.folder / "runs" / name).read_json(_MARKER) for name in self._names()}
        return {name: marker["key"] for name, marker in markers.items() if marker}

    def _new_link(self, name: str) -> Path | None:
        if not self.folder.is_local:
            return None
        latest, link = Path(self.folder.file("latest")), Path(self.folder.file(".latest"))
        if latest.exists() and not latest.is_symlink():
            raise RunError(f"{latest} should be a link to the newest run, and is not. Move it away.")
        link.unlink(missing_ok=True)
        try:
            link.symlink_to(f"runs/{name}", target_is_directory=True)
        except OSError:
            if latest.is_symlink():
                raise
            return None  # this file system has no links
        return link

    @staticmethod
    def _close(run: Folder) -> None:
        (run / WORK).remove()
        (run / _MARKER).remove()

    @staticmethod
    def _discard(run: Folder) -> None:
        """Mark first, so that a half-deleted run is neither resumed nor taken for a whole one."""
        if run.read_json(_MARKER):
            (run / WORK).remove()  # needs no space, unlike a new marker
        else:
            run.write_json(_MARKER, {"key": None})
        for name in run.names():
            if name != _MARKER:
                (run / name).remove()
        run.remove()


def open_stored(location: str | os.PathLike[str], name: str | None = None) -> StoredRun:
    """A run of an output, by default `latest`. The location may also be a run's own folder, or the `latest` link."""
    folder = Folder.at(location)
    if name is None and folder.read_text(MANIFEST):
        path = PurePosixPath(Path(folder.path).resolve().as_posix() if folder.is_local else folder.path)
        if path.parent.name == "runs":
            return Output(replace(folder, path=str(path.parents[1]))).find(path.name)
    return Output(folder).find(name)


def _run_name() -> str:
    """A name that sorts by time."""
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%f")[:-3] + "Z"
