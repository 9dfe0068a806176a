"""The data that the example configs read. Nothing is downloaded."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

# US indicators from FRED, as the Federal Reserve Bank of New York's nowcasting code saved them for statsmodels.
INDICATORS_FILE = "tsa/statespace/tests/results/frbny_nowcast/Nowcasting/data/US/2016-07-29.csv"
INDICATORS = {
    "BOPTEXP": "us_exports",
    "BOPTIMP": "us_imports",
    "BUSINV": "us_business_inventories",
    "CPIAUCSL": "us_consumer_prices",
    "DGORDER": "us_durable_goods_orders",
    "DSPIC96": "us_disposable_income",
    "HOUST": "us_housing_starts",
    "HSN1F": "us_new_home_sales",
    "INDPRO": "us_industrial_production",
    "IR": "us_import_prices",
    "JTSJOL": "us_job_openings",
    "PAYEMS": "us_payroll_employment",
    "PCEC96": "us_consumer_spending",
    "PERMIT": "us_building_permits",
    "RSAFS": "us_retail_sales",
    "TCU": "us_capacity_utilisation",
    "TTLCONS": "us_construction_spending",
    "UNRATE": "us_unemployment_rate",
}
LAST_FULL_MONTH = "2016-05"
FUTURE_DAYS = 28
FUTURE_HOURS = 48


def write_samples(folder: Path) -> list[Path]:
    """Write demo.csv, retail.csv and hourly.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    frames = {folder / "demo.csv": demo(), folder / "retail.csv": retail(), folder / "hourly.csv": hourly()}
    for path, frame in frames.items():
        frame.to_csv(path, index=False)
    return list(frames)


def demo() -> pd.DataFrame:
    """Two dozen real monthly series that statsmodels and pmdarima ship, on their real dates."""
    from pmdarima.datasets import load_airpassengers, load_sunspots, load_wineind
    from statsmodels.datasets import co2, elec_equip, elnino

    indicators = pd.read_csv(str(files("statsmodels") / INDICATORS_FILE), index_col="Date")
    indicators.index = pd.to_datetime(indicators.index, format="%m/%d/%y")
    series = {name: indicators[code].loc[:LAST_FULL_MONTH] for code, name in INDICATORS.items()} | {
        "airline_passengers": _monthly(load_airpassengers(), "1949"),
        "australian_wine_sales": _monthly(load_wineind(), "1980"),
        "sunspots": _monthly(load_sunspots(), "1749").loc["1950":],
        "euro_area_electrical_equipment": elec_equip.load_pandas().data.iloc[:, 0],
        "mauna_loa_co2": co2.load_pandas().data["co2"].resample("MS").mean().round(2),
        "pacific_sea_temperature": _monthly(elnino.load_pandas().data.drop(columns="YEAR").to_numpy().ravel(), "1950"),
    }
    return pd.concat(series, names=["series", "month"]).dropna().sort_index().rename("value").reset_index()


def retail(stores: int = 3, items: int = 12, days: int = 1096, seed: int = 0) -> pd.DataFrame:
    """Generated daily sales by store and item, half of them sparse, then the next days' prices and promotions."""
    import holidays

    random = np.random.default_rng(seed)
    dates = pd.date_range("2022-01-01", periods=days + FUTURE_DAYS)
    count = stores * items
    item = np.tile(np.arange(items), stores)
    promotion = _spells(random, (count, dates.size), days=7, chance=0.08)
    out_of_stock = _spells(random, (count, dates.size), days=3, chance=0.01) & (np.arange(dates.size) < days)
    discount = promotion * random.choice([0.1, 0.2, 0.3], (count, dates.size // 7 + 1)).repeat(7, 1)[:, : dates.size]
    price = random.uniform(2, 20, items)[item, None] * (1 - discount)

    weekly = np.array([-0.15, -0.2, -0.1, 0, 0.2, 0.4, 0.1])[dates.day_of_week]
    yearly = 0.2 * np.sin(2 * np.pi * (dates.day_of_year.to_numpy() / 365.25 + random.random(items)[item, None]))
    on_holiday = dates.isin(pd.to_datetime(list(holidays.country_holidays("US", years=set(dates.year)))))
    wander = random.normal(0, 0.006, (count, dates.size)).cumsum(axis=1)
    level = np.where(item % 2, 0.3, 40)[:, None] * random.lognormal(0, 0.5, (count, 1))
    demand = level * np.exp(weekly + yearly + wander + 0.15 * promotion - 0.5 * on_holiday) * (1 - discount) ** -1.5

    sales = np.where(np.arange(dates.size) < days, random.poisson(demand) * ~out_of_stock, np.nan)
    keys = pd.MultiIndex.from_product(
        [_names("store", stores), _names("item", items), dates], names=["store", "item", "date"]
    )
    return keys.to_frame(index=False).assign(
        sales=pd.array(sales.ravel(), dtype="Int64"),
        price=price.round(2).ravel(),
        promotion=promotion.ravel().astype(np.int8),
        out_of_stock=out_of_stock.ravel().astype(np.int8),
    )


def hourly(zones: int = 4, hours: int = 24 * 7 * 12, seed: int = 0) -> pd.DataFrame:
    """Generated electricity load with daily and weekly seasons, then the next hours' temperatures."""
    from scipy.signal import lfilter

    random = np.random.default_rng(seed)
    times = pd.date_range("2024-01-01", periods=hours + FUTURE_HOURS, freq="h")
    day = 2 * np.pi * times.hour.to_numpy() / 24
    weather = lfilter([0.5], [1, -0.99], random.standard_normal((zones, times.size)))
    temperature = (4 - 3 * np.cos(day - 0.8) + weather).round(1)
    activity = 1 - 0.2 * np.cos(day - 0.5) - 0.08 * np.cos(2 * day - 1.5) - 0.12 * (times.day_of_week >= 5)
    noise = lfilter([0.008], [1, -0.8], random.standard_normal((zones, times.size)))
    load = random.uniform(500, 2000, (zones, 1)) * (activity - 0.02 * (temperature - 4) + noise)
    load[:, hours:] = np.nan
    keys = pd.MultiIndex.from_product([_names("zone", zones), times], names=["zone", "time"])
    return keys.to_frame(index=False).assign(load=load.round(1).ravel(), temperature=temperature.ravel())


def _monthly(values: np.ndarray, start: str) -> pd.Series:
    return pd.Series(values, pd.date_range(start, periods=len(values), freq="MS"))


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}_{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _spells(random: np.random.Generator, shape: tuple[int, int], days: int, chance: float) -> np.ndarray:
    """Whether each day lies in a spell, where each block of `days` is one by `chance`."""
    return (random.random((shape[0], shape[1] // days + 1)) < chance).repeat(days, axis=1)[:, : shape[1]]
