"""What a cell or a column looks like, before anything is parsed."""

import re
import unicodedata
from collections import Counter
from enum import Enum
from functools import lru_cache

import numpy as np
import pyarrow as pa

from arimaflow.reading import dates
from arimaflow.reading.numerals import MISSING, NUMBER
from arimaflow.reading.table import decoded, is_text
from arimaflow.reading.times import CLOCK

_SAMPLE_CELLS = 200
_LONGEST_VALUE = 80
_NUMBER, _CLOCK = re.compile(NUMBER), re.compile(CLOCK)
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_MONTH_DOT_YEAR = re.compile(r"(?:0\d|1[0-2])\.(?:19|20)\d\d")


class Kind(Enum):
    """Of a cell, or of most cells in a column."""

    EMPTY = "empty"
    NUMBER = "number"
    DATE = "date"
    CLOCK = "time of day"
    FLAG = "flag"
    TEXT = "text"


@lru_cache(maxsize=1 << 14)
def kind_of_cell(cell: str) -> Kind:
    """A mark for a missing value counts as empty."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if _PLAIN_NUMBER.fullmatch(cell):
        return Kind.DATE if _MONTH_DOT_YEAR.fullmatch(cell) and cell[0] == "0" else Kind.NUMBER
    if MISSING.fullmatch(cell):
        return Kind.EMPTY
    if len(cell) > _LONGEST_VALUE or not re.search(r"\d", cell):
        return Kind.FLAG if cell.casefold() in ("true", "false") else Kind.TEXT
    clock = _CLOCK.match(cell)
    if clock and not clock["date"]:
        return Kind.CLOCK
    is_dotted_date = re.fullmatch(r"\d{1,4}\. ?\d\d?\. ?\d{2,4}\.?", cell)
    if _NUMBER.match(cell) and not is_dotted_date and not re.fullmatch(r"[A-Z]+-?\d+|\d{4} \w+", cell):
        return Kind.NUMBER
    return Kind.DATE if clock and _is_date(clock["date"]) else Kind.TEXT


def kind_of(column: pa.ChunkedArray) -> Kind:
    """The kind of most of a column's filled cells."""
    column = decoded(column)
    if column.null_count == len(column):
        return Kind.EMPTY
    if is_text(column.type):
        kinds = Counter(map(kind_of_cell, sample_of(column)))
        return max(kinds, key=lambda kind: (kind != Kind.EMPTY, kinds[kind], kind != Kind.TEXT))
    typed = (
        (Kind.DATE, pa.types.is_timestamp, pa.types.is_date),
        (Kind.NUMBER, pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal),
        (Kind.FLAG, pa.types.is_boolean),
        (Kind.CLOCK, pa.types.is_time),
    )
    return next((kind for kind, *tests in typed if any(test(column.type) for test in tests)), Kind.EMPTY)


def sample_of(column: pa.ChunkedArray) -> list:
    """Filled cells from all over a column."""
    filled = column.drop_null()
    return filled.take(np.linspace(0, len(filled) - 1, min(len(filled), _SAMPLE_CELLS)).astype(int)).to_pylist()


def _is_date(text: str) -> bool:
    tokens = dates.tokens_of(text)
    if not any(token.isdecimal() and len(token) in (1, 2, 4, 8) for token in tokens):
        return False
    if dates.is_split_year(tokens):
        return True
    could_be_foreign = re.search(r"(?:19|20)\d\d|^(?:\d\d?\W+)?[^\W\d_]{3,5}\.?[ /-]\d\d$", text)
    names = dates.month_names([tokens] if could_be_foreign else [])
    return any(dates.dates_of([dates.parts_of(tokens, order, names)])[0] for order in dates.ORDERS)
