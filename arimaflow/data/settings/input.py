"""Where the data is and how to read it."""

from typing import Literal

from arimaflow.data.settings.base import Auto, Section


class InputSettings(Section):
    """Where the data is and how to read it."""

    path: str | None = None
    """A file, folder, glob or URL."""
    future_path: str | None = None
    """A table with the future values of the regressors."""
    id: str | list[str] = "auto"
    """The column, or columns, that name a series."""
    time: str = "auto"
    """The column of dates or integer times."""
    value: str = "auto"
    """The column to forecast."""
    frequency: str = "auto"
    """A pandas alias. Integer time needs none."""
    duplicates: Literal["refuse", "sum", "mean", "last"] = "refuse"
    """What to do with two values for one period. Exact repeats of a row count once under `refuse`."""
    resample: Literal["sum", "mean", "last"] | None = None
    """Aggregate a log of events to `frequency`."""
    missing: Auto | Literal["unknown", "zero"] = "auto"
    """What an absent row means. `auto` is `unknown`, but refuses small counts with many absent rows and no zeros."""
