"""The tables that a run publishes: what a row is, and what each column holds.

Every table starts with `unique_id` and is sorted by it. `forecasts` and `series` follow it with the user's id columns.
"""

from dataclasses import dataclass

import pyarrow as pa

Tables = dict[str, pa.Table]
SIGNIFICANCE = 0.05  # of the unit-root tests, as the stages decide and the report explains

_ORDER = {
    "p": "AR order.",
    "d": "Ordinary differences.",
    "q": "MA order.",
    "P": "Seasonal AR order.",
    "D": "Seasonal differences.",
    "Q": "Seasonal MA order.",
    "season": "The seasonal lag; 1 if there is none.",
    "scale": "What was modelled: `none` (the data), `sqrt`, `log`, or `adjusted` (seasonally).",
    "loglik": "Log-likelihood of the differenced series, on that scale.",
    "aicc": "Corrected Akaike criterion.",
}
_BOUNDS = {"lo_80": "Lower bound, one for each of `levels`.", "hi_80": "Upper bound, one for each of `levels`."}
_STEP = {"ds": "The period forecast.", "step": "Periods after the origin, from 1."}


@dataclass(frozen=True)
class TableSpec:
    """The documentation of one table."""

    row: str
    columns: dict[str, str]


MODEL_TABLES = {
    "forecasts": TableSpec("series and step", {**_STEP, "forecast": "The expected value.", **_BOUNDS}),
    "series": TableSpec(
        "input series, always; of an average, the model columns describe the leading member",
        {
            "status": "`ok`, `fallback` (a simpler method than asked for), `skipped` or `failed`.",
            "reason": "Why the status is not `ok`, or what was left out of the model; else empty.",
            "flags": "Comma-separated: `stale`, `coarser_frequency`, `sparse`, `spikes`, `level_shift`, `late_launch`, "
            "`dropped_regressors`, `runaway_rejected`, `deadline`, `aggregate`.",
            "method": "`average`, `best`, `textbook`, `fixed`, `sparse` or `simple`.",
            "segment": "The rule of `segments` that applied, or empty.",
            "model": "Such as `ARIMA(0,1,1)(0,1,1)[12]`.",
            **_ORDER,
            "season": "The seasonal lag or, if the model has no seasonal terms, the first season looked for; else 1.",
            "members": "Models in the average.",
            "ljung_box_p": "Ljung-Box p-value of the residuals. Small means that they are still correlated.",
            "seasonal_strength": "From 0 to 1. Over 0.5, the series is differenced seasonally.",
            "pacf_cutoff": "The AR order that the PACF suggests.",
            "acf_cutoff": "The MA order that the ACF suggests.",
            "n_obs": "Known values.",
            "n_missing": "Unknown or excluded periods between the first value and the origin.",
            "n_anomalies": "Spikes marked in `fitted`.",
            "origin": "The last period before the forecast.",
            "size": "Mean absolute value of the history.",
            "naive_mae": "Mean absolute change over one season in the history: the scale of MASE.",
            "residual_rmse": "Root mean square of the one-step errors.",
            "update": "`fitted`, `extended` or `reused`.",
        },
    ),
    "stationarity": TableSpec(
        "series and difference tried",
        {
            "d": "Ordinary differences taken before the test.",
            "D": "Seasonal differences taken before the test.",
            "season": "Their lag.",
            "statistic": "ADF statistic, with a constant.",
            "p_value": "Its MacKinnon p-value. Under 0.05 rejects a unit root.",
            "lags": "Lagged differences in the ADF regression, by AIC.",
            "kpss_statistic": "KPSS statistic for a constant level.",
            "kpss_p_value": "Its p-value, within 0.01 to 0.1. Under 0.05 rejects stationarity.",
            "chosen": "Whether the tests settled on this d.",
        },
    ),
    "correlations": TableSpec(
        "series and lag, after the differences that the tests chose",
        {
            "lag": "From 1.",
            "acf": "Autocorrelation.",
            "pacf": "Partial autocorrelation, by Durbin-Levinson.",
            "bound": "1.96 / √n.",
        },
    ),
    "models": TableSpec(
        "series and member",
        {
            "member": "Rank by weight, from 0.",
            "model": "Its name.",
            "weight": "Its share of the forecast. A series' weights sum to 1.",
            "role": "`searched`, `given`, `theta`, `damped`, `level`, `drift` or `simple`.",
            **_ORDER,
            "sigma2": "Innovation variance, on that scale.",
        },
    ),
    "coefficients": TableSpec(
        "series, member and term",
        {
            "member": "As in `models`.",
            "model": "As in `models`.",
            "term": "`ar1`, `ma1`, `sar1`, `sma1`, `mean`, `drift`, or a regressor, holiday or Fourier term.",
            "estimate": "MA signs are those of R and statsmodels.",
            "std_error": "Empty for a term that was set, not estimated.",
        },
    ),
    "fitted": TableSpec(
        "series and observation",
        {
            "ds": "The period.",
            "y": "Your own value, never a cleaned one.",
            "fitted": "The one-step prediction. Empty where differencing leaves none.",
            "residual": "`y` less `fitted`.",
            "anomaly": "Whether `y` was taken for a one-off spike.",
        },
    ),
    "components": TableSpec(
        "series, step and part of the forecast, for series with regressors, holidays or long seasons",
        {
            **_STEP,
            "component": "`baseline`, a regressor, a holiday, `season 365.25`, `yearly dates` or `reconciliation`.",
            "value": "Its part. The parts of a step sum to the forecast.",
        },
    ),
    "totals": TableSpec(
        "series and entry of `totals`",
        {"steps": "How many steps are summed.", "forecast": "The expected sum.", **_BOUNDS},
    ),
}


def bound_names(level: float) -> tuple[str, str]:
    """The columns of one interval: 80 gives `lo_80` and `hi_80`, 99.5 gives `lo_99.5` and `hi_99.5`."""
    return f"lo_{level:g}", f"hi_{level:g}"


def value_names(levels: list[float]) -> list[str]:
    """The point forecast's column, and those of its intervals."""
    return ["forecast", *(name for level in levels for name in bound_names(level))]
