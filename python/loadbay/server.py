"""`loadbay serve` on a free loopback port.

Google's libraries are optional, so they are imported where they are needed.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from google.cloud import bigquery, storage

DEFAULT_PROJECT = "local"
# The server gives requests, scheduled runs and jobs five seconds each to end.
STOP_SECONDS = 30


def executable() -> Path:
    """The program that `LOADBAY` names, or else this package's, or else the one on the path."""
    if named := os.environ.get("LOADBAY"):
        return Path(named)
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("loadbay") or []:
            if file.name in ("loadbay", "loadbay.exe") and Path(file.locate()).is_file():
                return Path(file.locate()).resolve()
    if found := shutil.which("loadbay"):
        return Path(found)
    raise FileNotFoundError("The loadbay program is not installed, and LOADBAY does not name it")


@dataclass(frozen=True)
class Server:
    """A running server, at an `origin` such as `http://127.0.0.1:40123`."""

    origin: str

    def bigquery(self, project: str = DEFAULT_PROJECT) -> bigquery.Client:
        from google.cloud import bigquery

        return bigquery.Client(project, **self._client_arguments())

    def storage(self, project: str = DEFAULT_PROJECT) -> storage.Client:
        from google.cloud import storage

        return storage.Client(project, **self._client_arguments())

    def _client_arguments(self) -> dict[str, Any]:
        from google.auth.credentials import AnonymousCredentials
        from google.auth.transport.requests import AuthorizedSession

        # A client without credentials would search for some, and ask a metadata server.
        credentials = AnonymousCredentials()
        session = AuthorizedSession(credentials)
        # Otherwise HTTP_PROXY would get the requests, though they are for loopback.
        session.trust_env = False
        options = {"api_endpoint": self.origin}
        return {"credentials": credentials, "client_options": options, "_http": session}


@contextmanager
def serve(*flags: str) -> Iterator[Server]:
    """Runs a server with these flags of `loadbay serve`, and stops it on leaving the block.

    Its warehouse is empty and temporary, unless the flags include `--data_dir`.
    """
    # The user's own settings, such as a webhook, are not meant for this server.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LOADBAY_")}
    with tempfile.TemporaryDirectory(prefix="loadbay-") as folder:
        command = [str(executable()), "serve", "--port=0", f"--data_dir={folder}", *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        with process:
            assert process.stdout
            try:
                if not (greeting := process.stdout.readline()):
                    raise subprocess.CalledProcessError(process.wait(), command)
                yield Server(greeting.split()[-1])
            finally:
                _stop(process)
    # On Windows, to terminate is to kill.
    if process.returncode != 0 and sys.platform != "win32":
        raise subprocess.CalledProcessError(process.returncode, command)


def _stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
