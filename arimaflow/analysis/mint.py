"""Weighted least-squares reconciliation within bounds, on sparse matrices.

Source: Wickramasuriya, Athanasopoulos and Hyndman (2019), MinT with a diagonal covariance, in its constraint form.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from arimaflow.data.ragged import Floats

MOST_ROUNDS = 30
LEAST_VARIANCE = 1e-6  # of an aggregate, as a share of its leaves': keeps a constant total from being singular


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Forecasts of one step, and the variances of their errors."""

    means: Floats
    variances: Floats


def reconcile_step(summing: csr_array, leaves: Forecasts, aggregates: Forecasts, lows: Floats, highs: Floats) -> Floats:
    """The leaves x within bounds that minimise Σ (x - leaf)² / variance + Σ (summing x - aggregate)² / variance.

    At the optimum x = clip(leaf + variance * summingᵀ λ), where λ = (aggregate - summing x) / variance. Each round
    solves for λ with the clipped leaves held fixed, until the same leaves are clipped twice running.
    """
    variances = np.maximum(aggregates.variances, LEAST_VARIANCE * (summing @ leaves.variances))
    result, held = leaves.means, np.zeros(leaves.means.size, bool)
    for _ in range(MOST_ROUNDS):
        start = np.where(held, result, leaves.means)
        multipliers = _solve(summing, leaves.variances * ~held, variances, aggregates.means - summing @ start)
        wanted = leaves.means + leaves.variances * (multipliers @ summing)
        before, result = result, np.clip(wanted, lows, highs)
        clipped = result != wanted
        if np.array_equal(clipped, held) and np.array_equal(result[held], before[held]):
            break
        held = clipped
    return result


def _solve(summing: csr_array, leaf_variances: Floats, variances: Floats, shortfalls: Floats) -> Floats:
    """λ in (diag(variances) + summing diag(leaf_variances) summingᵀ) λ = shortfalls.

    By conjugate gradients, because crossed levels make a factorisation dense. Scaled to a unit diagonal, the system's
    condition number is about the number of levels.
    """
    diagonal = variances + summing @ leaf_variances
    scale = np.divide(1, np.sqrt(diagonal), out=np.zeros(diagonal.size), where=diagonal > 0)
    spreading = summing.T

    def product(vector: Floats) -> Floats:
        unscaled = scale * vector
        return scale * (variances * unscaled + summing @ (leaf_variances * (spreading @ unscaled)))

    system = LinearOperator((scale.size, scale.size), product, dtype=np.float64)
    return scale * cg(system, scale * shortfalls, rtol=1e-11, maxiter=1000)[0]
