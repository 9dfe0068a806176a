"""Rows of unequal length, kept as one flat array and its offsets."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Texts = NDArray[np.object_]


def offsets_of(lengths: Ints) -> Ints:
    """Row i of the flat array is offsets[i]:offsets[i + 1]."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths.cumsum()
    return offsets


def owners(lengths: Ints) -> Ints:
    """The row of each element."""
    return np.repeat(np.arange(lengths.size), lengths)


def ranges(firsts: Ints | int, lengths: Ints) -> Ints:
    """first, first + 1, ... for each row, joined."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], lengths)


def reduce_rows(ufunc: np.ufunc, values: np.ndarray, offsets: Ints, empty: float = 0) -> np.ndarray:
    """Reduce each row on its own, so that a result never depends on the other rows."""
    filled = offsets[1:] > offsets[:-1]
    reduced = ufunc.reduceat(values, offsets[:-1][filled], axis=0)
    if filled.all():
        return reduced
    result = np.full((filled.size, *values.shape[1:]), empty, reduced.dtype)
    result[filled] = reduced
    return result


def count_rows(marks: Flags, offsets: Ints) -> Ints:
    """How many of each row are marked."""
    return reduce_rows(np.add, marks.astype(np.int64), offsets)


def mean_rows(values: Floats, offsets: Ints) -> Floats:
    """The mean of each row's finite values; NaN where it has none."""
    finite = np.isfinite(values)
    counts = count_rows(finite, offsets)
    return reduce_rows(np.add, np.where(finite, values, 0.0), offsets) / np.where(counts > 0, counts, np.nan)


def first_where(marks: Flags, offsets: Ints) -> Ints:
    """The place in each row of its first mark, or the row's length."""
    marked = np.append(np.flatnonzero(marks), offsets[-1])
    return np.minimum(marked[np.searchsorted(marked, offsets[:-1])], offsets[1:]) - offsets[:-1]


def last_where(marks: Flags, offsets: Ints) -> Ints:
    """The place in each row of its last mark, or -1."""
    marked = np.append(-1, np.flatnonzero(marks))
    return np.maximum(marked[np.searchsorted(marked, offsets[1:]) - 1] - offsets[:-1], -1)


def root_mean_square_rows(values: Floats, offsets: Ints) -> Floats:
    """Of each row's finite values, with no square that could overflow."""
    largest = np.fmax(reduce_rows(np.fmax, np.abs(values), offsets), np.finfo(float).tiny)
    return largest * np.sqrt(mean_rows((values / np.repeat(largest, np.diff(offsets))) ** 2, offsets))
