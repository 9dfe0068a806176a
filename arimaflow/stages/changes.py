"""How much a series usually changes: the scale of MASE and RMSSE."""

import numpy as np

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Floats, Ints, count_rows, mean_rows, ranges, root_mean_square_rows


def typical_changes(panel: Panel, season: int) -> tuple[Floats, Floats]:
    """Each series' mean absolute and root mean square change over a season; over one period if it has no such pair."""
    changes = changes_over(season, panel.known_values, panel.offsets)
    unpaired = np.repeat(count_rows(np.isfinite(changes), panel.offsets) == 0, panel.lengths)
    if unpaired.any():
        changes[unpaired] = changes_over(1, panel.known_values, panel.offsets)[unpaired]
    return mean_rows(changes, panel.offsets), root_mean_square_rows(changes, panel.offsets)


def changes_over(lag: int, values: Floats, offsets: Ints) -> Floats:
    """How far each value lies from the one `lag` periods before it; NaN where there is none."""
    changes = np.abs(values - np.roll(values, lag))
    changes[ranges(offsets[:-1], np.minimum(np.diff(offsets), lag))] = np.nan
    return changes
