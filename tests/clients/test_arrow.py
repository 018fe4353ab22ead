"""`queryResultsFormat: ARROW`, against what the client makes of the same rows as JSON."""

from base64 import b64decode
from typing import Any

import pyarrow as pa
import pytest
import requests
from google.cloud import bigquery

EVERY_TYPE = """
    SELECT * FROM (
        SELECT 1 AS i, -0.5 AS f, TRUE AS yes, 'a text of more than twelve bytes, Zoë' AS s,
            b'\\x00\\xff' AS b, NUMERIC '-1.000000001' AS n, BIGNUMERIC '1e-38' AS big,
            DATE '0001-01-01' AS d, TIME '23:59:59.999999' AS t,
            DATETIME '1969-12-31 01:02:03' AS dt,
            TIMESTAMP '9999-12-31 23:59:59.999999' AS ts, [1, 2] AS list,
            STRUCT('x' AS s, [STRUCT(b'y' AS b)] AS inside) AS record,
            RANGE<DATE> '[2024-02-29, UNBOUNDED)' AS days,
            RANGE<TIMESTAMP> '[UNBOUNDED, 2024-03-01 09:30:00.5)' AS moments
        UNION ALL SELECT 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
            NULL, NULL
    ) ORDER BY i
"""
MANY_ROWS = "SELECT n, FORMAT('%020d', n) AS s FROM UNNEST(GENERATE_ARRAY(1, 150000)) n ORDER BY n"


def ask(origin: str, query: str, **members: object) -> Any:
    body = {"query": query, "queryResultsFormat": "ARROW"} | members
    return requests.post(f"{origin}/bigquery/v2/projects/shop/queries", json=body).json()


def read(answer: Any) -> pa.RecordBatch:
    schema = pa.ipc.read_schema(pa.py_buffer(b64decode(answer["arrowSchema"]["serializedSchema"])))
    content = b64decode(answer["arrowRecordBatch"]["serializedRecordBatch"])
    batch = pa.ipc.read_record_batch(pa.py_buffer(content), schema)
    batch.validate(full=True)
    assert int(answer["pageRowCount"]) == batch.num_rows
    return batch


@pytest.mark.parametrize("codec", ["COMPRESSION_UNSPECIFIED", "LZ4_FRAME", "ZSTD"])
def test_types_and_values_are_the_clients(origin: str, bq: bigquery.Client, codec: str) -> None:
    batch = read(ask(origin, EVERY_TYPE, arrowSerializationOptions={"bufferCompression": codec}))
    expected = bq.query_and_wait(EVERY_TYPE).to_arrow(create_bqstorage_client=False)
    assert batch.to_pylist() == expected.to_pylist()
    assert batch.schema.types == expected.schema.types
    assert batch.schema.field("dt").metadata == expected.schema.field("dt").metadata


def test_types_that_json_rows_hold_as_text(origin: str) -> None:
    query = """SELECT INTERVAL '1-2 -3 0:0:4.000005' YEAR TO SECOND AS i, JSON '{"a": 1}' AS j"""
    interval = pa.MonthDayNano([14, -3, 4_000_005_000])
    assert read(ask(origin, query)).to_pylist() == [{"i": interval, "j": '{"a":1}'}]
    refused = ask(origin, "SELECT INTERVAL 3000000 HOUR AS i")
    assert "i are too large for Arrow" in refused["error"]["message"]


def test_one_page_holds_all_rows_or_none(origin: str) -> None:
    answer = ask(origin, MANY_ROWS)
    assert read(answer)["s"].to_pylist() == [f"{n:020}" for n in range(1, 150_001)]
    assert "pageToken" not in answer
    assert [field["name"] for field in answer["schema"]["fields"]] == ["n", "s"]
    assert read(ask(origin, "SELECT 'a' AS s LIMIT 0")).to_pydict() == {"s": []}


def test_a_short_page_goes_on_as_json(origin: str) -> None:
    answer = ask(origin, MANY_ROWS, maxResults=2)
    assert read(answer)["n"].to_pylist() == [1, 2]
    url = f"{origin}/bigquery/v2/projects/shop/queries/{answer['jobReference']['jobId']}"
    page = requests.get(url, {"pageToken": answer["pageToken"], "maxResults": 1}).json()
    assert page["rows"][0]["f"][0] == {"v": "3"}


@pytest.mark.parametrize(
    ("results_format", "options", "named"),
    [
        ("ARROW", {"picosTimestampPrecision": "TIMESTAMP_PRECISION_PICOS"}, "picosTimestamp"),
        ("STRUCT_ENCODING", {"bufferCompression": "ZSTD"}, "arrowSerializationOptions"),
    ],
)
def test_options_without_effect_are_refused(
    origin: str, results_format: str, options: object, named: str
) -> None:
    members = {"queryResultsFormat": results_format, "arrowSerializationOptions": options}
    assert named in ask(origin, "SELECT 1", **members)["error"]["message"]
