"""What a forecast is judged against: the actuals, and the naive forecasts that anyone could have made."""

from typing import Literal

import numpy as np

from arimaflow.data.calendar import Calendar
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints, owners, ranges, reduce_rows
from arimaflow.data.settings import Settings

SEASONS_SEARCHED = 4  # for a known value, before seasonal naive settles for the last one
ROUNDING = 1e-9  # relative; an actual this close to a bound is on it


def baseline_season(settings: Settings, calendar: Calendar) -> int:
    """The season of seasonal naive and of the scale of MASE."""
    season = wanted_season(settings)
    return round(min(calendar.seasons, default=1)) if season == "frequency" else season


def wanted_season(settings: Settings) -> int | Literal["frequency"]:
    """`backtest.season`, with `auto` looked up in the model."""
    if settings.backtest.season != "auto":
        return settings.backtest.season
    return "frequency" if settings.model.season == "auto" else round(float(np.min(settings.model.season)))


def known_values(panel: Panel) -> Floats:
    """The values, with NaN also where they are excluded: a stock-out is not an actual to be scored on."""
    return panel.values if panel.excluded is None else np.where(panel.excluded, np.nan, panel.values)


def values_at(panel: Panel, rows: Ints, positions: Ints) -> Floats:
    """The known value of each given series at each given calendar position, or NaN. A row of -1 gives NaN."""
    into = positions - panel.starts[rows]
    inside = (rows >= 0) & (into >= 0) & (into < panel.lengths[rows])
    found = np.full(rows.size, np.nan)
    found[inside] = known_values(panel)[(panel.offsets[rows] + into)[inside]]
    return found


def known_lengths(panel: Panel, values: Floats) -> Ints:
    """Each series' length up to the last of `values` that is not NaN."""
    return reduce_rows(np.maximum, np.where(np.isnan(values), 0, ranges(1, panel.lengths)), panel.offsets)


def positions_ahead(panel: Panel, rows: Ints, steps: Ints) -> Ints:
    """The calendar position of each given step after each given series' origin."""
    if not rows.size:
        return rows
    origins, which = np.unique(panel.origins[rows], return_inverse=True)
    ahead, _ = panel.calendar.future(origins, int(steps.max()))
    return origins[which] + ahead[which, steps - 1]


def seasonal_naive(panel: Panel, rows: Ints, positions: Ints, season: int) -> tuple[Floats, Ints]:
    """The latest known value a whole number of seasons before each position, and how many seasons that is."""
    last = (panel.starts + known_lengths(panel, known_values(panel)) - 1)[rows]
    fewest = np.maximum(-((last - positions) // season), 1)
    forecast = values_at(panel, rows, last)
    unfound = np.arange(rows.size)
    for further in range(SEASONS_SEARCHED):
        earlier = values_at(panel, rows[unfound], positions[unfound] - (fewest[unfound] + further) * season)
        found = ~np.isnan(earlier)
        forecast[unfound[found]] = earlier[found]
        unfound = unfound[~found]
    return forecast, fewest


def typical_changes(panel: Panel, season: int) -> tuple[Floats, Floats]:
    """Each series' mean absolute and root mean square change over a season; over one period if it has no such pair."""
    values, rows = known_values(panel), owners(panel.lengths)
    changes = np.abs(values[season:] - values[:-season])
    paired = (rows[season:] == rows[:-season]) & ~np.isnan(changes)
    changes, rows = changes[paired], rows[season:][paired]
    counts = np.bincount(rows, minlength=len(panel))
    absolute, square = (np.bincount(rows, changes**power, len(panel)) / np.maximum(counts, 1) for power in (1, 2))
    if season == 1 or counts.all():
        return absolute, np.sqrt(square)
    plain_absolute, plain_root = typical_changes(panel, 1)
    return np.where(counts, absolute, plain_absolute), np.where(counts, np.sqrt(square), plain_root)


def is_inside(actual: Floats, low: Floats, high: Floats) -> Flags:
    """Whether an interval covers its actual."""
    slack = ROUNDING * np.abs(actual)
    return (actual >= low - slack) & (actual <= high + slack)


def value_limits(panel: Panel, settings: Settings) -> tuple[Floats, Floats]:
    """The least and the most that `bounds` lets each series be forecast."""
    low, high = settings.bounds if isinstance(settings.bounds, tuple) else (None, None)
    lows = np.full(len(panel), -np.inf if low is None else low)
    if settings.bounds == "auto":
        lows[~(reduce_rows(np.fmin, known_values(panel), panel.offsets) < 0)] = 0
    return lows, np.full(len(panel), np.inf if high is None else high)
