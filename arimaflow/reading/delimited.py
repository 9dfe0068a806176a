"""CSV and its relatives. The head shows the encoding, separator and header; Arrow parses the rest."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.csv

from arimaflow.data.encoding import encoding_of
from arimaflow.data.errors import InputError
from arimaflow.data.settings.input import InputSettings
from arimaflow.reading.columns import Kind, kind_of_cell
from arimaflow.reading.header import ROWS_TO_SURVEY, Header, Row, find_header, looks_like_data
from arimaflow.reading.limits import MAX_LINE_BYTES
from arimaflow.reading.locations import File
from arimaflow.reading.numerals import usual_mark
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import PIECE_BYTES, NoRows, RawTable, Read, check_width, column_names

_HEAD_BYTES = 1 << 20
_BLOCK_CHARACTERS = 4 << 20
_LINES_IN_A_CELL = 200
_LINES_TO_JUDGE = 60
_SEPARATORS = "\t;|,"  # the earlier ones are less likely to be there for another reason


@dataclass(frozen=True)
class Dialect:
    """How one file is written."""

    encoding: str
    separator: str
    header: Header
    columns: list[str]
    preamble: str  # the text before the first row of data
    preamble_lines: int
    decimal_hint: str | None


class DelimitedFiles:
    """Opens text files. One that starts exactly as the last did is not examined again."""

    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self._last: Dialect | None = None

    def open(self, file: File) -> RawTable:
        head, encoding = _read_head(file, self.settings.encoding)
        last = self._last
        if not (last and last.preamble and last.encoding == encoding and head.startswith(last.preamble)):
            last = self._last = _find_dialect(head, encoding, file.name, self.settings)
        text = _Text(file.open, file.name, last)
        return RawTable(
            file.name,
            last.columns,
            text.read,
            from_text=True,
            facts={"encoding": encoding, "separator": last.separator},
            find=text.find,
            decimal_hint=last.decimal_hint,
            pieces=partial(_pieces, file, last),
        )


def _pieces(file: File, dialect: Dialect) -> list[Read]:
    has_plain_line_ends = b"\n".decode(dialect.encoding, "ignore") == "\n"  # unlike UTF-16
    starts = range(0, file.size, PIECE_BYTES) if file.can_seek and has_plain_line_ends else ()
    return [partial(_read_piece, file.doubted(), dialect, range(start, start + PIECE_BYTES)) for start in starts]


def _read_piece(file: File, dialect: Dialect, span: range, columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
    """The lines that start after the span's first byte, up to the one that holds the next span's first."""
    with file.open() as stream:
        stream.seek(span.start)
        start = span.start + len(_rest_of_line(stream, file.name)) if span.start else 0
        lines = stream.read(span.stop - start) + _rest_of_line(stream, file.name) if start <= span.stop else b""
    if b'"' in lines and lines.count(b'"') % 2:  # searching is far quicker than counting
        raise InputError(f"{file.name} may have a line break inside quotes near byte {span.stop:,}")
    name = f"{file.name} from byte {start:,}" if start else file.name
    if start:
        dialect = replace(dialect, header=replace(dialect.header, skipped=[]), preamble="", preamble_lines=0)
    return _Text(partial(io.BytesIO, lines), name, dialect).read(columns, repairs)


@dataclass(frozen=True)
class _Text:
    opener: Callable[[], AbstractContextManager[BinaryIO]]
    name: str
    dialect: Dialect

    def read(self, columns: list[str], repairs: Repairs) -> Iterator[pa.Table]:
        self.dialect.header.record(self.name, repairs)
        line = self.dialect.preamble_lines
        try:
            for block in self._blocks():
                yield self._parse(block, line, columns, repairs)
                line += block.count("\n")
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self.dialect.encoding} text after line {line:,}; set `input.encoding`"
            ) from None

    def find(self, cell: str) -> str | None:
        lines = chain.from_iterable(map(io.StringIO, self._blocks()))
        holding = ((number, line) for number, line in enumerate(lines, 1) if cell in line)
        found = (number for number, line in holding if cell in map(str.strip, _split(line, self.dialect.separator)))
        return next((f"{self.name}, line {number + self.dialect.preamble_lines}" for number in found), None)

    def _blocks(self) -> Iterator[str]:
        """The text below the header, cut between rows."""
        with self.opener() as file, io.TextIOWrapper(file, self.dialect.encoding) as text:
            text.read(len(self.dialect.preamble))
            while block := text.read(_BLOCK_CHARACTERS):
                lines = [block, _rest_of_line(text, self.name)]
                quotes = sum(line.count('"') for line in lines if '"' in line)
                while quotes % 2 and len(lines) < _LINES_IN_A_CELL:
                    lines.append(_rest_of_line(text, self.name))
                    quotes += lines[-1].count('"')
                yield _squeezed("".join(lines)) if self.dialect.separator == " " else "".join(lines)

    def _parse(self, block: str, line: int, columns: list[str], repairs: Repairs) -> pa.Table:
        """Arrow reads a regular block. One with ragged rows or line breaks in cells is read row by row."""
        with suppress(pa.ArrowInvalid):
            table = self._by_arrow(block, columns)
            if '"' not in block:
                return table
            has_row_per_line = table.num_rows == block.strip().count("\n") + 1
            has_padded_quotes = f'{self.dialect.separator} "' in block
            if has_row_per_line and not has_padded_quotes:
                return table
        rows = list(self._mended(block, line, repairs))
        places = [self.dialect.columns.index(column) for column in columns]
        return pa.table([pa.array([row[place] or None for row in rows], pa.string()) for place in places], columns)

    def _by_arrow(self, block: str, columns: list[str]) -> pa.Table:
        is_lone = len(self.dialect.columns) == 1  # there, an empty line is a missing value
        as_text = dict.fromkeys(columns, pa.string())
        return pyarrow.csv.read_csv(
            pa.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(column_names=self.dialect.columns),
            pyarrow.csv.ParseOptions(delimiter=self.dialect.separator, ignore_empty_lines=not is_lone),
            pyarrow.csv.ConvertOptions(
                column_types=as_text, include_columns=columns, null_values=[""], strings_can_be_null=True
            ),
        )

    def _mended(self, block: str, line: int, repairs: Repairs) -> Iterator[Row]:
        """Rows with too few fields are padded. With too many, they are notes, or else values have moved."""
        width, separator = len(self.dialect.columns), self.dialect.separator
        rows = _rows(io.StringIO(block), separator)
        start = 0
        try:
            for row in rows:
                if rows.line_num - start > 1 and _swallows_rows(row, separator):
                    raise csv.Error
                if len(row) == width or (not row and width == 1):
                    yield row or [""]
                elif looks_like_data(row):
                    if any(cell.strip() for cell in row[width:]):
                        raise _misshapen(self.name, line + start + 1, len(row), width, separator)
                    where = f"{self.name}, line {line + start + 1}"
                    repairs.add("rows with too few fields filled with empty cells", where, len(row) < width)
                    yield row + [""] * width
                elif any(row):
                    repairs.add("empty rows and notes dropped", f"{self.name}, line {line + start + 1}")
                start = rows.line_num
        except csv.Error:
            raise InputError(
                f"{self.name}, line {line + start + 1}: a quote is never closed; close or remove it"
            ) from None


def _swallows_rows(row: Row, separator: str) -> bool:
    """Whether a cell's further lines are really rows of the table."""
    inner = (line.split(separator) for cell in row for line in cell.split("\n")[1:])
    return any(len(cells) >= max(len(row), 2) and looks_like_data(cells) for cells in inner)


