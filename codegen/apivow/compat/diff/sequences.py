"""The items of a body that is a sequence, such as JSON Lines or an event stream."""

from apivow.contract.extensions import OPEN_UNION
from apivow.contract.keywords import PROSE
from apivow.contract.model import Content
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import CHOICES, Schemas


def item_schema_of(content: Content, schemas: Schemas) -> Schema:
    """Before OpenAPI 3.2, a sequence was described as a list."""
    if content.item_schema is not None:
        return content.item_schema
    items: Schema | None = schemas.annotation("items", content.schema)
    return True if items is None else items


def is_respelled_as_items(old: Content, new: Content) -> bool:
    """Whether one side has only an `itemSchema`, and the other only a list of items."""
    return any(
        (one.item_schema is not None and one.schema is True)
        and isinstance(other.schema, Node)
        and other.schema.keys() - PROSE == {"type", "items"}
        for one, other in ((old, new), (new, old))
    )


def frames_of(item: Schema, schemas: Schemas) -> dict[object, Node]:
    """By event name, what a stream's `itemSchema` says beside name and data, as of `id`."""
    frames: dict[object, Node] = {}
    for variant in schemas.variants(item):
        if parts := [_frame_part(part) for part in schemas.parts(*variant)]:
            for name in schemas.values(*schemas.properties(*variant).get("event", ())) or [None]:
                frames.setdefault(str(name), parts[0].derive({"allOf": parts}))
    return frames


def _frame_part(part: Node) -> Node:
    own = part.without("$ref", "allOf", *CHOICES, "discriminator", OPEN_UNION)
    if fields := part.child("properties"):
        own["properties"] = fields = fields.derive(fields)
        event, data = fields.child("event"), fields.child("data")
        if "event" in fields:
            fields["event"] = event.without("$ref", "allOf", *CHOICES, "type", "enum", "const")
        if "data" in fields:  # Unless it wraps a `contentSchema`, all of it is the event's data.
            wrapping = ("type", "contentMediaType", "contentSchema")
            fields["data"] = data.without(*wrapping) if "contentSchema" in data else data.derive({})
    return own
