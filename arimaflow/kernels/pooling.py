"""Sums over the members' one-step predictions, which are too many to gather with numpy."""

import numpy as np

from arimaflow.data.models import Histories, Members
from arimaflow.data.ragged import Floats, Ints
from arimaflow.kernels.compiler import kernel


@kernel
def average_rows(paths: Floats, firsts: Ints, members: Members, offsets: Ints, sums: Floats, weights: Floats) -> None:
    """Add each member's weighted one-step predictions, and its weight where it has one, to the row of its form."""
    for row in range(members.series.size):
        start, stop, weight = offsets[members.series[row]], offsets[members.series[row] + 1], members.weight[row]
        path, total, share = paths[firsts[row] :], sums[members.form[row], start:], weights[members.form[row], start:]
        for t in range(stop - start):
            has_one = np.isfinite(path[t])
            total[t] += weight * path[t] if has_one else 0.0
            share[t] += weight if has_one else 0.0


@kernel
def recent_spread(paths: Floats, offsets: Ints, members: Members, histories: Histories, out: Floats) -> None:
    """Each member's mean absolute one-step error with weights that rise as t², over that with equal weights."""
    for row in range(members.series.size):
        start, stop = histories.offsets[members.series[row]], histories.offsets[members.series[row] + 1]
        path, values, known = paths[offsets[row] :], histories.forms[members.form[row], start:], histories.known[start:]
        count = total = weights = weighted = 0.0
        for t in range(stop - start):
            counts = known[t] and np.isfinite(path[t])
            error, weight = abs(values[t] - path[t]) if counts else 0.0, (t / (stop - start)) ** 2 * counts
            count, total = count + counts, total + error
            weights, weighted = weights + weight, weighted + weight * error
        if total > 0.0 and weights > 0.0:
            out[row] = weighted / total * count / weights
