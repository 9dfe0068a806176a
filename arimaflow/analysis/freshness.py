"""Whether the newest data looks whole and on time, judged by how the input's own rows arrived before."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from dateutil.easter import easter

from arimaflow.data.calendar import Calendar
from arimaflow.data.ragged import Floats, Ints

SEASONS_COMPARED = 8
YEARS_COMPARED = 3
RECENT_PERIODS = 3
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

    def time(self, position: int) -> pd.Timestamp:
        """When a period is dated."""
        return pd.Timestamp(self.calendar.times(np.array([position]))[0].as_py())

    def day(self, position: int) -> np.datetime64:
        """The day on which a period is dated, by the wall clock."""
        return np.datetime64(self.time(position).date())

    def expected_rows(self, season: int) -> float:
        """The rows that the newest period should have, or NaN with no earlier season to go by."""
        week = self._periods_in_week()
        if week > 1:
            return self._usual(self.newest, week) * self._holiday_dip(week)
        return min(self._usual(self.newest, season), self._recent_peak())

    def overdue(self, now: datetime) -> tuple[int, int]:
        """How many periods have finished since the newest, and how many may do so on an ordinary night."""
        zone = self.time(self.newest).tz
        clock = pd.Timestamp(now.astimezone(zone) if zone else now).tz_localize(None)
        first, end = (int(edge[0]) for edge in self.calendar.positions_of_days(np.array([clock.date()], "M8[D]")))
        running = first + int((end - first) * ((clock - clock.normalize()) / timedelta(days=1)))
        grace = max(GRACE_PERIODS, self._periods_in_week() * GRACE_DAYS // 7)
        return max(running - self.newest - 1, 0), grace + self._longest_closure()

    def _periods_in_week(self) -> int:
        """At most 1 where a period is a week or longer, or time is an integer."""
        if self.calendar.frequency is None:
            return 1
        firsts, _ = self.calendar.positions_of_days(self.day(self.newest) - np.array([0, 7]))
        return int(firsts[0] - firsts[1])

    def _longest_closure(self) -> int:
        """The longest run of periods without any row, over the last year and a bit."""
        since, _ = self.calendar.positions_of_days(self.day(self.newest) - np.array([400]))
        return int(np.diff(self.positions[self.positions >= since[0]]).max(initial=1)) - 1

    def _between(self, firsts: Ints, ends: Ints) -> Floats:
        before = np.concatenate(([0.0], np.cumsum(self.rows)))
        return before[np.searchsorted(self.positions, ends)] - before[np.searchsorted(self.positions, firsts)]

    def _recent_peak(self) -> float:
        """Series end one by one, and a year ago says little about how many are left."""
        recent = self.newest - np.arange(1, RECENT_PERIODS + 1)
        return float(self._between(recent, recent + 1).max())

    def _usual(self, position: int, season: int) -> float:
        """The rows of the same period in earlier seasons, scaled by how the panel has grown or shrunk since."""
        earlier = position - season * np.arange(1, SEASONS_COMPARED + 1)
        earlier = earlier[earlier >= self.positions[0]]
        if not earlier.size:
            return np.nan
        rows, window = self._between(earlier, earlier + 1), max(season, RECENT_PERIODS)
        sizes = self._between(earlier - window, earlier)
        comparable = (earlier - window >= self.positions[0]) & (sizes > 0)
        if comparable.any():
            size = self._between(np.array([position - window]), np.array([position]))
            rows = rows[comparable] / sizes[comparable] * size
        # A low quantile: noise must not hold a run, and yet one holiday among them must not blind the check.
        return float(np.quantile(rows, 0.25))

    def _holiday_dip(self, week: int) -> float:
        """The deepest dip on this day in earlier years: by its date, its weekday, or its distance from Easter."""
        today = self.time(self.newest).tz_localize(None).normalize()
        days = []
        for years in range(1, YEARS_COMPARED + 1):
            same_date = today - pd.DateOffset(years=years)
            weekday_before = same_date - timedelta(days=(same_date - today).days % 7)
            days += [same_date, weekday_before, weekday_before + timedelta(weeks=1)]
            if -50 <= (today.date() - easter(today.year)).days <= 60:  # Carnival to Corpus Christi
                days.append(today - (easter(today.year) - easter(today.year - years)))
        firsts, ends = self.calendar.positions_of_days(np.array([today, *days], "M8[D]"))
        anniversaries = (firsts + self.newest - firsts[0])[1:][(ends > firsts)[1:]]
        rows = self._between(anniversaries, anniversaries + 1)
        usual = np.array([self._usual(position, week) for position in anniversaries])
        return float(np.min(rows[usual > 0] / usual[usual > 0], initial=1))
