"""How a run is executed, scheduled and stored."""

from typing import Literal

from pydantic import PositiveInt

from arimaflow.data.settings.base import Auto, Section


class ExecutionSettings(Section):
    """How the work is spread."""

    workers: Auto | PositiveInt = "auto"
    """Batches in parallel. `auto`: the cores that this process may use."""
    runner: Literal["threads", "dask"] = "threads"
    """What runs the batches."""
    batch_size: Auto | PositiveInt = "auto"
    """Series in a batch."""


class OutputSettings(Section):
    """Where runs are published."""

    path: str = "out"
    """A folder or an object storage URL."""


class ScheduleSettings(Section):
    """When `arimaflow serve` runs the config."""

    cron: str
    """A cron expression."""
    timezone: str = "UTC"
    """The time zone in which `cron` is read."""
