"""Intervals as they are published: nested, around the forecast, and within the series' bounds."""

import numpy as np

from arimaflow.data.ragged import Flags, Floats, count_rows
from arimaflow.data.tables import bound_names
from arimaflow.stages.preparation import Prepared


def limits(prepared: Prepared) -> tuple[Floats, Floats]:
    """The least and the most that each series may be forecast, as columns."""
    bounds, count = prepared.plan.settings.bounds, len(prepared.panel)
    if bounds == "auto":
        return np.where(prepared.lowest >= 0, 0.0, -np.inf)[:, None], np.full((count, 1), np.inf)
    low, high = bounds or (None, None)
    return np.full((count, 1), -np.inf if low is None else low), np.full((count, 1), np.inf if high is None else high)


def banded(prepared: Prepared, mean: Floats, widths: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    """The forecast and its bounds, by column name. The bounds of sparse counts are whole numbers."""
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
