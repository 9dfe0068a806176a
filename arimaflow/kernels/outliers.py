"""One-off spikes and level shifts: the additive outliers and level shifts of Chen and Liu (1993), found by medians.

A jump counts only if it stands out both from the seasonal pattern and in the raw series, and does not recur a season
earlier or later.
"""

import numpy as np

from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.seasonality import moving_trend

SPIKE = 5.0  # standard deviations
LAST_SPIKE = 10.0  # the newest value may as well be the start of a new level
SHIFT = 5.0
SETTLED = 3  # the fewest periods at a new level that make it one
NEARBY = 12
SHORTEST = 16
ROUNDING = 1e-9  # of the series' size


@inner
def median_around(x: Floats, t: int, gap: int) -> float:
    """The median of the four nearest other points `gap` apart, or of as many as there are."""
    before, after = t // gap, (x.size - 1 - t) // gap
    count = min(before + after, 4)
    first = min(before, max(2, count - after))
    total, low, high = 0.0, np.inf, -np.inf
    for k in range(-first, count - first + 1):
        if k:
            value = x[t + k * gap]
            total, low, high = total + value, min(low, value), max(high, value)
    return (total - low - high) / (count - 2) if count > 2 else total / max(count, 1)


@inner
def robust_scale(x: Floats, skip: int) -> float:
    """The root mean square with values capped at three times itself (Huber's proposal 2), leaving one point out."""
    scale = 0.0
    for t in range(x.size):
        scale += (abs(x[t]) if t != skip else 0.0) / x.size
    for _ in range(8):
        total = 0.0
        for t in range(x.size):
            total += min(abs(x[t]), 3.0 * scale) ** 2 if t != skip else 0.0
        scale = np.sqrt(total / (x.size - 1))
    return scale


@inner
def _stands_out(jumps: Floats, raw: Floats, t: int, limit: float, scale: float, seasons: Floats) -> bool:
    if abs(jumps[t]) <= limit * scale or raw[t] / jumps[t] < 0.5:
        return False
    if seasons.size and t < seasons[0] - 1 and t + seasons[0] > raw.size:  # seen once, so it may well be seasonal
        return False
    first = max(t - NEARBY, 0)
    if abs(jumps[t]) <= 0.8 * limit * robust_scale(jumps[first : t + NEARBY + 1], t - first):
        return False
    for season in seasons:
        slack = 0 if season == int(season) else 1
        for direction in (-1, 1):
            centre = t + direction * int(season + 0.5)
            for other in range(max(centre - slack, 0), min(centre + slack + 1, raw.size)):
                if raw[other] / raw[t] > 0.5:
                    return False
    return True


@inner
def _without_season(y: Floats, season: int, scratch: Floats, out: Floats) -> None:
    """Take out the median of the same phase in neighbouring cycles, which one odd value cannot move far."""
    is_seasonal = season > 1 and y.size >= 2 * season
    if is_seasonal:
        moving_trend(y, season, scratch)
        for t in range(y.size):
            scratch[t] = y[t] - scratch[t]
    for t in range(y.size):
        out[t] = y[t] - (median_around(scratch, t, season) if is_seasonal else 0.0)


@inner
def _find_spikes(y: Floats, x: Floats, known: Flags, seasons: Floats, work: Floats, out: Floats) -> None:
    n = y.size
    jumps, raw = work[0, :n], work[1, :n]
    for t in range(n):
        jumps[t], raw[t] = x[t] - median_around(x, t, 1), y[t] - median_around(y, t, 1)
    scale = max(robust_scale(jumps, -1), ROUNDING)
    for t in range(n):
        if known[t] and _stands_out(jumps, raw, t, LAST_SPIKE if t == n - 1 else SPIKE, scale, seasons):
            rise = (x[t] - x[t - 1 if t else 1]) / jumps[t]
            fall = (x[t] - x[t + 1 if t < n - 1 else n - 2]) / jumps[t]
            if t == 0 or t == n - 1:  # with one side to go by, a steep trend looks like a jump
                inward = 1 if t == 0 else -1
                if abs(x[t] - x[t + inward]) < abs(x[t + inward] - x[t + 4 * inward]):
                    continue
            pair = 1 < t < n - 2 and max(rise, fall) > 0.5  # two odd values in a row, well inside the series
            if min(rise, fall) > 0.5 or pair and min((x[t] - x[t - 2]) / jumps[t], (x[t] - x[t + 2]) / jumps[t]) > 0.5:
                out[t] = jumps[t]


@inner
def _lasting_size(x: Floats, t: int, jump: float, slope: float, span: int) -> float:
    """The size of the jump at t from the points around it, or 0 unless it holds over every span up to this one."""
    size = total = 0.0
    for k in range(span):
        across = x[t + k] - x[t - 1 - k] - (2 * k + 1) * slope
        total += across
        if not 0.6 < (across if k < SETTLED else total / (k + 1)) / jump < 1.6:
            return 0.0
        size += across / SETTLED if k < SETTLED else 0.0
    return size


@inner
def _find_shifts(y: Floats, x: Floats, settled: int, seasons: Floats, work: Floats, out: Floats) -> None:
    """`out` gets how far each point lies from the latest level."""
    n = y.size
    jumps, raw = work[0, :n], work[1, :n]
    slope = (x[n - 1] - x[0]) / (n - 1)
    for _ in range(2):  # the second time without the jumps themselves
        jumps[0] = raw[0] = 0.0
        for t in range(1, n):
            jumps[t], raw[t] = x[t] - x[t - 1] - slope, y[t] - y[t - 1] - slope
        scale, total = max(robust_scale(jumps, -1), ROUNDING), 0.0
        for t in range(1, n):
            total += jumps[t] if abs(jumps[t]) < SHIFT * scale else 0.0
        slope += total / (n - 1)
    offset = 0.0
    for t in range(n - 1, -1, -1):
        out[t] = offset
        if settled <= t <= n - settled and _stands_out(jumps, raw, t, SHIFT, scale, seasons):
            offset -= _lasting_size(x, t, jumps[t], slope, min(max(settled, NEARBY), t, n - t))


@kernel
def find_outliers(
    values: Floats,
    known: Flags,
    firsts: Ints,
    lengths: Ints,
    season: int,
    seasons: Floats,
    settled: int,
    work: Floats,
    spikes: Floats,
    shifts: Floats,
) -> None:
    """Write what to subtract from each value to remove the spikes, and to bring the past to the present level."""
    for row in range(firsts.size):
        first, n = firsts[row], lengths[row]
        if n < SHORTEST:
            continue
        y, x, size = work[2, :n], work[3, :n], 0.0
        for t in range(n):
            size += abs(values[first + t]) / n
        for t in range(n):
            y[t] = values[first + t] / size
        _without_season(y, season, work[0, :n], x)
        spike, shift = spikes[first : first + n], shifts[first : first + n]
        _find_spikes(y, x, known[first : first + n], seasons, work, spike)
        for t in range(n):
            y[t] -= spike[t]
            x[t] -= spike[t]
        _find_shifts(y, x, settled, seasons, work, shift)
        for t in range(n):
            spike[t] *= size
            shift[t] *= size
