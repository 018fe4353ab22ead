"""Input at and far beyond the stated limits. Every command has 2 GB of memory."""

import gzip
import json
from functools import cache

import pytest

from effort import LONG, effort
from folder import Ended, Folder
from server import PROJECT, Refused, serve

MB = 1_000_000


@pytest.fixture
def folder(folder: Folder) -> Folder:
    return folder.capped()


@cache
def megabyte_of(piece: bytes) -> bytes:
    return gzip.compress(piece * (MB // len(piece)))


def expanding(start: bytes, piece: bytes, megabytes: int) -> bytes:
    """Gzip of about a thousandth of that size."""
    return gzip.compress(start) + megabyte_of(piece) * megabytes


def test_gzip_that_expands_a_thousandfold_is_streamed(folder: Folder) -> None:
    megabytes = effort(5, 3000)
    content = expanding(b"", b"x" * 99_999 + b"\n", megabytes)
    folder.ok("load", "d.t", folder.write("rows.csv.gz", content), "text:STRING")
    assert folder.json("show", "d.t")["numRows"] == str(megabytes * 10)


ENDLESS = {"field": ("row.csv.gz", b"a,b\n1,", b"x")}
if LONG:
    ENDLESS |= {
        "quote": ("row.csv.gz", b'a,b\n1,"', b"x" * 999 + b"\n"),
        "json": ("row.jsonl.gz", b'{"a": "', b"x"),
        "header": ("row.csv.gz", b"", b"x"),
        "delimiters": ("row.csv.gz", b"a,b\n1,", b","),
        "quotes": ("row.csv.gz", b"a,b\n1,", b'"'),
        "zeros": ("row.csv.gz", b"", b"\0"),
        "utf-16": ("row.csv.gz", "a,b\n1,".encode("utf-16"), "x".encode("utf-16-le")),
        "json-array": ("row.jsonl.gz", b'{"a": [', b"1,"),
        "json-nesting": ("row.jsonl.gz", b'{"a": ', b"["),
    }


@pytest.mark.parametrize("shape", ENDLESS)
def test_a_row_without_end(folder: Folder, shape: str) -> None:
    name, start, piece = ENDLESS[shape]
    folder.write(name, expanding(start, piece, 10_000))
    flags = ["--allow_quoted_newlines"] if shape == "quote" else []
    folder.run("load", *flags, "d.t", name).assert_failed("100 MB|104857600|NUL")
    assert folder.json("ls") == []


if LONG:

    def test_clean_rejects_a_row_of_95_million_delimiters(folder: Folder) -> None:
        content = expanding(b"a,b\n1,2\n3,4\n5", b",", 95) + gzip.compress(b"6\n8,9\n")
        ended = folder.run("clean", folder.write("row.csv.gz", content), "-o", "out.csv")
        ended.assert_failed("lacks 1 row")


if LONG:

    @pytest.mark.parametrize(
        ("type_name", "size"), [("INT64", 8), ("STRING", 16), ("BIGNUMERIC", 32)]
    )
    def test_rows_of_the_longest_arrays(folder: Folder, type_name: str, size: int) -> None:
        def load(elements: int, rows: int) -> Ended:
            content = (b'{"a": [' + b"1," * (elements - 1) + b"1]}\n") * rows
            return folder.run(
                "load", "d.t", folder.write("long.jsonl", content), f"a:{type_name}:REPEATED"
            )

        load(47_000_000, 1).assert_failed("more than 100 MB")
        assert load((100 << 20) // size - 1, 4).code == 0
        assert folder.json("show", "d.t")["numRows"] == "4"


def wide(count: int, extension: str) -> bytes:
    names = [f"c{index}" for index in range(count)]
    if extension == "jsonl":
        return json.dumps(dict.fromkeys(names, 1)).encode()
    return f"{','.join(names)}\n{','.join('1' * count)}\n".encode()


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_100_000_columns_are_refused(folder: Folder, extension: str) -> None:
    source = folder.write(f"wide.{extension}", wide(100_000, extension))
    folder.run("load", "d.t", source).assert_failed("10,?000")


@pytest.mark.parametrize("extension", ["csv", "jsonl"] if LONG else ["csv"])
def test_10_000_columns_are_loaded(folder: Folder, extension: str) -> None:
    folder.ok("load", "d.t", folder.write(f"wide.{extension}", wide(10_000, extension)))
    assert folder.query("SELECT c0 + c9999 FROM d.t") == [["2"]]


def test_100_000_columns_in_a_schema_or_a_result(folder: Folder) -> None:
    folder.ok("mk", "d")
    fields = [{"name": f"c{index}", "type": "INT64"} for index in range(100_000)]
    schema = folder.write("schema.json", json.dumps(fields).encode())
    ended = folder.run("mk", "d.t", schema)
    ended.assert_failed("10,?000")
    folder.run("query", stdin=b"SELECT 1" + b",1" * 100_000).assert_failed("10,?000")


@pytest.mark.parametrize("level", [b"[", b'{"a":'])
def test_deep_json_in_a_file(folder: Folder, level: bytes) -> None:
    deep = level * effort(10_000, 1_000_000)
    lines = folder.write("deep.jsonl", b'{"a":' + deep)
    folder.run("load", "d.t", lines).assert_failed("500|deep")
    folder.run("load", "d.t", lines, "a:JSON").assert_failed("500|deep")
    cell = folder.write("deep.csv", b'"' + deep.replace(b'"', b'""') + b'"')
    folder.run("load", "d.t", cell, "a:JSON").assert_failed("500|deep")


DEPTH = 20_000
DEEP_SQL = {
    "parentheses": "SELECT " + "(" * DEPTH + "1" + ")" * DEPTH,
    "sum": "SELECT 1" + "+1" * DEPTH,
    "negation": "SELECT " + "NOT " * DEPTH + "TRUE",
    "calls": "SELECT " + "ABS(" * DEPTH + "1" + ")" * DEPTH,
    "subqueries": "SELECT * FROM (" * DEPTH + "SELECT 1" + ")" * DEPTH,
    "joins": "SELECT 1 FROM UNNEST([1])" + ", UNNEST([1])" * DEPTH,
    "type": "SELECT CAST(NULL AS " + "STRUCT<a " * DEPTH + "INT64" + " >" * DEPTH + ")",
    "blocks": "BEGIN " * DEPTH + "SELECT 1;" + " END;" * DEPTH,
    "json": "SELECT PARSE_JSON(REPEAT('[', 500000) || REPEAT(']', 500000))",
    "path": "SELECT JSON_SET(JSON '{}', '$" + ".a" * DEPTH + "', 1)",
}


@pytest.mark.parametrize("shape", DEEP_SQL)
def test_deep_sql(folder: Folder, shape: str) -> None:
    folder.run("query", stdin=DEEP_SQL[shape].encode()).assert_failed("nest|deep|1000")


def test_the_deepest_sql_is_answered(folder: Folder) -> None:
    """The query and each function in it are as deep as the parser allows, and they nest."""
    sql, value = "", "ABS(" * 495 + "x" + ")" * 495
    for number in range(effort(1, 16)):
        sql += f"CREATE TEMP FUNCTION f{number}(x INT64) AS ({value});"
        value = "ABS(" * 495 + f"f{number}(x)" + ")" * 495
    sql += f"SELECT {value} AS y FROM UNNEST([-3]) x"
    assert folder.query(sql) == [["3"]]


DOUBLING = "".join(f", t{n + 1} AS (SELECT a.x + b.x AS x FROM t{n} a, t{n} b)" for n in range(40))
HUGE_SQL = {
    "length": ("SELECT 1" + " " * (2 << 20), "too (large|long)"),
    "doubling": (f"WITH t0 AS (SELECT 1 AS x){DOUBLING} SELECT * FROM t40", "too complex"),
    "array": ("SELECT GENERATE_ARRAY(1, 10000000000)", "elements"),
    "repeat": ("SELECT REPEAT('x', 10000000000)", "1 ?MB"),
    "cube": (f"SELECT 1 FROM UNNEST([1]) x GROUP BY CUBE({'x + 1, ' * 40}x)", "4,?096|CUBE"),
    "variable": ("DECLARE s STRING DEFAULT 'x'; LOOP SET s = s || s; END LOOP", "[Vv]ariable"),
}
if LONG:
    RECURSION = (
        "WITH RECURSIVE t AS (SELECT {} AS x UNION ALL SELECT {} FROM t) SELECT MAX(x) FROM t"
    )
    HUGE_SQL |= {
        "recursion": (RECURSION.format(1, "x + 1"), "500"),
        "terms": ("SELECT 1 FROM UNNEST([TRUE]) b WHERE b" + " AND b" * 170_000, "10000 terms"),
        "growth": (RECURSION.format("'x'", "x || x"), "100 ?MB|memory"),
    }


@pytest.mark.parametrize("shape", HUGE_SQL)
def test_sql_that_asks_for_too_much(folder: Folder, shape: str) -> None:
    sql, refusal = HUGE_SQL[shape]
    folder.run("query", "--query_memory=1GB", stdin=sql.encode()).assert_failed(refusal)


def test_a_server_refuses_huge_and_deep_requests_and_goes_on(folder: Folder) -> None:
    queries = f"{PROJECT}/queries"
    with serve(folder) as server:
        with pytest.raises(Refused, match="^4.*(10 MiB|10485760)"):
            server.send("POST", queries, gzip.compress(bytes(30 * MB)), content_encoding="gzip")
        with pytest.raises(Refused, match="^400.*recursion limit"):
            server.send("POST", queries, b'{"labels":' + b'{"a":' * 100_000)
        for sql in list(DEEP_SQL.values())[: effort(2, len(DEEP_SQL))]:
            with pytest.raises(Refused, match="^400"):
                server.query(sql)
        assert server.query("SELECT 1") == [["1"]]
