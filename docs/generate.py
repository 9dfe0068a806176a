"""Writes settings.md and tables.md from the definitions in the code: `python docs/generate.py`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arimaflow.analysis.accuracy import BACKTEST_TABLES
from arimaflow.analysis.track_record import TRACK_TABLES
from arimaflow.data.settings import Settings
from arimaflow.data.tables import MODEL_TABLES
from arimaflow.reading.repairs import REPAIRS

Schema = dict[str, Any]

TABLES = {**MODEL_TABLES, "repairs": REPAIRS, **TRACK_TABLES, **BACKTEST_TABLES}
NOTICE = "<!-- Written by docs/generate.py. Change the definitions in the code, and run it again. -->"
SETTINGS_INTRODUCTION = """\
A config needs only `input.path` and `horizon`. Relative paths start at the config file, and `${NAME}` reads the
environment. `--set model.method=best` overrides any setting on the command line. In Python, the top-level settings
are the keywords of `arimaflow.forecast`."""
TABLES_INTRODUCTION = """\
A run is a folder with `manifest.json`, `report.html` and one folder of Parquet files for each table. Read a table with
`pd.read_parquet("out/latest/forecasts")`, with DuckDB, or as an attribute of `arimaflow.open_run("out")`.

Every table starts with `unique_id`, as text. `forecasts` and `series` follow it with your own id columns; an aggregate
of a hierarchy has null in those that it sums over. `ds` keeps the input's type, anchor and time zone."""
TYPES = {
    "string": "text",
    "integer": "whole number",
    "boolean": "`true`, `false`",
    "null": "`null`",
    "object": "mapping",
}


def settings_page() -> str:
    """A table for each group of settings."""
    schema = Settings.model_json_schema()
    return page("Settings", SETTINGS_INTRODUCTION, *groups("", schema, schema["$defs"]))


def tables_page() -> str:
    """The columns of each published table."""
    sections = [
        f"## `{name}`\n\nA row for each {spec.row}.\n\n"
        + table(["Column", "Holds"], [[f"`{column}`", meaning] for column, meaning in spec.columns.items()])
        for name, spec in TABLES.items()
    ]
    return page("Tables", TABLES_INTRODUCTION, *sections)


def groups(path: str, group: Schema, definitions: Schema) -> Iterator[str]:
    """The section of one group, then those of the groups inside it."""
    fields = {f"{path}.{name}".lstrip("."): field for name, field in group["properties"].items()}
    rows = [
        [f"`{key}`", values(key, field), default(field, group, key), meaning(field, definitions)]
        for key, field in fields.items()
    ]
    heading = f"## `{path}`\n\n{group['description']}" if path else "## Top level"
    yield f"{heading}\n\n" + table(["Setting", "Values", "Default", "Meaning"], rows)
    for key, field in fields.items():
        for name in references(field):
            yield from groups(key, definitions[name], definitions)


def references(field: Schema) -> Iterator[str]:
    """The groups that a setting may hold."""
    if "$ref" in field:
        yield field["$ref"].rpartition("/")[2]
    for inner in field.get("anyOf", [field["items"]] if "items" in field else []):
        yield from references(inner)


def meaning(field: Schema, definitions: Schema) -> str:
    """A setting's docstring. The schema leaves out one that only repeats its group's."""
    return field.get("description") or definitions[next(references(field))]["description"]


def values(key: str, field: Schema) -> str:
    """What a setting may be, in words."""
    if "$ref" in field:
        return f"[group](#{key.replace('.', '')})"
    if "anyOf" in field:
        return ", ".join(dict.fromkeys(values(key, option) for option in field["anyOf"]))
    if choices := field.get("enum", [field["const"]] if "const" in field else []):
        return ", ".join(f"`{choice}`" for choice in choices)
    if "prefixItems" in field:
        return f"list of {len(field['prefixItems'])} numbers"
    if "items" in field:
        return f"list ({values(key, field['items'])})"
    return field.get("format", TYPES.get(field["type"], field["type"])) + limits(field)


def limits(field: Schema) -> str:
    """The range of a number, such as ` from 1 to 100`."""
    phrases = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to", "exclusiveMaximum": "to below"}
    return "".join(f" {phrase} {field[limit]:,.15g}" for limit, phrase in phrases.items() if limit in field)


def default(field: Schema, group: Schema, key: str) -> str:
    """The default as YAML would spell it. A group has none of its own."""
    if key.rpartition(".")[2] in group.get("required", ()):
        return "required"
    if "$ref" in field:
        return ""
    value = json.loads(json.dumps(field["default"]), parse_float=lambda text: json.loads(text.removesuffix(".0")))
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def table(head: list[str], rows: list[list[str]]) -> str:
    """A Markdown table."""
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in [head, ["---"] * len(head), *rows]]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def page(title: str, *sections: str) -> str:
    """A generated page."""
    return "\n\n".join([NOTICE, f"# {title}", *sections]) + "\n"


PAGES = {"settings.md": settings_page, "tables.md": tables_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        Path(__file__).with_name(name).write_text(make(), encoding="utf-8")
