"""Whether the newest data looks whole and on time, judged by how the input's own rows arrived before."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np
import pandas as pd
from dateutil.easter import easter
from dateutil.relativedelta import relativedelta, weekdays

from arimaflow.data.calendar import Calendar
from arimaflow.data.ragged import Floats, Ints

SEASONS_COMPARED = 8
YEARS_COMPARED = 3
RECENT_PERIODS = 3
RAGGED_SHARE = 0.8
GRACE_PERIODS = 2
GRACE_DAYS = 2


@dataclass(frozen=True, eq=False)
class Arrivals:
    """The input's rows in each period that has any."""

    calendar: Calendar
    positions: Ints  # ascending
    rows: Ints

    @property
    def newest(self) -> int:
        """The newest position with a value."""
        return int(self.positions[-1])

    @property
    def is_ragged(self) -> bool:
        """Whether many series have already ended, each at its own time, in data too slow to have a daily feed."""
        return self.periods_in_week <= 1 and self._recent_peak() < RAGGED_SHARE * self.rows.max()

    def time(self, position: int) -> pd.Timestamp:
        """When a period is dated."""
        return pd.Timestamp(self.calendar.times(np.array([position]))[0].as_py())

    def day(self, position: int) -> np.datetime64:
        """The day on which a period is dated, by the wall clock."""
        return np.datetime64(self.time(position).date())

    def expected_rows(self, season: int) -> float:
        """The rows that the newest period should have, or NaN with no earlier season to go by."""
        week = self.periods_in_week
        if week > 1:
            return self._usual(self.newest, week) * min(self._holiday_dip(week), 1)
        # Series end one by one, so a year ago says little about how many are left.
        return min(self._usual(self.newest, season), self._recent_peak())

    def overdue(self, now: datetime) -> tuple[int, int]:
        """How many periods have finished since the newest, and how many may do so on an ordinary night."""
        zone = self.time(self.newest).tz
        clock = pd.Timestamp(now.astimezone(zone) if zone else now).tz_localize(None)
        first, end = (int(edge[0]) for edge in self.calendar.positions_of_days(np.array([clock.date()], "M8[D]")))
        running = first + int((end - first) * ((clock - clock.normalize()) / timedelta(days=1)))
        grace = max(GRACE_PERIODS, self.periods_in_week * GRACE_DAYS // 7)
        return max(running - self.newest - 1, 0), grace + self._longest_closure()

    @cached_property
    def periods_in_week(self) -> int:
        """At most 1 where a period is a week or longer, or time is an integer."""
        if self.calendar.frequency is None:
            return 1
        firsts, _ = self.calendar.positions_of_days(self.day(self.newest) - np.array([0, 7]))
        return int(firsts[0] - firsts[1])

    def _longest_closure(self) -> int:
        """The longest run of periods without any row, over the last year and a bit."""
        since, _ = self.calendar.positions_of_days(self.day(self.newest) - np.array([400]))
        return int(np.diff(self.positions[self.positions >= since[0]]).max(initial=1)) - 1

    def _recent_peak(self) -> float:
        return float(self._peaks(self.positions[-1:], RECENT_PERIODS)[0])

    def _rows_at(self, positions: Ints) -> Floats:
        return self._peaks(positions + 1, 1)

    def _peaks(self, ends: Ints, window: int) -> Floats:
        """The most rows of any period in the window before each end: the size of the panel, whatever was closed."""
        edges = np.searchsorted(self.positions, [ends - window, ends]).T
        return np.array([self.rows[first:end].max(initial=0) for first, end in edges], np.float64)

    def _usual(self, position: int, season: int) -> float:
        """The rows of the same period in earlier seasons, scaled by how the panel has grown or shrunk since."""
        earlier = position - season * np.arange(1, SEASONS_COMPARED + 1)
        earlier = earlier[earlier >= self.positions[0]]
        if not earlier.size:
            return np.nan
        rows, window = self._rows_at(earlier), max(season, RECENT_PERIODS)
        sizes = self._peaks(earlier, window)
        comparable = (earlier - window >= self.positions[0]) & (sizes > 0)
        if comparable.any():
            rows = rows[comparable] / sizes[comparable] * self._peaks(np.array([position]), window)
        # A low quantile: noise must not hold a run, and yet one holiday among them must not blind the check.
        return float(np.quantile(rows, 0.25))

    def _holiday_dip(self, week: int) -> float:
        """The share of its usual rows that this day had, if by some rule it dipped in every earlier year."""
        today = self.time(self.newest).date()
        return min(self._dip_on(today, days, week) for days in _anniversaries(today))

    def _dip_on(self, today: date, days: list[date], week: int) -> float:
        firsts, ends = self.calendar.positions_of_days(np.array([today, *days], "M8[D]"))
        positions = (firsts + self.newest - firsts[0])[1:][(ends > firsts)[1:]]
        usual = np.array([self._usual(position, week) for position in positions])
        # A holiday that fell on a quiet day, such as a Sunday, left no trace.
        is_telling = usual > self._peaks(positions, week) / 2
        dips = self._rows_at(positions)[is_telling] / usual[is_telling]
        return float(dips.max()) if dips.size else 1.0


def _anniversaries(today: date) -> list[list[date]]:
    """This day in earlier years: by its date, as the nth or nth last weekday of its month, and from Easter."""
    weekday = weekdays[today.weekday()]
    days_left = (today + relativedelta(day=31) - today).days
    rules = (
        relativedelta(),
        relativedelta(day=1, weekday=weekday((today.day - 1) // 7 + 1)),
        relativedelta(day=31, weekday=weekday(-(days_left // 7) - 1)),
    )
    earlier = [today - relativedelta(years=years) for years in range(1, YEARS_COMPARED + 1) if years < today.year]
    from_easter = [easter(day.year) + (today - easter(today.year)) for day in earlier]
    return [*([day + rule for day in earlier] for rule in rules), from_easter]
