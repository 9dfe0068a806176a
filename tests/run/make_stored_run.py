"""Writes the stored run that test_format.py reads. Run it only when FORMAT_VERSION changes, from the project's root:

PYTHONPATH=tests python tests/run/make_stored_run.py
"""

import shutil
from pathlib import Path

from nights import daily_panel

import arimaflow
from arimaflow.store.reader import FORMAT_VERSION

STORED = Path(__file__).parent / f"stored-v{FORMAT_VERSION}"


def night(days, previous=None):
    settings = {"horizon": 3, "totals": [3], "incremental": {"refit_every": 30}, "model": {"method": "best"}}
    return arimaflow.forecast(daily_panel(2, days).drop(columns="region"), previous=previous, **settings)


if __name__ == "__main__":
    shutil.rmtree(STORED, ignore_errors=True)
    run = Path(night(41, night(40)).write(STORED).run.folder.path)
    manifest = run / "manifest.json"
    manifest.write_text(manifest.read_text().replace(str(STORED.absolute()), "out"))
    for unwanted in (run / "report.html", STORED / "latest", STORED / ".lock"):
        unwanted.unlink(missing_ok=True)
