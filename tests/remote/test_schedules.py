"""`loadbay schedule`, in a data folder and on a server."""

import json
import os
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from command import Loadbay
from relay import Reply, relay_to

# LOADBAY_CRASH_RUNS=100 is the full test.
CRASH_RUNS = int(os.environ.get("LOADBAY_CRASH_RUNS", "10"))
FILE_ROWS = 2000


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


def test_killed_servers_load_each_file_and_run_each_time_once(local: Loadbay) -> None:
    """Two servers share the folder. Either is killed at any moment, while files keep arriving."""
    local.ok("storage", "mb", "gs://box")
    local.ok("mk", "d")
    start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3)
    window = [f"--start={start}", f"--end={start + timedelta(seconds=CRASH_RUNS - 1)}"]
    add = ["schedule", "add", "--every=second", "--schema=file:INT64"]
    local.ok(*add[:3], "times", *window, "--to=d.times", "SELECT @run_time AS time")
    local.ok(*add, "kept", "--from=gs://box/kept/*", "--to=d.kept")
    local.ok(*add, "moved", "--from=gs://box/moved/*", "--to=d.moved", "--delete_source")

    files, done = 0, threading.Event()

    def deliver() -> None:
        nonlocal files
        while not done.wait(0.05):
            for folder in ["kept", "moved"]:
                local.ok(
                    "storage",
                    "cp",
                    "-",
                    f"gs://box/{folder}/{files}",
                    stdin=f"{files}\n" * FILE_ROWS,
                )
            files += 1

    def runs(name: str) -> Counter[tuple[str, int]]:
        found = local.json("schedule", "runs", name)
        return Counter((run["state"], run["loadbay"]["attempt"]) for run in found)

    chance, delivery = random.Random(7), threading.Thread(target=deliver)
    delivery.start()
    with ExitStack() as stack:
        stack.callback(delivery.join)
        stack.callback(done.set)
        while min(runs(name).total() for name in ["times", "kept"]) < CRASH_RUNS:
            with local.start("serve", "--port=0") as one, local.start("serve", "--port=0") as other:
                # Runs start on the second, and last some tens of milliseconds.
                time.sleep(1 + -time.time() % 1)
                for server in [one, other]:
                    time.sleep(chance.uniform(0, 0.05))
                    server.kill()

    local.ok("schedule", "tick")
    for name in ["kept", "moved"]:
        local.ok("schedule", "run", name)
        counts = local.json(
            "query", f"SELECT file, COUNT(*) AS n FROM d.{name} GROUP BY 1 ORDER BY 1"
        )
        assert counts == [{"file": str(file), "n": str(FILE_ROWS)} for file in range(files)]
    times = local.column("d.times", "time")
    assert len(times) == len(set(times)) == CRASH_RUNS
    print({name: runs(name) for name in ["times", "kept", "moved"]})
