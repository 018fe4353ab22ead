#!/usr/bin/env python3
"""Check and time queries beside DuckDB, and print the best times as Markdown.

A name is `tpch`, one of its queries (`q01` to `q22`), `top-ten` or `external`. The last two need
the input `taxi`. Loadbay answers over one connection to a running server, and DuckDB over an open
one, from its own Parquet of the same data. Each time includes fetching the rows as Python
values. A second column has the part of Loadbay's that passed before the answer's last byte came.
"""

import math
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import duckdb
import polars as pl

import tpch
from case import Case, argument_parser, find_cases
from peers import duckdb_query, polars_scan, sql_string
from run import print_row, print_setting
from server import BLOCK_BYTES, PROJECT, Server, serve

Rows = Sequence[Sequence[Any]]
Engine = Callable[[], Rows]

DATASET = "d"
TOP_TEN = {
    "all months": "SELECT * FROM taxi ORDER BY fare_amount DESC LIMIT 10",
    "January": "SELECT * FROM taxi WHERE EXTRACT(MONTH FROM pickup_datetime) = 1 "
    "ORDER BY fare_amount DESC LIMIT 10",
}
EXTERNAL = "SELECT payment_type, COUNT(*), SUM(total_amount) FROM live GROUP BY 1 ORDER BY 1"
# A NUMERIC quotient has nine decimal places, and float sums depend on their order.
TOLERANCE = 1e-9


def ask(server: Server, query: str) -> Rows:
    request = {"query": query, "useLegacySql": False, "useQueryCache": False}
    reply = server.post(f"{PROJECT}/queries", request | {"defaultDataset": {"datasetId": DATASET}})
    results, rows = f"{PROJECT}/queries/{reply['jobReference']['jobId']}", reply.get("rows", [])
    while not reply["jobComplete"] or "pageToken" in reply:
        page = f"?pageToken={reply['pageToken']}" if "pageToken" in reply else ""
        reply = server.call("GET", results + page)
        rows += reply.get("rows", [])
    return [[cell["v"] for cell in row["f"]] for row in rows]


