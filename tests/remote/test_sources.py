"""Sources in other stores. S3 is a real server; Azure and the web are played on loopback."""

import gzip
import json
import shutil
import subprocess
from base64 import b64encode
from collections.abc import Iterator

import pytest

from command import Loadbay, free_ports, listening
from relay import Relay, Reply, Request, relay_to

STAFF = b"id,name\n1,Ada\n2,Grace\n"
KEYS = {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "secret-of-the-reader"}
OBJECTS = {"in/a b.csv": STAFF, "in/2024/b.csv": gzip.compress(b"name;id\nJoan;3\n"), "in/c": b"x"}


@pytest.fixture(scope="module")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    weed = shutil.which("weed")
    if not weed:
        pytest.skip("SeaweedFS is not installed: put `weed` on the PATH")
    folder = tmp_path_factory.mktemp("s3")
    access, secret = KEYS.values()
    keys = [{"accessKey": access, "secretKey": secret}]
    identity = {
        "name": "reader",
        "credentials": keys,
        "actions": ["Admin", "Read", "List", "Write"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{it}.port{kind}" for it in ["s3", "master", "volume", "filer"] for kind in ["", ".grpc"]
    ]
    ports = free_ports(len(names))
    command = [
        *[weed, "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"],
        *["-dir=.", "-master.volumeSizeLimitMB=8", "-master.peers=none"],
        *["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"],
        *["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"],
        *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
    ]
    with listening(command, ports[0], folder) as origin:
        curl = [
            "curl",
            "-sSf",
            "--noproxy",
            "*",
            "--retry",
            "5",
            "-X",
            "PUT",
            "--data-binary",
            "@-",
        ]
        curl += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{access}:{secret}"]
        curl += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        for key, content in {"": b"", **OBJECTS}.items():
            url = f"{origin}/staff/{key.replace(' ', '%20')}"
            subprocess.run([*curl, url], input=content, check=True)
        yield origin


def test_s3_serves_load_check_and_clean(local: Loadbay, remote: Loadbay, s3: str) -> None:
    for loadbay in [local, remote]:
        loadbay.using(AWS_ENDPOINT_URL=s3, **KEYS).ok("load", "d.t", "s3://staff/in/*.csv")
        assert sorted(loadbay.column("d.t", "name")) == ["Ada", "Grace", "Joan"]
    reader = local.using(AWS_ENDPOINT_URL=s3, **KEYS)
    reader.ok("check", "s3://staff/in/a b.csv")
    assert reader.run("clean", "s3://staff/in/a b.csv", "-o", "-").stdout == STAFF.decode()
    assert "Not found: URI s3://staff/no" in reader.fails("check", "s3://staff/no")


def test_s3_without_keys_asks_no_metadata_server(local: Loadbay, s3: str) -> None:
    said = local.using(AWS_ENDPOINT_URL=s3).fails("check", "s3://staff/in/c")
    assert "403" in said and "AWS_ACCESS_KEY_ID" in said


def test_azure_is_read_without_a_metadata_server_and_hides_its_signature(local: Loadbay) -> None:
    headers = {"ETag": '"1"', "Last-Modified": "Wed, 15 Jan 2020 00:00:00 GMT"}
    with relay_to() as store:
        store.answer = lambda it: Reply(200 if it.path == "/staff/a.csv" else 403, STAFF, headers)
        azure = local.using(AZURE_STORAGE_ACCOUNT_NAME="hr", AZURE_STORAGE_ENDPOINT=store.origin)
        azure.ok("load", "d.t", "az://staff/a.csv")
        signed = azure.using(AZURE_STORAGE_SAS_KEY="sv=1&sig=secret%2Bsignature")
        assert "secret" not in signed.fails("-v", "check", "az://staff/b.csv")
    assert store.requests[-1].query["sig"] == "secret+signature"
    assert local.column("d.t", "name") == ["Ada", "Grace"]


def test_a_password_goes_only_to_its_own_host(local: Loadbay) -> None:
    with relay_to() as site, relay_to() as other:
        site.answer = lambda _: Reply(302, headers={"Location": f"{other.origin}/staff.csv"})
        other.answer = lambda _: Reply(200, STAFF)
        assert "secret" not in local.ok(
            "-v", "load", "d.t", site.origin.replace("//", "//me:secret%40@")
        )
    assert site.requests[0].headers["authorization"] == f"Basic {b64encode(b'me:secret@').decode()}"
    assert "authorization" not in other.requests[0].headers


def test_a_header_goes_only_to_the_api(
    remote: Loadbay, relay: Relay, server: str, bucket: str
) -> None:
    remote.ok("storage", "cp", "-", f"{bucket}/t.csv", stdin="1")
    with relay_to(server) as store:
        remote.ok(
            "load", f"--storage_api={store.origin}", "--header=X-Key: k", "d.t", f"{bucket}/t.csv"
        )
    assert relay.requests[-1].headers["x-key"] == "k"
    assert {request.headers.get("x-key") for request in store.requests} == {None}


def test_a_web_address_is_followed_and_resumed_and_its_query_hidden(local: Loadbay) -> None:
    def answer(request: Request) -> Reply:
        if request.path == "/moved.csv":
            return Reply(302, headers={"Location": "/staff.csv?sig=secret"})
        if request.path == "/leaves.csv":
            return Reply(302, headers={"Location": "http://elsewhere.invalid/staff.csv"})
        if request.headers.get("range") == "bytes=10-21":
            return Reply(206, STAFF[10:], {"Content-Range": "bytes 10-21/22"})
        return Reply(200, STAFF, {"ETag": '"1"'} if request.query else {}, cut_at=10)

    with relay_to() as site:
        site.answer = answer
        url, reader = f"{site.origin}/moved.csv?a=1,2&sig=secret", local.using("-v")
        assert "secret" not in reader.ok("load", "d.t", url)
        checked = reader.run("check", url)
        assert checked.returncode == 0 and "secret" not in checked.stdout + checked.stderr
        assert "Lost the connection" in reader.fails("load", "d.t", f"{site.origin}/staff.csv")
        assert "clear text" in reader.fails("check", f"{site.origin}/leaves.csv")
    assert local.column("d.t", "name") == ["Ada", "Grace"]
