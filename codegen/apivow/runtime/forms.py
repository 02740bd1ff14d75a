"""URL-encoded and multipart forms."""

import re
from collections.abc import Mapping
from typing import Any

import falcon

from apivow.runtime.declarations import Encoding
from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.models import UploadedFile
from apivow.runtime.multipart import Part, parts_of
from apivow.runtime.styles import BRACKETS, Fields, unchanged
from apivow.runtime.textual import Parsed, TextShape

_PLAIN = Encoding("form")
# Python has codecs, such as `punycode`, that no client should get to choose.
_CHARSETS = re.compile(r"utf-?(8|16|32)([lb]e)?|(us-)?ascii|iso-8859-\d+|latin-?1|windows-125\d")


def form_fields(
    fields: Fields, shape: TextShape, encodings: Mapping[str, Encoding], max_nesting: int
) -> dict[str, Any]:
    """Each property as it was sent. An object may come in brackets, as JSON, or exploded."""
    groups: dict[str, Fields] = {}
    for key, values in fields.values.items():
        name = _property_for(key, shape)
        groups.setdefault(name, Fields({}, fields.decode)).values[key] = values
    sent: dict[str, Any] = {}
    for name, group in groups.items():
        encoding = encodings.get(name, _PLAIN)
        try:
            sent[name] = group.take(name, encoding.style, encoding.explode, shape.property(name))
            if tree := group.bracketed(name, (), max_nesting):
                if sent[name] is not None:
                    raise Invalid("it is given both a value and members")
                sent[name] = tree
        except Invalid as error:
            raise Invalid(error.reason, name, *error.path) from None
    for name in sorted(shape.properties - sent.keys()):
        if encodings.get(name, _PLAIN) == _PLAIN and (member := shape.property(name)).is_object:
            keys = (member.properties - shape.properties) & sent.keys()
            if keys:
                sent[name] = {key: sent.pop(key) for key in sorted(keys)}
    return sent


def _property_for(key: str, shape: TextShape) -> str:
    name = key.partition("[")[0]
    is_member = key not in shape.properties and name and BRACKETS.fullmatch(key, len(name))
    return name if is_member else key


def _shape_for(key: str, form: TextShape) -> TextShape:
    """Of what a key such as `photos[0][file]` names."""
    name = _property_for(key, form)
    shape = form.property(name)
    for step in key[len(name) + 1 : -1].split("][") if key != name else ():
        shape = shape.item if "array" in shape.types else shape.property(step)
    return shape


def multipart_fields(data: bytes, content_type: str, shape: TextShape) -> Fields:
    values: dict[str, list[Any]] = {}
    for part in parts_of(data, content_type):
        if part.filename == "" and not part.data:
            continue  # A browser sends this for a file input that was left empty.
        try:
            values.setdefault(part.name, []).append(_part_value(part, _shape_for(part.name, shape)))
        except Invalid as error:
            raise Invalid(error.reason, part.name) from None
    return Fields(values, unchanged)


def _part_value(part: Part, shape: TextShape) -> Any:
    kinds = shape.item.types if "array" in shape.types else shape.types
    if shape.is_file or (part.filename is not None and not kinds):
        return Parsed(UploadedFile(part.data, part.filename, part.content_type))
    text = decoded_text(part.data, part.content_type)
    is_json = part.content_type.partition(";")[0].strip().endswith(("/json", "+json"))
    return Parsed(shape.json(text)) if is_json and shape.types != {"string"} else text


def decoded_text(data: bytes, content_type: str) -> str:
    charset = falcon.parse_header(content_type)[1].get("charset", "utf-8").lower()
    try:
        return data.decode(charset if _CHARSETS.fullmatch(charset) else "unsupported")
    except LookupError:
        raise UnsupportedMediaType("The charset is not supported; send UTF-8.") from None
    except UnicodeDecodeError:
        raise Invalid(f"it is not {charset}") from None
