"""The commands print the same on a server as in a data folder."""

import re
import shlex

import discovery
from command import Loadbay
from relay import Relay

STAFF = "id,name,hired\n1,Ada,2020-01-15\n2,Grace,2021-03-01\n"
SESSION = """
mk --description=People --default_partition_expiration=864000 hr
mk hr
mk -f hr
update --description=Staff --default_partition_expiration=0 --default_table_expiration=0 hr
load hr.staff staff.csv
load --replace hr.staff staff.csv
load hr.staff bad.csv
load --max_bad_records=1 hr.staff bad.csv
load hr.staff staff.csv id:STRING,name,hired:DATE
load --write_disposition=WRITE_EMPTY hr.staff staff.csv
load --job_id=once hr.staff staff.csv
load -q --job_id=once hr.staff staff.csv
load --job_id=once hr.other staff.csv
query --job_id=script 'DELETE hr.staff WHERE id = 3; SELECT COUNT(*) FROM hr.staff'
query --job_id=script 'DELETE hr.staff WHERE id = 3; SELECT COUNT(*) FROM hr.staff'
query 'CREATE VIEW hr.names AS SELECT name FROM hr.staff'
query 'CREATE TEMP TABLE t AS SELECT 1 n; INSERT t VALUES (0); SELECT SUM(1 / n) FROM t'
load -q hr.names staff.csv
query 'DROP VIEW hr.names'
query 'CREATE TABLE hr.kinds (id INT64, name STRING, hired DATE, kind STRING DEFAULT "new")'
load hr.kinds staff.csv
head hr.kinds
show --schema --format=json hr.kinds
query --location=EU 'SELECT * FROM hr.kinds'
mk --time_partitioning_field=day --time_partitioning_expiration=86400 --clustering_fields=n \
    hr.days day:DATE,n:INTEGER
update --time_partitioning_expiration=0 --clustering_fields= hr.days day:DATE,n:INTEGER,note
update --expiration=0 hr.days
show hr.days
show --schema hr.staff
show hr
show hr.missing
ls
ls hr
head -n 1 -s 1 -c name hr.staff
query --format=json --dataset_id=hr 'SELECT name, hired FROM staff ORDER BY id'
query 'SELECT nothing FROM hr.staff'
query --dry_run 'SELECT id FROM hr.staff'
query --dry_run 'SELECT nothing FROM hr.staff'
query --destination_table=hr.ids 'SELECT id FROM hr.staff'
query --destination_table=hr.ids 'SELECT id FROM hr.staff'
query --job_id=ids --destination_table=hr.ids --replace -n 5 'SELECT 7 AS id'
query --job_id=ids --destination_table=hr.ids --replace -n 5 'SELECT 7 AS id'
query --job_id=ids --destination_table=hr.other --replace 'SELECT 7 AS id'
query --destination_table=hr.days$20240101 --append_table 'SELECT DATE(2024, 1, 1) AS day'
storage mb gs://same-on-both
storage cp staff.csv 'gs://same-on-both/in/a b?#%.csv'
storage cat 'gs://same-on-both/in/a b?#%.csv'
extract --job_id=out hr.staff gs://same-on-both/out.csv
extract --job_id=out hr.staff gs://same-on-both/out.csv
extract --job_id=out hr.days gs://same-on-both/out.csv
extract hr.staff -
check gs://same-on-both/out.csv
storage ls gs://same-on-both
storage ls
storage rb gs://same-on-both
storage rm -r gs://same-on-both
rm -f hr
rm -f hr.days
rm -rf hr
"""
# Times and the sizes of stored files vary, and rows refused before an upload are in no job.
VARYING = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|[\d.]+m?s\b|Stored size.*|(`loadbay show -j|`--rej).*"


def test_a_session_reads_the_same(local: Loadbay, remote: Loadbay) -> None:
    local.write("staff.csv", STAFF)
    local.write("bad.csv", "id,name,hired\n3,Joan,2022-05-05\nx,Mary,2023-01-01\n")
    for line in SESSION.strip().splitlines():
        here, there = (
            (it.returncode, re.sub(VARYING, "", it.stdout + it.stderr))
            for it in (local.run(*shlex.split(line)), remote.run(*shlex.split(line)))
        )
        assert there == here, line


def test_rows_come_in_pages_and_jobs_can_be_found(remote: Loadbay, relay: Relay) -> None:
    numbers = [str(number) for number in range(2500)]
    remote.ok("load", "--job_id=first", "d.t", "-", "n:INTEGER", stdin="\n".join(numbers))
    assert remote.column("d.t", "n") == numbers
    assert [row["n"] for row in remote.json("head", "-s7", "-n1200", "d.t")] == numbers[7:1207]
    assert [row["n"] for row in remote.json("query", "SELECT n FROM d.t ORDER BY n")] == numbers
    assert relay.jobs()[-1]["query"]["useLegacySql"] is False
    assert remote.json("ls", "-j")[1]["jobReference"]["jobId"] == "first"
    assert remote.json("show", "-j", "first")["statistics"]["load"]["outputRows"] == "2500"
    assert "already succeeded" in remote.ok("cancel", "first")


def test_a_query_runs_where_it_is_told(remote: Loadbay) -> None:
    remote.ok("query", "--location=europe-west1", "SELECT 1")
    assert remote.json("ls", "-j")[0]["jobReference"]["location"] == "europe-west1"


def test_quiet_and_verbose(remote: Loadbay) -> None:
    assert remote.ok("-q", "mk", "d") == ""
    assert re.search(r"debug: GET http://\S+/datasets/d: OK", remote.ok("-v", "show", "d"))


def test_flags_without_effect_are_refused(local: Loadbay, remote: Loadbay) -> None:
    assert "`--retries` does not apply" in local.fails("ls", "--retries=1", code=2)
    assert "`--job_id` does not apply" in remote.fails("ls", "--job_id=a", code=2)
    assert "`--query_memory` does not apply" in remote.fails("ls", "--query_memory=1GB", code=2)
    assert "`--api` does not apply" in remote.fails("serve", code=2)
    assert "password" not in local.fails("ls", "--api=ftp://me:password@127.0.0.1", code=2)


def test_the_check_of_requests_finds_faults() -> None:
    body = b'{"configuration": {"load": {"loadbay": {}, "skipLeadingRows": "1"}}}'
    assert len(discovery.check("POST", "/bigquery/v2/projects/p/jobs", {"x": ""}, body)) == 3
    assert discovery.check("PUT", "/bigquery/v2/projects/p/jobs", {}, b"")
