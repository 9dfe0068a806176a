"""The cores of this machine: threads for batches, and processes for engines that hold the GIL."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from arimaflow.data.settings import Settings
from arimaflow.kernels.compiler import CACHE_FOLDER
from arimaflow.stages.batch import Stages, needs_processes
from arimaflow.stages.warm_up import use_every_kernel, use_testing_kernels

log = logging.getLogger("arimaflow")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Workers:
    """Threads, and the processes to which they hand the stages if the engine needs them."""

    count: int
    threads: Executor
    processes: Any = None  # a loky executor

    @property
    def stages(self) -> Stages:
        """The stages, to be called from any of the threads."""
        if self.processes is None:
            return Stages()
        return wrap_stages(Stages(), lambda _, stage: partial(_call_in, self.processes, stage))

    def map(self, function: Callable, *items: Iterable) -> Iterator:
        """Spread picklable work."""
        return (self.processes or self.threads).map(function, *items)

    def interrupt(self) -> None:
        """End the stages that processes are running, which may take minutes. Those on threads take seconds."""
        if self.processes:
            self.processes.shutdown(kill_workers=True)


def wrap_stages(stages: Stages, wrap: Callable[[str, Callable], Callable]) -> Stages:
    """Each stage replaced by wrap(name, stage)."""
    return Stages(**{each.name: wrap(each.name, getattr(stages, each.name)) for each in fields(stages)})


@contextmanager
def start_workers(settings: Settings, series_count: int) -> Iterator[Workers]:
    """Workers for one run. BLAS gets one thread: more would oversubscribe, and change the rounding."""
    count = max(1, min(settings.execution.worker_count(), series_count))
    with ExitStack() as stack:
        if needs_processes(settings) or settings.hierarchy is not None:  # nothing else calls BLAS
            stack.enter_context(threadpool_limits(1))
        threads = ThreadPoolExecutor(count, "arimaflow")
        stack.callback(threads.shutdown, cancel_futures=True)
        processes = stack.enter_context(_processes(count)) if count > 1 and needs_processes(settings) else None
        yield Workers(count, threads, processes)


def compile_kernels() -> None:
    """Fill the cache of machine code, unless an earlier run has. numba holds the GIL, so two processes do it."""
    done = CACHE_FOLDER / "complete"
    if not done.exists():
        log.warning("Compiling the engine for this machine. That takes about half a minute, once.")
        with _processes(2) as processes:  # the second compiles what the first needs later
            for compiling in [processes.submit(use) for use in (use_every_kernel, use_testing_kernels)]:
                compiling.result()
        done.touch()


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky does not import the caller's script again, so that needs no guard.
    from joblib.externals.loky import ProcessPoolExecutor

    processes = ProcessPoolExecutor(count, initializer=exit_with, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield processes
    finally:
        processes.shutdown(kill_workers=True)


def exit_with(parent: int) -> None:
    """End this process soon after its parent, even if that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call_in(processes: Executor, stage: Callable, *arguments: Any, **keywords: Any) -> Any:
    return processes.submit(stage, *arguments, **keywords).result()
