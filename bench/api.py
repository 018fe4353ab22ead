#!/usr/bin/env python3
"""Time rows, objects and small requests beside a peer, and print the medians as Markdown.

The two take turns, and must give the same answer. A ratio is the peer's time over Loadbay's.
"""

import filecmp
import io
import json
import operator
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

import duckdb

import emulators
from case import Case, argument_parser, find_cases
from emulators import Endpoint
from peers import duckdb_query, sql_string
from run import duckdb_cli, print_row
from server import BLOCK_BYTES, PROJECT

SMALL_ROWS = 10
BATCH_ROWS = 500
BATCHES = 40
# A race ends early once it has taken this long.
RACE_SECONDS = 8
SMALL_RUNS_FACTOR = 10
SELECT_ALL = "SELECT * FROM d.t"
JSON_JOB = "A table to pandas, as JSON"
PAGES_JOB = "Its pages, to the last byte"
ARROW_JOBS = {
    "LZ4_FRAME": "A result to pandas, as Arrow with LZ4",
    None: "A result to pandas, as plain Arrow",
}
GCS_PEER = "gcp-storage-emulator"
LISTING_SCRIPT = """
import sys
from google.auth.credentials import AnonymousCredentials
from google.cloud.storage import Client
client = Client("local", AnonymousCredentials(), client_options={"api_endpoint": sys.argv[1]})
print(*(blob.name for blob in client.list_blobs("bench")))
"""


