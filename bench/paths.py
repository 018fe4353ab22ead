#!/usr/bin/env python3
"""Time each path that a CSV file can take, beside DuckDB and Polars, and print Markdown.

Every program ends with its output flushed to disk, and must have written as many rows as the rest.
"""

import json
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from case import argument_parser, find_cases
from forms import Forms
from jobs import JOBS, Task
from peers import flush, sql_string
from run import CONTENDER_MARGIN, duckdb_cli, execute, print_row, print_setting
from server import PROJECT, serve

UNITS = {"KB": 10**3, "MB": 10**6, "GB": 10**9}
INTERFACES = ["cli", "rest", "sql"]
PEERS = ["Polars", "DuckDB"]
# Below this size the start of Python and Polars is most of the wait, so it counts.
WHOLE_PROCESS_BYTES = 10**6
# Counting the rows of a larger text would take longer than all the jobs.
MAX_COUNTED_BYTES = 10**9
TABLE = {"projectId": "local", "datasetId": "d", "tableId": "t"}
FORMATS = {".csv": "CSV", ".json": "NEWLINE_DELIMITED_JSON", ".parquet": "PARQUET"}


@dataclass(frozen=True)
class Result:
    seconds: float
    rows: int | None = None
    peak_bytes: int = 0


def count_rows(files: list[Path], reader: str) -> int | None:
    if not files:
        return None
    query = f"SELECT count(*) FROM {reader}({[str(file) for file in files]})"
    return int(subprocess.check_output([duckdb_cli(), "-csv", "-noheader", "-c", query]))


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))


@dataclass(frozen=True)
class Race:
    """One task. `home` holds what its runs start from: a data folder and the peers' table."""

    task: Task
    loadbay: Path
    home: Path

    @property
    def peers_table(self) -> Path:
        return self.home / "t.parquet"

    def command(self, *arguments: object) -> list[str]:
        return [
            str(self.loadbay.resolve()),
            f"--data_dir={self.home / 'data'}",
            *map(str, arguments),
        ]

    def call(self, *arguments: object) -> str:
        return execute(self.command(*arguments), self.home).stdout

    def load_arguments(self, source: object) -> list[object]:
        task = self.task
        options = task.load_options()
        if task.job.partitions:
            options["time_partitioning_field"] = task.day_column
        if task.job.clusters:
            options["clustering_fields"] = task.cluster_column
        flags = [
            f"--{name}" + ("" if value is True else f"={value}") for name, value in options.items()
        ]
        return ["load", *flags, "d.t", source, task.forms.case.schema()]

    def prepare(self, interfaces: list[str]) -> None:
        task = self.task
        self.call("mk", "d")
        self.call("storage", "mb", "gs://bench")
        if task.job.command == "extract":
            self.call(*self.load_arguments(task.source()))
            load = Task(JOBS["load"], task.forms)
            execute([duckdb_cli(), "-c", load.duckdb(self.home, self.home)], self.home)
        elif task.job.command == "load" and interfaces != ["cli"]:
            self.call("storage", "cp", task.source(), "gs://bench/in/")

    def run(self, runner: str, counts: bool) -> Result:
        job = self.task.job
        with self.task.forms.case.scratch() as out:
            seconds, peak = {
                "Polars": self.run_polars,
                "DuckDB": self.run_duckdb,
                "cli": self.run_cli,
                "rest": self.run_rest,
                "sql": self.run_sql,
            }[runner](out)
            if job.command == "load" and runner not in PEERS:
                rows = int(json.loads(self.call("show", "--format=json", "d.t"))["numRows"])
                self.call("rm", "-f", "d.t")
                return Result(seconds, rows, peak)
            if counts and job.command == "extract" and runner in ("rest", "sql"):
                self.call("storage", "cp", f"gs://bench/{runner}-*", out)
            files = [path for path in out.rglob("*") if path.is_file()] if counts else []
            reader = "read_" + job.output.split(".")[1]
            return Result(seconds, count_rows(files, reader), peak)

    def run_polars(self, out: Path) -> tuple[float, int]:
        order = pickle.dumps((self.task, self.peers_table, out)).hex()
        run = execute([sys.executable, str(Path(__file__).with_name("jobs.py")), order], out)
        is_small = self.task.forms.size < WHOLE_PROCESS_BYTES
        return run.seconds if is_small else float(run.stdout), run.peak_bytes

    def run_duckdb(self, out: Path) -> tuple[float, int]:
        spill = f"SET temp_directory = {sql_string(self.home / 'spill')}"
        statements = self.task.duckdb(self.peers_table, out)
        return execute_and_flush([duckdb_cli(), "-c", spill, "-c", statements], out)

    def run_cli(self, out: Path) -> tuple[float, int]:
        source, target = self.task.source(), out / self.task.job.output
        commands = {
            "load": self.command(*self.load_arguments(source)),
            "check": checking(self.command("check", "--allow_quoted_newlines", source)),
            "clean": self.command("clean", source, "-o", target),
            "extract": self.command("extract", "d.t", target),
        }
        return execute_and_flush(commands[self.task.job.command], out)

    def run_rest(self, _: Path) -> tuple[float, int]:
        task, name = self.task, self.task.job.output
        configuration: dict[str, object]
        if task.job.command == "load":
            columns = task.forms.case.columns().items()
            configuration = {camel_case(name): value for name, value in task.load_options().items()}
            configuration |= {
                "sourceUris": ["gs://bench/in/*"],
                "destinationTable": TABLE,
                "schema": {"fields": [{"name": name, "type": kind} for name, kind in columns]},
            }
            if task.job.partitions:
                configuration["timePartitioning"] = {"type": "DAY", "field": task.day_column}
            if task.job.clusters:
                configuration["clustering"] = {"fields": [task.cluster_column]}
        else:
            configuration = {
                "sourceTable": TABLE,
                "destinationUris": [f"gs://bench/rest-*{name}"],
                "destinationFormat": FORMATS[Path(name).suffixes[0]],
                "compression": "GZIP" if name.endswith(".gz") else "NONE",
            }
        with serve(self.loadbay, self.home / "data") as server:
            server.call("GET", f"{PROJECT}/datasets")
            return server.time_job({task.job.command: configuration}), 0

    def run_sql(self, out: Path) -> tuple[float, int]:
        task, name = self.task, self.task.job.output
        if task.job.command == "load":
            kinds = task.forms.case.columns()
            columns = ", ".join(f"{name} {kind}" for name, kind in kinds.items())
            day = task.day_column
            clauses = [
                f"LOAD DATA INTO d.t ({columns.replace(' FLOAT', ' FLOAT64')})",
                f"PARTITION BY {day if kinds[day] == 'DATE' else f'DATE({day})'}"
                * task.job.partitions,
                f"CLUSTER BY {task.cluster_column}" * task.job.clusters,
                "FROM FILES (format = 'CSV', uris = ['gs://bench/in/*']",
                *(f", {name} = {value!r}" for name, value in task.load_options().items()),
                ")",
            ]
        else:
            kind = Path(name).suffixes[0][1:].upper()
            clauses = [
                f"EXPORT DATA OPTIONS (uri = 'gs://bench/sql-*{name}', format = '{kind}'",
                ", header = true" * (kind == "CSV"),
                ", compression = 'GZIP'" * name.endswith(".gz"),
                ", overwrite = true) AS SELECT * FROM d.t",
            ]
        run = execute(self.command("query", " ".join(clauses)), out)
        return run.seconds, run.peak_bytes


