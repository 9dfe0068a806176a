"""When a series counts as ended."""

from arimaflow.data.calendar import Calendar
from arimaflow.data.grids import DAY, MONTH, WEEK, YEAR

STALE = "stale"
STALE_PROBLEM = "stale: it ended long before the origin"
_INTEGER_PERIODS = 12


def stale_after(calendar: Calendar, setting: int | str = "auto") -> int:
    """The most periods that a live series may go without a value. `setting` is `input.stale_after`."""
    if isinstance(setting, int):
        return setting
    if calendar.frequency is None:
        return _INTEGER_PERIODS
    length = calendar.grid.length
    wait = WEEK if length < DAY else 4 * WEEK if length < WEEK else 3 * MONTH if length < MONTH else YEAR // 2
    return max(wait // length, 3)
