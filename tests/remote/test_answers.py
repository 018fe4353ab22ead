"""Google's answers hold both more and less than Loadbay's own. Its documents say what."""

import json

import pytest

import discovery
from command import Loadbay
from discovery import Json
from relay import Relay, Reply, Request, refusal, reply_json

# Members whose values the documents give only in prose.
WORDS = {
    "state": "DONE",
    "createDisposition": "CREATE_NEVER",
    "writeDisposition": "WRITE_EMPTY",
    "schemaUpdateOptions": "ALLOW_FIELD_ADDITION",
    "priority": "BATCH",
    "parameterMode": "NAMED",
    "mode": "AUTO",
    "compression": "GZIP",
    "sourceColumnMatch": "NAME",
    "storageClass": "RAPID",
    "destinationFormat": "ML_TF_SAVED_MODEL",
}
PLAIN = {"boolean": True, "integer": 1, "number": 0.5, "any": "1"}
COLUMN = {"name": "n", "type": "STRING", "collation": "und:ci", "dataPolicies": [{"name": "p"}]}
FIXED = {"TableFieldSchema": COLUMN, "TimePartitioning": {"type": "DAY", "expirationMs": "1"}}


def fullest(document: Json, schema: Json, name: str, turn: int, within: set[str]) -> object:
    """A value with every member. `turn` picks one of each enum's values."""
    if kind := schema.get("$ref"):
        if kind in FIXED or kind in within:
            return FIXED.get(kind)
        return fullest(document, document["schemas"][kind], name, turn, within | {kind})
    if schema["type"] == "object":
        members = schema.get("properties", {}).items()
        return {key: fullest(document, it, key, turn, within) for key, it in members}
    if schema["type"] == "array":
        item = fullest(document, schema["items"], name, turn, within)
        return [] if item is None else [item]
    if values := [it for it in schema.get("enum", []) if "UNSPECIFIED" not in it]:
        return values[turn % len(values)]
    if schema.get("format") == "date-time":
        return "2020-01-15T10:00:00.123Z"
    text = "" if name == "nextPageToken" else WORDS.get(name, "1")
    return PLAIN.get(schema["type"], text)


def answer(request: Request, turn: int) -> Reply:
    document, method = discovery.route(request.method, request.path) or ({}, {})
    return reply_json(fullest(document, method["response"], "", turn, set()))


@pytest.mark.parametrize(
    "command",
    [
        *["ls", "ls d", "ls -j", "ls --routines d", "storage ls", "storage ls gs://bucket"],
        *["show d", "show d.t", "show -j j", "show --routine d.f"],
    ],
)
def test_every_documented_member_is_read(remote: Loadbay, relay: Relay, command: str) -> None:
    for turn in range(6):
        relay.answer = lambda request, turn=turn: answer(request, turn)  # type: ignore[misc]
        assert remote.json(*command.split())


def test_a_listing_shows_what_googles_lists_leave_out(remote: Loadbay, relay: Relay) -> None:
    def as_google(request: Request) -> Reply:
        if request.path.endswith("/tables/closed"):
            return refusal(403, "accessDenied", "Permission bigquery.tables.get denied")
        body = json.loads(relay.forward(request).body)
        for key, kind in [("tables", "TableList"), ("datasets", "DatasetList")]:
            listed = discovery.DOCUMENTS[0]["schemas"][kind]["properties"][key]["items"]
            for entry in body.get(key, []):
                for name in entry.keys() - listed["properties"].keys():
                    del entry[name]
        return reply_json(body)

    remote.ok("mk", "--default_table_expiration=3600", "d")
    for table in ["closed", "t", "u"]:
        remote.ok("load", f"d.{table}", "-", "n:INTEGER", stdin="1\n2\n")
    relay.answer = as_google
    assert remote.json("ls")[0]["defaultTableExpirationMs"] == "3600000"
    assert [it.get("numRows") for it in remote.json("ls", "d")] == [None, "2", "2"]
    relay.requests.clear()
    remote.ok("ls", "-n2", "d")
    assert len(relay.requests) == 3
