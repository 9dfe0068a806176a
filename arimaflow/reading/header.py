"""Where a table starts among titles, comments and units, in a text file or a sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from arimaflow.reading import vocabulary
from arimaflow.reading.columns import Kind, kind_of_cell
from arimaflow.reading.repairs import Repairs

ROWS_TO_SURVEY = 300
_COLUMNS_TO_SURVEY = 60
_VALUES = (Kind.NUMBER, Kind.DATE, Kind.CLOCK)
_UNIT_OR_RULE = re.compile(r"[(\[].*[)\]]|[-=]+")
_RUN = 3  # rows that must look like data for the first of them to be data

Row = list[str]


@dataclass(frozen=True)
class Header:
    """Rows count from 0."""

    first_data_row: int
    cells: list[str]
    skipped: list[str]  # the text of the filled rows that are neither header nor data

    def record(self, name: str, repairs: Repairs) -> None:
        """Note what was skipped."""
        if self.skipped:
            repairs.add("title, comment and unit rows skipped", f"{name}: {self.skipped[0][:60]!r}", len(self.skipped))


def find_header(rows: list[Row], header_row: int | str) -> Header:
    """The header is the most telling row above the first run of rows that look like the table's body."""
    if isinstance(header_row, int):
        places, start = [header_row - 1] * (0 < header_row <= len(rows)), header_row
    else:
        places, start = _locate(rows)
    skipped = [" ".join(cells).strip() for place, cells in enumerate(rows[:start]) if place not in places]
    cells = _joined(*(rows[place] for place in places)) if len(places) == 2 else rows[places[0]] if places else []
    return Header(start, cells, [text for text in skipped if text])


def looks_like_data(row: Row) -> bool:
    """Whether a row holds several numbers or dates, or nothing else."""
    kinds = [kind for kind in map(kind_of_cell, row[:_COLUMNS_TO_SURVEY]) if kind != Kind.EMPTY]
    return sum(kind in _VALUES for kind in kinds) >= min(2, max(len(kinds), 1))


def _locate(rows: list[Row]) -> tuple[list[int], int]:
    """The rows of the header, and the first of the data."""
    filled = [place for place, row in enumerate(rows) if any(cell.strip() for cell in row)]
    kinds = [[kind_of_cell(cell) for cell in rows[place][:_COLUMNS_TO_SURVEY]] for place in filled]
    body = _body_kinds(kinds)
    if not body:
        return filled[:1], filled[0] + 1 if filled else 0
    first = _first_of_body([rows[place] for place in filled], kinds, body)
    above = filled[:first]
    if len(above) > 1 and _are_two_levels(rows[above[-2]], rows[above[-1]], body):
        return above[-2:], filled[first]
    ranked = sorted(above, key=lambda place: _score(rows[place], body))
    return [place for place in ranked[-1:] if 2 * _score(rows[place], body)[0] >= len(body)], filled[first]


