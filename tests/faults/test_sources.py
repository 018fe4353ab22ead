"""Sources that are damaged, or that change under a load."""

import gzip
import signal
import string
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import pytest

from changes import SCHEMA, Changes, as_csv, batch_of
from effort import effort
from folder import Ended, Folder, finish, require, wait_until

OVERWRITE = ("load", "--replace", "d.plain")


def damaged(content: bytes, random: Random) -> Iterator[bytes]:
    """With a few bytes changed, most often near the ends, where the structure is."""
    while True:
        copy = bytearray(content)
        at = int(random.betavariate(0.3, 0.3) * (len(copy) - 4))
        for index in range(at, at + random.randint(1, 4)):
            copy[index] ^= random.choice([0x80, 0xFF, random.randint(1, 255)])
        yield bytes(copy)


@pytest.mark.parametrize("name", ["rows.csv.gz", "rows.jsonl.gz"])
def test_broken_gzip_is_never_a_bad_row(changes: Changes, random: Random, name: str) -> None:
    folder = changes.folder
    folder.ok("extract", "d.plain", name)
    whole = gzip.compress(gzip.decompress((folder.home / name).read_bytes()))
    cuts = [5, len(whole) - 8, len(whole) - 1, *random.sample(range(2, len(whole)), effort(1, 40))]
    wrong_checksum = whole[:-8] + bytes(4) + whole[-4:]
    for content in [*(whole[:cut] for cut in cuts), wrong_checksum, whole + whole[:100]]:
        ended = folder.run(*OVERWRITE, "--max_bad_records=1000", folder.write(name, content))
        ended.assert_failed("gzip")
    changes.assert_unchanged()


@pytest.mark.parametrize("name", ["rows.parquet", "rows.avro"])
def test_a_truncated_binary_file(changes: Changes, name: str) -> None:
    folder = changes.folder
    folder.ok("extract", "d.plain", name)
    whole = (folder.home / name).read_bytes()
    for cut in (3, len(whole) // 2, len(whole) - 1):
        folder.run(*OVERWRITE, folder.write(name, whole[:cut])).assert_failed(name)
    changes.assert_unchanged()


@pytest.mark.parametrize("name", ["people.parquet", "people.avro", "people.orc"])
def test_a_damaged_binary_file_fails_in_order(changes: Changes, random: Random, name: str) -> None:
    """These have no checksums, so some damage makes another valid file."""
    folder = changes.folder.capped()
    sample = Path(__file__).parents[2] / "crates/load/samples" / name
    copies = damaged(sample.read_bytes(), random)
    failures = 0
    for _ in range(effort(8, 500)):
        ended = folder.run("load", "--replace", "d.people", folder.write(name, next(copies)))
        if ended.code != 0:
            ended.assert_failed("")
            failures += 1
    assert failures
    changes.assert_unchanged()


def test_a_damaged_file_of_a_table_harms_no_other(changes: Changes, random: Random) -> None:
    folder = changes.folder.capped()
    before = folder.named_files()
    folder.ok("load", "d.harmed", folder.write("rows.csv", as_csv(batch_of(1, 300))), SCHEMA)
    (path,) = (folder.data / name for name in folder.named_files() - before)
    whole = path.read_bytes()
    readers = [["query", "--format=csv", "SELECT * FROM d.harmed"], ["head", "d.harmed"]]
    copies = damaged(whole, random)
    for _ in range(effort(3, 200)):
        path.write_bytes(next(copies))
        for reader in readers:
            if (ended := folder.run(*reader)).code != 0:
                ended.assert_failed("")
    path.write_bytes(whole[: len(whole) // 2])
    for command in [*readers, ["query", "DELETE d.harmed WHERE n = 1"]]:
        folder.run(*command).assert_failed("Corrupt footer")
    folder.ok("rm", "-f", "d.harmed")
    changes.assert_unchanged()


@pytest.mark.parametrize("columns", ["text", "[text] AS texts"], ids=["flat", "nested"])
def test_a_changed_bit_among_a_tables_values_is_noticed(
    changes: Changes, random: Random, columns: str
) -> None:
    folder = changes.folder
    before = folder.named_files()
    # Too short and too varied to be compressed.
    texts = ["".join(random.sample(string.ascii_letters, 12)) for _ in range(3)]
    folder.ok("query", f"CREATE TABLE d.harmed AS SELECT {columns} FROM UNNEST({texts}) text")
    (path,) = (folder.data / name for name in folder.named_files() - before)
    content = bytearray(path.read_bytes())
    content[content.index(texts[1].encode()) + random.randrange(12)] ^= 1
    path.write_bytes(content)
    for command in [["query", "SELECT * FROM d.harmed"], ["extract", "d.harmed", "out.json"]]:
        folder.run(*command).assert_failed("checksum")


def load_with_pause(folder: Folder, source: Path, meanwhile: Callable[[Path], None]) -> Ended:
    """Stops the load after its second read of the source."""
    require("strace", "true")
    log = folder.home / "trace"
    log.touch()
    options = ["--trace=read", f"--trace-path={source}", "--inject=read:signal=STOP:when=2"]
    process = folder.under("strace", "-f", "-D", f"-o{log}", *options).start(
        *OVERWRITE, source.name
    )
    wait_until(process, lambda: "stopped by SIGSTOP" in log.read_text())
    meanwhile(source)
    # Each thread is stopped at its own second read.
    while process.poll() is None:
        process.send_signal(signal.SIGCONT)
        time.sleep(0.01)
    return finish(process)


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet", "rows.avro"])
@pytest.mark.parametrize("way", ["in_place", "by_renaming"])
def test_a_source_that_is_replaced_in_mid_load(changes: Changes, name: str, way: str) -> None:
    folder, source = changes.folder, changes.folder.home / name
    new = folder.home / f"new-{name}"
    folder.ok("extract", "d.plain", name)
    folder.ok("query", "CREATE TABLE d.new AS SELECT 1 AS batch, n, 'batch 1' AS text FROM d.plain")
    folder.ok("extract", "d.new", new.name)

    def replace(source: Path) -> None:
        if way == "by_renaming":
            new.rename(source)
        else:
            source.write_bytes(new.read_bytes())

    ended = load_with_pause(folder, source, replace)
    # A file that is open can still be read to its end under no name.
    if way == "in_place" or ended.code != 0:
        ended.assert_failed("changed while it was being read")
    changes.assert_unchanged()
