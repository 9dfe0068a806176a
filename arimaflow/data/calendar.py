"""Positions on a regular grid of time, and the times that they stand for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.grids import DAY, HOUR, MINUTE, WEEK, YEAR, Grid, Steps, Workdays, grid_of
from arimaflow.data.ragged import Flags, Ints


@dataclass(frozen=True)
class Calendar:
    """A grid on which position n + 1 is one period after position n, by the wall clock.

    A position depends on the date and the frequency alone, not on the data's range, so it means the same every night.
    """

    frequency: str | None = None  # a pandas alias; None for integer time
    anchored: Grid | None = None  # the grid, where the alias does not say it all: the 15th of each month, or 09:30
    dtype: pa.DataType | None = None  # of `ds`; by default int64, or timestamps without a zone
    zone: str | None = None  # whose wall clock the grid follows

    @cached_property
    def grid(self) -> Grid:
        """The arithmetic of the periods."""
        return self.anchored or (grid_of(self.frequency) if self.frequency else Steps())

    @property
    def seasons(self) -> tuple[float, ...]:
        """The seasons that this frequency suggests, in periods, shortest first: (7, 365.25) for days. May be empty."""
        if self.frequency is None:
            return ()
        if isinstance(self.grid, Workdays):
            days = self.grid.mask.count("1")
            return days, round(days * YEAR / WEEK, 1)
        length = self.grid.length
        if length < DAY:
            cycles = (MINUTE, HOUR) if length < MINUTE else (HOUR, DAY) if length < 5 * MINUTE else (DAY, WEEK)
        else:
            cycles = (WEEK, YEAR)
        periods = [cycle / length for cycle in cycles if cycle >= 2 * length and (length <= DAY or cycle == YEAR)]
        return tuple(int(period) if period.is_integer() else period for period in periods)

    def times(self, positions: Ints) -> pa.Array:
        """The `ds` of each position, in the input's type, anchor and time zone."""
        if self.frequency is None:
            return pa.array(self.grid.label(positions))
        if positions.size and np.ptp(positions) < positions.size // 2:  # a panel repeats the same few dates
            low = positions.min()
            return self.times(np.arange(low, positions.max() + 1)).take(positions - low)
        return self._typed(instants_of(self.grid.label(positions), self.zone))

    def future(self, origins: Ints, horizon: int) -> tuple[Ints, pa.Array]:
        """The next `horizon` instants after each origin: how many positions ahead each lies, and its `ds`.

        The first is (origins, horizon) and counts 1, 2, 3, except that a clock change skips or repeats a position.
        The second is flat, origin by origin.
        """
        ahead = np.broadcast_to(np.arange(1, horizon + 1), (origins.size, horizon))
        if not self.feels_clock_changes:
            return ahead, self.times((origins[:, None] + ahead).ravel())
        distinct, rows = np.unique(origins, return_inverse=True)
        instants = instants_of(self.grid.label(distinct), self.zone)[:, None] + ahead[:1] * self.grid.length
        positions = self.grid.locate(wall_clock(instants.ravel(), self.zone)).reshape(instants.shape)
        return np.maximum(positions - distinct[:, None], 1)[rows], self._typed(instants[rows].ravel())

    def reach(self, horizon: int) -> int:
        """The most positions that `horizon` instants can span."""
        return horizon + (HOUR // self.grid.length if self.feels_clock_changes else 0)

    def positions_of_days(self, days: np.ndarray) -> tuple[Ints, Ints]:
        """For each datetime64[D], the first position whose period overlaps that day, and one past the last."""
        if self.frequency is None:
            raise TypeError("integer time has no days")
        midnights = days.astype("M8[D]").astype(np.int64) * DAY
        stops = self.grid.locate(midnights + DAY - 1) + 1
        if isinstance(self.grid, Workdays):  # a day off overlaps nothing
            return self.grid.locate(midnights - 1) + 1, stops
        return self.grid.locate(midnights), stops

    def is_day_off(self, ticks: Ints) -> Flags:
        """Which times fall on a day that a calendar of working days leaves out."""
        if not isinstance(self.grid, Workdays):
            return np.zeros(ticks.size, bool)
        return self.grid.label(self.grid.locate(ticks)) // DAY != ticks // DAY

    @property
    def feels_clock_changes(self) -> bool:
        """Whether daylight saving can skip or repeat whole periods."""
        return self.zone is not None and HOUR % self.grid.length == 0

    def clock_changes(self, positions: Ints) -> tuple[Flags, Flags]:
        """Which positions the wall clock skips, and which it passes twice."""
        ticks = self.grid.label(positions)
        first, last = (instants_of(ticks, self.zone, ambiguous) for ambiguous in ("earliest", "latest"))
        return wall_clock(first, self.zone) != ticks, first != last

    def name(self, position: int) -> str:
        """One position's time, for a message."""
        return str(self.times(np.array([position]))[0].as_py()).removesuffix(" 00:00:00")

    def _typed(self, instants: Ints) -> pa.Array:
        return pa.array(instants, pa.timestamp("us")).cast(self.dtype or pa.timestamp("us"), safe=False)


def wall_clock(instants: Ints, zone: str | None) -> Ints:
    """What a clock in `zone` shows at each UTC tick."""
    if zone is None:
        return instants
    return pc.local_timestamp(pa.array(instants, pa.timestamp("us", zone))).cast(pa.int64()).to_numpy()


def instants_of(ticks: Ints, zone: str | None, ambiguous: str = "earliest") -> Ints:
    """The UTC tick at which a clock in `zone` shows each time. A skipped time gives the instant of the change."""
    if zone is None:
        return ticks
    local = pa.array(ticks, pa.timestamp("us"))
    return pc.assume_timezone(local, zone, ambiguous=ambiguous, nonexistent="latest").cast(pa.int64()).to_numpy()
