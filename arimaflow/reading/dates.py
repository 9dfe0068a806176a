"""The date in one cell of text, under each order that its parts could have."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from enum import IntEnum
from functools import cache
from typing import NamedTuple

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_FILLERS = "st nd rd th er of de del fy cy yr x г 月 月份 日 号 년 월 일"
_LANGUAGES = "de fr es pt it nl sv da nb pl cs fi tr ru uk ro hu id el hr"
_NO_MONTH = 0  # the number of a word that may stand in a date, but says nothing
_NAMES = dict.fromkeys(_WEEKDAYS.split(), _NO_MONTH) | {name: n for n, name in enumerate(_MONTHS.split(), 1)}
_ENGLISH = dict.fromkeys(_FILLERS.split(), _NO_MONTH) | {
    name[:length]: month for name, month in _NAMES.items() for length in (3, 4, 5, 9)
}
_RANGE = re.compile(r"^(.*\d{4}.*?)(?:\s[-–~]\s|\sto\s|(?<=-\d\d)/)(?=.*\d{4})")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "一": "1", "二": "2", "三": "3", "四": "4"}
_TOKEN = re.compile(r"\d+|[一二三四]|[^\W\d_一二三四]+")
_TWO_DIGIT_YEARS_AHEAD = 10


class Grain(IntEnum):
    """The span of time that a cell names, shortest first."""

    DAY = 0
    WEEK = 1
    MONTH = 2
    QUARTER = 3
    HALF = 4
    YEAR = 5


_MARKERS = {
    word: grain
    for grain, words in {
        Grain.WEEK: "w wk week kw cw woche semaine semana v vecka 周",
        Grain.MONTH: "m month",
        Grain.QUARTER: "q qtr quarter quartal t trim trimestre k kv kvartal kwartaal 季度",
        Grain.HALF: "h s half halbjahr semestre",
    }.items()
    for word in words.split()
}


class Parts(NamedTuple):
    """A date whose year may still lack its century."""

    grain: Grain
    year: int
    nth: int = 1  # the week, month, quarter or half
    day: int = 1


def tokens_of(text: str) -> list[str]:
    """The runs of digits and of letters in a cell. Of a range of dates, those of its start."""
    text = start[1] if (start := _RANGE.match(text[:100])) else text[:100]
    text = unicodedata.normalize("NFKC", text).casefold().replace("第", " ").replace("年", " ").replace("º", " ")
    text = re.sub(r"\[yr\d{4}\]|\s\(?[pr]\)?$|\(?[星周週][期一二三四五六日]+\)?$", "", text)
    return _TOKEN.findall(text)


def is_split_year(tokens: list[str]) -> bool:
    """Whether the tokens could be a financial or school year, such as 2019/20."""
    numbers = [token for token in tokens if token != "fy"]
    if len(numbers) != 2 or len(numbers[0]) != 4 or not numbers[0].isdecimal():
        return False
    following = str(int(numbers[0]) + 1)
    return numbers[1] in (following, following[2:])


def month_names(cells: Iterable[list[str]]) -> dict[str, int]:
    """Month numbers by word, in the language that explains most of the column."""
    words = {token for tokens in cells for token in tokens if token.isalpha()} - _MARKERS.keys() - _ROMAN.keys()
    if words <= _ENGLISH.keys():
        return _ENGLISH
    choices = [_ENGLISH, *(_ENGLISH | _foreign(language) for language in _LANGUAGES.split())]
    return max(choices, key=lambda names: len(words & names.keys()))


def parts_of(tokens: list[str], order: str, names: dict[str, int]) -> Parts | None:
    """What the tokens say if their parts come in this order; None if they are no date."""
    if len(tokens) > 12:
        return None
    roman = {token: _ROMAN[token] for token in tokens if token in _ROMAN and not names.get(token)}
    numbers = [roman.get(token, token) for token in tokens if token.isdecimal() or token in roman]
    words = [token for token in tokens if not token.isdecimal() and token not in roman]
    if any(word not in names and word not in _MARKERS for word in words):
        return None
    if months := [names[word] for word in words if names.get(word)]:
        return _with_month_name(numbers, months[-1], order)
    grains = [_MARKERS[word] for word in words if word in _MARKERS]
    if len(numbers) == 2 and (grains or roman):
        return _with_marker(numbers, grains[0] if grains else Grain.QUARTER, tokens)
    if len(numbers) == 3 and grains == [Grain.WEEK]:
        return Parts(Grain.WEEK, *map(int, numbers))
    return _of_numbers(numbers, order)


def dates_of(column: list[Parts | None]) -> list[date | None]:
    """The first day of each, with two-digit years in the centuries that keep them together."""
    short = sorted({parts.year for parts in column if parts and parts.year < 100})
    gaps = {year: (following - year - 1) % 100 for year, following in zip(short, short[1:] + short[:1], strict=True)}
    last = max(gaps, key=gaps.__getitem__, default=0)
    newest = 2000 + last if 2000 + last <= date.today().year + _TWO_DIGIT_YEARS_AHEAD else 1900 + last
    return [
        parts and _first_day(parts if parts.year >= 100 else parts._replace(year=newest - (last - parts.year) % 100))
        for parts in column
    ]


def _with_month_name(numbers: list[str], month: int, order: str) -> Parts | None:
    if len(numbers) == 1 and len(numbers[0]) in (1, 2, 4):
        return Parts(Grain.MONTH, int(numbers[0]), month)
    if len(numbers) != 2:
        return None
    year_first = len(numbers[0]) == 4 or (order == "ymd" and len(numbers[1]) != 4)
    year, day = numbers if year_first else reversed(numbers)
    return Parts(Grain.DAY, int(year), month, int(day)) if len(year) in (2, 4) and len(day) <= 2 else None


def _with_marker(numbers: list[str], grain: Grain, tokens: list[str]) -> Parts | None:
    """`2005Q1`, `Q1 05`, `1Q05`, `KW 7/2020`."""
    first, second = map(len, numbers)
    year_first = first > second or (first == second and tokens[0] not in _MARKERS)
    year, nth = numbers if year_first else reversed(numbers)
    return Parts(grain, int(year), int(nth)) if len(year) in (2, 4) and len(nth) <= 2 else None


def _of_numbers(numbers: list[str], order: str) -> Parts | None:
    widths = [len(number) for number in numbers]
    if widths == [4]:
        return Parts(Grain.YEAR, int(numbers[0])) if "1500" <= numbers[0] < "2300" else None
    if widths in ([6], [8]):
        return _of_numbers([part for part in (numbers[0][:4], numbers[0][4:6], numbers[0][6:]) if part], order)
    if len(numbers) not in (2, 3) or sum(width > 2 for width in widths) > 1 or max(widths) not in (2, 4):
        return None
    if widths[0] == 4:
        order = "ymd"
    elif len(numbers) == 2:
        order = "ym" if order == "ymd" and widths[1] != 4 else "my"
    named = dict(zip(order, numbers, strict=False))
    if len(named["y"]) != max(widths) and len(numbers) == 3:
        return None
    return Parts(Grain.DAY if "d" in named else Grain.MONTH, int(named["y"]), int(named["m"]), int(named.get("d", 1)))


def _first_day(parts: Parts) -> date | None:
    months = {Grain.QUARTER: 3, Grain.HALF: 6}.get(parts.grain, 1)
    with suppress(ValueError):
        if parts.grain == Grain.WEEK:
            return date.fromisocalendar(parts.year, parts.nth, parts.day)
        return date(parts.year, (parts.nth - 1) * months + 1, parts.day)
    return None


@cache
def _foreign(language: str) -> dict[str, int]:
    from dateparser.languages.loader import default_loader

    spellings = default_loader.get_locale(language).info
    return {word: month for name, month in _NAMES.items() for text in spellings[name] for word in tokens_of(text)}
