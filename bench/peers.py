#!/usr/bin/env python3
"""Load one input with one peer, and print the seconds that it took.

Each peer gets the schema, every core and the fastest settings known for it. The time covers the
load and its flush to disk, not imports or set-up. Peers are imported only where they are used, so
that none weighs on another's memory.
"""

import argparse
import csv
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from case import Case

Load = Callable[[], object]

DUCKDB_TYPES = {
    "BOOLEAN": "BOOLEAN",
    "DATE": "DATE",
    "FLOAT": "DOUBLE",
    "INTEGER": "BIGINT",
    "NUMERIC": "DECIMAL(38, 9)",
    "STRING": "VARCHAR",
    "TIMESTAMP": "TIMESTAMP",
}
CLICKHOUSE_TYPES = {
    "BOOLEAN": "Bool",
    "DATE": "Date32",
    "FLOAT": "Float64",
    "INTEGER": "Int64",
    "NUMERIC": "Decimal(38, 9)",
    "STRING": "String",
    "TIMESTAMP": "DateTime64(6)",
}


def sql_string(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def iso_columns(case: Case) -> set[str]:
    """The TIMESTAMP columns that are written with `T` and `Z`. Some peers must be told."""
    with case.csv.open(newline="", encoding="utf-8") as file:
        first = next(csv.DictReader(file))
    columns = case.columns().items()
    return {name for name, kind in columns if kind == "TIMESTAMP" and first[name].endswith("Z")}


def duckdb_query(
    case: Case, quoted_nulls: bool = True, source: Path | None = None, options: str = ""
) -> str:
    """`source` holds the case's rows in another form. `options` starts with a comma."""
    columns = {name: DUCKDB_TYPES[kind] for name, kind in case.columns().items()}
    dialect = f"header = true, quote = '\"', escape = '\"', allow_quoted_nulls = {quoted_nulls}"
    path = sql_string(source or case.csv)
    return f"FROM read_csv({path}, auto_detect = false, {dialect}, columns = {columns}{options})"


def pyarrow_read(case: Case, names: list[str], quoted_nulls: bool = True) -> Callable[[], Any]:
    """Prepares to read the named columns into a table."""
    import pyarrow as pa
    import pyarrow.csv

    types = {
        "BOOLEAN": pa.bool_(),
        "DATE": pa.date32(),
        "FLOAT": pa.float64(),
        "INTEGER": pa.int64(),
        "NUMERIC": pa.decimal128(38, 9),
        "STRING": pa.string(),
        "TIMESTAMP": pa.timestamp("us"),
    }
    zoned = dict.fromkeys(iso_columns(case), pa.timestamp("us", "UTC"))
    convert = pa.csv.ConvertOptions(
        column_types={name: types[kind] for name, kind in case.columns().items()} | zoned,
        include_columns=names,
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=quoted_nulls,
    )
    parse = pa.csv.ParseOptions(newlines_in_values=True)
    return lambda: pa.csv.read_csv(case.csv, parse_options=parse, convert_options=convert)


def duckdb_load(database: Path | str, statements: str) -> Load:
    import duckdb

    connection = duckdb.connect(database, config={"preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    return lambda: connection.execute(statements)


def duckdb_parquet(case: Case, out: Path) -> Load:
    target = sql_string(out / "t.parquet")
    return duckdb_load(":memory:", f"COPY ({duckdb_query(case)}) TO {target} (COMPRESSION snappy)")


def duckdb_table(case: Case, out: Path) -> Load:
    return duckdb_load(out / "t.duckdb", f"CREATE TABLE t AS {duckdb_query(case)}; CHECKPOINT")


def polars_scan(case: Case, source: Path | bytes | None = None, ignore_errors: bool = False) -> Any:
    import polars as pl

    types = {
        "BOOLEAN": pl.Boolean(),
        "DATE": pl.Date(),
        "FLOAT": pl.Float64(),
        "INTEGER": pl.Int64(),
        "NUMERIC": pl.Decimal(38, 9),
        "STRING": pl.String(),
        # Converting afterwards, with a stated format, beats the reader's own parser.
        "TIMESTAMP": pl.String(),
    }
    columns, iso = case.columns(), iso_columns(case)
    schema = {name: types[kind] for name, kind in columns.items()}
    frame = pl.scan_csv(source or case.csv, schema=schema, ignore_errors=ignore_errors)
    return frame.with_columns(
        pl.col(name).str.to_datetime(
            # `.%3f` stays on Polars' fast path, and `%.3f` does not.
            "%Y-%m-%dT%H:%M:%S.%3fZ" if name in iso else "%Y-%m-%d %H:%M:%S",
            time_unit="us",
            cache=False,
        )
        for name, kind in columns.items()
        if kind == "TIMESTAMP"
    )


def polars(case: Case, out: Path) -> Load:
    frame = polars_scan(case)
    return lambda: frame.sink_parquet(out / "t.parquet", compression="lz4", maintain_order=False)


def pyarrow(case: Case, out: Path) -> Load:
    from pyarrow import parquet

    read = pyarrow_read(case, list(case.columns()))
    return lambda: parquet.write_table(read(), out / "t.parquet")


def clickhouse(case: Case, out: Path) -> Load:
    from chdb.session import Session

    columns = case.columns().items()
    structure = ", ".join(f"{name} Nullable({CLICKHOUSE_TYPES[kind]})" for name, kind in columns)
    session = Session(str(out))
    for statement in [
        "CREATE DATABASE d",
        f"CREATE TABLE d.t ({structure}) ENGINE = MergeTree ORDER BY tuple()",
        "SYSTEM STOP MERGES",
        f"SET max_insert_threads = {os.cpu_count()}",
        f"SET date_time_input_format = '{'best_effort' if iso_columns(case) else 'basic'}'",
    ]:
        session.query(statement)
    source = f"file({sql_string(case.csv)}, CSVWithNames, '{structure}')"
    return lambda: session.query(f"INSERT INTO d.t SELECT * FROM {source}")


PEERS: dict[str, Callable[[Case, Path], Load]] = {
    "polars": polars,
    "duckdb-parquet": duckdb_parquet,
    "duckdb-table": duckdb_table,
    "clickhouse": clickhouse,
    "pyarrow": pyarrow,
}


def flush(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("csv", type=Path, help="NAME.csv, with NAME.schema beside it")
    parser.add_argument("out", type=Path, help="an empty or new folder")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    load = PEERS[args.peer](Case(args.csv.resolve()), args.out)
    start = time.perf_counter()
    load()
    flush(args.out)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
