#!/usr/bin/env python3
"""Time loads with a schema and without one, and print what detection costs as Markdown."""

from pathlib import Path
from statistics import median

from case import Case, argument_parser, find_cases
from run import execute, print_row, print_setting


def time_load(case: Case, loadbay: Path, detects: bool) -> float:
    with case.scratch() as out:
        detecting = [str(loadbay.resolve()), "--data_dir", str(out), "load", "d.t", str(case.csv)]
        return execute(detecting if detects else case.load_command(loadbay, out), out).seconds


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_intermixed_args()

    print_row("Input", "With a schema", "With none", "Cost")
    print_row(*["---"] * 4)
    for case in find_cases(args.input_dir, args.names):
        turns = [
            [time_load(case, args.loadbay, detects) for detects in (False, True)]
            for _ in range(args.runs)
        ]
        given, detected = (median(times) for times in zip(*turns, strict=True))
        print_row(case.name, f"{given:.2f}", f"{detected:.2f}", f"{detected / given - 1:+.0%}")
    print("\nTimes are seconds.\n")
    print_setting(args.loadbay, args.runs)


if __name__ == "__main__":
    main()
