"""Where a table keeps its times: in a column, in several, or in its headers."""

import re
from collections.abc import Sequence

import numpy as np

from arimaflow.data.errors import InputError
from arimaflow.reading import dates
from arimaflow.reading import vocabulary as words
from arimaflow.reading.columns import Kind, kind_of_cell, sample_of
from arimaflow.reading.numeric_times import guess_numeric_format
from arimaflow.reading.survey import STRAY_REPEATS, Survey
from arimaflow.reading.table import UNNAMED, listed

_NUMBERED_HEADER = re.compile(r"(?:[dtwmpvf]|day|week|wk|month|period|step)?[ _]?(\d+)", re.IGNORECASE)
_QUARTER_HEADER = re.compile(r"q(tr)? ?[1-4]", re.IGNORECASE)
_MONTH_NUMBERS = [str(month) for month in range(1, 13)]
_FEWEST_PERIODS = 3
_TOO_MANY_FOR_CHANCE = 10


def time_columns(survey: Survey, date_format: str = "auto") -> tuple[str, ...]:
    """The column of times, or the columns of their parts, or none."""
    if len(survey.table.columns) == 1:
        return ()
    kinds = (Kind.NUMBER, Kind.TEXT) if "%" in date_format else (Kind.NUMBER,)
    named = [name for name in survey.of_kind(*kinds) if words.mentions(name, words.TIME)]
    dated = [name for name in survey.of_kind(Kind.DATE) if not words.names_an_id(name)]
    dated += [name for name in named if words.mentions(name, words.DATE) and _are_packed_dates(survey, name)]
    if varying := [name for name in dated if len(dated) == 1 or survey.distinct([name]) > 1]:
        day = _settling(survey, varying)
        if survey.distinct([day]) > 1 or not named:
            return (day, *_time_of_day(survey, day))
    if len(parts := _parts(survey)) > 1:
        return parts
    plain = [name for name in named if words.means(name, words.TIME) and not survey.is_row_number(name)]
    unnamed = [name for name in survey.free[:1] if survey.kind(name) == Kind.NUMBER and not words.names_an_id(name)]
    for names in (
        plain,
        [name for name in named + unnamed if "%" in date_format or _steps_evenly(survey, name)],
        dated,
    ):
        if names:
            return (_unless_wrapping(survey, _settling(survey, list(dict.fromkeys(names)))),)
    return ()


def period_headers(survey: Survey, names: Sequence[str], insist: bool) -> dict[str, str]:
    """The headers that are periods, each with its time as text. Unless `insist`, they must be most of the table."""
    dated = {name: name for name in names if _is_period(name)}
    numbered = {name: match[1] for name in names if (match := _NUMBERED_HEADER.fullmatch(name))}
    numbered = {name: number for name, number in numbered.items() if name != names[0] or survey.kind(name) != Kind.TEXT}
    in_order = (np.diff([int(number) for number in numbered.values()]) == 1).all()
    periods = numbered if in_order and len(numbered) > len(dated) else dated or _parts_of_a_period(survey, names)
    if insist:
        return periods or {name: match[1] for name in names if (match := re.fullmatch(r"\D*(\d+)", name))}
    others = [name for name in names if name not in periods]
    if len(periods) < _FEWEST_PERIODS or sum(survey.kind(name) == Kind.NUMBER for name in others) >= len(periods):
        return {}
    if periods is dated:  # unless dates run down the side, and the headers are codes that look like years
        is_wide = any(survey.kind(name) == Kind.DATE and survey.distinct([name]) > 1 for name in others[:1])
        return {} if is_wide else periods
    if periods is not numbered:
        return periods
    if list(periods) == _MONTH_NUMBERS and any(words.means(name, words.YEAR) for name in others):
        raise InputError(
            f"the columns 1 to 12 of {survey.table.name} may be months or series; "
            "set `input.layout` to `across` or `wide`"
        )
    is_labelled = any(survey.kind(name) == Kind.TEXT or words.names_an_id(name) for name in [*survey.taken, *others])
    has_time = any(words.means(name, words.TIME) for name in others) or survey.of_kind(Kind.DATE)
    return periods if is_labelled and not has_time else {}