def _rest_of_line(text: IO[Any], name: str) -> Any:
    line = text.readline(MAX_LINE_BYTES)
    if len(line) == MAX_LINE_BYTES:
        raise InputError(f"{name} has a line over the limit of {MAX_LINE_BYTES >> 20} MB; give it a row per value")
    return line


def _squeezed(text: str) -> str:
    return "\n".join(" ".join(line.split()) for line in text.split("\n"))


def _rows(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split(line: str, separator: str) -> Row:
    return next(_rows([line], separator), [])


def _read_head(source: File, given_encoding: str) -> tuple[str, str]:
    """The first whole lines as text, and their encoding."""
    name = source.name
    with source.open() as file:
        head = file.read(_HEAD_BYTES)
        rest = _rest_of_line(file, name) if b"\n" in head or b"\r" not in head else b""
        head += rest + file.read(head.startswith(codecs.BOM_UTF16_LE) and bool(rest))
    encoding = encoding_of(head) if given_encoding == "auto" else given_encoding
    if encoding is None:
        raise InputError(f"{name} is not text in a known encoding; save it as CSV in UTF-8, or set `input.encoding`")
    try:
        return io.TextIOWrapper(io.BytesIO(head), encoding).read(), encoding
    except UnicodeError:
        raise InputError(f"{name} is not {encoding} text; correct `input.encoding`") from None


def _find_dialect(head: str, encoding: str, name: str, settings: InputSettings) -> Dialect:
    lines = list(islice(io.StringIO(head), ROWS_TO_SURVEY))
    clean = [line.lstrip("\ufeff") for line in lines]
    try:
        separator = _find_separator(clean) if settings.separator == "auto" else settings.separator
        reader = _rows(map(_squeezed, clean) if separator == " " else clean, separator)
        rows, ends = [], [0]
        for row in reader:
            check_width(len(row), name)
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"{name} is not a table ({error}); check its quotes, or save it as CSV") from None
    header = find_header(rows, settings.header_row)
    body = [row for row in rows[header.first_data_row :] if any(row)]
    if not body:
        raise NoRows.of(name)
    widths = Counter(len(row) for row in [row for row in body if looks_like_data(row)] or body)
    named = len(header.cells) - next((n for n, cell in enumerate(reversed(header.cells)) if cell.strip()), 0)
    width = max(widths.most_common(1)[0][0], named)
    for row, end in zip(rows[header.first_data_row :], ends[header.first_data_row + 1 :], strict=True):
        if header.cells and any(cell.strip() for cell in row[len(header.cells) :]) and looks_like_data(row):
            raise _misshapen(name, end, len(row), len(header.cells), separator)
    skip = ends[header.first_data_row]
    columns = column_names((header.cells + [""] * width)[:width])
    hint = usual_mark([cell for row in body for cell in row[:100]]) or ("." if separator == "," else None)
    return Dialect(encoding, separator, header, columns, "".join(lines[:skip]), skip, hint)


