"""Folders that earlier versions wrote, those of later ones, and backups."""

import shutil
import subprocess
from pathlib import Path

import pytest

from changes import Changes, Summary
from folder import Folder
from server import serve

ARCHIVES = sorted(Path(__file__).with_name("folders").glob("format-*.tar.gz"))
PEOPLE = [["1", "Ada", "1815-12-10"], ["2", "Alan", "1912-06-23"]]
# The values that folders/contents.sql gives, as `bq` prints them.
TYPES = {
    "id": "-9223372036854775808",
    "flag": "true",
    "ratio": "0.1",
    "price": "12345678.91",
    "huge": "123456789012345678901234567890.00000000000000000000000000000000000001",
    "name": "Zoë",
    "raw": "AP8=",
    "day": "9999-12-31",
    "clock": "23:59:59.999999",
    "moment": "0001-01-01T00:00:00",
    "instant": "1969-12-31 23:59:59.500000",
    "span": "1-2 3 4:5:6",
    "period": "[2024-01-01, UNBOUNDED)",
    "document": '{"a":[1,null]}',
    "place": None,
    "tags": ["x", ""],
    "home": {"city": "Oslo", "floors": ["1", "2"]},
}


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_kept_folder_opens_whole(folder: Folder, archive: Path) -> None:
    folder.data.mkdir()
    subprocess.run(["tar", "--extract", "--file", archive], cwd=folder.data, check=True)

    nulls: dict[str, object] = dict.fromkeys(TYPES) | {"tags": []}
    rows = [TYPES, nulls | {"id": "2"}, nulls | {"id": "3", "place": "POINT(1 2)"}]
    assert folder.json("head", "kept.types") == rows
    assert folder.json("query", "SELECT * FROM kept.types ORDER BY id") == rows
    name = folder.json("show", "--schema", "kept.types")[5]
    assert (name["description"], name["maxLength"]) == ("Who", "20")
    assert folder.json("show", "kept")["description"] == "Kept for later versions"
    assert folder.json("show", "-j", "contents")["status"] == {"state": "DONE"}
    assert folder.ok("storage", "cat", "gs://kept/place.csv") == b"3,POINT(1 2)\n"
    assert folder.query(
        """SELECT table_name, partition_id, total_rows FROM kept.INFORMATION_SCHEMA.PARTITIONS
           WHERE partition_id IS NOT NULL ORDER BY 1, 2"""
    ) == [
        *(["daily", partition, "1"] for partition in ("20240101", "20240102", "__NULL__")),
        *(["ranges", partition, "1"] for partition in ("0", "10", "__UNPARTITIONED__")),
    ]

    # The transfer remembers what it has loaded, and the query calls the procedure.
    for schedule in ("inbox", "yearly"):
        folder.ok("schedule", "run", schedule)
    for table in ("loaded", "copied", "outside", "arrived"):
        assert folder.query(f"SELECT * FROM kept.{table} ORDER BY id") == PEOPLE
    assert folder.query("SELECT * FROM kept.daily ORDER BY n") == [
        ["2024-01-01", "1", "a", None],
        ["2024-01-02", "3", "c", None],
        [None, "4", "d", None],
        ["2024-01-03", "100", None, "7"],
    ]
    assert folder.query("SELECT * FROM kept.doubled") == [["216"]]
    folder.assert_tidy()


def test_the_current_format_has_a_kept_folder(changes: Changes) -> None:
    (version,) = changes.folder.catalog("PRAGMA user_version")
    assert f"format-{version}.tar.gz" in [archive.name for archive in ARCHIVES]


def test_a_newer_folder_is_refused_and_left_alone(changes: Changes) -> None:
    folder, change = changes.folder, changes.overwrite()
    folder.catalog("PRAGMA user_version = 99")

    def files() -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in folder.data.rglob("*") if path.is_file()}

    before = files()
    for command in (change.command, ["ls"], ["serve", "--port=0"]):
        folder.run(*command).assert_failed("format version 99.*Use a newer Loadbay")
    assert files() == before


def test_a_copy_of_an_unused_folder_is_a_backup(changes: Changes) -> None:
    folder = changes.folder
    # The server dies, which leaves its commits in the log alone.
    with serve(folder):
        change = changes.append()
        folder.ok(*change.command)
    backup = Folder(folder.home / "backup")
    shutil.copytree(folder.data, backup.data)
    shutil.rmtree(folder.data)
    assert Summary.read(backup) == change.after.summary()
    backup.assert_tidy()
