#!/usr/bin/env python3
"""Time `loadbay load` beside its peers, and print the medians as Markdown.

Loadbay's time is that of its whole process. The name `small` stands for a three-row load beside
DuckDB's command line, and needs no input.
"""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean, median

from case import Case, argument_parser, find_cases
from peers import PEERS, duckdb_query

LOADBAY = "loadbay"
SIZE_REFERENCE = "duckdb-parquet"
# After the first round, a peer runs again only if it was this close to the fastest peer.
CONTENDER_MARGIN = 1.3
# A three-row load takes milliseconds, so it needs more runs for a steady median.
SMALL_RUNS_FACTOR = 10


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    stdout: str
    parquet_bytes: int


def execute(command: list[str], out: Path) -> Run:
    """Runs a process that stores data in `out`.

    A child's peak memory is never reported below its parent's, so this script imports no peer.
    """
    os.sync()
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            raise SystemExit(f"{' '.join(command[:4])} ... failed:\n{stderr.read(4000)}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        stored = sum(path.stat().st_size for path in out.rglob("*.parquet"))
        return Run(seconds, peak, stdout.read(), stored)


def run_once(loader: str, case: Case, loadbay: Path) -> Run:
    with case.scratch() as out:
        if loader == LOADBAY:
            return execute(case.load_command(loadbay, out), out)
        script = Path(__file__).with_name("peers.py")
        run = execute([sys.executable, str(script), loader, str(case.csv), str(out)], out)
        return replace(run, seconds=float(run.stdout))


def race(case: Case, loadbay: Path, peers: list[str], rounds: int) -> dict[str, list[Run]]:
    """Takes turns, so that a slow spell of the machine hits every loader alike."""
    with case.csv.open("rb") as file:
        while file.read(1 << 20):
            pass  # Brings the input into the page cache.
    runs = {loader: [run_once(loader, case, loadbay)] for loader in [LOADBAY, *peers]}
    limit = CONTENDER_MARGIN * min(runs[peer][0].seconds for peer in peers)
    contenders = [peer for peer in peers if runs[peer][0].seconds <= limit]
    for _ in range(rounds - 1):
        for loader in [LOADBAY, *contenders]:
            runs[loader].append(run_once(loader, case, loadbay))
    return runs


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_table(cases: list[Case], loadbay: Path, peers: list[str], rounds: int) -> None:
    header = ["Input", "MB", "Loadbay", *peers, "Fastest peer", "Ratio", "Size ratio", "Peak MB"]
    print_row(*header)
    print_row(*["---"] * len(header))
    ratios = []
    for case in cases:
        runs = race(case, loadbay, peers, rounds)
        seconds = {loader: median(run.seconds for run in runs[loader]) for loader in runs}
        fastest = min(peers, key=seconds.__getitem__)
        ratios.append(seconds[fastest] / seconds[LOADBAY])
        stored = {loader: runs[loader][0].parquet_bytes for loader in runs}
        print_row(
            case.name,
            f"{case.csv.stat().st_size / 1e6:.0f}",
            *(f"{seconds[loader]:.2f}" for loader in runs),
            fastest,
            f"{ratios[-1]:.2f}x",
            f"{stored[LOADBAY] / stored[SIZE_REFERENCE]:.2f}" if SIZE_REFERENCE in runs else "-",
            f"{max(run.peak_bytes for run in runs[LOADBAY]) / 1e6:.0f}",
        )
    print(f"\nGeometric mean of the ratios: **{geometric_mean(ratios):.2f}x**. Times are seconds.")
    print("Size is relative to DuckDB's Snappy Parquet. Peak memory is Loadbay's.\n")


def duckdb_cli() -> str:
    """The `duckdb` on the path is a Python wrapper around this executable."""
    return str(metadata.distribution("duckdb-cli").locate_file("duckdb_cli/duckdb"))


def print_small(folder: Path, loadbay: Path, rounds: int) -> None:
    ours, theirs = [], []
    with Case(folder.resolve() / "small.csv").scratch() as scratch:
        case = Case(scratch / "small.csv")
        case.csv.write_text(
            "id,city,day\n1,Oslo,2024-01-05\n2,Lima,2024-02-11\n3,Pune,2024-03-17\n"
        )
        case.schema_file.write_text("id:INTEGER,city:STRING,day:DATE")
        statement = f"CREATE TABLE t AS {duckdb_query(case)}"
        for _ in range(rounds * SMALL_RUNS_FACTOR):
            ours.append(run_once(LOADBAY, case, loadbay).seconds)
            with case.scratch() as out:
                theirs.append(
                    execute([duckdb_cli(), str(out / "t.duckdb"), statement], out).seconds
                )
    print(
        f"Three rows into a new database: Loadbay {median(ours) * 1000:.1f} ms,",
        f"DuckDB's command line {median(theirs) * 1000:.1f} ms.\n",
    )


def print_setting(loadbay: Path, rounds: int, kept: str = "Medians") -> None:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    ours = subprocess.check_output([loadbay.resolve(), "--version"], text=True).strip()
    packages = ["polars", "duckdb", "duckdb-cli", "chdb-core", "pyarrow"]
    print(
        f"{kept} of {rounds} with a warm page cache, on {os.cpu_count()} cores of",
        f"{model[1] if model else platform.machine()} with {memory / 2**30:.0f} GiB,",
        f"{platform.system()} {platform.release()}.",
    )
    print(", ".join([ours, *(f"{name} {metadata.version(name)}" for name in packages)]) + ".")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    args = parser.parse_intermixed_args()
    peers = args.peers.split(",")
    if unknown := set(peers) - set(PEERS):
        parser.error(f"unknown peer: {', '.join(unknown)}")

    if args.names != ["small"]:
        cases = find_cases(args.input_dir, [name for name in args.names if name != "small"])
        print_table(cases, args.loadbay, peers, args.runs)
    if not args.names or "small" in args.names:
        print_small(args.input_dir, args.loadbay, args.runs)
    print_setting(args.loadbay, args.runs)


if __name__ == "__main__":
    main()
