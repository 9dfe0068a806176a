"""Everything that a run's tables hold about single series."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.errors import InputError
from arimaflow.data.ragged import Ints
from arimaflow.data.tables import MODEL_TABLES
from arimaflow.report import words
from arimaflow.report.rows import Rows
from arimaflow.store.reader import RunTables

_TABLES = (*(name for name in MODEL_TABLES if name != "series"), "track_record", "accuracy", "backtest_forecasts")
_POINTS_AT_ONCE = 2_000_000
_PIECES_COMPARED = 10
_CANDIDATES = 300
_NO_ROWS = Rows()


@dataclass(frozen=True, eq=False)
class Record:
    """One series: its row of `series`, its rows of each other table, and `previous`, the last run's forecast."""

    unique_id: str
    facts: dict[str, Any]
    keys: dict[str, str]
    tables: dict[str, Rows]
    dated: bool

    def __getitem__(self, table: str) -> Rows:
        return self.tables.get(table, _NO_ROWS)

    def number(self, fact: str) -> float:
        """A numeric column of `series`; NaN where there is none."""
        return self.facts.get(fact, np.nan)

    @property
    def model(self) -> str:
        """The leading model, with its scale."""
        return words.model_name(self.text("model"), self.text("scale"))

    def text(self, fact: str) -> str:
        """A text column of `series`; empty where there is none."""
        return self.facts.get(fact, "")


def list_series(run: RunTables, ids: Sequence[str] | None = None, columns: Sequence[str] | None = None) -> pa.Table:
    """Those of `columns` that `series` has. A backtest has no such table, and lists the series that it scored."""
    if run.has("series"):
        present = run.dataset("series").schema.names
        return run.read("series", ids, [name for name in columns or present if name in present])
    overall = (pc.field("method") == "arimaflow") & pc.field("step").is_null()
    return run.dataset("accuracy").to_table(
        {"unique_id": pc.field("unique_id"), "size": pc.field("mean_actual"), "flags": pc.scalar("")},
        filter=overall if ids is None else overall & pc.field("unique_id").isin(ids),
    )


def read_records(run: RunTables, ids: Sequence[str]) -> Iterator[Record]:
    """The records of `ids`, in that order, with few enough long series in memory at once."""
    if not ids:
        return
    series = list_series(run, ids)
    series = series.take(pc.index_in(pa.array(ids), series["unique_id"].cast(pa.string())))
    facts = Rows.of(series)
    lots = np.nan_to_num(facts["n_obs"] + facts["n_missing"]).cumsum() // _POINTS_AT_ONCE
    previous = comparable_previous(run)
    for lot in np.unique(lots):
        yield from _read_lot(run, previous, series.filter(lots == lot))


def find_record(run: RunTables, unique_id: str) -> Record:
    """The record of one series. An unknown id is an InputError that names the nearest known ones."""
    if len(list_series(run, [unique_id], ["unique_id"])):
        return next(read_records(run, [unique_id]))
    near = _near_matches(unique_id, list_series(run, columns=["unique_id"])["unique_id"])
    advice = f"Did you mean {', '.join(map(repr, near))}?" if near else "Its `series` table lists the ids."
    raise InputError(f"This run has no series {unique_id!r}. {advice}")


def _read_lot(run: RunTables, previous: RunTables | None, series: pa.Table) -> Iterator[Record]:
    ids = series["unique_id"].to_pylist()
    tables = {name: run.read(name, ids) for name in _TABLES if run.has(name)}
    if previous:
        tables["previous"] = previous.read("forecasts", ids, ["unique_id", "ds", "forecast"])
    dated = any(_is_dated(table.schema) for table in tables.values())
    grouped = {name: _by_series(table) for name, table in tables.items()}
    id_columns = [name for name in series.column_names[1:] if name not in MODEL_TABLES["series"].columns]
    keys = series.select(["unique_id", *id_columns]).to_pylist()
    for unique_id, facts, key in zip(ids, Rows.of(series).dicts(), keys, strict=True):
        own = {name: rows[unique_id] for name, rows in grouped.items() if unique_id in rows}
        shown = {name: str(value) for name, value in key.items() if value not in (None, unique_id)}
        yield Record(unique_id, facts, shown, own, dated)


def comparable_previous(run: RunTables) -> RunTables | None:
    """The last run, if both hold forecasts on the same kind of time."""
    previous = run.previous()
    if previous is None or not (run.has("forecasts") and previous.has("forecasts")):
        return None
    now, before = (_is_dated(each.dataset("forecasts").schema) for each in (run, previous))
    return previous if now == before else None


def _is_dated(schema: pa.Schema) -> bool:
    return "ds" in schema.names and pa.types.is_temporal(schema.field("ds").type)


def _by_series(table: pa.Table) -> dict[str, Rows]:
    """The rows of each series, which lie together in every table."""
    runs = pc.run_end_encode(table["unique_id"].combine_chunks())
    rows, edges = Rows.of(table), [0, *runs.run_ends.to_pylist()]
    return {name: rows.take(slice(edges[i], edges[i + 1])) for i, name in enumerate(runs.values.to_pylist())}


def _near_matches(wanted: str, ids: pa.ChunkedArray) -> list[str]:
    """Up to five similar ids. difflib is too slow for a million, so it sees those that share the most pieces."""
    wanted = wanted.lower()
    lowered = pc.utf8_lower(ids)
    closeness = _shared_pieces(wanted, lowered) - np.abs(pc.utf8_length(lowered).to_numpy() - len(wanted)) / 1000
    candidates = ids.take(np.argsort(-closeness, kind="stable")[:_CANDIDATES]).to_pylist()
    scores = {name: difflib.SequenceMatcher(None, wanted, name.lower()).ratio() for name in candidates}
    similar = [name for name in candidates if scores[name] >= 0.5 or wanted in name.lower()]
    return sorted(similar, key=scores.__getitem__, reverse=True)[:5]


def _shared_pieces(wanted: str, ids: pa.ChunkedArray) -> Ints:
    stride = len(wanted) // _PIECES_COMPARED + 1
    pieces = {wanted[start : start + stride + 2] for start in range(0, len(wanted) or 1, stride)}
    return np.sum([pc.match_substring(ids, piece).to_numpy() for piece in pieces], axis=0)
