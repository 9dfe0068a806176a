"""Forecast error on the M3 and Tourism competitions, beside statsforecast's automatic methods."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

import arimaflow
from benchmarks.data import COMPETITIONS, Competition, competition, long_frame
from benchmarks.measure import Row, chosen, print_table
from benchmarks.peers import ENVIRONMENT, run_peer, statsforecast_python

PEERS = ("AutoARIMA", "AutoETS", "AutoTheta")
KEPT = ENVIRONMENT.with_name("peer-forecasts")


def accuracy(
    only: Annotated[list[str] | None, Option(help="Sets whose name contains this. May repeat.")] = None,
    every: Annotated[int, Option(help="Use every nth series.")] = 1,
) -> None:
    """MASE, MSIS and coverage on the M3 and Tourism sets. The peers' forecasts are kept under build/."""
    sets = {name: competition(name, every) for name in chosen(COMPETITIONS, only)}
    statsforecast_python()
    with ThreadPoolExecutor(2) as pool:
        jobs = {
            (name, peer): pool.submit(_peer_forecasts, f"{name} every {every}", peer, data)
            for name, data in sets.items()
            for peer in PEERS
        }
    scores = {}
    for name, data in sets.items():
        theirs = {peer: jobs[name, peer].result() for peer in PEERS}
        methods = {
            "arimaflow": _our_forecasts(data),
            **theirs,
            "mean of the three": np.mean([*theirs.values()], axis=0),
        }
        scores |= {(name, method): _scores(forecasts, data) for method, forecasts in methods.items()}
    table = pd.DataFrame(scores).T
    for metric in table:
        print_table(metric, _rows(table[metric].unstack(sort=False), sets, is_share=metric.startswith("Coverage")))


def _our_forecasts(data: Competition) -> np.ndarray:
    forecasts = arimaflow.forecast(long_frame(data.train), **data.settings).forecasts
    return forecasts[["forecast", "lo_95", "hi_95"]].to_numpy().reshape(*data.test.shape, 3).swapaxes(1, 2)


def _peer_forecasts(name: str, peer: str, data: Competition) -> np.ndarray:
    path = KEPT / f"{name} {peer}.npy".replace(" ", "-")
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        np.save(path, run_peer(peer, data.train, data.season, data.test.shape[1]).forecasts)
    return np.load(path)


def _scores(forecasts: np.ndarray, data: Competition) -> dict[str, float]:
    """Means over the series. MSIS is the 95% interval score, scaled like MASE."""
    mean, low, high = forecasts.swapaxes(0, 1)
    scale = np.array([np.abs(y[data.season :] - y[: -data.season]).mean() for y in data.train])[:, None]
    outside = (low - data.test).clip(0) + (data.test - high).clip(0)
    return {
        "MASE": (np.abs(data.test - mean) / scale).mean(),
        "MSIS": ((high - low + 40 * outside) / scale).mean(),
        "Coverage of the 95% interval": (outside == 0).mean(),
    }


def _rows(scores: pd.DataFrame, sets: dict[str, Competition], is_share: bool) -> Iterator[Row]:
    for name, data in sets.items():
        yield {"set": name, "series": len(data.train)} | scores.loc[name].map("{:.3f}".format).to_dict()
    if is_share:
        yield {"set": "mean"} | scores.mean().to_dict()
    else:
        relative = np.exp(np.log(scores.div(scores["AutoARIMA"], axis=0)).mean())
        yield {"set": "geometric mean, over AutoARIMA's"} | relative.map("{:.3f}".format).to_dict()
