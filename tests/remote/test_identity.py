"""Which credentials go where. Google's hosts are played by a proxy on loopback."""

import base64
import hashlib
import json
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from command import Loadbay
from loadbay import serve
from relay import Relay, Reply, Request, relay_to, reply_json

USER = {"client_id": "app", "client_secret": "its secret", "refresh_token": "a-long-refresh-token"}
KEY = rsa.generate_private_key(65537, 2048)
PEM = KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
).decode()
GCLOUD_FILE = ".config/gcloud/application_default_credentials.json"


def write_certificate(path: Path) -> None:
    name, start = x509.Name.from_rfc4514_string("CN=proxy"), datetime.now(UTC) - timedelta(1)
    hosts = ["localhost", *(f"{it}.googleapis.com" for it in ["bigquery", "storage", "oauth2"])]
    hosts.append("bigquerydatatransfer.googleapis.com")
    certificate = (
        x509.CertificateBuilder(name, name, KEY.public_key(), 1, start, start + timedelta(2))
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), critical=False)
        .sign(KEY, hashes.SHA256())
    )
    path.write_text(certificate.public_bytes(serialization.Encoding.PEM).decode() + PEM)


@pytest.fixture
def proxied(local: Loadbay, relay: Relay) -> Loadbay:
    """Shown first, with a name on this machine, to send HTTPS through the proxy."""
    write_certificate(local.home / "proxy.pem")
    relay.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    relay.tls.load_cert_chain(local.home / "proxy.pem")
    untrusting = local.using(f"--proxy={relay.origin}")
    api = f"--api=https://localhost:{relay.server_port}"
    said = untrusting.fails(api, "ls")
    assert "--cacert" in said and "retry" not in said
    proxied = untrusting.using("--cacert=proxy.pem")
    proxied.ok(api, "ls")
    assert relay.requests.pop()
    return proxied


def store_gcloud_user(loadbay: Loadbay) -> None:
    (loadbay.home / GCLOUD_FILE).parent.mkdir(parents=True)
    file = {"type": "authorized_user", "quota_project_id": "payer", **USER}
    loadbay.write(GCLOUD_FILE, json.dumps(file))


def test_google_gets_gclouds_credentials(proxied: Loadbay, relay: Relay, bucket: str) -> None:
    google = proxied.using("--api=google")
    assert "No Google credentials" in google.fails("ls")
    store_gcloud_user(google)
    relay.requests.clear()
    google.ok("load", f"--staging_bucket={bucket}", "d.t", "-", "n", stdin="1")
    exchange, *calls = relay.requests
    assert exchange.headers["host"] == "oauth2.googleapis.com"
    assert dict(parse_qsl(exchange.body.decode())) == {"grant_type": "refresh_token", **USER}
    for call in calls:
        service = "bigquery" if "/bigquery/" in call.path else "storage"
        assert call.headers["host"] == f"{service}.googleapis.com"
        assert call.headers["authorization"] == "Bearer unchecked"
        assert call.headers["x-goog-user-project"] == "payer"


def test_google_gets_a_transfer_in_its_own_words(
    proxied: Loadbay, relay: Relay, bucket: str
) -> None:
    google = proxied.using("--api=google", LOADBAY_ACCESS_TOKEN="given")
    google.ok("mk", "d")
    google.ok("mk", "d.t", "n:INT64")
    add = ["schedule", "add", "s", "--every=day 03:00", f"--from={bucket}/*.jsonl", "--to=d.t"]
    assert "Repair" in google.fails(*add, "--repair", code=2)
    google.ok(*add, "--max_bad_records=2")
    assert relay.requests[-1].headers["host"] == "bigquerydatatransfer.googleapis.com"
    assert json.loads(relay.requests[-1].body)["params"] == {
        "data_path_template": f"{bucket}/*.jsonl",
        "destination_table_name_template": "t",
        "write_disposition": "APPEND",
        "file_format": "JSON",
        "max_bad_records": "2",
    }
    google.ok("schedule", "run", "s")


def test_a_local_load_reads_cloud_storage(
    proxied: Loadbay, remote: Loadbay, local: Loadbay, bucket: str
) -> None:
    remote.ok("storage", "cp", "-", f"{bucket}/t.csv", stdin="n\n1\n")
    proxied.ok("--storage_api=google", "load", "d.t", f"{bucket}/*.csv")
    assert local.column("d.t", "n") == ["1"]
    proxied.ok("--storage_api=google", "check", f"{bucket}/t.csv")


def test_another_server_gets_only_what_is_given(remote: Loadbay, relay: Relay) -> None:
    store_gcloud_user(remote)
    remote.using(GOOGLE_APPLICATION_CREDENTIALS=GCLOUD_FILE).ok("ls")
    remote.using(LOADBAY_ACCESS_TOKEN="given").ok("ls", "--header=X-Team: data")
    unasked, given = (request.headers for request in relay.requests)
    assert "authorization" not in unasked
    assert (given["authorization"], given["x-team"]) == ("Bearer given", "data")


