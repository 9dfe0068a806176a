"""Between numpy arrays and the Arrow columns of the tables."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.ragged import Floats, Ints, offsets_of


def numbers(values: np.ndarray) -> pa.Array:
    """NaN becomes null."""
    return pa.array(values, from_pandas=True)


def labels(names: Sequence[str], codes: Ints) -> pa.Array:
    """The name of each code."""
    return pa.array(names, pa.string()).take(codes)


def lists(values: np.ndarray | pa.Array, lengths: Ints) -> pa.Array:
    """Rows of these lengths."""
    return pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), values)


def matrix_as_lists(matrix: np.ndarray) -> pa.Array:
    """One list for each row."""
    return lists(matrix.ravel(), np.full(len(matrix), matrix.shape[1]))


def flattened(column: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The elements of a column of lists, and each list's length."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return array.flatten(), pc.list_value_length(array).fill_null(0).to_numpy().astype(np.int64)


def lists_as_matrix(column: pa.Array | pa.ChunkedArray, width: int = 0) -> Floats:
    """One row for each list, padded with NaN to at least this width."""
    values, lengths = flattened(column)
    matrix = np.full((lengths.size, lengths.max(initial=width)), np.nan)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = values.to_numpy(zero_copy_only=False)
    return matrix
