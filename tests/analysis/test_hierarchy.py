from functools import partial
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear

from arimaflow.analysis.hierarchy import aggregate_settings, build_hierarchy
from arimaflow.analysis.reconciliation import reconcile
from arimaflow.data.errors import ConfigError
from arimaflow.data.panel import Regressors
from arimaflow.data.settings import Settings
from arimaflow.data.staleness import STALE_PROBLEM

COLUMNS = ("state", "store")


def settings_of(levels=(["state"],), **given):
    return Settings(horizon=2, hierarchy=list(levels), origin="latest", **given)


def build(panel, settings=None, batch_size=2):
    batches = np.split(np.arange(len(panel)), range(batch_size, len(panel), batch_size))
    return build_hierarchy([partial(panel.take, rows) for rows in batches], settings or settings_of())


def histories(hierarchy):
    panel = hierarchy.aggregates
    return dict(zip(panel.keys["unique_id"].to_pylist(), np.split(panel.values, panel.offsets[1:-1]), strict=True))


@pytest.fixture
def reconciled(make_panel, make_forecasts):
    """Reconciles the given base paths of leaves, named like N/1, and of aggregates, in two parts."""

    def run(paths, errors=None, flags=None, leaves=None, extra=None, **given):
        settings = settings_of(**given)
        leaves = leaves or [name for name in paths if "=" not in name and name != "total"]
        hierarchy = build(make_panel({name: [1, 2] for name in leaves}, COLUMNS), settings, batch_size=50_000)
        series = {
            "unique_id": list(paths),
            "status": ["ok"] * len(paths),
            "reason": [""] * len(paths),
            "flags": [(flags or {}).get(name, "") for name in paths],
            "residual_rmse": [float((errors or {}).get(name, 1)) for name in paths],
        }
        tables = {"forecasts": make_forecasts(paths), "series": pa.table(series)}
        halves = [{n: t.filter(np.arange(len(t)) % 2 == odd) for n, t in tables.items()} for odd in (1, 0)]
        done = reconcile(hierarchy, halves, settings).apply(tables | (extra or {}))
        return {name: table.to_pandas().set_index("unique_id") for name, table in done.items()}

    return run


def test_crossed_levels_sum_their_leaves_and_have_null_in_the_other_columns(make_panel):
    panel = make_panel({"N/1": [1, 2], "N/2": [10, 20], "S/1": [100, 200]}, COLUMNS)
    hierarchy = build(panel, settings_of([["state"], ["store"], ["store", "state"], ["state"]]))
    assert hierarchy.aggregates.keys.to_pydict() == {
        "unique_id": ["state=N", "state=S", "store=1", "store=2", "total"],
        "state": ["N", "S", None, None, None],
        "store": [None, None, "1", "2", None],
    }
    assert_array_equal(hierarchy.aggregates.values[::2], [11, 100, 101, 10, 111])


def test_late_ended_and_skipped_leaves_and_gaps(make_panel):
    series = {"N/1": [10, nan, 30, 40, nan], "N/2": [100] * 4, "S/1": [5, 5, nan, nan, nan], "S/2": [7] * 5}
    problems = {"S/1": STALE_PROBLEM, "S/2": "it has conflicting values"}
    hierarchy = build(make_panel(series, COLUMNS, np.array([0, 1, 0, 0]), problems))
    assert_array_equal(histories(hierarchy)["total"], [15, 125, 130, 140, 140])
    assert list(hierarchy.aggregates.problems != "") == [False, True, False]


def test_an_excluded_value_is_bridged_and_a_mostly_guessed_sum_is_unknown(make_panel):
    panel = make_panel({"N/1": [1, 0, 3, 4, 5], "N/2": [9, 9, 9, nan, 9]}, COLUMNS, excluded=np.arange(10) == 1)
    assert_array_equal(histories(build(panel))["total"], [10, 11, 12, nan, 14])


def test_batching_changes_no_bit(make_panel):
    random = np.random.default_rng(0)
    values = np.where(random.random((12, 30)) < 0.1, nan, random.lognormal(0, 3, (12, 30)))
    panel = make_panel({f"{row % 3}/{row}": values[row] for row in range(12)}, COLUMNS)
    assert_array_equal(build(panel, batch_size=1).aggregates.values, build(panel, batch_size=7).aggregates.values)


def test_an_aggregates_regressor_is_the_mean_of_its_leaves(make_panel):
    prices = Regressors(("price",), ("price",), np.array([[1, 2, 3, 4, nan, nan, nan, nan]]), reach=1)
    panel = make_panel({"N/1": [1, 1], "N/2": [1], "S/1": [1, 1]}, COLUMNS, np.array([0, 1, 0]), regressors=prices)
    assert_array_equal(build(panel).aggregates.regressors.values, [[1, 3, 3, 0, 0, 0, 1, 3, 3]])


def test_an_aggregate_never_takes_the_id_of_a_leaf(make_panel):
    hierarchy = build(make_panel({"total": [1], "total*": [2]}), settings_of([]))
    assert list(histories(hierarchy)) == ["total**"]


def test_a_level_of_unknown_columns_and_ragged_origins_are_refused(make_panel):
    with pytest.raises(ConfigError, match="`region`.*state, store.*input.id"):
        build(make_panel({"N/1": [1]}, COLUMNS), settings_of([["region"]]))
    with pytest.raises(ConfigError, match="origin: latest"):
        build(make_panel({"N/1": [1], "N/2": [1, 2]}, COLUMNS))


def test_the_bounds_of_a_leaf_do_not_cap_an_aggregate():
    assert aggregate_settings(settings_of(bounds=[0, 100])).bounds == "auto"


