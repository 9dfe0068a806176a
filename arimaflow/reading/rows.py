"""Chunks of any layout as plain rows: a series, a time, a value, and a number for each further column.

Times and categories leave as codes, because what they mean is decided once, after all of them have been seen.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Floats, Ints
from arimaflow.reading.codebook import Codebook
from arimaflow.reading.columns import Kind, kind_of
from arimaflow.reading.grouping import Runs
from arimaflow.reading.ids import BLANK, join_ids
from arimaflow.reading.layout import Layout
from arimaflow.reading.numerals import NumberReader
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import NoRows, RawTable, decoded, is_text
from arimaflow.reading.times import join_times
from arimaflow.reading.vocabulary import FALSE, TRUE


@dataclass(frozen=True)
class Recoding:
    """Turns one chunk's own codes into those of the whole table."""

    meanings: dict[str, Ints]  # by column

    def __call__(self, runs: Runs) -> Runs:
        cells = runs.cells
        for name, meaning in self.meanings.items():
            own = cells[name].to_numpy()
            codes = meaning.astype(own.dtype)[own.astype(np.intp)]
            cells = cells.set_column(cells.schema.get_field_index(name), name, pa.array(codes))
        return replace(runs, cells=cells)


class RowReader:
    """Reads a table as rows, and keeps what it takes to make sense of their codes."""

    def __init__(
        self, table: RawTable, layout: Layout, decimal: str, repairs: Repairs, kinds: dict[str, bool] | None = None
    ) -> None:
        """`kinds` says which regressors are categories, where another table has settled that."""
        self.table, self.layout, self.repairs = table, layout, repairs
        self.numbers = NumberReader(table, decimal, repairs)
        self.times = Codebook(layout.time_name)
        self.kinds = dict(kinds or {})
        self.kinds |= {
            name: self._is_category(own) for name, own in layout.regressors.items() if name not in self.kinds
        }
        self.categories = {name: Codebook(name) for name in layout.regressors if self.kinds[name]}
        self._rows: list[Ints] = []  # for each chunk, by time code
        self._values: list[Ints] = []
        self._count = 0

    def chunks(self) -> Iterator[Runs]:
        """Each has codes of its own, until `finish`."""
        for chunk in self.table.chunks(self.layout.used, self.repairs):
            yield self._convert(chunk)
            self._count += chunk.num_rows

    def finish(self) -> list[Recoding]:
        """Refuse what only the whole table can show. Gives a recoding for each chunk."""
        if not self._count:
            raise NoRows.of(self.table.name)
        self.numbers.finish()
        extras = {f"x{n}": self.categories[name] for n, name in enumerate(self.layout.regressors) if self.kinds[name]}
        books = {"time": self.times} | extras
        return [Recoding({name: books[name].meanings[n] for name in books}) for n in range(len(self._rows))]

    def joined(self, chunks: list[Runs]) -> Runs:
        """Finish, where all the chunks are in memory."""
        recodings = self.finish()
        if len(chunks) == 1:
            return chunks[0]
        return Runs.joined([recode(chunk) for recode, chunk in zip(recodings, chunks, strict=True)])

    @cached_property
    def tally(self) -> tuple[Ints, Ints]:
        """For each distinct time, how many rows have it, and how many of them have a value."""
        meaning = np.concatenate(self.times.meanings)
        rows, values = (np.bincount(meaning, np.concatenate(counts)) for counts in (self._rows, self._values))
        return rows.astype(np.int64), values.astype(np.int64)

    def for_pieces(self) -> list["RowReader"]:
        """A reader for each piece of the table. There are none if the rows' numbers are their times."""
        pieces = self.table.pieces() if self.layout.time or self.layout.periods else []
        return [self.for_table(self.table.piece(read)) for read in pieces]

    def for_table(self, table: RawTable) -> "RowReader":
        """A reader with the same choices, that has read nothing."""
        return RowReader(table, self.layout, self.numbers.decimal or "auto", Repairs(), self.kinds)

    def absorb(self, pieces: list["RowReader"]) -> bool:
        """Take over what the pieces' readers have learnt, unless they read their numbers in different ways."""
        if not self.numbers.absorb([piece.numbers for piece in pieces]):
            return False
        for piece in pieces:
            self.repairs.include(piece.repairs)
            self.times.include(piece.times)
            for name, book in self.categories.items():
                book.include(piece.categories[name])
            self._rows += piece._rows
            self._values += piece._values
            self._count += piece._count
        return True

    def _convert(self, chunk: pa.Table) -> Runs:
        values = self._values_of(chunk)
        times = self._times_of(chunk)
        self._rows.append(np.bincount(times))
        self._values.append(np.bincount(times[~np.isnan(values)], minlength=self._rows[-1].size))
        ids = self._ids_of(chunk)
        extras = [self._regressor(chunk[column], name) for name, column in self.layout.regressors.items()]
        extras += [self._flags(chunk[self.layout.flag], self.layout.flag)] if self.layout.flag else []
        cells = {f"x{n}": np.tile(extra, self.layout.copies) for n, extra in enumerate(extras)}
        return Runs.of(ids, pa.record_batch({"time": times, "value": values} | cells))

    def _values_of(self, chunk: pa.Table) -> Floats:
        names = self.layout.values
        if not names:
            return np.full(chunk.num_rows, np.nan)
        columns = [decoded(chunk[name]) for name in names]
        if len(names) > 1 and all(column.type == columns[0].type for column in columns):
            stacked = pa.chunked_array([piece for column in columns for piece in column.chunks], columns[0].type)
            return self.numbers.read(stacked, "the value columns")
        read = [self.numbers.read(column, f"column {name!r}") for column, name in zip(columns, names, strict=True)]
        return read[0] if len(read) == 1 else np.concatenate(read)

    def _times_of(self, chunk: pa.Table) -> Ints:
        layout = self.layout
        parts = [decoded(chunk[name]) for name in layout.time]
        if layout.kind == "across":
            headers = pa.chunked_array([layout.periods], pa.string())
            if not parts:
                return np.repeat(self.times.encode(headers), chunk.num_rows)
            parts = [*map(self._stacked, parts), self._spread(headers, chunk.num_rows)]
            names = [*layout.time, "period"]
            order = -1 if len(layout.periods[0]) == 4 and layout.periods[0].isdecimal() else 1  # the year goes first
            return self.times.encode(join_times(parts[::order], names[::order]))
        if not parts:
            parts = [pa.chunked_array([np.arange(chunk.num_rows) + self._count + 1])]
        codes = self.times.encode(parts[0] if len(parts) == 1 else join_times(parts, layout.time))
        return codes if layout.copies == 1 else np.tile(codes, layout.copies)

    def _ids_of(self, chunk: pa.Table) -> pa.ChunkedArray:
        parts = [self._stacked(self._id_text(chunk[name], name)) for name in self.layout.ids]
        if self.layout.kind == "wide":
            parts.append(self._spread(pa.chunked_array([self.layout.values], pa.string()), chunk.num_rows))
        if not parts:
            name = self.layout.values[0] if self.layout.kind == "long" and self.layout.values else "y"
            return pa.chunked_array([pa.repeat(name, chunk.num_rows * self.layout.copies)])
        return join_ids(parts)

    def _id_text(self, column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
        text = self._text(column, name)
        if self.table.from_text:
            trimmed = _composed(pc.utf8_trim_whitespace(pc.utf8_rtrim(text, "\0")))
            padded = pc.sum(pc.not_equal(text, trimmed)).as_py()
            self.repairs.add("spaces and accents in ids tidied", f"column {name!r}", padded)
            text = pc.if_else(pc.equal(trimmed, ""), None, trimmed) if padded else text
        return text.fill_null(BLANK) if text.null_count else text

    def _regressor(self, column: pa.ChunkedArray, name: str) -> Floats:
        if name not in self.categories:
            return self.numbers.read(column, f"column {name!r}")
        levels = pc.utf8_trim_whitespace(self._text(column, name)).fill_null("")
        return self.categories[name].encode(levels).astype(np.float64)

    def _flags(self, column: pa.ChunkedArray, name: str) -> Floats:
        if not is_text(decoded(column).type):
            return (np.nan_to_num(self.numbers.read(column, f"column {name!r}")) != 0).astype(np.float64)
        coded = self._text(column, name).fill_null("").combine_chunks().dictionary_encode()
        meanings = []
        for cell in coded.dictionary.to_pylist():
            word = cell.strip().casefold()
            if word not in TRUE | FALSE and word.strip("0123456789.,"):
                raise InputError(
                    f"{self.table.place(cell)}: {cell[:60]!r} in column {name!r} is not a flag; "
                    "`input.exclude` takes true or false, yes or no, 1 or 0"
                )
            meanings.append(word not in FALSE and bool(word.strip("0.,")))
        return np.array(meanings, np.float64)[coded.indices.to_numpy()]

    def _text(self, column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
        try:
            return decoded(column).cast(pa.string())
        except pa.ArrowException:
            raise InputError(f"column {name!r} holds {column.type}, which is not text; convert it first") from None

    def _is_category(self, name: str) -> bool:
        column = self.table.head[name]
        has_text = is_text(column.type) and column.null_count < len(column)
        return pa.types.is_dictionary(column.type) or (has_text and kind_of(column) != Kind.NUMBER)

    def _stacked(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """A column once for each value column."""
        return pa.chunked_array(column.chunks * self.layout.copies, column.type)

    @staticmethod
    def _spread(headers: pa.ChunkedArray, rows: int) -> pa.ChunkedArray:
        """Each value column's header once for each of its rows."""
        return headers.take(np.repeat(np.arange(len(headers)), rows))


def _composed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """An accent typed as a character of its own joins its letter."""
    return text if pc.all(pc.string_is_ascii(text)).as_py() else pc.utf8_normalize(text, "NFC")
