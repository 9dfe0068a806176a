"""The run as a whole. A section with nothing to say is left out."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.report import words
from arimaflow.report.blocks import Section, Table
from arimaflow.report.review import Review
from arimaflow.report.scores import score_sections
from arimaflow.store.reader import RunTables

_MOST_ROWS = 8
_MOST_REPAIRS = 20
_STATUSES = {"failed": "Failed", "skipped": "Skipped", "fallback": "Fallback", "ok": "As asked"}
_UPDATES = {"fitted": "fitted anew", "extended": "extended with new points", "reused": "reused"}


def overview_sections(run: RunTables, series: pa.Table, review: Review) -> list[Section]:
    """What may be wrong comes first, then how well the forecasts do, then how they were made."""
    return [
        *status_sections(series),
        *_repairs(run),
        *_change(run, review),
        *score_sections(run),
        *model_sections(series),
        *_timings(run),
    ]


def status_sections(series: pa.Table) -> Iterator[Section]:
    """Series by status and reason, unless all are `ok`."""
    if "status" not in series.column_names:
        return
    statuses = _count(series, "status")
    if statuses["status"].to_pylist() in ([], ["ok"]):
        return
    rows, shares = [], []
    for status, name in _STATUSES.items():
        for reason, count in _reasons(series.select(["status", "reason"]).filter(pc.field("status") == status)):
            rows.append([name, reason, f"{count:,}"])
            shares.append(count / len(series))
    yield Section("Series by status", tables=[Table(["Status", "Reason", "Series"], "llr", rows, shares)])


def model_sections(series: pa.Table) -> Iterator[Section]:
    """The commonest models."""
    if "model" not in series.column_names:
        return
    models = _count(series.select(["model"]).filter(pc.field("model") != ""), "model")
    counts = models["count_all"].to_pylist()
    if sum(counts) < 2:
        return
    rows = [
        [model, f"{count:,}"] for model, count in zip(models["model"][:_MOST_ROWS].to_pylist(), counts, strict=False)
    ]
    rest = counts[_MOST_ROWS:]
    note = f"And {sum(rest):,} series with {words.counted(len(rest), 'other model')}." if rest else ""
    shares = [count / counts[0] for count in counts[:_MOST_ROWS]]
    yield Section("Orders chosen", tables=[Table(["Leading model", "Series"], "lr", rows, shares, note)])


def _count(table: pa.Table, column: str) -> pa.Table:
    counts = table.group_by(column).aggregate([([], "count_all")])
    return counts.sort_by([("count_all", "descending"), (column, "ascending")])


def _reasons(series: pa.Table) -> list[tuple[str, int]]:
    """The commonest reasons among series of one status, then the rest as one."""
    commonest = _count(series, "reason")[:4].to_pylist()
    reasons = [(words.sentence(row["reason"] or ""), row["count_all"]) for row in commonest]
    rest = len(series) - sum(count for _, count in reasons)
    return [*reasons, ("Other reasons.", rest)] if rest else reasons


def _repairs(run: RunTables) -> Iterator[Section]:
    if not run.has("repairs"):
        return
    counts: Counter[str] = Counter()
    places: Counter[str] = Counter()
    firsts: dict[str, str] = {}
    for batch in run.dataset("repairs").to_batches(columns=["what", "where", "count"]):
        kinds = pa.table(batch).group_by("what", use_threads=False)
        for kind in kinds.aggregate([("count", "sum"), ("where", "first"), ([], "count_all")]).to_pylist():
            counts[kind["what"]] += kind["count_sum"]
            places[kind["what"]] += kind["count_all"]
            firsts.setdefault(kind["what"], kind["where_first"] or "")
    rows = [
        [words.sentence(what), firsts[what] if places[what] == 1 else f"{places[what]:,} places", f"{count:,}"]
        for what, count in counts.most_common(_MOST_REPAIRS)
    ]
    if rows:
        note = "The repairs table lists each one." if places.total() > len(rows) else ""
        yield Section("Repaired on reading", tables=[Table(["What", "Where", "Count"], "llr", rows, note=note)])


def _change(run: RunTables, review: Review) -> Iterator[Section]:
    previous = run.previous()
    if previous is None or not run.has("forecasts"):
        return
    before, counts = previous.manifest["counts"], run.manifest["counts"]
    tallies = {
        "Forecast now, but not last time": review.new,
        "Forecast last time, but not now": max(0, before["ok"] + before["fallback"] - review.continued),
        "With a large revision": review.kinds["Large revision"],
    }
    if counts["extended"] or counts["reused"]:
        tallies |= {f"With models {how}": counts[update] for update, how in _UPDATES.items()}
    rows = [[name, f"{count:,}"] for name, count in tallies.items() if count]
    text, key_figure = _total_change(review.total_now, review.total_before)
    if text or rows:
        tables = [Table(["Change", "Series"], "lr", rows)] if rows else []
        yield Section("Since the last run", text, tables=tables, key_figure=key_figure)


def _total_change(now: float, before: float) -> tuple[str, tuple[str, str] | None]:
    if not (now or before):
        return "", None
    text = "Over the periods that both runs cover, the total forecast went from {} to {}."
    change = (words.percent(now / before - 1, "+"), "total forecast on the last run") if min(now, before) > 0 else None
    return text.format(words.amount(before), words.amount(now)), change


def _timings(run: RunTables) -> Iterator[Section]:
    timings = run.manifest.get("timings") or {}
    longest = max(timings.values(), default=0)
    if longest:
        rows = [[stage.replace("_", " ").capitalize(), words.duration(seconds)] for stage, seconds in timings.items()]
        shares = [seconds / longest for seconds in timings.values()]
        text = "Stages that run once for each batch are summed over the workers."
        yield Section("Time by stage", text, tables=[Table(["Stage", "Time"], "lr", rows, shares)])
