"""Rows of a published table as numpy columns, which are cheap to slice for each of hundreds of series."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.ragged import Flags, Floats


@dataclass(frozen=True, eq=False)
class Rows:
    """Numbers and times are floats, with NaN for null; a time counts wall-clock milliseconds since 1970.

    A column that the table lacks reads as NaN, so that an absent table needs no case of its own.
    """

    columns: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, table: pa.Table) -> Self:
        """Every column of `table` but `unique_id`."""
        return cls({name: _to_numpy(table[name]) for name in table.column_names if name != "unique_id"})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name] if name in self.columns else np.full(len(self), np.nan)

    def take(self, which: slice | np.ndarray) -> Self:
        """The rows that a slice, a mask or their positions select."""
        return type(self)({name: column[which] for name, column in self.columns.items()})

    def dicts(self) -> list[dict[str, Any]]:
        """A dict for each row."""
        cells = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in cells]

    def where(self, name: str) -> Flags:
        """Which rows have a flag set."""
        return self[name] == 1

    def levels(self, prefix: str = "lo_") -> list[str]:
        """The interval levels, as the columns with that prefix spell them, narrowest first."""
        return sorted((name.removeprefix(prefix) for name in self.columns if name.startswith(prefix)), key=float)


def _to_numpy(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_temporal(column.type):
        return _milliseconds(column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_boolean(column.type):
        return column.cast(pa.float64(), safe=False).to_numpy()
    return column.cast(pa.string()).fill_null("").to_numpy()


def _milliseconds(times: pa.ChunkedArray) -> Floats:
    wall_clock = pc.local_timestamp(times) if getattr(times.type, "tz", None) else times
    return _to_numpy(wall_clock.cast(pa.timestamp("ms"), safe=False).cast(pa.int64()))
