"""Intervals as they are published: nested, around the forecast, and within the series' bounds."""

import numpy as np

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints, count_rows, reduce_rows
from arimaflow.data.settings import Settings
from arimaflow.data.tables import bound_names
from arimaflow.stages.preparation import Prepared


def value_limits(panel: Panel, settings: Settings) -> tuple[Floats, Floats]:
    """The least and the most that `bounds` lets each series be forecast."""
    low, high = settings.bounds if isinstance(settings.bounds, tuple) else (None, None)
    lows = np.full(len(panel), -np.inf if low is None else low)
    if settings.bounds == "auto":
        lows[~(reduce_rows(np.fmin, panel.known_values, panel.offsets) < 0)] = 0
    return lows, np.full(len(panel), np.inf if high is None else high)


def banded(prepared: Prepared, mean: Floats, widths: Floats, periods: Ints | int = 1) -> dict[str, Floats]:
    """The forecast and its bounds, of sums of so many periods. The bounds of sparse counts are whole numbers."""
    low, high = (limit[:, None] * periods for limit in value_limits(prepared.panel, prepared.plan.settings))
    forecast, nested = mean.clip(low, high), np.maximum.accumulate(widths, axis=1)
    columns, counts = {"forecast": forecast}, _is_sparse_count(prepared)
    for level, below, above in zip(prepared.plan.levels, *nested, strict=True):
        lower, upper = mean - below, mean + above
        lower[counts], upper[counts] = lower[counts].round(), upper[counts].round()
        ends = np.minimum(lower.clip(low), forecast), np.maximum(np.minimum(upper, high), forecast)
        columns.update(zip(bound_names(level), ends, strict=True))
    return columns


def _is_sparse_count(prepared: Prepared) -> Flags:
    if not prepared.is_sparse.any():
        return prepared.is_sparse
    fractions = count_rows(prepared.histories.known & (prepared.panel.values % 1 != 0), prepared.panel.offsets)
    return prepared.is_sparse & (fractions == 0)
