"""The report, and the page of one series: each a single file that works offline."""

import base64
import zlib
from collections.abc import Sequence

from arimaflow.report.concerns import SERIES_COLUMNS
from arimaflow.report.overview import overview_sections
from arimaflow.report.records import Record, find_record, list_series, read_records
from arimaflow.report.review import Entry, review_run, review_series
from arimaflow.report.templating import render
from arimaflow.report.verdict import command, made_on, verdict_of
from arimaflow.report.view import series_view
from arimaflow.store.reader import RunTables

_BYTES_OF_VIEWS = 8_000_000


def render_report(run: RunTables) -> str:
    """The verdict, the review list, the overview, and a view of each listed series."""
    series = list_series(run, columns=SERIES_COLUMNS)
    review = review_run(run, series)
    alone = len(series) == 1
    return render(
        "report.html",
        run=run.manifest,
        made_on=made_on(run),
        verdict=verdict_of(run),
        review=review,
        sections=overview_sections(run, series, review),
        only_view=_view(find_record(run, review.entries[0].unique_id), review.entries[0]) if alone else "",
        views=[] if alone else _packed_views(run, review.entries),
        explain=command(run, "explain", "ID"),
    )


def render_series(run: RunTables, unique_id: str) -> str:
    """The view of any one series. An unknown id is an InputError that names near matches."""
    view = _view(find_record(run, unique_id), review_series(run, unique_id))
    return render("explain.html", run=run.manifest, made_on=made_on(run), unique_id=unique_id, only_view=view)


def _view(record: Record, entry: Entry) -> str:
    return render("series.html", entry=entry, view=series_view(record))


def _packed_views(run: RunTables, entries: Sequence[Entry]) -> list[str]:
    """The views of as many entries as fit, compressed: the page opens one only when it is asked for."""
    views, size = [], 0
    for entry, record in zip(entries, read_records(run, [entry.unique_id for entry in entries]), strict=True):
        view = base64.b64encode(zlib.compress(_view(record, entry).encode(), level=1)).decode()
        size += len(view)
        if size > _BYTES_OF_VIEWS:
            break
        views.append(view)
    return views
