"""Why a series got its model, in two or three sentences."""

from typing import Any

from arimaflow.data.tables import SIGNIFICANCE
from arimaflow.report import words
from arimaflow.report.records import Record

_CHOICES = {
    "average": "The forecast is a weighted average of {members}, led by {model} at {weight} of the weight.",
    "best": "A search by AICc chose {model}.",
    "textbook": "The textbook procedure takes those orders as they are, and fitted {model}.",
    "fixed": "The config sets the model to {model}, so the tests below decided nothing.",
    "sparse": "This series is often zero, so it got the sparse-demand method, with its mean led by {model}.",
}
_STATUSES = {
    "fallback": "This series got {model}, a simpler method than was asked for: {reason}",
    "skipped": "This series was skipped, and has no forecast: {reason}",
    "failed": "Modelling failed, and this series has no forecast: {reason}",
}


def why_this_model(record: Record) -> str:
    """What the tests found, what the correlations suggested, and what was fitted; or else what went wrong."""
    status, method = record.text("status"), record.text("method")
    members, weights = record["models"], record["models"]["weight"]
    names = {
        "model": record.model,
        "reason": record.text("reason"),
        "members": words.counted(len(members) or record.number("members"), "model"),
        "weight": words.percent(weights.max()) if len(members) else "the most",
    }
    choice = _CHOICES.get(method, "It is forecast by {model}." if names["model"] else "").format_map(names)
    if status in _STATUSES and method in ("", "simple"):
        return words.sentence(_STATUSES[status].format_map(names))
    if method == "fixed":
        sentences = [choice, _correlations(record)]
    else:
        sentences = [_differencing(record), _correlations(record), choice]
    return " ".join(filter(None, [*sentences, words.sentence(names["reason"])]))


def _differencing(record: Record) -> str:
    tests = record["stationarity"].dicts()
    chosen = next((test for test in tests if test["chosen"] == 1), None)
    if chosen is None:
        return ""
    before = next((test for test in tests if (test["d"], test["D"]) == (chosen["d"] - 1, chosen["D"])), None)
    finding = _why_differenced(before, chosen["d"]) if before else _why_left(chosen)
    if chosen["D"]:
        finding = f"the series repeats every {chosen['season']:.0f} periods and was differenced at that lag; {finding}"
    return words.sentence(finding)


def _why_differenced(test: dict[str, Any], d: float) -> str:
    outcome = f"the series was differenced {words.times(d)}" if not test["D"] else f"d = {d:.0f}"
    if test["p_value"] >= SIGNIFICANCE:
        stage = f" after {words.counted(test['d'], 'difference')}" if test["d"] else ""
        return f"the ADF test could not rule out a unit root{stage} ({words.p_value(test['p_value'])}), so {outcome}"
    if test["kpss_p_value"] < SIGNIFICANCE:
        return f"the KPSS test found that the level moves, so {outcome}"
    return outcome


def _why_left(test: dict[str, Any]) -> str:
    if not words.is_known(test["p_value"]):
        return "the ADF test could not be run"
    evidence, further = words.p_value(test["p_value"]), "further " * bool(test["D"])
    if test["p_value"] < SIGNIFICANCE:
        return f"the ADF test rejected a unit root ({evidence}), so no {further}difference was needed"
    return f"the ADF test could not rule out a unit root ({evidence}), but no {further}difference was taken"


def _correlations(record: Record) -> str:
    p, q = record.number("pacf_cutoff"), record.number("acf_cutoff")
    if not (words.is_known(p) and words.is_known(q) and len(record["correlations"])):
        return ""
    return f"The PACF suggests an AR order of {p:.0f}, and the ACF an MA order of {q:.0f}."
