"""How much a series usually changes: the scale of MASE and RMSSE."""

import numpy as np

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Floats, count_rows, mean_rows, ranges, root_mean_square_rows


def typical_changes(panel: Panel, season: int) -> tuple[Floats, Floats]:
    """Each series' mean absolute and root mean square change over a season; over one period if it has no such pair."""
    changes = _changes(panel, season)
    unpaired = count_rows(np.isfinite(changes), panel.offsets) == 0
    if unpaired.any():
        changes = np.where(np.repeat(unpaired, panel.lengths), _changes(panel, 1), changes)
    return mean_rows(changes, panel.offsets), root_mean_square_rows(changes, panel.offsets)


def _changes(panel: Panel, lag: int) -> Floats:
    changes = np.abs(panel.known_values - np.roll(panel.known_values, lag))
    changes[ranges(panel.offsets[:-1], np.minimum(panel.lengths, lag))] = np.nan
    return changes
