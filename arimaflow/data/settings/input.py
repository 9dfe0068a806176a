"""Where the data is and how to read it."""

import codecs
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from arimaflow.data.settings.base import Auto, Section

DateFormat = Literal[
    "dmy", "mdy", "ymd", "integer", "year", "decimal_year", "yyyyq", "yyyymm", "yyyyww", "yymmdd", "yyyymmdd",
    "yyyymmddhh", "yyyymmddhhmm", "excel", "unix", "unix_ms",
]  # fmt: skip
Moment = int | date | datetime
# YAML reads a header such as 2020 as a number.
Column = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]


class SqlSettings(Section):
    """A query in place of a file."""

    url: str = Field(repr=False)
    """An SQLAlchemy URL, such as `sqlite:///shop.db` or `postgresql://user:${PASSWORD}@host/shop`."""
    query: str
    """The statement whose rows are the input. It is sent as written, and never committed."""


class TimeRange(Section):
    """The periods from one time to another, both included."""

    start: Moment
    """The first date or integer time."""
    end: Moment
    """The last one. A date includes its whole day."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, given: Any) -> Any:
        if isinstance(given, list | tuple) and len(given) == 2:
            return {"start": given[0], "end": given[1]}
        return {"start": given, "end": given} if isinstance(given, str | int | date) else given


class InputSettings(Section):
    """Where the data is and how to read it."""

    path: str | None = None
    """A file, folder, glob or URL."""
    sql: SqlSettings | None = None
    """A query, in place of `path`."""
    future_path: str | None = None
    """A table with the future values of the regressors."""
    layout: Auto | Literal["long", "wide", "across"] = "auto"
    """`long`: a row per value. `wide`: a column per series. `across`: a column per period."""
    id: Column | list[Column] = "auto"
    """The column, or columns, that name a series. `[]` for none."""
    time: Column | list[Column] = "auto"
    """The column of dates or integer times, or its parts, such as `[year, month]`. `[]` numbers the rows."""
    value: Column | Annotated[list[Column], Field(min_length=1)] = "auto"
    """The column to forecast, or a list with a series in each."""
    frequency: str = "auto"
    """A pandas alias. Integer time needs none."""
    duplicates: Literal["refuse", "sum", "mean", "last"] = "refuse"
    """What to do with two values for one period. Exact repeats of a row count once under `refuse`."""
    resample: Literal["sum", "mean", "last"] | None = None
    """Aggregate a log of events to `frequency`."""
    missing: Auto | Literal["unknown", "zero"] = "auto"
    """What an absent row means. `auto` is `unknown`, but refuses small counts with many absent rows and no zeros."""
    exclude: str | list[TimeRange] | None = None
    """Periods not to learn from, such as stock-outs: a flag column, or a list of dates and `[start, end]` pairs."""
    stale_after: Auto | PositiveInt = "auto"
    """Periods without a value after which a series is `stale`. `auto`: from the frequency."""
    date_format: Auto | DateFormat | Annotated[str, Field(pattern="%")] = "auto"
    """The order of a date's parts, what a number in the time column means, or a `strptime` pattern."""
    timezone: str | None = None
    """The zone, such as `Europe/Berlin`, of times that carry none. Times that carry one are converted to it."""
    decimal: Auto | Literal[".", ","] = "auto"
    """The decimal mark of numbers written as text."""
    separator: Auto | Annotated[str, Field(pattern=r"^[\t -!#-~]$")] = "auto"
    """The character between the fields of a text file."""
    encoding: str = "auto"
    """The encoding of a text file. `auto`: UTF-8, UTF-16, Windows-1252 or GB18030."""
    header_row: Auto | Annotated[int, Field(ge=0)] = "auto"
    """The row of a text file or sheet that names the columns, from 1. 0 for none."""
    sheet: Column | None = None
    """The sheet of a workbook. By default, the only one that holds a table."""

    @property
    def depends_on_row_order(self) -> bool:
        """Whether it matters which of two rows for one time comes later in the input."""
        return "last" in (self.duplicates, self.resample)

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, name: str) -> str:
        try:
            return name if name == "auto" else codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"no encoding is called {name!r}; use a name such as utf-8 or cp1250") from None

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"no time zone is called {name!r}; use a name such as Europe/Berlin") from None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.path and self.sql:
            raise ValueError("`path` and `sql` are both set; remove one")
        if self.resample and self.frequency == "auto":
            raise ValueError("`resample` needs the `frequency` to aggregate to, such as D, W or MS")
        return self
