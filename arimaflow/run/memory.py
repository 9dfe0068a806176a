"""Runs that stay in memory, for the library."""

import os
import time
from typing import Any

from arimaflow.data.config import merged
from arimaflow.data.config.secrets import redact
from arimaflow.data.settings import Settings
from arimaflow.run.deadline import Deadline
from arimaflow.run.pipeline import Runner, open_pipeline
from arimaflow.store.output import Output
from arimaflow.store.parts import MemoryParts, Receipt
from arimaflow.store.reader import REPORT, MemoryRun, RunTables, StoredRun


def forecast_in_memory(settings: Settings, data: Any, previous: RunTables | None) -> MemoryRun:
    """Forecast every series of the data."""
    deadline = Deadline.of(settings, time.time())
    with open_pipeline(settings, data, previous=previous, deadline=deadline) as pipeline:
        parts = MemoryParts()
        pipeline.calibrate()
        pipeline.forecast(parts, Runner.on_threads(pipeline.workers))
        calibration = pipeline.calibration.to_json() if pipeline.calibration else None
        run = MemoryRun(parts.joined(), pipeline.manifest, previous, calibration)
        pipeline.judge(run)
    return run


def backtest_in_memory(settings: Settings, data: Any) -> MemoryRun:
    """Backtest every series of the data."""
    from arimaflow.run.backtest import backtest

    with open_pipeline(settings, data) as pipeline:
        parts = MemoryParts()
        backtest(pipeline, parts, Runner.on_threads(pipeline.workers))
        return MemoryRun(parts.joined(), pipeline.manifest)


def publish(run: RunTables, location: str | os.PathLike[str]) -> StoredRun:
    """Store a run with its report, and make it `latest`."""
    from arimaflow.report.page import render_report

    output = Output.at(location)
    with output.locked():
        draft = output.draft(key=None)
        spans = draft.parts.put(0, {name: run.read(name) for name in run.names()})
        if calibration := run.calibration():
            draft.keep_calibration(calibration)
        identity: dict[str, Any] = {"run": draft.name, "previous_run": output.latest_name(), "backtest_run": None}
        identity["config"] = merged(run.manifest["config"], {"output": {"path": redact(str(output.folder))}})
        stored = draft.assemble([Receipt(0, spans=spans)], run.manifest | identity)
        stored.folder.write(REPORT, render_report(stored).encode())
        output.finish(stored, publish=True)
    return stored
