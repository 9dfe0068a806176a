"""From a config file, `--set` options or keywords to checked settings."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from arimaflow.data.config.document import Key, Tree, parse_yaml, read_yaml
from arimaflow.data.config.problems import describe_problems
from arimaflow.data.errors import ConfigError
from arimaflow.data.settings import Settings

_SQLITE = "sqlite:///"


def load_config(
    path: str | os.PathLike[str] | None, overrides: Sequence[str] = (), given: Tree | None = None
) -> Settings:
    """The settings in a YAML file or a run's manifest, changed by `given` and then by `key=value` overrides.

    Relative paths in the file start at the file, and the others at the working directory.
    """
    tree: Tree = {}
    places: dict[Key, str] = {}
    if path is not None:
        tree, places = read_yaml(Path(path))
        if "format_version" in tree:
            tree, places = tree.get("config", {}), {}
    folder = Path.cwd() if path is None else Path(path).absolute().parent
    tree = _anchored(merged({"output": {"path": "out"}}, tree), folder)
    for changes in (given or {}, *map(_override, overrides)):
        tree = merged(tree, _anchored(changes, Path.cwd()))
    settings = make_settings(tree, places)
    if settings.input.path is None and settings.input.sql is None:
        raise ConfigError("input.path is missing. Name the file to forecast, as in `input: {path: sales.csv}`.")
    return settings


def make_settings(tree: Tree, places: dict[Key, str] | None = None) -> Settings:
    """Check nested settings. `places` says where each key was written, for the message."""
    tree = _with_paths_as_text(tree)
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise ConfigError(describe_problems(error, tree, places or {})) from None


def _with_paths_as_text(node: Any) -> Any:
    if isinstance(node, dict):
        return {name: _with_paths_as_text(value) for name, value in node.items()}
    if isinstance(node, list):
        return [_with_paths_as_text(item) for item in node]
    return os.fspath(node) if isinstance(node, os.PathLike) else node


def _override(option: str) -> Tree:
    key, equals, text = option.partition("=")
    if not equals or not key.strip():
        raise ConfigError("--set takes key=value, such as `--set model.method=best`.")
    tree = parse_yaml(text, f"--set {key}")[0]
    for name in reversed(key.strip().split(".")):
        tree = {name: tree}
    return tree


def merged(base: Tree, changes: Tree) -> Tree:
    """Nested settings with some of them changed."""
    both = {key for key, value in changes.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    return base | changes | {key: merged(base[key], changes[key]) for key in both}


def _anchored(node: Any, folder: Path, key: tuple[str, ...] = ()) -> Any:
    """The tree with every relative path made absolute, and without groups that were left empty."""
    if isinstance(node, dict):
        empty = () if key else [name for name in node if node[name] is None and _is_never_null(name)]
        return {name: _anchored(value, folder, (*key, name)) for name, value in node.items() if name not in empty}
    if isinstance(node, list):
        return [_anchored(item, folder, key) for item in node]
    if not isinstance(node, str) or not node:
        return node
    if key[-1] == "holidays":  # the long form, so that `--set` can change one part of it
        return _anchored({"events": node} if "." in node else {"country": node}, folder, key)
    if key[-1] in ("path", "future_path", "events") and "match" not in key and "://" not in node:
        return os.path.normpath(folder / Path(node).expanduser())
    if key == ("input", "sql", "url") and node.startswith(_SQLITE):
        return _SQLITE + str(folder / node.removeprefix(_SQLITE))
    return node


def _is_never_null(name: str) -> bool:
    return name in ("input", "model", "segments", "totals", "gate", "backtest", "execution", "output")
