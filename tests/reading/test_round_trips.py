"""A random panel, written in a random combination of forms, reads back equal."""

import csv

import numpy as np
import pandas as pd
import pytest
from reading_tools import read

NAMES = ["North", "Köln Süd", "a,b", 'the "old" shop', "x;y", "São Paulo", "S-01"]
PATTERNS = {
    "D": ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d"],
    "W-MON": ["%G-W%V", "%d/%m/%Y"],
    "MS": ["%Y-%m", "%b-%y", "%Y%m", "%m/%Y", "%d/%m/%Y", "%YM%m"],
    "ME": ["%m/%d/%Y"],
    "YS": ["%Y"],
    "h": ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"],
}
NUMBER_STYLES = [",.", "_.", ".,", "_,", " ,", "'."]  # thousands (_ for none), then decimal


def random_panel(random, alias):
    times = pd.date_range("1995-03-20", periods=random.integers(26, 32), freq=alias, unit="us")
    names = sorted(random.choice(NAMES, random.integers(2, 5), replace=False))
    values = random.uniform(-2e3, 2e6, (times.size, len(names))).round(2)
    values[1:-1][random.random(values[1:-1].shape) < 0.05] = np.nan
    return pd.DataFrame(values, times, names)


def as_cells(random, panel, alias):
    (thousands, decimal), dress = random.choice(NUMBER_STYLES), random.choice(["{}", "${}", "{} €", " {} ", "{}%"])
    missing = random.choice(["", ".", "NA", "n/a", "-", ":"])
    marks = str.maketrans({",": thousands.strip("_"), ".": decimal})
    cells = panel.map(lambda y: missing if np.isnan(y) else dress.format(f"{y:,.2f}".translate(marks)))
    return cells.set_axis(panel.index.strftime(str(random.choice(PATTERNS[alias]))))[:: random.choice([1, -1])]


def as_rows(random, cells):
    layout = random.choice(["long", "wide", "across"])
    if layout == "wide":
        return [["Date", *cells.columns], *([time, *row] for time, row in cells.iterrows())]
    if layout == "across":
        return [["Shop", *cells.index], *([name, *cells[name]] for name in cells)]
    body = [[name, time, cells.at[time, name], "EUR"] for name in cells for time in cells.index]
    table = np.array([[" Shop", "DATE ", "Amount", "Currency"], *random.permutation(body)])
    return table[:, random.permutation(4)].tolist()


def with_clutter(random, rows):
    width = len(rows[0])
    above = [["Monthly report"], ["# exported 2024-05-01"], [], ["Unit:", "EUR"][: width - 1]]
    below = [[], ["Source: our own books, 2024"], [""] * width]
    rows = [*(row for row in above if random.random() < 0.4), *rows, *(row for row in below if random.random() < 0.4)]
    rows.insert(len(rows) // 2 + 2, [""] * width)
    return [row + [""] * (width - len(row)) for row in rows] if random.random() < 0.5 else rows


@pytest.mark.parametrize("seed", range(150))
def test_round_trip(tmp_path, seed):
    random = np.random.default_rng(seed)
    alias = random.choice(list(PATTERNS))
    panel = random_panel(random, alias)
    rows = with_clutter(random, as_rows(random, as_cells(random, panel, alias)))
    path = tmp_path / random.choice(["a.csv", "a.csv", "a.csv", "a.xlsx"])
    if path.suffix == ".xlsx":
        pd.DataFrame(map(pd.Series, rows)).to_excel(path, header=False, index=False)
    else:
        with path.open("w", newline="", encoding=random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])) as file:
            form = {"delimiter": random.choice(list(",;\t|")), "lineterminator": random.choice(["\n", "\r\n"])}
            csv.writer(file, quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item(), **form).writerows(rows)

    source = read(path)
    found = source.to_frame().pivot(index="ds", columns="unique_id", values="y")
    pd.testing.assert_frame_equal(
        found, panel, check_names=False, check_freq=False, check_column_type=False, check_exact=True
    )
    assert read(path, **source.reading.pinned()["input"]).fingerprint == source.fingerprint
