"""Peaks and dips that come on the same date every year, which are too sharp for Fourier terms."""

import numpy as np

from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.kernels.compiler import kernel
from arimaflow.kernels.outliers import median_around, robust_scale

DATES = 12 * 31
STANDS_OUT = 3.0  # standard deviations
FALSE_DATES = 0.2  # how many dates of a series may be expected to pass by chance


@kernel
def find_anniversaries(
    values: Floats, known: Flags, firsts: Ints, lengths: Ints, dates: Ints, starts: Ints, work: Floats, out: Floats
) -> None:
    """out[row, date] = the mean jump of a date that stood out, to the same side, every time that it was seen.

    A jump is measured from the same weekday of nearby weeks. If a share p of all days stands out to one side, a date
    does so n times running with probability pⁿ, so a series with many promotions needs more years to show one.
    """
    for row in range(firsts.size):
        n, effect = lengths[row], out[row]
        if not n:
            continue
        y, seen, date = values[firsts[row] : firsts[row] + n], known[firsts[row] :], dates[starts[row] :]
        jumps, sightings, votes = work[0, :n], work[1, :DATES], work[2, :DATES]
        for t in range(n):
            jumps[t] = y[t] - median_around(y, t, 7)
        limit, high, low = STANDS_OUT * robust_scale(jumps, -1), 0.0, 0.0
        for day in range(DATES):
            sightings[day] = votes[day] = 0.0
        for t in range(n):
            if seen[t]:
                vote = np.sign(jumps[t]) if abs(jumps[t]) > limit + 1e-9 * abs(y[t]) else 0.0
                sightings[date[t]] += 1.0
                votes[date[t]] += vote
                effect[date[t]] += jumps[t]
                high, low = high + max(vote, 0.0) / n, low + max(-vote, 0.0) / n
        for day in range(DATES):
            by_chance = (high if votes[day] > 0.0 else low) ** sightings[day]
            recurs = abs(votes[day]) == sightings[day] > 1.0 and DATES * by_chance < FALSE_DATES
            effect[day] = effect[day] / sightings[day] if recurs else 0.0
