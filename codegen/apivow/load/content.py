"""What a media type carries, and how."""

from apivow.contract.model import Content, ContentKind, Encoding, Event
from apivow.contract.nodes import Node, Schema, to_node
from apivow.contract.schemas import JSON_TYPES, Schemas, branches_of, is_file

_KINDS: dict[str, ContentKind] = {
    "application/x-www-form-urlencoded": "form",
    "multipart/form-data": "multipart",
    "text/event-stream": "events",
}
_EVENT_FIELDS = {"event", "data", "id", "retry"}


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


def read_content(media_type: str, media: Node, schemas: Schemas, *, is_request: bool) -> Content:
    schema = media.get("schema", True)
    kind = _kind(essence(media_type), schema, schemas, is_request=is_request)
    return Content(
        media_type=essence(media_type),
        kind=kind,
        schema=schema,
        encodings={name: _encoding(each) for name, each in media.child("encoding").items()},
        events=_events(media, schemas) if kind == "events" else (),
        position=media.position,
    )


def _kind(media_type: str, schema: Schema, schemas: Schemas, *, is_request: bool) -> ContentKind:
    types = schemas.types(schema)
    is_binary = any(map(is_file, schemas.parts(schema)))
    if kind := _KINDS.get(media_type):
        return kind if is_request != (kind == "events") else "binary"
    if is_json(media_type):
        return "json"
    if media_type in ("*/*", "application/*") and "string" not in types:
        return "json"
    is_text = media_type.startswith("text/") or (types != JSON_TYPES and "*" not in media_type)
    is_text = is_text and media_type != "application/octet-stream"
    is_text = is_text and not media_type.startswith(("image/", "audio/", "video/"))
    is_scalar = "string" in types or (
        media_type == "text/plain" and not types & {"object", "array"}
    )
    return "text" if is_text and is_scalar and not is_binary else "binary"


def _encoding(node: Node) -> Encoding:
    style = node.get("style", "form")
    return Encoding(
        style=style,
        explode=node.get("explode", style in ("form", "deepObject")),
        is_json=is_json(node.get("contentType", "")) and "style" not in node,
    )


def _events(media: Node, schemas: Schemas) -> tuple[Event, ...]:
    """`itemSchema` describes whole events. So does a `schema` shaped like one; any other, data."""
    if "itemSchema" in media:
        frames = _alternatives(media["itemSchema"], schemas)
    else:
        schema = media.get("schema", True)
        items = schemas.annotation("items", schema)
        frames = _alternatives(items or schema, schemas)
        fields = [schemas.properties(*frame).keys() for frame in frames]
        if not all({"event", "data"} <= names <= _EVENT_FIELDS for names in fields):
            return (_event(None, schema, schemas),)
    events = []
    for frame in frames:
        properties = schemas.properties(*frame)
        data = properties.get("data", [True])
        contents = [schemas.annotation("contentSchema", *data)]
        data = data[-1:] if contents[0] is None else contents
        for name in schemas.values(*properties.get("event", ())) or [None]:
            events.append(_event(name, data[0], schemas, is_json=contents[0] is not None))
    return _one_for_each_name(events, media)


def _alternatives(schema: Schema, schemas: Schemas) -> list[tuple[Schema, ...]]:
    parts = schemas.parts(schema)
    union = next((part for part in parts if branches_of(part)), None)
    if union is None:
        return [(schema,)]
    shared = [
        part.derive({"properties": part["properties"]}) for part in parts if "properties" in part
    ]
    return [
        (*shared, *rest) for each in branches_of(union) for rest in _alternatives(each, schemas)
    ]


def _event(name: object, data: Schema, schemas: Schemas, *, is_json: bool = False) -> Event:
    return Event(
        name=None if name is None else str(name),
        schema=data,
        is_json=is_json or schemas.types(data) != {"string"},
    )


def _one_for_each_name(events: list[Event], media: Node) -> tuple[Event, ...]:
    merged: dict[str | None, Event] = {}
    for event in events:
        if earlier := merged.get(event.name):
            schema = to_node({"anyOf": [earlier.schema, event.schema]}, media.position)
            event = Event(name=event.name, schema=schema, is_json=earlier.is_json or event.is_json)
        merged[event.name] = event
    return tuple(merged.values())
