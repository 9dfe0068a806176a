"""When to hurry, so that a run publishes on time."""

import math
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from datetime import time as time_of_day
from zoneinfo import ZoneInfo

from arimaflow.data.settings import Settings
from arimaflow.store.parts import Receipt

_FINISHING_SECONDS, _FINISHING_SHARE = 3.0, 0.05  # kept for the gate, the report and publishing
_HURRIED_SHARE = 0.25  # of a full batch's time, until a hurried batch has been timed


@dataclass
class Deadline:
    """Decides, batch by batch, whether there is time for the full method."""

    due: float = math.inf  # when the last batch must be done, as a timestamp
    _seconds: dict[bool, float] = field(default_factory=dict)  # of a recent batch, by whether it was hurried

    @classmethod
    def of(cls, settings: Settings, started: float) -> "Deadline":
        """The deadline of a run that started at this timestamp."""
        given = settings.execution.deadline
        if given is None:
            return cls()
        allowed = _seconds_until(given, settings, started) if isinstance(given, time_of_day) else given
        return cls(started + allowed * (1 - _FINISHING_SHARE) - _FINISHING_SECONDS)

    def learn(self, receipt: Receipt) -> None:
        """Note how long a batch took. Slow batches are remembered for longer than quick ones."""
        seconds = sum(receipt.seconds.values())
        self._seconds[receipt.hurried] = max(seconds, 0.7 * self._seconds.get(receipt.hurried, 0) + 0.3 * seconds)

    def is_near(self, full_batches: int = 0, batches_left: float = 0) -> bool:
        """Whether a thread that did this many more batches in full would lack the time to hurry through its rest."""
        full = self._seconds.get(False, 0.0)
        hurried = self._seconds.get(True, _HURRIED_SHARE * full)
        return time.time() + full * full_batches + 1.2 * hurried * batches_left >= self.due


def _seconds_until(clock: time_of_day, settings: Settings, started: float) -> float:
    zone = ZoneInfo(settings.schedule.timezone) if settings.schedule else None
    today = datetime.combine(datetime.fromtimestamp(started, zone).date(), clock, zone)
    return (today if today.timestamp() > started else today + timedelta(days=1)).timestamp() - started
