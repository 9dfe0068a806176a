"""Forecasting from earlier origins, through the stages of a real run, with nothing that came after them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from arimaflow.analysis.accuracy import Scorecard
from arimaflow.analysis.baselines import wanted_season
from arimaflow.analysis.hierarchy import Loader, aggregate_settings, build_hierarchy
from arimaflow.analysis.origins import Origin, origins_of
from arimaflow.analysis.reconciliation import reconcile
from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables
from arimaflow.stages.batch import PLAIN, Stages, model_batch
from arimaflow.stages.calibration import Calibration, Evidence, gather_evidence

Map = Callable[..., Iterator]


class Trial(NamedTuple):
    """An origin, and what was known there about the errors of forecasts."""

    origin: Origin
    evidence: Evidence | None


def on_same_origins(settings: Settings, other: Settings) -> Settings:
    """`other`, made to forecast from the origins of `settings` and to be judged by the same yardstick."""
    backtest = settings.backtest.model_copy(update={"season": wanted_season(settings)})
    shared = {"horizon": settings.horizon, "levels": settings.levels, "origin": settings.origin, "backtest": backtest}
    return other.model_copy(update=shared | {"totals": []})


def backtest_evidence(sample: Panel, settings: Settings, map: Map = map) -> list[Trial]:
    """Each origin, oldest first, with the held-out errors that a run there would have calibrated with."""
    origins = origins_of(sample, settings)
    if not any(model.wants(model.calibrate) for model in settings.models):
        return [Trial(origin, None) for origin in origins]
    return [Trial(origin, gather_evidence(origin.cut(sample), settings, map=map)) for origin in origins]


def backtest_batch(panel: Panel, settings: Settings, trials: Sequence[Trial], *, stages: Stages = PLAIN) -> Tables:
    """One batch's `accuracy` and `backtest_forecasts`."""
    card = Scorecard(panel, settings)
    for origin, evidence in trials:
        history = origin.cut(panel)
        card.add(history, _forecast(history, settings, evidence, stages)["forecasts"])
    return card.tables()


def backtest_hierarchy(
    batches: Sequence[Loader],
    settings: Settings,
    trials: Sequence[Trial],
    *,
    stages: Stages = PLAIN,
    map: Map = map,
) -> Iterator[Tables]:
    """The tables of each batch and then of the aggregates, reconciled at every origin. Holds all the forecasts."""
    reconciled = [_reconciled(batches, settings, trial, stages, map) for trial in trials]

    def score(panel: Panel, settings: Settings, forecasts: list[pa.Table]) -> Tables:
        card = Scorecard(panel, settings)
        for trial, table in zip(trials, forecasts, strict=True):
            card.add(trial.origin.cut(panel), table)
        return card.tables()

    for index, load in enumerate(batches):
        yield score(load(), settings, [parts[index] for parts in reconciled])
    sums = [pa.concat_tables(parts[len(batches) :]) for parts in reconciled]
    for panel in build_hierarchy(batches, settings).batches():
        yield score(panel, aggregate_settings(settings), sums)


def _forecast(history: Panel, settings: Settings, evidence: Evidence | None, stages: Stages) -> Tables:
    """`forecasts` and `series`. Series that end at different dates each learn only from errors up to their own."""
    settings = settings.model_copy(update={"incremental": None, "totals": []})
    is_usable = history.problems == ""
    if evidence is None or not is_usable.any():
        parts = [model_batch(history, settings, None, stages=stages)]
    else:
        parts = [
            model_batch(
                history.take(np.flatnonzero(is_usable & (history.origins == origin))),
                settings,
                Calibration.from_evidence(evidence, until=origin),
                stages=stages,
            )
            for origin in np.unique(history.origins[is_usable]).tolist()
        ]
    return {name: pa.concat_tables([part[name] for part in parts]) for name in ("forecasts", "series")}


def _reconciled(
    batches: Sequence[Loader], settings: Settings, trial: Trial, stages: Stages, map: Map
) -> list[pa.Table]:
    """The reconciled forecasts from one origin: a table for each batch, and then the aggregates' tables."""

    def history(load: Loader) -> Panel:
        return trial.origin.cut(load())

    hierarchy = build_hierarchy([partial(history, load) for load in batches], settings)
    parts = [
        *map(lambda load: _forecast(history(load), settings, trial.evidence, stages), batches),
        *map(lambda sums: _forecast(sums, aggregate_settings(settings), trial.evidence, stages), hierarchy.batches()),
    ]
    reconciliation = reconcile(hierarchy, parts, settings)
    return [reconciliation.apply({"forecasts": part["forecasts"]})["forecasts"] for part in parts]
