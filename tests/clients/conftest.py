import os
import sys
import uuid
from collections.abc import Iterator
from typing import Any

# Google's libraries read these on import. Without them they may look for a metadata server.
os.environ.update(NO_GCE_CHECK="true", METADATA_SERVER_DETECTION="none", no_proxy="127.0.0.1")

import pytest
from google.cloud import bigquery, storage

from loadbay import Server, serve


def stay_on_loopback(event: str, args: tuple[Any, ...]) -> None:
    """Stops a client that has lost the server's address before it turns to Google's."""
    if event == "socket.getaddrinfo" and args[0] != "127.0.0.1":
        pytest.fail(f"a client tried to reach {args[0]}")


sys.addaudithook(stay_on_loopback)


@pytest.fixture(scope="session")
def server() -> Iterator[Server]:
    with serve() as server:
        yield server


@pytest.fixture(scope="session")
def origin(server: Server) -> str:
    return server.origin


@pytest.fixture
def gcs(server: Server) -> storage.Client:
    return server.storage("shop")


@pytest.fixture
def bq(server: Server) -> bigquery.Client:
    return server.bigquery("shop")


@pytest.fixture
def bucket(gcs: storage.Client) -> storage.Bucket:
    bucket: storage.Bucket = gcs.create_bucket(f"b-{uuid.uuid4().hex}")
    return bucket


@pytest.fixture
def dataset(bq: bigquery.Client) -> str:
    return str(bq.create_dataset(f"d_{uuid.uuid4().hex}").dataset_id)
