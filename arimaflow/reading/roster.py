"""What reading has to say about each series of a block."""

import numpy as np
import pyarrow as pa

from arimaflow.data.calendar import Calendar
from arimaflow.data.ragged import Flags, Ints
from arimaflow.reading.repairs import Repairs


class Roster:
    """The ids of a block, with the problem and the flags of each."""

    def __init__(self, ids: pa.Array, calendar: Calendar, repairs: Repairs) -> None:
        self.ids, self.calendar, self.repairs = ids, calendar, repairs
        self.problems = np.full(len(ids), "", object)
        self.flags = np.full(len(ids), "", object)

    def __len__(self) -> int:
        return len(self.ids)

    def skip(self, chosen: Flags, problem: str) -> None:
        """A series keeps the first problem that it is given."""
        self.problems[chosen & (self.problems == "")] = problem

    def flag(self, chosen: Flags, flag: str) -> None:
        """Add a remark."""
        self.flags[chosen] = np.where(self.flags[chosen] == "", flag, self.flags[chosen] + f",{flag}")

    def note(self, what: str, series: Ints, positions: Ints) -> dict[int, str]:
        """Record a repair at these series and positions, both sorted. Gives the first period of each series."""
        if not series.size:
            return {}
        rows, firsts, counts = np.unique(series, return_index=True, return_counts=True)
        periods, which = np.unique(positions[firsts], return_inverse=True)
        names = pa.array([self.calendar.name(period) for period in periods]).take(which)
        self.repairs.add_for_series(self.ids.take(rows), what, names, pa.array(counts))
        return dict(zip(rows.tolist(), names.to_pylist(), strict=True))
