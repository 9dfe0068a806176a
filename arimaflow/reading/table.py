"""Any input as named columns that are read a chunk at a time."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain, islice
from typing import Self

import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.reading.limits import MAX_COLUMNS
from arimaflow.reading.repairs import Repairs

CHUNK_CELLS = 3_000_000
PIECE_BYTES = 32 << 20  # of a large input, for one worker at a time
UNNAMED = "column_"

Read = Callable[[list[str], Repairs], Iterable[pa.Table]]


class NoRows(InputError):
    """An input has nothing in it."""

    @classmethod
    def of(cls, name: str) -> Self:
        return cls(f"{name} has no rows of data; check the export or query that made it")


@dataclass
class RawTable:
    """Cells as the input holds them, before any meaning is given to them."""

    name: str  # for messages; never holds a secret
    columns: list[str]
    read: Read
    from_text: bool = False  # typed or saved by a person, so spaces, notes and footers are expected
    facts: dict[str, str] = field(default_factory=dict)  # the settings that would open it the same way again
    find: Callable[[str], str | None] | None = None  # the file and line of a cell's text
    decimal_hint: str | None = None  # the decimal mark that the file as a whole suggests
    reads_once: bool = False  # so the chunks that were looked at must be kept
    file_column: str | None = None  # the added column that holds the name of each row's file
    pieces: Callable[[], list[Read]] = list  # the same rows, in parts that can be read apart and on other machines

    def __post_init__(self) -> None:
        check_width(len(self.columns), self.name)
        if not self.columns:
            raise NoRows.of(self.name)
        self._peeked: list[pa.Table] = []
        self._head_repairs = Repairs()

    def chunks(self, columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        """The given columns. A small table whose head has been looked at is not read again."""
        if self._peeked and self.is_small:
            repairs.include(self._head_repairs)
            return iter([self.head.select(columns)])
        if self._peeked and self.reads_once:
            return (chunk.select(columns) for chunk in chain(self._peeked, self._unread))
        return self._read_chunks(columns, repairs)

    def piece(self, read: Read) -> "RawTable":
        """One of `pieces`, as a table that holds no cells and so is light to send."""
        return RawTable(self.name, self.columns, read, self.from_text, self.facts, decimal_hint=self.decimal_hint)

    def replace_head(self, cells: pa.Table) -> None:
        """Change the cells of a small table. Its pieces would still give the old ones."""
        self._peeked, self.pieces = [cells], list

    @property
    def head(self) -> pa.Table:
        """The first chunk of every column."""
        return self._peek()[0]

    @property
    def is_small(self) -> bool:
        """Whether `head` is all there is."""
        return len(self._peek()) == 1

    def place(self, cell: str) -> str:
        """Where a cell with this text is, as exactly as is known."""
        return (self.find and self.find(cell)) or self.name

    def matching(self, wanted: Sequence[str]) -> dict[str, str]:
        """The column for each name that has one, whatever its case and spaces."""
        loose = {plain(name): name for name in reversed(self.columns)}
        exact = set(self.columns)
        return {name: name if name in exact else loose[plain(name)] for name in wanted if plain(name) in loose}

    def require(self, wanted: Sequence[str], setting: str) -> dict[str, str]:
        """The columns that a setting names."""
        found = self.matching(wanted)
        if absent := [name for name in wanted if name not in found]:
            raise self.lacks(absent[0], setting)
        return found

    def lacks(self, name: str, setting: str) -> InputError:
        """The error for a column that is not there."""
        near = get_close_matches(name, self.columns[:1000], 1)
        hint = f"did you mean {near[0]!r}? Its" if near else "its"
        return InputError(f"{self.name} has no column {name!r} for `{setting}`; {hint} columns: {listed(self.columns)}")

    def _peek(self) -> list[pa.Table]:
        if not self._peeked:
            chunks = self._read_chunks(self.columns, self._head_repairs)
            self._peeked = list(islice(chunks, 2))
            self._unread = chunks if self.reads_once else iter(())
        if not self._peeked:
            raise NoRows.of(self.name)
        return self._peeked

    def _read_chunks(self, columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        parts: list[pa.Table] = []
        cells = 0
        for part in self.read(columns, repairs):
            if cells >= CHUNK_CELLS:
                yield self._joined(parts)
                parts, cells = [], 0
            parts.append(part)
            cells += part.num_rows * part.num_columns
        if cells:
            yield self._joined(parts)

    def _joined(self, parts: list[pa.Table]) -> pa.Table:
        try:
            return pa.concat_tables(parts, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"the parts of {self.name} differ in type ({error}); export them alike") from None


def check_width(count: int, name: str) -> None:
    """Refuse a table with too many columns."""
    if count > MAX_COLUMNS:
        raise InputError(f"{name} has {count:,} columns, over the limit of {MAX_COLUMNS:,}; give it a row per value")


def column_names(headers: Sequence[str]) -> list[str]:
    """Headers made usable: spaces tidied, empty ones named by their place, repeated ones numbered."""
    seen: Counter[str] = Counter()
    names = []
    for place, header in enumerate(headers, 1):
        name = " ".join(unicodedata.normalize("NFC", header).split()) or f"{UNNAMED}{place}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def plain(name: str) -> str:
    """A name without its case and stray spaces."""
    return " ".join(name.casefold().split())


def listed(names: Sequence[str], most: int = 12) -> str:
    """A few names for a message."""
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def is_text(dtype: pa.DataType) -> bool:
    """Whether a column holds strings."""
    return pa.types.is_string(dtype) or pa.types.is_large_string(dtype) or pa.types.is_string_view(dtype)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A categorical column as its values."""
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
