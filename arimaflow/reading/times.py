"""What the distinct cells of a time column stand for, decided once for the whole column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.calendar import wall_clock
from arimaflow.data.errors import InputError
from arimaflow.data.grids import DAY, HOUR, MINUTE, SECOND, days_of_month
from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.reading import dates, vocabulary
from arimaflow.reading.dates import Grain
from arimaflow.reading.numeric_times import NUMERIC_FORMATS, are_years, guess_numeric_format, numeric_ticks
from arimaflow.reading.table import is_text

MICROSECONDS = pa.timestamp("us")
CLOCK = (
    r"(?i)^(?P<date>.*?)(?:(?:^|[T\s,_]+)(?:at )?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[ap]\.?m\.?)?\s*(?P<utc>Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
    r"(?:[A-Z]{2,3}T| \([A-Z ]+\))?(?:[-–] .*)?)?$"  # a zone's letters say too little; of a range, the start counts
)
_FOOTNOTED_NUMBER = r"^(?P<number>-?\d+(?:\.\d*)?)(?:\*+| ?\(?[ePpRr]\)?)?$"
# One zone for each widely used set of daylight saving rules.
_ZONES = (
    "Europe/Berlin Europe/London Europe/Helsinki America/New_York America/Chicago America/Denver America/Los_Angeles "
    "America/Anchorage America/Halifax Australia/Sydney Australia/Adelaide Pacific/Auckland"
)
_CLEARLY_MORE_REGULAR = 1.5


@dataclass(frozen=True)
class Times:
    """One reading of a column's distinct cells."""

    ticks: Ints  # instants if `dtype` has a zone, else the wall clock; integer time as it is
    valid: Flags
    dtype: pa.DataType
    date_format: str = "auto"
    grain: Grain = Grain.DAY  # the span that the cells name
    subtotal: Flags | None = None  # cells that name a longer span than the rest, such as a year among months

    @property
    def zone(self) -> str | None:
        return getattr(self.dtype, "tz", None)


