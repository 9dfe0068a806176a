"""The run as a whole. A section with nothing to say is left out."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.analysis.columns import sum_by
from arimaflow.report import words
from arimaflow.report.blocks import Section, Table
from arimaflow.report.review import Review
from arimaflow.report.scores import score_sections
from arimaflow.store.reader import RunTables

_MOST_ROWS = 8
_MOST_REASONS = 4
_MOST_REPAIRS = 20
_STATUSES = {"failed": "Failed", "skipped": "Skipped", "fallback": "Fallback", "ok": "OK"}
_UPDATES = {"fitted": "fitted anew", "extended": "extended with new points", "reused": "reused"}


def overview_sections(run: RunTables, review: Review) -> list[Section]:
    """What may be wrong comes first, then how well the forecasts do, then how they were made."""
    return [
        *status_sections(run),
        *_repairs(run),
        *_change(run, review),
        *score_sections(run),
        *model_sections(run),
        *_timings(run),
    ]


def status_sections(run: RunTables) -> Iterator[Section]:
    """Series by status and reason, unless all are `ok`."""
    if not run.has("series"):
        return
    counts = _commonest(run, "status", "reason")
    if set(pc.unique(counts["status"]).to_pylist()) <= {"ok"}:
        return
    total = pc.sum(counts["series"]).as_py()
    rows, shares = [], []
    for status, name in _STATUSES.items():
        for reason, count in _reasons(counts.filter(pc.field("status") == status)):
            rows.append([name, reason, f"{count:,.0f}"])
            shares.append(count / total)
    yield Section("Series by status", tables=[Table(["Status", "Reason", "Series"], "llr", rows, shares)])


def model_sections(run: RunTables) -> Iterator[Section]:
    """The commonest leading models."""
    if not run.has("series"):
        return
    models = _commonest(run, "model", "scale").filter(pc.field("model") != "").to_pylist()
    counts = [model["series"] for model in models]
    if sum(counts) < 2:
        return
    rows = [[words.model_name(each["model"], each["scale"]), f"{each['series']:,.0f}"] for each in models[:_MOST_ROWS]]
    rest = counts[_MOST_ROWS:]
    note = f"And {sum(rest):,.0f} series with {words.counted(len(rest), 'other model')}." if rest else ""
    shares = [count / counts[0] for count in counts[:_MOST_ROWS]]
    yield Section("Orders chosen", tables=[Table(["Leading model", "Series"], "lr", rows, shares, note)])


def _commonest(run: RunTables, *columns: str) -> pa.Table:
    counts = sum_by(run.dataset("series"), columns, {"series": pc.scalar(1.0)})
    return counts.sort_by([("series", "descending")])


def _reasons(counts: pa.Table) -> list[tuple[str, float]]:
    """The commonest reasons for one status, then the rest as one."""
    reasons = [(words.sentence(row["reason"] or ""), row["series"]) for row in counts[:_MOST_REASONS].to_pylist()]
    rest = pc.sum(counts["series"][_MOST_REASONS:]).as_py()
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
    first, last = words.amount(before), words.amount(now)
    course = f"stayed at about {last}" if first == last else f"went from {first} to {last}"
    change = (words.percent(now / before - 1, "+"), "change in the total forecast") if min(now, before) > 0 else None
    return f"Over the periods that both runs cover, the total forecast {course}.", change


def _timings(run: RunTables) -> Iterator[Section]:
    timings = {stage: seconds for stage, seconds in run.manifest["timings"].items() if round(seconds, 2)}
    longest = max(timings.values(), default=0)
    if longest:
        rows = [[stage.replace("_", " ").capitalize(), words.duration(seconds)] for stage, seconds in timings.items()]
        shares = [seconds / longest for seconds in timings.values()]
        text = "Stages that run once for each batch are summed over the workers."
        yield Section("Time by stage", text, tables=[Table(["Stage", "Time"], "lr", rows, shares)])
