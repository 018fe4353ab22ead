#!/usr/bin/env python3
"""The jobs that `paths.py` times, as Loadbay and each peer do them.

As a program, it does one with Polars and prints the seconds that it took.
"""

import pickle
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from forms import Forms
from peers import duckdb_query, flush, polars_scan, sql_string

ANY_NUMBER = 2_000_000_000


@dataclass(frozen=True)
class Job:
    title: str
    command: Literal["load", "check", "clean", "extract"]
    form: str = "plain"
    # The name of the file that it writes.
    output: str = "t.parquet"
    partitions: bool = False
    clusters: bool = False


JOBS = {
    "load": Job("Load", "load"),
    "gzip": Job("Load gzip", "load", "gzip"),
    "utf16": Job("Load UTF-16", "load", "utf16"),
    "pieces": Job("Load 10,000 files", "load", "pieces"),
    "half_bad": Job("Load, half the rows bad", "load", "half_bad"),
    "partitioned": Job("Load, partitioned by day", "load", partitions=True),
    "clustered": Job("Load, clustered", "load", clusters=True),
    "check": Job("`check`", "check"),
    "clean": Job("`clean`", "clean", output="t.csv"),
    "clean_gzip": Job("`clean` to gzip", "clean", output="t.csv.gz"),
    "extract": Job("Extract CSV", "extract", output="t.csv"),
    "extract_gzip": Job("Extract gzip", "extract", output="t.csv.gz"),
    "extract_json": Job("Extract JSON", "extract", output="t.json"),
    "extract_parquet": Job("Extract Parquet", "extract"),
}


@dataclass(frozen=True)
class Task:
    job: Job
    forms: Forms

    def source(self) -> Path:
        path = self.forms.path(self.job.form)
        return path / "*.csv" if path.is_dir() else path

    @property
    def day_column(self) -> str:
        return self.forms.first_column("DATE", "TIMESTAMP")

    @property
    def cluster_column(self) -> str:
        columns = self.forms.case.columns().items()
        return [name for name, kind in columns if kind in ("INTEGER", "STRING")][-1]

    def load_options(self) -> dict[str, int | str]:
        """By the names that flags and LOAD DATA share."""
        options: dict[str, int | str] = {"skip_leading_rows": 1, "allow_quoted_newlines": True}
        if self.job.form == "utf16":
            options["encoding"] = "UTF-16LE"
        if self.job.form == "half_bad":
            options["max_bad_records"] = ANY_NUMBER
        return options

    def duckdb(self, table: Path, out: Path) -> str:
        """Statements. `table` is the Parquet file that an extract reads."""
        job, target = self.job, sql_string(out / self.job.output)
        if job.command == "check":
            return f"SELECT count(COLUMNS(*)) FROM {sql_string(self.source())}"
        if job.command != "load":
            source = table if job.command == "extract" else self.source()
            return f"COPY (FROM {sql_string(source)}) TO {target}"
        options = {"utf16": ", encoding = 'utf-16'", "half_bad": ", ignore_errors = true"}
        rows = duckdb_query(
            self.forms.case, source=self.source(), options=options.get(job.form, "")
        )
        if job.clusters:
            return f"COPY ({rows} ORDER BY {self.cluster_column}) TO {target}"
        copy = f"COPY ({rows}) TO {target}"
        if job.partitions:
            rows += f" SELECT *, {self.day_column}::DATE AS partition_day"
            folder = sql_string(out / "t")
            copy = f"COPY ({rows}) TO {folder} (FORMAT parquet, PARTITION_BY partition_day)"
        return f"SET preserve_insertion_order = false; {copy}"

    def polars(self, table: Path, out: Path) -> None:
        import polars as pl

        job, target = self.job, out / self.job.output
        if job.command == "load":
            by_day = {"partition_day": pl.col(self.day_column).cast(pl.Date)}
            folder = pl.PartitionBy(out / "t", key=by_day, include_key=False)
            rows, sink = self.polars_rows(), folder if job.partitions else target
            rows.sink_parquet(sink, compression="lz4", maintain_order=job.clusters)
            return
        if job.command == "extract":
            rows = pl.scan_parquet(table)
        else:
            rows = pl.scan_csv(self.source(), infer_schema_length=10_000)
        if job.command == "check":
            rows.null_count().collect(engine="streaming")
        elif job.output.endswith(".gz"):
            rows.sink_csv(target, compression="gzip", compression_level=3)
        elif job.output.endswith(".csv"):
            rows.sink_csv(target)
        elif job.output.endswith(".json"):
            rows.sink_ndjson(target)
        else:
            rows.sink_parquet(target, compression="uncompressed")

    def polars_rows(self) -> Any:
        case, source = self.forms.case, self.source()
        if self.job.form == "utf16":
            # Polars reads only UTF-8, and its own `read_csv` has Python recode the whole file.
            return polars_scan(case, source.read_bytes().decode("utf-16").encode())
        if self.job.form == "half_bad":
            rows = polars_scan(case, source, ignore_errors=True)
            return rows.drop_nulls(self.forms.first_column("INTEGER"))
        rows = polars_scan(case, source)
        return rows.sort(self.cluster_column) if self.job.clusters else rows


def main() -> None:
    import polars  # noqa: F401  # Importing it is not part of the job.

    task, table, out = pickle.loads(bytes.fromhex(sys.argv[1]))
    start = time.perf_counter()
    task.polars(table, out)
    flush(out)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
