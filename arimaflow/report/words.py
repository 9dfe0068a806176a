"""Numbers and phrases as a reader wants them."""

import math

NOTHING = "–"
_MAGNITUDES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_SCALES = {"sqrt": " on square roots", "log": " on logarithms", "adjusted": " deseasonalised"}
_TIMES = {1: "once", 2: "twice"}


def is_known(value: float | None) -> bool:
    """Whether a cell holds a number."""
    return value is not None and math.isfinite(value)


def amount(value: float | None, digits: int = 3) -> str:
    """At least so many digits in any unit: 0.0421, 12,480, 3.1M, 2e-09."""
    if value is None or not math.isfinite(value):
        return NOTHING
    size = abs(value)
    if size < 10 ** (digits - 1) or size >= 1e15:
        return _minus(f"{value + 0.0:,.{digits}g}")
    for magnitude, letter in _MAGNITUDES:
        if size >= (1 - 0.5 / 10**digits) * magnitude:
            return _minus(f"{value / magnitude:.{digits}g}{letter}")
    return _minus(f"{value:,.0f}")


def amounts(*values: float) -> list[str]:
    """Amounts with the digits that it takes to tell them apart."""
    for digits in range(3, 13):
        shown = [amount(value, digits) for value in values]
        if len(set(shown)) >= len(set(values)):
            break
    return shown


def decimal(value: float, sign: str = "") -> str:
    """One decimal, for numbers that are compared by their difference."""
    return _minus(f"{value:{sign}z,.1f}") if math.isfinite(value) else NOTHING


def percent(share: float | None, sign: str = "") -> str:
    """A share as a percentage, with a decimal when it is small. A `sign` of "+" marks it as a change."""
    if share is None or not math.isfinite(share):
        return NOTHING
    if not sign and 0 < share < 0.0005:
        return "<0.1%"
    return _minus(f"{share:{sign}z,.{1 if abs(share) < 0.1 or 0.99 < share < 1 else 0}%}")


def p_value(value: float) -> str:
    """Such as `p = 0.42`, with enough digits to show on which side of 0.05 it lies."""
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def duration(seconds: float) -> str:
    """Such as `0.42 s`, `12 min` or `1.5 h`."""
    if seconds < 100:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.3g} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def counted(count: float, noun: str) -> str:
    """Such as `1 spike` or `1,200 spikes`."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def times(count: float) -> str:
    """`once`, `twice`, `3 times`."""
    return _TIMES.get(int(count), f"{count:.0f} times")


def model_name(model: str, scale: str) -> str:
    """A model and what it was fitted to, without which one on adjusted values would seem to lack a season."""
    return model + _SCALES.get(scale, "")


def sentence(text: str) -> str:
    """A phrase with a capital and a full stop; nothing stays nothing."""
    return text and text[0].upper() + text[1:].rstrip(".") + "."


def _minus(number: str) -> str:
    return "−" + number[1:] if number.startswith("-") else number
