"""Seeded random series from a given seasonal ARIMA model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError, model_validator

from arimaflow.data.errors import ConfigError
from arimaflow.data.ragged import Floats
from arimaflow.data.settings.base import Section

CHUNK_POINTS = 2_000_000
MAX_LAG = 2000  # the stationary start costs the cube of it


class Simulation(Section):
    """What to simulate: y[t] = mean + drift * t + an ARIMA(p,d,q)(P,D,Q)[season] process."""

    series: PositiveInt = 1
    length: Annotated[int, Field(ge=1, le=10_000_000)] = 120
    ar: tuple[float, ...] = ()
    ma: tuple[float, ...] = ()
    sar: tuple[float, ...] = ()
    sma: tuple[float, ...] = ()
    season: Annotated[int, Field(ge=1, le=MAX_LAG)] = 1
    d: Annotated[int, Field(ge=0, le=3)] = 0
    D: Annotated[int, Field(ge=0, le=3)] = 0
    mean: float = 0.0
    drift: float = 0.0
    sigma: PositiveFloat = 1.0
    seed: NonNegativeInt = 0
    frequency: str | None = None
    start: str = "2000-01-01"

    @model_validator(mode="after")
    def _is_an_arima(self) -> Self:
        if self.season == 1 and (self.sar or self.sma or self.D):
            raise ValueError("`sar`, `sma` and `D` need a `season`, such as 12")
        if max(len(self.ar) + self.season * len(self.sar), len(self.ma) + self.season * len(self.sma)) > MAX_LAG:
            raise ValueError(f"the model reaches back over {MAX_LAG} periods; give fewer coefficients")
        for name, terms, remedy in (("ar", self.ar, "d"), ("sar", self.sar, "D")):
            if np.abs(np.roots(_polynomial(terms, -1))).max(initial=0) > 1 - 1e-8:
                raise ValueError(f"`{name}` is not stationary; make it smaller, and use `{remedy}` for a unit root")
        return self

    def times(self) -> pa.Array:
        """The `ds` of one series."""
        if self.frequency is None:
            return pa.array(np.arange(1, self.length + 1))
        try:
            return pa.array(pd.date_range(self.start, periods=self.length, freq=self.frequency))
        except (ValueError, OverflowError) as error:
            remedy = "give a pandas alias such as D or MS, and a date such as 2000-01-01"
            raise ConfigError(f"cannot make dates from `frequency` and `start`: {error}; {remedy}") from None


def simulate(series: int = 1, length: int = 120, **model: Any) -> pd.DataFrame:
    """Seeded random series, as a long table of `unique_id`, `ds` and `y`.

    Keywords: `ar`, `ma`, `sar`, `sma` (coefficients, with the signs of R and statsmodels), `season`, `d`, `D`,
    `mean`, `drift` (a slope per period), `sigma`, `seed`, and `frequency` and `start` for dates instead of integers.
    A series depends on the seed and its own number alone, not on how many are asked for.
    """
    return pa.concat_tables(simulate_chunks(series, length, **model)).to_pandas()


def write_simulation(path: str | Path, series: int = 1, length: int = 120, **model: Any) -> None:
    """Write what `simulate` gives to a Parquet or CSV file, in bounded memory."""
    from pyarrow import csv, parquet

    writers = {".parquet": parquet.ParquetWriter, ".csv": csv.CSVWriter}
    path = Path(path)
    if path.suffix.lower() not in writers:
        raise ConfigError(f"cannot tell the format of {path}; end its name with .csv or .parquet")
    chunks = simulate_chunks(series, length, **model)
    first = next(chunks)
    path.parent.mkdir(parents=True, exist_ok=True)
    with writers[path.suffix.lower()](path, first.schema) as writer:
        writer.write_table(first)
        for chunk in chunks:
            writer.write_table(chunk)


def simulate_chunks(series: int = 1, length: int = 120, **model: Any) -> Iterator[pa.Table]:
    """What `simulate` gives, some whole series at a time."""
    from scipy.signal import lfilter

    spec = _validated(series=series, length=length, **model)
    times = spec.times()
    ar = np.convolve(_polynomial(spec.ar, -1), _polynomial(spec.sar, -1, spec.season))
    ma = np.convolve(_polynomial(spec.ma, 1), _polynomial(spec.sma, 1, spec.season))
    start = _stationary_start(ar, ma)
    random = np.random.default_rng(spec.seed)
    size = max(1, CHUNK_POINTS // (spec.length + len(start)))
    for first in range(0, spec.series, size):
        count = min(size, spec.series - first)
        noise = spec.sigma * random.standard_normal((count, len(start) + spec.length))
        y, _ = lfilter(ma, ar, noise[:, len(start) :], zi=noise[:, : len(start)] @ start.T)
        for lag in [1] * spec.d + [spec.season] * spec.D:
            y = lfilter([1.0], _polynomial((1.0,), -1, lag), y)
        y += spec.mean + spec.drift * np.arange(spec.length)
        ids = pc.utf8_lpad(pa.array(np.arange(first, first + count) + 1).cast(pa.string()), len(str(spec.series)), "0")
        rows, steps = np.divmod(np.arange(y.size), spec.length)
        named = pc.binary_join_element_wise("s", ids, "")
        yield pa.table({"unique_id": named.take(rows), "ds": times.take(steps), "y": y.ravel()})


def _validated(**given: Any) -> Simulation:
    try:
        return Simulation(**given)
    except ValidationError as error:
        faults = (": ".join([*map(str, e["loc"][:1]), e["msg"].removeprefix("Value error, ")]) for e in error.errors())
        raise ConfigError(f"cannot simulate: {'; '.join(faults)}") from None


def _polynomial(terms: tuple[float, ...], sign: int, lag: int = 1) -> Floats:
    """1 + sign * (terms[0] B^lag + terms[1] B^2lag + ...), lowest power first."""
    polynomial = np.zeros(len(terms) * lag + 1)
    polynomial[0] = 1
    polynomial[lag::lag] = sign * np.array(terms)
    return polynomial


def _stationary_start(ar: Floats, ma: Floats) -> Floats:
    """A root of the stationary covariance of lfilter's state. Drawing from it needs no burn-in, however slow the AR."""
    from scipy.linalg import solve_discrete_lyapunov

    size = max(ar.size, ma.size) - 1
    if size == 0:
        return np.zeros((0, 0))
    ar, ma = (np.pad(terms[1:], (0, size + 1 - terms.size)) for terms in (ar, ma))
    transition = np.eye(size, k=1)
    transition[:, 0] = -ar
    variances, axes = np.linalg.eigh(solve_discrete_lyapunov(transition, np.outer(ma - ar, ma - ar)))
    # The symmetric root is unique, so a seed gives the same series whichever signs the eigenvectors have.
    return (axes * np.sqrt(variances.clip(0))) @ axes.T
