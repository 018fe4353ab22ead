"""What a load sends, and that a server with BigQuery's rules then holds the file's values."""

import gzip
import io
import json
import random

import pyarrow
import pyarrow.parquet
import pytest

from command import Loadbay
from relay import Relay, Reply, Request, reply_json

TEXTS = ['""', "", '"a\nb"', "\x01\x7f", '"say ""hi"""', "\ufeffx", "Zoë", "NA"]
TEXT_VALUES = ["", None, "a\nb", "\x01\x7f", 'say "hi"', "\ufeffx", "Zoë", "NA"]
LARGEST_BIGNUMERIC = (
    "578960446186580977117854925043439539266.34992332820282019728792003956564819967"
)
# Each as it is written in the file and printed, with the format that carries it.
VALUES = [
    ("INTEGER", ["-9223372036854775808", "9223372036854775807"], "PARQUET"),
    ("FLOAT", ["0.0", "-0.0", "NaN", "-Infinity", "5e-324", "0.1"], "PARQUET"),
    ("NUMERIC", ["-99999999999999999999999999999.999999999", "0.000000001"], "PARQUET"),
    ("BOOLEAN", ["true", "false"], "PARQUET"),
    ("BYTES", ["AP8=", "DQo="], "PARQUET"),
    ("DATE", ["0001-01-01", "9999-12-31"], "PARQUET"),
    ("TIME", ["23:59:59.999999"], "PARQUET"),
    ("TIMESTAMP", ["0001-01-01 00:00:00", "1969-12-31 23:59:59.999999"], "PARQUET"),
    ("DATETIME", ["9999-12-31T23:59:59.999999"], "CSV"),
    ("BIGNUMERIC", [LARGEST_BIGNUMERIC], "CSV"),
    ("JSON", ["null", "[1]"], "CSV"),
    ("GEOGRAPHY", ["POINT(1 2)"], "CSV"),
    ("INTERVAL", ["1-2 3 4:5:6"], "CSV"),
    ("RANGE<TIMESTAMP>", ["[2020-01-01 00:00:00.000001, UNBOUNDED)"], "CSV"),
]


def uploaded(relay: Relay) -> bytes:
    return b"".join(request.body for request in relay.requests if request.method == "PUT")


def parquet(**columns: object) -> bytes:
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    return file.getvalue()


def downloads(relay: Relay) -> list[str]:
    return [it.headers["range"] for it in relay.requests if it.query.get("alt") == "media"]


@pytest.mark.parametrize(("kind", "values", "carrier"), VALUES)
def test_values_arrive_unchanged(
    remote: Loadbay, relay: Relay, kind: str, values: list[str], carrier: str
) -> None:
    text = "".join(f'1,"{value}"\n' for value in values) + "1,\n"
    remote.ok("load", "d.t", "-", f"n:INTEGER,v:{kind}", stdin=text)
    assert relay.jobs()[0]["load"]["sourceFormat"] == carrier
    assert remote.column("d.t", "v") == [*values, None]


@pytest.mark.parametrize(
    ("other", "last", "carrier"),
    [
        ("DATE", "a\r\nb", "PARQUET"),
        ("DATETIME", "a b", "CSV"),
        ("DATETIME", "a\r\nb", "NEWLINE_DELIMITED_JSON"),
    ],
)
def test_text_arrives_unchanged(
    remote: Loadbay, relay: Relay, other: str, last: str, carrier: str
) -> None:
    text = "".join(f"{text},2020-01-01\n" for text in [*TEXTS, f'"{last}"'])
    remote.ok("load", "d.t", remote.write("t.csv", text), f"s,d:{other}")
    assert relay.jobs()[0]["load"]["sourceFormat"] == carrier
    assert remote.column("d.t", "s") == [*TEXT_VALUES, last]


def test_a_lone_null_and_nested_values_arrive(remote: Loadbay) -> None:
    remote.ok("load", "d.lone", "-", "j:JSON", stdin="1\n\nnull\n")
    assert remote.column("d.lone", "j") == ["1", None, "null"]
    row = {"zip": "00420", "tags": ["a", "b"], "place": {"x": "1.5", "y": None}}
    remote.ok("load", "d.nested", remote.write("t.json", json.dumps(row) + '\n{"zip": "1"}'))
    assert remote.json("head", "d.nested") == [row, {"zip": "1", "tags": [], "place": None}]


