"""Which columns name the series, the times and the values: as set, or where only one reading is sensible."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from arimaflow.data.errors import InputError
from arimaflow.data.settings import Settings
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading import vocabulary as words
from arimaflow.reading.columns import Kind
from arimaflow.reading.ids import output_names
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.survey import Survey
from arimaflow.reading.table import UNNAMED, RawTable, listed

SERIES_COLUMN = "series"  # beside other id columns, holds the header of each value column


@dataclass(frozen=True)
class Layout:
    """The part that each column plays."""

    kind: Literal["long", "wide", "across"]
    ids: tuple[str, ...]
    time: tuple[str, ...]  # none: the rows are numbered, or the headers are the times
    values: tuple[str, ...]
    periods: tuple[str, ...] = ()  # across: the time that each value column stands for
    regressors: tuple[str, ...] = ()
    flag: str | None = None

    @property
    def used(self) -> list[str]:
        """The columns to read."""
        return list(dict.fromkeys([*self.ids, *self.time, *self.values, *self.regressors, *filter(None, [self.flag])]))

    @property
    def copies(self) -> int:
        """How many rows each of the input's becomes."""
        return len(self.values) or 1

    @property
    def key_columns(self) -> tuple[str, ...]:
        """The parts of `unique_id`."""
        return (*self.ids, SERIES_COLUMN) if self.kind == "wide" and self.ids else self.ids

    @property
    def time_name(self) -> str:
        """For messages, and as a hint to what a number means."""
        return "period" if self.kind == "across" else " + ".join(self.time) or "t"

    def date_format(self, settings: InputSettings) -> str:
        """Row numbers are never dates."""
        return settings.date_format if self.time or self.periods else "integer"


def find_layout(table: RawTable, settings: Settings, repairs: Repairs) -> Layout:
    """Raises InputError, naming the setting to give, where the columns can be read in several ways."""
    given = settings.input
    hierarchy = list(dict.fromkeys(name for level in settings.hierarchy or [] for name in level))
    ids = _named(table, hierarchy if given.id == "auto" and hierarchy else given.id, "input.id", "unique_id")
    time = _named(table, given.time, "input.time", "ds")
    values = _named(table, given.value, "input.value", "y" if given.layout in ("auto", "long") else None)
    regressors = _named(table, settings.regressor_columns, "model.regressors") or ()
    flag = table.column(given.exclude, "input.exclude") if isinstance(given.exclude, str) else None
    roles = [*(ids or ()), *(time or ()), *(values or ())]
    if twice := [name for name in roles if roles.count(name) > 1] + [x for x in regressors if x in (values or ())]:
        raise InputError(f"column {twice[0]!r} is given two parts; name it in one of id, time, value and regressors")

    survey = Survey(table, taken={*roles, *regressors, *filter(None, [flag])})
    layout = _across(survey, ids, time, values, given, repairs) or _down(survey, ids, time, values, given, repairs)
    for column, name in zip(layout.key_columns, output_names(layout.key_columns), strict=False):
        if column != name:
            repairs.add(f"id column renamed to {name!r}, as the tables use its name", f"column {column!r}")
    return replace(layout, regressors=regressors, flag=flag)


def find_time(table: RawTable, taken: Collection[str]) -> tuple[str, ...]:
    """The time column of a table that must have one."""
    time = Survey(table, set(taken)).time()
    if not time:
        raise InputError(f"{table.name} has no column of times; its columns: {listed(table.columns)}")
    return time


Names = tuple[str, ...] | None


def _named(table: RawTable, given: str | list[str], setting: str, usual: str | None = None) -> Names:
    if given == "auto":
        return (usual,) if usual in table.columns and usual else None
    return tuple(table.column(name, setting) for name in ([given] if isinstance(given, str) else given))


def _across(
    survey: Survey, ids: Names, time: Names, values: Names, given: InputSettings, repairs: Repairs
) -> Layout | None:
    """Periods across the top, or months across and years down."""
    if given.layout not in ("auto", "across") or (values and given.layout == "auto"):
        return None
    periods = survey.period_headers(values or survey.free, insist=given.layout == "across")
    years = (time or survey.time()) if periods and survey.lacks_years(list(periods.values())) else ()
    if given.layout == "auto" and (not periods or not years and (time or survey.has_dates)):
        return None
    if not periods:
        raise InputError(f"no header of {survey.table.name} is a period; check `input.layout` and `input.header_row`")
    survey.taken |= {*periods, *years}
    if ids is None:
        ids = survey.ids(years, "`input.id`")
    ignored = [name for name in survey.of_kind(Kind.NUMBER) if name not in ids]
    repairs.add("columns that are not periods ignored", listed(ignored), len(ignored))
    return Layout("across", ids, years, tuple(periods), tuple(periods.values()))


def _down(survey: Survey, ids: Names, time: Names, values: Names, given: InputSettings, repairs: Repairs) -> Layout:
    """Times down the rows: long, wide, or one bare column."""
    table = survey.table
    if time is None:
        time = survey.time(given.date_format)
        survey.taken |= set(time)
    numbers = values or survey.measures(time)
    if not numbers:
        raise InputError(f"{table.name} has no column of numbers; set `input.value` to one of {listed(table.columns)}")
    if not time and given.time == "auto":
        _check_bare(survey, numbers)
    if values is None and len(numbers) > 1 and given.layout != "wide":
        is_long = given.layout == "long" or bool(ids) or bool(given.resample and survey.id_candidates)
        values = _the_value(survey, numbers, is_long or (ids is None and survey.has_several_series(time, given)))
    values = values or numbers
    survey.taken |= set(values)
    if ids is None:
        is_wide = len(values) > 1 and not survey.has_several_series(time, given)
        ids = (
            ()
            if is_wide or not time
            else survey.ids(time, "`input.id`", given.resample or given.duplicates != "refuse")
        )
    if len(values) > 1 and given.value == "auto":
        empty = [name for name in survey.of_kind(Kind.EMPTY) if not name.startswith(UNNAMED)]
        repairs.add("columns with no values ignored", listed(empty), len(empty))
    return Layout("wide" if len(values) > 1 or given.layout == "wide" else "long", ids, time, values)


def _the_value(survey: Survey, numbers: tuple[str, ...], is_long: bool) -> Names:
    """Which of several columns of numbers to forecast; None if each is a series."""
    named = [name for name in numbers if words.means(name, words.VALUE)]
    if not is_long:
        return None
    if len(named) == 1:
        return (named[0],)
    raise InputError(
        f"{survey.table.name} has several columns of numbers; set `input.value` to one of {listed(numbers)}"
    )


def _check_bare(survey: Survey, numbers: Sequence[str]) -> None:
    """Rows are only numbered where nothing else could be their time or their series."""
    others = [name for name in survey.table.columns if name not in numbers and survey.kind(name) != Kind.EMPTY]
    if any(name not in survey.taken or survey.kind(name) == Kind.TEXT for name in others):
        examples = [f"{name} ({survey.example(name)})" for name in others]
        raise InputError(
            f"{survey.table.name} has no column that reads as dates or integer times; set `input.time` "
            f"(`[]` numbers the rows) and perhaps `input.date_format`. Its other columns: {listed(examples)}"
        )
