"""Timing calls and commands, and printing what was measured."""

import os
import platform
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
import yaml

ARIMAFLOW = Path(sys.executable).with_name("arimaflow")
GIB = 2**30
Row = dict[str, Any]


@dataclass(frozen=True)
class Cost:
    """What a call or command took."""

    seconds: float
    cpu_seconds: float = 0
    peak_bytes: int = 0

    @property
    def core_seconds(self) -> float:
        """The time on one core. Waiting counts too, and so does work in other processes."""
        return max(self.seconds, self.cpu_seconds)


def timed(call: Callable[[], Any]) -> tuple[Any, Cost]:
    """A call's result and cost."""
    started, cpu = time.perf_counter(), time.process_time()
    result = call()
    return result, Cost(time.perf_counter() - started, time.process_time() - cpu)


def run(*command: Any, status: int = 0, watch_memory: bool = False) -> Cost:
    """Run a command that must end with `status`.

    Memory is that of all its processes, and CPU time that of the first alone. Both are sampled five times a second.
    """
    with tempfile.TemporaryFile("w+") as log:
        started, peak, cpu = time.perf_counter(), 0, 0.0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log)
        while watch_memory and process.poll() is None:
            peak, cpu = max(peak, _memory(process)), sum(process.cpu_times()[:2])
            time.sleep(0.2)
        if process.wait() != status:
            log.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} ended with {process.returncode}:\n{log.read()[-3000:]}")
        return Cost(time.perf_counter() - started, cpu, peak)


def _memory(parent: psutil.Process) -> int:
    """Resident bytes of a process and its descendants. Shared pages count once for each, so this errs high."""
    total = 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def write_config(folder: Path, settings: dict[str, Any]) -> Path:
    """A config whose runs go to `out` beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    return folder / "config.yaml"


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, under TMPDIR."""
    with tempfile.TemporaryDirectory(prefix="arimaflow-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def prefect_server() -> Iterator[None]:
    """One server for all the commands run within, so that its start is not in their times."""
    from arimaflow.flows.server import Server

    before = dict(os.environ)
    with Server() as server, server.connected() as api_url:
        os.environ["PREFECT_API_URL"] = api_url
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def chosen(names: Iterable[str], only: list[str] | None) -> list[str]:
    """The names that contain any of `only`, or all of them."""
    names = list(names)
    found = [name for name in names if not only or any(part in name for part in only)]
    if not found:
        sys.exit(f"--only matches none of: {', '.join(names)}")
    return found


def print_table(title: str, rows: Iterable[Row]) -> None:
    """A Markdown table, a row at a time as each is measured, then the command and the hardware."""
    print(f"### {title}\n", flush=True)
    columns: list[str] = []
    for row in rows:
        if not columns:
            columns = list(row)
            print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
        print(f"| {' | '.join(_cell(row.get(column)) for column in columns)} |", flush=True)
    print(f"\n`python -m benchmarks {shlex.join(sys.argv[1:])}` on {_hardware()}.\n", flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, int) or isinstance(value, float) and abs(value) >= 100:
        return f"{value:,.0f}"
    return "" if value is None else f"{value:#.3g}" if isinstance(value, float) else str(value)


def _hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine()
    )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    software = f"Python {platform.python_version()}, numba {version('numba')}"
    return f"{model}, {cores} cores, {psutil.virtual_memory().total / GIB:.0f} GiB; {software}"