def side_columns(survey: Survey, periods: Sequence[str], given: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """The columns that complete the headers: years for months, months for years, days for hours. None if none must."""
    if list(periods) == _MONTH_NUMBERS:
        return given or time_columns(survey) or None
    if all(kind_of_cell(period) in (Kind.TEXT, Kind.CLOCK) for period in periods):
        if side := given or time_columns(survey):
            return side
        raise InputError(f"the headers of {survey.table.name} have no year; add it, or name its column in `input.time`")
    if not all(re.fullmatch(r"\d{4}", period) for period in periods):
        return None
    parts = [name for name in given or survey.free if words.means(name, words.MONTH | words.QUARTER | words.WEEK)]
    parts += [name for name in given or survey.free[:1] if _holds_month_names(survey, name)]
    return (parts[0],) if parts else None


def _holds_month_names(survey: Survey, name: str) -> bool:
    if survey.kind(name) != Kind.TEXT or not 12 <= survey.distinct([name]) <= 13:
        return False
    return len(_month_names([str(cell).strip() for cell in set(sample_of(survey.table.head[name]))])) >= 12


def _month_names(names: Sequence[str]) -> list[str]:
    months = dates.month_names(map(dates.tokens_of, names))
    return [name for name in names if months.get(name.casefold().rstrip("."))]


def _is_period(header: str) -> bool:
    if re.fullmatch(r"[XFY]?\d+(\.\d+)?", header):
        number = np.array([float(header.lstrip("XFY"))])
        return guess_numeric_format(number, "t", typed=False).startswith(("yy", "year", "decimal"))
    return kind_of_cell(header) == Kind.DATE


def _parts_of_a_period(survey: Survey, names: Sequence[str]) -> dict[str, str]:
    """Headers that are times of day, quarters or months."""
    parts = [name for name in names if kind_of_cell(name) == Kind.CLOCK]
    if not parts and 12 <= len(names) <= 40 and not survey.of_kind(Kind.DATE):
        parts = _month_names(names)
    quarters = [name for name in names if _QUARTER_HEADER.fullmatch(name)]
    if not parts and len(quarters) == 4 and not survey.of_kind(Kind.DATE):
        parts = quarters
    return {name: name for name in parts}


def _parts(survey: Survey) -> tuple[str, ...]:
    """A year, and whichever of its subdivisions have a column."""

    def column(meaning: frozenset[str], *kinds: Kind) -> list[str]:
        return [name for name in survey.of_kind(Kind.NUMBER, *kinds) if words.means(name, meaning)][:1]

    year, month, day, hour = column(words.YEAR), column(words.MONTH, Kind.TEXT), column(words.DAY), column(words.HOUR)
    if not year:
        return ()
    if month and day:
        return (*year, *month, *day, *(hour + column(words.MINUTE) if hour else survey.of_kind(Kind.CLOCK)[:1]))
    week, quarter = column(words.WEEK, Kind.TEXT), column(words.QUARTER, Kind.TEXT)
    return (*year, *(week or month or quarter or column(words.PERIOD, Kind.TEXT)))


def _time_of_day(survey: Survey, day: str) -> list[str]:
    clocks = survey.of_kind(Kind.CLOCK) or [name for name in survey.free if words.means(name, words.HOUR)]
    if not clocks or survey.repeats([day]) <= STRAY_REPEATS:
        return []
    cells = " ".join(map(str, sample_of(survey.table.head[day]))).replace("00:00:00", "")
    return [] if re.search(r"\d:\d\d", cells) else clocks[:1]


def _settling(survey: Survey, names: list[str]) -> str:
    """Of several time columns, the one plainly called so, or the one that settles the others as a date its month."""
    if len(names) == 1:
        return names[0]
    finest = [name for name in names if survey.distinct([name]) == survey.distinct(names)]
    plain = [name for name in names if words.means(name, words.DATE | words.PERIOD | words.COUNTER)]
    starts = [name for name in finest if words.mentions(name, words.START)]
    for choice in ([name for name in plain if name in finest], finest, plain, starts):
        if len(choice) == 1:
            return choice[0]
    raise InputError(f"{survey.table.name} has several columns of times; set `input.time` to one of {listed(names)}")


def _unless_wrapping(survey: Survey, name: str) -> str:
    """Weeks 51, 52, 1, 2 would be put in the wrong order as integer time."""
    if words.means(name, words.WEEK | words.MONTH) and survey.repeats([name]) == 0:
        numbers = survey.numbers(name)
        steps = np.diff(numbers)
        if numbers.max(initial=0) <= 53 and steps.size > 2 and np.count_nonzero(steps != 1) == 1 and steps.min() < 0:
            raise InputError(
                f"column {name!r} of {survey.table.name} starts again at the new year; add a `year` column"
            )
    return name


def _are_packed_dates(survey: Survey, name: str) -> bool:
    return guess_numeric_format(np.unique(survey.numbers(name)), name, typed=False) != "integer"


def _steps_evenly(survey: Survey, name: str) -> bool:
    """Whether numbers under no telling header are times: evenly spaced, and not so by chance."""
    numbers = survey.numbers(name)
    steps = np.diff(np.unique(numbers))
    if steps.size < 2:
        return False
    even = np.isclose(steps, steps.min(), rtol=0.05).mean()
    in_order = (np.diff(numbers) > 0).mean() > 0.9 or (np.diff(numbers) < 0).mean() > 0.9
    if _are_packed_dates(survey, name):
        return even >= 0.9 or (even >= 0.5 and in_order)
    if words.mentions(name, words.TIME):
        return even >= 0.9
    if len(survey.free) > 2 and not name.startswith(UNNAMED):
        return False  # among several series, one may be a perfect line
    return even >= 0.9 and survey.repeats([name]) == 0 and (in_order or steps.size >= _TOO_MANY_FOR_CHANCE)