def test_parquet_has_only_what_bigquery_documents(remote: Loadbay, relay: Relay) -> None:
    schema = "i:INTEGER,f:FLOAT,n:NUMERIC,s,d:DATE,t:TIME,ts:TIMESTAMP"
    rows = (f"{n},{n}.5,{n},s{n},2020-01-01,10:00:00,{n}\n" for n in range(50_000))
    remote.ok("load", "d.t", "-", schema, stdin="".join(rows))
    file = pyarrow.parquet.ParquetFile(io.BytesIO(uploaded(relay)))
    assert [f"{it.physical_type} {it.logical_type.type}" for it in file.schema] == [
        *["INT64 NONE", "DOUBLE NONE", "FIXED_LEN_BYTE_ARRAY DECIMAL", "BYTE_ARRAY STRING"],
        *["INT32 DATE", "INT64 TIME", "INT64 TIMESTAMP"],
    ]
    for chunk in file.metadata.row_group(0).to_dict()["columns"]:
        assert set(chunk["encodings"]) <= {"PLAIN", "RLE", "RLE_DICTIONARY"}
    assert sorted(file.read()["i"].to_pylist()) == list(range(50_000))


def test_a_bad_file_sends_nothing(remote: Loadbay, relay: Relay) -> None:
    said = remote.fails("load", "d.t", remote.write("t.csv", "1\n" * 9999 + "x\n"), "n:INTEGER")
    assert "t.csv:10000" in said
    assert {request.method for request in relay.requests} == {"GET"}
    assert [path.name for path in remote.home.iterdir()] == ["t.csv"]


def test_what_the_table_would_refuse_is_not_sent(remote: Loadbay, relay: Relay) -> None:
    remote.ok("mk", "d")
    remote.ok("load", "d.t", remote.write("t.csv", "n\n1\n"), "n:INTEGER")
    days = ["--time_partitioning_field=day", "--time_partitioning_expiration=86400"]
    remote.ok("mk", *days, "d.days", "day:DATE")
    remote.ok("mk", "--view=SELECT 1 n", "d.view")
    old = remote.write("old.parquet", parquet(day=pyarrow.array([1], pyarrow.date32())))
    relay.requests.clear()
    for arguments, expected in [
        (["d.t", "t.csv", "n:STRING"], "changed type from INTEGER to STRING"),
        (["d.t", "t.csv", "m:INTEGER"], "Cannot add fields"),
        (["d.t", "t.csv", "--write_disposition=WRITE_EMPTY"], "Already Exists"),
        (["d.days", "t.csv", "n:INTEGER", "--replace"], "partitioning cannot be found"),
        (["d.view", "t.csv"], "has type VIEW"),
        (["d.days", old], "Partition 19700102 has already expired"),
        (["d.days$19700102", "t.csv"], "Partition 19700102 has already expired"),
    ]:
        assert expected in remote.fails("load", *arguments)
    assert {request.method for request in relay.requests} == {"GET"}


def test_a_tables_limits_refuse_what_bigquery_would_round(remote: Loadbay) -> None:
    remote.ok("load", "d.t", "-", "n:NUMERIC(5, 1)", stdin="1.5")
    remote.fails("load", "d.t", remote.write("t.csv", "1.25"), "n:NUMERIC")


def test_an_overwrite_is_one_job(remote: Loadbay, relay: Relay, bucket: str) -> None:
    remote.ok("load", "d.t", "-", "n:INTEGER", stdin="1")
    files = ",".join(remote.write(f"{n}.csv", f"n\n{n}\n") for n in [2, 3])
    remote.ok("load", "--replace", f"--staging_bucket={bucket}/tmp", "d.t", files)
    assert remote.column("d.t", "n") == ["2", "3"]
    job = relay.jobs()[1]["load"]
    assert job["writeDisposition"] == "WRITE_TRUNCATE"
    assert job["sourceUris"][0].startswith(f"{bucket}/tmp/")
    assert not any(it.method == "DELETE" and "/tables/" in it.path for it in relay.requests)

    remote.fails("load", "--exact", f"--staging_bucket={bucket}", "d.t", files)
    assert remote.run("storage", "ls", "-r", bucket).stdout == ""


