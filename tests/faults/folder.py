"""A data folder, and the commands that run on it."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

# Only a command that hangs takes this long.
PATIENCE_SECONDS = 600
MEMORY_CAP_BYTES = 2_000_000_000

Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Ended:
    code: int
    output: bytes
    messages: str

    def assert_failed(self, pattern: str) -> None:
        """It ended in an orderly way, with an error of a readable length that matches."""
        shown = self.messages[:2000]
        assert self.code == 1, shown
        assert "panicked" not in self.messages, shown
        # A tick goes on to its other work, so it only warns of a table that it cannot compact.
        failure = f"(error: |warning: Cannot compact).*({pattern})"
        assert re.search(failure, self.messages, re.DOTALL), shown
        assert len(self.messages) < 10_000, shown


def wait_until(process: Process, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None, finish(process).messages
        assert time.monotonic() < deadline
        time.sleep(0.005)


def finish(process: Process, stdin: bytes | None = None) -> Ended:
    with process:
        try:
            output, messages = process.communicate(stdin, PATIENCE_SECONDS)
        finally:
            process.kill()
    return Ended(process.returncode, output, messages.decode())


@dataclass(frozen=True)
class Folder:
    # The working directory, which holds the data folder and the sources.
    home: Path
    wrapper: tuple[str, ...] = ()

    @property
    def data(self) -> Path:
        return self.home / "data"

    def under(self, *wrapper: str) -> "Folder":
        return replace(self, wrapper=self.wrapper + wrapper)

    def capped(self) -> "Folder":
        """A runaway then fails its test instead of the machine."""
        # The cap counts each core's stack in full, used or not.
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        return self.under("prlimit", f"--data={MEMORY_CAP_BYTES}", "taskset", "--cpu-list", cores)

    def write(self, name: str, content: bytes) -> str:
        (self.home / name).write_bytes(content)
        return name

    def start(self, *args: str) -> Process:
        return subprocess.Popen(
            [*self.wrapper, os.environ["LOADBAY"], f"--data_dir={self.data}", *args],
            cwd=self.home,
            env={"HOME": str(self.home), "TMPDIR": str(self.home), "PATH": os.environ["PATH"]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *args: str, stdin: bytes = b"") -> Ended:
        return finish(self.start(*args), stdin)

    def ok(self, *args: str, stdin: bytes = b"") -> bytes:
        ended = self.run(*args, stdin=stdin)
        assert ended.code == 0, ended.messages[:2000]
        return ended.output

    def json(self, *args: str) -> Any:
        return json.loads(self.ok("--format=json", *args))

    def query(self, sql: str) -> list[list[Any]]:
        return [list(row.values()) for row in self.json("query", sql)]

    def catalog(self, sql: str) -> list[Any]:
        """The first column of a query of the catalog itself."""
        with closing(sqlite3.connect(self.data / "catalog.sqlite")) as catalog:
            return [row[0] for row in catalog.execute(sql)]

    def named_files(self) -> set[str]:
        return set(self.catalog("SELECT path FROM data_file UNION SELECT path FROM object"))

    def assert_tidy(self) -> None:
        """Once it has been opened again, the folder holds what its catalog names and no more."""
        states = {job["status"]["state"] for job in self.json("ls", "-j", "-n", "50")}
        assert states <= {"DONE"}
        assert self.catalog("SELECT name FROM job WHERE state = 'running'") == []
        assert self.catalog("SELECT id FROM work") == []
        assert self.catalog("PRAGMA integrity_check") == ["ok"]
        files = [*self.data.glob("tables/*"), *self.data.glob("objects/*")]
        assert {str(path.relative_to(self.data)) for path in files} == self.named_files()


def require(*command: str) -> None:
    """Skips the test unless this machine can run the command."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    trial = subprocess.run(command, capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        pytest.skip(f"{command[0]} does not work here: {trial.stderr.strip()}")