@pytest.mark.parametrize("bounds", [None, "auto", [0, 8]])
@pytest.mark.parametrize("seed", range(5))
def test_mint_equals_dense_weighted_least_squares(reconciled, bounds, seed):
    random = np.random.default_rng(seed)
    leaves = [f"{state}/{store}" for state, store in product("ENS", "1234")]
    summing = np.vstack([np.eye(12), np.kron(np.eye(3), np.ones(4)), np.tile(np.eye(4), 3), np.ones(12)])
    names = [*leaves, *(f"state={s}" for s in "ENS"), *(f"store={s}" for s in "1234"), "total"]
    base = (summing @ random.uniform(0, 5, (12, 2)) * random.lognormal(0, 0.8, (20, 2))).clip(0.01)
    base[:12] = base[:12].clip(max=8)
    errors = random.lognormal(0, 1, 20)
    paths, weights = dict(zip(names, base, strict=True)), dict(zip(names, errors, strict=True))
    rows = reconciled(paths, weights, levels=[["state"], ["store"]], bounds=bounds)["forecasts"]

    limits = {"None": (-np.inf, np.inf), "auto": (0, np.inf)}.get(str(bounds), bounds)
    twin = [lsq_linear(summing / errors[:, None], step / errors, limits, "bvls").x for step in base.T]
    assert_allclose(rows["forecast"].to_numpy().reshape(20, 2), summing @ np.transpose(twin), atol=1e-7)
    ordered = rows[["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]].to_numpy()
    assert (np.diff(ordered) >= 0).all() and ordered.min() >= limits[0] and ordered[:24].max() <= limits[1]


def test_bottom_up_keeps_the_leaves_and_moves_an_aggregates_interval(reconciled):
    paths = {"N/1": [10, 10], "N/2": [20, 30], "total": [99, 99]}
    rows = reconciled(paths, levels=[], reconcile="bottom_up")["forecasts"]
    assert rows["forecast"].tolist() == [10, 10, 20, 30, 30, 40]
    assert rows.loc["total", "hi_95"].tolist() == [32, 42]


def test_totals_and_components_follow_the_forecast(reconciled):
    bounds = {"lo_80": [18.0], "hi_80": [22.0], "lo_95": [17.0], "hi_95": [23.0]}
    totals = pa.table({"unique_id": ["N/1"], "steps": [2], "forecast": [20.0]} | bounds)
    parts = {"step": [1, 1, 2, 2], "component": ["baseline", "price"] * 2, "value": [9.0, 1, 8, 2]}
    extra = {"totals": totals, "components": pa.table({"unique_id": ["N/1"] * 4} | parts)}
    tables = reconciled({"N/1": [10, 10], "N/2": [20, 20], "total": [33, 36]}, extra=extra, levels=[])
    assert_allclose(tables["forecasts"].loc["N/1", "forecast"], [11, 12])
    assert_allclose(tables["totals"].loc["N/1", ["lo_95", "forecast", "hi_95"]].astype(float), [20, 23, 26])
    assert_allclose(tables["components"].groupby("step")["value"].sum(), [11, 12])
    assert tables["components"]["component"].tolist() == ["baseline", "price", "reconciliation"] * 2


def test_a_sparse_series_keeps_its_bounds(reconciled):
    rows = reconciled({"N/1": [2, 2], "N/2": [9, 9], "total": [12.5, 9.5]}, flags={"N/1": "sparse"}, levels=[])
    assert_allclose(rows["forecasts"].loc["N/1", ["lo_95", "forecast", "hi_95"]], [[0, 2.5, 4], [0, 1.5, 4]])


def test_an_aggregate_reaches_only_as_far_as_all_its_leaves(reconciled):
    tables = reconciled({"N/1": [1], "S/1": [2, 2], "state=N": [1, 1], "state=S": [2, 4], "total": [3, 50]})
    assert tables["forecasts"].index.tolist() == ["N/1", "S/1", "S/1", "state=N", "state=S", "state=S", "total"]
    assert_allclose(tables["forecasts"].loc["S/1", "forecast"], [2, 3])
    assert "shortest horizon" in tables["series"].loc["total", "reason"]


def test_a_failed_leaf_is_not_pressed_on_its_siblings(reconciled):
    paths = {"N/1": [1, 1], "state=N": [1, 1], "state=S": [90, 90], "total": [91, 91]}
    tables = reconciled(paths, leaves=["N/1", "S/1"])
    assert tables["forecasts"]["forecast"].tolist() == [1] * 6
    assert tables["series"]["status"].tolist() == ["ok", "ok", "skipped", "ok"]
    assert "leaves out 1 series" in tables["series"].loc["total", "reason"]


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_units_and_constant_series_do_not_matter(reconciled, unit):
    paths = {"N/1": [5 * unit], "N/2": [5 * unit], "total": [12 * unit]}
    rows = reconciled(paths, {"N/1": 0, "N/2": unit, "total": 0}, levels=[])["forecasts"]
    assert_allclose(rows["forecast"] / unit, [5, 7, 12], rtol=1e-5)


def test_a_hundred_thousand_crossed_leaves_add_up(reconciled):
    random = np.random.default_rng(0)
    leaves = {
        f"{a}/{b}": [value]
        for (a, b), value in zip(product(range(500), range(200)), random.random(100_000), strict=True)
    }
    sums = {f"state={a}": [80] for a in range(500)} | {f"store={b}": [240] for b in range(200)} | {"total": [45_000]}
    forecast = reconciled(leaves | sums, levels=[["state"], ["store"]])["forecasts"]["forecast"].to_numpy()
    grid = forecast[:100_000].reshape(500, 200)
    assert_allclose(forecast[100_000:], [*grid.sum(axis=1), *grid.sum(axis=0), grid.sum()])
    assert grid.min() == 0 and 44_000 < grid.sum() < 46_000
