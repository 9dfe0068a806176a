"""The report, and the page of one series: each a single file that works offline."""

import base64
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arimaflow.report.blocks import Chart
from arimaflow.report.charts import sparkline
from arimaflow.report.overview import overview_sections
from arimaflow.report.records import Record, find_record, read_records
from arimaflow.report.review import Entry, review_run, review_series
from arimaflow.report.templating import render
from arimaflow.report.verdict import command, made_on, verdict_of
from arimaflow.report.view import series_view
from arimaflow.store.reader import RunTables

_BYTES_OF_VIEWS = 7_500_000


class ListRow(NamedTuple):
    """A row of the review list. Its view is compressed, and the page unpacks it only when it is opened."""

    entry: Entry
    model: str
    sparkline: Chart
    view: str


def render_report(run: RunTables) -> str:
    """The verdict, the review list, the overview, and a view of each listed series."""
    review = review_run(run)
    alone = review.series == 1
    return render(
        "report.html",
        run=run.manifest,
        made_on=made_on(run),
        verdict=verdict_of(run),
        review=review,
        sections=overview_sections(run, review),
        only_view=_view(find_record(run, review.entries[0].unique_id), review.entries[0]) if alone else "",
        rows=[] if alone else list(_list_rows(run, review.entries)),
        explain=command(run, "explain", "ID"),
    )


def render_series(run: RunTables, unique_id: str) -> str:
    """The view of any one series. An unknown id is an InputError that names near matches."""
    view = _view(find_record(run, unique_id), review_series(run, unique_id))
    return render("explain.html", run=run.manifest, made_on=made_on(run), unique_id=unique_id, only_view=view)


def _view(record: Record, entry: Entry) -> str:
    return render("series.html", entry=entry, view=series_view(record))


def _list_rows(run: RunTables, entries: Sequence[Entry]) -> Iterator[ListRow]:
    """The rows of as many entries as fit."""
    size = 0
    for entry, record in zip(entries, read_records(run, [entry.unique_id for entry in entries]), strict=True):
        view = base64.b64encode(zlib.compress(_view(record, entry).encode(), level=1)).decode()
        size += len(view)
        if size > _BYTES_OF_VIEWS:
            return
        yield ListRow(entry, record.model, sparkline(record), view)
