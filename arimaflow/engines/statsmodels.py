"""The statsmodels engine: SARIMAX estimates each order, in a stepwise search by AICc."""

from typing import Any

import numpy as np
from statsmodels.tsa.statespace.sarimax import SARIMAX

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members
from arimaflow.data.orders import MOST_SEARCHED_PARAMETERS, MOVES
from arimaflow.data.ragged import Floats
from arimaflow.engines.gls import Fit, Problem
from arimaflow.engines.sarimax import predict
from arimaflow.engines.serial import Shape, Space, attempt, fit_each
from arimaflow.kernels.search import MOST_TRIED, NEAR_UNIT_ROOT
from arimaflow.kernels.workspace import Order

__all__ = ["fit", "predict"]


def fit(histories: Histories, columns: Columns, candidates: Candidates, precise: bool) -> Members:
    """See `Engine.fit`."""
    return fit_each(histories, columns, candidates, precise, _search, _optimise)


def _optimise(series: Floats, keywords: dict[str, Any], options: dict[str, Any]) -> Floats:
    return SARIMAX(series, **keywords).fit(return_params=True, **options)


def _search(problem: Problem, space: Space) -> list[Order]:
    """From the best of four starts, move to the first better neighbour until there is none."""
    scores: dict[Shape, float] = {}

    def score(shape: Shape) -> float:
        if shape not in scores and len(scores) < MOST_TRIED and _is_allowed(shape, space):
            found = attempt(problem, space.order(shape), _optimise, precise=False)
            scores[shape] = found.aicc if found and not _has_unit_autoregression(found) else np.inf
        return scores.get(shape, np.inf)

    start = space.start
    starts = ((0, 0, 0, 0, 1), (0, 1, 0, 1, 1), (start.p, start.q, start.P, start.Q, 1), (1, 0, 1, 0, 1))
    best: Shape | None = min((tuple(shape) for shape in np.clip(starts, space.least, space.most)), key=score)
    while best is not None:
        bar = score(best)
        best = next((shape for shape in map(tuple, np.add(best, MOVES)) if score(shape) < bar), None)
    return [space.order(shape) for shape in sorted(scores, key=score) if scores[shape] < np.inf]


def _is_allowed(shape: Shape, space: Space) -> bool:
    return bool(((space.least <= shape) & (space.most >= shape)).all()) and sum(shape) <= MOST_SEARCHED_PARAMETERS


def _has_unit_autoregression(found: Fit) -> bool:
    """Whether an AR factor is all but a difference, which makes forecasts erratic."""
    order = found.order
    ar, _, sar, _ = np.split(found.coefficients, np.cumsum([order.p, order.q, order.P]))
    return any((np.abs(np.roots(np.r_[1.0, -factor])) > NEAR_UNIT_ROOT).any() for factor in (ar, sar))
