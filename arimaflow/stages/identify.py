"""The second stage: read starting orders from the ACF and PACF, and propose the candidates."""

from dataclasses import dataclass

import numpy as np

from arimaflow.data.models import Candidates
from arimaflow.data.ragged import Floats, Ints
from arimaflow.kernels.correlation import correlations
from arimaflow.stages.candidates import propose
from arimaflow.stages.difference import Differenced, differenced

FEWEST_LAGS = 20


@dataclass(frozen=True, eq=False)
class Identified:
    """The correlations of the differenced series, from lag 1 and NaN past the last, and what they suggest."""

    differenced: Differenced
    acf: Floats
    pacf: Floats
    bound: Floats
    pacf_cutoff: Ints
    acf_cutoff: Ints
    candidates: Candidates


@np.errstate(all="ignore")
def identify(stage: Differenced) -> Identified:
    """p is the last lag of the PACF's first run outside ±1.96/√n, and q that of the ACF's (Box and Jenkins 1970)."""
    prepared, plan = stage.prepared, stage.prepared.plan
    count, model = len(prepared.panel), plan.model
    values, offsets = differenced(prepared, np.arange(count), stage.d, stage.seasonal_d)
    n = np.diff(offsets)
    most = max(FEWEST_LAGS, 2 * plan.lag if plan.lag <= 12 else plan.lag + 1)
    lags = np.where(prepared.is_trivial, 0, np.minimum(most, np.maximum(n // 2, np.minimum(n - 1, 6))))
    acf, pacf = np.full((2, count, most), np.nan)
    correlations(values, offsets, lags, np.empty(most), acf, pacf)
    bound = 1.96 / np.sqrt(np.maximum(n, 1))
    p, q = _cutoff(pacf, bound, model.max_p), _cutoff(acf, bound, model.max_q)
    return Identified(stage, acf, pacf, bound, p, q, propose(stage, p, q))


def _cutoff(correlation: Floats, bound: Floats, most: int) -> Ints:
    return np.cumprod(np.abs(correlation[:, :most]) > bound[:, None], axis=1).sum(axis=1)
