"""Small normal equations, solved by Cholesky. Row and column 0 hold the target; the unknowns follow."""

import numpy as np

from arimaflow.data.ragged import Floats
from arimaflow.kernels.compiler import inner

COLLINEAR = 1e-11  # an unknown that the earlier ones explain but for this share is left out


@inner
def factor(normal: Floats, count: int, ridge: float, lower: Floats) -> None:
    """L L' = normal + ridge I, with 1/L[i,i] on the diagonal, or 0 for a collinear unknown. Column 0 gets L⁻¹ X'y."""
    for i in range(1, count + 1):
        for j in range(1, i):
            total = normal[i, j]
            for c in range(1, j):
                total -= lower[i, c] * lower[j, c]
            lower[i, j] = total * lower[j, j]
        pivot, projection = normal[i, i] + ridge, normal[i, 0]
        for c in range(1, i):
            pivot -= lower[i, c] * lower[i, c]
            projection -= lower[i, c] * lower[c, 0]
        lower[i, i] = 1.0 / np.sqrt(pivot) if pivot > COLLINEAR * abs(normal[i, i]) else 0.0
        lower[i, 0] = projection * lower[i, i]


@inner
def solve(lower: Floats, count: int, out: Floats) -> None:
    """The least-squares coefficients, in out[:count]."""
    for i in range(count, 0, -1):
        total = lower[i, 0]
        for c in range(i + 1, count + 1):
            total -= lower[c, i] * out[c - 1]
        out[i - 1] = total * lower[i, i]


@inner
def unit_variance(lower: Floats, count: int, unknown: int) -> float:
    """One diagonal element of the inverse; NaN for a collinear unknown. Uses row 0 of `lower` as scratch."""
    first, total = unknown + 1, 0.0
    for i in range(first, count + 1):
        value = 1.0 if i == first else 0.0
        for c in range(first, i):
            value -= lower[i, c] * lower[0, c]
        lower[0, i] = value * lower[i, i]
        total += lower[0, i] ** 2
    return total if total > 0.0 else np.nan
