"""The pmdarima engine: auto_arima chooses each order, and pmdarima.ARIMA estimates it."""

from functools import partial
from typing import Any

import numpy as np
import pmdarima

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members
from arimaflow.data.ragged import Floats
from arimaflow.engines.gls import Problem, scale_of
from arimaflow.engines.sarimax import LEAN, predict
from arimaflow.engines.serial import Space, fit_each
from arimaflow.kernels.workspace import Order

__all__ = ["fit", "predict"]

FARTHEST_MEAN = 100.0  # standard deviations from zero


def fit(histories: Histories, columns: Columns, candidates: Candidates, precise: bool) -> Members:
    """See `Engine.fit`. Where a searched model stands alone, pmdarima's own tests choose its differences."""
    return fit_each(histories, columns, candidates, precise, partial(_search, own_differences=precise), _optimise)


def _optimise(series: Floats, keywords: dict[str, Any], options: dict[str, Any]) -> Floats:
    return pmdarima.ARIMA(with_intercept=False, **keywords).fit(series, **options).params()


def _search(problem: Problem, space: Space, own_differences: bool) -> list[Order]:
    """auto_arima with its own defaults, within the candidate's limits. It takes no gaps, so it sees their guesses."""
    p, q, sar, sma, _ = space.most.tolist()
    found = pmdarima.auto_arima(
        _standardised(problem, space.start),
        m=space.start.m,
        d=None if own_differences else space.start.d,
        D=None if own_differences else space.start.D,
        start_p=min(p, 2),
        start_q=min(q, 2),
        start_P=min(sar, 1),
        start_Q=min(sma, 1),
        max_p=p,
        max_q=q,
        max_P=sar,
        max_Q=sma,
        sarimax_kwargs={"conserve_memory": LEAN},  # it keeps every model that it tries
        cov_type="none",
        error_action="ignore",
        return_valid_fits=True,
    )
    return list(dict.fromkeys(_order_of(model, space) for model in found))


def _standardised(problem: Problem, order: Order) -> Floats:
    """auto_arima's prior for the level suits values of moderate size. Centring them would hide their need of a mean."""
    mean, reach = problem.values.mean(), FARTHEST_MEAN * problem.values.std()
    return (problem.values - mean + np.clip(mean, -reach, reach)) / scale_of(problem, order)


def _order_of(model: pmdarima.ARIMA, space: Space) -> Order:
    (p, d, q), (sar, seasonal_d, sma, _) = model.order, model.seasonal_order
    shape = np.clip([p, q, sar, sma], space.least[:4], space.most[:4])
    constant = _has_constant(model.with_intercept, d + seasonal_d, space)
    return space.order((*shape, constant))._replace(d=int(d), D=int(seasonal_d))


def _has_constant(chosen: bool, differences: int, space: Space) -> bool:
    """The candidate's limits go with its own differences: none call for a mean, and two rule out a drift.

    Neither binds a model for which auto_arima takes another number.
    """
    proposed = space.start.d + space.start.D
    is_required = space.least[4] and (proposed > 0 or differences == 0)
    is_allowed = differences < 2 and (space.most[4] or proposed > 1)
    return bool(is_allowed and (chosen or is_required))