def spell(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def spell_bytes(size: int) -> str:
    unit, name = next(it for it in [(1e9, "GB"), (1e6, "MB"), (1e3, "KB")] if size >= it[0])
    return f"{size / unit:.0f} {name}"


def race(
    job: str,
    size: str,
    ours: Callable[[], Any],
    peer: str,
    theirs: Callable[[], Any],
    rounds: int,
    same: Callable[[Any, Any], bool] = operator.eq,
) -> None:
    seconds: list[list[float]] = [[], []]
    answers: list[Any] = [None, None]
    while len(seconds[0]) < rounds and sum(map(sum, seconds)) < RACE_SECONDS:
        for side, run in enumerate([ours, theirs]):
            answers[side] = None
            os.sync()
            start = time.perf_counter()
            answers[side] = run()
            seconds[side].append(time.perf_counter() - start)
    if not same(*answers):
        raise SystemExit(f"{job}, {size}: {peer} has another answer")
    mine, other = map(median, seconds)
    print_row(job, size, spell(mine), f"{peer}: {spell(other)}", f"{other / mine:.2f}x")


def same_rows(*queries: str, **frames: Any) -> bool:
    """Whether two queries have the same rows, in any order, and some at all."""
    with connect() as database:
        for name, frame in frames.items():
            database.register(name, frame)
        digest = "SELECT count(*), sum(hash(rows)) FROM ({}) AS rows"
        first, second = (database.sql(digest.format(it)).fetchall()[0] for it in queries)
    return bool(first == second and first[0] > 0)


def same_frames(ours: Any, theirs: Any) -> bool:
    return same_rows("FROM ours", "FROM theirs", ours=ours, theirs=theirs)


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.sql("SET TimeZone = 'UTC'")
    return database


def run(*command: object, output: Path | None = None) -> Any:
    """Returns what the command printed, or else the file that took it."""
    words = list(map(str, command))
    if output is None:
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout
    with output.open("wb") as file:
        subprocess.run(words, check=True, stdout=file, stderr=subprocess.DEVNULL)
    return output


def read_pages(endpoint: Endpoint, path: str, token_name: str, item: bytes) -> int:
    """Fetches every page without decoding it, and counts the items."""
    items, token = 0, ""
    while True:
        page = endpoint.http.send("GET", path + (token and f"&pageToken={quote(token)}")).read()
        items += page.count(item)
        found = re.search(rf'"{token_name}": ?"([^"]+)"'.encode(), page[:500] + page[-500:])
        if not found:
            return items
        token = found[1].decode()


def row_pages(endpoint: Endpoint) -> int:
    path = f"{PROJECT}/datasets/d/tables/t/data?formatOptions.useInt64Timestamp=true"
    return read_pages(endpoint, path, "pageToken", b'"f":')


def json_frame(endpoint: Endpoint) -> Any:
    return endpoint.bigquery.list_rows("d.t").to_dataframe(create_bqstorage_client=False)


def arrow_frame(endpoint: Endpoint, codec: str | None) -> Any:
    result = endpoint.bigquery.query_and_wait(
        SELECT_ALL, query_results_format="ARROW", compression_codec=codec
    )
    return result.to_dataframe(create_bqstorage_client=False)


@dataclass(frozen=True)
class Bench:
    case: Case
    loadbay: Path
    runs: int

    def rounds(self, is_small: bool) -> int:
        return self.runs * (SMALL_RUNS_FACTOR if is_small else 1)

    def command(self, folder: Path, *words: object, output: Path | None = None) -> Any:
        return run(self.loadbay.resolve(), f"--data_dir={folder}", *words, output=output)

    @contextmanager
    def sample(self, rows: int) -> Iterator[tuple[Case, Path]]:
        """The input's first rows, and a folder in which both `data` and `t.parquet` have them."""
        with self.case.scratch() as folder, self.case.csv.open("rb") as lines:
            case = Case(folder / "sample.csv")
            case.csv.write_bytes(b"".join(islice(lines, rows + 1)))
            shutil.copy(self.case.schema_file, case.schema_file)
            run(*case.load_command(self.loadbay, folder / "data"))
            target = sql_string(folder / "t.parquet")
            connect().sql(f"COPY ({duckdb_query(case)}) TO {target}")
            yield case, folder

    @contextmanager
    def warehouses(self, rows: int) -> Iterator[tuple[Endpoint, Endpoint, Case]]:
        """Loadbay and bqemulator, each with the sample as d.t."""
        with (
            self.sample(rows) as (case, folder),
            emulators.loadbay(self.loadbay, folder / "data") as ours,
            emulators.bqemulator(folder) as theirs,
            (folder / "t.parquet").open("rb") as file,
        ):
            theirs.bigquery.create_dataset("d")
            theirs.load(file, "d.t", case, source_format="PARQUET")
            yield ours, theirs, case

    def json_pages(self, rows: int) -> None:
        size, rounds = f"{rows:,} rows", self.rounds(rows == SMALL_ROWS)
        with self.warehouses(rows) as (ours, theirs, _):
            mine, other = partial(json_frame, ours), partial(json_frame, theirs)
            race(JSON_JOB, size, mine, "bqemulator", other, rounds, same_frames)
            count_mine, count_other = partial(row_pages, ours), partial(row_pages, theirs)
            race(PAGES_JOB, size, count_mine, "bqemulator", count_other, rounds)

    def arrow(self, rows: int) -> None:
        size, rounds = f"{rows:,} rows", self.rounds(rows == SMALL_ROWS)
        with self.warehouses(rows) as (ours, theirs, _):

            def streamed() -> Any:
                return theirs.bigquery.list_rows("d.t").to_dataframe(bqstorage_client=theirs.reader)

            for codec, job in ARROW_JOBS.items():
                mine = partial(arrow_frame, ours, codec)
                race(job, size, mine, "bqemulator over gRPC", streamed, rounds, same_frames)

    def floor(self, rows: int) -> None:
        """Beside a library, which has no server and no client to pay for."""
        size, peer = f"{rows:,} rows", "DuckDB in process"
        with (
            self.sample(rows) as (_, folder),
            emulators.loadbay(self.loadbay, folder / "data") as ours,
            connect() as database,
        ):

            def frame() -> Any:
                return database.sql(f"FROM {sql_string(folder / 't.parquet')}").df()

            race(JSON_JOB, size, partial(json_frame, ours), peer, frame, self.runs, same_frames)
            race(PAGES_JOB, size, partial(row_pages, ours), peer, lambda: len(frame()), self.runs)
            mine = partial(arrow_frame, ours, "LZ4_FRAME")
            race(ARROW_JOBS["LZ4_FRAME"], size, mine, peer, frame, self.runs, same_frames)

    def output(self, rows: int) -> None:
        with self.sample(rows) as (case, folder):
            for kind in ["csv", "json"]:
                self.race_output(case, rows, kind, self.query_to_file, f"`query --format={kind}`")
            with emulators.loadbay(self.loadbay, folder / "data") as ours:
                for kind in ["csv", "jsonl"]:
                    write = partial(self.download_to_file, ours)
                    self.race_output(case, rows, kind, write, f"The console's {kind.upper()}")

    def query_to_file(self, kind: str, file: Path) -> None:
        self.command(file.parent / "data", "query", f"--format={kind}", SELECT_ALL, output=file)

    def download_to_file(self, ours: Endpoint, kind: str, file: Path) -> None:
        """The query, and then the request that the console makes."""
        reply = ours.http.post(f"{PROJECT}/queries", {"query": SELECT_ALL, "maxResults": 0})
        job = reply["jobReference"]["jobId"]
        path = f"/loadbay/v1/projects/local/queries/{job}/download?format={kind}"
        with file.open("wb") as out:
            shutil.copyfileobj(ours.http.send("GET", path), out, BLOCK_BYTES)

    def race_output(
        self, case: Case, rows: int, kind: str, write: Callable[[str, Path], None], job: str
    ) -> None:
        mine, other = (case.csv.with_name(f"{it}.{kind}") for it in ["ours", "theirs"])
        parquet = sql_string(case.csv.with_name("t.parquet"))
        options = "FORMAT csv" if kind == "csv" else f"FORMAT json, ARRAY {kind == 'json'}"
        copy = f"COPY (FROM {parquet}) TO {sql_string(other)} ({options})"
        columns = {name: kind for name, kind, *_ in connect().sql(f"DESCRIBE {parquet}").fetchall()}
        reader = "read_csv({}, header = true, " if kind == "csv" else "read_json({}, "
        queries = [
            f"FROM {reader.format(sql_string(it))}columns = {columns})" for it in [mine, other]
        ]
        race(
            f"{job}, to a file",
            f"{rows:,} rows",
            partial(write, kind, mine),
            "DuckDB's command line",
            partial(run, duckdb_cli(), "-c", copy),
            self.rounds(rows == SMALL_ROWS),
            lambda *_: same_rows(*queries),
        )

    @contextmanager
    def buckets(self, objects: int) -> Iterator[tuple[Endpoint, Endpoint, Path]]:
        """Both stores, with that many objects in gs://bench, and a folder that holds `data`."""
        names = [f"in/{n:06}.csv" for n in range(objects)]
        with self.case.scratch() as folder:
            with emulators.gcp_storage_emulator(folder) as theirs:
                theirs.storage.create_bucket("bench").blob("one").upload_from_string("1\n")
            # The emulator rewrites its whole index for each upload, so this writes it once.
            index = folder / ".cloudstorage/.meta"
            state = json.loads(index.read_text())
            one = state["objects"]["bench"]["one"]
            state["objects"]["bench"] = {name: one | {"name": name} for name in names}
            index.write_text(json.dumps(state))
            with (
                emulators.loadbay(self.loadbay, folder / "data") as ours,
                emulators.gcp_storage_emulator(folder) as theirs,
            ):
                ours.storage.create_bucket("bench")
                (folder / "in").mkdir()
                for name in names:
                    (folder / name).write_text("1\n")
                if names:
                    self.command(
                        folder / "data", "storage", "cp", "-r", folder / "in", "gs://bench/"
                    )
                yield ours, theirs, folder

    def listing(self, objects: int) -> None:
        size, rounds = f"{objects:,} objects", self.rounds(objects == SMALL_ROWS)

        def names(endpoint: Endpoint) -> list[str]:
            return [blob.name for blob in endpoint.storage.list_blobs("bench")]

        def pages(endpoint: Endpoint) -> int:
            return read_pages(endpoint, "/storage/v1/b/bench/o?alt=json", "nextPageToken", b'"md5')

        with self.buckets(objects) as (ours, theirs, folder):

            def listed() -> list[str]:
                text = self.command(folder / "data", "storage", "ls", "gs://bench/in/")
                return list(text.replace("gs://bench/", "").split())

            def scripted() -> list[str]:
                return list(run(sys.executable, "-c", LISTING_SCRIPT, theirs.origin).split())

            race(
                "`list_blobs`", size, partial(names, ours), GCS_PEER, partial(names, theirs), rounds
            )
            race(PAGES_JOB, size, partial(pages, ours), GCS_PEER, partial(pages, theirs), rounds)
            race("`storage ls`", size, listed, f"a script on {GCS_PEER}", scripted, rounds)

    def transfer(self, size: int) -> None:
        rounds = self.rounds(size < BLOCK_BYTES)
        with self.buckets(0) as (ours, theirs, folder), self.case.csv.open("rb") as text:
            source, block = folder / "source", text.read(min(size, BLOCK_BYTES))
            with source.open("wb") as file:
                file.writelines(block for _ in range(size // len(block)))

            def upload(endpoint: Endpoint) -> str:
                blob = endpoint.storage.bucket("bench").blob("o")
                blob.upload_from_filename(str(source))
                return str(blob.md5_hash)

            def download(endpoint: Endpoint, name: str) -> Path:
                endpoint.storage.bucket("bench").blob("o").download_to_filename(folder / name)
                return folder / name

            def intact(*files: Path) -> bool:
                return all(filecmp.cmp(source, file, shallow=False) for file in files)

            mine, other = partial(upload, ours), partial(upload, theirs)
            race("`upload_from_filename`", spell_bytes(size), mine, GCS_PEER, other, rounds)
            fetch, peers = partial(download, ours, "ours"), partial(download, theirs, "theirs")
            race(
                "`download_to_filename`", spell_bytes(size), fetch, GCS_PEER, peers, rounds, intact
            )

    def insert_all(self, batch_rows: int) -> None:
        with self.warehouses(batch_rows) as (ours, theirs, case):
            lines = case.csv.read_text().splitlines()
            rows = [dict(zip(case.columns(), it.split(","), strict=True)) for it in lines[1:]]
            column = next(name for name, kind in case.columns().items() if kind == "INTEGER")

            def insert(client: Endpoint, batches: int, size: int) -> list[Any]:
                return [
                    client.bigquery.insert_rows_json("d.t", rows[:size]) for _ in range(batches)
                ]

            def insert_together(clients: list[Endpoint]) -> list[Any]:
                each = partial(insert, batches=BATCHES // len(clients), size=batch_rows)
                with ThreadPoolExecutor(len(clients)) as pool:
                    return list(pool.map(each, clients))

            def total(endpoint: Endpoint) -> list[Any]:
                sql = f"SELECT {column}, COUNT(*) AS n FROM d.t GROUP BY 1 ORDER BY 1"
                return [row.values() for row in endpoint.bigquery.query_and_wait(sql)]

            mine, other = (partial(insert, it, 1, 1) for it in [ours, theirs])
            race("`insert_rows_json`", "1 row", mine, "bqemulator", other, self.rounds(True))
            size = f"{BATCHES} x {batch_rows} rows"
            for number in [1, 8]:
                mine, other = (
                    partial(insert_together, [replace(it) for _ in range(number)])
                    for it in [ours, theirs]
                )
                job = "The same" + f" from {number} clients" * (number > 1)
                race(job, size, mine, "bqemulator", other, self.runs)
            mine, other = partial(total, ours), partial(total, theirs)
            race("The first query over them", "", mine, "bqemulator", other, 1)

    def requests(self, rows: int) -> None:
        size, rounds = f"{rows} rows", self.rounds(True)
        with self.warehouses(rows) as (ours, theirs, case):
            content, numbers = case.csv.read_bytes(), count()

            def load(endpoint: Endpoint) -> int:
                table = f"d.t{next(numbers)}"
                return endpoint.load(io.BytesIO(content), table, case, skip_leading_rows=1)

            def query(endpoint: Endpoint) -> list[Any]:
                result = endpoint.bigquery.query_and_wait("SELECT COUNT(*) AS n FROM d.t")
                return [row.values() for row in result]

            for job, call in [("`load_table_from_file`", load), ("`query_and_wait`", query)]:
                race(job, size, partial(call, ours), "bqemulator", partial(call, theirs), rounds)

        def start(launch: Callable[[Path], AbstractContextManager[Endpoint]]) -> Any:
            with self.case.scratch() as folder, launch(folder) as endpoint:
                return endpoint.http.call("GET", f"{PROJECT}/datasets").get("datasets", [])

        mine = partial(start, partial(emulators.loadbay, self.loadbay))
        other = partial(start, emulators.bqemulator)
        race("A server's start, first answer and stop", "", mine, "bqemulator", other, rounds)

    def commands(self, rows: int) -> None:
        with self.sample(rows) as (case, folder):
            data, database, numbers = folder / "data", folder / "t.duckdb", count()
            create = f"CREATE TABLE t AS {duckdb_query(case)}"
            run(duckdb_cli(), database, create)

            def compare(job: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
                race(job, f"{rows} rows", ours, "DuckDB's command line", theirs, self.rounds(True))

            def ask(sql: str, file: Path = database) -> Any:
                return run(duckdb_cli(), "-csv", file, sql)

            compare(
                "`load` into a new folder",
                lambda: run(*case.load_command(self.loadbay, folder / str(next(numbers)))),
                lambda: ask(create, folder / str(next(numbers))),
            )
            compare(
                "`load` into a table",
                lambda: run(*case.load_command(self.loadbay, data)),
                lambda: ask(f"INSERT INTO t {duckdb_query(case)}"),
            )
            for job, sql in [
                ("`query`, a count", "SELECT COUNT(*) AS n FROM {}"),
                ("`query 'SELECT 1'`", "SELECT 1 AS n"),
            ]:
                mine = partial(self.command, data, "query", "--format=csv", sql.format("d.t"))
                compare(job, mine, partial(ask, sql.format("t")))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--jobs", help="names with commas between them; default: all")
    args = parser.parse_intermixed_args()
    [case] = find_cases(args.input_dir, args.names[:1] or ["taxi"])
    bench = Bench(case, args.loadbay, args.runs)
    jobs: dict[str, tuple[Callable[[int], None], list[int]]] = {
        # bqemulator takes minutes over a million rows of JSON.
        "json": (bench.json_pages, [SMALL_ROWS, args.rows // 10]),
        "arrow": (bench.arrow, [SMALL_ROWS, args.rows]),
        "floor": (bench.floor, [args.rows]),
        "output": (bench.output, [SMALL_ROWS, args.rows]),
        "listing": (bench.listing, [SMALL_ROWS, args.objects]),
        "transfer": (bench.transfer, [1000, args.megabytes * BLOCK_BYTES]),
        "insert": (bench.insert_all, [BATCH_ROWS]),
        "requests": (bench.requests, [SMALL_ROWS]),
        "commands": (bench.commands, [SMALL_ROWS]),
    }
    names = args.jobs.split(",") if args.jobs else list(jobs)
    if unknown := set(names) - set(jobs):
        parser.error(f"unknown job: {', '.join(unknown)}; there are {', '.join(jobs)}")

    print_row("Job", "Size", "Loadbay", "Peer", "Ratio")
    print_row(*["---"] * 5)
    for measure, sizes in map(jobs.__getitem__, names):
        for size in sizes:
            measure(size)


if __name__ == "__main__":
    main()
