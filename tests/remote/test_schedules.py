"""`loadbay schedule`, in a data folder and on a server."""

import json
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from command import Loadbay
from relay import Reply, relay_to

FILE_ROWS = 2000
SERVER_RUNS = 5
KEPT, MOVED = "gs://box/kept/", "gs://box/moved/"
# Several on one folder make for many runs from few uploads.
TRANSFERS = {f"kept_{n}": [f"--from={KEPT}*"] for n in range(4)} | {
    "moved": [f"--from={MOVED}*", "--delete_source"]
}


@pytest.mark.parametrize("place", ["local", "remote"])
def test_a_schedules_life(place: str, request: pytest.FixtureRequest) -> None:
    loadbay: Loadbay = request.getfixturevalue(place)
    loadbay.ok("mk", "d")
    add = ["schedule", "add", "days", "--every=1st monday of jan 09:00", "--to=d.t"]
    added = loadbay.run(*add, "SELECT @run_date AS day")
    assert added.stdout.count(" 09:00:00 UTC\n") == 3
    assert ("no server is running" in added.stderr) == (place == "local")
    assert "Already Exists" in loadbay.fails(*add, "SELECT 1")

    loadbay.ok("schedule", "backfill", "days", "--start=2023-01-01", "--end=2025-01-01")
    assert "1 row" in loadbay.ok("schedule", "run", "days", "--run_time=2020-05-06")
    assert loadbay.column("d.t", "day") == ["2023-01-02", "2024-01-01", "2020-05-06"]

    loadbay.ok("rm", "-r", "-f", "d")
    assert "Not found: Dataset" in loadbay.fails("schedule", "run", "days")
    assert "days is failing: Not found" in loadbay.ok("schedule", "ls")
    states = [run["state"] for run in loadbay.json("schedule", "runs", "days", "-n2")]
    assert states == ["FAILED", "SUCCEEDED"]

    assert "nextRunTime" not in loadbay.json("schedule", "pause", "days")
    assert "nextRunTime" in loadbay.json("schedule", "resume", "days")
    loadbay.ok("schedule", "rm", "days")
    assert loadbay.json("schedule", "ls") == []


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--every=0 3 * * *", "Cron syntax"),
        ("--every=10 minutes", "more often than every 15 minutes"),
        ("--zone=Asia/Tokyo", "time zone"),
        ("--on_arrival", "on arrival"),
        ("--repair", "Repair"),
        ("--rejects=gs://box/bad/", "rejects"),
        ("--null_marker=NA", "nullMarker"),
    ],
)
def test_what_bigquery_lacks_is_refused_by_name(local: Loadbay, flag: str, words: str) -> None:
    add = ["schedule", "add", "s", "--exact", "--every=day 03:00", "--from=gs://box/*", "--to=d.t"]
    assert words in local.fails(*add, flag, code=2)


def test_the_list_names_the_object_that_fails_a_transfer(local: Loadbay) -> None:
    local.ok("storage", "mb", "gs://box")
    local.ok("storage", "cp", "-", "gs://box/bad.csv", stdin="seven\n")
    add = ["schedule", "add", "s", "--on_arrival", "--schema=n:INT64"]
    local.ok(*add, "--from=gs://box/*", "--to=d.t")
    local.fails("schedule", "tick")
    assert "File: gs://box/bad.csv" in local.ok("schedule", "ls")


def test_the_webhook_hears_of_a_failure_but_of_no_data(local: Loadbay) -> None:
    local.ok(
        "schedule",
        "add",
        "broken",
        "--every=day 03:00",
        "IF TRUE THEN RAISE USING MESSAGE = 'pay: 9000'; END IF",
    )
    local.ok("schedule", "run", "broken", "--nosync")
    replies = iter([Reply(503, b"/hooks/a-secret-path"), Reply(204)])
    with relay_to() as hook:
        hook.answer = lambda _: next(replies)
        said = local.fails("-v", "schedule", "tick", f"--webhook={hook.origin}/hooks/a-secret-path")
    first, second = hook.requests
    assert (first.path, first.body) == ("/hooks/a-secret-path", second.body)
    assert json.loads(first.body)["schedule"] == "broken"
    assert b"9000" not in first.body and "secret" not in said


