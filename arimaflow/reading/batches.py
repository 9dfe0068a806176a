"""Panels kept until a worker asks for them: in memory, or as Arrow files in the scratch folder."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from arimaflow.data.calendar import Calendar
from arimaflow.data.panel import Panel, Regressors
from arimaflow.data.ragged import offsets_of
from arimaflow.reading.scratch import read_batch, write_batches


@dataclass(frozen=True)
class SpilledPanel:
    """A panel in a file with a row per series. It is small, so it can be sent to a worker."""

    url: str
    calendar: Calendar
    regressors: Regressors | None  # without values

    def load(self) -> Panel:
        columns = read_batch(self.url, 0)

        def flat(name: str) -> np.ndarray:
            return columns[name].flatten().to_numpy(zero_copy_only=False, writable=True)

        regressors = self.regressors
        if regressors:
            regressors = replace(regressors, values=np.stack([flat(f"x{n}") for n in range(len(regressors.names))]))
        return Panel(
            keys=pa.Table.from_struct_array(columns["keys"]),
            values=flat("values"),
            offsets=offsets_of(columns["values"].value_lengths().to_numpy()),
            starts=columns["starts"].to_numpy().copy(),
            calendar=self.calendar,
            problems=columns["problems"].to_numpy(zero_copy_only=False),
            flags=columns["flags"].to_numpy(zero_copy_only=False),
            excluded=flat("excluded") if "excluded" in columns.schema.names else None,
            regressors=regressors,
        )


KeptPanel = Panel | SpilledPanel


@dataclass(frozen=True)
class Batch:
    """Some series that are neighbours in order of `unique_id`."""

    size: int
    first_id: str
    kept: KeptPanel
    skip: int  # series of the panel before the batch's first

    def __reduce__(self) -> tuple[type, tuple]:
        """Sent to another process, a batch in memory takes only its own series along."""
        kept, skip = (self.load(), 0) if isinstance(self.kept, Panel) else (self.kept, self.skip)
        return Batch, (self.size, self.first_id, kept, skip)

    def load(self) -> Panel:
        """The batch's series."""
        panel = loaded(self.kept)
        return panel if self.size == len(panel) else panel.take(np.arange(self.skip, self.skip + self.size))


def loaded(kept: KeptPanel) -> Panel:
    """A kept panel in memory."""
    return kept if isinstance(kept, Panel) else kept.load()


def digest(kept: KeptPanel) -> int:
    """The sum of a hash of each series, which is the same however they are split into panels."""
    panel, total = loaded(kept), 0
    regressors, offsets = panel.regressors, panel.offsets.tolist()
    facts = zip(panel.keys["unique_id"].to_pylist(), panel.starts.tolist(), panel.problems, strict=True)
    for row, fact in enumerate(facts):
        first, stop = offsets[row : row + 2]
        own = hashlib.sha256(repr(fact).encode() + panel.values[first:stop].tobytes())
        if panel.excluded is not None:
            own.update(panel.excluded[first:stop].tobytes())
        if regressors:
            columns = regressors.values[:, first + row * regressors.reach : stop + (row + 1) * regressors.reach]
            own.update(repr(regressors.names).encode() + columns.tobytes())
        total += int.from_bytes(own.digest())
    return total


def spill(panel: Panel, url: str) -> SpilledPanel:
    """Write a panel to a path or URL."""
    columns = {
        "keys": panel.keys.to_struct_array().combine_chunks(),
        "values": pa.LargeListArray.from_arrays(panel.offsets, panel.values),
        "starts": panel.starts,
        "problems": pa.array(panel.problems, pa.string()),
        "flags": pa.array(panel.flags, pa.string()),
    }
    if panel.excluded is not None:
        columns["excluded"] = pa.LargeListArray.from_arrays(panel.offsets, panel.excluded)
    regressors = panel.regressors
    if regressors:
        offsets = offsets_of(panel.lengths + regressors.reach)
        columns |= {f"x{n}": pa.LargeListArray.from_arrays(offsets, row) for n, row in enumerate(regressors.values)}
        regressors = replace(regressors, values=np.zeros(0))
    write_batches(url, [pa.record_batch(columns)], "lz4")
    return SpilledPanel(url, panel.calendar, regressors)


def join_panels(panels: list[Panel]) -> Panel:
    """Panels of one source, one after another."""
    first = panels[0]

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(panel, field) for panel in panels])

    values = [panel.regressors.values for panel in panels if panel.regressors]
    return replace(
        first,
        keys=pa.concat_tables(panel.keys for panel in panels).combine_chunks(),
        offsets=offsets_of(joined("lengths")),
        excluded=None if first.excluded is None else joined("excluded"),
        regressors=first.regressors and replace(first.regressors, values=np.concatenate(values, axis=1)),
        values=joined("values"),
        starts=joined("starts"),
        problems=joined("problems"),
        flags=joined("flags"),
    )
