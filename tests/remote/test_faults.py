"""Loads over a network that fails."""

import json
import random
import re
import signal
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from subprocess import CompletedProcess

import pytest

from command import Loadbay
from relay import Relay, Reply, Request, refusal, reply_json

APPENDS = 200
SECRETS = {
    "LOADBAY_CLIENT_ID": "an-app",
    "LOADBAY_CLIENT_SECRET": "secret-of-the-client",
    "LOADBAY_REFRESH_TOKEN": "secret-refresh-token",
}
FAULTS = ["drop before", "drop after", "cut", "429", "500", "503", "500 after"]


class Weather:
    """Spoils one request in five, and lets a token serve three. Its errors quote the request."""

    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self.random = random.Random(1)
        self.uses: Counter[str] = Counter()
        self.seen: Counter[str] = Counter()
        self.rate = 0.2

    def __call__(self, request: Request) -> Reply | None:
        fault = self.random.choice(FAULTS) if self.random.random() < self.rate else ""
        self.seen[fault] += 1
        if fault == "drop before":
            return None
        reply = None if fault.isdigit() else self.serve(request)
        if fault[:3].isdigit():
            return refusal(
                int(fault[:3]), "", f"{request.target} {request.headers} {request.body[:200]!r}"
            )
        if reply and fault == "cut":
            reply.cut_at = len(reply.body) // 2
        return None if fault == "drop after" else reply

    def serve(self, request: Request) -> Reply:
        if request.path == "/token":
            return reply_json({"access_token": f"secret-{uuid.uuid4()}", "expires_in": 3600})
        token = request.headers["authorization"]
        self.uses[token] += 1
        if self.uses[token] > 3:
            self.seen["expiry"] += 1
            return refusal(401, "authError", f"{token} has expired")
        return self.relay.forward(request)


def test_no_append_is_lost_or_doubled(remote: Loadbay, relay: Relay, bucket: str) -> None:
    remote.ok("load", "d.t", "-", "n:INTEGER", stdin="")
    (remote.home / "in").mkdir()
    for number in range(APPENDS):
        remote.write(f"in/{number}.csv", f"{number}\n")
    remote.ok("storage", "cp", "-r", "in", f"{bucket}/")
    relay.answer = weather = Weather(relay)
    flags = ["-v", f"--token_uri={relay.origin}/token", "--header=X-Key: secret-of-a-gateway"]
    stormy = remote.using(*flags, **SECRETS)

    def append(number: int, *flags: str) -> CompletedProcess[str]:
        file = f"in/{number}.csv"
        ways = [[file], [f"{bucket}/{file}"], [file, f"--staging_bucket={bucket}"]]
        return stormy.run("load", "d.t", *ways[number % 3], *flags)

    # Every fourth may not try again, so that some end without knowing what became of their job.
    with ThreadPoolExecutor(50) as pool:
        runs = list(pool.map(lambda n: append(n, f"--retries={3 if n % 4 else 0}"), range(APPENDS)))
    weather.rate = 0
    present = Counter(map(int, stormy.column("d.t", "n")))
    assert set(weather.seen) >= {*FAULTS, "expiry"}
    assert sum(run.returncode == 0 for run in runs) > APPENDS / 2

    sessions = {it.query["upload_id"] for it in relay.requests if "upload_id" in it.query}
    for number, run in enumerate(runs):
        assert not any(secret in run.stdout + run.stderr for secret in ["secret-", *sessions])
        if run.returncode == 0:
            assert present[number] == 1, run.stderr
            continue
        # A failure either loaded nothing, or says how to run the command again.
        advice = re.findall(r"--job_id=\w+", run.stderr)
        assert run.returncode == 1 and present[number] <= len(advice) <= 1, run.stderr
        assert append(number, *advice).returncode == 0
    assert sorted(map(int, stormy.column("d.t", "n"))) == list(range(APPENDS))


