"""What the stages have to tell the user about each series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from arimaflow.data.ragged import Flags, Ints, Texts

STATUSES = ("ok", "fallback", "skipped", "failed")


@dataclass(frozen=True, eq=False)
class Notes:
    """A status, reasons and flags for each series. A stage copies the notes that it is given before adding to them."""

    status: Ints  # an index into STATUSES; it only ever gets worse
    reasons: Texts
    flags: Texts

    def take(self, rows: Ints | slice = slice(None)) -> Self:
        """A copy, of some rows or all."""
        return type(self)(self.status[rows].copy(), self.reasons[rows].copy(), self.flags[rows].copy())

    def explain(self, rows: Ints | Flags | int, reason: str | Texts, status: str = "ok") -> None:
        """Add a reason, and lower the status to this one."""
        self.status[rows] = np.maximum(self.status[rows], STATUSES.index(status))
        _append(self.reasons, rows, "; ", reason)

    def flag(self, rows: Ints | Flags, flag: str) -> None:
        """Add a flag."""
        _append(self.flags, rows, ",", flag)


def _append(texts: Texts, rows: Ints | Flags | int, separator: str, addition: str | Texts) -> None:
    rows = np.atleast_1d(rows)
    earlier = texts[rows]
    texts[rows] = np.where(earlier == "", earlier, earlier + separator) + addition
