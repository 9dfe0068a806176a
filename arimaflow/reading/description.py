"""How the input was read: for a person to check, for a config to pin, and for the manifest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from arimaflow.data.panel import Panel
from arimaflow.data.settings import Settings
from arimaflow.data.staleness import stale_after
from arimaflow.reading.census import Census
from arimaflow.reading.layout import Layout
from arimaflow.reading.table import RawTable, listed
from arimaflow.reading.timeline import Timeline

_SERIES_SHOWN = 3
_REPAIRS_SHOWN = 20
_ENDING_TOGETHER = 0.8
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Reading:
    """Every decision that reading took."""

    settings: Settings
    table: RawTable
    layout: Layout
    timeline: Timeline
    decimal: str | None
    census: Census
    repairs: pa.Table
    first_panel: Callable[[], Panel]

    def pinned(self) -> dict[str, Any]:
        """Settings under which another file of this kind is read the same way, or refused."""
        chosen = self.settings.input.model_dump(mode="json", exclude_defaults=True, exclude={"sql"})
        pinned: dict[str, Any] = {"input": chosen | self._decisions()}
        if self.settings.origin != "series":
            return pinned | self.settings.model_dump(mode="json", include={"origin"})
        return pinned | {"origin": "latest"} if self._series_end_together() else pinned

    def to_dict(self) -> dict[str, Any]:
        """The decisions and counts, with no secrets."""
        census, (positions, _) = self.census, self.census.period_rows()
        first, last = [self.timeline.calendar.name(p) for p in positions[[0, -1]]] if positions.size else [None, None]
        counts = {"series": census.series, "values": census.values, "periods": census.points}
        return {"source": self.table.name, **self._decisions(), **counts, "first": first, "last": last}

    def describe(self) -> str:
        """Lines of a label and a fact."""
        layout, census, facts = self.layout, self.census, self.to_dict()
        used = {*layout.used, self.table.file_column}
        date_format = facts.get("date_format", "")
        lines = {
            "Source": self.table.name,
            "Sheet": facts.get("sheet"),
            "Encoding": facts.get("encoding"),
            "Separator": "separator" in facts and repr(facts["separator"]),
            "Layout": layout.kind,
            "Id": listed(layout.ids) or ("the headers" if layout.kind == "wide" else "none: one series"),
            "Time": listed(layout.time) or ("the headers" if layout.periods else "none: the rows are numbered"),
            "Value": listed(layout.values, 6),
            "Regressors": listed(self.settings.regressor_columns),
            "Ignored": listed([name for name in self.table.columns if name not in used]),
            "Date format": f"{date_format} ({_ORDERS[date_format]})" if date_format in _ORDERS else date_format,
            "Decimal mark": self.decimal and repr(self.decimal),
            "Frequency": facts.get("frequency", "integer time"),
            "Time zone": self.timeline.calendar.zone,
            "Series": f"{census.series:,}",
            "Values": f"{census.values:,} in {census.points:,} periods, from {facts['first']} to {facts['last']}",
            "Flagged": ", ".join(f"{count:,} {flag}" for flag, count in census.flags.items()),
            "To skip": "\n".join(
                f"{census.problems[kind]:,}, such as {series!r}: {problem}"
                for kind, (series, problem) in census.examples.items()
            ),
            "First series": "\n".join(self._first_series()),
            "Repairs": "\n".join(self._repair_lines()) or "none",
        }
        return "\n".join(f"{label:<14}" + text.replace("\n", "\n" + " " * 14) for label, text in lines.items() if text)

    def _decisions(self) -> dict[str, Any]:
        layout, calendar = self.layout, self.timeline.calendar
        decisions: dict[str, Any] = {"layout": layout.kind, "id": _one_or_list(layout.ids)}
        if layout.time or not layout.periods:
            decisions["time"] = _one_or_list(layout.time)
        if layout.kind == "long":  # the other layouts may gain columns
            decisions["value"] = layout.values[0]
        from_text = self.timeline.date_format != "auto"
        optional = {
            "date_format": from_text and self.timeline.date_format,
            "frequency": calendar.frequency,
            "timezone": from_text and "/" in (calendar.zone or "") and calendar.zone,
            "decimal": self.decimal,
        }
        return decisions | {key: value for key, value in optional.items() if value} | self.table.facts

    def _series_end_together(self) -> bool:
        lasts, calendar = self.census.last_positions, self.timeline.calendar
        slack = min(stale_after(calendar, self.settings.input.stale_after), 3) if calendar.frequency else 0
        latest = max(lasts, default=0)
        together = sum(count for last, count in lasts.items() if latest - last <= slack)
        return bool(lasts) and (self.settings.input.missing == "zero" or together >= _ENDING_TOGETHER * lasts.total())

    def _first_series(self) -> list[str]:
        panel = self.first_panel()
        lines = []
        for row in np.flatnonzero(panel.lengths)[:_SERIES_SHOWN]:
            values = panel.values[panel.offsets[row] : panel.offsets[row + 1]]
            ends = np.flatnonzero(~np.isnan(values))[[0, -1]]
            shown = (f"{panel.calendar.name(panel.starts[row] + end)} = {values[end]:.12g}" for end in ends)
            lines.append(f"{panel.keys['unique_id'][row].as_py()!r}: {' ... '.join(shown)}")
        return lines

    def _repair_lines(self) -> list[str]:
        ordered = self.repairs.group_by("what", use_threads=False)
        kinds = ordered.aggregate([("count", "sum"), ("where", "first"), ("unique_id", "first")]).to_pylist()
        return [
            f"{kind['count_sum']:,} {kind['what']} ("
            + (f"first in {kind['unique_id_first']!r}, " if kind["unique_id_first"] is not None else "")
            + f"{kind['where_first']})"
            for kind in kinds[:_REPAIRS_SHOWN]
        ]


def _one_or_list(names: tuple[str, ...]) -> str | list[str]:
    return names[0] if len(names) == 1 and names[0] != "auto" else list(names)
