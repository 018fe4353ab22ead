"""google-auth's grants, against a server that has credentials and HTTPS. Keys are made afresh."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from google.api_core import exceptions
from google.auth import crypt, jwt
from google.auth.exceptions import RefreshError
from google.auth.transport.requests import Request
from google.cloud import bigquery, storage
from google.oauth2 import credentials, service_account

from loadbay import serve

EMAIL = "loader@shop.example"
KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
USER = {"client_id": "app", "client_secret": "its secret", "refresh_token": "a-long-refresh-token"}


def pem(key: rsa.RSAPrivateKey) -> str:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def certificate() -> bytes:
    name, now = x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, KEY.public_key(), 1, now, now + timedelta(1))
    addresses = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = builder.add_extension(addresses, critical=False).sign(KEY, hashes.SHA256())
    return signed.public_bytes(Encoding.PEM)


def account(origin: str, key: rsa.RSAPrivateKey) -> service_account.Credentials:
    signer = crypt.RSASigner.from_string(pem(key))
    return service_account.Credentials(signer, EMAIL, f"{origin}/token", scopes=["any"])


@pytest.fixture
def origin(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    callers = [
        {"name": EMAIL, "roles": ["storage.objectAdmin"], "key_file": "account.json"},
        {"name": "analyst", "roles": ["bigquery.jobUser"], **USER},
    ]
    account = {"client_email": EMAIL, "private_key": pem(KEY)}
    (tmp_path / "account.json").write_text(json.dumps(account))
    files = {
        "credentials": json.dumps(callers),
        "tls_cert": certificate().decode(),
        "tls_key": pem(KEY),
    }
    for flag, text in files.items():
        (tmp_path / flag).write_text(text)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "tls_cert"))
    with serve(*(f"--{flag}={tmp_path / flag}" for flag in files)) as server:
        yield server.origin


def test_service_account(origin: str) -> None:
    gcs = storage.Client("shop", account(origin, KEY), client_options={"api_endpoint": origin})
    blob = gcs.create_bucket("private").blob("o")
    with blob.open("w") as writer:
        writer.write("sealed")
    blob.reload()
    assert blob.media_link.startswith("https://127.0.0.1:")
    assert blob.download_as_text() == "sealed"


def test_another_key_or_subject_gets_no_token(origin: str) -> None:
    for refused in [account(origin, OTHER_KEY), account(origin, KEY).with_subject("boss")]:
        with pytest.raises(RefreshError, match="invalid_grant"):
            refused.refresh(Request())


@pytest.mark.parametrize(("seconds_left", "status"), [(600, 200), (-1, 401), (86_400, 401)])
def test_self_signed_token(origin: str, seconds_left: int, status: int) -> None:
    claims = {"iss": EMAIL, "exp": int(datetime.now(UTC).timestamp()) + seconds_left}
    token = jwt.encode(crypt.RSASigner.from_string(pem(KEY)), claims).decode()
    reply = Request()(f"{origin}/b?project=shop", headers={"Authorization": f"Bearer {token}"})
    assert reply.status == status


def test_refresh_token(origin: str) -> None:
    user = credentials.Credentials(None, token_uri=f"{origin}/token", **USER)
    bq = bigquery.Client("shop", user, client_options={"api_endpoint": origin})
    assert [row.values() for row in bq.query_and_wait("SELECT 1 + 1")] == [(2,)]
    with pytest.raises(exceptions.Forbidden, match="bigquery.dataEditor"):
        bq.create_dataset("d")
