"""A run as its user sees it: DataFrames, figures and a summary."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arimaflow.data.errors import ConfigError
from arimaflow.store.folder import replacing
from arimaflow.store.reader import RunTables

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Location = str | os.PathLike[str]


class _Table:
    """A table that becomes a DataFrame when it is first used."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, holder: "_Tables | None", owner: type) -> "pd.DataFrame":
        if holder is None:
            return self
        return holder.__dict__.setdefault(self.name, holder.table(self.name))


class _Tables:
    def __init__(self, run: RunTables) -> None:
        self.run = run

    @property
    def manifest(self) -> dict[str, Any]:
        """The config, versions, counts and timings of the run."""
        return self.run.manifest

    def table(self, name: str, ids: list[str] | None = None) -> "pd.DataFrame":
        """A table by name. With `ids`, only those series are read, which suits a run larger than memory."""
        if not self.run.has(name):
            raise AttributeError(f"This run has no table `{name}`. It has: {', '.join(self.run.names())}.")
        return self.run.read(name, ids).to_pandas()


class Result(_Tables):
    """The tables of a run, each as a DataFrame."""

    forecasts = _Table()
    series = _Table()
    stationarity = _Table()
    correlations = _Table()
    models = _Table()
    coefficients = _Table()
    fitted = _Table()
    components = _Table()
    totals = _Table()
    repairs = _Table()
    track_record = _Table()
    accuracy = _Table()

    def plot(self, unique_id: str | int | None = None) -> "Figure":
        """The history and forecast of one series, by default the first."""
        from arimaflow.report.figures import forecast_figure

        return forecast_figure(self.run, self._chosen(unique_id))

    def plot_diagnostics(self, unique_id: str | int | None = None) -> "Figure":
        """The differences, ADF steps, ACF, PACF and residuals of one series, by default the first."""
        from arimaflow.report.figures import diagnostics_figure

        return diagnostics_figure(self.run, self._chosen(unique_id))

    def export(self, path: Location) -> None:
        """Write the forecasts to a `.csv` or `.xlsx` file."""
        from arimaflow.report.export import export_forecasts

        target = Path(path)
        suffix = target.suffix.lower()
        if suffix not in (".csv", ".xlsx"):
            raise ConfigError(f"Cannot tell the format of {target}. End its name with .csv or .xlsx.")
        with replacing(target) as file:
            export_forecasts(self.run, file, "csv" if suffix == ".csv" else "xlsx")

    def write(self, path: Location) -> "Result":
        """Publish the tables and a report in an output folder, as `latest` whatever the gate said."""
        from arimaflow.run.memory import publish

        return Result(publish(self.run, path))

    @cached_property
    def summary(self) -> str:
        """The verdict, the counts and the models chosen, in a few lines."""
        from arimaflow.report.summary import summary_text

        return summary_text(self.run)

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        from arimaflow.report.summary import summary_html

        return summary_html(self.run)

    def _chosen(self, unique_id: str | int | None) -> str:
        if unique_id is None:
            return self.run.dataset("series").head(1, columns=["unique_id"])[0][0].as_py()
        return str(unique_id)


class Backtest(_Tables):
    """The tables of a backtest, and of the one that it is compared with, if any."""

    accuracy = _Table()
    backtest_forecasts = _Table()

    def __init__(self, run: RunTables, against: RunTables | None = None) -> None:
        from arimaflow.analysis.accuracy import compare_accuracy, summarise_accuracy

        super().__init__(run)
        self.against = Backtest(against) if against else None
        scores = run.dataset("accuracy")
        self.summary: pd.DataFrame = summarise_accuracy(scores).to_pandas()
        self.comparison = compare_accuracy(scores, against.dataset("accuracy")).to_pandas() if against else None

    @property
    def by_step(self) -> "pd.DataFrame":
        """`summary` for each step."""
        from arimaflow.analysis.accuracy import summarise_accuracy

        return summarise_accuracy(self.run.dataset("accuracy"), by_step=True).to_pandas()

    def __repr__(self) -> str:
        tables = [self.summary.set_index("method").T]
        if self.comparison is not None:
            tables.append(self.comparison.set_index("metric").rename_axis(None))
        return "\n\n".join(table.rename_axis(columns=None).to_string(float_format=_figure) for table in tables)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value.is_integer() and value > 1 else f"{value:.3f}"