def test_secrets_never_travel_in_clear_text(local: Loadbay, remote: Loadbay) -> None:
    """The proxy of every test would catch a request that slipped through."""
    for flags in [["--header=X-Key: k"], ["--metadata_server=google"]]:
        assert "clear text" in local.fails("ls", "--api=http://warehouse.invalid", *flags)
    file = remote.write("user.json", json.dumps(USER))
    flags = [f"--credentials={file}", "--token_uri=http://tokens.invalid"]
    assert "clear text" in remote.fails("ls", *flags)


def test_the_usual_variable_names_a_proxy(local: Loadbay, relay: Relay, outside: Relay) -> None:
    proxy = relay.origin.replace("//", "//me:its-password@")
    said = local.using(http_proxy=proxy, NO_PROXY="").ok("-v", f"--api={outside.origin}", "ls")
    assert "password" not in said
    assert (
        base64.b64decode(relay.requests[0].headers["proxy-authorization"][6:]) == b"me:its-password"
    )


def test_a_redirect_is_not_followed(remote: Loadbay, relay: Relay, outside: Relay) -> None:
    relay.answer = lambda _: Reply(307, headers={"Location": outside.origin})
    assert "not followed" in remote.using(LOADBAY_ACCESS_TOKEN="given").fails("ls")
    flags = [
        f"--credentials={remote.write('u', json.dumps(USER))}",
        f"--token_uri={relay.origin}/token",
    ]
    assert "not followed" in remote.fails("ls", *flags)


def test_the_metadata_server_is_asked_on_request(remote: Loadbay, relay: Relay) -> None:
    with relay_to() as machine:
        grant = {"access_token": "machine", "expires_in": 3600, "token_type": "Bearer"}
        machine.answer = lambda _: Reply(
            200, json.dumps(grant).encode(), {"Metadata-Flavor": "Google"}
        )
        on_machine = remote.using(GCE_METADATA_HOST=machine.origin.removeprefix("http://"))
        on_machine.ok("ls")
        assert machine.requests == []
        on_machine.ok("ls", "--metadata_server=google")
    assert relay.requests[-1].headers["authorization"] == "Bearer machine"


def test_a_server_with_callers_admits_a_key_and_a_refresh_token(local: Loadbay) -> None:
    account = {"client_email": "loader@shop.example", "private_key": PEM, "private_key_id": "1"}
    local.write("key.json", json.dumps({"type": "service_account", "project_id": "p", **account}))
    callers = [
        {"name": "loader", "roles": ["bigquery.dataEditor"], "key_file": "key.json"},
        {"name": "analyst", "roles": ["bigquery.dataViewer"], **USER},
    ]
    file = local.home / local.write("callers.json", json.dumps(callers))
    with serve(f"--credentials={file}") as server:
        remote = local.using(f"--api={server.origin}")
        assert "credentials are missing" in remote.fails("ls")
        remote.ok("mk", "d", "--credentials=key.json")
        variables = {f"LOADBAY_{name.upper()}": value for name, value in USER.items()}
        analyst = remote.using(f"--token_uri={server.origin}/token", **variables)
        analyst.ok("show", "d")
        assert "roles/bigquery.dataEditor" in analyst.fails("mk", "e")
        assert "loadbay login" in analyst.using(LOADBAY_REFRESH_TOKEN="revoked").fails("ls")


def test_login_keeps_a_refresh_token_for_its_owner(local: Loadbay) -> None:
    def grant(_: Request) -> Reply:
        return reply_json({"access_token": "a", "refresh_token": USER["refresh_token"]})

    with relay_to() as issuer:
        issuer.answer = grant
        client = USER | {"auth_uri": f"{issuer.origin}/auth", "token_uri": f"{issuer.origin}/token"}
        file = local.write("client.json", json.dumps({"installed": client}))
        with local.start("login", "-v", "--nobrowser", f"--credentials={file}") as process:
            assert process.stdout
            page = dict(parse_qsl(urlsplit(process.stdout.readline().strip()).query))
            browser, back = build_opener(ProxyHandler({})), page["redirect_uri"]
            with pytest.raises(OSError, match="404"):
                browser.open(f"{back}/?state=other&code=foreign")
            browser.open(f"{back}/?state={page['state']}&code=the-code").close()
            said = process.communicate()[1]
    assert process.returncode == 0 and "secret" not in said and "refresh-token" not in said

    form = dict(parse_qsl(issuer.requests[0].body.decode()))
    challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
    assert (form["code"], challenge.decode().rstrip("=")) == ("the-code", page["code_challenge"])
    stored = Path(said.split()[-1])
    assert stored.stat().st_mode & 0o777 == 0o600
    assert json.loads(stored.read_text()).items() >= USER.items()
