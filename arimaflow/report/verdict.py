"""The first thing that the owner reads: whether the run can be trusted."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from arimaflow.report import words
from arimaflow.store.reader import RunTables

_SHORTFALLS = {"fallback": "got a simpler method", "skipped": "had to be skipped", "failed": "failed"}


@dataclass(frozen=True)
class Verdict:
    """A headline, the limits that were broken, and the command that publishes a held run all the same."""

    tone: Literal["good", "caution", "held"]
    headline: str
    detail: str = ""
    breaches: Sequence[str] = ()
    remedy: str = ""


def verdict_of(run: RunTables) -> Verdict:
    """The verdict, from the manifest alone."""
    counts, gate = run.manifest["counts"], run.manifest.get("gate")
    if not run.has("forecasts"):
        return Verdict("good", f"Backtest of {counts['series']:,} series")
    made = counts["ok"] + counts["fallback"]
    share = f"{made:,} of {counts['series']:,}" if made < counts["series"] else f"{made:,}"
    forecast = f"{share} series forecast, {words.counted(run.manifest['config']['horizon'], 'period')} ahead"
    detail = words.sentence(", ".join(f"{counts[key]:,} {how}" for key, how in _SHORTFALLS.items() if counts[key]))
    if gate and not gate["passed"]:
        breaches = [breach["message"] for breach in gate["breaches"]]
        remedy = command(run, "rollback", shlex.quote(run.manifest["run"]))
        return Verdict("held", "Held by the gate: this run looks wrong", f"{forecast}. {detail}", breaches, remedy)
    tone: Any = "caution" if counts["failed"] or not made else "good"
    return Verdict(tone, forecast, f"Passed the gate. {detail}" if gate else detail)


def command(run: RunTables, name: str, argument: str) -> str:
    """A command line on the run's output folder."""
    return f"arimaflow {name} {shlex.quote(run.manifest['config']['output']['path'])} {argument}"


def made_on(run: RunTables) -> str:
    """When the run was made, such as `3 Jan 2027, 02:00 UTC`."""
    return f"{datetime.fromisoformat(run.manifest['created']):%d %b %Y, %H:%M %Z}".removeprefix("0").strip()