def agrees(ours: str | None, theirs: object) -> bool:
    """Compares a value as the API writes it with one of a peer's."""
    match theirs:
        case _ if ours is None or theirs is None:
            return ours is theirs
        case datetime():
            return float(ours) == theirs.replace(tzinfo=UTC).timestamp()
        case date():
            return ours == theirs.isoformat()
        case float() | Decimal():
            return math.isclose(float(ours), theirs, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
        case _:
            return ours == str(theirs)


def difference(ours: Rows, theirs: Rows) -> str | None:
    if len(ours) != len(theirs):
        return f"{len(ours)} rows for {len(theirs)}"
    for our, their in zip(ours, theirs, strict=True):
        if len(our) != len(their) or not all(map(agrees, our, their)):
            return f"{our} for {their}"
    return None


def race(
    name: str, server: Server, query: str, peers: Mapping[str, Engine], rounds: int
) -> float | None:
    """Prints a row for each peer. Gives Loadbay's time over the fastest's, if its answer is right.

    The run that is checked warms each engine up. After it they take turns.
    """
    ours = partial(ask, server, query)
    try:
        answer = ours()
    except SystemExit as failure:
        print_row(name, f"FAILED: {' '.join(str(failure).split())}")
        return None
    for peer, engine in peers.items():
        if problem := difference(answer, engine()):
            print_row(name, f"WRONG beside {peer}: {problem}")
            return None
    laps = []
    for _ in range(rounds):
        server.waited = 0
        laps.append([seconds(ours), server.waited, *map(seconds, peers.values())])
    own, waited, *others = (min(times) * 1e3 for times in zip(*laps, strict=True))
    for peer, other in zip(peers, others, strict=True):
        print_row(name, f"{own:.0f}", f"{waited:.0f}", peer, f"{other:.0f}", f"{own / other:.2f}")
    return float(own / min(others))


def seconds(engine: Engine) -> float:
    start = time.perf_counter()
    engine()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Engines:
    """Loadbay and DuckDB, with the same tables."""

    server: Server
    duckdb: duckdb.DuckDBPyConnection
    rounds: int

    def race(self, name: str, query: str, **others: Engine) -> float | None:
        peers = {"DuckDB": lambda: self.duckdb.execute(query).fetchall(), **others}
        return race(name, self.server, query, peers, self.rounds)


@contextmanager
def load(cases: Sequence[Case], folder: Path, loadbay: Path, rounds: int) -> Iterator[Engines]:
    """Each engine stores the tables in `folder`, unless they are there from an earlier run."""
    data_dir, connection = folder / "loadbay", duckdb.connect()
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    for case in cases:
        parquet = folder / f"{case.name}.parquet"
        if not parquet.is_file():
            command = case.load_command(loadbay, data_dir, table=f"{DATASET}.{case.name}")
            subprocess.run([*command, "--replace"], check=True, capture_output=True)
            columns = ", ".join(
                f"{name}::DECIMAL(15, 2) AS {name}" if kind == "NUMERIC" else name
                for name, kind in case.columns().items()
            )
            connection.execute(
                f"COPY (SELECT {columns} {duckdb_query(case)}) TO {sql_string(parquet)}"
            )
        connection.execute(f"CREATE VIEW {case.name} AS FROM read_parquet({sql_string(parquet)})")
    with connection, serve(loadbay, data_dir) as server:
        yield Engines(server, connection, rounds)


def race_external(engines: Engines, taxi: Case) -> float | None:
    with taxi.csv.open("rb") as file:
        engines.server.upload(iter(lambda: file.read(BLOCK_BYTES), b""))
    table = {
        "tableReference": {"projectId": "local", "datasetId": DATASET, "tableId": "live"},
        "schema": {"fields": [{"name": n, "type": kind} for n, kind in taxi.columns().items()]},
        "externalDataConfiguration": {
            "sourceUris": ["gs://bench/o"],
            "sourceFormat": "CSV",
            "csvOptions": {"skipLeadingRows": 1},
        },
    }
    engines.server.post(f"{PROJECT}/datasets/{DATASET}/tables", table)
    engines.duckdb.execute(f"CREATE VIEW live AS {duckdb_query(taxi)}")
    groups = polars_scan(taxi).group_by("payment_type")
    totals = groups.agg(pl.len(), pl.sum("total_amount")).sort("payment_type")
    return engines.race("external CSV", EXTERNAL, Polars=lambda: totals.collect().rows())


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--numeric", action="store_true", help="TPC-H's money as exact decimals")
    parser.add_argument("--tpch-dir", type=Path, help="default: tpch in the input folder")
    args = parser.parse_intermixed_args()
    names = args.names or ["tpch", "top-ten", "external"]
    if unknown := set(names) - {"tpch", "top-ten", "external", *tpch.NAMES}:
        parser.error(f"unknown query: {', '.join(unknown)}")

    print_row("Query", "Loadbay, ms", "To its last byte", "Peer", "Peer, ms", "Ratio of times")
    print_row(*["---"] * 6)
    standard, others = [], []
    if queries := [name for name in tpch.NAMES if name in names or "tpch" in names]:
        folder, money = (
            args.tpch_dir or args.input_dir / "tpch",
            "NUMERIC" if args.numeric else "FLOAT",
        )
        stored = folder / money.lower()
        stored.mkdir(parents=True, exist_ok=True)
        with load(tpch.tables(folder, money), stored, args.loadbay, args.runs) as engines:
            standard = [engines.race(name, tpch.query(folder, name)) for name in queries]
    if "top-ten" in names or "external" in names:
        [taxi] = find_cases(args.input_dir, ["taxi"])
        with taxi.scratch() as stored, load([taxi], stored, args.loadbay, args.runs) as engines:
            if "top-ten" in names:
                others += [engines.race(name, query) for name, query in TOP_TEN.items()]
            if "external" in names:
                others.append(race_external(engines, taxi))

    if ratios := [ratio for ratio in standard if ratio]:
        print(
            f"\nOver {len(ratios)} TPC-H queries, the geometric mean of the ratios is",
            f"**{geometric_mean(ratios):.2f}** and the highest is {max(ratios):.2f}.",
        )
    print()
    print_setting(args.loadbay, args.runs, "Best")
    if None in standard + others:
        raise SystemExit("some queries failed or were answered wrongly")


if __name__ == "__main__":
    main()
