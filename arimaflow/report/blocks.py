"""What a report is made of. These say what to show; the templates and `figures` draw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from arimaflow.data.ragged import Floats

Unit = Literal["number", "year", "month", "day", "minute", "second"]


class Ink(StrEnum):
    """Colours that colour-blind readers can tell apart, after Okabe and Ito. No meaning rests on colour alone."""

    DATA = "#2b3440"
    MODEL = "#0072b2"
    OTHER = "#c98200"
    ALERT = "#c2410c"
    GUIDE = "#7b8794"


@dataclass(frozen=True)
class Layer:
    """One mark of a chart. NaN leaves a gap.

    A `line` and `points` pass through (x, y). A `band` and `bars` reach from `base` to y; bars start at 0 by default.
    A `rule` crosses the whole chart at x[0], and a `zone` covers its whole width from y[0] to y[1].
    """

    mark: Literal["line", "points", "band", "bars", "rule", "zone"]
    label: str
    ink: Ink
    x: Floats | None = None
    y: Floats | None = None
    base: Floats | None = None
    opacity: float = 1.0
    dashed: bool = False
    hollow: bool = False
    in_legend: bool = True


@dataclass(frozen=True)
class Chart:
    """Layers, back to front. Unless `unit` is `number`, x is wall-clock time in milliseconds since 1970."""

    title: str
    layers: Sequence[Layer]
    unit: Unit = "number"
    x_name: str = ""
    note: str = ""
    chosen: bool = False
    from_zero: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of text. `align` has an `l` or `r` for each column; `shares`, from 0 to 1, adds a bar to each row."""

    head: Sequence[str]
    align: str
    rows: Sequence[Sequence[str]]
    shares: Sequence[float] = ()
    note: str = ""


@dataclass(frozen=True)
class Section:
    """A heading, a sentence or two, and the evidence. `key_figure`, a value and its caption, goes atop the report."""

    title: str
    text: str = ""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    key_figure: tuple[str, str] | None = None
