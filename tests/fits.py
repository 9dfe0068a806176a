"""Ask an engine for one model of one series, without the stages."""

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories
from arimaflow.engines.protocol import engine_named


def histories_of(y):
    known = np.isfinite(y)
    filled = np.interp(np.arange(y.size), np.flatnonzero(known), y[known])
    return Histories(filled[None, :], known, np.array([0, y.size]))


def columns_of(regressors=None):
    own = np.empty((0, 0)) if regressors is None else np.ascontiguousarray(regressors.T)
    start = np.zeros(1, np.int64)
    return Columns(own, start, np.empty((0, 0)), start, np.ones((1, own.shape[0]), bool))


def fit_one(y, order, constant=False, regressors=None, most=None, engine="native"):
    """`order` is (p, d, q, P, D, Q, m). With `most`, (p, q, P, Q, constant), it is where a search starts."""
    shape = np.array([[order[0], order[2], order[3], order[5], constant]], np.int64)
    zero, columns = np.zeros(1, np.int64), columns_of(regressors)
    candidates = Candidates(
        series=zero,
        form=zero,
        role=zero,
        prior=np.ones(1),
        order=np.array([order], np.int64),
        least=shape if most is None else 0 * shape,
        most=shape if most is None else np.array([most], np.int64),
        drift=np.full(1, np.nan),
        held=np.full(1, np.nan),
        slopes=np.zeros(columns.active.shape),
        keep=zero + 1,
        search_points=zero + y.size,
        fit_points=zero + y.size,
    )
    return engine_named(engine).fit(histories_of(y), columns, candidates, True)


def predict_one(y, member, horizon, engine="native"):
    """One-step predictions, forecasts, and the forecasts' standard deviations."""
    size = y.size + horizon
    paths, deviations = engine_named(engine).predict(
        histories_of(y), member, np.zeros(size), np.array([0, size]), horizon
    )
    return paths[: y.size], paths[y.size :], deviations[0]
