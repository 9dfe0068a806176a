"""How much runs at once, when a run hurries, and what it leaves out."""

from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from arimaflow.data.config import make_settings
from arimaflow.run import deadline as deadline_module
from arimaflow.run.deadline import Deadline
from arimaflow.run.pipeline import Runner
from arimaflow.run.sizing import LARGE_RUN_POINTS, Trim
from arimaflow.store.parts import Receipt


def settings(**given):
    return make_settings({"horizon": 12} | given)


def test_no_more_batches_are_drawn_than_can_run():
    drawn, finished, in_flight = [], [], []

    def works():
        for number in range(20):
            drawn.append(number)
            in_flight.append(len(drawn) - len(finished))
            yield number

    with ThreadPoolExecutor(8) as threads:
        Runner(lambda work: threads.submit(Receipt, work), threads=3).spread(works(), finished.append)
    assert max(in_flight) == 3
    assert sorted(receipt.index for receipt in finished) == list(range(20))


def test_a_failed_batch_fails_the_run():
    failed = Future()
    failed.set_exception(OSError("gone"))
    with pytest.raises(OSError, match="gone"):
        Runner(lambda _: failed, threads=4).spread([0], print)


@pytest.mark.parametrize(("allowed", "fewest_full", "most_full"), [(2000, 100, 100), (600, 45, 57), (150, 1, 6)])
def test_a_run_hurries_only_as_much_as_it_must_to_be_on_time(monkeypatch, allowed, fewest_full, most_full):
    now = 0.0
    monkeypatch.setattr(deadline_module, "time", SimpleNamespace(time=lambda: now))
    deadline, full = Deadline.of(settings(execution={"deadline": allowed}), started=0), 0
    for index in range(100):
        hurried = deadline.is_near(1, 100 - index)
        seconds = 1 if hurried else 10
        now, full = now + seconds, full + (not hurried)
        deadline.learn(Receipt(index, hurried, seconds={"fit": seconds}))
    assert now < allowed
    assert fewest_full <= full <= most_full


@pytest.mark.parametrize(
    ("start", "hours"), [("2025-06-01 02:00", 4), ("2025-06-01 23:00", 7), ("2025-03-30 01:00", 4)]
)
def test_a_time_of_day_is_the_next_one_on_the_schedules_clock(start, hours):
    started = datetime.fromisoformat(start).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()
    schedule = {"cron": "0 2 * * *", "timezone": "Europe/Berlin"}
    by_clock = Deadline.of(settings(execution={"deadline": "06:00"}, schedule=schedule), started)
    assert by_clock == Deadline.of(settings(execution={"deadline": f"{hours}h"}), started)


def test_a_large_run_keeps_the_end_of_each_series():
    ids = ["a"] * 50 + ["b"] * 3 + ["c"] * 49
    tables = {"fitted": pa.table({"unique_id": ids, "row": range(len(ids))})}
    kept = Trim.of(settings(), LARGE_RUN_POINTS + 1)(tables)["fitted"]["row"].to_pylist()
    assert kept == [*range(2, 53), *range(54, 102)]
    assert Trim.of(settings(), LARGE_RUN_POINTS)(tables) == tables
    assert Trim.of(settings(output={"tables": "all"}), LARGE_RUN_POINTS + 1)(tables) == tables
