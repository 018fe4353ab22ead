#!/usr/bin/env python3
"""Time a load over a slow link against Google's Python client, and print the figures as Markdown.

Both send the same file to the same `loadbay serve`, through a loopback proxy that limits the rate.
"""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

# Google's libraries read these on import. Without them they may look for a metadata server.
os.environ.update(NO_GCE_CHECK="true", no_proxy="127.0.0.1")

from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from case import Case, argument_parser, find_cases
from run import execute, print_row
from server import serve

# How far a sender that paused may catch up, as after a router's queue has drained.
BURST_SECONDS = 0.02


class Link(ThreadingTCPServer):
    """Counts what clients send, and holds all their connections together to one rate."""

    daemon_threads = True

    def __init__(self, port: int, megabits: float) -> None:
        super().__init__(("127.0.0.1", 0), Connection)
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        self.port = port
        self.bytes_per_second = megabits * 1e6 / 8
        self.sent = 0
        self.free_at = 0.0
        self.lock = threading.Lock()

    def carry(self, size: int) -> None:
        with self.lock:
            self.sent += size
            start = max(self.free_at, time.perf_counter() - BURST_SECONDS)
            self.free_at = start + size / self.bytes_per_second
            time.sleep(max(0, self.free_at - time.perf_counter()))


class Connection(BaseRequestHandler):
    server: Link

    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.port)) as upstream:
            answers = threading.Thread(target=pump, args=[upstream, self.request, int], daemon=True)
            answers.start()
            pump(self.request, upstream, self.server.carry)
            answers.join()


def pump(source: socket.socket, sink: socket.socket, carry: Callable[[int], object]) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(1 << 16):
            carry(len(data))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def link_to(port: int, megabits: float) -> Iterator[Link]:
    with Link(port, megabits) as link:
        threading.Thread(target=link.serve_forever, daemon=True).start()
        try:
            yield link
        finally:
            link.shutdown()


def time_python(client: bigquery.Client, case: Case) -> float:
    schema = [bigquery.SchemaField(name, kind) for name, kind in case.columns().items()]
    job = bigquery.LoadJobConfig(schema=schema, skip_leading_rows=1, allow_quoted_newlines=True)
    start = time.perf_counter()
    with case.csv.open("rb") as file:
        client.load_table_from_file(file, "d.python", job_config=job).result()
    return time.perf_counter() - start


def print_case(loadbay: Path, case: Case, megabits: float) -> None:
    with (
        case.scratch() as folder,
        serve(loadbay, folder) as server,
        link_to(server.connection.port, megabits) as link,
    ):
        options = {"api_endpoint": link.origin}
        client = bigquery.Client("local", AnonymousCredentials(), client_options=options)
        client.create_dataset("d")
        their_seconds, their_bytes = time_python(client, case), link.sent
        ours = execute([*case.load_command(loadbay, folder), f"--api={link.origin}"], folder)
        our_bytes = link.sent - their_bytes
        if client.get_table("d.t").num_rows != client.get_table("d.python").num_rows:
            raise SystemExit(f"the two loads of {case.name} differ in their rows")
    print_row(
        case.name,
        f"{their_bytes / 1e6:.0f} MB, {their_seconds:.1f} s",
        f"{our_bytes / 1e6:.0f} MB, {ours.seconds:.1f} s",
        f"{their_bytes / our_bytes:.1f}x, {their_seconds / ours.seconds:.1f}x",
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--mbit", type=float, default=100, help="the link's rate in Mbit/s")
    args = parser.parse_intermixed_args()
    columns = ["Input", "`load_table_from_file`", "`loadbay load`", "Gain"]
    print_row(*columns)
    print_row(*["---"] * len(columns))
    for case in find_cases(args.input_dir, args.names):
        print_case(args.loadbay, case, args.mbit)


if __name__ == "__main__":
    main()
