"""Checks requests against the discovery documents that Google's Python client ships."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

Json = dict[str, Any]
DOCUMENTS: list[Json] = [
    json.loads((files("googleapiclient") / "discovery_cache/documents" / name).read_text())
    for name in ["bigquery.v2.json", "storage.v1.json", "bigquerydatatransfer.v1.json"]
]
# Every Google API takes these, though not every document lists them.
UNIVERSAL = {("alt", "media"), ("uploadType", "resumable")}
KINDS = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list}


def methods(resource: Json) -> Iterator[Json]:
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods(child)


def paths(document: Json, method: Json) -> Iterator[str]:
    yield f"/{document['servicePath']}{method.get('flatPath', method['path'])}"
    if "mediaUpload" in method:
        yield method["mediaUpload"]["protocols"]["simple"]["path"]


ROUTES = [
    (re.compile(re.sub(r"\{[^}]+\}", "[^/]+", path)), document, method)
    for document in DOCUMENTS
    for method in methods(document)
    for path in paths(document, method)
]


def route(verb: str, path: str) -> tuple[Json, Json] | None:
    """The document and the method that a request is for."""
    for pattern, document, method in ROUTES:
        if method["httpMethod"] == verb and pattern.fullmatch(path):
            return document, method
    return None


def check(verb: str, path: str, query: dict[str, str], body: bytes) -> list[str]:
    """What the documents do not allow in a request."""
    if not (known := route(verb, path)):
        return [f"no method is {verb} {path}"]
    document, method = known
    found = [*check_query(method["parameters"], query)]
    if body:
        found += check_value(document, method["request"], json.loads(body), "body")
    return [f"{method['id']}: {fault}" for fault in found]


def check_query(parameters: Json, query: dict[str, str]) -> Iterator[str]:
    for name, parameter in parameters.items():
        if parameter.get("required") and parameter["location"] == "query" and name not in query:
            yield f"{name} is missing"
    for name, value in query.items():
        if (name, value) in UNIVERSAL:
            continue
        if name not in parameters:
            yield f"{name} is no parameter"
            continue
        parameter = parameters[name]
        text = value if parameter["type"] == "string" else json.loads(value)
        yield from check_value({}, parameter, text, name)


def check_value(document: Json, schema: Json, value: object, path: str) -> Iterator[str]:
    if "$ref" in schema:
        schema = document["schemas"][schema["$ref"]]
    if value is None:
        return
    if schema["type"] == "any":
        return
    if not isinstance(value, KINDS.get(schema["type"], dict)):  # type: ignore[arg-type]
        yield f"{path} is not of the type {schema['type']}"
    elif isinstance(value, dict):
        for name, member in value.items():
            known = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            if known is None:
                yield f"{path}.{name} is unknown"
            else:
                yield from check_value(document, known, member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from check_value(document, schema["items"], item, f"{path}[]")
    elif value not in schema.get("enum", [value]):
        yield f"{path} cannot be {value}"
    elif bits := re.fullmatch(r"u?int(\d+)", schema.get("format", "")):
        is_whole = re.fullmatch(r"-?\d+", str(value))
        if not is_whole or int(str(value)) >= 2 ** int(bits[1]):
            yield f"{path} is no {schema['format']}"
