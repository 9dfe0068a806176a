"""The rows of a query, streamed through SQLAlchemy."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from arimaflow.data.errors import InputError
from arimaflow.data.settings.input import SqlSettings
from arimaflow.reading.repairs import Repairs
from arimaflow.reading.table import NoRows, RawTable, column_names

_FETCH_CELLS = 300_000
_PASSING_FAULT = re.compile(r"refused|timeout expired|timed out|closed the conn|terminating|starting up|is locked")


def engine_for(settings: SqlSettings) -> Any:
    """An engine that has not connected yet. Raises InputError for a bad URL or a missing driver."""
    scheme, _, rest = settings.url.partition("://")
    is_postgres = scheme in ("postgres", "postgresql")
    try:
        import sqlalchemy

        url = sqlalchemy.make_url(f"postgresql+psycopg://{rest}" if is_postgres else settings.url)
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except ImportError as error:
        package = (
            '"arimaflow[postgres]"' if is_postgres else '"arimaflow[sql]"' if error.name == "sqlalchemy" else error.name
        )
        raise InputError(f"`input.sql` needs a driver: pip install {package}") from None
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(
            "`input.sql.url` is not the URL of a known database; write it like postgresql://user:password@host/name"
        ) from None
    if (
        engine.name == "sqlite" and not url.query and not Path(url.database or "").is_file()
    ):  # connecting would create it
        raise InputError(f"the database {url.database} does not exist; check `input.sql.url`")
    return engine


def open_query(settings: SqlSettings) -> RawTable:
    """The query runs once."""
    engine = engine_for(settings)
    name = f"the query on {engine.name} database {engine.url.database}"
    parts = _fetch(engine, settings.query, name)
    first = next(parts, None)
    if first is None:
        raise NoRows.of(name)

    def read(columns: list[str], _: Repairs) -> Iterator[pa.Table]:
        return (part.select(columns) for part in chain([first], parts))

    return RawTable(name, first.column_names, read, reads_once=True)


def _fetch(engine: Any, query: str, name: str) -> Iterator[pa.Table]:
    from sqlalchemy.exc import SQLAlchemyError

    try:
        with engine.connect() as connection:
            options = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(query, execution_options=options)
            names = column_names(list(result.keys()))
            for rows in result.partitions(_FETCH_CELLS // len(names) + 1):
                yield pa.table([_as_array(cells) for cells in zip(*rows, strict=True)], names)
    except SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
        kind = ConnectionError if _PASSING_FAULT.search(cause) else InputError  # the first is retried
        raise kind(f"{name} failed: {cause}; check `input.sql`") from None


def _as_array(cells: tuple[Any, ...]) -> pa.Array:
    """SQLite lets a column mix types, and such a column becomes text."""
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError):
        array = None
    if array is None or isinstance(array, pa.ExtensionArray):
        return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
    return array
