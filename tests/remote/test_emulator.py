"""A load into a server that shares no code with Loadbay: bqemulator, which DuckDB backs."""

import sys
from pathlib import Path

from command import Loadbay, Rows, as_csv, free_ports, listening

SCHEMA = "id:INTEGER,name,hired:DATE,seen:TIMESTAMP,pay:NUMERIC,share:FLOAT,active:BOOLEAN"
ROWS: Rows = [
    ["1", "Zoë\x01\r\n", "2020-01-15", "2020-01-15 10:00:00.000001", "0.000000001", "0.1", "true"],
    ["2", "", None, None, None, None, None],
    ["3", None, "1969-12-31", "1969-12-31 23:59:59", "-12.5", "-1.5", "false"],
]


def test_rows_come_back_as_they_were_written(local: Loadbay) -> None:
    rest, grpc = free_ports(2)
    command = [sys.executable, str(Path(__file__).with_name("emulator.py")), "start", "--ephemeral"]
    command += ["--rest-host=127.0.0.1", f"--rest-port={rest}"]
    command += ["--grpc-host=127.0.0.1", f"--grpc-port={grpc}"]
    file = local.write("staff.csv", as_csv(ROWS))
    with listening(command, rest, local.home) as origin:
        remote = local.using(f"--api={origin}")
        remote.ok("load", "hr.staff", file, SCHEMA)
        remote.ok("load", "hr.staff", file)
        assert remote.json("query", "SELECT COUNT(*) AS n FROM hr.staff") == [{"n": "6"}]
        remote.ok("load", "--replace", "hr.staff", file, SCHEMA)
        assert [list(row.values()) for row in remote.json("head", "hr.staff")] == ROWS
        assert len(remote.json("ls", "hr")) == 1
        remote.ok("rm", "-rf", "hr")