def test_an_object_is_loaded_where_it_lies(remote: Loadbay, relay: Relay, bucket: str) -> None:
    noise = random.Random(1)
    text = "Id;Name\n" + "".join(f"{n};\x01{noise.random()}\n" for n in range(30_000))
    remote.write("codes.csv", "Before,Type\nId,K\nName,U\n")
    for name, content in [("t.csv", text.encode()), ("t.csv.gz", gzip.compress(text.encode()))]:
        remote.ok("storage", "cp", remote.write(name, content), f"{bucket}/")
    assert "Loaded 30,000 rows" in remote.ok("load", "d.t", f"{bucket}/t.csv", "codes.csv")
    assert "Loaded 30,000 rows" in remote.ok("load", "d.t", f"{bucket}/*.gz")
    assert downloads(relay) == ["bytes=0-131071"] * 2
    for job in relay.jobs():
        assert len(job["load"]["schema"]["fields"]) == 2 and "autodetect" not in job["load"]
    assert remote.json("head", "-n1", "d.t")[0]["Name"].startswith("\x01")


@pytest.mark.parametrize(
    ("objects", "arguments", "expected"),
    [
        (["n,s\n00420,a\n"], [], ["00420"]),
        (["n,s\n3.7,a\n"], ["n:INTEGER,s", "--on_fraction=floor"], ["3"]),
        (['n,s\n"a\r\nb",1\n'], ["n,s"], ["a\r\nb"]),
        (["n,s\n1,a\n", "n;s\n2;b\n"], ["n:INTEGER,s"], ["1", "2"]),
    ],
)
def test_an_object_that_bigquery_would_misread_is_read_here(
    remote: Loadbay, bucket: str, objects: list[str], arguments: list[str], expected: list[str]
) -> None:
    for index, text in enumerate(objects):
        remote.ok("storage", "cp", remote.write(f"{index}.csv", text), f"{bucket}/")
    assert remote.ok("load", "d.t", f"{bucket}/*", *arguments).startswith("note: Downloading")
    assert remote.column("d.t", "n") == expected


@pytest.mark.parametrize(
    ("name", "content", "arguments", "expected"),
    [
        ("t.json", b'{"n": 1, "n": 2}', ["n:INTEGER"], "Multiple definitions"),
        ("t.json", b'{"n": 1.25}', ["n:NUMERIC(5, 1)"], "fraction digits"),
        ("t.parquet", parquet(n=[2**53 + 1]), ["n:FLOAT"], "more digits"),
        ("t.parquet", parquet(n=[1]), ["--rejects=r.csv"], "rejects file is not supported"),
        (
            "t.csv",
            b"1970-01-02",
            ["n:DATE", "--time_partitioning_field=n", "--time_partitioning_expiration=86400"],
            "already expired",
        ),
    ],
)
def test_an_object_that_bigquery_would_change_is_refused(
    remote: Loadbay, bucket: str, name: str, content: bytes, arguments: list[str], expected: str
) -> None:
    remote.ok("storage", "cp", remote.write(name, content), f"{bucket}/")
    assert expected in remote.fails("load", "d.t", f"{bucket}/{name}", *arguments)


def test_other_formats_stay_in_place_and_say_what_was_not_checked(
    remote: Loadbay, relay: Relay, bucket: str
) -> None:
    for rows in [3, 50_000]:
        lines = "".join(f'{{"n": {n}}}\n' for n in range(rows))
        for name, content in [("t.json", lines.encode()), ("t.parquet", parquet(n=range(rows)))]:
            remote.ok("storage", "cp", remote.write(name, content), f"{bucket}/")
            said = remote.ok("load", "d.t", f"{bucket}/{name}", "n:INTEGER")
            assert relay.jobs()[-1]["load"]["sourceUris"] == [f"{bucket}/{name}"]
            assert ("can change a value" in said) == (rows > 3)
    assert downloads(relay)[2:] == ["bytes=0-131071"]


def test_a_folders_key_keeps_its_zeros(remote: Loadbay, bucket: str) -> None:
    for key in ["420", "00420"]:
        uri = f"{bucket}/{key}/zip={key}/t.parquet"
        remote.ok("storage", "cp", remote.write("t", parquet(n=[1])), uri)
        prefix = f"--hive_partitioning_source_uri_prefix={bucket}/{key}"
        said = remote.ok("load", "--hive_partitioning_mode=AUTO", prefix, f"d.t{key}", uri)
        assert remote.column(f"d.t{key}", "zip") == [key]
        assert ("Downloading" in said) == (key == "00420")


