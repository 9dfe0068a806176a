"""The compiled engine: sizes the kernels' memory and calls them once for the batch."""

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members, blank_members, take
from arimaflow.data.orders import SHAPE_FIELDS, state_sizes
from arimaflow.data.ragged import Floats, Ints, owners
from arimaflow.kernels import estimation, prediction
from arimaflow.kernels.optimiser import solver_space
from arimaflow.kernels.regression import sample_space
from arimaflow.kernels.search import tried_space
from arimaflow.kernels.workspace import NUDGED, FilterSpace, filter_space


def fit(histories: Histories, columns: Columns, candidates: Candidates, precise: bool) -> Members:
    """See `Engine.fit`."""
    largest = candidates.order.copy()
    largest[:, SHAPE_FIELDS] = candidates.most[:, :4]
    coefficients = int(candidates.most[:, :4].sum(axis=1).max(initial=0))
    unknowns = max(coefficients, int(columns.active.sum(axis=1).max(initial=0))) + 1
    wanted = np.maximum(candidates.fit_points, candidates.search_points)
    points = int(np.minimum(np.diff(histories.offsets)[candidates.series], wanted).max(initial=1))
    state_size, blocks = int(state_sizes(largest).max(initial=1)), -(-unknowns // NUDGED)
    work = estimation.Workspace(
        filter_space(state_size, coefficients, points, blocks, full_covariance=not histories.known.all()),
        solver_space(unknowns),
        sample_space(points, unknowns),
        tried_space(coefficients),
    )
    members = blank_members(candidates, owners(candidates.keep), coefficients)
    estimation.estimate(histories, columns, candidates, precise, work, members)
    return take(members, np.isfinite(members.loglik))


def predict(
    histories: Histories, members: Members, effects: Floats, offsets: Ints, horizon: int
) -> tuple[Floats, Floats]:
    """See `Engine.predict`. Neighbouring members with one series and differencing share a pass."""
    deviations = np.empty((members.series.size, horizon))
    space = _space_for(members, int(np.diff(offsets).max(initial=0)), full_covariance=True)
    prediction.predict(histories, members, offsets, space, effects, deviations)
    return effects, deviations


def impulse_responses(members: Members, steps: int) -> Floats:
    """Each member's ψ weights, from ψ0 = 1."""
    responses = np.empty((members.series.size, steps))
    prediction.impulse_responses(members, _space_for(members, steps, full_covariance=False), responses)
    return responses


def _space_for(members: Members, points: int, full_covariance: bool) -> FilterSpace:
    """Members that share a pass are padded to their highest orders, so there is room for those of each season."""
    seasons = members.order[:, 6]
    largest = np.array([members.order[seasons == season].max(axis=0) for season in np.unique(seasons)], np.int64)
    largest = largest.reshape(-1, 7)
    coefficients = int(largest[:, SHAPE_FIELDS].sum(axis=1).max(initial=0))
    return filter_space(int(state_sizes(largest).max(initial=1)), coefficients, points, 1, full_covariance)
