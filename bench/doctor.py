#!/usr/bin/env python3
"""Time detection, `check` and `clean` beside a load with a schema, and print Markdown.

Each time is that of the whole process. `clean` is also set beside DuckDB and Polars reading the
file with their own detection and writing it as CSV, their imports excluded.
"""

import sys
import time
from pathlib import Path
from statistics import median

from case import Case, argument_parser, find_cases
from peers import flush, sql_string
from run import execute, print_row, print_setting

PEER_MODE = "--rewrite"
PEERS = ["duckdb", "polars"]


def rewrite(peer: str, csv: Path, out: Path) -> None:
    import duckdb
    import polars as pl

    start = time.perf_counter()
    if peer == "duckdb":
        duckdb.execute(f"COPY (FROM {sql_string(csv)}) TO {sql_string(out / 'clean.csv')}")
    else:
        pl.scan_csv(csv, infer_schema_length=10_000).sink_csv(out / "clean.csv")
    flush(out)
    print(time.perf_counter() - start)


def time_once(task: str, case: Case, loadbay: Path) -> float:
    with case.scratch() as out:
        if task in PEERS:
            command = [sys.executable, __file__, PEER_MODE, task, str(case.csv), str(out)]
            return float(execute(command, out).stdout)
        ours, csv = [str(loadbay.resolve()), "--data_dir", str(out)], str(case.csv)
        commands = {
            "load": case.load_command(loadbay, out),
            "detect": [*ours, "load", "d.t", csv],
            # It exits with 1 when BigQuery would damage the data, which is a result too.
            "check": ["sh", "-c", '"$@" || [ $? = 1 ]', "sh", *ours, "check", csv],
            "clean": [*ours, "clean", csv, "-o", str(out / "clean.csv")],
        }
        commands["check"].append("--allow_quoted_newlines")
        return execute(commands[task], out).seconds


def main() -> None:
    if sys.argv[1:2] == [PEER_MODE]:
        return rewrite(sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_intermixed_args()

    header = ["Input", "With a schema", "Detected", "Cost", "check", "clean", *PEERS]
    print_row(*header)
    print_row(*["---"] * len(header))
    for case in find_cases(args.input_dir, args.names):
        runs: dict[str, list[float]] = {}
        for turn in range(args.runs):
            for task in ["load", "detect", "check", "clean", *(PEERS if turn == 0 else [])]:
                runs.setdefault(task, []).append(time_once(task, case, args.loadbay))
        seconds = [median(times) for times in runs.values()]
        cells = [f"{time:.2f}" for time in seconds]
        print_row(case.name, *cells[:2], f"{seconds[1] / seconds[0] - 1:+.0%}", *cells[2:])
    print("\nTimes are seconds. The peers ran once.\n")
    print_setting(args.loadbay, args.runs)


if __name__ == "__main__":
    main()