@contextmanager
def transfers_of_arriving_files(local: Loadbay, when: str) -> Iterator[None]:
    """Delivers files to the transfers meanwhile, and then checks that each was loaded once."""
    local.ok("storage", "mb", "gs://box")
    for name, flags in TRANSFERS.items():
        local.ok("schedule", "add", name, when, "--schema=file:INT64", f"--to=d.{name}", *flags)
    done = threading.Event()

    def deliver() -> int:
        files = 0
        while not done.wait(0.05):
            for folder in [KEPT, MOVED]:
                local.ok("storage", "cp", "-", f"{folder}{files}", stdin=f"{files}\n" * FILE_ROWS)
            files += 1
        return files

    with ThreadPoolExecutor() as pool:
        delivery = pool.submit(deliver)
        try:
            yield
        finally:
            done.set()

    # It fails if a run that it takes up has been killed too often. The next run makes up for that.
    local.run("schedule", "tick")
    expected = [{"file": str(file), "n": str(FILE_ROWS)} for file in range(delivery.result())]
    for name in TRANSFERS:
        local.ok("schedule", "run", name)
        sql = f"SELECT file, COUNT(*) AS n FROM d.{name} GROUP BY 1 ORDER BY 1"
        assert local.json("query", sql) == expected
    listed = local.run("storage", "ls", "-r", "gs://box").stdout
    assert (listed.count(KEPT), listed.count(MOVED)) == (len(expected), 0)


def test_kills_during_a_hundred_runs_lose_no_file_and_repeat_none(local: Loadbay) -> None:
    """Two ticks at a time load and compact, and are killed at random moments."""
    chance, patience = random.Random(7), 0.05
    loading_runs = interrupted_runs = 0
    with transfers_of_arriving_files(local, "--on_arrival"):
        while loading_runs < 100 or interrupted_runs < 10:
            for _ in range(10):
                tick = ["-q", "schedule", "tick"]
                with local.start(*tick) as one, local.start(*tick) as other:
                    for process in [one, other]:
                        time.sleep(chance.uniform(0, patience))
                        process.kill()
                # This keeps the kills within the ticks' lives, however fast the machine is.
                patience *= 1.05 if one.returncode and other.returncode else 0.8
            runs = [run for name in TRANSFERS for run in local.json("schedule", "runs", name)]
            loading_runs = sum(run["loadbay"].get("files", 0) > 0 for run in runs)
            interrupted_runs = sum(run["loadbay"]["attempt"] > 1 for run in runs)
    print(f"{loading_runs} runs loaded files, and {interrupted_runs} were attempted again")


def test_killed_servers_load_each_file_and_run_each_time_once(local: Loadbay) -> None:
    """Two servers share the folder. Either is killed at any moment, while files keep arriving."""
    local.ok("mk", "d")
    start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3)
    window = [f"--start={start}", f"--end={start + timedelta(seconds=SERVER_RUNS - 1)}"]
    add = ["schedule", "add", "times", "--every=second", *window, "--to=d.times"]
    local.ok(*add, "SELECT @run_time AS time")

    chance = random.Random(7)
    with transfers_of_arriving_files(local, "--every=second"):
        while len(local.json("schedule", "runs", "times")) < SERVER_RUNS:
            with local.start("serve", "--port=0") as one, local.start("serve", "--port=0") as other:
                # Runs start on the second, and last some tens of milliseconds.
                time.sleep(1 + -time.time() % 1)
                for server in [one, other]:
                    time.sleep(chance.uniform(0, 0.05))
                    server.kill()
    times = local.column("d.times", "time")
    assert len(times) == len(set(times)) == SERVER_RUNS
