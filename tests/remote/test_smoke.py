"""A short round of every kind of call. With a project in LOADBAY_SMOKE_PROJECT, it runs at Google.

There it uses the credentials that `--api google` finds, and makes and removes one small dataset.
LOADBAY_SMOKE_BUCKET names a bucket in the US, in which it also makes and removes a few objects.
"""

import os
import uuid
from pathlib import Path

import pytest

from command import Loadbay, Rows, as_csv

HEADER = "n,text,day,time,seen,pay,share,active,raw,local\n"
SCHEMA = (
    "n:INTEGER,text,day:DATE,time:TIME,seen:TIMESTAMP,pay:NUMERIC,share:FLOAT,active:BOOLEAN,"
    "raw:BYTES,local:"
)
TYPED = ["0001-01-01", "23:59:59.999999", "1969-12-31 23:59:59.000001", "-0.000000001", "0.1"]
TYPED += ["true", "AP8=", "2020-01-15T10:00:00"]


def exercise(loadbay: Loadbay, bucket: str | None) -> None:
    name = f"loadbay_smoke_{uuid.uuid4().hex}"

    def round_trip(table: str, text: str, last_type: str, *flags: str, stage: str = "") -> None:
        rows: Rows = [["1", text, *TYPED], ["2", "", *[None] * 8], ["3", *[None] * 9]]
        source = loadbay.write("rows.csv", HEADER + as_csv(rows))
        if stage:
            loadbay.ok("storage", "cp", source, stage)
        load = ["load", f"--job_id={name}_{table}", *flags, f"{name}.{table}", stage or source]
        loadbay.ok(*load, SCHEMA + last_type)
        loadbay.ok(*load, SCHEMA + last_type)
        found = loadbay.json("query", f"SELECT * FROM {name}.{table} ORDER BY n")
        assert [list(row.values()) for row in found] == rows

    loadbay.ok("mk", "--default_table_expiration=3600", name)
    try:
        round_trip("parquet", "Zoë\x01\r\n", "STRING")
        round_trip("csv", "Zoë\x01\n", "DATETIME")
        round_trip("json", "Zoë\x01\r\n", "DATETIME")
        loadbay.ok("load", "--replace", f"{name}.csv", "-", stdin="zip\n00420\n")
        assert loadbay.column(f"{name}.csv", "zip") == ["00420"]
        assert loadbay.json("show", f"{name}.csv")["numRows"] == "1"
        assert len(loadbay.json("ls", name)) == 3
        if bucket:
            folder = f"gs://{bucket.removeprefix('gs://')}/{name}"
            round_trip("staged", "Zoë", "STRING", f"--staging_bucket={folder}")
            round_trip("object", "Zoë\x01\n", "DATETIME", stage=f"{folder}/rows.csv")
            loadbay.ok("extract", f"{name}.csv", f"{folder}/out.csv")
            assert loadbay.run("storage", "cat", f"{folder}/out.csv").stdout == "zip\n00420\n"
            loadbay.ok("storage", "rm", "-r", folder)
    finally:
        loadbay.ok("rm", "-rf", name)


def test_on_loadbay(remote: Loadbay, bucket: str) -> None:
    exercise(remote, bucket)


@pytest.mark.skipif("LOADBAY_SMOKE_PROJECT" not in os.environ, reason="no Google project is named")
def test_on_google(tmp_path: Path) -> None:
    flags = ("--api=google", f"--project_id={os.environ['LOADBAY_SMOKE_PROJECT']}")
    exercise(Loadbay(tmp_path, dict(os.environ), flags), os.environ.get("LOADBAY_SMOKE_BUCKET"))
