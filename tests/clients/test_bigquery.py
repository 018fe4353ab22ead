"""google-cloud-bigquery and pandas-gbq."""

import io
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import pandas as pd
import pandas_gbq
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery, storage
from google.cloud.bigquery import LoadJobConfig, SchemaField

SCHEMA = [
    SchemaField("id", "INTEGER"),
    SchemaField("item", "STRING"),
    SchemaField("price", "NUMERIC"),
    SchemaField("sold", "TIMESTAMP"),
]
CSV = b'1,"tea, green",4.25,2024-03-01 09:30:00.000001\n2,,0.1,1969-12-31 23:59:59\n'
ROWS = [
    (1, "tea, green", Decimal("4.25"), datetime(2024, 3, 1, 9, 30, 0, 1, UTC)),
    (2, None, Decimal("0.1"), datetime(1969, 12, 31, 23, 59, 59, 0, UTC)),
]


def stored(bq: bigquery.Client, table: str) -> list[tuple[Any, ...]]:
    return [row.values() for row in bq.list_rows(table, page_size=1)]


@pytest.fixture
def sales(bq: bigquery.Client, dataset: str) -> str:
    table = f"{dataset}.sales"
    bq.load_table_from_file(
        io.BytesIO(CSV), table, job_config=LoadJobConfig(schema=SCHEMA)
    ).result()
    return table


def test_a_parquet_page_must_match_its_checksum(bq: bigquery.Client, dataset: str) -> None:
    file, config = io.BytesIO(), LoadJobConfig(source_format="PARQUET")
    plainly = {"compression": "none", "write_statistics": False}
    pq.write_table(pa.table({"item": ["green tea"]}), file, write_page_checksum=True, **plainly)
    table, damaged = f"{dataset}.items", file.getvalue().replace(b"green", b"black")
    bq.load_table_from_file(file, table, rewind=True, job_config=config).result()
    with pytest.raises(exceptions.BadRequest, match="checksum"):
        bq.load_table_from_file(io.BytesIO(damaged), table, job_config=config).result()
    assert stored(bq, table) == [("green tea",)]


def test_resumable_upload(bq: bigquery.Client, sales: str) -> None:
    assert stored(bq, sales) == ROWS


def test_load_from_a_bucket(bq: bigquery.Client, dataset: str, bucket: storage.Bucket) -> None:
    for number, line in enumerate(CSV.splitlines()):
        bucket.blob(f"day/{number}.csv").upload_from_string(line)
    uri, config = f"gs://{bucket.name}/day/*.csv", LoadJobConfig(schema=SCHEMA)
    job = bq.load_table_from_uri(uri, f"{dataset}.t", job_config=config)
    job.result()
    assert (job.input_files, job.output_rows) == (2, 2)
    assert stored(bq, f"{dataset}.t") == ROWS


def test_a_bad_file_fails_its_job(bq: bigquery.Client, sales: str) -> None:
    bad = b"3,pot,cheap,2024-03-02\n"
    job = bq.load_table_from_file(io.BytesIO(bad), sales, size=len(bad))
    with pytest.raises(exceptions.BadRequest, match="price"):
        job.result()
    assert stored(bq, sales) == ROWS


def test_queries(bq: bigquery.Client, sales: str) -> None:
    paged = bq.query(f"SELECT * FROM {sales} ORDER BY id").result(page_size=1)
    assert [row.values() for row in paged] == ROWS
    floor = bigquery.ScalarQueryParameter("floor", "NUMERIC", Decimal(1))
    config = bigquery.QueryJobConfig(query_parameters=[floor])
    found = bq.query_and_wait(f"SELECT item FROM {sales} WHERE price > @floor", job_config=config)
    assert [row.item for row in found] == ["tea, green"]
    with pytest.raises(exceptions.BadRequest, match="Unrecognized name: cost"):
        bq.query_and_wait(f"SELECT cost FROM {sales}")


def test_a_stale_table_is_not_updated(bq: bigquery.Client, sales: str) -> None:
    table = bq.get_table(sales)
    table.description = "Till roll"
    assert bq.update_table(table, ["description"]).description == "Till roll"
    with pytest.raises(exceptions.PreconditionFailed):
        bq.update_table(table, ["description"])


def test_streamed_rows(bq: bigquery.Client, dataset: str) -> None:
    table = bq.create_table(bigquery.Table(f"shop.{dataset}.t", SCHEMA))
    assert bq.insert_rows(table, ROWS) == []
    assert stored(bq, f"{dataset}.t") == ROWS


def test_nested_json(bq: bigquery.Client, dataset: str) -> None:
    orders = [{"id": 1, "lines": [{"item": "tea", "count": 2}, {"item": "pot", "count": 1}]}]
    bq.load_table_from_json(orders, f"{dataset}.orders").result()
    assert [dict(row) for row in bq.list_rows(f"{dataset}.orders")] == orders


@pytest.mark.parametrize("method", ["load_parquet", "load_csv"])
def test_to_gbq(origin: str, bq: bigquery.Client, dataset: str, method: str) -> None:
    sold = pd.to_datetime(["2024-03-01 09:30:00", None], utc=True)
    frame = pd.DataFrame({"id": [1, 2], "item": ["thé", None], "kg": [0.1, 2.0], "sold": sold})
    for if_exists in ["fail", "replace"]:
        pandas_gbq.to_gbq(
            frame,
            f"{dataset}.t",
            project_id="shop",
            if_exists=if_exists,
            api_method=method,
            progress_bar=False,
            credentials=AnonymousCredentials(),
            client_options={"api_endpoint": origin},
        )
    first = (1, "thé", 0.1, datetime(2024, 3, 1, 9, 30, tzinfo=UTC))
    assert stored(bq, f"{dataset}.t") == [first, (2, None, 2.0, None)]


def test_to_dataframe(bq: bigquery.Client) -> None:
    rows = bq.query_and_wait("SELECT 7 / 2 AS half, DATE '2024-02-29' AS day")
    frame = rows.to_dataframe(create_bqstorage_client=False)
    assert frame.to_dict("records") == [{"half": 3.5, "day": date(2024, 2, 29)}]
