"""Hashes that tell which part of a series has changed since last night."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Floats, Ints, ranges
from arimaflow.stages.plan import Plan

Hashes = NDArray[np.uint64]


def _mixed(values: Floats, into: Hashes) -> Hashes:
    """SplitMix64's finaliser (Steele, Lea and Flood 2014) over the values' bits, with every NaN alike."""
    bits = np.where(np.isnan(values), np.inf, values).view(np.uint64) + into * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(27))


class Fingerprints:
    """Of any stretch of any series of a panel. A stretch's hash is the sum of its periods' hashes."""

    def __init__(self, panel: Panel) -> None:
        self._firsts = panel.offsets[:-1] - panel.starts
        self._starts, self._stops = panel.starts, panel.origins + 1
        values = panel.known_values
        periods = _mixed(values, panel.positions.view(np.uint64))
        future = np.zeros(len(panel), np.uint64)
        if (table := panel.regressors) is not None:
            rows = np.zeros(table.values.shape[1], np.uint64)
            for column in table.values:
                rows = _mixed(column, rows)
            starts = panel.offsets[:-1] + np.arange(len(panel)) * table.reach
            periods = _mixed(values, periods + rows[ranges(starts, panel.lengths)])
            ahead = rows[(starts + panel.lengths)[:, None] + np.arange(table.reach)]
            future = (ahead * np.arange(1, 2 * table.reach, 2, dtype=np.uint64)).sum(axis=1)
        self._running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(periods)])
        self.whole = self.between(np.arange(len(panel)), self._starts, self._stops) + future

    def between(self, rows: Ints, first: Ints, stop: Ints) -> Hashes:
        """Of the calendar positions from `first` up to `stop`, as far as each series has them."""
        ends = [self._firsts[rows] + end.clip(self._starts[rows], self._stops[rows]) for end in (first, stop)]
        return self._running[np.maximum(*ends)] - self._running[ends[0]]


def of_settings(panel: Panel, plan: Plan) -> str:
    """Of everything that shapes the models."""
    regressors = panel.regressors.names if panel.regressors else ()
    return hashlib.sha256(
        f"{plan.model.model_dump_json()} {plan.calendar.frequency} {regressors}".encode()
    ).hexdigest()[:16]
