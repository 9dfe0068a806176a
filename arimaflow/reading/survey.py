"""Questions about a table's head, from whose answers the layout follows. Nothing is read until one is asked."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Floats, Ints
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading import dates
from arimaflow.reading import vocabulary as words
from arimaflow.reading.columns import Kind, kind_of, kind_of_cell, sample_of
from arimaflow.reading.numeric_times import guess_numeric_format
from arimaflow.reading.table import UNNAMED, RawTable, decoded, listed

_STRAY_REPEATS = 0.1  # share of rows that may repeat a series and time, and still be taken for slips
_NUMBERED_HEADER = re.compile(r"(?:d|t|w|m|p|day|week|wk|month|period|step)?[ _]?(\d+)", re.IGNORECASE)


class Survey:
    """Looks at the columns that have no part yet."""

    def __init__(self, table: RawTable, taken: set[str]) -> None:
        self.table, self.taken = table, taken
        self._kinds: dict[str, Kind] = {}
        self._codes: dict[str, Ints] = {}

    @property
    def free(self) -> list[str]:
        return [name for name in self.table.columns if name not in self.taken]

    @property
    def has_dates(self) -> bool:
        """Whether dates run down some column."""
        return any(
            words.mentions(name, words.DATE | words.PERIOD) or name.startswith(UNNAMED) or name == self.free[0]
            for name in self.of_kind(Kind.DATE)
            if self._distinct([name]) > 1
        )

    @property
    def id_candidates(self) -> list[str]:
        """Columns of text, and of numbers under a header such as `store`."""
        return [
            name
            for name in self.free
            if name != self.table.file_column
            and not words.mentions(name, words.CALENDAR_PART)
            and (self.kind(name) == Kind.TEXT or (words.names_an_id(name) and self.kind(name) != Kind.EMPTY))
        ]

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = Kind.TEXT if name == self.table.file_column else kind_of(self.table.head[name])
        return self._kinds[name]

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name in self.free if self.kind(name) == kind]

    def example(self, name: str) -> str:
        return str(sample_of(self.table.head[name])[0])[:30]

    def time(self, date_format: str = "auto") -> tuple[str, ...]:
        """The column of times, or the columns of their parts, or none."""
        dated = [name for name in self.of_kind(Kind.DATE) if not words.names_an_id(name)]
        dated = [name for name in dated if self._distinct([name]) > 1] or (dated if not self._parts() else [])
        if len(dated) > 1:
            dated = self._finest(dated)
        if dated:
            return (dated[0], *self._time_of_day(dated[0]))
        kinds = (Kind.NUMBER, Kind.TEXT) if "%" in date_format else (Kind.NUMBER,)
        named = [name for name in self.free if self.kind(name) in kinds and words.mentions(name, words.TIME)]
        packed = [name for name in named if words.mentions(name, words.DATE) and self._is_packed_date(name)]
        if packed:
            return (packed[0], *self._time_of_day(packed[0]))
        if len(parts := self._parts()) > 1:
            return parts
        first = self.free[:1] if len(self.table.columns) > 1 else []
        ordered = [name for name in first if self.kind(name) == Kind.NUMBER and not words.names_an_id(name)]
        choices = (
            [name for name in named if words.means(name, words.TIME) and not self._is_row_number(name, len(named) > 1)],
            [name for name in named if self._is_packed_date(name) or self._counts_up(name) or "%" in date_format],
            [name for name in ordered if self._counts_up(name)],
        )
        found = next((names for names in choices if names), [])
        if len(self.table.columns) == 1:
            return ()
        return tuple(self._finest(found)[:1] if len(found) > 1 else found)

    def measures(self, time: Sequence[str]) -> tuple[str, ...]:
        """The columns of numbers that could be forecast."""
        numbers = self.of_kind(Kind.NUMBER)
        ids = self.id_candidates
        measures = [
            name
            for name in numbers
            if name not in ids
            and not words.means(name, words.TIME | words.CALENDAR_PART)
            and not self._is_row_number(name, True)
        ]
        return tuple(measures or numbers[-1:])

    def has_several_series(self, time: Sequence[str], given: InputSettings) -> bool:
        """Whether times repeat in a way that some column could explain."""
        repeats = bool(time) and self._repeats(time) > _STRAY_REPEATS
        return repeats and (bool(self.id_candidates) or not (given.resample or given.duplicates != "refuse"))

    def ids(self, time: Sequence[str], setting: str, repeats_are_expected: object = False) -> tuple[str, ...]:
        """The fewest columns that tell the series apart."""
        candidates = self.id_candidates
        named = [name for name in candidates if words.names_an_id(name)]
        if not self.table.is_small and candidates:
            if len(candidates) > 1 and named != candidates:
                raise self._ask(candidates, setting)
            return tuple(candidates)
        varying = [name for name in candidates if self._distinct([name]) > 1]
        if repeats_are_expected:
            if len(varying) > 1 or (varying and not named and self._repeats([*time, *varying]) > _STRAY_REPEATS):
                raise self._ask(varying, setting)
            return tuple(varying or named[:1])
        if time and self._repeats(time) <= _STRAY_REPEATS:
            varying = [name for name in varying if name in named]
        elif time:  # a column that is new on most rows names the row, not the series
            varying = [name for name in varying if name in named and len(varying) == 1 or self._repeats([name]) >= 0.5]
            if self._repeats([*time, *varying]) > _STRAY_REPEATS:
                varying += self._unnamed_ids([*time, *varying])
        kept = list(varying)
        for name in sorted(reversed(varying), key=lambda name: name in named):
            rest = [other for other in kept if other != name]
            same_series = self._distinct(rest) == self._distinct(kept)
            same_rows = self._repeats([*time, *rest]) - self._repeats([*time, *kept]) <= (0.02 if time else 0)
            if same_series or (same_rows and name not in named):
                kept = rest
        lone = named or (candidates if len(candidates) == 1 or not time else [])
        return tuple(kept or [name for name in lone if self._distinct([name]) == 1][:1])

    def period_headers(self, names: Sequence[str], insist: bool) -> dict[str, str]:
        """The headers that are periods, each with its time as text; none unless they are most of the table."""
        dated = {name: name for name in names if _is_period(name)}
        months = dates.month_names(map(dates.tokens_of, names)) if 4 <= len(names) <= 30 and not dated else {}
        of_year = {
            name: name
            for name in names
            if months.get(name.casefold().rstrip(".")) or re.fullmatch(r"(?i)q(tr)? ?[1-4]", name)
        }
        numbered = {name: match[1] for name in names if (match := _NUMBERED_HEADER.fullmatch(name))}
        if insist:
            numbered = {name: match[1] for name in names if (match := re.fullmatch(r"\D*(\d+)", name))}
        elif (np.diff([int(number) for number in numbered.values()]) != 1).any():
            numbered = {}
        periods = max((dated, of_year, numbered), key=len)
        others = (name for name in names if name not in periods)
        if insist or (len(periods) >= 3 and 2 * sum(self.kind(name) == Kind.NUMBER for name in others) < len(periods)):
            is_wide = periods is numbered and not insist and (self.time() or not self.id_candidates)
            return {} if is_wide else periods
        return {}

    @staticmethod
    def lacks_years(periods: list[str]) -> bool:
        """Whether headers such as `Jan` or `Q1` need a column of years."""
        return not any(period.isdecimal() or re.search(r"\d\d", period) for period in periods)

    def _parts(self) -> tuple[str, ...]:
        """Year, and whichever of its subdivisions have a column."""

        def column(meaning: frozenset[str]) -> list[str]:
            names = [name for name in self.free if self.kind(name) in (Kind.NUMBER, Kind.TEXT)]
            return [name for name in names if words.means(name, meaning)][:1]

        year, month, day = column(words.YEAR), column(words.MONTH), column(words.DAY)
        if year and month and day and self.kind(day[0]) == Kind.NUMBER:
            hour = column(words.HOUR)
            return (*year, *month, *day, *(hour + column(words.MINUTE) if hour else self.of_kind(Kind.CLOCK)[:1]))
        return (*year, *(column(words.WEEK) or month or column(words.QUARTER) or column(words.PERIOD))) if year else ()

    def _time_of_day(self, day: str) -> list[str]:
        hours = [name for name in self.of_kind(Kind.NUMBER) if words.means(name, words.HOUR)]
        has_clock = re.search(r"\d:\d\d", " ".join(map(str, sample_of(self.table.head[day]))).replace("00:00:00", ""))
        return [] if has_clock else (self.of_kind(Kind.CLOCK) or hours)[:1]

    def _finest(self, names: list[str]) -> list[str]:
        """Of several time columns, the one that settles the others, as a date does its month."""
        finest = [name for name in names if self._distinct([name]) == self._distinct(names)]
        plainly = [name for name in names if words.means(name, words.DATE | words.PERIOD | words.COUNTER)]
        for choice in (plainly, finest):
            if len(choice) == 1 and choice[0] in finest or len(choice) == 1 and choice is plainly:
                return choice
        raise InputError(f"{self.table.name} has several columns of times; set `input.time` to one of {listed(names)}")

    def _unnamed_ids(self, known: list[str]) -> list[str]:
        """A column of whole numbers, or else the file's name, if it is what tells the rows apart."""
        for name in [*self.of_kind(Kind.NUMBER), *filter(None, [self.table.file_column])]:
            is_label = name == self.table.file_column or self._repeats([name]) >= 0.5 and self._is_whole(name)
            if name not in known and is_label and self._repeats([*known, name]) <= 0.02:
                return [name]
        return []

    def _ask(self, candidates: list[str], setting: str) -> InputError:
        return InputError(
            f"it is not clear what names a series in {self.table.name}; set {setting} to one or more of "
            f"{listed(candidates)}, or to `[]` for a single series"
        )

    def _numbers(self, name: str) -> Floats:
        text = pc.utf8_trim_whitespace(decoded(self.table.head[name]).cast(pa.string()))
        return text.filter(pc.match_substring_regex(text, r"^-?\d+(\.\d*)?$")).cast(pa.float64()).to_numpy()

    def _is_whole(self, name: str) -> bool:
        return bool((self._numbers(name) % 1 == 0).all())

    def _is_packed_date(self, name: str) -> bool:
        return guess_numeric_format(np.unique(self._numbers(name)), name, typed=False) != "integer"

    def _counts_up(self, name: str) -> bool:
        """Whether the numbers are years, packed dates, or step evenly, in whatever order the rows are."""
        numbers = np.unique(self._numbers(name))
        steps = np.diff(numbers)
        if steps.size < 2:
            return False
        packed = guess_numeric_format(numbers, "t", typed=True).startswith("y")
        usual = np.mean(np.isclose(steps, steps.min(), rtol=0.05))
        return bool(
            packed and usual >= 0.5 or usual >= 0.9 and (self._repeats([name]) == 0 or self._is_packed_date(name))
        )

    def _is_row_number(self, name: str, could_be: bool) -> bool:
        """Whether a column is the 0, 1, 2 that pandas and R write in front of a table."""
        if not could_be or not re.fullmatch(
            rf"(?i){UNNAMED}\d+|unnamed: \d+|index|#|no\.?|nr\.?|row|rownames|__index.*", name
        ):
            return False
        return (
            name == self.table.columns[0]
            and self._repeats([name]) == 0
            and self._is_whole(name)
            or name.startswith("__")
        )

    def _repeats(self, names: Sequence[str]) -> float:
        """The share of rows that repeat an earlier one in these columns."""
        return 1 - self._distinct(names) / max(self._body.size, 1)

    def _distinct(self, names: Sequence[str]) -> int:
        key = np.zeros(self._body.size, np.int64)
        for name in names:
            if name not in self._codes:
                cells = decoded(self.table.head[name]).take(self._body).combine_chunks()
                cells = pc.utf8_trim_whitespace(cells) if self.table.from_text else cells
                self._codes[name] = cells.dictionary_encode(null_encoding="encode").indices.to_numpy()
            key = (
                pa.array(key * self._body.size + self._codes[name])
                .dictionary_encode()
                .indices.to_numpy()
                .astype(np.int64)
            )
        return int(key.max(initial=0)) + 1

    @cached_property
    def _body(self) -> Ints:
        """The rows that are not blank lines or one-cell notes."""
        head = self.table.head
        filled = sum(column.is_valid().to_numpy().astype(np.int32) for column in head.columns)
        return np.flatnonzero(filled >= min(2, head.num_columns) + bool(self.table.file_column))


def _is_period(header: str) -> bool:
    if re.fullmatch(r"[XFY]?\d+(\.\d+)?", header):
        return guess_numeric_format(np.array([float(header.lstrip("XFY"))]), "t", typed=False).startswith(("y", "dec"))
    return kind_of_cell(header) == Kind.DATE
