#!/usr/bin/env python3
"""Check that pyarrow and DuckDB find in Loadbay's Parquet files what they read in the CSV.

Rows may come in any order. Floats must match bit for bit.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
from pyarrow import parquet

from case import Case, argument_parser, find_cases
from peers import duckdb_query, pyarrow_read


def read_csv(case: Case, read: Callable[[list[str], bool], Any]) -> pl.DataFrame:
    """Reads a quoted empty field as NULL, except in a STRING.

    Each reader has one switch for all columns, which `read` takes after the columns' names.
    """
    columns = case.columns()
    parts = []
    for is_text in [True, False]:
        if names := [name for name, kind in columns.items() if (kind == "STRING") == is_text]:
            parts.extend(pl.DataFrame(read(names, not is_text)).get_columns())
    return pl.DataFrame(parts).select(list(columns))


def read_with_pyarrow(case: Case, files: list[Path]) -> tuple[pl.DataFrame, pl.DataFrame]:
    written = read_csv(case, lambda names, nulls: pyarrow_read(case, names, nulls)())
    stored = pa.concat_tables(parquet.ParquetFile(file).read() for file in files)
    return written, pl.DataFrame(stored)


def read_with_duckdb(case: Case, files: list[Path]) -> tuple[pl.DataFrame, pl.DataFrame]:
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        written = read_csv(
            case, lambda names, nulls: db.sql(duckdb_query(case, nulls)).select(*names).pl()
        )
        return written, db.read_parquet([str(file) for file in files]).pl()


def comparable(frame: pl.DataFrame) -> pl.DataFrame:
    """Makes equality strict for floats, and blind to whether a reader labels instants as UTC."""
    return frame.with_columns(
        pl.col(pl.Float64).reinterpret(dtype=pl.UInt64), pl.selectors.datetime().dt.epoch("ns")
    )


def same_rows(written: pl.DataFrame, stored: pl.DataFrame) -> bool:
    # The hash only puts both in one order; the values themselves are compared.
    written, stored = (frame[frame.hash_rows().arg_sort()] for frame in [written, stored])
    return written.equals(stored)


def difference(written: pl.DataFrame, stored: pl.DataFrame) -> str | None:
    written, stored = comparable(written), comparable(stored)
    if written.schema != stored.schema:
        return f"columns {stored.schema}, expected {written.schema}"
    if written.height != stored.height:
        return f"{stored.height} rows, expected {written.height}"
    if same_rows(written, stored):
        return None
    wrong = [name for name in written.columns if not same_rows(written[[name]], stored[[name]])]
    return f"wrong values in {', '.join(wrong)}" if wrong else "values moved between rows"


def verify(case: Case, loadbay: Path) -> bool:
    with case.scratch() as data_dir:
        command = case.load_command(loadbay, data_dir)
        load = subprocess.run(command, capture_output=True, text=True, check=False)
        if load.returncode != 0:
            print(f"{case.name}: the load failed:\n{load.stderr}")
            return False
        files = sorted(data_dir.rglob("*.parquet"))
        faults = []
        for reader, read in [("pyarrow", read_with_pyarrow), ("DuckDB", read_with_duckdb)]:
            faults.append(difference(*read(case, files)))
            print(f"{case.name}, {reader}: {faults[-1] or 'equal'}", flush=True)
        return not any(faults)


def main() -> None:
    args = argument_parser(__doc__).parse_intermixed_args()
    passed = [verify(case, args.loadbay) for case in find_cases(args.input_dir, args.names)]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
