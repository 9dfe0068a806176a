"""A task for each batch, which calls a task for each of its steps."""

from collections.abc import Callable
from functools import partial
from typing import Any

from arimaflow.run.batch import Work, process
from arimaflow.stages.batch import Stages
from arimaflow.store.parts import Receipt
from arimaflow.tasks.kinds import io_task, pure_task


def _invoke(call: Callable[[], Any]) -> Any:
    return call()


# Each takes its step with the arguments already bound, because Prefect would walk them, array by array.
# Batches are not chained through futures either, since that keeps every stage's result alive.
STEPS = {
    "load": io_task(_invoke, name="load", description="Load one batch of series."),
    "difference": pure_task(_invoke, name="difference", description="Test for unit roots, and difference."),
    "identify": pure_task(_invoke, name="identify", description="Read starting orders off the ACF and PACF."),
    "fit": pure_task(_invoke, name="fit", description="Search the orders, and estimate the models."),
    "forecast": pure_task(_invoke, name="forecast", description="Forecast, with intervals."),
    "write": io_task(_invoke, name="write", description="Store the batch's tables."),
}


@pure_task(name="batch", task_run_name="batch-{number}")
def batch(number: int, call: Callable[[], Receipt]) -> Receipt:
    """Take one batch of series from loading to writing."""
    return call()


def batch_parameters(work: Work, stages: Stages) -> dict[str, Any]:
    """What to submit `batch` with."""
    return {"number": work.index, "call": partial(process, work, stages, _as_task)}


def _as_task(name: str, step: Callable) -> Callable:
    return lambda *arguments, **keywords: STEPS[name](partial(step, *arguments, **keywords))
