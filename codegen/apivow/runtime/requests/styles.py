"""OpenAPI's serialization styles, undone. Delimiters are found before escapes are decoded."""

from collections.abc import Callable
from typing import Any

from apivow.common.outlines import Outline
from apivow.common.styles import DELIMITERS
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.coercion import Either, JsonText
from apivow.runtime.requests.fields import Fields

_WITHOUT_DELIMITERS = {"integer", "number", "boolean", "null"}


def unchanged(value: Any) -> Any:
    return value


def from_text(
    text: str, name: str, style: str, explode: bool, outline: Outline, decode: Callable[[str], str]
) -> Any:
    """A path segment or a header: the styles `simple`, `label` and `matrix`."""
    if style == "json":
        return JsonText(decode(text))
    separator = ","
    if style in ("label", "matrix"):
        start = "." if style == "label" else ";"
        if not text.startswith(start):
            raise Invalid(f"it must start with `{start}`")
        text, separator = text[1:], start if explode else ","
    if style == "matrix":
        return _from_matrix(text, name, explode, outline, decode)
    if not (outline.types and outline.may_nest):
        return decode(text)
    if explode and (outline.is_object or ("object" in outline.types and "=" in text)):
        pairs = (piece.partition("=") for piece in text.split(separator) if piece)
        return _object([(decode(key), decode(value)) for key, _, value in pairs])
    return _delimited(text, separator, outline, decode, str.split)


def from_fields(fields: Fields, name: str, style: str, explode: bool, outline: Outline) -> Any:
    """What was sent under the name itself, or None."""
    if (sent := fields.values.get(name)) is None:
        return None
    if style == "json" and len(sent) == 1 and isinstance(sent[0], str):
        return JsonText(fields.decode(sent[0]))
    if explode or len(sent) > 1 or not isinstance(sent[0], str):
        return list(map(fields.decode, sent))
    if not (outline.types and outline.may_nest):
        return fields.decode(sent[0])
    if style in DELIMITERS:
        return _delimited(fields.decode(sent[0]), DELIMITERS[style], outline, str, fields.split)
    return _delimited(sent[0], ",", outline, fields.decode, fields.split)


def _from_matrix(
    text: str, name: str, explode: bool, outline: Outline, decode: Callable[[str], str]
) -> Any:
    pairs = (piece.partition("=") for piece in text.split(";") if piece)
    fields = Fields(((decode(key), value) for key, _, value in pairs), decode)
    is_named = fields.values.keys() == {name}
    if explode and (outline.is_object or ("object" in outline.types and not is_named)):
        return {key: list(map(decode, sent)) for key, sent in fields.values.items()}
    if not is_named:
        raise Invalid(f"it must be written `;{name}=value`")
    return from_fields(fields, name, "form", explode, outline)


def _delimited(
    text: str,
    separator: str,
    outline: Outline,
    decode: Callable[[str], str],
    split: Callable[[str, str], list[str]],
) -> Any:
    types, whole = outline.types, decode(text)
    if separator == "," and types <= {"array", "null"} and _holds_no_delimiters(outline):
        # An escaped comma can then only be a careless client's delimiter.
        text, decode = whole, str.strip
    pieces = [decode(piece) for piece in split(text, separator)] if text else []
    if len(pieces) == 1:
        return pieces
    readings: list[Any] = [pieces] if "array" in types else []
    if "object" in types and len(pieces) % 2 == 0:
        pairs = list(zip(pieces[::2], pieces[1::2], strict=True))
        if not readings or len(dict(pairs)) == len(pairs):
            readings.append(_object(pairs))
    elif outline.is_object:
        raise Invalid("a key has no value")
    if "string" in types or not readings:
        readings.insert(len(readings) if pieces else 0, whole)
    return Either(readings) if len(readings) > 1 else readings[0]


def _holds_no_delimiters(outline: Outline) -> bool:
    return all(item.types and item.types <= _WITHOUT_DELIMITERS for item in outline.items)


def _object(pairs: list[tuple[str, str]]) -> dict[str, str]:
    if len(members := dict(pairs)) < len(pairs):
        raise Invalid("a key is given twice")
    return members
