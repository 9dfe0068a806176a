"""YAML text as plain values: within limits, with no key given twice, and with `${NAME}` read from the environment."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from arimaflow.data.encoding import encoding_of
from arimaflow.data.errors import ConfigError

Tree = dict[str, Any]
Key = tuple[str | int, ...]

MAX_BYTES = 250_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

# Braces end a value inside `{...}`, so ${NAME} passes through the parser between two private-use characters.
_VARIABLE, _MASKED = re.compile(r"\$\{(\w+)\}"), re.compile("\ue000(\\w+)\ue001")

# What an unquoted word means, as in YAML 1.2. PyYAML's own rules make NO false, 010 eight and 06:00 a number.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,17})")
_DECIMAL = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?")


def read_yaml(path: Path) -> tuple[Tree, dict[Key, str]]:
    """The settings in a file, and where each key stands."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}. Check the path.") from None
    not_a_config = "To forecast a data file, use `arimaflow forecast FILE --horizon N`."
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"{path} is over {MAX_BYTES:,} bytes, the limit for a config. {not_a_config}")
    encoding = encoding_of(raw)
    if encoding is None:
        raise ConfigError(f"{path} is not YAML text. Save it as UTF-8. {not_a_config}")
    tree, places = parse_yaml(raw.decode(encoding, "replace"), str(path))
    if not isinstance(tree, dict):
        raise ConfigError(f"{path} holds no settings. Write lines such as `horizon: 12`. {not_a_config}")
    return tree, places


def parse_yaml(text: str, origin: str) -> tuple[Any, dict[Key, str]]:
    """The value that the text stands for, and where each key stands. `origin` names the text in messages."""
    builder = _Builder(origin)
    try:
        root = yaml.compose(_VARIABLE.sub("\ue000\\1\ue001", text), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        place = builder.place(error.context_mark if "simple key" in str(error.context) else error.problem_mark)
        remedy = "Indent with spaces, put a plain space after each colon, and put values with * : # \\ or { in 'quotes'"
        raise ConfigError(f"{place}: not valid YAML ({error.problem}). {remedy}.") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(f"{origin}: character {error.position + 1} is not text. Remove it.") from None
    except RecursionError:
        raise builder.too_deep() from None
    return None if root is None else builder.value(root, ()), builder.places


class _Builder:
    """Turns parsed nodes into values, counting each use of an alias against the limits."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.places: dict[Key, str] = {}
        self.count = 0

    def place(self, mark: Any) -> str:
        return f"{self.origin}, line {mark.line + 1}"

    def too_deep(self) -> ConfigError:
        return ConfigError(f"{self.origin} nests over {MAX_DEPTH} levels deep, the limit for a config. Flatten it.")

    def value(self, node: yaml.Node, key: Key, depth: int = 0) -> Any:
        self.count += 1
        if self.count > MAX_VALUES:
            raise ConfigError(f"{self.origin} holds over {MAX_VALUES:,} values, the limit for a config. Shorten it.")
        if depth > MAX_DEPTH:
            raise self.too_deep()
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*key, index), depth + 1) for index, item in enumerate(node.value)]
        return self._scalar(node)

    def _mapping(self, node: yaml.MappingNode, key: Key, depth: int) -> Tree:
        own: Tree = {}
        for name_node, value_node in node.value:
            name, place = name_node.value, self.place(name_node.start_mark)
            if not isinstance(name, str):
                raise ConfigError(f"{place}: a key must be a plain name. Remove the brackets around it.")
            if name in own:
                raise ConfigError(f"{place}: `{name}` is given twice. Keep one, or join the two.")
            self.places[*key, name] = place
            own[name] = self.value(value_node, (*key, name), depth)
        inherited = own.pop("<<", {})
        if not isinstance(inherited, dict):
            raise ConfigError(f"{self.places[*key, '<<']}: `<<` takes one alias of a group of settings.")
        return inherited | own

    def _scalar(self, node: yaml.Node) -> Any:
        def look_up(match: re.Match[str]) -> str:
            if match[1] not in os.environ:
                raise ConfigError(f"{self.place(node.start_mark)}: the variable {match[1]} is not set. Export it.")
            return os.environ[match[1]]

        text = node.value
        if getattr(node, "style", None) is None:
            if text.lower() in _WORDS:
                return _WORDS[text.lower()]
            if _INTEGER.fullmatch(text):
                return int(text)
            if _DECIMAL.fullmatch(text):
                return float(text)
        return _MASKED.sub(look_up, text)
