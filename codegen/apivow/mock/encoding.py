"""A value as the bytes of a media type."""

import json
from base64 import b64decode
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree.ElementTree import Element, tostring

from apivow.common.media_types import RECORD_SEPARATOR, MediaType
from apivow.common.styles import as_pairs, json_text, piece_of
from apivow.contract.model import Content, Encoding
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import Schemas

_BOUNDARY = "apivow-mock-boundary"
_PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)
_WITHIN_RANGES = {"image/*": "image/png", "text/*": "text/plain"}


class Payload(NamedTuple):
    media_type: str
    data: bytes


def encoded(content: Content, value: Any, schemas: Schemas) -> Payload | None:
    """JSON is also YAML, and the likeliest to be read of any other type."""
    essence = content.media_type.essence
    if content.kind == "text":
        return text_payload(content, value if isinstance(value, str) else json_text(value))
    if essence.endswith(("/xml", "+xml")):
        name = _component_name(content.schema) or "root"
        root = next(_elements(name, value, [content.schema], schemas, is_root=True))
        return text_payload(content, tostring(root, "unicode"))
    if essence == "application/x-www-form-urlencoded" and isinstance(value, dict):
        return text_payload(content, "&".join(_form_fields(value, content)))
    if essence.startswith("multipart/") and isinstance(value, dict):
        media_type = MediaType(essence, (("boundary", _BOUNDARY),))
        return Payload(str(media_type), f"{''.join(_parts(value))}--{_BOUNDARY}--\r\n".encode())
    return text_payload(content, json_text(value, ascii_only=bool(content.media_type.charset)))


def text_payload(content: Content, text: str) -> Payload | None:
    """None if its charset cannot hold it."""
    media_type = _concrete(content)
    if content.kind == "text":
        media_type = media_type.with_charset(media_type.charset or "utf-8")
    try:
        return Payload(str(media_type), text.encode(media_type.charset or "utf-8"))
    except (UnicodeEncodeError, LookupError):
        return None


def lines_payload(content: Content, items: list[Any]) -> Payload:
    start = RECORD_SEPARATOR if content.media_type.is_json_seq else b""
    lines = (start + json_text(item).encode() + b"\n" for item in items)
    return Payload(str(content.media_type), b"".join(lines))


def items_in(example: Any) -> Any:
    """Text is read as JSON Lines, and is None if it is not that."""
    if not isinstance(example, str):
        return example
    lines = example.replace(RECORD_SEPARATOR.decode(), "").split("\n")
    try:
        return [json.loads(line) for line in lines if line.strip()]
    except ValueError:
        return None


def file_of(content: Content, schemas: Schemas) -> Payload:
    """A real picture for a PNG. Any other file is a few bytes, of a length that is allowed."""
    media_type = _concrete(content)
    least, most = (schemas.annotation(key, content.schema) for key in ("minLength", "maxLength"))
    data = _PIXEL if media_type.essence == "image/png" else b"mock"
    return Payload(str(media_type), data.ljust(int(least or 0), b"\0")[: most and int(most)])


def _concrete(content: Content) -> MediaType:
    sent = content.sent_type
    essence = _WITHIN_RANGES.get(sent.essence, sent.essence.replace("*/", "application/"))
    return MediaType(essence.replace("*", "octet-stream"), sent.parameters)


def _form_fields(value: dict[str, Any], content: Content) -> Iterator[str]:
    for name, member in value.items():
        how = content.encodings.get(name, Encoding())
        yield from map("=".join, as_pairs(name, member, how.style, how.explode))


def _parts(value: dict[str, Any]) -> Iterator[str]:
    for name, member in value.items():
        for item in member if isinstance(member, list) else [member]:
            is_json = isinstance(item, dict | list)
            yield (
                f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{quote(name, "[] ")}"\r\n'
                f"Content-Type: {'application/json' if is_json else 'text/plain'}\r\n\r\n"
                f"{json_text(item) if is_json else piece_of(item)}\r\n"
            )


def _component_name(schema: Schema) -> str | None:
    if isinstance(schema, Node) and "$ref" in schema:
        return referenced_name(schema["$ref"])
    return None


def _elements(
    name: str, value: Any, own: list[Schema], schemas: Schemas, *, is_root: bool = False
) -> Iterator[Element]:
    """As the schema's `xml` says. A list that is not wrapped is an element for each item."""
    xml = schemas.annotation("xml", *own) or {}
    element = Element(_qualified(name, xml), _namespace(xml))
    if isinstance(value, list):
        item_schemas = [schemas.annotation("items", *own) or True]
        is_wrapped = is_root or xml.get("wrapped") or xml.get("nodeType") == "element"
        inner = xml.get("name", name) if is_wrapped else name
        items = (node for item in value for node in _elements(inner, item, item_schemas, schemas))
        if not is_wrapped:
            yield from items
            return
        element.extend(list(items))
    elif isinstance(value, dict):
        properties = schemas.properties(*own)
        for key, member in value.items():
            how = schemas.annotation("xml", *properties.get(key, ())) or {}
            if how.get("attribute") or how.get("nodeType") == "attribute":
                element.attrib |= {_qualified(key, how): piece_of(member), **_namespace(how)}
            else:
                element.extend(list(_elements(key, member, properties.get(key, []), schemas)))
    elif value is not None:
        element.text = piece_of(value)
    yield element


def _qualified(name: str, xml: dict[str, Any]) -> str:
    return ":".join(filter(None, [xml.get("prefix"), xml.get("name", name)]))


def _namespace(xml: dict[str, Any]) -> dict[str, str]:
    key = ":".join(filter(None, ["xmlns", xml.get("prefix")]))
    return {key: xml["namespace"]} if "namespace" in xml else {}
