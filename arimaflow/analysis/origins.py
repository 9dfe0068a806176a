"""The origins of a backtest, and a panel as it stood at one of them."""

from dataclasses import dataclass, replace

import numpy as np

from arimaflow.analysis.baselines import known_lengths
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Ints, offsets_of, ranges
from arimaflow.data.settings import Settings
from arimaflow.data.staleness import STALE_PROBLEM, stale_after


@dataclass(frozen=True)
class Origin:
    """A number of periods before the end: the one that all series share, or else each one's own."""

    back: int
    shared_end: int | None
    stale_after: int

    def cut(self, panel: Panel) -> Panel:
        """The same series without what came later. Which of them have ended is judged anew."""
        origins = (panel.origins if self.shared_end is None else self.shared_end) - self.back
        spans = np.where(panel.lengths > 0, np.maximum(origins - panel.starts + 1, 0), 0)
        past = panel.take(np.arange(len(panel)), np.minimum(spans, panel.lengths))
        present = known_lengths(past, past.values if past.excluded is None else np.where(past.excluded, 0, past.values))
        is_stale = (spans - present > self.stale_after) & (self.shared_end is not None)
        problems = np.where(panel.problems == STALE_PROBLEM, "", panel.problems)
        problems[is_stale & (problems == "")] = STALE_PROBLEM
        problems[present == 0] = "it has no values up to the origin"
        past = replace(past, problems=problems, flags=np.full(len(panel), "", object))
        return _resized(past, np.where(is_stale, present, spans))


def origins_of(sample: Panel, settings: Settings) -> list[Origin]:
    """The origins that `backtest` asks for, oldest first."""
    ends = sample.origins[sample.lengths > 0]
    shared_end = int(ends.max()) if settings.origin != "series" and ends.size else None
    step = settings.horizon if settings.backtest.step == "auto" else settings.backtest.step
    patience = stale_after(sample.calendar, settings.input.stale_after)
    return [
        Origin(settings.horizon + step * n, shared_end, patience) for n in reversed(range(settings.backtest.origins))
    ]


def _resized(panel: Panel, lengths: Ints) -> Panel:
    """Each series cut to a length, or padded to it with unknown periods."""
    if np.array_equal(lengths, panel.lengths):
        return panel
    panel = panel.take(np.arange(len(panel)), np.minimum(lengths, panel.lengths))

    def padded(array: np.ndarray, filler: float, reach: int = 0) -> np.ndarray:
        offsets = offsets_of(lengths + reach)
        result = np.full((*array.shape[:-1], offsets[-1]), filler, array.dtype)
        result[..., ranges(offsets[:-1], panel.lengths + reach)] = array
        return result

    regressors = panel.regressors
    return replace(
        panel,
        values=padded(panel.values, np.nan),
        offsets=offsets_of(lengths),
        excluded=None if panel.excluded is None else padded(panel.excluded, False),
        regressors=regressors and replace(regressors, values=padded(regressors.values, np.nan, regressors.reach)),
    )