def _first_of_body(rows: list[Row], kinds: list[list[Kind]], body: dict[int, Kind]) -> int:
    """The first row with the kinds of cell that the body has, unless its numbers are the periods of a header."""
    first_wide = next((n for n, row in enumerate(rows) if len(set(row) - {""}) > max(len(body) // 2, 2)), 0)
    has_dates = Kind.DATE in body.values()
    headlike = [not has_dates and n <= first_wide and _names_periods(row) for n, row in enumerate(rows)]
    fitting = [_fits(row, body) and not is_header for row, is_header in zip(kinds, headlike, strict=True)]
    starts = [n for n, fits in enumerate(fitting) if fits]
    sure = (n for n in starts if all(fitting[n : n + _RUN]) or (has_dates and {Kind.DATE, Kind.NUMBER} <= {*kinds[n]}))
    first = next(sure, min(starts, default=0))
    while first and not headlike[first - 1] and _is_flawed_data(kinds[first - 1], rows[first - 1], body):
        first -= 1
    return first


def _are_two_levels(upper: Row, lower: Row, body: dict[int, Kind]) -> bool:
    """Whether two rows name the columns only together, as years do over months."""
    columns = [column for column, kind in body.items() if kind == Kind.NUMBER]
    tops, names = ([row[column].strip() for column in columns if column < len(row)] for row in (upper, lower))
    is_partial = len(set(tops) - {""}) < len(columns) and len(set(names)) < len(columns)
    return is_partial and len(set(tops) - {""}) > 1 and len(names) == len(columns) and all(names)


def _joined(upper: Row, lower: Row) -> Row:
    """An upper name stands for the empty cells to its right too."""
    padded = [cell.strip() for cell in upper] + [""] * (len(lower) - len(upper))
    tops: list[str] = []
    for cell in padded:
        tops.append(cell or (tops[-1] if tops else ""))
    return [f"{top} {name}" if top != name else name for top, name in zip(tops, lower, strict=False)]


def _body_kinds(rows: list[list[Kind]]) -> dict[int, Kind]:
    """The usual kind of each used column, over the later rows that hold values."""
    counts = [sum(kind in _VALUES for kind in row) for row in rows]
    least = 2 if sum(count >= 2 for count in counts) >= 2 else 1
    rows = [row for row, count in zip(rows, counts, strict=True) if count >= least]
    tallies: dict[int, Counter[Kind]] = {}
    for row in reversed(rows[len(rows) // 3 :]):
        for column, kind in enumerate(row):
            if kind != Kind.EMPTY:
                tallies.setdefault(column, Counter())[kind] += 1
    return {column: tally.most_common(1)[0][0] for column, tally in sorted(tallies.items())}


def _fits(kinds: list[Kind], body: dict[int, Kind]) -> bool:
    pairs = [(usual, kinds[column] if column < len(kinds) else Kind.EMPTY) for column, usual in body.items()]
    values = [(usual, kind) for usual, kind in pairs if usual in _VALUES]
    dated = [kind for usual, kind in values if usual == Kind.DATE][:1]
    agree = all(kind in (usual, Kind.EMPTY) or (usual, kind) == (Kind.DATE, Kind.NUMBER) for usual, kind in values)
    return agree and dated != [Kind.EMPTY] and any(kind != Kind.EMPTY for _, kind in values)


def _is_flawed_data(kinds: list[Kind], row: Row, body: dict[int, Kind]) -> bool:
    """A row with a bad cell or none filled, just above the first good run, is data all the same."""
    matches = [body.get(column) for column, kind in enumerate(kinds) if kind in _VALUES and body.get(column) == kind]
    if Kind.DATE in body.values():
        has_digit = any(
            re.search(r"\d", row[column]) for column in body if body[column] == Kind.DATE and column < len(row)
        )
        return Kind.DATE in matches or (has_digit and Kind.NUMBER in matches and not row[0].startswith("#"))
    if len(body) == 1:
        return bool(matches) or kinds[next(iter(body))] == Kind.EMPTY and not row[0].startswith("#") and len(row[0]) > 1
    return 2 * len(matches) >= sum(kind in _VALUES for kind in body.values())


def _names_periods(row: Row) -> bool:
    """Whether the numbers in a row are years or steps in order, under which a table's values stand."""
    cells = [cell.strip() for cell in row[:_COLUMNS_TO_SURVEY]]
    numbers = [int(cell) for cell in cells if re.fullmatch(r"\d{1,8}", cell)]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if len(numbers) < 3 or len(numbers) < sum(kind_of_cell(cell) == Kind.NUMBER for cell in cells):
        return False
    are_dates = all(re.fullmatch(r"(1[89]|20)\d\d([01]\d([0-3]\d)?)?", str(number)) for number in numbers)
    usual_step = Counter(map(abs, steps)).most_common(1)[0]
    in_order = (min(steps) > 0 or max(steps) < 0) and 2 * usual_step[1] > len(steps)
    return are_dates and in_order or (numbers[0] <= 1 and set(steps) == {1} and len(numbers) >= 4)


def _score(row: Row, body: dict[int, Kind]) -> tuple[int, bool, bool]:
    """Headers fill the used columns with distinct names, often name the time, and are not dates or units."""
    cells = [row[column].strip() for column in body if column < len(row)]
    names_time = any(vocabulary.means(cell, vocabulary.TIME | {"title"}) for cell in cells)
    units = any(kind_of_cell(cell) == Kind.DATE or _UNIT_OR_RULE.fullmatch(cell) for cell in cells)
    is_comment = bool(cells) and cells[0].startswith("#") and not names_time and len(body) == 1
    unnamed_first = len(cells) > 1 and not cells[0] and all(cells[1:])
    return (len(set(cells) - {""}) + unnamed_first) * (not is_comment), names_time, not units
