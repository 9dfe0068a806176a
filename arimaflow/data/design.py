"""The columns of a regression with ARIMA errors."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.ragged import Flags, Floats, Ints


class Columns(NamedTuple):
    """A batch's regressors over history and future, with no NaN. Each series' own come first, then the calendar's.

    Holidays and Fourier terms depend on the date alone, so they are stored once for the batch.
    """

    own: Floats  # (columns, rows)
    own_starts: Ints  # the row of each series' first period
    shared: Floats
    shared_starts: Ints
    active: Flags  # (series, all columns): which of them each series uses

    def matrix(self, series: int, periods: int) -> Floats:
        """The columns that one series uses, as (periods, columns)."""
        own, shared = self.own_starts[series], self.shared_starts[series]
        parts = [
            block[:, first : first + periods]
            for block, first in ((self.own, own), (self.shared, shared))
            if block.shape[0]
        ]
        return np.vstack([np.empty((0, periods)), *parts])[self.active[series]].T
