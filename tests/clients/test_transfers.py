"""The Data Transfer client, over REST."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

import pytest
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery, storage
from google.cloud.bigquery_datatransfer_v1 import (
    DataTransferServiceClient,
    TransferConfig,
    TransferRun,
    TransferState,
)

PARENT = "projects/shop/locations/us"


@pytest.fixture
def dts(origin: str) -> DataTransferServiceClient:
    return DataTransferServiceClient(
        transport="rest",
        credentials=AnonymousCredentials(),
        client_options={"api_endpoint": origin},
    )


def create(dts: DataTransferServiceClient, **fields: Any) -> TransferConfig:
    source = "scheduled_query" if "query" in fields["params"] else "google_cloud_storage"
    config = TransferConfig(display_name="test", data_source_id=source, **fields)
    return dts.create_transfer_config(parent=PARENT, transfer_config=config)


def ended(dts: DataTransferServiceClient, runs: Iterable[TransferRun]) -> list[TransferRun]:
    found = []
    for run in runs:
        while run.state in (TransferState.PENDING, TransferState.RUNNING):
            time.sleep(0.05)
            run = dts.get_transfer_run(name=run.name)
        found.append(run)
    return found


def test_a_query_is_backfilled_changed_and_deleted(
    dts: DataTransferServiceClient, bq: bigquery.Client, dataset: str
) -> None:
    params = {
        "query": "SELECT @run_date AS day",
        "destination_table_name_template": "days${run_date}",
        "write_disposition": "WRITE_TRUNCATE",
        "partitioning_field": "",
    }
    config = create(
        dts,
        destination_dataset_id=dataset,
        params=params,
        schedule="every day 03:00",
        schedule_options={"disable_auto_scheduling": True},
    )
    start = datetime(2024, 2, 28, tzinfo=UTC)
    days = {"start_time": start, "end_time": start + timedelta(days=3)}
    for _ in range(2):
        started = dts.start_manual_transfer_runs(
            {"parent": config.name, "requested_time_range": days}
        )
        assert {run.state for run in ended(dts, started.runs)} == {TransferState.SUCCEEDED}
    rows = bq.query_and_wait(f"SELECT day FROM {dataset}.days ORDER BY day")
    assert [str(row.day) for row in rows] == ["2024-02-28", "2024-02-29", "2024-03-01"]
    listed = {"parent": config.name, "page_size": 4, "states": [TransferState.SUCCEEDED]}
    assert len({run.name for run in dts.list_transfer_runs(listed)}) == 6
    assert not list(dts.list_transfer_runs(listed | {"states": [TransferState.FAILED]}))

    config = dts.get_transfer_config(name=config.name)
    config.display_name = "renamed"
    config.schedule = "1st monday of jan 09:00"
    config.schedule_options.disable_auto_scheduling = False
    mask = {"paths": ["display_name", "schedule", "schedule_options"]}
    changed = dts.update_transfer_config({"transfer_config": config, "update_mask": mask})
    assert (changed.display_name, dict(changed.params)) == ("renamed", params)
    assert f"{changed.next_run_time:%a %b %H:%M}" == "Mon Jan 09:00"
    assert changed.name in [it.name for it in dts.list_transfer_configs(parent="projects/shop")]

    copy = dts.create_transfer_config(parent=PARENT, transfer_config=changed)
    assert copy.next_run_time == changed.next_run_time

    dts.delete_transfer_config(name=config.name)
    with pytest.raises(exceptions.NotFound):
        dts.get_transfer_config(name=config.name)


def test_a_transfer_loads_what_is_new_and_reports_what_is_bad(
    dts: DataTransferServiceClient, bq: bigquery.Client, bucket: storage.Bucket, dataset: str
) -> None:
    table = bq.create_table(
        bigquery.Table(f"shop.{dataset}.t", [bigquery.SchemaField("n", "INT64")])
    )
    params = {
        "data_path_template": f"gs://{bucket.name}/*.csv",
        "destination_table_name_template": "t",
        "file_format": "CSV",
        "encoding": "UTF8",
        "skip_leading_rows": 1,
        "max_bad_records": "0",
        "allow_jagged_rows": "TRUE",
    }
    config = create(dts, destination_dataset_id=dataset, params=params)
    assert config.schedule == "every 24 hours"
    assert config.schedule_options_v2.time_based_schedule.schedule == "every 24 hours"

    def run_with(name: str, content: str) -> TransferRun:
        bucket.blob(name).upload_from_string(content)
        now = {"parent": config.name, "requested_run_time": datetime.now(UTC)}
        return ended(dts, dts.start_manual_transfer_runs(now).runs)[0]

    assert run_with("a.csv", "n\n1\n").state == TransferState.SUCCEEDED
    failed = run_with("b.csv", "n\nseven\n")
    assert (failed.state, failed.error_status.code) == (TransferState.FAILED, 3)
    assert any("seven" in it.message_text for it in dts.list_transfer_logs(parent=failed.name))
    assert run_with("b.csv", "n\n7\n").state == TransferState.SUCCEEDED
    assert [row.n for row in bq.list_rows(table)] == [1, 7]


def test_a_call_that_is_lacking_is_refused_by_name(dts: DataTransferServiceClient) -> None:
    with pytest.raises(exceptions.MethodNotImplemented, match="dataSources is not supported"):
        dts.list_data_sources(parent=PARENT)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"notification_pubsub_topic": "projects/shop/topics/t"}, "notificationPubsubTopic"),
        ({"email_preferences": {"enable_failure_email": True}}, "emailPreferences"),
        ({"params": {"query": "SELECT 1", "destination_table_kms_key": "k"}}, "kms_key"),
        ({"schedule": "now and then"}, "Invalid schedule"),
        ({"schedule": "every hour", "schedule_options_v2": {"manual_schedule": {}}}, "contradicts"),
    ],
)
def test_what_is_lacking_is_refused_by_name(
    dts: DataTransferServiceClient, fields: dict[str, Any], words: str
) -> None:
    with pytest.raises(exceptions.BadRequest, match=words):
        create(dts, **{"params": {"query": "SELECT 1"}} | fields)
