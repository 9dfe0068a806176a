"""Classical decomposition with a seasonal pattern that may change, tuned by leaving each cycle out in turn."""

from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.unit_roots import dot

MEMORIES = (1.0, 0.85, 0.6, 0.3)  # the weight of one cycle beside the next nearer one
SMOOTH_FROM = 30  # periods in a season from which neighbouring phases may be pooled
LEAST_FACTOR = 0.02


@inner
def moving_trend(y: Floats, season: int, out: Floats) -> None:
    """The centred moving average over one season, continued in a straight line at both ends."""
    n, half, total = y.size, season // 2, 0.0
    for t in range(2 * half):
        total += y[t]
    for t in range(half, n - half):
        total += y[t + half]
        out[t] = (total - (0.0 if season % 2 else 0.5 * (y[t - half] + y[t + half]))) / season
        total -= y[t - half]
    last = n - 1 - half
    span = min(season, last - half)
    early, late = (out[half + span] - out[half]) / max(span, 1), (out[last] - out[last - span]) / max(span, 1)
    for k in range(1, half + 1):
        out[half - k], out[last + k] = out[half] - k * early, out[last] + k * late


@inner
def _cycle_means(x: Floats, season: int, memory: float, own_weight: float, work: Floats, out: Floats) -> float:
    """The weighted mean of each phase over the cycles. Returns the mean share of a point in its own estimate."""
    n, before, weights, after, later_weights, share = x.size, work[0], work[1], work[2], work[3], 0.0
    for t in range(season):
        before[t] = weights[t] = after[n - 1 - t] = later_weights[n - 1 - t] = 0.0
    for t in range(season, n):
        before[t], weights[t] = memory * (before[t - season] + x[t - season]), memory * (weights[t - season] + 1.0)
        back = n - 1 - t
        after[back] = memory * (after[back + season] + x[back + season])
        later_weights[back] = memory * (later_weights[back + season] + 1.0)
    for t in range(n):
        inverse = 1.0 / max(weights[t] + later_weights[t] + own_weight, 1e-9)
        out[t] = (before[t] + after[t] + own_weight * x[t]) * inverse
        share += own_weight * inverse
    return share / n


@inner
def _smooth(pattern: Floats, season: int, gap: int, scratch: Floats) -> None:
    """One (1/4, 1/2, 1/4) pass with taps `gap` apart. Past either end, the same phase a season away stands in."""
    n = pattern.size
    for t in range(n):
        scratch[t] = pattern[t]
    for t in range(n):
        left = t - gap if t >= gap else t - gap + season
        right = t + gap if t + gap < n else t + gap - season
        pattern[t] = 0.5 * scratch[t] + 0.25 * (scratch[left] + scratch[right])


@inner
def _tune(x: Floats, season: int, work: Floats) -> tuple[float, int, float, float]:
    """The memory, smoothing passes and shrinkage that best predict each point from the other cycles, and their R²."""
    n, pattern = x.size, work[4, : x.size]
    best = (1.0, 0, 0.0, 0.0)
    total = dot(x, x, n)
    for memory in MEMORIES:
        _cycle_means(x, season, memory, 0.0, work, pattern)
        passes = 0
        while True:
            agreement, power = dot(x, pattern, n), dot(pattern, pattern, n)
            shrinkage = min(agreement / power, 1.0) if agreement > 0.0 else 0.0
            explained = shrinkage * (2.0 * agreement - shrinkage * power) / total
            if explained > best[3] + 1e-9:
                best = (memory, passes, shrinkage, explained)
            if season < SMOOTH_FROM or 16 << passes > season:
                break
            _smooth(pattern, season, 1 << passes, work[0])
            passes += 1
    return best


@kernel
def decompose(
    values: Floats,
    firsts: Ints,
    lengths: Ints,
    season: int,
    multiplicative: Flags,
    work: Floats,
    offsets: Ints,
    patterns: Floats,
    out: Floats,
) -> None:
    """Write each row's pattern, repeated to the end of its stretch of `patterns`: y = trend (1 + s), or trend + s.

    out[row] = the seasonal strength, which is the share of the detrended variance that other cycles predict (after
    Wang, Smith and Hyndman 2006), and the share of each value in its own pattern. Rows under two cycles get none.
    """
    for row in range(firsts.size):
        n = lengths[row]
        if n < 2 * season:
            continue
        y, x, pattern = values[firsts[row] : firsts[row] + n], work[5, :n], patterns[offsets[row] : offsets[row + 1]]
        moving_trend(y, season, x)
        size = 0.0
        for t in range(n):
            size += abs(y[t]) / n
        for t in range(n):
            x[t] = (y[t] - x[t]) / (max(x[t], 0.25 * y[t], 0.01 * size) if multiplicative[row] else size)
        if not dot(x, x, n) > 1e-20 * n:
            continue
        memory, passes, shrinkage, out[row, 0] = _tune(x, season, work)
        share = _cycle_means(x, season, memory, 1.0, work, pattern[:n])
        for turn in range(passes):
            _smooth(pattern[:n], season, 1 << turn, work[0])
        shrinkage /= shrinkage + (1.0 - shrinkage) * (1.0 - share)  # one more cycle is in the estimate now
        out[row, 1] = shrinkage * share / (1 << passes)
        for t in range(n):
            pattern[t] *= shrinkage * (1.0 if multiplicative[row] else size)
            if multiplicative[row]:
                pattern[t] = max(pattern[t], LEAST_FACTOR - 1.0)
        for t in range(n, pattern.size):
            pattern[t] = pattern[t - season]


@kernel
def fill_gaps(values: Floats, known: Flags, offsets: Ints, season: int) -> None:
    """Guess each gap in place: a straight line, bent as the nearest whole season before or after it was."""
    for row in range(offsets.size - 1):
        y, seen = values[offsets[row] : offsets[row + 1]], known[offsets[row] : offsets[row + 1]]
        left = 0
        for right in range(1, y.size):
            if not seen[right]:
                y[right] = y[left]
                continue
            width = right - left
            shift = -season * ((width + season - 1) // season) if width > 1 and season > 1 else 0
            if left + shift < 0:  # later seasons are not filled yet, so only a fully known one will do
                shift = -shift if right - shift < y.size else 0
                for t in range(left + shift, right + shift + 1):
                    shift = shift if seen[t] else 0
            for t in range(left + 1, right):
                along = (t - left) / width
                bend = y[t + shift] - (1.0 - along) * y[left + shift] - along * y[right + shift] if shift else 0.0
                y[t] = (1.0 - along) * y[left] + along * y[right] + bend
            left = right