def _find_separator(lines: list[str]) -> str:
    """The separator that splits most lines into cells that are numbers and dates."""
    lines = [line.strip(" \n")[:2000] for line in lines if line.strip()]
    if not lines or ("," not in lines[0] and all(kind_of_cell(line) == Kind.NUMBER for line in lines[1:])):
        return ";" if any("," in line for line in lines) else ","  # a lone column, perhaps with decimal commas
    lines = lines[-_LINES_TO_JUDGE:]

    def score(separator: str) -> float:
        rows = [row for row in (_split(line, separator) for line in lines) if len(row) > 1]
        return sum(map(looks_like_data, rows)) + len(rows) / 100

    scores = {separator: score(separator) for separator in _SEPARATORS}
    best = max(scores.values())
    is_unsplit = 2 * sum(not set(line).isdisjoint(_SEPARATORS) for line in lines) < len(lines)
    if is_unsplit and score(" ") > len(lines) / 2:
        return " "
    return next(separator for separator in _SEPARATORS if scores[separator] >= 0.8 * best) if best else ","


def _misshapen(name: str, line: int, found: int, wanted: int, separator: str) -> InputError:
    return InputError(
        f"{name}, line {line}: the row has {found} fields where the table has {wanted}; "
        f"close its quotes, and put quotes around any value that holds {separator!r}"
    )
