"""How series are modelled."""

import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from arimaflow.data.settings.base import Auto, Section

Method = Literal["average", "best", "textbook", "fixed"]
Switch = Auto | bool
Lags = Annotated[int, Field(ge=0, le=100)]
Differences = Annotated[int, Field(ge=0, le=3)]
SeasonalLags = Annotated[int, Field(ge=0, le=5)]
Period = Annotated[float, Field(ge=1, le=1_000_000)]
Days = Annotated[int, Field(ge=0, le=60)]


class Event(Section):
    """One day of an event. Days with one name share one effect."""

    date: datetime.date
    """The day."""
    name: str
    """What it is called in `coefficients` and `components`."""
    before: Days | None = None
    """Replaces `holidays.before`."""
    after: Days | None = None
    """Replaces `holidays.after`."""


class HolidaySettings(Section):
    """Public holidays and events of your own, as regressors that are kept where they matter."""

    country: str | None = None
    """A country code of the `holidays` package, such as `DE`, or with its region, `DE-BY`."""
    region: str | None = None
    """A subdivision of the country."""
    events: str | list[Event] | None = None
    """A file with the columns `date` and `name`, and optionally `before` and `after`; or a list of the same."""
    before: Days = 1
    """Days before each holiday that may have an effect of their own."""
    after: Days = 1
    """Days after each holiday that may have an effect of their own."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, given: Any) -> Any:
        if given is False:  # YAML reads Norway's code, NO, as a boolean
            raise ValueError('write a country code in quotes, such as "NO", or null for no holidays')
        if isinstance(given, str):
            return {"events": given} if "." in given else {"country": given}
        return given


class ModelSettings(Section):
    """How series are modelled."""

    engine: Literal["native", "statsmodels", "pmdarima"] = "native"
    """What estimates the models."""
    method: Method | None = None
    """How the model is chosen. By default `fixed` if `order` is set, else `average`; `best` on the other engines."""
    order: tuple[Lags, Differences, Lags] | None = None
    """`[p, d, q]`, for `fixed`."""
    seasonal_order: tuple[SeasonalLags, Differences, SeasonalLags] | None = None
    """`[P, D, Q]`, for `fixed`."""
    constant: Switch = "auto"
    """A mean where d + D = 0, a drift where d + D = 1. `auto`: by AICc; `fixed` and `textbook` have a mean only."""
    season: Auto | Period | Annotated[list[Period], Field(min_length=1, max_length=4)] = "auto"
    """Periods in a season, or a list such as `[24, 168]`. `auto`: from the frequency, and 1 for integer time."""
    transform: Literal["auto", "none", "sqrt", "log"] = "auto"
    """The scale on which to model. `auto`: `average` uses several, and the other methods the data's own."""
    regressors: list[str] = []
    """Columns that explain the value. Future values come from rows with an empty value, or `input.future_path`."""
    holidays: HolidaySettings | None = None
    """A country code, a file of events, or the settings below."""
    clean: Switch = "auto"
    """Take spikes and level shifts out before fitting. `auto`: for `average` and `best`."""
    sparse: Switch = "auto"
    """Give series that are often zero the sparse-demand method. `auto`: for `average` and `best`."""
    calibrate: Switch = "auto"
    """Correct the intervals from held-out errors. `auto`: for `average` and `best`."""
    max_d: Differences = 2
    """The most ordinary differences to take."""
    max_p: Annotated[int, Field(ge=0, le=12)] = 5
    """The highest AR order to try."""
    max_q: Annotated[int, Field(ge=0, le=12)] = 5
    """The highest MA order to try."""

    @property
    def chosen_method(self) -> Method:
        """`method`, with its default filled in."""
        if self.method:
            return self.method
        if self.order:
            return "fixed"
        return "average" if self.engine == "native" else "best"

    @property
    def is_automatic(self) -> bool:
        """Whether the method searches for its model."""
        return self.chosen_method in ("average", "best")

    def wants(self, switch: Switch) -> bool:
        """Whether `clean`, `sparse` or `calibrate` is on."""
        return self.is_automatic if switch == "auto" else switch

    @model_validator(mode="after")
    def _order_goes_with_fixed(self) -> Self:
        if self.chosen_method == "fixed" and self.order is None:
            raise ValueError("method `fixed` needs `order: [p, d, q]`")
        if self.chosen_method != "fixed" and (self.order or self.seasonal_order):
            raise ValueError("an order is only used by `method: fixed` with `order: [p, d, q]`; set both, or remove it")
        differences = sum(order[1] for order in (self.order, self.seasonal_order) if order)
        if self.constant is True and differences > 1:
            raise ValueError("`constant: true` needs d + D of at most 1; difference less, or remove it")
        return self


class Segment(Section):
    """Settings for a group of series. The first segment that matches a series applies."""

    match: dict[str, str | int | list[str | int]]
    """Id columns, or `unique_id`, and the value or values that each must have."""
    name: str | None = None
    """What `series.segment` calls this rule. By default, its `match`."""
    model: dict[str, Any] = {}
    """Settings that replace those under `model`."""
    horizon: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """Replaces `horizon`."""

    @property
    def label(self) -> str:
        """The rule's name in the `series` table."""
        return self.name or ", ".join(f"{column}={value}" for column, value in self.match.items())

    def applied_to(self, model: ModelSettings) -> ModelSettings:
        """`model` with this segment's changes. A new method or order displaces the old pair as a whole."""
        displaced = {"method", "order", "seasonal_order"} if {"method", "order"} & self.model.keys() else set()
        return ModelSettings.model_validate(model.model_dump(exclude=displaced) | self.model)


class IncrementalSettings(Section):
    """Reuse last night's models."""

    refit_every: Annotated[int, Field(ge=1)] = 7
    """Each series is fitted anew once in this many runs with new data."""
