"""Commands on runs that are stored."""

import re
import zlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arimaflow.flows.commands.options import OutputPath, RunName


def runs(output: OutputPath) -> None:
    """List the runs of an output, oldest first."""
    from arimaflow.store.output import Output

    store = Output.at(output)
    found, latest = store.runs() or [store.find()], store.latest_name()
    counts = ("series", "ok", "fallback", "skipped", "failed")
    print(f"{'run':<22}{'state':<8}" + "".join(f"{name:>10}" for name in counts) + "  limits broken")
    for run in found:
        breaches = [breach["limit"] for breach in run.manifest.get("gate", {}).get("breaches", ())]
        state = "latest" if run.name == latest else "held" if breaches else "passed"
        numbers = "".join(f"{run.manifest['counts'].get(name, 0):>10,}" for name in counts)
        print(f"{run.name:<22}{state:<8}{numbers}  {', '.join(breaches)}".rstrip())


def rollback(
    output: OutputPath,
    run: Annotated[str | None, Argument(metavar="[RUN]", help="By default, the run that `latest` replaced.")] = None,
) -> None:
    """Point `latest` at an earlier run, or at a held one."""
    from arimaflow.store.output import Output

    print(f"`latest` is now {Output.at(output).rollback(run).name}.")


def explain(
    output: OutputPath,
    unique_id: Annotated[str, Argument(metavar="ID", help="The series' unique_id.")],
    page: Annotated[Path | None, Option("--output", metavar="FILE", help="By default, series-ID.html here.")] = None,
    run: RunName = None,
) -> None:
    """Write the page of one series."""
    from arimaflow.report.page import render_series
    from arimaflow.store.folder import replacing
    from arimaflow.store.output import open_stored

    html = render_series(open_stored(output, run), unique_id)
    page = page or Path(f"series-{_as_file_name(unique_id)}.html")
    with replacing(page) as file:
        file.write(html.encode())
    print(page.absolute())


def export(
    output: OutputPath,
    file: Annotated[Path, Argument(metavar="FILE", help="A name that ends in .csv or .xlsx.")],
    run: RunName = None,
) -> None:
    """Write a run's forecasts for a spreadsheet."""
    from arimaflow import open_run

    open_run(output, run).export(file)
    print(file.absolute())


def _as_file_name(unique_id: str) -> str:
    """The id without anything that a path gives meaning to. A checksum keeps apart ids that then look alike."""
    safe = re.sub(r"[^\w-]", "_", unique_id)[:60]
    return safe if safe == unique_id else f"{safe}-{zlib.crc32(unique_id.encode(errors='replace')):08x}"