def read_times(cells: pa.Array, header: str, date_format: str = "auto", zone: str | None = None) -> Times:
    """The time of each cell. Raises InputError where two readings hold."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return _of_typed(cells, zone)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        if "%" not in date_format:
            return _of_numbers(cells.cast(pa.float64(), safe=False), header, date_format, typed=True)
    elif not is_text(cells.type) and cells.null_count < len(cells):
        raise InputError(
            f"column {header!r} holds {cells.type}, not dates or integers; convert it, or set `input.time`"
        )
    texts = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    if "%" in date_format:
        return _of_typed(pc.strptime(texts, date_format, "us", error_is_null=True), zone, date_format)
    numbers = pc.extract_regex(texts, _FOOTNOTED_NUMBER).flatten()[0].cast(pa.float64())
    with_digits = pc.sum(pc.match_substring_regex(texts, r"\d")).as_py() or 0
    mostly_numbers = 2 * (len(numbers) - numbers.null_count) > with_digits and not _is_month_dot_year(texts)
    if date_format in NUMERIC_FORMATS or (date_format == "auto" and mostly_numbers):
        return _of_numbers(numbers, header, date_format, typed=False)
    return _of_text(texts, header, date_format, zone)


def join_times(parts: list[pa.ChunkedArray], headers: Sequence[str]) -> pa.ChunkedArray:
    """Columns such as year and month, or date and hour, as one column of text."""
    has_minutes = any(vocabulary.mentions(header, vocabulary.MINUTE) for header in headers)
    patterns = (
        (vocabulary.QUARTER, r"Q\1"),
        (vocabulary.WEEK, r"W\1"),
        (vocabulary.HOUR, r"\1" if has_minutes else r"\1:00"),
        (vocabulary.MINUTE, r":0\1"),
    )
    texts = []
    for part, header in zip(parts, headers, strict=True):
        text = (part.cast(pa.date32()) if pa.types.is_timestamp(part.type) else part).cast(pa.string())
        pattern = next((pattern for words, pattern in patterns if vocabulary.mentions(header, words)), r"\1")
        texts.append(pc.replace_substring_regex(text, r"^\s*(\d+)(?:\.0)?\s*$", pattern))
    joined = pc.binary_join_element_wise(*texts, " ")
    return pc.replace_substring_regex(joined, r" :0?(\d\d)$", r":\1") if has_minutes else joined


def _of_typed(cells: pa.Array, zone: str | None, date_format: str = "auto") -> Times:
    own_zone = getattr(cells.type, "tz", None)
    ticks = cells.cast(pa.timestamp("us", own_zone), safe=False).cast(pa.int64()).fill_null(0).to_numpy()
    dtype = pa.timestamp(cells.type.unit, zone) if own_zone and zone else cells.type
    return Times(ticks, cells.is_valid().to_numpy(zero_copy_only=False), dtype, date_format)


def _of_numbers(cells: pa.Array, header: str, date_format: str, typed: bool) -> Times:
    numbers = cells.to_numpy(zero_copy_only=False)
    if date_format not in NUMERIC_FORMATS:
        date_format = guess_numeric_format(numbers[np.isfinite(numbers)], header, typed)
        if date_format == "integer" and vocabulary.mentions(header, vocabulary.DATE) and (numbers > 100_000).any():
            raise InputError(
                f"the numbers in column {header!r}, such as {np.nanmax(numbers):.0f}, are dates of no known kind; "
                "set `input.date_format` to a pattern such as %d%m%Y, or to `integer`"
            )
    ticks, valid, grain = numeric_ticks(numbers, date_format)
    dtype = pa.int64() if date_format == "integer" else MICROSECONDS
    return Times(ticks, valid, dtype, date_format, grain, subtotal=~valid & are_years(numbers))


def _is_month_dot_year(texts: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, r"^(0\d|1[0-2])\.(19|20)\d\d$")).as_py())


def _of_text(texts: pa.Array, header: str, date_format: str, zone: str | None) -> Times:
    split = pc.extract_regex(texts.fill_null(""), CLOCK)
    days = split.field("date").dictionary_encode()
    by_day = _of_days(days.dictionary.to_pylist(), header, date_format)
    which = days.indices.to_numpy()
    clock, clock_is_valid = _time_of_day(split)
    times = replace(
        by_day,
        ticks=by_day.ticks[which] + clock,
        valid=by_day.valid[which] & clock_is_valid,
        subtotal=None if by_day.subtotal is None else by_day.subtotal[which],
    )
    return _with_offsets(times, split, header, zone)


def _field(split: pa.StructArray, name: str) -> Floats:
    """One number of each clock time, 0 where it is not written."""
    return pc.replace_substring(pc.utf8_lpad(split.field(name), 1, "0"), ",", ".").cast(pa.float64()).to_numpy()


def _starts(split: pa.StructArray, name: str, text: str) -> Flags:
    return pc.starts_with(split.field(name), text, ignore_case=True).to_numpy(zero_copy_only=False)


def _time_of_day(split: pa.StructArray) -> tuple[Ints, Flags]:
    hour, minute, second = (_field(split, name) for name in ("hour", "minute", "second"))
    hour = np.where(_starts(split, "half", "p"), hour % 12 + 12, np.where(_starts(split, "half", "a"), hour % 12, hour))
    clock = np.rint(hour * HOUR + minute * MINUTE + second * SECOND).astype(np.int64)
    return clock, (clock <= DAY) & (minute < 60) & (second <= 60)


def _with_offsets(times: Times, split: pa.StructArray, header: str, zone: str | None) -> Times:
    """Times that end in `Z` or `+02:00` as instants, in the zone that gives those offsets."""
    marked = (pc.binary_length(split.field("utc")).to_numpy() + pc.binary_length(split.field("sign")).to_numpy()) > 0
    if not (marked & times.valid).any():
        return times
    offsets = (_field(split, "hours") * HOUR + _field(split, "minutes") * MINUTE).astype(np.int64)
    offsets = np.where(_starts(split, "sign", "-"), -offsets, offsets)
    valid, instants = times.valid & marked, times.ticks - offsets
    minutes = offsets[valid][0] // MINUTE
    fixed = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
    fitting = (
        name for name in (fixed, *_ZONES.split()) if (wall_clock(instants[valid], name) == times.ticks[valid]).all()
    )
    zone = zone or next(fitting, None)
    if zone is None:
        raise InputError(f"the times in column {header!r} have several UTC offsets; set `input.timezone` to their zone")
    return replace(times, ticks=instants, valid=valid, dtype=pa.timestamp("us", zone))


def _of_days(texts: list[str], header: str, date_format: str) -> Times:
    """The reading that explains most cells; of several, the one that is clearly the most regular."""
    cells = [dates.tokens_of(text) for text in texts]
    split_years = [dates.is_split_year(tokens) for tokens in cells]
    if 2 * sum(split_years) > max(len(cells), 2):
        cells = [tokens[:-1] if split else tokens for tokens, split in zip(cells, split_years, strict=True)]
    names = dates.month_names(cells)
    readings: list[Times] = []
    all_start_with_year = all(tokens and len(tokens[0]) == 4 and "".join(tokens).isdecimal() for tokens in cells)
    orders = ("ymd",) if all_start_with_year else ("ymd", "dmy", "mdy")
    for order in orders if date_format == "auto" else (date_format,):
        reading = _in_order(cells, order, names, header)
        if not any(np.array_equal(reading.ticks, other.ticks) for other in readings):
            readings.append(reading)
    most = max(reading.valid.sum() for reading in readings)
    readings = [reading for reading in readings if reading.valid.sum() == most]
    if len(readings) == 1:
        return readings[0]
    scores = [_regularity(reading) for reading in readings]
    if readings[0].date_format == "ymd" and not all(map(_has_odd_anchor, readings[1:])):
        scores[0] /= 2  # a two-digit year is seldom written first
    second, first = np.argsort(scores)[-2:]
    if scores[first] >= _CLEARLY_MORE_REGULAR * scores[second]:
        return readings[first]
    one, other = sorted((readings[first], readings[second]), key=lambda reading: reading.date_format)
    cell = min(np.flatnonzero(one.ticks != other.ticks), key=texts.__getitem__)
    meanings = " or ".join(
        f"{r.ticks[cell].astype('M8[us]').astype('M8[D]')} (`{r.date_format}`)" for r in (one, other)
    )
    raise InputError(
        f"the dates in column {header!r} can be read in two orders: {texts[cell]!r} is {meanings}; "
        "set `input.date_format` to the right one"
    )


def _in_order(cells: list[list[str]], order: str, names: dict[str, int], header: str) -> Times:
    column = [dates.parts_of(tokens, order, names) for tokens in cells]
    days = dates.dates_of(column)
    valid = np.array([day is not None for day in days])
    ticks = np.array([(day - date(1970, 1, 1)).days if day else 0 for day in days]) * DAY
    grains = np.array([parts.grain if parts else Grain.YEAR for parts in column])
    grain = Grain(int(np.bincount(grains[valid], minlength=1).argmax()))
    if _lacks_years(column, cells):
        raise InputError(f"the dates in column {header!r} seem to have a month and a day but no year; add the year")
    subtotal = valid & (grains > max(grain, Grain.MONTH))
    return Times(ticks, valid & ~subtotal, MICROSECONDS, order, grain, subtotal)


def _lacks_years(column: list[dates.Parts | None], cells: list[list[str]]) -> bool:
    """Whether cells such as `5-Jan` count days, not years."""
    pairs = [
        (parts, tokens) for parts, tokens in zip(column, cells, strict=True) if parts and parts.grain == Grain.MONTH
    ]
    years, months = {parts.year for parts, _ in pairs}, {parts.nth for parts, _ in pairs}
    few_months = len(months) <= 2 < len(years) and all(
        tokens[0].isdecimal() and tokens[-1].isalpha() for _, tokens in pairs
    )
    return max(years, default=32) <= 31 and (few_months or years >= set(range(1, 29)))


def _has_odd_anchor(times: Times) -> bool:
    """Whether all dates fall on a few days in mid-month, as they do where a year is taken for the day."""
    days = set(days_of_month(times.ticks[times.valid]).tolist())
    return len(days) <= 5 and days <= set(range(2, 28))


def _regularity(times: Times) -> float:
    """The share of its span that a reading fills, at its usual step."""
    steps = np.diff(np.unique(times.ticks[times.valid]))
    return min(np.quantile(steps, 0.25, method="lower") / steps.mean(), 1) if steps.size else 1
