"""Regular grids of time. A tick is a microsecond since 1970 on the wall clock, or a unit of integer time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arimaflow.data.ragged import Ints

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365 * DAY + 6 * HOUR
MONTH = YEAR // 12
FIRST_MONDAY = 4 * DAY
WEEKDAY_NAMES = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
MONTH_END = 31
MONDAY_TO_FRIDAY = "1111100"


@dataclass(frozen=True)
class Steps:
    """Periods of one length, from integer time to weeks."""

    length: int = 1
    phase: int = 0  # a tick that labels a period

    @property
    def alias(self) -> str:
        if self.length % WEEK == 0:
            return _times(self.length // WEEK, f"W-{WEEKDAY_NAMES[weekdays(self.phase)]}")
        units = ((DAY, "D"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s"), (1000, "ms"), (1, "us"))
        return next(_times(self.length // size, name) for size, name in units if self.length % size == 0)

    def locate(self, ticks: Ints) -> Ints:
        """The period that holds each tick. Monday labels the week that it starts; other days, the week they end."""
        lead = self.phase % DAY if self.length % DAY == 0 else 0
        if self.length % WEEK == 0 and weekdays(self.phase) != 0:
            lead += self.length - DAY
        return (ticks - self.phase + lead) // self.length

    def label(self, positions: Ints) -> Ints:
        """The tick by which each period is known."""
        return positions * self.length + self.phase


@dataclass(frozen=True)
class Workdays:
    """Some days of each week. A day off belongs to the working day before it."""

    mask: str = MONDAY_TO_FRIDAY
    clock: int = 0  # the time of day of every label

    @property
    def length(self) -> int:
        return WEEK // self.mask.count("1")

    @property
    def alias(self) -> str:
        return "B" if self.mask == MONDAY_TO_FRIDAY else "C"

    def locate(self, ticks: Ints) -> Ints:
        weeks, day = np.divmod((ticks - FIRST_MONDAY) // DAY, 7)
        worked = np.cumsum([int(flag) for flag in self.mask])
        return weeks * worked[-1] + worked[day] - 1

    def label(self, positions: Ints) -> Ints:
        days = np.flatnonzero([int(flag) for flag in self.mask])
        weeks, nth = np.divmod(positions, days.size)
        return FIRST_MONDAY + weeks * WEEK + days[nth] * DAY + self.clock


@dataclass(frozen=True)
class Months:
    """Periods of whole months."""

    count: int = 1
    phase: int = 0  # a month that labels a period, from 0 for January 1970
    day: int = 1  # of the label; shorter months use their last
    business: bool = False  # a label on a weekend moves to the nearest weekday of its month
    clock: int = 0

    @property
    def length(self) -> int:
        return self.count * MONTH

    @property
    def alias(self) -> str:
        size, unit = next((size, unit) for size, unit in ((12, "Y"), (3, "Q"), (1, "M")) if self.count % size == 0)
        ends = self.day == MONTH_END
        name = "B" * self.business + unit + ("E" if ends else "S")
        month = self.phase % size + (12 - size if ends else 0)
        return _times(self.count // size, name if size == 1 else f"{name}-{MONTH_NAMES[month]}")

    def locate(self, ticks: Ints) -> Ints:
        labels_last_month = self.day == MONTH_END or self.phase % 3 == 2 and self.count == 3
        return (months_of(ticks) - self.phase + labels_last_month * (self.count - 1)) // self.count

    def label(self, positions: Ints) -> Ints:
        days = _day_of(positions * self.count + self.phase, self.day)
        if self.business:
            days = np.busday_offset(days, 0, roll="backward" if self.day == MONTH_END else "forward")
        return days.astype(np.int64) * DAY + self.clock


@dataclass(frozen=True)
class HalfMonths:
    """Two periods a month: from the 1st and from `middle`, or up to `middle` and up to the month's end."""

    middle: int = 15
    ends: bool = False
    clock: int = 0
    length = MONTH // 2

    @property
    def alias(self) -> str:
        return f"SM{'E' if self.ends else 'S'}-{self.middle}"

    def locate(self, ticks: Ints) -> Ints:
        return 2 * months_of(ticks) + (days_of_month(ticks) >= self.middle + self.ends)

    def label(self, positions: Ints) -> Ints:
        days = np.array((self.middle, MONTH_END) if self.ends else (1, self.middle))
        return _day_of(positions // 2, days[positions % 2]).astype(np.int64) * DAY + self.clock


Grid = Steps | Workdays | Months | HalfMonths


def grid_of(alias: str) -> Grid:
    """The grid that a pandas alias names. Raises ValueError for any other text."""
    from pandas.tseries import offsets
    from pandas.tseries.frequencies import to_offset

    offset = to_offset(alias)
    name = type(offset).__name__
    ends = name.endswith("End")
    if offset.n < 1:
        raise ValueError(alias)
    if isinstance(offset, offsets.Day):
        return Steps(offset.n * DAY)
    if isinstance(offset, offsets.Tick) and offset.nanos >= 1000:
        return Steps(offset.nanos // 1000)
    if isinstance(offset, offsets.Week):
        return Steps(offset.n * WEEK, (FIRST_MONDAY + offset.weekday * DAY) % WEEK)
    if name in ("BusinessDay", "CustomBusinessDay") and offset.n == 1:
        return Workdays()
    if name.startswith("SemiMonth") and offset.n == 1:
        return HalfMonths(offset.day_of_month, ends)
    for unit, size in (("Month", 1), ("Quarter", 3), ("HalfYear", 6), ("Year", 12)):
        if name.removeprefix("Business").removeprefix("B") in (f"{unit}Begin", f"{unit}End"):
            month = getattr(offset, "startingMonth", getattr(offset, "month", 12 if ends else 1))
            count = offset.n * size
            return Months(count, (month - 1) % count, MONTH_END if ends else 1, name.startswith("B"))
    raise ValueError(alias)


def weekdays(ticks: Any) -> Any:
    """0 for Monday."""
    return (ticks - FIRST_MONDAY) // DAY % 7


def months_of(ticks: Ints) -> Ints:
    """0 for January 1970."""
    return ticks.astype("M8[us]").astype("M8[M]").astype(np.int64)


def days_of_month(ticks: Ints) -> Ints:
    """From 1."""
    return ticks // DAY - _day_of(months_of(ticks), 1).astype(np.int64) + 1


def _day_of(months: Ints, day: Ints | int) -> np.ndarray:
    first, following = (month.astype("M8[M]").astype("M8[D]") for month in (months, months + 1))
    return np.minimum(first + (day - 1), following - 1)


def _times(count: int, unit: str) -> str:
    return unit if count == 1 else f"{count}{unit}"
