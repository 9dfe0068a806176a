"""Numbers as people write them: 1.234,5 and $1,234.50 and (12) and 46,9K."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Floats
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import RawTable, decoded, is_text

# These patterns are read by both Python and Arrow. Repeats are bounded, because Python's matcher backtracks.
_SPACE = " \u00a0\u202f\u2009"
_MINUS = "\\-\u2212\u2013"
_CURRENCY = "[A-Z]{0,2}[$€£¥￥₹₽₩₺₪฿₫₴₦₱]|[A-Z]{3}|kr\\.?|zł|Kč|Ft|Fr\\.|Rs\\.?|Rp|R|lei|руб\\.?|元|円"
_UNIT = "[%‰]|°[CF]?|[kMG]?Wh?|kg|km|pcs|units?"
_FOOTNOTE = "\\*{1,3}|[†‡]|\\(?[bdeprsuEPR]{1,3}\\)?|\\[[a-z]\\]"
NUMBER = (
    f"^(?:=\"|')?(?P<before>(?:[{_SPACE}(+{_MINUS}]|{_CURRENCY}){{0,8}})"
    f"(?P<digits>[.,]?\\d(?:[\\d.,'’{_SPACE}]*\\d)?)(?:[.,]-?)?(?P<exponent>[eE][+-]?\\d+)?"
    f'[{_SPACE}]?(?P<scale>[kKMB万亿]??)(?P<after>(?:[{_SPACE})"{_MINUS}]|{_CURRENCY}|{_UNIT}|{_FOOTNOTE}){{0,6}})$'
)
MISSING = re.compile(
    r"[\W_]*|#.*|[:.] \w{1,2}|<\s?[\d.,]+|<na>|[+-]?inf(?:inity)?"
    r"|[(\[]?(?:na|n\.?/?[ad]\.?|nan|nat|null|none|nil|missing|unknown|k\.a\.|s/?d|\\n|[xcz])[)\]]?",
    re.IGNORECASE,
)
_SUPERSCRIPT = "[¹²³⁰⁴-⁹⁽⁾]+\\)?"
_ACCOUNTING_ZERO = f"^(?:(?:{_CURRENCY}) *-|- *(?:{_CURRENCY}))$"
_SENTINELS = (-99.99, -999, -999.9, -999.99, -9999, -99999)
_SCALES = {"": 0, "k": 3, "K": 3, "M": 6, "B": 9, "万": 4, "亿": 8}
_MARKS = {".": "point", ",": "comma"}
_MOST_GARBLED = 0.02
_MOST_WORDS = 0.6


def _written_with(mark: str) -> str:
    """The digits of a number with this decimal mark. Groups are of three, or of two in the Indian way."""
    between = f"[{',' if mark == '.' else '.'}'’{_SPACE}]"
    return f"^(?:\\d*|[1-9]\\d{{0,2}}(?:{between}\\d{{2,3}})*{between}\\d{{3}})(?:[{mark}]\\d+)?$"


class NumberReader:
    """Reads the numbers of one table, all with the same decimal mark."""

    def __init__(self, table: RawTable, decimal: str, repairs: Repairs) -> None:
        self.table, self.repairs = table, repairs
        self.decimal = None if decimal == "auto" else decimal
        self._cells: Counter[str] = Counter()
        self._unreadable: dict[tuple[str, bool], tuple[str, int]] = {}  # by column, and whether they hold a digit

    def read(self, column: pa.ChunkedArray, name: str) -> Floats:
        """The column's values, with NaN wherever a cell holds no finite number."""
        column = decoded(column)
        self._cells[name] += len(column)
        if is_text(column.type):
            values = self._without_sentinels(self._from_text(column, name), name)
        else:
            values = self._from_typed(column, name)
        infinite = np.isinf(values)
        if infinite.any():
            self.repairs.add("infinite values read as unknown", name, infinite.sum())
            return np.where(infinite, np.nan, values)
        return values

    def absorb(self, pieces: list["NumberReader"]) -> bool:
        """Take over what the readers of the table's pieces have learnt, unless they went by different marks."""
        if len({piece.decimal or self.table.decimal_hint for piece in pieces} - {None}) > 1:
            return False
        for piece in pieces:
            self.decimal = self.decimal or piece.decimal
            self._cells += piece._cells
            for key, (cell, count) in piece._unreadable.items():
                self._count_unreadable(key, cell, count)
        return True

    def finish(self) -> None:
        """Refuse a column in which garbled numbers are more than a rare slip, or words are the rule."""
        for (name, garbled), (cell, count) in self._unreadable.items():
            if count > (_MOST_GARBLED if garbled else _MOST_WORDS) * self._cells[name]:
                raise InputError(
                    f"{self.table.place(cell)}: {cell[:60]!r} in {name} is not a number with a decimal "
                    f"{_MARKS[self.decimal or '.']} ({count:,} such); "
                    "correct it, or set `input.decimal` or `input.value`"
                )

    def _from_typed(self, column: pa.ChunkedArray, name: str) -> Floats:
        try:
            return column.cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowException:
            raise InputError(f"{name} of {self.table.name} holds {column.type}, not numbers; name another") from None

    def _from_text(self, column: pa.ChunkedArray, name: str) -> Floats:
        mark = self.decimal or self.table.decimal_hint
        if mark and (values := _plainly_written(column.cast(pa.string()), mark)) is not None:
            self.decimal = self.decimal or (mark if (np.floor(values) < values).any() else None)
            return values
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        codes = coded.indices.to_numpy()
        cells = pc.utf8_trim_whitespace(coded.dictionary.cast(pa.string())).fill_null("")
        return self._from_distinct(cells, np.bincount(codes, minlength=len(cells)), name)[codes]

    def _without_sentinels(self, values: Floats, name: str) -> Floats:
        """Instruments write -999 for no reading. It is only taken so where no other value comes near it."""
        lowest = np.fmin.reduce(values, initial=0)
        if lowest not in _SENTINELS or ((values > lowest) & (values < lowest / 2)).any():
            return values
        self.repairs.add("missing marks read as unknown", f"{name}, such as {lowest:g}", (values == lowest).sum())
        return np.where(values == lowest, np.nan, values)

    def _from_distinct(self, cells: pa.Array, counts: np.ndarray, name: str) -> Floats:
        plain = pc.utf8_normalize(pc.replace_substring_regex(cells, _SUPERSCRIPT, ""), "NFKC")
        plain = pc.replace_substring_regex(plain, _ACCOUNTING_ZERO, "0")
        before, digits, exponent, scale, after = pc.extract_regex(plain, NUMBER).flatten()
        fits = _fits(digits)
        self.decimal = self.decimal or self._decide(cells, digits, fits, name)
        mark = self.decimal or "."
        bare = pc.replace_substring(pc.replace_substring_regex(digits, f"[^\\d{mark}]", ""), mark, ".")
        values = pc.binary_join_element_wise(pc.if_else(fits[mark], bare, None), exponent, "").cast(pa.float64())
        powers = np.array(list(_SCALES.values()))[pc.index_in(scale, pa.array(list(_SCALES))).fill_null(0).to_numpy()]
        negative = _matches(before, f"[({_MINUS}]") | _matches(after, f"[{_MINUS}]")
        dressed = fits[mark] & _matches(cells, "[^\\d.,eE+-]" if mark == "," else "[^\\d.eE+-]")
        self._note("signs, units or separators taken out of numbers", cells, counts, dressed, name)
        self._note_unread(cells.filter(~fits[mark]).to_pylist(), counts[~fits[mark]], name)
        return values.to_numpy(zero_copy_only=False) * 10.0**powers * np.where(negative, -1, 1)

    def _decide(self, cells: pa.Array, digits: pa.Array, fits: dict[str, np.ndarray], name: str) -> str | None:
        """The mark that the numbers show, or None while no number has one."""
        if mark := _shown_mark(fits):
            return mark
        unclear = fits["."] & _matches(digits, "[.,]")
        if not unclear.any():
            return None
        if self.table.decimal_hint:
            return self.table.decimal_hint
        beside_whole_numbers = _matches(digits, "^\\d{1,3}$").any()
        could_be_grouped = beside_whole_numbers or self.table.facts.get("separator") == ";"
        if _matches(cells, "^-?[$£]").any() or not (could_be_grouped or _matches(digits, ",").any()):
            return "."
        cell = cells.filter(unclear)[0].as_py()
        raise InputError(
            f"{self.table.place(cell)}: {cell!r} in {name} could have a decimal mark or a thousands separator; "
            'set `input.decimal` to "." or ","'
        )

    def _note(self, what: str, cells: pa.Array, counts: np.ndarray, chosen: np.ndarray, name: str) -> None:
        if chosen.any():
            self.repairs.add(what, f"{name}, such as {pc.min(cells.filter(chosen)).as_py()!r}", counts[chosen].sum())

    def _note_unread(self, cells: list[str], counts: np.ndarray, name: str) -> None:
        for cell, count in sorted(zip(cells, counts, strict=True)):
            if not cell:
                continue
            is_mark = MISSING.fullmatch(cell)
            what = "missing marks read as unknown" if is_mark else "text that is not a number read as unknown"
            self.repairs.add(what, f"{name}, such as {cell[:60]!r}", count)
            if not is_mark:
                self._count_unreadable((name, any(map(str.isdigit, cell))), cell, count)

    def _count_unreadable(self, key: tuple[str, bool], cell: str, count: int) -> None:
        first, total = self._unreadable.get(key, (cell, 0))
        self._unreadable[key] = first, total + count


def usual_mark(cells: list[str]) -> str | None:
    """The decimal mark of those cells that can have only one."""
    digits = pc.extract_regex(pc.utf8_trim_whitespace(pa.array(cells, pa.string())), NUMBER).flatten()[1]
    return _shown_mark(_fits(digits))


def _plainly_written(texts: pa.ChunkedArray, mark: str) -> Floats | None:
    """The quick way, for cells that hold nothing but digits and this decimal mark."""
    if mark == ",":
        if pc.any(pc.match_substring(texts, ".")).as_py():
            return None
        texts = pc.replace_substring(texts, ",", ".")
    try:
        return texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _fits(digits: pa.Array) -> dict[str, np.ndarray]:
    return {mark: _matches(digits, _written_with(mark)) for mark in _MARKS}


def _shown_mark(fits: dict[str, np.ndarray]) -> str | None:
    points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    return None if not (points or commas) else "." if points >= commas else ","


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)
