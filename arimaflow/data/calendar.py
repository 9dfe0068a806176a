"""Positions on a regular grid of time, and the times that they stand for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from arimaflow.data.ragged import Ints


@dataclass(frozen=True)
class Calendar:
    """A grid on which position n + 1 is one period after position n, by the wall clock.

    A position depends on the date and the frequency alone, not on the data's range, so it means the same every night.
    """

    frequency: str | None = None  # a pandas alias; None for integer time

    @property
    def seasons(self) -> tuple[float, ...]:
        """The seasons that this frequency suggests, in periods, shortest first: (7, 365.25) for days. May be empty."""
        return ()

    def times(self, positions: Ints) -> pa.Array:
        """The `ds` of each position, in the input's type, anchor and time zone."""
        return pa.array(positions)

    def future(self, origins: Ints, horizon: int) -> tuple[Ints, pa.Array]:
        """The next `horizon` instants after each origin: how many positions ahead each lies, and its `ds`.

        The first is (origins, horizon) and counts 1, 2, 3, except that a clock change skips or repeats a position.
        The second is flat, origin by origin.
        """
        ahead = np.broadcast_to(np.arange(1, horizon + 1), (origins.size, horizon))
        return ahead, self.times((origins[:, None] + ahead).ravel())

    def reach(self, horizon: int) -> int:
        """The most positions that `horizon` instants can span."""
        return horizon

    def positions_of_days(self, days: np.ndarray) -> tuple[Ints, Ints]:
        """For each datetime64[D], the first position whose period overlaps that day, and one past the last."""
        raise TypeError("integer time has no days")
