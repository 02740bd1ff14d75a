"""Refuses a value that its style cannot carry, lest a server read another in its place.

A value may change its form where it keeps its meaning: an empty one is left out, as in RFC 6570, a
list of one may be read as its item, and a number is text where the schema names no type.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from .declarations import Parameter
from .styles import DELIMITERS, INDEX, is_spread, piece_of, type_read

_KINDS = {
    type(None): "null",
    bool: "boolean",
    str: "string",
    list: "array",
    dict: "object",
}


class UnsendableError(ValueError):
    pass


class Place:
    """Somewhere in a value, with what the server may take text for there."""

    def __init__(
        self,
        table: Sequence[Mapping[str, Any]],
        name: str,
        index: int | None = 0,
        is_needed: bool = False,
    ) -> None:
        self._table, self.name = table, name
        self.facts = table[index] if table and index is not None else {}
        self.types: Sequence[str] | None = self.facts.get("types")
        """None where it is never in doubt, and empty where the schema names none."""
        self.is_needed = is_needed or "needed" in self.facts
        """Whether leaving it out would mean something other than an empty value."""

    def item(self, index: int) -> Place:
        items = self.facts.get("items", [None])
        found = items[min(index, len(items) - 1)]
        return Place(self._table, f"{self.name}[{index}]", found, is_needed=True)

    def member(self, key: str) -> Place:
        index = self.facts.get("properties", {}).get(key, self.facts.get("others"))
        is_needed = key in self.facts.get("needs", ()) or "patch" in self.facts
        return Place(
            self._table, f"{self.name}[{key!r}]" if self.name else key, index, is_needed
        )

    def may_be(self, kind: str) -> bool:
        return kind in (self.types or ())

    def takes_string(self, text: str) -> bool:
        return self.types == [] or (
            self.may_be("string") and text in self.facts.get("words", [text])
        )

    def kind_read(self, text: str) -> str:
        return type_read(text, self.types or (), is_string=self.takes_string(text))

    def spells_null(self) -> bool:
        return self.types is None or (
            self.kind_read("null") == "null" and not self.may_be("array")
        )

    def leave_out(self) -> None:
        if self.is_needed:
            self.refuse("an empty value would be read as none")

    def refuse(self, reason: str) -> NoReturn:
        raise UnsendableError(
            f"{self.name or 'The body'} cannot be sent in its style: {reason}."
        )


def without_nulls(
    value: Any,
    place: Place,
    encodings: Mapping[str, Sequence[Any]],
    style: str = "form",
) -> Any:
    """Leaves out the members that are null, where text cannot say so and they are not needed."""
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        member, own = place.member(key), encodings.get(key, [style])[0]
        if (
            item is not None
            or own == "json"
            or member.is_needed
            or member.spells_null()
        ):
            kept[key] = (
                without_nulls(item, member, {}, own) if own == "deepObject" else item
            )
    return kept


def check_parameter(parameter: Parameter, value: Any) -> None:
    place, style, explode = (
        Place(parameter.places, parameter.name),
        parameter.style,
        parameter.explode,
    )
    location = parameter.location
    if style == "json":
        return
    if location == "querystring" and isinstance(value, dict):
        _check_spread(value, place, parameter.encodings)
    elif location == "querystring" and value in ("", []):
        place.leave_out()
    elif location in ("path", "header", "querystring") and style != "matrix":
        is_header = location == "header"
        _check_joined(
            value, place, "," * is_header, explode and location != "querystring"
        )
        if is_header and any(text != text.strip() for text in _texts(value)):
            place.refuse("a header loses the spaces around a value")
    elif isinstance(value, dict) and is_spread(style, explode):
        _check_spread(value, place, {})
    else:
        check_field(value, place, style, explode, "," * (style == "cookie"))
    if place.facts.get("blank") and value in ("", [""], [], {}):
        place.leave_out()


def check_form(
    value: Mapping[str, Any], place: Place, encodings: Mapping[str, Sequence[Any]]
) -> None:
    for key, item in value.items():
        check_key(key, place)
        style, explode, *_ = encodings.get(key, ("form", True))
        check_field(item, place.member(key), style, explode)


def check_key(key: str, place: Place) -> None:
    is_declared = key in place.facts.get("properties", ())
    if key in place.facts.get("claimed", ()) or (
        place.facts.get("closed") and not is_declared
    ):
        place.refuse(f"the key {key!r} would be read as another parameter's")
    if "[" in key and not is_declared:
        place.refuse(f"the key {key!r} would be read as a nested one")


def check_field(
    value: Any, place: Place, style: str, explode: bool, unescaped: str = ""
) -> None:
    """`unescaped` is the delimiter, if it is not escaped inside a value."""
    if style == "json":
        return
    if style == "deepObject":
        _check_nested(value, place)
    elif not explode:
        _check_joined(value, place, DELIMITERS.get(style, unescaped))
    elif value == []:
        place.leave_out()
    elif isinstance(value, list):
        _check_items(value, place)
    else:
        _check_whole(value, place)


def check_piece(value: Any, place: Place) -> None:
    own = "string" if hasattr(value, "__bytes__") else _KINDS.get(type(value), "number")
    if place.types or (place.types == [] and own not in ("number", "boolean")):
        text = piece_of(value)
        if (read := place.kind_read(text)) != own:
            place.refuse(f"the {own} `{text[:40]}` would be read as a {read}")


def round_trips(value: Any, place: Place) -> bool:
    """Whether a value that passes `check_field`, exploded, is read exactly as it is."""
    if not isinstance(value, list):
        return place.types != [] or isinstance(value, str)
    are_kept = (
        round_trips(item, place.item(index)) for index, item in enumerate(value)
    )
    return bool(value) and not _is_read_as_its_item(value, place) and all(are_kept)


def _is_read_as_its_item(value: list[Any], place: Place) -> bool:
    if len(value) != 1:
        return False
    text = piece_of(value[0])
    return place.takes_string(text) or place.kind_read(text) not in (
        "string",
        "array",
        "null",
    )


def _check_spread(
    value: dict[str, Any], place: Place, encodings: Mapping[str, Sequence[Any]]
) -> None:
    if place.types == []:
        place.refuse("its schema does not say that it is an object")
    if all(item == [] for item in value.values()) and not place.facts.get("required"):
        place.leave_out()
    _check_not_indexes(value, place)
    check_form(value, place, encodings)


def _check_whole(value: Any, place: Place) -> None:
    if value is None and place.may_be("array"):
        place.refuse("null would be read as an item")
    check_piece(value, place)


def _check_items(value: list[Any], place: Place) -> None:
    for index, item in enumerate(value):
        check_piece(item, place.item(index))
    if _is_read_as_its_item(value, place):
        if value[0] in place.facts.get("words", ()):
            place.refuse(f"a list of only {value[0]!r} would be read as that word")
        check_piece(value[0], place)


def _check_joined(
    value: Any, place: Place, unescaped: str, explode: bool = False
) -> None:
    is_nested, texts = isinstance(value, list | dict), _texts(value)
    is_split = is_nested or place.may_be("array") or place.may_be("object")
    if is_split and unescaped and any(unescaped in text for text in texts):
        place.refuse(f"{unescaped!r} would be read as a delimiter")
    names = (
        value if isinstance(value, dict) else texts if place.may_be("object") else ()
    )
    if explode and unescaped and any("=" in name for name in names):
        place.refuse("'=' would be read as the end of a key")
    if not is_nested:
        _check_whole(value, place)
    elif place.types == []:
        place.refuse("its schema names no type, so it would be read as a string")
    elif texts == [""] or (not value and place.takes_string("")):
        place.refuse("it would be read as another empty value")
    elif isinstance(value, list):
        _check_items(value, place)
    elif place.may_be("array") and not (explode and value):
        place.refuse("an object would be read as a list")
    else:
        _check_not_indexes(value, place)
        for key, item in value.items():
            check_piece(item, place.member(key))


def _check_nested(value: Any, place: Place) -> None:
    if _is_empty(value):
        place.leave_out()
    if isinstance(value, list):
        for index, item in enumerate(value):
            _check_nested(item, place.item(index))
    elif isinstance(value, dict):
        _check_not_indexes(value, place)
        for key, item in value.items():
            if not key or "[" in key or "]" in key:
                place.refuse(f"the key {key!r} cannot stand in brackets")
            _check_nested(item, place.member(key))
    else:
        _check_whole(value, place)


def _is_empty(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return isinstance(value, list | dict) and all(map(_is_empty, inner))


def _check_not_indexes(value: dict[str, Any], place: Place) -> None:
    if (
        value
        and (place.types == [] or place.may_be("array"))
        and all(map(INDEX.fullmatch, value))
    ):
        place.refuse("its keys would be read as a list's indexes")


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return [piece_of(item) for item in (value if isinstance(value, list) else [value])]
