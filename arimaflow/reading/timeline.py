"""The calendar of an input, and the position on it of every time code."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time

import numpy as np
import pyarrow as pa

from arimaflow.data.calendar import Calendar, wall_clock
from arimaflow.data.errors import ConfigError, InputError
from arimaflow.data.grids import DAY, HOUR, WEEK, YEAR, Grid, Months, Steps, Workdays
from arimaflow.data.ragged import Flags, Ints
from arimaflow.data.settings.input import InputSettings, Moment
from arimaflow.reading import frequency
from arimaflow.reading.dates import Grain
from arimaflow.reading.frequency import Spacing
from arimaflow.reading.grouping import Block
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.rows import RowReader
from arimaflow.reading.times import Times, read_times
from arimaflow.reading.undated import check_undated

NOWHERE = np.iinfo(np.int64).min  # the position of a row that has no usable time
_SAMPLE_ROWS = 20_000
_GRAINS: dict[Grain, Grid] = {
    Grain.WEEK: Steps(WEEK),
    Grain.MONTH: Months(1),
    Grain.QUARTER: Months(3),
    Grain.HALF: Months(6),
    Grain.YEAR: Months(12),
}


@dataclass(frozen=True)
class Timeline:
    """Arrays are indexed by time code."""

    calendar: Calendar
    date_format: str
    positions: Ints
    ticks: Ints  # to tell rows of one period apart, and to order them
    wild: Flags  # so far from all other times that it must be a slip
    clutter: Flags  # of a total, a note or a repeated header
    latest: int | None  # the newest finished period with a value


def build_timeline(reader: RowReader, first_rows: Block, settings: InputSettings, repairs: Repairs) -> Timeline:
    """Decide what the times mean, from all the distinct ones and from the steps within the first series."""
    cells, (rows, values) = reader.times.cells, reader.tally
    times = read_times(cells, reader.layout.time_name, reader.layout.date_format(settings), settings.timezone)
    check_undated(reader, cells, times, rows, values)
    wild = times.valid & _is_wild(times, times.valid & (values > 0))
    rows, values = (np.where(times.valid & ~wild, counts, 0) for counts in (rows, values))

    def spacing_in(zone: str | None) -> Spacing:
        return _spacing(_clock_of(times, zone), rows, values, first_rows)

    spacing = spacing_in(times.zone)
    calendar = _calendar_for(times, spacing, settings, reader)
    if times.zone and not settings.resample and _keeps_to_utc(calendar, spacing, spacing_in(None)):
        spacing = spacing_in(None)
        calendar = replace(_calendar_for(times, spacing, settings, reader), zone=None)
    ticks = _clock_of(times, calendar.zone)
    positions = _place(calendar, ticks, values, spacing, settings, repairs)
    positions[(rows == 0) | (calendar.is_day_off(ticks) & (values == 0))] = NOWHERE
    known = values > 0
    latest = int(positions[known].max()) if known.any() else None
    if latest is not None and settings.resample == "sum" and _is_unfinished(calendar.grid, ticks[known], latest):
        repairs.add(
            "rows of an unfinished last period left out", calendar.name(latest), values[positions == latest].sum()
        )
        latest -= 1
    clutter = ~times.valid & reader.table.from_text
    return Timeline(calendar, times.date_format, positions, times.ticks, wild, clutter, latest)


def position_of(calendar: Calendar, moment: Moment, setting: str, end_of_day: bool) -> int:
    """The period that holds a time given in the settings."""
    if isinstance(moment, int) and calendar.frequency and 1000 <= moment <= 9999:
        moment = date(moment, 12, 31) if end_of_day else date(moment, 1, 1)
    if isinstance(moment, int) != (calendar.frequency is None):
        wanted = "a date such as 2024-01-31" if calendar.frequency else "an integer, like the input's times"
        raise ConfigError(f"`{setting}` has {moment}, which is not on the input's calendar; give {wanted}")
    if isinstance(moment, int):
        return int(calendar.grid.locate(np.array([moment]))[0])
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time.max if end_of_day else time.min)
    ticks = pa.array([moment]).cast(pa.int64()).to_numpy()
    return int(calendar.grid.locate(wall_clock(ticks, calendar.zone) if moment.tzinfo else ticks)[0])


def _clock_of(times: Times, zone: str | None) -> Ints:
    return wall_clock(times.ticks, zone) if times.zone else times.ticks


def _spacing(ticks: Ints, rows: Ints, values: Ints, sample: Block) -> Spacing:
    distinct, which = np.unique(ticks[rows > 0], return_inverse=True)
    stop = sample.offsets[min(int(np.searchsorted(sample.offsets, _SAMPLE_ROWS)), len(sample.ids))]
    cells = sample.times[:stop]
    owner, own_ticks = sample.owners[:stop][rows[cells] > 0], ticks[cells[rows[cells] > 0]]
    own_ticks = own_ticks[np.lexsort((own_ticks, owner))]
    paired = (np.diff(owner) == 0) & (np.diff(own_ticks) > 0)
    before, after = (own_ticks[:-1][paired], own_ticks[1:][paired]) if paired.any() else (distinct[:-1], distinct[1:])
    return Spacing(distinct, np.bincount(which, rows[rows > 0]).astype(np.int64), ticks[values > 0], before, after)


def _calendar_for(times: Times, spacing: Spacing, settings: InputSettings, reader: RowReader) -> Calendar:
    if pa.types.is_integer(times.dtype):
        if settings.resample:
            raise InputError(
                f"`input.resample` needs dates, but {reader.table.name} has integer time; set `input.time`"
            )
        return Calendar(None, frequency.integer_grid(spacing))
    grid = _grid_for(times, spacing, settings)
    if grid is None:
        raise InputError(
            f"the times in {reader.table.name} show no frequency; set `input.frequency`, "
            "and for a log of events also `input.resample`"
        )
    zone = times.zone or settings.timezone
    needs_clock = zone != times.zone or (pa.types.is_date(times.dtype) and grid.length < DAY)
    return Calendar(grid.alias, grid, pa.timestamp("us", zone) if needs_clock else times.dtype, zone)


def _grid_for(times: Times, spacing: Spacing, settings: InputSettings) -> Grid | None:
    if settings.frequency.strip() == "C":
        return frequency.with_days_off(frequency.anchored(Steps(DAY), spacing), spacing)
    if settings.frequency != "auto":
        named = frequency.named_grid(settings.frequency)
        return named if settings.resample or spacing.share_on(named) == 1 else frequency.anchored(named, spacing)
    if not spacing.before.size:
        first_of_month = Months(1) if spacing.share_on(Months(1)) else Steps(DAY)
        return frequency.anchored(_GRAINS.get(times.grain, first_of_month), spacing)
    grid = frequency.infer_grid(spacing)
    if settings.missing == "zero" and isinstance(grid, Workdays) and grid.alias == "C":
        return Steps(DAY, grid.clock)  # a day that never has a row is a day on which nothing happens
    return grid


def _keeps_to_utc(calendar: Calendar, local: Spacing, utc: Spacing) -> bool:
    """Whether the times keep to UTC, and so wander on the wall clock."""
    on_wall_clock = local.share_on(calendar.grid)
    return on_wall_clock < 1 and utc.share_on(frequency.anchored(calendar.grid, utc)) > max(on_wall_clock, 0.9)


def _place(
    calendar: Calendar, ticks: Ints, weights: Ints, spacing: Spacing, settings: InputSettings, repairs: Repairs
) -> Ints:
    grid = calendar.grid
    positions = grid.locate(ticks)
    if settings.resample or not weights[grid.label(positions) != ticks].any():
        return positions
    held, nearest = (spacing.share_adjacent(grid, nearest) for nearest in (False, True))
    positions = frequency.snap(grid, ticks, nearest > held or (nearest == held and grid.length <= HOUR))
    moved = np.flatnonzero((grid.label(positions) != ticks) & (weights > 0))
    first = moved[ticks[moved].argmin()]
    where = f"such as {_shown(ticks[first])} to {calendar.name(positions[first])}"
    repairs.add("times moved to the label of their period", where, weights[moved].sum())
    return positions


def _shown(tick: int) -> str:
    return str(np.datetime64(int(tick), "us").astype("M8[s]")).replace("T", " ").removesuffix(" 00:00:00")


def _is_wild(times: Times, valued: Flags) -> Flags:
    """A few times at either end, beyond a gap that no pause in a series explains."""
    ticks = np.unique(times.ticks[valued])
    few = max(min(3, ticks.size // 5), ticks.size // 50)
    if not few:
        return np.zeros(valued.size, bool)
    gaps, span = np.diff(ticks), ticks[-1 - few] - ticks[few]
    if pa.types.is_integer(times.dtype):
        too_far = gaps > 100 * span
    else:
        in_future = ticks[1:] > np.datetime64("today", "us").astype(np.int64) + YEAR
        too_far = (gaps > 30 * np.median(gaps)) & (gaps > np.where(in_future, 2 * YEAR, max(span, 10 * YEAR)))
    middles = ticks[:-1] + gaps // 2
    low = middles[:few][too_far[:few]].max(initial=NOWHERE)
    high = middles[-few:][too_far[-few:]].min(initial=np.iinfo(np.int64).max)
    return (times.ticks < low) | (times.ticks > high)


def _is_unfinished(grid: Grid, ticks: Ints, latest: int) -> bool:
    """Whether the rows stop earlier in the last period than they do in nearly all before it."""
    ticks = np.unique(ticks)
    positions = grid.locate(ticks)
    closing = np.flatnonzero(np.diff(positions, append=latest + 1))
    if closing.size < 2:
        return False
    # Measured back from the period's end, so that months of unequal length compare.
    probes = ticks[closing, None] + np.arange(1, 129) * max(grid.length // 100, 1)
    left = (grid.locate(probes.ravel()).reshape(probes.shape) == positions[closing, None]).sum(axis=1)
    return bool(left[-1] > np.quantile(left[:-1], 0.9) + 1)
