"""How large batches are, and how much of a run is stored."""

import math
from dataclasses import dataclass
from typing import Self, get_args

import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.settings import Settings
from arimaflow.data.settings.operation import OptionalTable
from arimaflow.data.tables import Tables
from arimaflow.reading import Source
from arimaflow.stages.batch import needs_processes

LARGE_RUN_POINTS = 10_000_000
_MOST_SERIES, _MOST_FORECAST_ROWS = 4096, 500_000
_FEWEST_POINTS = 20_000  # below this, a batch's fixed cost outweighs spreading it
_MOST_SERIES_ON_SLOW_ENGINES = 16

# Bytes on disk, measured on monthly series.
_BYTES_PER_SERIES = {"series": 70, "stationarity": 40, "correlations": 400}
_BYTES_PER_MEMBER = {"models": 35, "coefficients": 50}
_BYTES_PER_FITTED_ROW = 20
_MEMBERS_OF_AN_AVERAGE = 12


def batch_size(settings: Settings, source: Source, workers: int) -> int:
    """The most series in a batch: few enough to bound memory and give every worker several batches."""
    if settings.execution.batch_size != "auto":
        return settings.execution.batch_size
    most = max(1, min(_MOST_SERIES, _MOST_FORECAST_ROWS // settings.longest_horizon))
    share = math.ceil(source.series_count / (4 * workers))
    if needs_processes(settings):
        return max(1, min(share, _MOST_SERIES_ON_SLOW_ENGINES))
    if workers == 1 and settings.execution.deadline is None:
        return most
    return max(1, min(most, max(share, _FEWEST_POINTS * source.series_count // max(source.point_count, 1))))


@dataclass(frozen=True)
class Trim:
    """What `output.tables` leaves out."""

    dropped: frozenset[str] = frozenset()
    fitted_tail: int | None = None  # rows of `fitted` kept per series

    @classmethod
    def of(cls, settings: Settings, point_count: int) -> Self:
        """The trim for a published run of this size."""
        wanted = settings.output.tables
        if isinstance(wanted, list):
            return cls(frozenset(get_args(OptionalTable)) - set(wanted))
        is_large = wanted == "auto" and point_count > LARGE_RUN_POINTS
        return cls(fitted_tail=max(48, 3 * settings.longest_horizon) if is_large else None)

    def __call__(self, tables: Tables) -> Tables:
        kept = {name: table for name, table in tables.items() if name not in self.dropped}
        if self.fitted_tail:
            kept["fitted"] = _tails(kept["fitted"], self.fitted_tail)
        return kept

    def stored_bytes(self, settings: Settings, source: Source) -> int:
        """About how much room the run takes."""
        copies_of_forecasts = 2 if settings.track_record.enabled else 1
        members = _MEMBERS_OF_AN_AVERAGE if settings.model.chosen_method == "average" else 1
        sizes = _BYTES_PER_SERIES | {name: members * size for name, size in _BYTES_PER_MEMBER.items()}
        each = copies_of_forecasts * settings.horizon * 8 * (1 + 2 * len(settings.levels))
        each += sum(size for name, size in sizes.items() if name not in self.dropped)
        fitted_rows = min(source.point_count, (self.fitted_tail or source.point_count) * source.series_count)
        return each * source.series_count + ("fitted" not in self.dropped) * _BYTES_PER_FITTED_ROW * fitted_rows


def _tails(table: pa.Table, length: int) -> pa.Table:
    """The last rows of each series: those whose row `length` further on is not the same series'."""
    ids = table["unique_id"]
    if len(ids) <= length:
        return table
    is_recent = pc.not_equal(ids[:-length], ids[length:])
    return table.filter(pa.chunked_array([*is_recent.chunks, pa.repeat(True, length)]))
