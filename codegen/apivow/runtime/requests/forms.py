"""URL-encoded and multipart forms."""

import re
from collections.abc import Mapping
from typing import Any

import falcon

from apivow.common.media_types import MediaType
from apivow.runtime.declarations import Encoding
from apivow.runtime.errors import Invalid, UnsupportedMediaType
from apivow.runtime.requests.coercion import Coercer, Parsed
from apivow.runtime.requests.multipart import Part, parts_of
from apivow.runtime.requests.styles import BRACKETS, Fields, unchanged
from apivow.runtime.values.models import UploadedFile

_PLAIN = Encoding("form")
# Python has codecs, such as `punycode`, that no client should get to choose.
_CHARSETS = re.compile(r"utf-?(8|16|32)([lb]e)?|(us-)?ascii|iso-8859-\d+|latin-?1|windows-125\d")


def form_fields(fields: Fields, coercer: Coercer, encodings: Mapping[str, Encoding]) -> Any:
    """Each property as it was sent. An object may come in brackets, as JSON, or exploded."""
    groups: dict[str, Fields] = {}
    for key, values in fields.values.items():
        name = _property_for(key, coercer)
        groups.setdefault(name, Fields({}, fields.decode)).values[key] = values
    sent: dict[str, Any] = {}
    for name, group in groups.items():
        encoding = encodings.get(name, _PLAIN)
        try:
            sent[name] = group.take(name, encoding.style, encoding.explode, coercer.property(name))
            if tree := group.bracketed(name, (), coercer.max_nesting):
                if sent[name] is not None:
                    raise Invalid("it is given both a value and members")
                sent[name] = tree
        except Invalid as error:
            raise Invalid(error.reason, name, *error.path) from None
    for name in sorted(coercer.properties - sent.keys()):
        if encodings.get(name, _PLAIN) == _PLAIN and (member := coercer.property(name)).is_object:
            keys = (member.properties - coercer.properties) & sent.keys()
            if keys:
                sent[name] = {key: sent.pop(key) for key in sorted(keys)}
    return sent


def _property_for(key: str, coercer: Coercer) -> str:
    name = key.partition("[")[0]
    is_member = key not in coercer.properties and name and BRACKETS.fullmatch(key, len(name))
    return name if is_member else key


def _coercer_for(key: str, form: Coercer) -> Coercer:
    """Of what a key such as `photos[0][file]` names."""
    name = _property_for(key, form)
    coercer = form.property(name)
    for step in key[len(name) + 1 : -1].split("][") if key != name else ():
        coercer = coercer.item if "array" in coercer.types else coercer.property(step)
    return coercer


def multipart_fields(data: bytes, content_type: str, coercer: Coercer) -> Fields:
    values: dict[str, list[Any]] = {}
    for part in parts_of(data, content_type):
        if part.filename == "" and not part.data:
            continue  # A browser sends this for a file input that was left empty.
        try:
            value = _part_value(part, _coercer_for(part.name, coercer))
            values.setdefault(part.name, []).append(value)
        except Invalid as error:
            raise Invalid(error.reason, part.name) from None
    return Fields(values, unchanged)


def _part_value(part: Part, coercer: Coercer) -> Any:
    kinds = coercer.item.types if "array" in coercer.types else coercer.types
    if coercer.is_file or (part.filename is not None and not kinds):
        return Parsed(UploadedFile(part.data, part.filename, part.content_type))
    text = decoded_text(part.data, part.content_type)
    is_json = MediaType.parse(part.content_type).is_json
    return Parsed(coercer.json(text)) if is_json and coercer.types != {"string"} else text


def decoded_text(data: bytes, content_type: str) -> str:
    charset = falcon.parse_header(content_type)[1].get("charset", "utf-8").lower()
    try:
        return data.decode(charset if _CHARSETS.fullmatch(charset) else "unsupported")
    except LookupError:
        raise UnsupportedMediaType("The charset is not supported; send UTF-8.") from None
    except UnicodeDecodeError:
        raise Invalid(f"it is not {charset}") from None
