"""Sums of the next steps, with intervals from the joint distribution of the errors."""

import numpy as np
import pyarrow as pa

from arimaflow.data.models import take
from arimaflow.data.ragged import Floats, Ints
from arimaflow.engines.native import impulse_responses
from arimaflow.stages.bounds import banded
from arimaflow.stages.projection import Projection, deviates, sparse_widths
from arimaflow.stages.scales import steepness


def totals_table(projection: Projection, ahead: Ints, forecast: Floats, factors: Floats) -> pa.Table:
    """`forecast` is by step, and step s lies ahead[:, s] positions on. Widths get their steps' mean calibration."""
    prepared, plan = projection.prepared, projection.prepared.plan
    steps = np.array(sorted({steps for steps in plan.settings.totals if steps <= plan.horizon}), np.int64)
    mean = np.cumsum(forecast, axis=1)[:, steps - 1]
    deviation = _deviations(projection, ahead, steps) if steps.size else mean
    widths = np.tile(np.multiply.outer(deviates(plan.levels), deviation), (2, 1, 1, 1))
    if (sparse := prepared.is_sparse).any():
        widths[:, :, sparse] = sparse_widths(mean[sparse], deviation[sparse], plan.levels)
    if steps.size:
        widths *= np.cumsum(factors, axis=2)[..., steps - 1] / steps
    columns = banded(prepared, mean, widths, steps)
    return pa.table(
        {
            "unique_id": prepared.panel.keys["unique_id"].take(np.repeat(np.arange(len(mean)), steps.size)),
            "steps": np.tile(steps, len(mean)),
            **{name: values.ravel() for name, values in columns.items()},
        }
    )


def _deviations(projection: Projection, ahead: Ints, steps: Ints) -> Floats:
    """Innovation j moves the sum by Σ g[h] ψ[h - j], where g[h] gives step h its own variance on the data's scale."""
    prepared, members, paths = projection.prepared, projection.members, projection.paths
    reach, waited = prepared.plan.reach, (prepared.panel.lengths - prepared.lengths)[members.series]
    deviation = paths.deviation * steepness(paths.centre, paths.transform)
    of_members = np.empty((members.series.size, steps.size))
    for wait in np.unique(waited):  # periods since the last known value, whose innovations are unknown too
        rows = np.flatnonzero(waited == wait)
        psi = impulse_responses(take(members, rows), wait + reach)
        gains = deviation[rows] / np.sqrt(np.cumsum(psi**2, axis=1))[:, wait:]
        moved = np.zeros_like(psi)
        for step in range(steps.max()):
            position = ahead[members.series[rows], step] - 1
            for place in np.unique(position):
                last = wait + place
                moved[:, : last + 1] += (gains[:, place] * (position == place))[:, None] * psi[:, last::-1]
            if step + 1 in steps:
                of_members[rows, np.searchsorted(steps, step + 1)] = np.hypot.reduce(moved, axis=1)
    means = np.cumsum(np.take_along_axis(paths.mean, ahead[members.series] - 1, axis=1), axis=1)[:, steps - 1]
    return np.hypot(projection.average(of_members), projection.disagreement(means))
