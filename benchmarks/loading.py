"""Loading a tidy file, beside Arrow's reader and a sort."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from typer import Option

import arimaflow
from benchmarks.measure import Row, print_table, scratch, timed
from benchmarks.scale import LENGTH, write_monthly

READERS = {"csv": pyarrow.csv.read_csv, "parquet": pyarrow.parquet.read_table}


def loading(rows: Annotated[int, Option(help="In time-major order.")] = 10_000_000) -> None:
    """`arimaflow.load` on clean rows, beside reading and sorting them with Arrow. The best of three each."""
    print_table("Loading a tidy file", _rows(-(-rows // LENGTH)))


def _rows(series: int) -> Iterator[Row]:
    for suffix, reader in READERS.items():
        with scratch() as folder:
            path = folder / write_monthly(series, folder, suffix)["input"]["path"]
            calls = partial(arimaflow.load, path), partial(_read_and_sort, reader, path)
            ours, arrow = (min(timed(call)[1].seconds for _ in range(3)) for call in calls)
        yield {"file": suffix, "rows": series * LENGTH, "load, s": ours, "Arrow, s": arrow, "ratio": ours / arrow}


def _read_and_sort(reader: Callable[[Path], pa.Table], path: Path) -> pa.Table:
    return reader(path).sort_by([("unique_id", "ascending"), ("ds", "ascending")])
