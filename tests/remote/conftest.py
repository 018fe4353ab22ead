import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from command import Loadbay
from loadbay import serve
from relay import Relay, Reply, relay_to


@pytest.fixture(scope="session")
def server() -> Iterator[str]:
    """It is exact, so that it changes values wherever BigQuery does."""
    with serve("--exact") as server:
        yield server.origin


@pytest.fixture
def relay(server: str) -> Iterator[Relay]:
    """Every request that passes it must be one that Google's discovery documents allow."""
    with relay_to(server) as relay:
        yield relay
    assert relay.violations() == []


@pytest.fixture
def outside() -> Iterator[Relay]:
    """Stands for every metadata server and every other host. No test may leave a request here."""
    with relay_to() as outside:
        outside.answer = lambda _: Reply(404)
        yield outside
    assert outside.requests == []


@pytest.fixture
def local(tmp_path: Path, outside: Relay) -> Loadbay:
    variables = dict.fromkeys(
        ["ALL_PROXY", "AWS_METADATA_ENDPOINT", "AZURE_MSI_ENDPOINT"], outside.origin
    )
    host = outside.origin.removeprefix("http://")
    variables |= {"GCE_METADATA_HOST": host, "NO_PROXY": "127.0.0.1"}
    return Loadbay(tmp_path, variables, (f"--project_id=p-{uuid.uuid4().hex[:20]}",))


@pytest.fixture
def remote(local: Loadbay, relay: Relay) -> Loadbay:
    return local.using(f"--api={relay.origin}")


@pytest.fixture
def bucket(remote: Loadbay) -> str:
    uri = f"gs://b-{uuid.uuid4().hex}"
    remote.ok("storage", "mb", uri)
    return uri