def test_a_rerun_with_its_id_repeats_nothing(remote: Loadbay, relay: Relay) -> None:
    load = ["load", "--location=EU", "--job_id=daily", "d.t", remote.write("t.csv", "1"), "n"]
    remote.ok(*load)
    assert "started earlier" in remote.ok(*load)
    assert "does other work" in remote.fails(*load, "--replace")
    assert (remote.column("d.t", "n"), len(relay.jobs())) == (["1"], 1)


def test_an_id_does_not_vouch_for_other_objects(remote: Loadbay, bucket: str) -> None:
    for name in "ab":
        remote.ok("storage", "cp", "-", f"{bucket}/{name}", stdin="1")
    remote.ok("load", "--job_id=daily", "d.t", f"{bucket}/a", "n:INTEGER")
    for source in [f"{bucket}/b", remote.write("t.csv", "2")]:
        assert "does other work" in remote.fails("load", "--job_id=daily", "d.t", source)


def test_a_rerun_removes_files_whose_job_never_came(
    remote: Loadbay, relay: Relay, bucket: str
) -> None:
    relay.answer = lambda it: None if it.path.endswith("/jobs") else relay.forward(it)
    load = ["load", f"--staging_bucket={bucket}", "d.t", remote.write("t.csv", "1"), "n"]
    said = remote.fails(*load, "--retries=0")
    assert "files stay" in said
    relay.answer = relay.forward
    remote.ok(*load, *re.findall(r"--job_id=\w+", said))
    assert remote.column("d.t", "n") == ["1"]
    assert remote.run("storage", "ls", "-r", bucket).stdout == ""


def test_a_job_that_fails_by_the_servers_fault_runs_under_the_next_id(
    remote: Loadbay, relay: Relay, bucket: str
) -> None:
    failed: dict[str, object] = {}

    def fail_first(request: Request) -> Reply:
        if request.path.endswith("/jobs") and not failed:
            error = {"reason": "backendError", "message": "Error encountered during execution"}
            failed.update(json.loads(request.body), status={"state": "DONE", "errorResult": error})
            return reply_json(failed)
        is_known = failed and request.path.endswith("/jobs/daily")
        return reply_json(failed) if is_known else relay.forward(request)

    remote.ok("storage", "cp", "-", f"{bucket}/t.csv", stdin="1")
    relay.answer = fail_first
    load = ["load", "--job_id=daily", "d.t", f"{bucket}/t.csv", "n:INTEGER"]
    assert remote.json(*load)["jobReference"]["jobId"] == "daily_retry1"
    remote.ok(*load, "--retries=0")
    assert remote.column("d.t", "n") == ["1"]


def test_transfers_go_on_where_they_broke_off(remote: Loadbay, relay: Relay, bucket: str) -> None:
    content, broken = random.Random(1).randbytes(4 << 20), set()

    def break_once(request: Request) -> Reply | None:
        span = request.headers.get("content-range", "")
        if span.startswith("bytes 1048576-") and "up" not in broken:
            broken.add("up")
            request.headers["content-range"] = "bytes 1048576-1310719/*"
            request.body = request.body[: 256 << 10]
            relay.forward(request)
            return None
        reply = relay.forward(request)
        if "alt" in request.query and "down" not in broken:
            broken.add("down")
            reply.cut_at = 1 << 20
        return reply

    relay.answer = break_once
    remote.ok("storage", "cp", remote.write("up", content), f"{bucket}/o")
    remote.ok("storage", "cp", f"{bucket}/o", "down")
    assert (remote.home / "down").read_bytes() == content
    assert sum(len(it.body) for it in relay.requests if it.method == "PUT") == len(content)
    assert relay.requests[-1].headers["range"] == "bytes=1048576-4194303"


def test_a_lost_upload_starts_again(remote: Loadbay, relay: Relay) -> None:
    replies = iter([refusal(503, "backendError", "Restarting"), refusal(404, "notFound", "Gone")])
    relay.answer = lambda it: it.method == "PUT" and next(replies, None) or relay.forward(it)
    remote.ok("load", "d.t", "-", "n", stdin="1")
    assert (remote.column("d.t", "n"), len(relay.jobs())) == (["1"], 2)


