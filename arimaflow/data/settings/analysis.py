"""How forecasts are judged."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from arimaflow.data.settings.base import Auto, Section

Share = Annotated[float, Field(ge=0, le=1)]


class GateSettings(Section):
    """Limits that hold a run back from `latest`. Null turns a limit off."""

    enabled: bool = True
    """False publishes every run that finishes."""
    min_series: NonNegativeInt | None = 1
    """The fewest series that must get a forecast."""
    max_failed_share: Share | None = 0.1
    """The largest share of the series that may fail."""
    max_fallback_share: Share | None = None
    """The largest share of the series that may get a simpler method than asked for."""
    max_series_drop: Share | None = 0.5
    """How far the number of series forecast may fall against the last published run."""
    min_newest_rows: Share | None = 0.6
    """The rows that the newest period must have, as a share of those that earlier seasons lead one to expect."""
    max_overdue: Auto | NonNegativeInt | None = "auto"
    """Finished periods that a scheduled run's data may lack. `auto`: its longest closure, plus 2 periods or 2 days."""
    max_total_change: PositiveFloat | None = None
    """How far the total forecast may move, as a share, over the periods shared with the last published run."""


class BacktestSettings(Section):
    """The origins of a backtest."""

    origins: Annotated[int, Field(ge=1, le=1000)] = 3
    """How many origins to forecast from. The last lies one horizon before the end of the data."""
    step: Auto | Annotated[int, Field(ge=1, le=1_000_000)] = "auto"
    """Periods between origins. `auto`: the horizon."""
    min_history: PositiveInt = 4
    """The known values that a series needs at an origin to be scored there."""
    season: Literal["auto", "frequency"] | Annotated[int, Field(ge=1, le=1_000_000)] = "auto"
    """The season of seasonal naive and of the scale of MASE. `auto`: the model's shortest; `frequency`: the data's."""


class TrackRecordSettings(Section):
    """Scoring earlier forecasts against the actuals that have since arrived."""

    enabled: bool = True
    """False keeps no record, and saves storing the forecasts that await their actuals."""
    revision_window: Annotated[int, Field(ge=1, le=1000)] = 7
    """The newest periods that are scored afresh by each run, so that a restated actual corrects the record."""