def execute_and_flush(command: list[str], out: Path) -> tuple[float, int]:
    run = execute(command, out)
    start = time.perf_counter()
    flush(out)
    return run.seconds + time.perf_counter() - start, run.peak_bytes


def checking(command: list[str]) -> list[str]:
    """`check` exits with 1 when BigQuery would damage the data, which is a result too."""
    return ["sh", "-c", '"$@" || [ $? = 1 ]', "sh", *command]


@contextmanager
def prepared(task: Task, loadbay: Path, interfaces: list[str]) -> Iterator[Race]:
    source = task.source()
    for path in source.parent.glob(source.name):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass  # Brings the input into the page cache.
    with task.forms.case.scratch() as home:
        race = Race(task, loadbay, home)
        race.prepare(interfaces)
        yield race


def take_turns(
    race: Race, ours: list[str], peers: list[str], rounds: int
) -> dict[str, list[Result]]:
    counts = race.task.forms.size <= MAX_COUNTED_BYTES or race.task.job.command == "load"
    runs = {runner: [race.run(runner, counts)] for runner in [*ours, *peers]}
    if len({results[0].rows for results in runs.values()}) > 1:
        raise SystemExit(f"{race.task.job.title} gave different numbers of rows: {runs}")
    fastest = min((runs[peer][0].seconds for peer in peers), default=0)
    contenders = [peer for peer in peers if runs[peer][0].seconds <= CONTENDER_MARGIN * fastest]
    for _ in range(rounds - 1):
        for runner in [*ours, *contenders]:
            runs[runner].append(race.run(runner, counts=False))
    return runs


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    for name, known in [("jobs", JOBS), ("interfaces", INTERFACES), ("peers", PEERS)]:
        parser.add_argument(f"--{name}", nargs="*", choices=list(known), default=list(known))
    parser.add_argument("--sizes", nargs="+", default=["1KB", "500MB", "5GB"])
    args = parser.parse_intermixed_args()

    header = ["Job", "Input", "Size", *args.interfaces, *args.peers, "Ratio", "Peak MB"]
    print_row(*header)
    print_row(*["---"] * len(header))
    for case in find_cases(args.input_dir, args.names):
        for size in args.sizes:
            forms = Forms(case, int(size[:-2]) * UNITS[size[-2:]])
            for job in (JOBS[name] for name in args.jobs):
                is_local = job.command in ("check", "clean")
                ours = [name for name in args.interfaces if name == "cli" or not is_local]
                with prepared(Task(job, forms), args.loadbay, ours) as race:
                    runs = take_turns(race, ours, args.peers, args.runs)
                seconds = {name: median(run.seconds for run in runs[name]) for name in runs}
                fastest = min((seconds[peer] for peer in args.peers), default=0)
                print_row(
                    *[job.title, case.name, size],
                    *(f"{seconds[name]:.3g}" if name in runs else "" for name in header[3:-2]),
                    f"{fastest / max(seconds[name] for name in ours):.2f}x",
                    f"{max(run.peak_bytes for name in ours for run in runs[name]) / 1e6:.0f}",
                )
    print("\nTimes are seconds. A ratio is the fastest peer's time over our slowest interface's.\n")
    print_setting(args.loadbay, args.runs)


if __name__ == "__main__":
    main()
