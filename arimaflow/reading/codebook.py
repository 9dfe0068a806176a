"""Whole numbers for the distinct cells of a column that is read in chunks."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Ints, offsets_of


class Codebook:
    """Each chunk gets codes of its own, so that it costs the same however many came before, and can be read apart."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._chunks: list[pa.Array] = []

    def encode(self, column: pa.ChunkedArray) -> Ints:
        """A code for each cell of the next chunk, empty ones included."""
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        self._chunks.append(coded.dictionary)
        return coded.indices.to_numpy()

    def include(self, later: "Codebook") -> None:
        """Add the chunks of another."""
        self._chunks += later._chunks

    @property
    def cells(self) -> pa.Array:
        """The distinct cells, once every chunk has been read."""
        return self._whole.dictionary

    @cached_property
    def meanings(self) -> list[Ints]:
        """For each chunk, which of `cells` each of its codes stands for."""
        bounds = offsets_of(np.array([len(chunk) for chunk in self._chunks]))
        return np.split(self._whole.indices.to_numpy(), bounds[1:-1])

    @cached_property
    def _whole(self) -> pa.DictionaryArray:
        try:
            alike = [chunk.cast(self._chunks[0].type) for chunk in self._chunks]
        except pa.ArrowException as error:
            raise InputError(f"column {self._name!r} changes its type part way ({error}); export it alike") from None
        return pa.concat_arrays(alike).dictionary_encode(null_encoding="encode")
