"""The order of a change's system calls, and what is left if one of them fails or is the last."""

import itertools
import re
import signal
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from changes import KINDS, Changes, Kind
from effort import LONG
from folder import Folder, require

WRITES = {"write", "writev", "pwrite64", "pwritev", "ftruncate"}
FLUSHES = {"fsync", "fdatasync"}
CREATIONS = {"openat", "mkdir", "mkdirat", "link", "linkat", "rename", "renameat", "renameat2"}


@pytest.fixture(autouse=True, scope="module")
def strace() -> None:
    require("strace", "true")


@dataclass(frozen=True)
class Call:
    name: str
    path: Path
    arguments: str


class Trace:
    """The calls that succeeded. A call's time is its place in the order in which they ended."""

    def __init__(self, folder: Folder, *command: str) -> None:
        log = folder.home / "trace"
        # Not every processor has them all.
        names = ",".join(f"?{name}" for name in WRITES | FLUSHES | CREATIONS)
        options = ["-f", "-y", "-s4096", "--status=successful", f"--trace={names}", f"-o{log}"]
        folder.under("strace", "--seccomp-bpf", *options).ok(*command)
        self.calls: list[Call] = []
        for name, arguments in re.findall(r"^\d+ +(\w+)\((.*)", log.read_text(), re.MULTILINE):
            if name not in CREATIONS:
                self.calls.append(Call(name, Path(re.split("[<>]", arguments)[1]), arguments))
            elif name != "openat" or "O_CREAT" in arguments:
                self.calls.append(Call(name, folder.home / arguments.split('"')[-2], arguments))

    def times(self, names: set[str], path: Path, holding: str = "") -> list[int]:
        return [
            time
            for time, call in enumerate(self.calls)
            if call.name in names and call.path == path and holding in call.arguments
        ]

    def flush_after(self, time: int, path: Path) -> int:
        later = [flush for flush in self.times(FLUSHES, path) if flush > time]
        assert later, f"{path} is never flushed"
        return later[0]

    def lasts_from(self, path: Path) -> int:
        """Power loss may undo anything that is not flushed: a file's content, or its name."""
        content = [self.flush_after(time, path) for time in self.times(WRITES, path)[-1:]]
        return max([self.flush_after(self.times(CREATIONS, path)[0], path.parent), *content])

    def acknowledgement(self) -> int:
        """The last message, or else the end."""
        messages = [time for time, call in enumerate(self.calls) if call.arguments[:2] == "2<"]
        return max(messages, default=len(self.calls))


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_each_step_is_flushed_before_the_next(changes: Changes, kind: Kind) -> None:
    folder, change = changes.folder, kind(changes)
    log = folder.data / "catalog.sqlite-wal"
    before = folder.named_files()
    # The last to close the catalog flushes all of it, which would hide a missing flush.
    with closing(sqlite3.connect(folder.data / "catalog.sqlite")) as bystander:
        bystander.execute("PRAGMA user_version")
        trace = Trace(folder, *change.command)

    added = folder.named_files() - before
    assert added
    for name in added:
        path = folder.data / name
        announcement = trace.times(WRITES, log, holding=path.name.split("-")[0])[0]
        commit = trace.times(WRITES, log, holding=name)[0]
        assert trace.flush_after(announcement, log) < trace.times(CREATIONS, path)[0]
        assert trace.lasts_from(path) < commit
        assert trace.flush_after(commit, log) < trace.acknowledgement()


def test_a_new_folder_is_flushed_before_its_first_commit(folder: Folder) -> None:
    trace = Trace(folder, "mk", "first_dataset")
    catalog, draft, log = (folder.data / f"catalog.{it}" for it in ("sqlite", "new", "sqlite-wal"))
    renaming = trace.times(CREATIONS, catalog)[0]
    assert trace.flush_after(trace.times(WRITES, draft)[-1], draft) < renaming
    commit = trace.flush_after(trace.times(WRITES, log, holding="first_dataset")[0], log)
    for path in (folder.data, folder.data / "tables", folder.data / "objects", catalog, log):
        assert trace.flush_after(trace.times(CREATIONS, path)[0], path.parent) < commit


FAULTS = {"killed": "fsync:signal=KILL", "not_flushed": "fsync:error=EIO"}
if LONG:
    FAULTS["not_removed"] = "?unlink,unlinkat:error=EIO"


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "kind", KINDS if LONG else [Changes.overwrite], ids=lambda kind: kind.__name__
)
def test_a_fault_at_any_step_leaves_all_or_nothing(
    changes: Changes, kind: Kind, fault: str
) -> None:
    log = changes.folder.home / "trace"
    for step in itertools.count(1):
        change = kind(changes)
        options = [
            f"--trace={FAULTS[fault].split(':')[0]}",
            f"--inject={FAULTS[fault]}:when={step}",
        ]
        ended = changes.folder.under("strace", "-f", f"-o{log}", *options).run(*change.command)
        is_made = changes.settle(change, acknowledged=ended.code == 0)
        if ended.code not in (0, -signal.SIGKILL):
            ended.assert_failed("")
            assert not is_made or change.before == change.after, f"step {step}: {ended.messages}"
        if not re.search("INJECTED|SIGKILL", log.read_text()):
            break
    assert step > 1
