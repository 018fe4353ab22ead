#!/usr/bin/env python3
"""Measure compaction and a transfer that finds nothing new, and print the figures as Markdown."""

import argparse
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from run import print_row
from server import POLL_SECONDS, PROJECT, Server, serve

SCHEDULES = "/v1/projects/local/transferConfigs"
ROWS_PER_APPEND = 10
TIMED_QUERIES = 50
TIMED_RUNS = 5
# Compaction looks for work every two seconds.
SETTLING_SECONDS = 6


def create_table(server: Server, name: str) -> None:
    fields = [{"name": "n", "type": "INT64"}, {"name": "kind", "type": "STRING"}]
    table = {"tableReference": {"datasetId": "d", "tableId": name}, "schema": {"fields": fields}}
    server.post(f"{PROJECT}/datasets/d/tables", table)


def upload(server: Server, name: str, content: str) -> None:
    path = f"/upload/storage/v1/b/bench/o?uploadType=media&name={name}"
    server.call("POST", path, content.encode())


def query(server: Server, sql: str) -> tuple[float, Any]:
    start = time.perf_counter()
    reply = server.post(f"{PROJECT}/queries", {"query": sql, "timeoutMs": 200_000})
    return time.perf_counter() - start, reply.get("rows")


def print_compaction(server: Server, appends: int) -> None:
    tables = ["appended", "whole"]
    for table in tables:
        create_table(server, table)
    rows = [{"n": n, "kind": f"kind {n % 7}"} for n in range(appends * ROWS_PER_APPEND)]
    for start in range(0, len(rows), ROWS_PER_APPEND):
        body = {"rows": [{"json": row} for row in rows[start : start + ROWS_PER_APPEND]]}
        server.post(f"{PROJECT}/datasets/d/tables/appended/insertAll", body)
    upload(server, "whole", "".join(f"{row['n']},{row['kind']}\n" for row in rows))
    files = "FILES (format = 'CSV', uris = ['gs://bench/whole'])"
    query(server, f"LOAD DATA INTO d.whole (n INT64, kind STRING) FROM {files}")
    time.sleep(SETTLING_SECONDS)

    sql = "SELECT kind, COUNT(*), SUM(n) FROM d.{} GROUP BY 1 ORDER BY 1"
    rounds = [[query(server, sql.format(it)) for it in tables] for _ in range(TIMED_QUERIES)]
    assert all(appended[1] == whole[1] for appended, whole in rounds)
    appended, whole = (median(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    figure = f"{appended * 1e3:.1f} ms, {appended / whole:.2f} times that after one load"
    print_row(f"A query after {appends:,} appends", figure)


def time_run(server: Server, config: str) -> tuple[float, int]:
    """The seconds from a run's start to its end, and the files that it loaded."""
    [run] = server.post(f"/v1/{config}:startManualRuns", {})["runs"]
    while "endTime" not in run:
        time.sleep(POLL_SECONDS * 10)
        run = server.call("GET", f"/v1/{run['name']}")
    assert run["state"] == "SUCCEEDED", run
    start, end = (datetime.fromisoformat(run[name]) for name in ["startTime", "endTime"])
    return (end - start).total_seconds(), run["loadbay"]["files"]


def print_idle_run(server: Server, objects: int) -> None:
    create_table(server, "transferred")
    for n in range(objects):
        upload(server, f"in/{n}.csv", f"{n},a\n")
    params = {
        "data_path_template": "gs://bench/in/*.csv",
        "destination_table_name_template": "transferred",
    }
    config = {"dataSourceId": "google_cloud_storage", "destinationDatasetId": "d", "params": params}
    name = server.post(SCHEDULES, config)["name"]
    seconds, files = time_run(server, name)
    assert files == objects
    print_row(f"A run that loads {objects:,} objects", f"{seconds:.2f} s")
    seconds, files = sorted(time_run(server, name) for _ in range(TIMED_RUNS))[TIMED_RUNS // 2]
    assert files == 0
    print_row("A run that finds nothing new among them", f"{seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch_dir", type=Path, help="a folder on the disk to measure")
    parser.add_argument("--loadbay", type=Path, required=True, metavar="BINARY")
    parser.add_argument("--appends", type=int, default=10_000)
    parser.add_argument("--objects", type=int, default=100_000)
    args = parser.parse_args()

    print_row("Measure", "Result")
    print_row("---", "---")
    with (
        tempfile.TemporaryDirectory(dir=args.scratch_dir) as folder,
        serve(args.loadbay, Path(folder)) as server,
    ):
        server.post("/storage/v1/b?project=local", {"name": "bench"})
        server.post(f"{PROJECT}/datasets", {"datasetReference": {"datasetId": "d"}})
        print_compaction(server, args.appends)
        print_idle_run(server, args.objects)


if __name__ == "__main__":
    main()
