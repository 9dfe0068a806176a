"""The `state` table: what tomorrow's run needs to know of each series."""

import numpy as np
import pyarrow as pa

from arimaflow.data.ragged import owners, ranges
from arimaflow.stages import fingerprints
from arimaflow.stages.arrays import labels, lists, matrix_as_lists
from arimaflow.stages.difference import Differenced
from arimaflow.stages.memory import MARK_EVERY, RESTATABLE, SCALARS, first_mark
from arimaflow.stages.projection import Projection

WATCHED_STEPS = 7  # of the forecast, kept to see tomorrow whether the errors drift


def state_table(projection: Projection, stage: Differenced) -> pa.Table:
    """One row for each modelled series."""
    prepared, members = projection.prepared, projection.members
    source, rows, memory = prepared.selection.source, prepared.selection.rows, prepared.memory
    starts, origins, hashes = source.starts[rows], source.origins[rows], fingerprints.Fingerprints(source)
    marks = (first_mark(origins - RESTATABLE) - first_mark(starts) + 1).clip(1)
    of_mark = owners(marks)
    mark_hashes = hashes.between(
        rows[of_mark], ranges(first_mark(starts), marks) * MARK_EVERY, origins[of_mark] + 1 - RESTATABLE
    )

    active = prepared.design.columns.active
    used, counts = active[members.series], active.sum(axis=1)
    stored = {name: getattr(members, name) for name in SCALARS} | {
        "order": matrix_as_lists(members.order),
        "coefficients": matrix_as_lists(members.coefficients),
        "coefficient_errors": matrix_as_lists(members.coefficient_errors),
        "slopes": lists(members.slopes[used], counts[members.series]),
        "slope_errors": lists(members.slope_errors[:, :-1][used], counts[members.series]),
    }
    return pa.table(
        {
            "unique_id": prepared.panel.keys["unique_id"],
            "settings": labels([fingerprints.of_settings(source, prepared.plan)], np.zeros(rows.size, np.int64)),
            "settled": projection.notes.status == 0,
            "start": starts,
            "origin": origins,
            "digest": hashes.whole[rows],
            "marks": lists(mark_hashes, marks),
            "nights": memory.nights,
            "drift": memory.drift,
            "expected": matrix_as_lists(projection.mean[:, :WATCHED_STEPS]),
            "spread": matrix_as_lists(projection.deviation[:, :WATCHED_STEPS]),
            "d": stage.d,
            "D": stage.seasonal_d,
            "columns": lists(labels(prepared.design.names, np.nonzero(active)[1]), counts),
            "pilot": lists(prepared.design.slopes[active], counts),
            "members": lists(
                pa.StructArray.from_arrays(list(stored.values()), list(stored)), np.diff(projection.member_offsets)
            ),
        }
    )
