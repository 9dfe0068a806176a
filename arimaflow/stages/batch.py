"""One batch through the stages."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from arimaflow.data.errors import ArimaflowError
from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables
from arimaflow.stages.calibration import Calibration
from arimaflow.stages.difference import Differenced, difference
from arimaflow.stages.fit import Fitted, fit
from arimaflow.stages.forecast import forecast
from arimaflow.stages.identify import Identified, identify
from arimaflow.stages.memory import Memory, recall
from arimaflow.stages.plan import Plan, check_settings, split_by_segment

__all__ = ["Stages", "check_settings", "model_batch", "needs_processes"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stages:
    """The four modelling stages. A flow passes tasks that wrap them."""

    difference: Callable[[Panel, Plan, Memory], Differenced] = difference
    identify: Callable[[Differenced], Identified] = identify
    fit: Callable[[Identified], Fitted] = fit
    forecast: Callable[[Fitted, Calibration | None], Tables] = forecast


PLAIN = Stages()


def model_batch(
    panel: Panel,
    settings: Settings,
    calibration: Calibration | None,
    *,
    stages: Stages = PLAIN,
    previous: Tables | None = None,
    hurried: bool = False,
) -> Tables:
    """The tables of one batch. `previous` holds last night's `state`; `hurried` asks for the cheapest sound method."""
    state = (previous or {}).get("state")

    def through_stages(group: Panel, plan: Plan) -> Tables:
        differenced = stages.difference(group, plan, recall(group, plan, state))
        return stages.forecast(stages.fit(stages.identify(differenced)), calibration)

    groups = split_by_segment(panel, settings)
    return _merged([_isolating(through_stages, group, replace(plan, hurried=hurried)) for group, plan in groups])


def _isolating(model: Callable[[Panel, Plan], Tables], panel: Panel, plan: Plan) -> Tables:
    """If the stages raise, halve the batch until the series that is to blame stands alone."""
    try:
        return model(panel, plan)
    except (ArimaflowError, BrokenExecutor, MemoryError, OSError):
        raise
    except Exception as error:
        model(panel.take(np.arange(0)), plan)  # if no series at all fails too, none of them is to blame
        if len(panel) == 1:
            log.exception("A series could not be modelled")
            return model(replace(panel, problems=np.array([f"error: {error!r}"], object)), plan)
    return _merged([_isolating(model, panel.take(half), plan) for half in np.array_split(np.arange(len(panel)), 2)])


def _merged(parts: list[Tables]) -> Tables:
    if len(parts) == 1:
        return parts[0]
    return {name: pa.concat_tables(part[name] for part in parts).sort_by("unique_id") for name in parts[0]}


def needs_processes(settings: Settings) -> bool:
    """Whether an engine holds the GIL."""
    return any(model.engine != "native" for model in settings.models)
