"""From a source to every batch's tables: the steps that the library and the flow share."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import zip_longest
from queue import SimpleQueue
from typing import Any, Self

from arimaflow.analysis.gate import RunFacts, check_gate
from arimaflow.analysis.hierarchy import aggregate_settings, build_hierarchy
from arimaflow.analysis.reconciliation import reconcile
from arimaflow.analysis.track_record import TRACK_STATE
from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.reading import Cluster, Source
from arimaflow.run.batch import Forecasting, Settling, Stopwatch, Tracking, Work, process
from arimaflow.run.deadline import Deadline
from arimaflow.run.inputs import open_input
from arimaflow.run.manifest import COUNTS, start_manifest
from arimaflow.run.sizing import Trim, batch_size
from arimaflow.run.workers import Workers, compile_kernels, start_workers
from arimaflow.stages.calibration import SAMPLE_SIZE, Calibration, gather_evidence
from arimaflow.store.parts import Parts, Receipt
from arimaflow.store.reader import RunTables, TableRange

log = logging.getLogger("arimaflow")
_SECONDS_BETWEEN_LINES = 10


@dataclass(frozen=True)
class Runner:
    """Whatever runs batches: `submit` takes a Work and gives a future of its Receipt."""

    submit: Callable[[Work], Any]
    threads: int
    depth: int = 1  # batches in flight for each thread

    @classmethod
    def on_threads(cls, workers: Workers) -> Self:
        """The runner that needs no Prefect."""
        return cls(lambda work: workers.threads.submit(process, work, workers.stages), workers.count)

    def spread(self, works: Iterable[Work], finished: Callable[[Receipt], None]) -> list[Receipt]:
        """Run them all. The next one is drawn only when one has finished, which bounds memory."""
        done: SimpleQueue = SimpleQueue()
        running: set[Any] = set()  # Dask forgets a future that nothing refers to
        receipts: list[Receipt] = []

        def collect() -> None:
            future = done.get()
            running.remove(future)
            receipts.append(future.result())
            finished(receipts[-1])

        for work in works:
            running.add(future := self.submit(work))
            future.add_done_callback(done.put)
            if len(running) == self.threads * self.depth:
                collect()
        while running:
            collect()
        return receipts


@dataclass(frozen=True)
class Share:
    """A batch of series, and the range of ids whose past records it carries on."""

    index: int
    load: Callable[[], Panel]
    size: int
    start: str
    stop: str | None


@dataclass(eq=False)
class Pipeline:
    """One pass over a source."""

    settings: Settings
    source: Source
    workers: Workers
    previous: RunTables | None = None
    trim: Trim = Trim()
    deadline: Deadline = field(default_factory=Deadline)
    watch: Stopwatch = field(default_factory=Stopwatch)
    calibration: Calibration | None = None

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The record of the run so far."""
        manifest = start_manifest(self.settings, self.source, self.previous.manifest["run"] if self.previous else None)
        return manifest | {"fitted_tail": self.trim.fitted_tail, "calibration_age": self._calibration_age(manifest)}

    @cached_property
    def shares(self) -> list[Share]:
        """The source's batches. Their ranges meet, and are open at both ends."""
        batches = self.source.batches(batch_size(self.settings, self.source, self.workers.count))
        stops = [batch.first_id for batch in batches[1:]]
        return [
            Share(index, batch.load, batch.size, batch.first_id if index else "", stop)
            for index, (batch, stop) in enumerate(zip_longest(batches, stops))
        ]

    def calibrate(self, stored: str | None = None) -> None:
        """Settle the correction of the intervals: an earlier attempt's, last night's, or a new one."""
        if not any(model.wants(model.calibrate) for model in self.settings.models):
            return
        if self.previous and self.manifest["calibration_age"]:
            stored = self.previous.calibration()
        with self.watch("calibrate"):
            if stored:
                self.calibration = Calibration.from_json(stored)
            elif not self.deadline.is_near():
                log.info("Calibrating the intervals")
                evidence = gather_evidence(self.source.sample(SAMPLE_SIZE), self.settings, map=self.workers.map)
                self.calibration = Calibration.from_evidence(evidence)

    def forecast(self, parts: Parts, runner: Runner) -> list[Receipt]:
        """Model every batch that `parts` does not hold yet. Gives the receipts of all."""
        if self.settings.hierarchy is None:
            receipts = self._model(self.shares, self.settings, parts, runner)
        else:
            receipts = self._model_hierarchy(parts, runner)
        self.manifest["counts"] = {name: sum(receipt.counts.get(name, 0) for receipt in receipts) for name in COUNTS}
        return [*receipts, Receipt(0, spans=parts.put(0, {"repairs": self.source.repairs}))]

    def judge(self, run: RunTables, scheduled_at: datetime | None = None) -> None:
        """Add the gate's verdict, and the timings so far, to the manifest."""
        with self.watch("gate"):
            facts = RunFacts(
                counts=self.manifest["counts"],
                calendar=self.source.calendar,
                period_rows=self.source.period_rows(),
                forecasts=run.dataset("forecasts"),
                previous_counts=self.previous.manifest["counts"] if self.previous else None,
                previous_forecasts=self.previous.dataset("forecasts") if self.previous else None,
                scheduled_at=scheduled_at,
            )
            self.manifest["gate"] = check_gate(self.settings, facts)
        self.manifest["timings"] = self.watch.rounded()

    def _calibration_age(self, manifest: dict[str, Any]) -> int:
        """How many runs ago the calibration was made; 0 if it is to be made now."""
        if not (self.settings.incremental and self.previous and self.previous.calibration()):
            return 0
        if self.previous.manifest["fingerprints"]["model"] != manifest["fingerprints"]["model"]:
            return 0
        return (self.previous.manifest["calibration_age"] + 1) % self.settings.incremental.refit_every

    def _model(self, shares: list[Share], settings: Settings, parts: Parts, runner: Runner) -> list[Receipt]:
        stored = {receipt.index: receipt for receipt in parts.confirmed() if not receipt.hurried}
        receipts = [stored[share.index] for share in shares if share.index in stored]
        waiting = [share for share in shares if share.index not in stored]
        self.manifest["resumed_batches"] = self.manifest.get("resumed_batches", 0) + len(receipts)
        if receipts:
            log.info("Resuming: %d of %d batches are done", len(receipts), len(shares))
        progress = Progress("Modelled", waiting)

        def works() -> Iterator[Work]:
            for position, share in enumerate(waiting):
                state = self._past("state", share) if settings.incremental else None
                tracking = self._tracking(share) if self.settings.hierarchy is None else None
                compute = Forecasting(settings, self.calibration, state, tracking, self.trim)
                hurried = self.deadline.is_near(runner.depth, (len(waiting) - position) / runner.threads)
                yield Work(share.index, share.load, compute, parts, hurried)

        def finished(receipt: Receipt) -> None:
            self.deadline.learn(receipt)
            progress(receipt)

        receipts += runner.spread(works(), finished)
        for receipt in receipts:
            self.watch.add(receipt.seconds)
        return receipts

    def _model_hierarchy(self, parts: Parts, runner: Runner) -> list[Receipt]:
        """Model the leaves and the aggregates aside, then store them reconciled."""
        with self.watch("reconcile"):
            hierarchy = build_hierarchy([share.load for share in self.shares], self.settings)
        sums = [_share_of(index, panel) for index, panel in enumerate(hierarchy.batches(), len(self.shares))]
        staging = parts.staging()
        staged = self._model(sums, aggregate_settings(self.settings), staging, runner)
        staged += self._model(self.shares, self.settings, staging, runner)
        staged.sort(key=lambda receipt: receipt.index)
        with self.watch("reconcile"):
            base = (staging.get(receipt, ["forecasts", "series"]) for receipt in staged)
            reconciliation = reconcile(hierarchy, base, self.settings)

            def works() -> Iterator[Work]:
                first = 0
                for share, receipt in zip([*self.shares, *sums], staged, strict=True):
                    own, first = reconciliation[first : first + share.size], first + share.size
                    yield Work(share.index, share.load, Settling(staging, receipt, own, self._tracking(share)), parts)

            return runner.spread(works(), lambda _: None)

    def _tracking(self, share: Share) -> Tracking | None:
        if not self.settings.track_record.enabled:
            return None
        return Tracking(self.settings, {name: rows for name in TRACK_STATE if (rows := self._past(name, share))})

    def _past(self, name: str, share: Share) -> TableRange | None:
        return (
            self.previous.between(name, share.start, share.stop) if self.previous and self.previous.has(name) else None
        )


