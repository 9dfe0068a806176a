"""Runs one peer on the series in a JSON job. A script of its own, since statsforecast pins an older pandas."""

import json
import sys
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np


def forecast(job: dict, y: np.ndarray, x: np.ndarray | None) -> list[list[float]]:
    """The mean, and the bounds of the 95% interval."""
    past, future = (None, None) if x is None else (x[: y.size], x[y.size :][: job["horizon"]])
    if job["method"] == "pmdarima":
        from pmdarima import auto_arima

        model = auto_arima(y, past, m=job["season"], error_action="ignore")
        mean, bounds = model.predict(job["horizon"], future, return_conf_int=True)
        return [mean.tolist(), *bounds.T.tolist()]
    from statsforecast import models

    model = getattr(models, job["method"])(season_length=job["season"])
    result = model.forecast(y, job["horizon"], X=past, X_future=future, level=[80, 95])
    return [np.asarray(result[name]).tolist() for name in ("mean", "lo-95", "hi-95")]


def main(path: Path) -> None:
    warnings.simplefilter("ignore")
    job = json.loads(path.read_text())
    series = [np.array(y) for y in job["series"]]
    regressors = [np.array(x) for x in job["regressors"]] if job["regressors"] else [None] * len(series)
    forecast(job | {"season": 1}, series[0][:40], None)  # imports and compiles
    started = time.process_time()
    forecasts = [forecast(job, y, x) for y, x in zip(series, regressors, strict=True)]
    seconds = (time.process_time() - started) / len(series)
    package = "pmdarima" if job["method"] == "pmdarima" else "statsforecast"
    path.write_text(
        json.dumps({"forecasts": forecasts, "seconds": seconds, "package": f"{package} {version(package)}"})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