def test_a_busy_server_is_left_alone_for_a_second(remote: Loadbay, relay: Relay) -> None:
    remote.ok("mk", "d")
    replies = iter([refusal(503, "backendError", "Busy")])
    relay.answer = lambda it: next(replies, None) or relay.forward(it)
    said = remote.ok("mk", "d")
    assert re.search(r"retry 1 of 3 in (1\.\d|2\.0) s", said) and "may have existed" in said


def test_a_damaged_download_is_refused(remote: Loadbay, relay: Relay, bucket: str) -> None:
    remote.ok("storage", "cp", "-", f"{bucket}/o", stdin="1,a\n")
    relay.answer = lambda it: Reply(200, b"2,a\n") if "alt" in it.query else relay.forward(it)
    assert "checksum" in remote.fails("load", "d.t", f"{bucket}/o")


def test_ctrl_c_says_what_is_still_running(remote: Loadbay, relay: Relay, bucket: str) -> None:
    polled = threading.Event()

    def never_done(request: Request) -> Reply:
        reply = relay.forward(request)
        if "/jobs" not in request.path or reply.status != 200:
            return reply
        if request.method == "GET":
            polled.set()
        return reply_json(json.loads(reply.body) | {"status": {"state": "RUNNING"}})

    relay.answer = never_done
    load = ["load", f"--staging_bucket={bucket}", "d.t", remote.write("t.csv", "1"), "n"]
    with remote.start(*load) as process:
        polled.wait()
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 1 and "may still be running" in said and "files stay" in said
    assert [path.name for path in remote.home.iterdir()] == ["t.csv"]

    relay.answer = relay.forward
    remote.ok(*load, *re.findall(r"--job_id=\w+", said))
    assert remote.column("d.t", "n") == ["1"]
    assert remote.run("storage", "ls", "-r", bucket).stdout == ""


def test_a_silent_server_times_out(remote: Loadbay, relay: Relay) -> None:
    released = threading.Event()

    def hold(_: Request) -> None:
        released.wait()

    relay.answer = hold
    assert "did not answer" in remote.fails("ls", "--timeout=1", "--retries=0")
    released.set()


@pytest.mark.parametrize(
    ("status", "reason", "message", "advice"),
    [
        (403, "accessDenied", "Permission bigquery.tables.updateData denied", "dataEditor"),
        (403, "accessDenied", "User does not have bigquery.jobs.create permission", "jobUser"),
        (403, "accessDenied", "User does not have permission to query table p:d.t", "dataViewer"),
        (403, "forbidden", "a@b does not have storage.objects.get access", "storage.objectViewer"),
        (403, "quotaExceeded", "Quota exceeded: Your table exceeded quota", "Quotas"),
        (404, "notFound", "Not found: Dataset p:d was not found in location US", "--location"),
        (401, "required", "Login Required", "loadbay login"),
    ],
)
def test_a_lasting_refusal_says_what_to_do(
    remote: Loadbay, relay: Relay, status: int, reason: str, message: str, advice: str
) -> None:
    relay.answer = lambda _: refusal(status, reason, message)
    assert advice in remote.fails("query", "SELECT 1")
    assert len(relay.requests) == 1


def test_what_is_missing_is_named(remote: Loadbay, bucket: str) -> None:
    remote.ok("storage", "cp", "-", f"{bucket}/In/Staff.csv", stdin="1")
    for name in ["in/staff.CSV", "in/s*.csv"]:
        said = remote.fails("load", "d.t", f"{bucket}/{name}")
        assert f"did you mean {bucket}/In/Staff.csv?" in said
    remote.ok("mk", "--location=EU", "d")
    assert "It is in EU" in remote.fails("load", "--location=US", "d.t", f"{bucket}/In/Staff.csv")
