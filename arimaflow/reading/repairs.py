"""The record of everything that reading changed or dropped."""

from typing import SupportsInt

import pyarrow as pa

from arimaflow.data.tables import TableSpec

REPAIRS = TableSpec(
    "thing changed or dropped on reading; `unique_id` is empty where it is not about one series",
    {"what": "What was done.", "where": "The file, column or first period concerned.", "count": "How many times."},
)
_SCHEMA = pa.schema({"unique_id": pa.string(), "what": pa.string(), "where": pa.string(), "count": pa.int64()})


class Repairs:
    """Collects repairs as they are made."""

    def __init__(self) -> None:
        self._general: dict[str, tuple[str, int]] = {}
        self._of_series: list[pa.Table] = []

    def add(self, what: str, where: str, count: SupportsInt = 1) -> None:
        """Count a repair to the input as a whole. The first place given for it is kept."""
        if count:
            first, total = self._general.get(what, (where, 0))
            self._general[what] = first, total + int(count)

    def include(self, other: "Repairs") -> None:
        """Take over the repairs of another record."""
        self._of_series += other._of_series
        for what, (where, count) in other._general.items():
            self.add(what, where, count)

    def add_for_series(self, ids: pa.Array, what: str, where: pa.Array, counts: pa.Array) -> None:
        """Record one repair for each of several series."""
        self._of_series.append(pa.table([ids, pa.repeat(what, len(ids)), where, counts], schema=_SCHEMA))

    def table(self) -> pa.Table:
        """The general repairs, then those of each series."""
        rows = [{"what": what, "where": where, "count": count} for what, (where, count) in self._general.items()]
        tables = [pa.Table.from_pylist(rows, _SCHEMA)]
        if self._of_series:
            tables.append(pa.concat_tables(self._of_series).sort_by("unique_id"))
        return pa.concat_tables(tables)
