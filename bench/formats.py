#!/usr/bin/env python3
"""Time loads of newline-delimited JSON and of Parquet beside DuckDB, and print Markdown.

DuckDB first writes each input in both formats. Both loaders then write Parquet and flush it, and
both are given the schema of the JSON. Loadbay's time is that of its whole process.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median

from case import Case, argument_parser, find_cases
from peers import DUCKDB_TYPES, duckdb_load, duckdb_query, flush, sql_string
from run import Run, execute, print_row, print_setting

SUFFIXES = {"JSON": ".jsonl", "PARQUET": ".parquet"}
DUCKDB_MODE = "--duckdb"


def duckdb_copy(query: str, target: Path, kind: str) -> Run:
    """Runs in a process of its own, which reports the time without its start."""
    statement = f"COPY ({query}) TO {sql_string(target)} (FORMAT {kind})"
    command = [sys.executable, __file__, DUCKDB_MODE, statement, str(target.parent)]
    return execute(command, target.parent)


def time_duckdb(statement: str, out: Path) -> None:
    load = duckdb_load(":memory:", statement)
    start = time.perf_counter()
    load()
    flush(out)
    print(time.perf_counter() - start)


def read_query(case: Case, source: Path, kind: str) -> str:
    if kind == "PARQUET":
        return f"FROM read_parquet({sql_string(source)})"
    columns = {name: DUCKDB_TYPES[bigquery] for name, bigquery in case.columns().items()}
    return (
        f"FROM read_json({sql_string(source)}, format = 'newline_delimited', columns = {columns})"
    )


def race(case: Case, kind: str, args: argparse.Namespace) -> None:
    with case.scratch() as folder:
        source = folder / f"{case.name}{SUFFIXES[kind]}"
        duckdb_copy(duckdb_query(case), source, kind)
        schema = [case.schema()] if kind == "JSON" else []
        ours, theirs = [], []
        for _ in range(args.runs):
            with case.scratch() as out:
                program = [str(args.loadbay.resolve()), "--data_dir", str(out)]
                ours.append(execute([*program, "load", "d.t", str(source), *schema], out))
            with case.scratch() as out:
                run = duckdb_copy(read_query(case, source, kind), out / "t.parquet", "PARQUET")
                theirs.append(float(run.stdout))
        seconds = median(run.seconds for run in ours)
        print_row(
            case.name,
            kind,
            f"{source.stat().st_size / 1e6:.0f}",
            f"{seconds:.2f}",
            f"{median(theirs):.2f}",
            f"{median(theirs) / seconds:.2f}x",
            f"{max(run.peak_bytes for run in ours) / 1e6:.0f}",
        )


def main() -> None:
    if sys.argv[1:2] == [DUCKDB_MODE]:
        time_duckdb(sys.argv[2], Path(sys.argv[3]))
        return
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--format", choices=SUFFIXES, help="default: both")
    args = parser.parse_intermixed_args()

    header = ["Input", "Format", "MB", "Loadbay", "DuckDB", "Ratio", "Peak MB"]
    print_row(*header)
    print_row(*["---"] * len(header))
    for case in find_cases(args.input_dir, args.names):
        for kind in [args.format] if args.format else SUFFIXES:
            race(case, kind, args)
    print("\nTimes are seconds. Peak memory is Loadbay's.")
    print_setting(args.loadbay, args.runs)


if __name__ == "__main__":
    main()
