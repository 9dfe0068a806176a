"""Times written as one number: 17, 1995, 192607, 20200131, an Excel serial or Unix seconds."""

from collections.abc import Callable

import numpy as np

from arimaflow.data.grids import DAY, FIRST_MONDAY, HOUR, MINUTE, SECOND, WEEK, months_of
from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.reading import vocabulary
from arimaflow.reading.dates import Grain

_EXCEL_1970 = 25569
_YEARS = (1500, 2100)
_NEARLY_ALL = 0.9
_PACKED = {
    name: (_YEARS[0] * 10 ** (len(name) - 4), _YEARS[1] * 10 ** (len(name) - 4))
    for name in ("yyyyq", "yyyymm", "yyyyww", "yyyymmdd", "yyyymmddhh", "yyyymmddhhmm")
} | {"yymmdd": (100_101, 1_000_000)}


def _day(year: Floats, month: Floats | int = 1, day: Floats | int = 1) -> Floats:
    """Ticks, or NaN where there is no such date."""
    months = np.clip((year - 1970) * 12 + month - 1, -24_000, 96_000).astype(np.int64)
    ticks = months.astype("M8[M]").astype("M8[us]").astype(np.int64) + (np.asarray(day, np.int64) - 1) * DAY
    exists = (year >= 1000) & (year <= 9999) & (month >= 1) & (month <= 12) & (months_of(ticks) == months)
    return np.where(exists, ticks, np.nan)


def _week(number: Floats) -> Floats:
    year, week = np.divmod(number, 100)
    monday = (_day(year, 1, 4) - FIRST_MONDAY) // WEEK * WEEK + FIRST_MONDAY + (week - 1) * WEEK
    return np.where((week >= 1) & (monday + 3 * DAY < _day(year + 1)), monday, np.nan)


def _decimal_year(number: Floats) -> Floats:
    """1949.083 is February, and so is 1949.02 where no fraction is over .12."""
    year, fraction = np.divmod(number, 1)
    hundredths = np.round(fraction * 100, 4)
    if np.isin(hundredths[number > 0], np.arange(1, 13)).all():
        return _day(year, hundredths)
    return _day(year, np.floor(fraction * 12 + 0.1) + 1)


def _date(number: Floats) -> Floats:
    return _day(number // 10_000, number // 100 % 100, number % 100)


NUMERIC_FORMATS: dict[str, tuple[Callable[[Floats], Floats], Grain]] = {
    "integer": (lambda number: np.where(number % 1 == 0, number, np.nan), Grain.DAY),
    "year": (_day, Grain.YEAR),
    "decimal_year": (_decimal_year, Grain.MONTH),
    "yyyyq": (lambda number: _day(number // 10, number % 10 * 3 - 2), Grain.QUARTER),
    "yyyymm": (lambda number: _day(number // 100, number % 100), Grain.MONTH),
    "yyyyww": (_week, Grain.WEEK),
    "yymmdd": (lambda number: _date(number + np.where(number < 500_000, 20e6, 19e6)), Grain.DAY),
    "yyyymmdd": (_date, Grain.DAY),
    "yyyymmddhh": (lambda number: _date(number // 100) + number % 100 * HOUR, Grain.DAY),
    "yyyymmddhhmm": (lambda n: _date(n // 10_000) + n // 100 % 100 * HOUR + n % 100 * MINUTE, Grain.DAY),
    "excel": (lambda number: np.rint((number - _EXCEL_1970) * (DAY // SECOND)) * SECOND, Grain.DAY),
    "unix": (lambda number: number * SECOND, Grain.DAY),
    "unix_ms": (lambda number: number * 1000, Grain.DAY),
}


def numeric_ticks(numbers: Floats, date_format: str) -> tuple[Ints, Flags, Grain]:
    """The tick of each number, whether it has one, and the span that it names."""
    convert, grain = NUMERIC_FORMATS[date_format]
    usable = np.abs(numbers) < 2**53
    ticks = convert(np.where(usable, numbers, 0))
    valid = usable & (np.abs(ticks) < 2**58)
    return np.where(valid, ticks, 0).astype(np.int64), valid, grain


def are_years(numbers: Floats) -> Flags:
    """Whether each number could be a year."""
    return (numbers >= _YEARS[0]) & (numbers < _YEARS[1])


def guess_numeric_format(numbers: Floats, header: str, typed: bool) -> str:
    """What a column's distinct numbers mean. They are plain integer time unless they are clearly dates."""
    if not numbers.size:
        return "integer"
    whole = bool((numbers % 1 == 0).all())
    counts_steps = vocabulary.means(header, vocabulary.COUNTER)
    if _within(numbers, *_YEARS) or (vocabulary.mentions(header, vocabulary.YEAR) and _within(numbers, 1000, 2300)):
        return "decimal_year" if not whole else "integer" if typed and counts_steps else "year"
    if whole and (packed := _packed_format(numbers[~are_years(numbers)], header)):
        return packed
    is_called_a_date = vocabulary.mentions(header, vocabulary.DATE)
    if _within(numbers, 10_000 if is_called_a_date else 30_000, 55_000) and not (typed and counts_steps):
        return "excel"
    return "unix" if _within(numbers, 3e8, 4e9) else "unix_ms" if _within(numbers, 3e11, 4e12) else "integer"


def _packed_format(numbers: Floats, header: str) -> str | None:
    """The format in which the digits of nearly every number are a year and its parts."""
    says_week = vocabulary.mentions(header, vocabulary.WEEK)
    ruled_out = {"yyyymm"} if says_week else set() if (numbers % 100 >= 52).any() else {"yyyyww"}
    for date_format, (low, high) in _PACKED.items():
        fits = _within(numbers, low, high) and numeric_ticks(numbers, date_format)[1].mean() >= _NEARLY_ALL
        if fits and date_format not in ruled_out:
            return date_format
    return None


def _within(numbers: Floats, low: float, high: float) -> bool:
    """A stray is allowed, so that one wild date does not change what the rest mean."""
    outside = int(np.sum((numbers < low) | (numbers >= high)))
    return outside <= max((1 - _NEARLY_ALL) * numbers.size, numbers.size >= 6)
