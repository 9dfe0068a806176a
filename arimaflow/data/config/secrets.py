"""Keeps passwords and tokens out of logs, manifests and messages."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arimaflow.data.errors import ArimaflowError

HIDDEN = "***"

_SECRET_NAME = re.compile(r"passw|(\b|_)pass\b|secret|token|credential|_key\b|apikey|webhook", re.IGNORECASE)
_IN_TEXT = (
    re.compile(r"(://[^/:@\s]*:)\S*(?=@)"),  # scheme://user:password@host
    re.compile(r"(https?://)[^/:@\s]+(?=@)"),  # https://token@host
    re.compile(r"(https?://[^\s?]*\?)[^\s'\"]+"),  # signed URLs name their token as they please
    re.compile(r"(\b(?:passw(?:or)?d|pwd|\w*secret|\w*token|api_?key|odbc_connect)=)[^\s&;]+", re.IGNORECASE),
)
_SHORTEST_SECRET = 8  # a shorter value, such as "test", turns up in harmless text


def is_secret(name: str) -> bool:
    """Whether a setting or an environment variable is named like a secret."""
    return _SECRET_NAME.search(name) is not None


def redact(text: str) -> str:
    """The text without credentials in URLs. The value of a secret environment variable becomes `${NAME}`."""
    return redact_tree(text)


def redact_tree(tree: Any) -> Any:
    """Nested settings without their secrets."""
    secrets = {name: value for name, value in os.environ.items() if len(value) >= _SHORTEST_SECRET and is_secret(name)}

    def cleaned(node: Any) -> Any:
        if isinstance(node, dict):
            return {name: None if name == "webhook" else cleaned(value) for name, value in node.items()}
        if isinstance(node, list):
            return [cleaned(item) for item in node]
        if isinstance(node, str):
            for pattern in _IN_TEXT:
                node = pattern.sub(rf"\1{HIDDEN}", node)
            for name, value in secrets.items():
                node = node.replace(value, f"${{{name}}}")
        return node

    return cleaned(tree)


@contextmanager
def without_secrets() -> Iterator[None]:
    """Where an error's traceback would show a secret, raise one in its place that does not."""
    try:
        yield
    except Exception as error:
        shown = "".join(traceback.format_exception(error))
        if redact(shown) == shown:
            raise
        kind = type(error) if isinstance(error, ArimaflowError) else OSError
        raise kind(redact(str(error))) from None
