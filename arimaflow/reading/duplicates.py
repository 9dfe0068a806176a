"""One value for each series and period, from however many rows the input has for it."""

import numpy as np

from arimaflow.data.grids import HOUR
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.points import Points
from arimaflow.reading.roster import Roster


def one_per_period(points: Points, roster: Roster, settings: InputSettings, end: int) -> Points:
    """Rows that disagree, up to position `end`, cost their series unless the settings say how to combine them."""
    firsts = points.firsts(points.positions)
    if firsts.size == points.series.size:
        return points
    if settings.resample:
        return _resampled(points, roster, settings.resample, settings.duplicates)
    series, positions = points.series[firsts], points.positions[firsts]
    several = np.add.reduceat(~np.isnan(points.values), firsts, dtype=np.int64) > 1
    passed_twice = np.zeros(firsts.size, bool)
    if roster.calendar.feels_clock_changes:
        passed_twice[several] = roster.calendar.clock_changes(positions[several])[1]
        roster.note("periods that the clock passes twice averaged", series[passed_twice], positions[passed_twice])
        several &= ~passed_twice
    if settings.duplicates == "refuse":
        clash = several & points.disagree(firsts)
        roster.note("repeated rows counted once", series[several & ~clash], positions[several & ~clash])
        clash &= positions <= end
        lacks_zone = roster.calendar.frequency and not roster.calendar.zone and roster.calendar.grid.length <= HOUR
        remedy = "`input.timezone` if the clock went back, " * bool(lacks_zone) + "`input.duplicates`"
        for row, period in roster.note("periods with conflicting values", series[clash], positions[clash]).items():
            roster.problems[row] = f"conflict: different values for {period}; correct them, or set {remedy}"
        return points.merged(firsts, "mean")
    roster.note(f"periods with several rows combined by {settings.duplicates}", series[several], positions[several])
    # The two passes of the clock are combined apart, and then averaged.
    is_twice = np.repeat(passed_twice, np.diff(firsts, append=points.series.size))
    points = points.merged(points.firsts(np.where(is_twice, points.ticks, points.positions)), settings.duplicates)
    return points.merged(points.firsts(points.positions), "mean")


def _resampled(points: Points, roster: Roster, how: str, duplicates: str) -> Points:
    """In a log, rows of one instant are separate events, unless `duplicates` says otherwise."""
    count = np.count_nonzero(~np.isnan(points.values))
    roster.repairs.add(f"rows combined by {how} into periods", "`input.resample`", count)
    if duplicates != "refuse":
        points = points.merged(points.firsts(points.ticks), duplicates)
    return points.merged(points.firsts(points.positions), how)
