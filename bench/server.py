#!/usr/bin/env python3
"""Measure `loadbay serve`, and print the figures as Markdown. Memory is read from Linux's /proc."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from statistics import median
from typing import Any

from case import Case, argument_parser, find_cases
from run import execute, print_row

PROJECT = "/bigquery/v2/projects/local"
BLOCK_BYTES = 1_000_000
TIMED_QUERIES = 200
# A start takes milliseconds, so it needs more runs for a steady median.
START_RUNS_FACTOR = 5
POLL_SECONDS = 0.005

Body = bytes | Iterable[bytes] | None


class Server:
    """A running server, and one connection to it."""

    def __init__(self, pid: int, address: str) -> None:
        self.pid = pid
        self.connection = HTTPConnection(address)
        # The seconds from each request to its answer's last byte, added up.
        self.waited = 0.0

    def send(self, method: str, path: str, body: Body = None) -> HTTPResponse:
        self.connection.request(method, path, body)
        response = self.connection.getresponse()
        if response.status != 200:
            raise SystemExit(f"{method} {path} failed: {response.read().decode()}")
        return response

    def call(self, method: str, path: str, body: Body = None) -> Any:
        start = time.perf_counter()
        text = self.send(method, path, body).read()
        self.waited += time.perf_counter() - start
        return json.loads(text)

    def post(self, path: str, body: object) -> Any:
        return self.call("POST", path, json.dumps(body).encode())

    def megabytes(self, kind: str) -> float:
        """Resident memory: VmRSS is now, and VmHWM is the peak."""
        found = re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) * 1024 / 1e6

    def time_query(self) -> float:
        start = time.perf_counter()
        reply = self.post(f"{PROJECT}/queries", {"query": "SELECT 1", "useLegacySql": False})
        assert reply["rows"] == [{"f": [{"v": "1"}]}]
        return time.perf_counter() - start

    def time_load(self, uri: str, case: Case) -> float:
        fields = [{"name": name, "type": kind} for name, kind in case.columns().items()]
        load = {
            "sourceUris": [uri],
            "destinationTable": {"projectId": "local", "datasetId": "d", "tableId": "rest"},
            "schema": {"fields": fields},
            "skipLeadingRows": 1,
            "allowQuotedNewlines": True,
        }
        return self.time_job({"load": load})

    def time_job(self, configuration: object) -> float:
        os.sync()
        start = time.perf_counter()
        job = self.post(f"{PROJECT}/jobs", {"configuration": configuration})
        while job["status"]["state"] != "DONE":
            time.sleep(POLL_SECONDS)
            job = self.call("GET", f"{PROJECT}/jobs/{job['jobReference']['jobId']}")
        if "errorResult" in job["status"]:
            raise SystemExit(f"the job failed: {job['status']['errorResult']}")
        return time.perf_counter() - start

    def upload(self, blocks: Iterable[bytes]) -> Any:
        """Stores gs://bench/o."""
        self.post("/storage/v1/b?project=local", {"name": "bench"})
        return self.call("POST", "/upload/storage/v1/b/bench/o?uploadType=media&name=o", blocks)


@contextmanager
def serve(loadbay: Path, data_dir: Path) -> Iterator[Server]:
    command = [str(loadbay.resolve()), "serve", "--port=0", f"--data_dir={data_dir}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process.pid, process.stdout.readline().strip().rpartition("/")[2])
        finally:
            process.terminate()


def print_start(loadbay: Path, case: Case, rounds: int) -> None:
    seconds, idle = [], []
    for _ in range(rounds * START_RUNS_FACTOR):
        with case.scratch() as folder:
            start = time.perf_counter()
            with serve(loadbay, folder) as server:
                server.call("GET", f"{PROJECT}/datasets")
                seconds.append(time.perf_counter() - start)
                idle.append(server.megabytes("VmRSS"))
    print_row("From launch to the first answer, on a new folder", f"{median(seconds) * 1e3:.1f} ms")
    print_row("Memory when idle", f"{median(idle):.0f} MB")


def print_queries(loadbay: Path, case: Case, jobs: int) -> None:
    with case.scratch() as folder, serve(loadbay, folder) as server:
        seconds = [server.time_query() for _ in range(jobs + TIMED_QUERIES)]
        print_row("`SELECT 1`", f"{median(seconds[:TIMED_QUERIES]) * 1e3:.2f} ms")
        print_row(f"`SELECT 1` after {jobs:,} jobs", f"{median(seconds[jobs:]) * 1e3:.2f} ms")
        print_row(f"Memory after {jobs:,} jobs", f"{server.megabytes('VmRSS'):.0f} MB")


def print_load(loadbay: Path, case: Case, rounds: int) -> None:
    """Takes turns on one folder, so that both read the same object."""
    uri, rest, direct = "gs://bench/o", [], []
    with case.scratch() as folder, serve(loadbay, folder) as server, case.csv.open("rb") as file:
        server.upload(iter(lambda: file.read(BLOCK_BYTES), b""))
        server.post(f"{PROJECT}/datasets", {"datasetReference": {"datasetId": "d"}})
        for _ in range(rounds):
            rest.append(server.time_load(uri, case))
            direct.append(execute(case.load_command(loadbay, folder, uri), folder).seconds)
    ours, theirs = median(rest), median(direct)
    figure = f"{ours:.2f} s, {ours / theirs:.2f} times the command line's {theirs:.2f} s"
    print_row(f"A `gs://` load of {case.name} through REST", figure)


def print_upload(loadbay: Path, case: Case, megabytes: int) -> None:
    block = os.urandom(BLOCK_BYTES)
    with case.scratch() as folder, serve(loadbay, folder) as server:
        start = time.perf_counter()
        stored = server.upload(block for _ in range(megabytes))
        speed = megabytes / (time.perf_counter() - start)
        assert int(stored["size"]) == megabytes * BLOCK_BYTES
        figure = f"{server.megabytes('VmHWM'):.0f} MB of memory at most, {speed:.0f} MB/s"
        print_row(f"An upload of {megabytes:,} MB", figure)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--upload-mb", type=int, default=5000)
    args = parser.parse_intermixed_args()
    cases = find_cases(args.input_dir, args.names)

    print_row("Measure", "Result")
    print_row("---", "---")
    print_start(args.loadbay, cases[0], args.runs)
    print_queries(args.loadbay, cases[0], args.jobs)
    for case in cases:
        print_load(args.loadbay, case, args.runs)
    print_upload(args.loadbay, cases[0], args.upload_mb)


if __name__ == "__main__":
    main()
