"""Ask an engine for models of a few series, without the stages."""

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories
from arimaflow.data.ragged import offsets_of
from arimaflow.engines.protocol import engine_named

ENGINES = ("native", "statsmodels", "pmdarima")


def histories_of(*series):
    filled = [np.interp(np.arange(y.size), np.flatnonzero(np.isfinite(y)), y[np.isfinite(y)]) for y in series]
    offsets = offsets_of(np.array([y.size for y in series]))
    return Histories(np.concatenate(filled)[None, :], np.isfinite(np.concatenate(series)), offsets)


def columns_of(regressors=None, count=1):
    """The same regressors for each of `count` series."""
    own = np.empty((0, 0)) if regressors is None else np.ascontiguousarray(regressors.T)
    starts = np.zeros(count, np.int64)
    return Columns(own, starts, np.empty((0, 0)), starts, np.ones((count, own.shape[0]), bool))


def candidate_of(order, constant=False, most=None, slopes=(), series=0, **changes):
    """`order` is (p, d, q, P, D, Q, m). With `most`, (p, q, P, Q, constant), it is where a search starts."""
    shape = np.array([order[0], order[2], order[3], order[5], constant], np.int64)
    has_mean = most is not None and most[4] and not order[1] + order[4]  # as in the stages, no search drops a mean
    fields = {
        "series": series,
        "form": 0,
        "role": 0,
        "prior": 1.0,
        "order": order,
        "least": shape if most is None else (0, 0, 0, 0, int(has_mean)),
        "most": shape if most is None else most,
        "drift": np.nan,
        "held": np.nan,
        "slopes": slopes,
        "keep": 1,
        "search_points": 10**6,
        "fit_points": 10**6,
    }
    return Candidates(**{name: np.array([value]) for name, value in (fields | changes).items()})


def fit_one(y, order, constant=False, regressors=None, most=None, engine="native", precise=True, **changes):
    """The members of one candidate. `changes` replace its other fields."""
    columns = columns_of(regressors)
    candidate = candidate_of(order, constant, most, **({"slopes": np.zeros(columns.own.shape[0])} | changes))
    return engine_named(engine).fit(histories_of(y), columns, candidate, precise)


def predict_one(y, member, horizon, engine="native", regressors=None):
    """One-step predictions, forecasts, and the forecasts' standard deviations. `regressors` cover the horizon too."""
    size = y.size + horizon
    effects = np.zeros(size) if regressors is None else regressors @ member.slopes[0]
    paths, deviations = engine_named(engine).predict(histories_of(y), member, effects, np.array([0, size]), horizon)
    return paths[: y.size], paths[y.size :], deviations[0]
