"""The scales on which a series is modelled, and the way back from them."""

from enum import IntEnum

import numpy as np

from arimaflow.data.ragged import Floats, Ints

TRANSFORMS = ("none", "sqrt", "log")
NONE, SQRT, LOG = range(3)


class Form(IntEnum):
    """The rows of `Histories.forms`."""

    PLAIN = 0  # cleaned, on the scale that `transform` names
    ADJUSTED = 1  # that, less its seasonal pattern
    ROOT = 2  # its square root


def transformed(values: Floats, transforms: Ints) -> Floats:
    """Each value on its own scale."""
    result = values.copy()
    np.sqrt(values, out=result, where=transforms == SQRT)
    np.log(values, out=result, where=transforms == LOG)
    return result


def untransformed(values: Floats, transforms: Ints, variance: Floats | float = 0.0) -> Floats:
    """Back on the data's scale: a quantile, or with the variance of a normal error, the expected value."""
    if not transforms.any():
        return values
    result = np.where(transforms == SQRT, np.maximum(values, 0) ** 2 + variance, values)
    if (transforms == LOG).any():
        np.exp(values + variance / 2, out=result, where=transforms == LOG)
    return result


def steepness(values: Floats, transforms: Ints) -> Floats:
    """The derivative of `untransformed`."""
    return np.where(
        transforms == LOG, untransformed(values, transforms), np.where(transforms == SQRT, 2 * abs(values), 1)
    )
