#!/usr/bin/env python3
"""Write the benchmark's inputs, each as NAME.csv and NAME.schema."""

import argparse
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import polars as pl

from case import Case
from draw import Draw
from shapes import SHAPES, Shape

NAMES = ["lineitem", *SHAPES]
BATCH_BYTES = 32_000_000
TYPE_NAMES: dict[object, str] = {
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
    pl.Decimal: "NUMERIC",
    pl.Float64: "FLOAT",
    pl.Int64: "INTEGER",
    pl.String: "STRING",
}

LINEITEM_BYTES_AT_SCALE_1 = 765_000_000
LINEITEM_COLUMNS = [
    ("orderkey partkey suppkey linenumber", "INTEGER"),
    ("quantity extendedprice discount tax", "FLOAT"),
    ("returnflag linestatus", "STRING"),
    ("shipdate commitdate receiptdate", "DATE"),
    ("shipinstruct shipmode comment", "STRING"),
]


def write_shape(shape: Shape, csv: Path, size: int, seed: int) -> dict[str, str]:
    """Appends batches until the file has `size` bytes, and returns its column types."""
    rng = np.random.default_rng(seed)
    written, rows = 0, 100
    with csv.open("wb") as file:
        while True:
            frame = pl.DataFrame(shape.columns(Draw(rng, written, rows)))
            if shape.quote_style == "always":
                # ClickHouse cannot read `""` as a number.
                frame = frame.with_columns(pl.col(pl.Float64).fill_null(0))
            frame.write_csv(
                file,
                include_header=written == 0,
                quote_style=shape.quote_style,
                line_terminator=shape.line_end,
                datetime_format=shape.timestamp_format,
            )
            written += rows
            if file.tell() >= size:
                return {name: TYPE_NAMES[kind.base_type()] for name, kind in frame.schema.items()}
            rows = 1 + min(size - file.tell(), BATCH_BYTES) * written // file.tell()


def write_lineitem(csv: Path, size: int) -> dict[str, str]:
    """TPC-H fixes this table's content, so it takes no seed."""
    generator = Path(sysconfig.get_path("scripts"), "tpchgen-cli")
    scale = f"--scale-factor={size / LINEITEM_BYTES_AT_SCALE_1}"
    with csv.open("wb") as file:
        command = [str(generator), "csv", scale, "--tables=lineitem", "--stdout"]
        subprocess.run(command, stdout=file, check=True)
    return {f"l_{name}": kind for names, kind in LINEITEM_COLUMNS for name in names.split()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    parser.add_argument("--mb", type=int, default=500, help="the size of each file")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(NAMES):
        parser.error(f"unknown input: {', '.join(unknown)}")

    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.names or NAMES:
        case, size = Case(args.out / f"{name}.csv"), args.mb * 1_000_000
        if name == "lineitem":
            columns = write_lineitem(case.csv, size)
        else:
            columns = write_shape(SHAPES[name], case.csv, size, args.seed)
        case.schema_file.write_text(",".join(map(":".join, columns.items())) + "\n")
        print(f"{case.csv}: {case.csv.stat().st_size / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
