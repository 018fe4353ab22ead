"""Scripts and query parameters through google-cloud-bigquery."""

from datetime import date

import pytest
from google.api_core import exceptions
from google.cloud import bigquery
from google.cloud.bigquery import (
    ArrayQueryParameter,
    QueryJobConfig,
    RangeQueryParameter,
    ScalarQueryParameter,
    StructQueryParameter,
)

SCRIPT = """DECLARE least INT64 DEFAULT 2;
CREATE TEMP TABLE t AS SELECT n FROM UNNEST([1, 2, 3]) AS n;
DELETE t WHERE n < least;
SELECT SUM(n) AS total FROM t"""


def test_a_script_and_its_children(bq: bigquery.Client) -> None:
    script = bq.query(SCRIPT)
    assert [row.total for row in script.result()] == [5]
    assert (script.statement_type, script.num_child_jobs) == ("SCRIPT", 3)
    last, delete, create = bq.list_jobs(parent_job=script)
    assert [row.total for row in last.result()] == [5]
    assert (delete.num_dml_affected_rows, delete.parent_job_id) == (1, script.job_id)
    assert create.script_statistics.stack_frames[0].start_line == 2


def test_a_script_without_rows_and_one_that_fails(bq: bigquery.Client) -> None:
    assert list(bq.query_and_wait("DECLARE n INT64; SET n = 1")) == []
    with pytest.raises(exceptions.BadRequest, match="out of stock"):
        bq.query_and_wait("SELECT 1; RAISE USING MESSAGE = 'out of stock'")


def test_an_endless_script_is_cancelled(bq: bigquery.Client) -> None:
    script = bq.query("LOOP END LOOP")
    assert script.cancel()
    with pytest.raises(exceptions.GoogleAPICallError, match="cancelled"):
        script.result()


def test_nested_parameters(bq: bigquery.Client) -> None:
    def point(name: str | None, x: int | None) -> StructQueryParameter:
        return StructQueryParameter(name, ScalarQueryParameter("x", "INT64", x))

    parameters = [
        ArrayQueryParameter("names", "STRING", ["fig", "it's"]),
        ArrayQueryParameter("none", "DATE", []),
        ArrayQueryParameter("points", "STRUCT", [point(None, 1), point(None, 2)]),
        point("hollow", None),
        RangeQueryParameter("DATE", start=date(2024, 1, 31), name="since"),
        ScalarQueryParameter("wait", "INTERVAL", "0-1 2 3:0:0"),
    ]
    sql = """SELECT @names, ARRAY_LENGTH(@none), (SELECT SUM(x) FROM UNNEST(@points)),
                    @hollow IS NULL, @since, CAST(@wait AS STRING)"""
    (row,) = bq.query_and_wait(sql, job_config=QueryJobConfig(query_parameters=parameters))
    since = {"start": date(2024, 1, 31), "end": None}
    assert row.values() == (["fig", "it's"], 0, 3, False, since, "0-1 2 3:0:0")


def test_default_values_reach_streams_and_appends(bq: bigquery.Client, dataset: str) -> None:
    schema = [
        bigquery.SchemaField("n", "INT64"),
        bigquery.SchemaField("tag", "STRING", default_value_expression="'new'"),
        bigquery.SchemaField("id", "STRING", "REQUIRED", "GENERATE_UUID()"),
    ]
    table = bq.create_table(bigquery.Table(f"shop.{dataset}.t", schema))
    assert table.schema[1].default_value_expression == "'new'"
    rows: list[dict[str, object]] = [
        {"n": 1},
        {"n": 2, "TAG": "given"},
        {"n": 3, "tag": None},
        {"n": 0, "id": None},
    ]
    (refused,) = bq.insert_rows_json(table, rows, skip_invalid_rows=True)
    assert refused["index"] == 3
    append = QueryJobConfig(destination=table, write_disposition="WRITE_APPEND")
    bq.query("SELECT n FROM UNNEST(GENERATE_ARRAY(4, 70000)) n", append).result(max_results=0)
    sql = f"SELECT tag, COUNT(DISTINCT id), MIN(n) FROM {dataset}.t GROUP BY tag ORDER BY tag"
    found = [row.values() for row in bq.query_and_wait(sql)]
    assert found == [(None, 1, 3), ("given", 1, 2), ("new", 69998, 1)]

    bq.query_and_wait(f"CREATE TABLE {dataset}.narrow AS SELECT 1 AS n")
    copy = bigquery.CopyJobConfig(write_disposition="WRITE_APPEND")
    with pytest.raises(exceptions.BadRequest, match="has a default value"):
        bq.copy_table(f"{dataset}.narrow", table, job_config=copy).result()
