"""Where the text of a parameter or a form could be read as more than one value.

A core checks what it is about to send against a table of places. The first is the whole value, and
the others are known by their indexes. A place may have:

- `types`, if text could stand for several of them there. It is empty if the schema names none;
- `words`, if only these strings are allowed;
- `needs`, the members that may not be left out when they are empty;
- `items`, `properties` and `others`, which lead to the places inside it. None is a plain one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from apivow.common.graphs import closure
from apivow.common.outlines import Outline
from apivow.common.styles import is_spread, type_read
from apivow.contract.memo import memoized
from apivow.contract.model import Content, Encoding, Operation, Parameter
from apivow.contract.nodes import Schema, drop_empty
from apivow.contract.schemas import Schemas
from apivow.ir.api import Api
from apivow.ir.unpublished import PrivateEntries, private_values

_VARIANTS_READ = 200


class _Place(NamedTuple):
    outline: Outline
    levels: float
    """How many below it are written as text. Those further down are inside JSON."""


def form_places(content: Content, operation: Operation, api: Api) -> list[dict[str, Any]]:
    """The first says if it is a `patch`, where a field that is left out keeps its old value."""
    if content.kind not in ("form", "multipart", "text"):
        return []
    view, is_patch = api.requests, operation.method == "PATCH"
    form = (view.shared(content.schema), content.kind, _deep_objects(content.encodings), is_patch)
    return _form_rows(view.schemas.components, api.private_entries, *form)


@memoized
def _form_rows(
    components: Mapping[str, Schema],
    private: PrivateEntries,
    schema: Schema,
    kind: str,
    encoded: Mapping[str, bool],
    is_patch: bool,
) -> list[dict[str, Any]]:
    schemas = Schemas(components)
    root = _Place(Outline([schema], schemas.target), 0 if kind == "text" else 2)
    table = _Table(root, encoded, schemas, private, is_multipart=kind == "multipart")
    return table.rows(drop_empty(patch=is_patch))


def _deep_objects(encodings: Mapping[str, Encoding]) -> dict[str, bool]:
    """For each field that has an encoding, whether its style is `deepObject`."""
    return {name: encoding.style == "deepObject" for name, encoding in encodings.items()}


def parameter_places(parameter: Parameter, operation: Operation, api: Api) -> list[dict[str, Any]]:
    """The first also has the keys that others have `claimed`, and what an empty value means."""
    if parameter.style == "json":
        return []
    outline = _outline(parameter.schema, api)
    outline.types.discard("null")  # None leaves the parameter out.
    is_whole = parameter.location == "querystring"
    rules = drop_empty(blank=parameter.allow_empty and not parameter.required)
    if parameter.location not in ("path", "header") and (outline.may_nest or rules or is_whole):
        has_default = _has_default(outline, api.requests.schemas)
        rules |= drop_empty(needed=parameter.required or has_default or _is_never_empty(outline))
    if "object" in outline.types and (is_whole or is_spread(parameter.style, parameter.explode)):
        rules |= _spread_rules(parameter, outline, operation, api)
    root = _Place(outline, math.inf if parameter.style == "deepObject" else 2)
    encoded = _deep_objects(parameter.encodings)
    return _Table(root, encoded, api.requests.schemas, api.private_entries).rows(rules)


def _spread_rules(
    parameter: Parameter, outline: Outline, operation: Operation, api: Api
) -> dict[str, Any]:
    location = "query" if parameter.location == "querystring" else parameter.location
    claimed = {scheme.key for scheme in api.major.schemes.values() if scheme.location == location}
    has_rival = False
    for other in operation.parameters if location in ("query", "cookie") else ():
        if other.location == location and other is not parameter:
            theirs = _outline(other.schema, api)
            claimed.add(other.name)
            if is_spread(other.style, other.explode) and "object" in theirs.types:
                claimed |= theirs.properties
                has_rival |= theirs.takes_any_key
    claimed -= outline.properties
    claimed |= set() if outline.is_object else {parameter.name}
    is_kept = parameter.required and outline.is_object
    return drop_empty(claimed=sorted(claimed), closed=has_rival, required=is_kept)


def _has_default(outline: Outline, schemas: Schemas) -> bool:
    """Other than an empty one."""
    return any(schemas.default(schema) not in (None, "", [], {}) for schema in outline.schemas)


def _is_never_empty(outline: Outline) -> bool:
    """To leave out an empty one would turn a request that is invalid into one with no filter."""
    sizes = (part.get(key) for part in outline.parts for key in ("minItems", "minProperties"))
    return "null" not in outline.types and any(sizes)


def _outline(schema: Schema, api: Api) -> Outline:
    return Outline([api.requests.shared(schema)], api.requests.schemas.target)


class _Table:
    def __init__(
        self,
        root: _Place,
        encoded: Mapping[str, bool],
        schemas: Schemas,
        private: PrivateEntries,
        *,
        is_multipart: bool = False,
    ) -> None:
        self._is_multipart = is_multipart
        self._private = private
        self._root, self._encoded, self._schemas = root, encoded, schemas
        self._inside: dict[_Place, dict[str | int | None, _Place]] = {}
        self._own: dict[_Place, dict[str, Any]] = {}
        self._holders: defaultdict[_Place, list[_Place]] = defaultdict(list)
        closure([root], self._visit)
        in_doubt = (place for place, own in self._own.items() if own)
        self._listed = set(closure(in_doubt, self._holders.__getitem__))

    def _visit(self, place: _Place) -> Iterable[_Place]:
        self._inside[place] = self._children(place)
        self._own[place] = self._types(place) | drop_empty(needs=self._needs(place))
        for child in self._inside[place].values():
            self._holders[child].append(place)
        return self._inside[place].values()

    def rows(self, rules: Mapping[str, Any] = {}) -> list[dict[str, Any]]:
        places = [place for place in self._inside if place in self._listed or place is self._root]
        indexes = {place: index for index, place in enumerate(places)}
        rows = [self._row(place, indexes, rules if place is self._root else {}) for place in places]
        return rows if any(rows) else []

    def _row(
        self, place: _Place, indexes: dict[_Place, int], rules: Mapping[str, Any]
    ) -> dict[str, Any]:
        inside = {step: indexes.get(child) for step, child in self._inside[place].items()}
        items = [index for step, index in inside.items() if isinstance(step, int)]
        others = inside.get(None)
        lists_all = others is not None or "closed" in rules
        properties = {
            step: index
            for step, index in inside.items()
            if isinstance(step, str) and (index is not None or lists_all or "[" in step)
        }
        row = {**self._own[place], **rules, **drop_empty(properties=properties)}
        row |= {"items": items} if any(index is not None for index in items) else {}
        return row | ({} if others is None else {"others": others})

    def _children(self, place: _Place) -> dict[str | int | None, _Place]:
        outline, levels = place.outline, place.levels - 1
        if levels < 0 and self._is_multipart:
            levels = math.inf  # What is around a file is written in brackets, at any depth.
        children: dict[str | int | None, _Place] = {}
        if levels >= 0 and (not outline.types or "array" in outline.types):
            children |= {n: _Place(item, levels) for n, item in enumerate(outline.items)}
        if levels >= 0 and (not outline.types or "object" in outline.types):
            encoded = self._encoded if place is self._root else {}
            for name in sorted(outline.properties | encoded.keys()):
                is_deep = encoded.get(name)
                children[name] = _Place(outline.member(name), math.inf if is_deep else levels)
            if outline.takes_any_key:
                children[None] = _Place(outline.member(None), levels)
        return children

    def _needs(self, place: _Place) -> list[str]:
        required = {name for part in place.outline.parts for name in part.get("required", ())}
        members = {name: child.outline for name, child in self._inside[place].items()}
        return [
            name
            for name, member in members.items()
            if isinstance(name, str)
            and (member.may_nest or "null" in member.types)
            and (name in required or _has_default(member, self._schemas) or _is_never_empty(member))
        ]

    def _types(self, place: _Place) -> dict[str, Any]:
        types, schemas = set(place.outline.types), place.outline.schemas
        if not types:
            return {"types": []}
        if "string" not in types and place.outline.may_take_others:
            types |= {"string"} & {name for s in schemas for name in self._schemas.types(s)}
        if len(types) == 1:
            return {}
        words = self._words(schemas) if "string" in types else []
        if words is None:
            is_unclear = not types.isdisjoint(("integer", "number", "boolean", "null"))
        else:
            is_unclear = any(type_read(word, types, is_string=False) != "string" for word in words)
        is_unclear |= "array" in types and not types.isdisjoint(("object", "null"))
        if place.levels != math.inf:
            is_unclear |= "array" in types or ("object" in types and types != {"object", "null"})
        if not is_unclear:
            return {}
        return {"types": sorted(types)} | ({"words": words} if words else {})

    def _words(self, schemas: list[Schema]) -> list[str] | None:
        """The only strings that are allowed, if there is such a list."""
        words: set[str] = set()
        for schema in schemas:
            variants = list(islice(self._schemas.variants(schema), _VARIANTS_READ))
            for variant in variants:
                if "string" in self._schemas.types(*variant):
                    values = self._schemas.values(*variant)
                    is_partial = private_values(self._private, *self._schemas.parts(*variant))
                    if values is None or is_partial or len(variants) == _VARIANTS_READ:
                        return None
                    words.update(value for value in values if isinstance(value, str))
        return sorted(words)
