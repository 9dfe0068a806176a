"""The whole config, as typed objects."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from arimaflow.data.settings.analysis import BacktestSettings, GateSettings, TrackRecordSettings
from arimaflow.data.settings.base import Auto, Section
from arimaflow.data.settings.input import InputSettings
from arimaflow.data.settings.model import IncrementalSettings, ModelSettings, Segment
from arimaflow.data.settings.operation import ExecutionSettings, OutputSettings, ScheduleSettings

Steps = Annotated[int, Field(ge=1, le=100_000)]


class Settings(Section):
    """Everything that a config file can say."""

    input: InputSettings = InputSettings()
    """Where the data is and how to read it."""
    horizon: Steps
    """Periods to forecast."""
    levels: list[Annotated[float, Field(ge=1, lt=100)]] = Field(default=[80.0, 95.0], max_length=50)
    """Coverage of the intervals, in percent."""
    origin: Literal["series", "latest"] | int | date | datetime = "series"
    """`series`: each from its own last value. `latest` or a date: one origin for all, as in any hierarchy."""
    bounds: Auto | tuple[float | None, float | None] | None = "auto"
    """`[low, high]` or null. `auto`: a series never below 0 is not forecast below 0."""
    totals: list[Steps] = Field(default=[], max_length=50)
    """For each n, the sum of the next n steps with its own interval."""
    model: ModelSettings = ModelSettings()
    """How series are modelled."""
    segments: list[Segment] = []
    """Settings per group of series."""
    hierarchy: list[list[str]] | None = None
    """Levels of id columns, such as `[[state], [state, store]]`. The total is implied."""
    reconcile: Literal["mint", "bottom_up"] = "mint"
    """How the levels of `hierarchy` are made to add up."""
    incremental: IncrementalSettings | None = None
    """Reuse last night's models."""
    gate: GateSettings = GateSettings()
    """Limits that hold a run back from `latest`."""
    track_record: TrackRecordSettings = TrackRecordSettings()
    """Scoring earlier forecasts against the actuals that have since arrived."""
    backtest: BacktestSettings = BacktestSettings()
    """The origins of a backtest."""
    schedule: ScheduleSettings | None = None
    """When `arimaflow serve` runs the config."""
    execution: ExecutionSettings = ExecutionSettings()
    """How the work is spread."""
    output: OutputSettings = OutputSettings()
    """Where runs are published."""

    @property
    def models(self) -> list[ModelSettings]:
        """The model settings of each segment, then those of all other series."""
        return [*(segment.applied_to(self.model) for segment in self.segments), self.model]

    @property
    def longest_horizon(self) -> int:
        """The furthest that any series is forecast."""
        return max([self.horizon, *(segment.horizon or 0 for segment in self.segments)])

    @property
    def regressor_columns(self) -> list[str]:
        """Every column that some series uses as a regressor."""
        return list(dict.fromkeys(name for model in self.models for name in model.regressors))

    @model_validator(mode="before")
    @classmethod
    def _hierarchy_has_one_origin(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("hierarchy") is not None and given.get("origin", "series") == "series":
            return given | {"origin": "latest"}
        return given

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if max(self.totals, default=0) > self.horizon:
            raise ValueError(f"`totals` reaches {max(self.totals)} steps, past `horizon`; raise the horizon")
        if isinstance(self.bounds, tuple):
            low, high = self.bounds
            if low is not None and high is not None and low >= high:
                raise ValueError("`bounds` is [low, high]; put the lower one first")
        for segment in self.segments:
            segment.applied_to(self.model)
        return self
