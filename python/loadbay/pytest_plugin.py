"""Fixtures that pytest finds once this package is installed. They do nothing until asked for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import pytest

from loadbay.server import Server, serve

if TYPE_CHECKING:
    from google.cloud import bigquery, storage


@pytest.fixture
def loadbay_flags() -> list[str]:
    """More flags for `loadbay serve`. Override this fixture to give some, such as `--exact`."""
    return []


@pytest.fixture
def loadbay_server(loadbay_flags: list[str], monkeypatch: pytest.MonkeyPatch) -> Iterator[Server]:
    """A server with an empty warehouse, for this test alone."""
    with serve(*loadbay_flags) as server:
        # For the clients that other code makes, as pandas-gbq does even when it is given one.
        monkeypatch.setenv("BIGQUERY_EMULATOR_HOST", server.origin)
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.origin)
        yield server


@pytest.fixture
def loadbay_bigquery(loadbay_server: Server) -> Iterator[bigquery.Client]:
    """Google's BigQuery client for the project `local` of `loadbay_server`."""
    with closing(loadbay_server.bigquery()) as client:
        yield client


@pytest.fixture
def loadbay_storage(loadbay_server: Server) -> Iterator[storage.Client]:
    """Google's Cloud Storage client for the project `local` of `loadbay_server`."""
    with closing(loadbay_server.storage()) as client:
        yield client