@contextmanager
def open_pipeline(
    settings: Settings, data: Any = None, cluster: Cluster | None = None, **options: Any
) -> Iterator[Pipeline]:
    """Read the data, load the kernels and start the workers."""
    watch = Stopwatch()
    with ExitStack() as stack:
        with watch("read"):
            settings, source = stack.enter_context(open_input(settings, data, cluster))
        compile_kernels()
        workers = stack.enter_context(start_workers(settings, source.series_count))
        yield Pipeline(settings, source, workers, watch=watch, **options)


class Progress:
    """Logs how many series are done: each batch for a terminal's bar, and now and then for a log."""

    def __init__(self, title: str, shares: list[Share]) -> None:
        self._title, self._sizes = title, {share.index: share.size for share in shares}
        self._done, self._total, self._told = 0, sum(self._sizes.values()), time.monotonic()
        self._log(logging.DEBUG)

    def __call__(self, receipt: Receipt) -> None:
        self._done += self._sizes[receipt.index]
        is_news = self._done == self._total or time.monotonic() > self._told + _SECONDS_BETWEEN_LINES
        self._told = time.monotonic() if is_news else self._told
        self._log(logging.INFO if is_news else logging.DEBUG)

    def _log(self, level: int) -> None:
        text = f"{self._title} {self._done:,} of {self._total:,} series"
        log.log(level, text, extra={"progress": (self._done, self._total)})


def _share_of(index: int, panel: Panel) -> Share:
    ids = panel.keys["unique_id"].to_pylist()
    return Share(index, lambda: panel, len(panel), min(ids), max(ids) + "\0")
