"""What engines are asked to fit and what they give back. Each is a table of arrays, sorted by series."""

from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from arimaflow.data.orders import SHAPE_FIELDS
from arimaflow.data.ragged import Flags, Floats, Ints


class Role(IntEnum):
    """Why a model is among the candidates."""

    SEARCHED = 0
    GIVEN = 1
    THETA = 2
    DAMPED = 3
    LEVEL = 4
    SIMPLE = 5
    DRIFT = 6


class Histories(NamedTuple):
    """A batch's series, ready to model, in each of the forms (scales) that its candidates use."""

    forms: Floats  # (forms, values); gaps hold a guess, which must not be treated as an observation
    known: Flags  # per value. A series' first value is known; its last ones may not be
    offsets: Ints


class Candidates(NamedTuple):
    """Model spaces to search. Where `least` equals `most`, the space is one model."""

    series: Ints
    form: Ints
    role: Ints
    prior: Floats  # its share of the series' weight before the fit is seen
    order: Ints  # (candidates, 7): p, d, q, P, D, Q, m. The differences hold; the rest is where a search starts
    least: Ints  # (candidates, 5): p, q, P, Q, and 1 for a constant. A mean, unlike a drift, cannot be left open
    most: Ints
    drift: Floats  # per period, to use as it is; NaN for none
    held: Floats  # for an AR(1) part, φ; else for an MA(1) part, -θ; to use as it is. NaN to estimate it
    slopes: Floats  # (candidates, columns): where the regression coefficients start
    keep: Ints  # the most models to return
    search_points: Ints  # how many of the latest periods to compare orders on
    fit_points: Ints  # how many to estimate the kept models on


class Members(NamedTuple):
    """Fitted models: y = X β + mean or drift * t + an ARIMA process, in the units of their form."""

    series: Ints
    form: Ints
    role: Ints
    candidate: Ints
    weight: Floats
    order: Ints  # (members, 7)
    coefficients: Floats  # (members, any): ar, ma, sar, sma with no space between, then NaN. MA signs as in R
    coefficient_errors: Floats
    constant: Floats  # the mean where d + D = 0, else the drift per period; NaN for none
    constant_error: Floats
    slopes: Floats  # (members, columns); 0 for a column that is not used
    slope_errors: Floats  # (members, columns + 1); the last is scratch
    sigma: Floats  # of the innovations, by maximum likelihood
    loglik: Floats  # of the differenced series; NaN if the fit failed
    aicc: Floats
    terms: Ints  # observations in the likelihood
    parameters: Ints  # those estimated, less the variance


ArrayTable = TypeVar("ArrayTable", bound=NamedTuple)


def blank_members(candidates: Candidates, rows: Ints, width: int) -> Members:
    """A member of each of these candidates, not yet fitted, with room for `width` coefficients."""
    count, columns = rows.size, candidates.slopes.shape[1]

    def unknown(*shape: int) -> Floats:
        return np.full((count, *shape), np.nan)

    return Members(
        series=candidates.series[rows],
        form=candidates.form[rows],
        role=candidates.role[rows],
        candidate=rows,
        weight=np.ones(count),
        order=candidates.order[rows],
        coefficients=unknown(width),
        coefficient_errors=unknown(width),
        constant=unknown(),
        constant_error=unknown(),
        slopes=np.zeros((count, columns)),
        slope_errors=unknown(columns + 1),
        sigma=unknown(),
        loglik=unknown(),
        aicc=unknown(),
        terms=np.zeros(count, np.int64),
        parameters=np.zeros(count, np.int64),
    )


def take(table: ArrayTable, rows: Ints | Flags) -> ArrayTable:
    """Some rows of a table of arrays."""
    return table._make(column[rows] for column in table)


def join(tables: list[ArrayTable]) -> ArrayTable:
    """The rows of several tables, sorted by their first column. Narrower matrices are padded with NaN."""

    def stack(parts: tuple[np.ndarray, ...]) -> np.ndarray:
        if parts[0].ndim == 2 and len(widths := {part.shape[1] for part in parts}) > 1:
            width = max(widths)
            parts = tuple(np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=np.nan) for part in parts)
        return np.concatenate(parts)

    joined = tables[0]._make(stack(parts) for parts in zip(*tables, strict=True))
    return take(joined, np.argsort(joined[0], kind="stable"))


def one_model_each(
    series: Ints, order: Ints, constant: Flags | int, role: Role, slopes: Floats, points: Ints | int
) -> Candidates:
    """Candidates of exactly these orders, on the first form."""
    count = series.size
    shape = np.empty((count, len(SHAPE_FIELDS) + 1), np.int64)
    shape[:, :-1], shape[:, -1] = order[:, SHAPE_FIELDS], constant
    return Candidates(
        series=series,
        form=np.zeros(count, np.int64),
        role=np.full(count, role, np.int64),
        prior=np.ones(count),
        order=order,
        least=shape,
        most=shape,
        drift=np.full(count, np.nan),
        held=np.full(count, np.nan),
        slopes=slopes,
        keep=np.ones(count, np.int64),
        search_points=np.full(count, points),
        fit_points=np.full(count, points),
    )
