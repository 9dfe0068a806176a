"""Weighted least-squares reconciliation within bounds, on sparse matrices.

Source: Wickramasuriya, Athanasopoulos and Hyndman (2019), MinT with a diagonal covariance, in its constraint form.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from arimaflow.data.ragged import Floats

MOST_ROUNDS = 50
LEAST_VARIANCE = 1e-6  # of an aggregate, as a share of its leaves': keeps a constant total from being singular


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Forecasts of one step, and the variances of their errors."""

    means: Floats
    variances: Floats


def reconcile_step(summing: csr_array, leaves: Forecasts, aggregates: Forecasts, lows: Floats, highs: Floats) -> Floats:
    """The leaves x within bounds that minimise Σ (x - leaf)² / variance + Σ (summing x - aggregate)² / variance.

    At the optimum x = clip(leaf + variance * summingᵀ λ), where λ = (aggregate - summing x) / variance. Newton's
    method finds λ, in one round if nothing is clipped.
    """
    variances = np.maximum(aggregates.variances, LEAST_VARIANCE * (summing @ leaves.variances))

    def wanted(multipliers: Floats) -> Floats:
        return leaves.means + leaves.variances * (multipliers @ summing)

    def clipping(multipliers: Floats) -> Floats:
        unclipped = wanted(multipliers)
        return np.sign(unclipped - np.clip(unclipped, lows, highs))

    def gradient(multipliers: Floats) -> Floats:
        return aggregates.means - summing @ np.clip(wanted(multipliers), lows, highs) - variances * multipliers

    def slope(length: float, start: Floats, direction: Floats) -> float:
        return float(gradient(start + length * direction) @ direction)

    multipliers = np.zeros(variances.size)
    for _ in range(MOST_ROUNDS):
        clipped = clipping(multipliers)
        direction = _solve(summing, leaves.variances * (clipped == 0), variances, gradient(multipliers))
        if np.array_equal(clipping(multipliers + direction), clipped):
            multipliers += direction
            break
        # Full steps can cycle between sets of clipped leaves, so stop where the dual objective peaks.
        overshoots = slope(1, multipliers, direction) < 0 < slope(0, multipliers, direction)
        multipliers += direction * (brentq(slope, 0, 1, (multipliers, direction)) if overshoots else 1)
    return np.clip(wanted(multipliers), lows, highs)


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
