"""A run in a few lines, for a notebook or a terminal."""

from arimaflow.report.blocks import Section
from arimaflow.report.overview import model_sections, status_sections
from arimaflow.report.scores import score_sections
from arimaflow.report.templating import render
from arimaflow.report.verdict import verdict_of
from arimaflow.store.reader import RunTables


def summary_html(run: RunTables) -> str:
    """The verdict and the main tables, with no script and no style that could reach the rest of a notebook."""
    return render("summary.html", verdict=verdict_of(run), sections=_sections(run))


def summary_text(run: RunTables) -> str:
    """The same as plain text."""
    verdict = verdict_of(run)
    lines = [verdict.headline, verdict.detail, *verdict.breaches]
    for section in _sections(run):
        lines.append(f"{section.title}: {section.text}".strip())
        for table in section.tables:
            rows = [table.head, *table.rows]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            layout = [f"{'<' if side == 'l' else '>'}{width}" for side, width in zip(table.align, widths, strict=True)]
            lines += ["  " + "  ".join(map(format, row, layout)) for row in rows]
            lines.append(table.note and f"  {table.note}")
    return "\n".join(line.rstrip() for line in lines if line)


def _sections(run: RunTables) -> list[Section]:
    return [*status_sections(run), *score_sections(run), *model_sections(run)]
