"""The seasonal patterns of each series, by decomposition."""

from dataclasses import dataclass

import numpy as np

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints, mean_rows, offsets_of, ranges, reduce_rows
from arimaflow.kernels.seasonality import decompose
from arimaflow.stages.changes import changes_over
from arimaflow.stages.plan import Plan

DRIFT_ALLOWANCE = 1.1  # a longer lag also spans more of the level's drift


@dataclass(frozen=True, eq=False)
class Seasonality:
    """What decomposition takes out of each series, over its history and the horizon: y = adjusted * factor + term."""

    offsets: Ints
    factors: Floats
    terms: Floats
    multiplies: Flags
    futures: Floats  # (cycles, series, reach): each cycle's own pattern, as a term or as a factor less 1
    strengths: Floats  # (cycles, series)
    self_weight: Floats  # the share of each value in its own pattern, which flatters a fit


def find_seasonality(values: Floats, panel: Panel, lengths: Ints, may_multiply: Flags, plan: Plan) -> Seasonality:
    """Take the cycles out one after another, shortest first."""
    offsets = offsets_of(panel.lengths + plan.reach)
    multiplies = may_multiply & (
        reduce_rows(np.minimum, values, panel.offsets) >= -1e-9 * mean_rows(values, panel.offsets)
    )
    factors, terms, self_weight = np.ones(offsets[-1]), np.zeros(offsets[-1]), np.zeros(len(panel))
    strengths, futures = np.zeros((len(plan.cycles), len(panel))), np.zeros((len(plan.cycles), len(panel), plan.reach))
    is_factor, work = np.repeat(multiplies, np.diff(offsets)), np.empty((6, lengths.max(initial=0)))
    for index, cycle in enumerate(plan.cycles):
        past = ranges(offsets[:-1], panel.lengths) if index else None
        rest = (values - terms[past]) / factors[past] if index else values
        pattern, measures = np.zeros(offsets[-1]), np.zeros((len(panel), 2))
        decompose(rest, panel.offsets[:-1], lengths, cycle, multiplies, work, offsets, pattern, measures)
        if cycle < (longest := plan.cycles[-1]) and longest % cycle == 0:
            is_covered = _repeats_as_well(values, panel.offsets, longest, cycle) & (lengths >= 2 * longest)
            pattern[np.repeat(is_covered, np.diff(offsets))] = measures[is_covered, 1] = 0
        factors *= 1 + pattern * is_factor
        terms += pattern * ~is_factor
        strengths[index], futures[index] = measures[:, 0], pattern[offsets[1:, None] + np.arange(-plan.reach, 0)]
        self_weight += measures[:, 1] * (1 - self_weight)
    return Seasonality(offsets, factors, terms, multiplies, futures, strengths, self_weight)


def _repeats_as_well(values: Floats, offsets: Ints, long: int, short: int) -> Flags:
    """Whether last week is as good a guide as yesterday. Then the week's pattern alone holds each day's own shape."""
    over_long, over_short = (mean_rows(changes_over(lag, values, offsets), offsets) for lag in (long, short))
    return over_long < DRIFT_ALLOWANCE * over_short
