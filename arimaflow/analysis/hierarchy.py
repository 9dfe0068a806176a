"""The aggregates of a hierarchy: which leaves each one sums, and its history as a Panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.analysis.aggregation import Sums, is_summed
from arimaflow.analysis.columns import rows_of
from arimaflow.data.errors import ConfigError
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.data.settings import Settings
from arimaflow.stages.bounds import value_limits

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Loader = Callable[[], Panel]
BATCH_POINTS = 250_000
TOTAL = "total"


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The leaves, which are the input's series, and the aggregates above them."""

    leaf_ids: pa.ChunkedArray
    parents: Ints  # (levels, leaves): the row in `aggregates` of each leaf's parent at each level
    is_live: Flags  # per leaf: it is in its parents' history up to the origin, so their forecasts expect its own
    is_left_out: Flags  # per leaf: it has not ended, but is skipped, and so is in no sum
    lows: Floats  # per leaf: the least that it may be forecast
    highs: Floats
    aggregates: Panel

    def batches(self) -> list[Panel]:
        """The aggregates, a bounded number of points at a time."""
        batch = self.aggregates.offsets[:-1] // BATCH_POINTS
        return [
            self.aggregates.take(rows) for rows in np.split(np.arange(batch.size), np.flatnonzero(np.diff(batch)) + 1)
        ]

    def summing_matrix(self) -> "csr_array":
        """(aggregates, leaves): 1 where the aggregate sums the leaf."""
        from scipy.sparse import csr_array

        levels, leaves = self.parents.shape
        cells = (self.parents.ravel(), np.tile(np.arange(leaves), levels))
        return csr_array((np.ones(self.parents.size), cells), shape=(len(self.aggregates), leaves))


def check_levels(settings: Settings, id_columns: Sequence[str]) -> None:
    """Refuse a level that names something other than an id column."""
    for column in (column for level in settings.hierarchy or [] for column in level):
        if column not in id_columns:
            raise ConfigError(
                f"`hierarchy` names `{column}`, which is not among the id columns ({', '.join(id_columns) or 'none'}); "
                "list every column of the hierarchy in `input.id`"
            )


def aggregate_settings(settings: Settings) -> Settings:
    """The settings for modelling aggregates. Given `bounds` are those of a leaf, and would cap a sum far too low."""
    return settings.model_copy(update={"bounds": "auto"}) if isinstance(settings.bounds, tuple) else settings


def build_hierarchy(batches: Sequence[Loader], settings: Settings) -> Hierarchy:
    """Read the batches twice: once to lay out the aggregates, and once to sum into them."""
    keys, facts = map(pa.concat_tables, zip(*(_survey(load(), settings) for load in batches), strict=True))
    leaves = {name: facts[name].to_numpy() for name in facts.column_names}
    check_levels(settings, keys.column_names[1:])
    origins = np.unique(leaves["origin"][leaves["is_live"]])
    if origins.size > 1:
        raise ConfigError("`hierarchy` needs one origin, but the series end at different times; set `origin: latest`")

    aggregate_keys, parents = _lay_out(keys, settings.hierarchy or [])
    origin = int(origins[0] if origins.size else leaves["origin"].max())
    starts = np.full(len(aggregate_keys), origin + 1)
    for level in parents:
        np.minimum.at(starts, level[leaves["is_summed"]], leaves["start"][leaves["is_summed"]])
    sums, first = Sums(starts, origin), 0
    for load in batches:
        panel = load()
        sums.add(panel, parents[:, first : first + len(panel)])
        first += len(panel)
    has_live_leaf = np.bincount(parents[:, leaves["is_live"]].ravel(), minlength=starts.size) > 0
    problems = np.where(has_live_leaf, "", "none of the series that it sums has a forecast").astype(object)
    is_left_out = ~leaves["is_summed"] & (leaves["origin"] >= leaves["start"])
    aggregates = sums.panel(aggregate_keys, panel.calendar, problems)
    return Hierarchy(
        keys["unique_id"], parents, leaves["is_live"], is_left_out, leaves["low"], leaves["high"], aggregates
    )


def _survey(panel: Panel, settings: Settings) -> tuple[pa.Table, pa.Table]:
    summed = is_summed(panel)
    low, high = value_limits(panel, settings)
    facts = {"start": panel.starts, "origin": panel.origins, "low": low, "high": high, "is_summed": summed}
    return panel.keys, pa.table(facts | {"is_live": summed & (panel.problems == "")})


def _lay_out(keys: pa.Table, levels: list[list[str]]) -> tuple[pa.Table, Ints]:
    """The aggregates' keys in order of id, and each leaf's parent at each level."""
    columns = keys.column_names[1:]
    in_column_order = (tuple(column for column in columns if column in level) for level in levels)
    above_leaves = [level for level in dict.fromkeys(in_column_order) if 0 < len(level) < len(columns)]
    parent_ids, tables = [], []
    for level in [(), *above_leaves]:
        ids = _aggregate_ids(keys, level)
        distinct = pc.unique(ids)
        examples = keys.take(rows_of(distinct, ids))
        own = {c: examples[c] if c in level else pa.nulls(len(distinct), keys[c].type) for c in columns}
        tables.append(pa.table({"unique_id": distinct} | own))
        parent_ids.append(ids)
    aggregates = pa.concat_tables(tables).sort_by("unique_id")
    return aggregates, np.array([rows_of(ids, aggregates["unique_id"]) for ids in parent_ids])


def _aggregate_ids(keys: pa.Table, level: tuple[str, ...]) -> pa.ChunkedArray:
    """Each leaf's parent, as `total` or `state=N/store=1`. One that a leaf already has gets a star."""
    ids = pa.chunked_array([pa.repeat(TOTAL, len(keys))])
    if level:
        escaped = (pc.replace_substring_regex(keys[c].cast(pa.string()), r"([\\/=*])", r"\\\1") for c in level)
        parts = (pc.binary_join_element_wise(c, e.fill_null(""), "=") for c, e in zip(level, escaped, strict=True))
        ids = pc.binary_join_element_wise(*parts, "/")
    while (taken := rows_of(ids, keys["unique_id"]) >= 0).any():
        ids = pc.if_else(taken, pc.binary_join_element_wise(ids, "*", ""), ids)
    return ids.cast(keys["unique_id"].type)
