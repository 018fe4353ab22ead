"""Loadbay's server and the emulators that it is timed against, behind Google's Python clients.

Each listens on loopback and gets an empty environment.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

# Google's libraries read these on import. Without them they may look for a metadata server.
os.environ.update(NO_GCE_CHECK="true", no_proxy="127.0.0.1")

import grpc
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery, bigquery_storage, storage
from google.cloud.bigquery_storage_v1.services.big_query_read import transports

from case import Case
from server import Server, serve

ROOT = Path(__file__).resolve().parent.parent
# Installed by tests/remote/run.
BQEMULATOR = [ROOT / "target/remote/python/bin/python", ROOT / "tests/remote/emulator.py"]
PROBE_SECONDS = 0.005


@dataclass
class Endpoint:
    http: Server
    grpc_port: int | None = None

    @property
    def origin(self) -> str:
        return f"http://127.0.0.1:{self.http.connection.port}"

    def client_arguments(self) -> dict[str, Any]:
        options = {"api_endpoint": self.origin}
        return {"credentials": AnonymousCredentials(), "client_options": options}

    def load(self, file: BinaryIO, table: str, case: Case, **options: object) -> int:
        """Returns the number of rows."""
        schema = [bigquery.SchemaField(name, kind) for name, kind in case.columns().items()]
        config = bigquery.LoadJobConfig(schema=schema, **options)
        job = self.bigquery.load_table_from_file(file, table, job_config=config)
        job.result()
        return int(job.output_rows)

    @cached_property
    def reader(self) -> bigquery_storage.BigQueryReadClient:
        unlimited = [("grpc.max_receive_message_length", -1)]
        channel = grpc.insecure_channel(f"127.0.0.1:{self.grpc_port}", unlimited)
        transport = transports.BigQueryReadGrpcTransport(channel=channel)
        return bigquery_storage.BigQueryReadClient(transport=transport)

    @cached_property
    def bigquery(self) -> bigquery.Client:
        return bigquery.Client("local", **self.client_arguments())

    @cached_property
    def storage(self) -> storage.Client:
        return storage.Client("local", **self.client_arguments())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(command: list[str], port: int, folder: Path) -> Iterator[Server]:
    log = folder / "emulator.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, env={}) as process,
    ):
        try:
            while True:
                if process.poll() is not None:
                    raise SystemExit(log.read_text())
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(PROBE_SECONDS)
            yield Server(process.pid, f"127.0.0.1:{port}")
        finally:
            process.kill()


@contextmanager
def loadbay(binary: Path, folder: Path) -> Iterator[Endpoint]:
    with serve(binary, folder) as server:
        yield Endpoint(server)


@contextmanager
def bqemulator(folder: Path) -> Iterator[Endpoint]:
    """It keeps its tables in memory."""
    rest, grpc = free_port(), free_port()
    command = [*map(str, BQEMULATOR), "start", "--ephemeral", "--log-level=error"]
    command += ["--rest-host=127.0.0.1", f"--rest-port={rest}"]
    command += ["--grpc-host=127.0.0.1", f"--grpc-port={grpc}"]
    with listening(command, rest, folder) as server:
        yield Endpoint(server, grpc)


@contextmanager
def gcp_storage_emulator(folder: Path) -> Iterator[Endpoint]:
    """It writes its objects to files, and flushes nothing."""
    port = free_port()
    command = [sys.executable, "-m", "gcp_storage_emulator", f"--data-dir={folder}"]
    command += ["start", "--quiet", "--host=127.0.0.1", f"--port={port}"]
    with listening(command, port, folder) as server:
        yield Endpoint(server)
