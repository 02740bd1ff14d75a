"""Bodies of other kinds than the plain order, each beside a direct call with the same body."""

import json
from dataclasses import dataclass, field

from tests.bench.interfaces.calls import Request, least_cpu
from tests.bench.measuring import Row
from tests.support.projects import Project

TEXT, COUNT = {"type": "string"}, {"type": "integer", "minimum": 0}
ITEM = {"$ref": "#/components/schemas/Parcel"}
VERSIONS = "{implemented: v2, majors: {v1: {}, v2: {prefix: /v2}}}"
CONVERTER = """
    V2_LACKS = ("sender",)

    def v2_from_name(source):
        return source.sender

    def v1_sender(source):
        return source.from_name
"""


@dataclass(frozen=True)
class Shape:
    """Each parcel has a `detail` of this schema, and a count that v2 renames."""

    schema: dict = field(default_factory=TEXT.copy)
    detail: object = "leave at the front desk, please"
    method: str = "POST"
    lines: int = 0
    """Of JSON Lines. With none, the body is a consignment of ten parcels."""


SHAPES = {
    "Decimal numbers": Shape({"type": "number", "format": "decimal"}, 12.25),
    "Bytes": Shape({"type": "string", "format": "byte"}, "bGVhdmUgYXQgdGhlIGRlc2s="),
    "Moments": Shape({"type": "string", "format": "date-time"}, "2026-03-01T12:00:00Z"),
    "A union of text and an object": Shape(
        {"oneOf": [TEXT, {"type": "object", "properties": {"floor": COUNT}}]}, {"floor": 2}
    ),
    "A PATCH with a converter": Shape(method="PATCH"),
    "JSON Lines, 1,000 items": Shape(lines=1000),
    "JSON Lines, 5,000 items, too many to hold": Shape(lines=5000),
}


async def compared(name, shape, folder, target):
    parcels = [{"count": n, "detail": shape.detail} for n in range(shape.lines or 10)]
    values = parcels if shape.lines else [{"sender": "Example Trading", "parcels": parcels}]
    media_type = "application/jsonl" if shape.lines else "application/json"
    body = "\n".join(map(json.dumps, values)).encode()
    call = Request("/parcels", media_type, body, method=shape.method)
    old, new = (_document(shape, media_type, is_new=is_new) for is_new in (False, True))
    direct = Project(folder / "direct").spec(old)
    bridged = Project(folder / "bridged").spec(old, versions=VERSIONS)
    bridged.write({"spec/v2/openapi.json": new})
    apps = [
        project.generate().app(lambda request, _: request.body) for project in (bridged, direct)
    ]
    for app in apps:
        assert call.answers(await call(app)) == values, name
    ours, theirs = await least_cpu(*((call, app) for app in apps))
    return Row(name, ours, "µs", "direct", theirs, target)


def _document(shape, media_type, *, is_new):
    count = {"quantity": COUNT | {"x-renamed-from": "count"}} if is_new else {"count": COUNT}
    sender = "from_name" if is_new and shape.method == "PATCH" else "sender"
    schemas = {
        "Parcel": {"type": "object", "properties": count | {"detail": shape.schema}},
        "Consignment": {
            "type": "object",
            "properties": {sender: TEXT, "parcels": {"type": "array", "items": ITEM}},
        },
    }
    whole = {"schema": {"$ref": "#/components/schemas/Consignment"}}
    content = {media_type: {"itemSchema": ITEM} if shape.lines else whole}
    operation = {
        "operationId": "send",
        "requestBody": {"required": True, "content": content},
        "responses": {"200": {"description": "The same", "content": content}},
    }
    return {
        "openapi": "3.2.0",
        "info": {"title": "Parcels", "version": f"{1 + is_new}.0.0"},
        "paths": {"/parcels": {shape.method.lower(): operation}},
        "components": {"schemas": schemas},
    }
