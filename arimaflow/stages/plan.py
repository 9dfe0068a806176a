"""What the settings ask for one group of series, with every `auto` worked out."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.calendar import Calendar
from arimaflow.data.errors import ConfigError
from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.data.settings.model import ModelSettings, Segment
from arimaflow.stages.holidays import check_holidays

LONGEST_LAG = 60  # a longer season is not searched as seasonal ARIMA terms, whose state it would swell
LONGEST_REACH = {"native": 1500, "statsmodels": 120, "pmdarima": 120}  # of a given seasonal order, in periods


@dataclass(frozen=True)
class Plan:
    """One segment's settings on one calendar."""

    settings: Settings
    model: ModelSettings
    horizon: int
    calendar: Calendar
    segment: str = ""
    hurried: bool = False

    @property
    def method(self) -> str:
        """`average`, `best`, `textbook` or `fixed`."""
        return self.model.chosen_method

    @property
    def engine(self) -> str:
        """A deadline leaves time for the native engine only."""
        return "native" if self.hurried else self.model.engine

    @property
    def reach(self) -> int:
        """Positions to forecast."""
        return self.calendar.reach(self.horizon)

    @property
    def levels(self) -> list[float]:
        """Of the intervals, narrowest first."""
        return sorted(set(self.settings.levels))

    @cached_property
    def seasons(self) -> tuple[float, ...]:
        """Shortest first. A given order takes only the first of the calendar's."""
        given = self.model.season
        if given == "auto":
            return self.calendar.seasons if self.model.is_automatic else self.calendar.seasons[:1]
        return tuple(sorted({season for season in (given if isinstance(given, list) else [given]) if season >= 2}))

    @cached_property
    def lag(self) -> int:
        """The lag of seasonal ARIMA terms; 1 for none."""
        if not self.seasons or self.method == "textbook":
            return 1
        lag = round(self.seasons[0])
        if self.method == "fixed":
            return lag if any(self.model.seasonal_order or ()) else 1
        return lag if lag <= LONGEST_LAG else 1

    @cached_property
    def cycles(self) -> tuple[int, ...]:
        """The seasons that decomposition can take out: short or whole ones."""
        if not (self.model.is_automatic or self.hurried):
            return ()
        return tuple(sorted({round(season) for season in self.seasons if self._is_cycle(season)}))

    @cached_property
    def waves(self) -> tuple[float, ...]:
        """The seasons that are left to Fourier terms."""
        if self.method == "fixed":
            return self.seasons[1:]
        return tuple(season for season in self.seasons if not self._is_cycle(season)) if self.model.is_automatic else ()

    @property
    def seeks_anniversaries(self) -> bool:
        """Whether to look for dates that stand out every year: in daily data with a yearly season."""
        is_daily = self.calendar.frequency == "D" and any(365 <= season < 366 for season in self.waves)
        return is_daily and self.model.is_automatic

    @property
    def has_long_cycle(self) -> bool:
        """Whether a cycle is beyond the seasonal lag, as it is in all data finer than days."""
        return any(cycle != self.lag for cycle in self.cycles)

    def _is_cycle(self, season: float) -> bool:
        is_short = season <= LONGEST_LAG and abs(season - round(season)) < 0.01 * season
        return is_short or (season == round(season) and (season == self.seasons[0] or season % self.seasons[0] == 0))


def plans_of(settings: Settings, calendar: Calendar) -> list[Plan]:
    """One for each segment, and last the one for all other series."""
    rest = Plan(settings, settings.model, settings.horizon, calendar)
    return [
        replace(
            rest, model=segment.applied_to(rest.model), horizon=segment.horizon or rest.horizon, segment=segment.label
        )
        for segment in settings.segments
    ] + [rest]


def split_by_segment(panel: Panel, settings: Settings) -> list[tuple[Panel, Plan]]:
    """The series that each plan applies to. Plans with none are left out."""
    plans = plans_of(settings, panel.calendar)
    if len(plans) == 1 or not len(panel):
        return [(panel, plans[-1])]
    matches = [_matches(panel.keys, segment) for segment in settings.segments]
    first_match = np.argmax([*matches, np.ones(len(panel), bool)], axis=0)
    return [(panel.take(np.flatnonzero(first_match == index)), plans[index]) for index in np.unique(first_match)]


def _matches(keys: pa.Table, segment: Segment) -> np.ndarray:
    tests = []
    for column, wanted in segment.match.items():
        texts = pa.array([str(value) for value in (wanted if isinstance(wanted, list) else [wanted])], pa.string())
        tests.append(pc.is_in(keys[column].cast(pa.string()), texts).to_numpy())
    return np.all([np.ones(len(keys), bool), *tests], axis=0)


def check_settings(settings: Settings, calendar: Calendar, id_columns: tuple[str, ...]) -> None:
    """Raise ConfigError for what only the data can show to be wrong."""
    known = ["unique_id", *id_columns]
    for column in (column for segment in settings.segments for column in segment.match if column not in known):
        nearest = get_close_matches(column, known, n=1, cutoff=0)[0]
        raise ConfigError(f"segments: `{column}` is not an id column. Match on `{nearest}`, or add it to `input.id`.")
    for plan in plans_of(settings, calendar):
        if plan.model.holidays:
            check_holidays(plan.model.holidays, calendar)
        sar, differences, sma = plan.model.seasonal_order or (0, 0, 0)
        if sar + differences + sma and plan.lag == 1:
            raise ConfigError("model.seasonal_order needs a season, and the data implies none. Set `model.season`.")
        if plan.lag * max(sar + differences, sma) > LONGEST_REACH[plan.engine]:
            raise ConfigError(
                f"model.seasonal_order reaches back over {LONGEST_REACH[plan.engine]} periods, the limit of the "
                f"{plan.engine} engine. Lower it, or use `method: average`, which decomposes long seasons."
            )
