"""What every engine does."""

from importlib import import_module
from typing import Protocol, cast

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members
from arimaflow.data.ragged import Floats, Ints


class Engine(Protocol):
    """A module with these two functions. A series that it cannot handle yields NaN, never an exception."""

    def fit(self, histories: Histories, columns: Columns, candidates: Candidates, precise: bool) -> Members:
        """Up to `keep` fitted models of each candidate, best first, and none where every fit fails.

        `precise` says that a model stands alone, so it is converged tightly.
        """
        ...

    def predict(
        self, histories: Histories, members: Members, effects: Floats, offsets: Ints, horizon: int
    ) -> tuple[Floats, Floats]:
        """Each member's one-step predictions followed by its forecasts, and the forecasts' standard deviations.

        Member i's X β over its history and `horizon` is effects[offsets[i]:offsets[i + 1]]. The predictions have that
        layout and may overwrite it; they are NaN for the values that differencing uses up.
        """
        ...


def engine_named(name: str) -> Engine:
    """Import an engine when it is first needed."""
    return cast(Engine, import_module(f"arimaflow.engines.{name}"))
