"""`loadbay serve` on a free loopback port, and the few calls that the tests make to it."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

from changes import Rows, as_csv
from folder import PATIENCE_SECONDS, Folder, Process

PROJECT = "/bigquery/v2/projects/local"


class Refused(Exception):
    """The server answered with an error."""


@dataclass(frozen=True)
class Server:
    process: Process
    address: str

    def send(self, method: str, path: str, body: bytes = b"", **headers: str) -> bytes:
        with closing(HTTPConnection(self.address, timeout=PATIENCE_SECONDS)) as connection:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, {"content-type": "application/json"} | named)
            response = connection.getresponse()
            content = response.read()
        if response.status != 200:
            raise Refused(f"{response.status}: {content.decode()}")
        return content

    def call(self, path: str, body: object = None) -> Any:
        if body is None:
            return json.loads(self.send("GET", PROJECT + path))
        return json.loads(self.send("POST", PROJECT + path, json.dumps(body).encode()))

    def query(self, sql: str) -> list[list[Any]]:
        answer = self.call("/queries", {"query": sql, "useLegacySql": False})
        while not answer["jobComplete"]:
            answer = self.call(f"/queries/{answer['jobReference']['jobId']}")
        return [[cell["v"] for cell in row["f"]] for row in answer.get("rows", [])]

    def stream(self, table: str, rows: Rows) -> None:
        values = [{"json": {"batch": b, "n": n, "text": f"batch {b}"}} for b, n in rows]
        answer = self.call(f"/datasets/d/tables/{table}/insertAll", {"rows": values})
        assert not answer.get("insertErrors")

    def load(self, table: str, rows: Rows, disposition: str = "WRITE_APPEND") -> None:
        destination = {"projectId": "local", "datasetId": "d", "tableId": table}
        load = {"destinationTable": destination, "writeDisposition": disposition}
        parts = [json.dumps({"configuration": {"load": load}}).encode(), as_csv(rows)]
        body = b"".join(b"--cut\r\n\r\n" + part + b"\r\n" for part in parts) + b"--cut--"
        path = f"/upload{PROJECT}/jobs?uploadType=multipart"
        answer = self.send("POST", path, body, content_type="multipart/related; boundary=cut")
        job = json.loads(answer)
        while job["status"]["state"] != "DONE":
            time.sleep(0.02)
            job = self.call(f"/jobs/{job['jobReference']['jobId']}")
        if "errorResult" in job["status"]:
            raise Refused(job["status"]["errorResult"]["message"])

    def upload(self, name: str, content: bytes) -> None:
        self.send("POST", f"/upload/storage/v1/b/box/o?uploadType=media&name={name}", content)


@contextmanager
def serve(folder: Folder) -> Iterator[Server]:
    """The server ends by `kill -9`."""
    with folder.start("serve", "--port=0") as process:
        try:
            assert process.stdout
            yield Server(process, process.stdout.readline().decode().split("http://")[1].strip())
        finally:
            process.kill()
