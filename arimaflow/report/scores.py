"""How past forecasts did beside seasonal naive: the track record and the backtest."""

from collections.abc import Iterator

import numpy as np

from arimaflow.analysis.accuracy import summarise_accuracy
from arimaflow.analysis.track_record import summarise_track_record
from arimaflow.data.ragged import Floats
from arimaflow.report import words
from arimaflow.report.blocks import Chart, Ink, Layer, Section, Table
from arimaflow.report.rows import Rows
from arimaflow.store.reader import RunTables

_METHODS = {"arimaflow": "arimaflow", "seasonal_naive": "Seasonal naive", "naive": "Naive"}
_MOST_STEPS = 1000


def score_sections(run: RunTables) -> Iterator[Section]:
    """The track record and the backtest, each followed by its coverage, as far as the run has them."""
    if _has_rows(run, "track_record"):
        dataset = run.dataset("track_record")
        overall = Rows.of(summarise_track_record(dataset))
        yield _track_record(overall, Rows.of(summarise_track_record(dataset, by_step=True)))
        yield from _coverage(overall, "so far")
    if _has_rows(run, "accuracy"):
        dataset = run.dataset("accuracy")
        overall = Rows.of(summarise_accuracy(dataset))
        yield _backtest(overall, Rows.of(summarise_accuracy(dataset, by_step=True)))
        yield from _coverage(_of_method(overall, "arimaflow"), "in the backtest")


def accuracy_table(methods: Rows) -> Table:
    """The main measures, a row for each method."""
    rows = [
        [name, words.amount(row["mase"]), words.amount(row["rmsse"]), words.percent(row["wape"]), _bias(row["bias"])]
        for method, name in _METHODS.items()
        for row in _of_method(methods, method).dicts()
    ]
    return Table(["Method", "MASE", "RMSSE", "WAPE", "Bias"], "lrrrr", rows)


def _has_rows(run: RunTables, name: str) -> bool:
    return run.has(name) and run.dataset(name).count_rows() > 0


def _of_method(rows: Rows, method: str) -> Rows:
    return rows.take(rows["method"] == method)


def _bias(share: float) -> str:
    return words.percent(share, "+")


def _track_record(overall: Rows, steps: Rows) -> Section:
    (scores,) = overall.dicts()
    ours, naive = scores["wape"], scores["seasonal_naive_wape"]
    text = (
        f"Over {words.counted(scores['n'], 'earlier forecast')} whose actuals have arrived, the error was "
        f"{words.percent(ours)} of volume, against {words.percent(naive)} for seasonal naive. "
        f"Bias:\N{NO-BREAK SPACE}{_bias(scores['bias'])}."
    )
    percents = (100 * steps[name] for name in ("wape", "seasonal_naive_wape"))
    chart = _by_step("Error by step, in % of volume", steps["step"], *percents)
    return Section("Track record", text, chart, key_figure=_comparison(ours, naive, "so far"))


def _backtest(overall: Rows, steps: Rows) -> Section:
    (ours,), (naive,) = (_of_method(overall, method).dicts() for method in ("arimaflow", "seasonal_naive"))
    text = (
        f"Over {ours['series']:,.0f} series, the scaled error (MASE) was {words.amount(ours['mase'])}, against "
        f"{words.amount(naive['mase'])} for seasonal naive."
    )
    our_steps, naive_steps = _of_method(steps, "arimaflow"), _of_method(steps, "seasonal_naive")
    chart = _by_step("MASE by step", our_steps["step"], our_steps["mase"], naive_steps["mase"])
    comparison = _comparison(ours["mase"], naive["mase"], "in the backtest")
    return Section("Backtest", text, chart, [accuracy_table(overall)], comparison)


def _comparison(error: float, naive_error: float, where: str) -> tuple[str, str] | None:
    if not (naive_error > 0 and words.is_known(error)):
        return None
    side = "better" if error <= naive_error else "worse"
    return f"{words.percent(abs(error / naive_error - 1))} {side}", f"than seasonal naive {where}"


def _by_step(title: str, steps: Floats, ours: Floats, naive: Floats) -> list[Chart]:
    if np.isfinite(ours).sum() < 2:
        return []
    shown = slice(None, None, -(-steps.size // _MOST_STEPS))
    layers = [
        Layer("line", "Seasonal naive", Ink.OTHER, steps[shown], naive[shown], dashed=True),
        Layer("line", "arimaflow", Ink.MODEL, steps[shown], ours[shown]),
    ]
    return [Chart(title, layers, x_name="Step", from_zero=True)]


def _coverage(overall: Rows, where: str) -> Iterator[Section]:
    achieved = {level: overall[f"coverage_{level}"][0] for level in overall.levels("coverage_")}
    achieved = {level: share for level, share in achieved.items() if words.is_known(share)}
    rows = [
        [f"{level}%", f"{share:.1%}", f"{words.decimal(100 * share - float(level), '+')} points"]
        for level, share in achieved.items()
    ]
    if rows:
        table = Table(["Nominal", "Achieved", "Gap"], "lrr", rows, list(achieved.values()))
        widest = rows[-1][1], f"of actuals inside the {rows[-1][0]} interval {where}"
        text = "The share of actuals that fell inside each interval."
        yield Section(f"Coverage {where}", text, tables=[table], key_figure=widest)
