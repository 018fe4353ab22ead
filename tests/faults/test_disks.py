"""A disk that is full, and a folder that cannot be written."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from changes import KINDS, Changes, Kind, Summary, batch_of
from effort import LONG, effort
from folder import Folder, require
from server import Refused, serve

PAGE = 4096
SOME_KINDS = KINDS if LONG else [Changes.overwrite, Changes.update, Changes.upload]
NO_ROOM = "No space left|disk is full"


@dataclass(frozen=True)
class Disk:
    """A small file system over a data folder, which only the commands of `folder` see."""

    folder: Folder
    # The way in from outside.
    path: Path

    def leave_free(self, pages: int) -> None:
        with (self.path / "ballast").open("wb") as ballast:
            room = shutil.disk_usage(self.path).free - pages * PAGE
            if room > 0:
                os.posix_fallocate(ballast.fileno(), 0, room)

    def make_room(self) -> None:
        (self.path / "ballast").unlink()

    def copy_out(self) -> None:
        shutil.rmtree(self.folder.data / "tables")
        shutil.rmtree(self.folder.data / "objects")
        for log in self.folder.data.glob("catalog.*"):
            log.unlink()
        shutil.copytree(self.path, self.folder.data, dirs_exist_ok=True)

    def copy_in(self) -> None:
        for entry in self.path.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(self.folder.data, self.path, dirs_exist_ok=True)


@pytest.fixture
def disk(changes: Changes) -> Iterator[Disk]:
    data = changes.folder.data
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    script = 'mount -t tmpfs -o size=32m disk "$0"'
    require(*mount, script, str(data))
    with subprocess.Popen(
        [*mount, f"{script} && echo && read end", data],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as keeper:
        assert keeper.stdout and keeper.stdout.readline()
        enter = ["nsenter", f"--target={keeper.pid}", "--user", "--mount", "--preserve-credentials"]
        inside = changes.folder.under(*enter, f"--wd={changes.folder.home}")
        yield Disk(inside, Path(f"/proc/{keeper.pid}/root{data}"))


@pytest.mark.parametrize("kind", SOME_KINDS, ids=lambda kind: kind.__name__)
def test_a_disk_that_fills_at_any_step(changes: Changes, disk: Disk, kind: Kind) -> None:
    for pages in range(0, 1000, effort(13, 3)):
        change = kind(changes)
        disk.copy_in()
        disk.leave_free(pages)
        ended = disk.folder.run(*change.command)
        disk.make_room()
        disk.copy_out()
        is_made = changes.settle(change, acknowledged=ended.code == 0)
        if ended.code == 0:
            assert pages > 0
            return
        ended.assert_failed(NO_ROOM)
        assert not is_made or change.before == change.after
    pytest.fail("It never found room")


def test_a_server_outlives_a_full_disk(changes: Changes, disk: Disk) -> None:
    disk.copy_in()
    rows = 1000
    with serve(disk.folder) as server:
        for pages in range(0, 40, effort(8, 1)):
            disk.leave_free(pages)
            with pytest.raises(Refused, match=NO_ROOM):
                server.upload("large", bytes(1 << 20))
            with suppress(Refused):
                server.load("plain", batch_of(1, 100))
                rows += 100
            disk.make_room()
            assert server.query("SELECT COUNT(*) FROM d.plain") == [[str(rows)]]
        server.load("plain", batch_of(2, 100))
        assert {job["state"] for job in server.call("/jobs")["jobs"]} == {"DONE"}
    disk.copy_out()
    assert changes.folder.query("SELECT COUNT(*) FROM d.plain") == [[str(rows + 100)]]
    changes.folder.assert_tidy()


def test_output_to_a_full_disk(changes: Changes) -> None:
    full = changes.folder.under("sh", "-c", 'exec "$@" > /dev/full', "sh")
    for command in (
        ["query", "SELECT 1"],
        ["query", "--format=csv", "SELECT * FROM d.plain"],
        ["extract", "d.plain", "-"],
        ["storage", "cat", "gs://box/rows.csv"],
    ):
        full.run(*command).assert_failed(NO_ROOM)


@pytest.mark.parametrize("part", ["**/*", "tables", "objects", "locks", "catalog.sqlite"])
def test_a_read_only_folder(changes: Changes, part: str) -> None:
    folder = changes.folder
    if os.geteuid() == 0:
        heed_permissions = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        require(*heed_permissions, "true")
        folder = folder.under(*heed_permissions)
    change = changes.upload() if part == "objects" else changes.overwrite()
    paths = [*folder.data.glob(part), *([folder.data] if "*" in part else [])]
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    ended = folder.run(*change.command)
    for path, mode in modes.items():
        path.chmod(mode)

    ended.assert_failed("Permission denied|needs to write to the folder")
    assert Summary.read(folder) == change.before.summary()
    folder.ok(*change.command)
    changes.settle(change, acknowledged=True)
