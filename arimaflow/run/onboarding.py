"""What `check` says of the data, and the config that `init` writes for it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from arimaflow.data.config import load_config, merged
from arimaflow.data.config.document import Tree, parse_yaml
from arimaflow.data.settings import Settings
from arimaflow.reading import Source, open_source
from arimaflow.run.inputs import open_input


def check_input(settings: Settings) -> str:
    """Read everything that a run would, and describe it."""
    with open_input(settings) as (_, source):
        return source.reading.describe()


def draft_config(folder: Path, given: Tree, overrides: Sequence[str]) -> tuple[str, str]:
    """The text of a config to keep in `folder`, and a description of the reading that it pins."""
    settings = load_config(None, overrides, {"horizon": 1} | given)
    with open_source(settings) as source:
        chosen = settings.model_dump(mode="json", exclude_unset=True)
        tree = merged(merged(chosen, source.reading.pinned()), {"input": {"path": chosen["input"]["path"]}})
        if "horizon" not in given and settings.horizon == 1:
            tree["horizon"] = _usual_horizon(source)
        description = source.reading.describe()
    for name in {"path", "future_path"} & tree["input"].keys():
        tree["input"][name] = _relative(tree["input"][name], folder)
    output = tree["output"]["path"]
    tree["output"]["path"] = "out" if output == os.fspath(Path("out").absolute()) else _relative(output, folder)
    header = "# Tonight's data is read as these settings say, or refused. Relative paths start at this file."
    return "\n".join([header, *_lines(tree, settings), ""]), description


def _usual_horizon(source: Source) -> int:
    """One season, or two short ones."""
    season = round(next(iter(source.calendar.seasons), 12))
    return season if season >= 12 else 2 * season


def _relative(path: str, folder: Path) -> str:
    """The path from the folder, if the two are near each other."""
    is_near = "://" not in path and Path(path).is_relative_to(folder.parent)
    return Path(os.path.relpath(path, folder)).as_posix() if is_near else path


def _lines(tree: Tree, settings: BaseModel, indent: str = "") -> Iterator[str]:
    """YAML in the order of the settings, each with its documentation."""
    for name, field in type(settings).model_fields.items():
        if name not in tree:
            continue
        if isinstance(group := getattr(settings, name), BaseModel):
            yield f"{indent}{name}:"
            yield from _lines(tree[name], group, indent + "  ")
        else:
            comment = field.description
            yield f"{f'{indent}{name}: {_inline(tree[name])}':<28}  # {comment}"


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    is_plain = isinstance(value, str) and re.fullmatch(r"[\w./][\w./-]*", value) and parse_yaml(value, "")[0] == value
    return value if is_plain else json.dumps(value, ensure_ascii=False)
