"""How a run is executed, scheduled and stored."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from arimaflow.data.settings.base import Auto, Section

_DURATION_PART = r"(\d+(?:\.\d+)?) *(h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) *"
_SECONDS = {"h": 3600, "m": 60, "s": 1}

OptionalTable = Literal["stationarity", "correlations", "models", "coefficients", "fitted", "components"]


class ExecutionSettings(Section):
    """How the work is spread."""

    workers: Auto | Annotated[int, Field(ge=1, le=1024)] = "auto"
    """Batches in parallel. `auto`: the cores that this process may use, within a container's limit."""
    runner: Literal["threads", "dask"] = "threads"
    """What runs the batches of a command or flow. `dask` needs the `dask` extra."""
    scheduler: str | None = None
    """The address of a Dask scheduler, such as `tcp://10.0.0.5:8786`. By default, a cluster on this machine."""
    batch_size: Auto | PositiveInt = "auto"
    """The most series in a batch. It changes no result."""
    deadline: PositiveFloat | time | None = None
    """When to have published: a duration such as `45m` or `1h30m`, seconds, or a time of day such as `06:00`."""

    def worker_count(self) -> int:
        """`workers`, with `auto` resolved within CPU affinity and a container's quota."""
        if self.workers != "auto":
            return self.workers
        from joblib import cpu_count

        return cpu_count()

    @field_validator("deadline", mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if isinstance(given, timedelta):
            return given.total_seconds()
        if not isinstance(given, str) or re.fullmatch(r"[\d.]+", given):
            return given
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", given):
            return time.fromisoformat(given if given[2] == ":" else f"0{given}")
        if re.fullmatch(f"(?:{_DURATION_PART})+", given):
            return sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_DURATION_PART, given))
        raise ValueError("write a duration such as `45m` or `1h30m`, or a time of day such as `06:00`")


class OutputSettings(Section):
    """Where runs are published."""

    path: Annotated[str, Field(min_length=1)] = "out"
    """A folder, or an object storage URL such as `s3://bucket/forecasts`."""
    keep: Literal["all"] | PositiveInt = "all"
    """How many of the newest runs to keep. `latest` is always kept, and so is anything arimaflow did not write."""
    tables: Literal["auto", "all"] | list[OptionalTable] = "auto"
    """`all`, or the optional tables to write. `auto`: all, but a large run keeps only the recent part of `fitted`."""
    webhook: str | None = None
    """A URL that gets a JSON POST when a run fails or is held."""

    @field_validator("webhook")
    @classmethod
    def _is_http(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("http://", "https://")):
            raise ValueError("write a URL that starts with https:// or http://")
        return url


class ScheduleSettings(Section):
    """When `arimaflow serve` runs the config."""

    cron: str
    """A cron expression, such as `0 2 * * *` for 02:00 every day."""
    timezone: str = "UTC"
    """The time zone in which `cron`, and a `deadline` given as a time of day, are read."""

    @field_validator("cron")
    @classmethod
    def _fires(cls, cron: str) -> str:
        try:
            next(CronSim(cron, datetime.now()))
        except (CronSimError, StopIteration):
            raise ValueError('write minute, hour, day, month and weekday, such as "0 2 * * *"') from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("write the name of a time zone, such as Europe/Berlin or UTC") from None
        return name

    def next_run(self) -> datetime:
        """When the schedule fires next."""
        return next(CronSim(self.cron, datetime.now(ZoneInfo(self.timezone))))
