"""Which columns tell the series of a table apart."""

from collections.abc import Sequence

import numpy as np

from arimaflow.data.errors import InputError
from arimaflow.reading import vocabulary as words
from arimaflow.reading.columns import Kind
from arimaflow.reading.survey import STRAY_REPEATS, Survey
from arimaflow.reading.table import listed

_NEGLIGIBLE = 0.02  # of the rows
_LABEL_REPEATS = 0.3  # a column that repeats on fewer of the rows names a row, not a series


def id_candidates(survey: Survey, time: Sequence[str]) -> list[str]:
    """Columns of text, and of whole numbers under a header such as `store`."""

    def is_numeric_id(name: str) -> bool:
        if not words.names_an_id(name) or not survey.is_whole(name):
            return False
        is_code = words.mentions(name, words.CODE) or np.ptp(survey.numbers(name)) == 0
        return is_code or not time or survey.repeats(time) > STRAY_REPEATS  # else `Store` may be a series, as `Online`

    return [
        name
        for name in survey.of_kind(Kind.TEXT, Kind.NUMBER, Kind.DATE)
        if (survey.kind(name) == Kind.TEXT and not words.mentions(name, words.CALENDAR_PART))
        or (survey.kind(name) == Kind.DATE and words.names_an_id(name))
        or is_numeric_id(name)
    ]


def id_columns(survey: Survey, time: Sequence[str], repeats_are_expected: bool = False) -> tuple[str, ...]:
    """The fewest columns that leave one row per series and time."""
    candidates = id_candidates(survey, time)
    if candidates and not survey.table.is_small:
        return _judged_by_name(survey, candidates, time)
    varying = [name for name in candidates if survey.distinct([name]) > 1]
    if time:
        varying = [name for name in varying if survey.repeats([name]) >= _LABEL_REPEATS]
    if repeats_are_expected:
        if len(varying) > 1 or not all(map(words.names_an_id, varying)):
            raise _unclear(survey, varying)
    elif time and survey.repeats([*time, *varying]) > STRAY_REPEATS:
        varying += _unnamed_id(survey, [*time, *varying])
    constant = [name for name in candidates if survey.distinct([name]) == 1]
    naming = [name for name in constant if words.names_an_id(name) or len(candidates) == 1 or not time]
    return tuple(_without_needless(survey, varying, time) or naming[:1])


def _judged_by_name(survey: Survey, candidates: list[str], time: Sequence[str]) -> tuple[str, ...]:
    """The head of a large table may hold one series or one period, so it cannot show which columns are needless."""
    if len(candidates) == 1:
        is_clear = not time or survey.distinct(candidates) == 1 or survey.repeats(time) > STRAY_REPEATS
    else:
        is_clear = all(words.names_an_id(name) and survey.repeats([name]) > 0 for name in candidates)
    if not is_clear:
        raise _unclear(survey, candidates)
    return tuple(candidates)


def _without_needless(survey: Survey, names: list[str], time: Sequence[str]) -> list[str]:
    """Less those that others imply, as a country does its code, and remarks that part hardly any rows."""
    kept = list(names)
    has_no_blanks = {name: not survey.table.head[name].null_count for name in names}
    for name in sorted(names, key=lambda name: (has_no_blanks[name], words.names_an_id(name), -names.index(name))):
        rest = [other for other in kept if other != name]
        is_implied = survey.distinct(rest) == survey.distinct(kept)
        parted = survey.repeats([*time, *rest]) - survey.repeats([*time, *kept])
        if is_implied or (time and parted <= _NEGLIGIBLE and not words.names_an_id(name)):
            kept = rest
    return kept


def _unnamed_id(survey: Survey, known: list[str]) -> list[str]:
    """Any one column, or else the file's name, that tells the rows apart."""
    labels = [name for name in survey.of_kind(Kind.NUMBER, Kind.TEXT, Kind.FLAG) if survey.repeats([name]) >= 0.5]
    labels = [name for name in labels if survey.kind(name) != Kind.NUMBER or survey.is_whole(name)]
    labels += filter(None, [survey.table.file_column])
    return [name for name in labels if name not in known and survey.repeats([*known, name]) <= _NEGLIGIBLE][:1]


def _unclear(survey: Survey, candidates: list[str]) -> InputError:
    return InputError(
        f"it is not clear what names a series in {survey.table.name}; set `input.id` to one or more of "
        f"{listed(candidates)}, or to `[]` for a single series"
    )
