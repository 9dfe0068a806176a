"""The grid that a set of times lies on, despite gaps, strays and jitter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from arimaflow.data import grids
from arimaflow.data.errors import ConfigError
from arimaflow.data.grids import (
    DAY,
    HOUR,
    MINUTE,
    MONTH,
    MONTH_END,
    SECOND,
    WEEK,
    Grid,
    HalfMonths,
    Months,
    Steps,
    Workdays,
)
from arimaflow.data.ragged import Ints

_NEARLY_ALL = 0.9
_MOST = 0.7
_JITTER = 0.2  # of a period
_ROUND_LENGTHS = np.array(
    [1, 1000, 10_000, 100_000, 500_000]
    + [n * unit for unit in (SECOND, MINUTE) for n in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)]
    + [n * HOUR for n in (1, 2, 3, 4, 6, 8, 12)]
)
_OLDER_ALIASES = {"M": "MS", "Q": "QS", "Y": "YS", "A": "YS", "AS": "YS", "H": "h", "T": "min", "S": "s", "d": "D"}
_WORD_ALIASES = {"hourly": "h", "daily": "D", "weekly": "W", "monthly": "MS", "quarterly": "QS", "yearly": "YS"}


@dataclass(frozen=True)
class Spacing:
    """The evidence for a grid."""

    ticks: Ints  # the distinct times, sorted
    weights: Ints  # how many rows each has
    valued: Ints  # those times that have a value
    before: Ints  # pairs of neighbouring times within one series
    after: Ints

    def commonest(self, feature: Ints) -> int:
        """The value of some feature of `ticks` that most rows have."""
        values, which = np.unique(feature, return_inverse=True)
        return int(values[np.bincount(which, self.weights).argmax()])

    def share_on(self, grid: Grid) -> float:
        """The share of rows whose time is a label of the grid."""
        return float(np.average(grid.label(grid.locate(self.ticks)) == self.ticks, weights=self.weights))

    def share_adjacent(self, grid: Grid, nearest: bool) -> float:
        """The share of neighbours that lie one period apart."""
        steps = snap(grid, self.after, nearest) - snap(grid, self.before, nearest)
        return float(np.mean(steps == 1)) if steps.size else 1.0


def named_grid(alias: str) -> Grid:
    """The grid of `input.frequency`."""
    count, unit = re.findall(r"^(\d*)(.*)$", alias.strip(), re.DOTALL)[0]
    try:
        return grids.grid_of(count + (_OLDER_ALIASES.get(unit) or _WORD_ALIASES.get(unit.lower(), unit)))
    except (ValueError, OverflowError):
        raise ConfigError(
            f"`input.frequency`: {alias!r} is not a frequency; "
            "use a pandas alias such as 15min, h, D, B, W, MS, QS or YS"
        ) from None


def snap(grid: Grid, ticks: Ints, nearest: bool) -> Ints:
    """The period that holds each tick, or the one whose label is nearest."""
    positions = grid.locate(ticks)
    if not nearest:
        return positions
    choices = positions[:, None] + np.array([0, -1, 1])
    distances = np.abs(grid.label(choices.ravel()).reshape(choices.shape) - ticks[:, None])
    return choices[np.arange(ticks.size), distances.argmin(axis=1)]


def integer_grid(spacing: Spacing) -> Steps:
    """Integer time may count in steps, such as 0, 5, 10."""
    step = int(np.gcd.reduce(np.diff(spacing.ticks))) if spacing.ticks.size > 2 else 1
    return Steps(step, int(spacing.ticks[0] % step))


def infer_grid(spacing: Spacing) -> Grid | None:
    """The coarsest grid that nearly all times lie on, or else that most steps are about one period of."""
    steps = spacing.after - spacing.before
    usual = np.quantile(steps, 0.25, method="lower")
    for grid in (anchored(candidate, spacing) for candidate in _candidates(steps, usual)):
        if _is_unusual(grid) and (grid.locate(spacing.before) == grid.locate(spacing.after)).any():
            continue  # every second month with one month between is monthly
        if spacing.share_on(grid) >= _NEARLY_ALL and (steps < (1 + _JITTER) * grid.length).any():
            return with_days_off(grid, spacing)
        if np.mean(np.abs(steps / grid.length - 1) <= _JITTER) >= _MOST and not _is_exact(grid, steps):
            return with_days_off(grid, spacing)
    finest = with_days_off(grid, spacing)
    return finest if spacing.share_on(finest) >= _NEARLY_ALL and finest.length * 50 >= usual else None


def anchored(grid: Grid, spacing: Spacing) -> Grid:
    """A grid of the same length, moved to the anchor that most of the times have."""
    if isinstance(grid, Steps) and grid.length % DAY:
        exact = replace(grid, phase=spacing.commonest(spacing.ticks % grid.length))
        return exact if spacing.share_on(exact) >= 0.5 else replace(grid, phase=0)
    clock = spacing.commonest(spacing.ticks % DAY)
    clock = clock if np.average(spacing.ticks % DAY == clock, weights=spacing.weights) >= 0.4 else 0
    if isinstance(grid, Steps):
        return replace(grid, phase=spacing.commonest(spacing.ticks // DAY * DAY % grid.length) + clock)
    choices: list[Grid] = [replace(grid, clock=clock)]
    if isinstance(grid, HalfMonths):
        choices += [HalfMonths(middle, ends, clock) for middle, ends in ((15, False), (16, False), (15, True))]
    if isinstance(grid, Months):
        phase = spacing.commonest(grids.months_of(spacing.ticks) % grid.count)
        day = spacing.commonest(grids.days_of_month(spacing.ticks))
        days = ((1, False), (MONTH_END, False), (1, True), (MONTH_END, True), (day, False))
        choices = [Months(grid.count, phase, day, business, clock) for day, business in days]
    return choices[0] if spacing.share_on(choices[0]) == 1 else max(choices, key=spacing.share_on)


def with_days_off(grid: Grid, spacing: Spacing) -> Grid:
    """Daily times that never fall on some weekdays are working days."""
    if not isinstance(grid, Steps) or grid.length != DAY:
        return grid
    counts = np.bincount(grids.weekdays(np.unique(spacing.valued // DAY) * DAY), minlength=7)
    mask = "".join("1" if count else "0" for count in counts)
    weeks_seen = min(counts[counts > 0], default=0)
    is_business = mask == grids.MONDAY_TO_FRIDAY and counts.sum() >= 8
    return Workdays(mask, grid.phase) if is_business or ("0" in mask and weeks_seen >= 8) else grid


def _candidates(steps: Ints, usual: float) -> Iterator[Grid]:
    """Grids no coarser than the usual step, coarsest first."""
    if usual < (1 - _JITTER) * DAY:
        exact = int(np.quantile(steps, 0.25, method="lower"))
        if exact % SECOND == 0 and np.mean(steps % exact == 0) >= _NEARLY_ALL:
            yield Steps(exact)
        yield from (Steps(int(length)) for length in _ROUND_LENGTHS[usual * (1 + _JITTER) >= _ROUND_LENGTHS][::-1][:6])
        return
    if months := round(usual / MONTH - 0.3):
        yield from map(Months, dict.fromkeys([months, *(count for count in (12, 3, 1) if months % count == 0)]))
    if weeks := round(usual / WEEK - 0.3):
        yield from [HalfMonths()] * (weeks == 2)
        yield from (Steps(count * WEEK) for count in dict.fromkeys([weeks, 1]))
    days = round(usual / DAY)
    if days > 1 and steps.size > 3 and np.mean(np.rint(steps / DAY) % days == 0) >= _NEARLY_ALL:
        yield Steps(days * DAY)
    yield Steps(DAY)


def _is_unusual(grid: Grid) -> bool:
    return grid.length > DAY and grid.length not in (WEEK, MONTH // 2, MONTH, 3 * MONTH, 12 * MONTH)


def _is_exact(grid: Grid, steps: Ints) -> bool:
    """Whether the steps are all of one other length, as four weeks are beside a month."""
    usual = np.median(steps)
    is_other = usual != grid.length and not (isinstance(grid, Months) and usual > 4 * WEEK)
    return is_other and np.mean(steps % usual == 0) >= _NEARLY_ALL
