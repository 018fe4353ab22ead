"""The Python package's server and fixtures."""

import socket
import subprocess
from pathlib import Path

import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery, storage

import loadbay

EMPLOYEES = Path(__file__).parents[2] / "examples/employees.csv"


@pytest.mark.parametrize("_run", range(2))
def test_each_test_starts_empty_and_can_load_from_a_bucket(
    _run: int, loadbay_bigquery: bigquery.Client, loadbay_storage: storage.Client
) -> None:
    loadbay_storage.create_bucket("files").blob("staff.csv").upload_from_filename(EMPLOYEES)
    loadbay_bigquery.create_dataset("hr")
    config = bigquery.LoadJobConfig(autodetect=True)
    uri = "gs://files/staff.csv"
    loadbay_bigquery.load_table_from_uri(uri, "hr.staff", job_config=config).result()
    rows = loadbay_bigquery.query_and_wait("SELECT name FROM hr.staff ORDER BY name")
    assert [row.name for row in rows] == ["Ada", "Alan", "Grace"]


def test_clients_seek_no_credentials_and_use_no_proxy(
    loadbay_server: loadbay.Server, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("google.auth.default", lambda **_: pytest.fail("credentials were sought"))
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    with socket.socket() as proxy:
        # It does not listen, so it refuses every connection.
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        assert list(loadbay_server.storage().list_buckets(retry=None)) == []
        assert list(loadbay_server.bigquery().list_datasets(retry=None)) == []  # type: ignore[arg-type]


def test_clients_that_other_code_makes_find_the_server(
    loadbay_bigquery: bigquery.Client, loadbay_storage: storage.Client
) -> None:
    bigquery.Client("local", AnonymousCredentials()).create_dataset("theirs")
    storage.Client("local", AnonymousCredentials()).create_bucket("theirs")
    assert [it.dataset_id for it in loadbay_bigquery.list_datasets()] == ["theirs"]
    assert [it.name for it in loadbay_storage.list_buckets()] == ["theirs"]


@pytest.mark.parametrize("loadbay_flags", [["--allowed_locations=EU"]])
def test_flags_reach_the_server(loadbay_bigquery: bigquery.Client) -> None:
    assert loadbay_bigquery.query("SELECT 1").location == "EU"


def test_a_server_leaves_nothing_behind_unless_it_is_given_a_folder(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("LOADBAY_DATA_DIR", str(tmp_path / "mine"))
    with loadbay.serve() as server:
        server.bigquery().create_dataset("gone")
    assert list(tmp_path.iterdir()) == []

    with loadbay.serve(f"--data_dir={tmp_path}") as server:
        server.bigquery().create_dataset("kept")
    with loadbay.serve(f"--data_dir={tmp_path}") as server:
        assert [it.dataset_id for it in server.bigquery().list_datasets()] == ["kept"]


def test_a_server_that_cannot_start_says_why(capfd: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(subprocess.CalledProcessError, match="status 2"), loadbay.serve("--fast"):
        pass
    assert "--fast" in capfd.readouterr().err
