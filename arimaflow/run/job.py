"""A run that is stored: the steps that a flow takes, in order, while it holds the output."""

import logging
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

from arimaflow.data.config.secrets import without_secrets
from arimaflow.data.errors import HeldError
from arimaflow.data.settings import Settings
from arimaflow.reading import Cluster
from arimaflow.run.cluster import connect, spread
from arimaflow.run.deadline import Deadline
from arimaflow.run.manifest import fingerprint
from arimaflow.run.pipeline import Pipeline, Runner, open_pipeline
from arimaflow.run.sizing import Trim
from arimaflow.store.output import Draft, Output
from arimaflow.store.reader import BACKTESTS, REPORT, StoredRun

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger("arimaflow")


class Job:
    """One config's turn at one output. A step that failed on I/O may be taken again."""

    def __init__(self, settings: Settings, output: Output, started: float) -> None:
        self.settings, self.output, self.started = settings, output, started
        self.resources = ExitStack()

    @cached_property
    def dask(self) -> "Client | None":
        """The cluster, if the run uses one."""
        execution = self.settings.execution
        return self.resources.enter_context(connect(execution)) if execution.runner == "dask" else None

    @cached_property
    def pipeline(self) -> Pipeline:
        """The data, read, with the last published run."""
        cluster = Cluster(str(self.output.scratch), partial(spread, self.dask)) if self.dask else None
        options = {"previous": self.output.latest(), "deadline": Deadline.of(self.settings, self.started)}
        with without_secrets():
            pipeline = self.resources.enter_context(open_pipeline(self.settings, None, cluster, **options))
        pipeline.trim = Trim.of(self.settings, pipeline.source.point_count)
        log.info("Read %s series, %s points", f"{pipeline.source.series_count:,}", f"{pipeline.source.point_count:,}")
        return pipeline

    @cached_property
    def draft(self) -> Draft:
        """Where the run is written: with the finished batches of an earlier attempt at the very same work."""
        pipeline, manifest = self.pipeline, self.pipeline.manifest
        batches = [share.start for share in pipeline.shares]
        key = fingerprint(manifest["fingerprints"], manifest["previous_run"], manifest["versions"], batches)
        draft = self.output.draft(key)
        self.output.check_room(pipeline.trim.stored_bytes(self.settings, pipeline.source) - draft.stored_bytes())
        manifest["run"] = draft.name
        return draft

    def read(self) -> None:
        """Read and fingerprint the input, and load the kernels, unless that is done."""
        _ = self.pipeline.manifest

    def calibrate(self) -> None:
        """Learn the correction of the intervals, or take up a stored one."""
        self.pipeline.calibrate(self.draft.calibration())
        if self.pipeline.calibration:
            self.draft.keep_calibration(self.pipeline.calibration.to_json())

    def forecast(self, runner: Runner) -> StoredRun:
        """Model and store every batch."""
        receipts = self.pipeline.forecast(self.draft.parts, runner)
        self.pipeline.manifest["backtest_run"] = self._matching_backtest()
        return self.draft.assemble(receipts, self.pipeline.manifest)

    def judge(self, run: StoredRun, is_scheduled: bool) -> None:
        """Ask the gate."""
        self.pipeline.judge(run, datetime.now(UTC) if is_scheduled or self.settings.schedule else None)

    def report(self, run: StoredRun) -> None:
        """Write the report."""
        log.info("Writing the report")
        with self.pipeline.watch("report"):
            from arimaflow.report.page import render_report

            run.folder.write(REPORT, render_report(run).encode())

    def publish(self, run: StoredRun) -> None:
        """Finish the run, make it `latest` unless the gate holds it, and prune."""
        run.manifest["timings"] = self.pipeline.watch.rounded()
        run.manifest["seconds"] = round(time.time() - self.started, 3)
        passed = "gate" not in run.manifest or run.manifest["gate"]["passed"]
        self.output.finish(run, publish=passed)
        if passed and self.settings.output.keep != "all":
            try:
                self.output.prune(self.settings.output.keep)
            except OSError as error:
                log.warning("The run is published, but older ones could not be removed: %s", error)

    def backtest(self, runner: Runner) -> StoredRun:
        """Backtest every batch, and store the scores."""
        from arimaflow.run.backtest import backtest

        draft = self.output.draft(key=None)
        self.pipeline.manifest["run"] = draft.name
        return draft.assemble(backtest(self.pipeline, draft.parts, runner), self.pipeline.manifest)

    def _matching_backtest(self) -> str | None:
        """The newest backtest of the same model settings, for the report."""
        model = self.pipeline.manifest["fingerprints"]["model"]
        backtests = Output(self.output.folder / BACKTESTS).runs()
        return max((run.name for run in backtests if run.manifest["fingerprints"]["model"] == model), default=None)


@contextmanager
def open_job(settings: Settings, started: float, is_backtest: bool = False) -> Iterator[Job]:
    """Hold the output for a run, or the output within it that keeps backtests."""
    output = Output.at(settings.output.path)
    job = Job(settings, Output(output.folder / BACKTESTS) if is_backtest else output, started)
    with job.output.locked(), job.resources:
        yield job


def raise_if_held(run: StoredRun) -> None:
    """Say which limits a run broke, and how to publish it anyway."""
    if run.manifest["gate"]["passed"]:
        return
    lines = [
        f"Run {run.name} is held, and `latest` is unchanged.",
        *(f"- {breach['message']}" for breach in run.manifest["gate"]["breaches"]),
        f"Inspect it: {run.folder / REPORT}",
        f"Publish it anyway: {shlex.join(['arimaflow', 'rollback', str(run.output), run.name])}",
    ]
    raise HeldError("\n".join(lines), run.name, run.manifest["gate"]["breaches"])
