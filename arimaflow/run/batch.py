"""The life of one batch: load, model, write. It runs wherever its `Work` is sent."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import pyarrow.compute as pc

from arimaflow.analysis.reconciliation import Reconciliation
from arimaflow.analysis.track_record import TRACK_STATE, update_track_record
from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables
from arimaflow.run.sizing import Trim
from arimaflow.run.workers import wrap_stages
from arimaflow.stages.batch import Stages, model_batch
from arimaflow.stages.calibration import Calibration
from arimaflow.store.parts import Parts, Receipt
from arimaflow.store.reader import TableRange


@dataclass
class Stopwatch:
    """Seconds by stage."""

    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        """Time a block, or decorate a function, less whatever is timed within it."""
        started, nested = time.perf_counter(), sum(self.seconds.values())
        try:
            yield
        finally:
            own = time.perf_counter() - started - (sum(self.seconds.values()) - nested)
            self.add({stage: own})

    def add(self, seconds: dict[str, float]) -> None:
        """Count time that was spent elsewhere."""
        for stage, spent in seconds.items():
            self.seconds[stage] = self.seconds.get(stage, 0.0) + spent

    def rounded(self) -> dict[str, float]:
        """The times, for a manifest."""
        return {stage: round(spent, 3) for stage, spent in self.seconds.items()}


class Computation(Protocol):
    """What is done to a batch."""

    def __call__(self, panel: Panel, stages: Stages, hurried: bool) -> Tables: ...


@dataclass(frozen=True)
class Tracking:
    """Scores the last published forecasts of a batch against its new values."""

    settings: Settings
    previous: dict[str, TableRange]

    def __call__(self, panel: Panel, tables: Tables) -> Tables:
        # A series that is absent tonight keeps its record, with the batch whose range it falls in. The ranges of a
        # hierarchy's batches overlap, so there each takes only its own series.
        own = None if self.settings.hierarchy is None else panel.keys["unique_id"]
        before = {name: self.previous[name].read(own) for name in TRACK_STATE} if self.previous else None
        return tables | update_track_record(panel, tables["forecasts"], self.settings, before)


@dataclass(frozen=True)
class Forecasting:
    """Models a batch."""

    settings: Settings
    calibration: Calibration | None
    state: TableRange | None
    tracking: Tracking | None
    trim: Trim

    def __call__(self, panel: Panel, stages: Stages, hurried: bool) -> Tables:
        previous = {"state": self.state.read(panel.keys["unique_id"])} if self.state else None
        tables = model_batch(panel, self.settings, self.calibration, stages=stages, previous=previous, hurried=hurried)
        return self.trim(self.tracking(panel, tables) if self.tracking else tables)


@dataclass(frozen=True)
class Settling:
    """Reconciles the tables that a batch of a hierarchy has staged."""

    staging: Parts
    receipt: Receipt
    reconciliation: Reconciliation
    tracking: Tracking | None

    def __call__(self, panel: Panel, stages: Stages, hurried: bool) -> Tables:
        tables = self.reconciliation.apply(self.staging.get(self.receipt))
        return self.tracking(panel, tables) if self.tracking else tables


@dataclass(frozen=True)
class Work:
    """One batch's share of a run. Unless the data is in memory, it is small and picklable."""

    index: int
    load: Callable[[], Panel]
    compute: Computation
    parts: Parts
    hurried: bool = False


Step = Callable[[str, Callable], Callable]  # wraps the named step, as a flow does to make it a task


def process(work: Work, stages: Stages, step: Step = lambda _, function: function) -> Receipt:
    """Do one batch, and leave its tables and receipt in its parts."""
    watch = Stopwatch()

    def timed(name: str, function: Callable) -> Callable:
        return step(name, watch(name)(function))

    def write(tables: Tables) -> Receipt:
        with watch("write"):
            spans = work.parts.put(work.index, tables)
        receipt = Receipt(work.index, work.hurried, count_series(tables), watch.seconds, spans)
        work.parts.confirm(receipt)
        return receipt

    panel = timed("load", work.load)()
    with watch("tabulate"):
        tables = work.compute(panel, wrap_stages(stages, timed), work.hurried)
    return step("write", write)(tables)


def count_series(tables: Tables) -> dict[str, int]:
    """Series in all, by `status` and by `update`."""
    if "series" not in tables:
        return {}
    series = tables["series"]
    tallies = (tally for column in ("status", "update") for tally in pc.value_counts(series[column]).to_pylist())
    return {"series": series.num_rows} | {tally["values"]: tally["counts"] for tally in tallies if tally["values"]}
