"""Facts about the columns in a table's head. Nothing is read until one is asked for."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.ragged import Floats, Ints
from arimaflow.reading.columns import Kind, kind_of
from arimaflow.reading.table import UNNAMED, RawTable, decoded

STRAY_REPEATS = 0.1  # the share of rows that may repeat a series and time, and still be taken for slips
_ROW_NUMBER = re.compile(rf"{UNNAMED}1|unnamed: \d+|index|#|no\.?|nr\.?|row|rownames|__index_level_0__", re.IGNORECASE)


class Survey:
    """`taken` holds the columns that already have a part."""

    def __init__(self, table: RawTable, taken: Collection[str] = ()) -> None:
        self.table, self.taken = table, set(taken)
        self._kinds: dict[str, Kind] = {}
        self._codes: dict[str, Ints] = {}

    @property
    def free(self) -> list[str]:
        """The input's own columns that have no part yet."""
        return [name for name in self.table.columns if name not in self.taken and name != self.table.file_column]

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = kind_of(self.table.head[name])
        return self._kinds[name]

    def of_kind(self, *kinds: Kind) -> list[str]:
        """The free columns of these kinds."""
        return [name for name in self.free if self.kind(name) in kinds]

    def numbers(self, name: str) -> Floats:
        """A column's plainly written numbers."""
        text = pc.utf8_trim_whitespace(decoded(self.table.head[name]).cast(pa.string()))
        return text.filter(pc.match_substring_regex(text, r"^-?\d+(\.\d*)?$")).cast(pa.float64()).to_numpy()

    def is_whole(self, name: str) -> bool:
        numbers = self.numbers(name)
        return numbers.size > 0 and bool((numbers % 1 == 0).all())

    def is_row_number(self, name: str) -> bool:
        """Whether a column is the count of rows that pandas, R or a person put beside a table."""
        if not _ROW_NUMBER.fullmatch(name) or len(self.table.columns) == 1 or not self.is_whole(name):
            return False
        numbers = self.numbers(name)
        return name.startswith("__") or (numbers.min() <= 1 or "named" in name) and (np.diff(numbers) > 0).mean() > 0.9

    def repeats(self, names: Sequence[str]) -> float:
        """The share of rows that repeat an earlier one in these columns."""
        return 1 - self.distinct(names) / max(self._body.size, 1)

    def distinct(self, names: Sequence[str]) -> int:
        """How many combinations of cells these columns have."""
        key = np.zeros(self._body.size, np.int64)
        for name in names:
            key = pd.factorize(key * self._body.size + self._codes_of(name))[0]
        return int(key.max(initial=0)) + 1

    def _codes_of(self, name: str) -> Ints:
        if name not in self._codes:
            cells = decoded(self.table.head[name]).take(self._body).combine_chunks()
            cells = pc.utf8_trim_whitespace(cells) if self.table.from_text else cells
            self._codes[name] = cells.dictionary_encode(null_encoding="encode").indices.to_numpy()
        return self._codes[name]

    @cached_property
    def _body(self) -> Ints:
        """The rows that are not blank lines or one-cell notes."""
        own = [self.table.head[name] for name in self.table.columns if name != self.table.file_column]
        filled = sum(column.is_valid().to_numpy().astype(np.int32) for column in own)
        return np.flatnonzero(filled >= min(2, len(own)))
