"""Running the command line in a home folder of its own."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Loadbay:
    home: Path
    # Nothing else is inherited, so none of the user's credentials is within reach.
    variables: dict[str, str]
    flags: tuple[str, ...] = ()

    def using(self, *flags: str, **variables: str) -> "Loadbay":
        return replace(self, flags=self.flags + flags, variables=self.variables | variables)

    def write(self, name: str, content: str | bytes) -> str:
        (self.home / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def start(self, *args: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [os.environ["LOADBAY"], *self.flags, *args],
            cwd=self.home,
            env={"HOME": str(self.home), "TMPDIR": str(self.home)} | self.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        with self.start(*args) as process:
            stdout, stderr = process.communicate(stdin)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def ok(self, *args: str, stdin: str = "") -> str:
        """What it says on standard error."""
        done = self.run(*args, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def fails(self, *args: str, code: int = 1) -> str:
        done = self.run(*args)
        assert done.returncode == code, done.stderr
        return done.stderr

    def json(self, *args: str) -> Any:
        done = self.run("--format=json", *args)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def column(self, table: str, name: str) -> list[str]:
        return [row[name] for row in self.json("head", table)]


Rows = list[list[str | None]]


def as_csv(rows: Rows) -> str:
    return "".join(",".join("" if it is None else f'"{it}"' for it in row) + "\n" for row in rows)


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [it.getsockname()[1] for it in sockets]
    for it in sockets:
        it.close()
    return ports


@contextmanager
def listening(command: list[str], port: int, folder: Path) -> Iterator[str]:
    """Runs another party's server, and yields its origin once it takes connections."""
    log = folder / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, env={}) as process,
    ):
        try:
            while True:
                assert process.poll() is None, log.read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
