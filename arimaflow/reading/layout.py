"""Which columns name the series, the times and the values: as set, or where only one reading is sensible."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from arimaflow.data.errors import InputError
from arimaflow.data.settings import Settings
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading import vocabulary as words
from arimaflow.reading.columns import Kind, sample_of
from arimaflow.reading.find_ids import id_candidates, id_columns
from arimaflow.reading.find_time import period_headers, side_columns, time_columns
from arimaflow.reading.ids import output_names
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.survey import STRAY_REPEATS, Survey
from arimaflow.reading.table import UNNAMED, RawTable, listed
from arimaflow.reading.tidying import drop_footer, fill_labels_down, refuse_second_table

Names = tuple[str, ...] | None  # None: to be found
SERIES_COLUMN = "series"  # beside other id columns, holds the header of each value column


@dataclass(frozen=True)
class Layout:
    """The part that each column plays."""

    kind: Literal["long", "wide", "across"]
    ids: tuple[str, ...]
    time: tuple[str, ...]  # none: the rows are numbered, or the headers are the times
    values: tuple[str, ...]
    periods: tuple[str, ...] = ()  # across: the time that each value column stands for
    regressors: dict[str, str] = field(default_factory=dict)  # each column, by its name in the settings
    flag: str | None = None

    @property
    def used(self) -> list[str]:
        """The columns to read."""
        extras = [*self.regressors.values(), *filter(None, [self.flag])]
        return list(dict.fromkeys([*self.ids, *self.time, *self.values, *extras]))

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
        """Row numbers, and headers such as `d_1914`, are never dates."""
        counts_steps = self.periods != self.values if self.periods else not self.time
        return "integer" if counts_steps else settings.date_format


def find_layout(table: RawTable, settings: Settings, repairs: Repairs) -> Layout:
    """Raises InputError, naming the setting to give, where the columns can be read in several ways."""
    given = settings.input
    hierarchy = list(dict.fromkeys(name for level in settings.hierarchy or [] for name in level))
    ids = _named(table, hierarchy if given.id == "auto" and hierarchy else given.id, "input.id", "unique_id")
    time = _named(table, given.time, "input.time", "ds")
    values = _named(table, given.value, "input.value", "y" if given.layout in ("auto", "long") else None)
    regressors = table.matching(settings.regressor_columns)
    if not given.future_path:
        table.require(settings.regressor_columns, "model.regressors")
    flag = table.require([given.exclude], "input.exclude")[given.exclude] if isinstance(given.exclude, str) else None
    roles = [*(ids or ()), *(time or ()), *(values or ())]
    if twice := [name for name in roles if roles.count(name) > 1] + [
        x for x in regressors.values() if x in (values or ())
    ]:
        raise InputError(f"column {twice[0]!r} is given two parts; name it in one of id, time, value and regressors")

    fill_labels_down(table, repairs)
    survey = Survey(table, taken={*roles, *regressors.values(), *filter(None, [flag])})
    layout = _across(survey, ids, time, values, given, repairs) or _down(survey, ids, time, values, given, repairs)
    refuse_second_table(table, layout.time, layout.values)
    drop_footer(table, layout.time, layout.values, repairs)
    for column, name in zip(layout.key_columns, output_names(layout.key_columns), strict=False):
        if column != name:
            repairs.add(f"id column renamed to {name!r}, as the tables use its name", f"column {column!r}")
    return replace(layout, regressors=regressors, flag=flag)


def _named(table: RawTable, given: str | list[str], setting: str, usual: str | None = None) -> Names:
    if given == "auto":
        return (usual,) if usual in table.columns and usual else None
    return tuple(table.require([given] if isinstance(given, str) else given, setting).values())


def _across(
    survey: Survey, ids: Names, time: Names, values: Names, given: InputSettings, repairs: Repairs
) -> Layout | None:
    """Periods across the top, or months across and years down."""
    if given.layout not in ("auto", "across") or (values and given.layout == "auto"):
        return None
    periods = period_headers(survey, values or survey.free, insist=given.layout == "across")
    if not periods and given.layout == "across":
        raise InputError(f"no header of {survey.table.name} is a period; check `input.layout` and `input.header_row`")
    rest = Survey(survey.table, {*survey.taken, *periods})
    side = side_columns(rest, list(periods.values()), time) if periods else None
    if not periods or (time and not side and given.layout == "auto"):
        return None
    rest.taken |= set(side or ())
    ids = id_columns(rest, side or ()) if ids is None else ids
    _note_ignored([name for name in rest.of_kind(Kind.NUMBER) if name not in ids], repairs)
    return Layout("across", ids, side or (), tuple(periods), tuple(periods.values()))


def _down(survey: Survey, ids: Names, time: Names, values: Names, given: InputSettings, repairs: Repairs) -> Layout:
    """Times down the rows: long, wide, or bare columns."""
    repeats_are_expected = given.resample is not None or given.duplicates != "refuse"
    if time is None:
        time = time_columns(survey, given.date_format)
        survey.taken |= set(time)
    numbers = values or _measures(survey, time)
    if not time and given.time == "auto":
        _check_bare(survey, numbers, ids or ())
    if values is None and len(numbers) > 1:
        has_ids = bool(ids) if ids is not None else _has_several_series(survey, time, repeats_are_expected)
        is_long = given.layout == "long" or (has_ids and given.layout == "auto")
        values = _the_value(survey, numbers) if is_long else _all_series(survey, numbers, repairs)
    values = values or numbers
    survey.taken |= set(values)
    if ids is None:
        is_plain = not time or (len(values) > 1 and not _has_several_series(survey, time, repeats_are_expected))
        ids = () if is_plain else id_columns(survey, time, repeats_are_expected)
    return Layout("wide" if len(values) > 1 or given.layout == "wide" else "long", ids, time, values)


def _measures(survey: Survey, time: Sequence[str]) -> tuple[str, ...]:
    """The columns of numbers that could be forecast."""
    table, numbers, ids = survey.table, survey.of_kind(Kind.NUMBER), set(id_candidates(survey, time))
    if not numbers:
        raise InputError(f"{table.name} has no column of numbers; set `input.value` to one of {listed(table.columns)}")

    def is_label(name: str) -> bool:
        is_calendar = words.means(name, words.TIME | words.CALENDAR_PART) and survey.is_whole(name)
        return name in ids or is_calendar or survey.is_row_number(name)

    return tuple([name for name in numbers if not is_label(name)] or numbers[-1:])


def _has_several_series(survey: Survey, time: Sequence[str], repeats_are_expected: bool) -> bool:
    """Whether times repeat in a way that calls for an id."""
    if repeats_are_expected:
        return any(survey.distinct([name]) > 1 for name in id_candidates(survey, time))
    is_one_of_many = not survey.table.is_small and bool(id_candidates(survey, time))
    return bool(time) and (is_one_of_many or survey.repeats(time) > STRAY_REPEATS)


def _the_value(survey: Survey, numbers: tuple[str, ...]) -> tuple[str, ...]:
    named = tuple(name for name in numbers if words.means(name, words.VALUE))
    if len(named) != 1:
        raise InputError(
            f"{survey.table.name} has several columns of numbers; set `input.value` to one of {listed(numbers)}"
        )
    return named


def _all_series(survey: Survey, numbers: tuple[str, ...], repairs: Repairs) -> tuple[str, ...]:
    """A named column with no values is a series too, so that it is accounted for."""
    chosen = {*numbers, *(name for name in survey.of_kind(Kind.EMPTY) if not name.startswith(UNNAMED))}
    _note_ignored([name for name in survey.of_kind(Kind.NUMBER) if name not in chosen], repairs)
    return tuple(name for name in survey.free if name in chosen)


def _note_ignored(names: list[str], repairs: Repairs) -> None:
    repairs.add("columns of numbers ignored", listed(names), len(names))


def _check_bare(survey: Survey, numbers: Sequence[str], ids: Sequence[str]) -> None:
    """Rows are only numbered where nothing else could be their time."""
    table = survey.table
    others = [name for name in survey.of_kind(Kind.TEXT, Kind.DATE, Kind.CLOCK, Kind.NUMBER) if name not in numbers]
    others = [*ids, *(name for name in others if not survey.is_row_number(name))]
    if others:
        examples = [f"{name} ({', '.join(map(str, sample_of(table.head[name])[:1]))[:30]})" for name in others]
        raise InputError(
            f"{table.name} has no column that reads as dates or integer times; set `input.time` "
            f"(`[]` numbers the rows) and perhaps `input.date_format`. Its other columns: {listed(examples)}"
        )
