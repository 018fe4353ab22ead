import os
import sys
import uuid
from collections.abc import Iterator
from typing import Any

# Google's libraries read these on import. Without them they may look for a metadata server.
os.environ.update(NO_GCE_CHECK="true", METADATA_SERVER_DETECTION="none", no_proxy="127.0.0.1")

import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery, storage

from launch import serve


def stay_on_loopback(event: str, args: tuple[Any, ...]) -> None:
    """Stops a client that has lost the server's address before it turns to Google's."""
    if event == "socket.getaddrinfo" and args[0] != "127.0.0.1":
        pytest.fail(f"a client tried to reach {args[0]}")


sys.addaudithook(stay_on_loopback)


@pytest.fixture(scope="session")
def origin(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    with serve(tmp_path_factory.mktemp("server")) as origin:
        yield origin


@pytest.fixture
def gcs(origin: str) -> storage.Client:
    return storage.Client("shop", AnonymousCredentials(), client_options={"api_endpoint": origin})


@pytest.fixture
def bq(origin: str) -> bigquery.Client:
    return bigquery.Client("shop", AnonymousCredentials(), client_options={"api_endpoint": origin})


@pytest.fixture
def bucket(gcs: storage.Client) -> storage.Bucket:
    bucket: storage.Bucket = gcs.create_bucket(f"b-{uuid.uuid4().hex}")
    return bucket


@pytest.fixture
def dataset(bq: bigquery.Client) -> str:
    return str(bq.create_dataset(f"d_{uuid.uuid4().hex}").dataset_id)
