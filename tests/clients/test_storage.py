"""google-cloud-storage, which checks the hashes of all that it sends and receives."""

import gzip
import io
import random

import pytest
from google.api_core import exceptions
from google.cloud import storage

PIECE = 256 * 1024


def test_bucket_lifecycle(gcs: storage.Client) -> None:
    bucket = gcs.create_bucket("receipts", location="europe-north1")
    bucket.labels = {"team": "sales"}
    bucket.patch()
    found = gcs.get_bucket("receipts")
    assert (found.location, found.labels) == ("EUROPE-NORTH1", {"team": "sales"})
    with pytest.raises(exceptions.Conflict):
        gcs.create_bucket("receipts")
    bucket.blob("last").upload_from_string("x")
    bucket.delete(force=True)
    assert gcs.lookup_bucket("receipts") is None


@pytest.mark.parametrize("size", [0, 1, 9_000_000])
def test_round_trip(bucket: storage.Bucket, size: int) -> None:
    content = random.Random(size).randbytes(size)
    bucket.blob("día 1/a+b?.bin").upload_from_string(content)
    assert bucket.get_blob("día 1/a+b?.bin").download_as_bytes(checksum="md5") == content


@pytest.mark.parametrize("size", [2 * PIECE, 2 * PIECE + 5])
def test_streams_in_pieces(bucket: storage.Bucket, size: int) -> None:
    content = random.Random(size).randbytes(size)
    with bucket.blob("stream").open("wb", chunk_size=PIECE) as writer:
        writer.write(content)
    with bucket.blob("stream").open("rb", chunk_size=PIECE) as reader:
        reader.seek(PIECE - 3)
        assert reader.read() == content[PIECE - 3 :]


def test_gzip_encoding(bucket: storage.Bucket) -> None:
    blob, zipped = bucket.blob("notes.txt"), gzip.compress(b"plain text")
    blob.content_encoding = "gzip"
    blob.upload_from_file(io.BytesIO(zipped))
    assert blob.download_as_bytes() == b"plain text"
    assert blob.download_as_bytes(raw_download=True) == zipped


def test_listing(bucket: storage.Bucket) -> None:
    names = ["2023/a", "2024/a", "2024/b", "index", "readme"]
    for name in names:
        bucket.blob(name).upload_from_string("")
    assert [blob.name for blob in bucket.list_blobs(page_size=2)] == names
    top = bucket.list_blobs(delimiter="/", page_size=1)
    assert ([blob.name for blob in top], top.prefixes) == (names[3:], {"2023/", "2024/"})


def test_preconditions(bucket: storage.Bucket) -> None:
    blob = bucket.blob("lock")
    blob.upload_from_string("mine", if_generation_match=0)
    with pytest.raises(exceptions.PreconditionFailed):
        bucket.blob("lock").upload_from_string("theirs", if_generation_match=0)
    with pytest.raises(exceptions.NotModified):
        blob.reload(if_etag_not_match=blob.etag)
    assert blob.download_as_text(if_generation_match=blob.generation) == "mine"


def test_copy_rewrite_and_compose(bucket: storage.Bucket) -> None:
    first = bucket.blob("first")
    first.metadata = {"origin": "till"}
    first.upload_from_string("ab", content_type="text/csv")
    second = bucket.copy_blob(first, bucket, "second")
    assert (second.content_type, second.metadata) == ("text/csv", {"origin": "till"})
    third = bucket.blob("third")
    assert third.rewrite(second) == (None, 2, 2)
    whole = bucket.blob("whole")
    whole.compose([first, second, third])
    assert whole.download_as_text() == "ababab"


def test_batch(gcs: storage.Client, bucket: storage.Bucket) -> None:
    kept, dropped = bucket.blob("kept"), bucket.blob("dropped")
    for blob in (kept, dropped):
        blob.upload_from_string("")
    with gcs.batch():
        kept.metadata = {"checked": "sí"}
        kept.patch()
        dropped.delete()
    assert kept.metadata == {"checked": "sí"}
    assert [(blob.name, blob.metageneration) for blob in bucket.list_blobs()] == [("kept", 2)]
