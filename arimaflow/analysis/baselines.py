"""What a forecast is judged against: the actuals, and the naive forecasts that anyone could have made."""

from typing import Literal

import numpy as np

from arimaflow.data.calendar import Calendar
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints, ranges, reduce_rows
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
    last = (panel.starts + known_lengths(panel, panel.known_values) - 1)[rows]
    fewest = np.maximum(-((last - positions) // season), 1)
    forecast = panel.values_at(rows, last)
    unfound = np.arange(rows.size)
    for further in range(SEASONS_SEARCHED):
        earlier = panel.values_at(rows[unfound], positions[unfound] - (fewest[unfound] + further) * season)
        found = ~np.isnan(earlier)
        forecast[unfound[found]] = earlier[found]
        unfound = unfound[~found]
    return forecast, fewest


def is_inside(actual: Floats, low: Floats, high: Floats) -> Flags:
    """Whether an interval covers its actual."""
    slack = ROUNDING * np.abs(actual)
    return (actual >= low - slack) & (actual <= high + slack)
