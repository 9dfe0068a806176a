"""The text that names a series."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.tables import MODEL_TABLES

BLANK = "(blank)"
_ESCAPES = (("%", "%25"), ("/", "%2F"))
_OUTPUT_COLUMNS = {"unique_id", "y", *MODEL_TABLES["forecasts"].columns, *MODEL_TABLES["series"].columns}


def join_ids(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One column is its own id. Several are joined by `/`, escaped so that no two combinations collide."""
    if len(parts) == 1:
        return parts[0]
    for character, escape in _ESCAPES:
        parts = [pc.replace_substring(part, character, escape) for part in parts]
    return pc.binary_join_element_wise(*parts, "/")


def split_ids(ids: pa.Array, count: int) -> list[pa.Array]:
    """The columns that the ids were joined from."""
    if count <= 1:
        return [ids] * count
    split = pc.split_pattern(ids, "/")
    parts = [pc.list_element(split, place) for place in range(count)]
    for character, escape in reversed(_ESCAPES):
        parts = [pc.replace_substring(part, escape, character) for part in parts]
    return parts


def output_names(columns: tuple[str, ...]) -> tuple[str, ...]:
    """What the id columns are called in the tables, where a name such as `model` is taken."""
    if columns == ("unique_id",):
        return ()
    names: list[str] = []
    for column in columns:
        name = column
        while name in _OUTPUT_COLUMNS or re.fullmatch(r"(lo|hi)_[\d.]+", name) or name != column and name in columns:
            name += "_id"
        names.append(name)
    return tuple(names)