def test_googles_row_errors_are_shown_as_local_ones(
    remote: Loadbay, relay: Relay, bucket: str
) -> None:
    def as_google(request: Request) -> Reply:
        reply = relay.forward(request)
        if "/jobs" not in request.path:
            return reply
        job = json.loads(reply.body)
        job["statistics"].pop("loadbay", None)
        return reply_json(job)

    remote.ok("storage", "cp", "-", f"{bucket}/t.csv", stdin="n,s\n1,a\nx,b\n3\n")
    load = ["load", "d.t", f"{bucket}/t.csv", "n:INTEGER,s"]
    remote.ok("mk", "d")
    own = remote.fails(*load)
    relay.answer = as_google
    assert "3 | x,b" in own
    assert remote.fails(*load).splitlines()[:-1] == own.splitlines()[:-1]


def test_a_new_schema_keeps_what_only_google_knows(
    remote: Loadbay, relay: Relay, bucket: str
) -> None:
    tags = {"policyTags": {"names": ["projects/p/locations/us/taxonomies/1/policyTags/2"]}}
    collation, key = {"collation": "und:ci"}, {"kmsKeyName": "projects/p/cryptoKeys/k"}

    def as_google(request: Request) -> Reply:
        if request.method != "GET":
            return Reply(400)
        reply = relay.forward(request)
        if not request.path.endswith("/tables/t"):
            return reply
        table = json.loads(reply.body)
        table["schema"]["fields"][0] |= tags | collation
        return reply_json(table | {"encryptionConfiguration": key})

    remote.ok("load", "d.t", remote.write("t.csv", "n\n2\n"), "n")
    remote.ok("storage", "cp", remote.write("t.parquet", parquet(n=["a"])), f"{bucket}/")
    relay.answer = as_google
    text = {"name": "n", "type": "STRING", "mode": "NULLABLE"} | tags | collation
    number = {"name": "N", "type": "INTEGER", "mode": "NULLABLE"} | tags
    for arguments, column in [
        (["t.csv"], text),
        (["t.csv", "N:INTEGER"], number),
        ([f"{bucket}/t.parquet"], text),
    ]:
        relay.requests.clear()
        remote.fails("load", "--replace", "d.t", *arguments)
        [job] = relay.jobs()
        assert job["load"]["schema"]["fields"] == [column]
        assert job["load"]["destinationEncryptionConfiguration"] == key
    remote.fails("update", "d.t", "n,more")
    assert json.loads(relay.requests[-1].body)["schema"]["fields"][0] == text


def test_a_column_that_an_object_lacks_gets_its_default(remote: Loadbay, bucket: str) -> None:
    remote.ok("query", "CREATE SCHEMA d; CREATE TABLE d.t (kind STRING DEFAULT 'new', n INT64)")
    remote.ok("storage", "cp", "-", f"{bucket}/t.csv", stdin="n\n1\n")
    remote.ok("storage", "cp", "-", f"{bucket}/t.json", stdin='{"n": 2}')
    assert "Downloading" not in remote.ok("load", "d.t", f"{bucket}/t.csv")
    remote.ok("load", "d.t", f"{bucket}/t.json")
    assert remote.column("d.t", "kind") == ["new", "new"]


def test_an_exact_load_is_left_to_the_server(remote: Loadbay, relay: Relay) -> None:
    remote.ok("load", "--exact", "d.t", "-", stdin="zip\n00420\n")
    assert uploaded(relay) == b"zip\n00420\n"
    assert remote.column("d.t", "zip") == ["420"]


def test_several_staged_files_make_one_job(remote: Loadbay, relay: Relay, bucket: str) -> None:
    load = ["load", "--exact", "d.t", f"{remote.write('a', '1')},{remote.write('b', '2')}", "n"]
    assert "--staging_bucket" in remote.fails(*load)
    remote.ok(*load, f"--staging_bucket={bucket}")
    assert [len(job["load"]["sourceUris"]) for job in relay.jobs()] == [2]
    assert remote.column("d.t", "n") == ["1", "2"]
