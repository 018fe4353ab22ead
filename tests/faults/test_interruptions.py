"""Ctrl-C, and a pipe or a connection that closes."""

import re
import signal
import socket
import sys
import time
from random import Random

import pytest

from changes import OBJECT, SCHEMA, Changes, as_csv, batch_of
from effort import effort
from folder import PATIENCE_SECONDS, Ended, Folder, finish, wait_until
from server import PROJECT, serve

# More than a pipe holds, so that writing it shows that the command is reading.
MANY_ROWS = as_csv(batch_of(1, 20_000))


def assert_interrupted(ended: Ended, outcome: str, number: int = signal.SIGINT) -> None:
    """Work that is slow to stop is ended with a message that holds whatever it had come to."""
    assert ended.code == -number, ended.messages
    assert re.search(f"error: Interrupted.*({outcome}|whole or not at all)", ended.messages)


@pytest.mark.parametrize(
    "command",
    [
        ["load", "--replace", "d.plain", "-", SCHEMA],
        ["load", "--replace", "--rejects=kept", "d.plain", "-", SCHEMA],
        ["storage", "cp", "-", OBJECT],
        ["clean", "-", "-o", "kept"],
    ],
    ids=["load", "rejects", "cp", "clean"],
)
def test_ctrl_c_in_a_pipeline_keeps_none_of_the_input(changes: Changes, command: list[str]) -> None:
    folder = changes.folder
    folder.write("kept", b"old")
    process = folder.start(*command)
    assert process.stdin
    process.stdin.write(MANY_ROWS)
    # The same key ends the program that writes to the pipe.
    process.send_signal(signal.SIGINT)
    assert_interrupted(finish(process), "unchanged|Copied 0|No file")
    assert (folder.home / "kept").read_bytes() == b"old"
    assert {path.name for path in folder.home.iterdir()} == {"data", "kept"}
    changes.assert_unchanged()


@pytest.mark.parametrize(("name", "number"), [("stdout", 1), ("stderr", 2), ("fd/3", 3)])
def test_a_stream_that_goes_to_a_file_adds_to_it(folder: Folder, name: str, number: int) -> None:
    folder.ok("query", "CREATE SCHEMA d; CREATE TABLE d.t AS SELECT 7 AS n")
    folder.write("log", b"old\n")
    script = f'{{ "$@"; echo later >&{number}; }} {number}>> log'
    folder.under("sh", "-c", script, "sh").ok("--quiet", "extract", "d.t", f"/dev/{name}")
    assert (folder.home / "log").read_text() == "old\nn\n7\nlater\n"


def test_ctrl_c_in_a_transaction(changes: Changes) -> None:
    folder = changes.folder
    sql = "BEGIN TRANSACTION; UPDATE d.plain SET n = 0 WHERE TRUE; LOOP SELECT 1; END LOOP"
    process = folder.start("query", sql)
    wait_until(process, lambda: folder.catalog("SELECT 1 FROM job WHERE parent NOT NULL")[2:])
    process.send_signal(signal.SIGINT)
    assert_interrupted(finish(process), "committed statements stay done")
    changes.assert_unchanged()


@pytest.mark.parametrize(
    "output",
    [["-o", "out.parquet"], ["-o", "out.csv", "--max_size=100KB"]],
    ids=["parquet", "parts"],
)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
def test_a_signal_leaves_none_of_the_files_of_clean(
    folder: Folder, output: list[str], number: signal.Signals
) -> None:
    process = folder.start("clean", "--all_strings", "-", *output)
    assert process.stdin
    while not any(folder.home.glob(".loadbay-*")):
        process.stdin.write(MANY_ROWS)
    process.send_signal(number)
    if number == signal.SIGTERM:
        # The pipe stays open, so the command may be waiting for it.
        process.wait(PATIENCE_SECONDS)
    assert_interrupted(finish(process), "No file", number)
    assert list(folder.home.iterdir()) == []


def test_a_query_that_never_pauses_can_be_cancelled(folder: Folder) -> None:
    numbers = "UNNEST(GENERATE_ARRAY(1, 1000000))"
    sql = f"SELECT COUNT(*) FROM {numbers} a, {numbers} b WHERE a + b = 7"
    job = {"configuration": {"query": {"query": sql, "useLegacySql": False}, "jobTimeoutMs": 1000}}
    with serve(folder) as server:
        path = f"/jobs/{server.call('/jobs', job)['jobReference']['jobId']}"
        wait_until(server.process, lambda: server.call(path)["status"]["state"] == "DONE")
        assert "timed out" in server.call(path)["status"]["errorResult"]["message"]


def test_ctrl_c_at_any_moment_tells_the_truth(changes: Changes, random: Random) -> None:
    for _ in range(effort(6, 200)):
        change = changes.overwrite()
        process = changes.folder.start(*change.command)
        time.sleep(random.uniform(0, 0.3) * random.random() ** 2)
        process.send_signal(signal.SIGINT)
        ended = finish(process)
        assert ended.code in (0, -signal.SIGINT)
        if "is unchanged" in ended.messages:
            changes.assert_unchanged()
        else:
            changes.settle(change, acknowledged=ended.code == 0 or "committed" in ended.messages)


@pytest.mark.parametrize(
    "command",
    [
        ["query", "--format=csv", "SELECT a.n FROM d.plain a, d.plain b, d.plain c"],
        ["head", "--format=json", "d.plain"],
        ["extract", "d.plain", "-"],
        ["storage", "cat", OBJECT],
        ["ls", "-j"],
    ],
    ids=lambda command: command[0],
)
def test_a_reader_that_leaves_ends_the_command_quietly(
    changes: Changes, command: list[str]
) -> None:
    closed = "import os, sys; r, w = os.pipe(); os.dup2(w, 1); os.execv(sys.argv[1], sys.argv[1:])"
    ended = changes.folder.under(sys.executable, "-c", closed).run(*command)
    assert (ended.code, ended.messages) == (0, "")
    changes.assert_unchanged()


def test_a_load_is_made_though_nobody_reads_its_messages(changes: Changes) -> None:
    change = changes.overwrite()
    with changes.folder.start("--format=json", *change.command) as process:
        assert process.stdout and process.stderr
        process.stdout.close()
        process.stderr.close()
    assert process.returncode == 0
    changes.settle(change, acknowledged=True)


def test_an_upload_that_breaks_off_changes_nothing(changes: Changes) -> None:
    destination = '{"projectId": "local", "datasetId": "d", "tableId": "plain"}'
    job = f'{{"configuration": {{"load": {{"destinationTable": {destination}}}}}}}'
    uploads = {
        "/upload/storage/v1/b/box/o?uploadType=media&name=rows.csv": "",
        f"/upload{PROJECT}/jobs?uploadType=multipart": f"--cut\r\n\r\n{job}\r\n--cut\r\n\r\n",
    }
    with serve(changes.folder) as server:
        host, port = server.address.split(":")
        for path, start in uploads.items():
            with socket.create_connection((host, int(port))) as connection:
                head = (
                    f"POST {path} HTTP/1.1\r\nHost: {server.address}\r\nContent-Length: 9000000\r\n"
                    f"Content-Type: multipart/related; boundary=cut\r\n\r\n{start}"
                )
                connection.sendall(head.encode() + MANY_ROWS)
                wait_until(server.process, lambda: changes.folder.catalog("SELECT 1 FROM work"))
            wait_until(server.process, lambda: not changes.folder.catalog("SELECT 1 FROM work"))
    changes.assert_unchanged()
