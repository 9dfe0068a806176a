"""The first stage: prepare the series, and decide how often to difference them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of
from arimaflow.data.tables import SIGNIFICANCE
from arimaflow.kernels import unit_roots
from arimaflow.stages.memory import Memory
from arimaflow.stages.plan import Plan
from arimaflow.stages.preparation import Prepared, prepare

STRONG_SEASON = 0.5
KPSS_TABLE = ((0.347, 0.463, 0.574, 0.739), (0.1, 0.05, 0.025, 0.01))  # Kwiatkowski et al. 1992, table 1


class Tests(NamedTuple):
    """The unit-root tests after each number of differences, as (differences, series); NaN where there is no result."""

    tried: Flags
    statistic: Floats
    p_value: Floats
    lags: Floats
    kpss_statistic: Floats
    kpss_p_value: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class Differenced:
    """The differences that the tests chose."""

    prepared: Prepared
    tests: Tests
    d: Ints
    seasonal_d: Ints


@np.errstate(all="ignore")
def difference(panel: Panel, plan: Plan, memory: Memory) -> Differenced:
    """Take a seasonal difference where the season is strong, then ordinary ones until the tests are content."""
    prepared = prepare(panel, plan, memory)
    count, model, memory = len(prepared.panel), plan.model, prepared.memory
    seasonal_d = memory.stored("D", _seasonal_differences(prepared))
    given = memory.stored("d", model.order[1] if model.order else -1)
    most = model.order[1] if model.order else model.max_d
    tests = Tests(np.zeros((most + 1, count), bool), *np.full((6, most + 1, count), np.nan))
    d, rows = np.zeros(count, np.int64), np.flatnonzero(~prepared.is_trivial)
    for taken in range(most + 1):
        _test(prepared, rows, taken, seasonal_d[rows], tests)
        d[rows] = taken
        has_unit_root = ~(tests.p_value[taken, rows] < SIGNIFICANCE) & (tests.variance[taken, rows] > 0)
        if model.is_automatic:
            drifts = tests.kpss_p_value[taken, rows] < SIGNIFICANCE
            again = (
                (has_unit_root | drifts) if taken == 0 else (has_unit_root & drifts & (seasonal_d[rows] + taken < 2))
            )
            if taken > 1:  # a further difference that does not lower the variance is one too many
                d[rows] -= (tests.variance[taken, rows] >= tests.variance[taken - 1, rows]) & (given[rows] < 0)
        else:
            again = has_unit_root
        rows = rows[np.where(given[rows] < 0, again, taken < given[rows])]
    return Differenced(prepared, tests, d, seasonal_d)


def _seasonal_differences(prepared: Prepared) -> Ints:
    plan = prepared.plan
    if plan.model.is_automatic and plan.lag > 1 and plan.lag in plan.cycles:
        return (prepared.seasonality.strengths[plan.cycles.index(plan.lag)] > STRONG_SEASON).astype(np.int64)
    return np.full(len(prepared.panel), (plan.model.seasonal_order or (0, 0, 0))[1])


def differenced(prepared: Prepared, rows: Ints, d: Ints | int, seasonal_d: Ints) -> tuple[Floats, Ints]:
    """Some series after their regression and these differences, centred: the values and their offsets."""
    lengths, lag = prepared.lengths[rows], prepared.plan.lag
    orders = np.column_stack(np.broadcast_arrays(d, seasonal_d, lag))
    offsets = offsets_of((lengths - d - seasonal_d * lag).clip(0))
    values, scratch = np.empty(offsets[-1]), np.empty(lengths.max(initial=0))
    firsts = prepared.panel.offsets[rows]
    unit_roots.difference_rows(prepared.residual, firsts, lengths, orders, scratch, offsets, values)
    return values, offsets


def _test(prepared: Prepared, rows: Ints, d: int, seasonal_d: Ints, tests: Tests) -> None:
    values, offsets = differenced(prepared, rows, d, seasonal_d)
    longest = int(np.diff(offsets).max(initial=0))
    unknowns = max(unit_roots.most_adf_lags(longest), 0) + 3
    adf, kpss = np.full((rows.size, 3), np.nan), np.empty((rows.size, 2))
    normal, lower = np.empty((2, unknowns, unknowns))
    unit_roots.dickey_fuller(values, offsets, np.empty(longest + unknowns), normal, lower, adf)
    unit_roots.kpss(values, offsets, kpss)
    results = (True, *adf.T, kpss[:, 0], np.interp(kpss[:, 0], *KPSS_TABLE), kpss[:, 1])
    for column, result in zip(tests, results, strict=True):
        column[d, rows] = result
