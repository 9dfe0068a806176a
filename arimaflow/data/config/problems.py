"""Pydantic's findings as sentences that name the key and the remedy."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from arimaflow.data.config.document import Key, Tree
from arimaflow.data.config.secrets import is_secret, redact
from arimaflow.data.settings import Settings
from arimaflow.data.settings.model import ModelSettings

_MOST_SHOWN = 8
_WANTED = {
    "model_type": "a group of `key: value` settings ({} for the defaults)",
    "dict_type": "a group of `key: value` settings",
    "list_type": "a list, such as [a, b]",
    "tuple_type": "a list, such as [0, 1]",
    "string_type": "text (put it in quotes)",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "date_from_datetime_parsing": "a date such as 2024-12-31",
    "datetime_from_date_parsing": "a date such as 2024-12-31",
}


def describe_problems(error: ValidationError, tree: Tree, places: dict[Key, str]) -> str:
    """One line for each key at fault."""
    by_key: dict[Key, list[ErrorDetails]] = {}
    for problem in error.errors():
        by_key.setdefault(_written_key(problem, tree), []).append(problem)
    # A value that fits one form of a setting in all but a detail is also reported against the other forms.
    outer = {key[:length] for key in by_key for length in range(1, len(key))}
    keys = [key for key in by_key if key not in outer]
    lines = [(f"{places[key]}: " if key in places else "") + _sentence(key, by_key[key]) for key in keys[:_MOST_SHOWN]]
    return redact("\n".join(lines))


def _written_key(problem: ErrorDetails, tree: Tree) -> Key:
    """The problem's location less pydantic's names for the branches of a union."""
    location, segments = problem["loc"], tree.get("segments")
    if location and location[0] not in tree and isinstance(segments, list):
        for index, segment in enumerate(segments):  # a segment's model is checked last, on its own
            if isinstance(segment, dict) and location[0] in (segment.get("model") or ()):
                location = ("segments", index, "model", *location)
                break
    key: Key = ()
    node: Any = tree
    for part in location:
        if part in (node if isinstance(node, dict) else range(len(node)) if isinstance(node, list | tuple) else ()):
            key, node = (*key, part), node[part]
    return (*key, location[-1]) if problem["type"] == "missing" and isinstance(node, dict) else key


def _sentence(key: Key, problems: list[ErrorDetails]) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            return f"`{name}` is not a setting. {_suggestion(key)}"
        if problem["type"] == "missing":
            return (
                f"`{name}` is missing." + " Add it."
                if isinstance(problem["input"], dict)
                else f"`{name}` is too short."
            )
        if problem["type"] == "value_error":
            return (f"{name}: " if name else "") + f"{problem['ctx']['error']}."
    wanted = " or ".join(dict.fromkeys(map(_wanted, problems)))
    given = problems[0]["input"]
    shown = "" if is_secret(name) or isinstance(given, dict | list) else f", not {redact(repr(given))[:60]}"
    return f"`{name}` must be {wanted}{shown}."


def _wanted(problem: ErrorDetails) -> str:
    message = problem["msg"].removeprefix("Input should be ")
    return _WANTED.get(problem["type"], message if message != problem["msg"] else f"changed ({message.lower()})")


def _suggestion(key: Key) -> str:
    """The nearest valid key: the same name elsewhere, else a similar one, a sibling first."""
    *group, name = (part for part in key if isinstance(part, str))
    known = [*_keys_of(Settings), *_keys_of(ModelSettings, ("segments", "model"))]
    siblings = [each for each in known if list(each[:-1]) == group]
    word = name.lower().rpartition(".")[2]
    for candidates, cutoff in ((siblings, 0.85), (known, 1.0), (siblings, 0.6), (known, 0.7)):
        by_name = {each[-1]: each for each in reversed(candidates)}
        for match in get_close_matches(word, by_name, 1, cutoff):
            *parents, last = by_name[match]
            where = "" if parents == group else f", under `{'.'.join(parents)}`" if parents else ", at the top level"
            return f"Did you mean `{last}`{where}?"
    return f"Choose from: {', '.join(each[-1] for each in siblings)}."


def _keys_of(annotation: Any, parents: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield from ((*parents, name) for name in annotation.model_fields)
        for name, field in annotation.model_fields.items():
            yield from _keys_of(field.annotation, (*parents, name))
    for argument in get_args(annotation):
        yield from _keys_of(argument, parents)
