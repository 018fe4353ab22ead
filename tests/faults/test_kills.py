"""`kill -9` at random moments."""

import itertools
import os
import signal
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from random import Random
from threading import Event

from changes import KINDS, SCHEMA, Changes, Kind, as_csv, batch_of
from effort import LONG, effort
from folder import PATIENCE_SECONDS, Folder, finish, wait_until
from server import Server, serve


def test_a_killed_command_changes_all_or_nothing(changes: Changes, random: Random) -> None:
    folder = changes.folder
    if LONG:
        # The largest is written by several threads.
        changes.sizes = [10] * 10 + [2000] * 60 + [20_000] * 8 + [250_000]
    durations: dict[Kind, float] = {}
    outcomes = Counter[str]()
    for turn, kind in enumerate(itertools.cycle(KINDS)):
        change = kind(changes)
        job = [f"--job_id=turn{turn}"] if change.is_one_job else []
        started = time.monotonic()
        process = folder.start(*job, *change.command)
        # The first of each kind runs to its end, to show how long one takes.
        if kind in durations:
            time.sleep(random.uniform(0, durations[kind]))
            process.kill()
        ended = finish(process)
        assert ended.code in (0, -signal.SIGKILL), ended.messages
        if ended.code == 0:
            durations[kind] = 0.9 * (time.monotonic() - started)
        else:
            durations[kind] *= 1.05

        is_made = changes.settle(change, acknowledged=ended.code == 0)
        has_started = turn_has_job(folder, turn)
        if job and change.before != change.after:
            status = folder.json("show", "-j", f"turn{turn}")["status"] if has_started else None
            assert is_made == (status == {"state": "DONE"}), status
        if ended.code != 0:
            outcomes[f"{kind.__name__}: {'new' if is_made else 'old'}"] += 1
        if outcomes.total() == effort(12, 1000):
            break
    print(f"{outcomes.total()} kills in {turn + 1} commands left", sorted(outcomes.items()))


def turn_has_job(folder: Folder, turn: int) -> bool:
    return bool(folder.catalog(f"SELECT 1 FROM job WHERE name = 'turn{turn}'"))


def test_a_killed_server_keeps_what_it_acknowledged(folder: Folder, random: Random) -> None:
    size = 50
    folder.ok("mk", "d")
    folder.ok("mk", "d.log", SCHEMA)
    folder.ok("storage", "mb", "gs://box")
    numbers = itertools.count()
    batches: set[int] = set()
    objects: set[int] = set()

    def insert(server: Server, batch: int) -> None:
        numbers = f"UNNEST(GENERATE_ARRAY(0, {size - 1})) n"
        server.query(f"INSERT d.log SELECT {batch}, n, '' FROM {numbers}")

    writers: list[tuple[Callable[[Server, int], None], set[int]]] = [
        (insert, batches),
        (lambda server, it: server.load("log", batch_of(it, size)), batches),
        (lambda server, it: server.stream("log", batch_of(it, size)), batches),
        (lambda server, it: server.upload(f"{it:06}", as_csv(batch_of(it, size))), objects),
    ]

    def write_until_killed(server: Server, writer: int, has_written: Event) -> None:
        write, acknowledged = writers[writer]
        try:
            with suppress(OSError, HTTPException):
                for number in numbers:
                    write(server, number)
                    acknowledged.add(number)
                    has_written.set()
        finally:
            has_written.set()

    for _ in range(effort(2, 30)):
        with ThreadPoolExecutor(len(writers)) as pool, serve(folder) as server:
            events = [Event() for _ in writers]
            running = [pool.submit(write_until_killed, server, *it) for it in enumerate(events)]
            assert all(event.wait(PATIENCE_SECONDS) for event in events)
            # Long enough, at times, for it to be compacting too.
            time.sleep(random.uniform(0, effort(1, 2)))
            assert server.process.poll() is None
        for writer in running:
            writer.result()

        counts = folder.query("SELECT batch, COUNT(*), COUNT(DISTINCT n) FROM d.log GROUP BY 1")
        assert {(rows, distinct) for _, rows, distinct in counts} == {(str(size), str(size))}
        assert batches <= {int(batch) for batch, _, _ in counts}
        stored = [int(uri[-6:]) for uri in folder.ok("storage", "ls", "gs://box").split()]
        assert objects <= set(stored)
        whole = b"".join(as_csv(batch_of(it, size)) for it in stored)
        assert folder.ok("storage", "cat", "gs://box/*") == whole
        folder.assert_tidy()
    print(f"{len(batches)} batches and {len(objects)} objects were acknowledged")


def test_the_next_query_sweeps_what_a_killed_one_spilled(folder: Folder) -> None:
    def spilled() -> list[Path]:
        files = [
            Path(at, name) for at, _, names in os.walk(folder.data / "spill") for name in names
        ]
        return [file for file in files if file.name != "lock"]

    numbers = "UNNEST(GENERATE_ARRAY(1, 2000))"
    sql = f"SELECT a, REPEAT('x', 500 + b) AS s FROM {numbers} a, {numbers} b ORDER BY s, a"
    with serve(folder) as bystander:
        bystander.query("SELECT COUNT(*) FROM UNNEST([1])")
        process = folder.start("query", "--query_memory=200MB", "--format=csv", sql)
        wait_until(process, spilled)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        alive = spilled()
        folder.query("SELECT COUNT(*) FROM UNNEST([2])")
        spared = spilled()
        process.kill()
        finish(process)
        assert spared == alive
        folder.query("SELECT COUNT(*) FROM UNNEST([3])")
        assert spilled() == []
