"""The steps of a backtest, which the library and the flow share."""

from dataclasses import dataclass
from typing import Any

from arimaflow.analysis.backtest import backtest_batch, backtest_evidence, backtest_hierarchy
from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables
from arimaflow.run.batch import Work
from arimaflow.run.pipeline import Pipeline, Progress, Runner
from arimaflow.stages.batch import Stages
from arimaflow.stages.calibration import SAMPLE_SIZE
from arimaflow.store.parts import Parts, Receipt


@dataclass(frozen=True)
class Backtesting:
    """Forecasts a batch from each origin, and scores it."""

    settings: Settings
    evidence: Any

    def __call__(self, panel: Panel, stages: Stages, hurried: bool) -> Tables:
        return backtest_batch(panel, self.settings, self.evidence, stages=stages)


def backtest(pipeline: Pipeline, parts: Parts, runner: Runner) -> list[Receipt]:
    """Leave `accuracy` and `backtest_forecasts` in `parts`."""
    settings, workers, shares = pipeline.settings, pipeline.workers, pipeline.shares
    with pipeline.watch("calibrate"):
        evidence = backtest_evidence(pipeline.source.sample(SAMPLE_SIZE), settings, map=workers.map)
    with pipeline.watch("backtest"):
        if settings.hierarchy is None:
            compute = Backtesting(settings, evidence)
            progress = Progress("Backtested", shares)
            works = (Work(share.index, share.load, compute, parts) for share in shares)
            receipts = runner.spread(works, progress)
        else:
            loads = [share.load for share in shares]
            scored = backtest_hierarchy(loads, settings, evidence, stages=workers.stages, map=workers.threads.map)
            receipts = [Receipt(index, spans=parts.put(index, tables)) for index, tables in enumerate(scored)]
    pipeline.manifest["counts"] = {"series": pipeline.source.series_count}
    pipeline.manifest["timings"] = pipeline.watch.rounded()
    return receipts
