"""Finds the deprecated parameters and request fields of a major, and names them for the log."""

import re
from collections import defaultdict
from typing import TypeAlias, get_args
from urllib.parse import quote

from apivow.common.deprecated_fields import FieldMap, OperationFields, Place, parameter_label
from apivow.common.graphs import closure
from apivow.common.parameters import Location
from apivow.contract.deprecations import notice_of
from apivow.contract.model import Major, Notice, Operation
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import IN_PLACE, branches_of, subschemas

_Key: TypeAlias = tuple[int, str]
_MEMBERS = {
    **dict.fromkeys(["items", "prefixItems", "contains", "unevaluatedItems"], "[]"),
    **dict.fromkeys(["additionalProperties", "patternProperties", "unevaluatedProperties"], ".*"),
}


def logged_name(label: str) -> str:
    """The log separates names with commas."""
    return quote(label, "[]*$@:/")


class DeprecatedFields:
    """A field is named by where it is declared: `Note.colour`, `body.rush` or `query.page`."""

    def __init__(self, major: Major) -> None:
        self._schemas = major.schemas
        self._places: list[Place] = []
        self._indexes: dict[_Key, int] = {}
        self._pending: list[tuple[Place, Node, str]] = []
        self._notices: dict[tuple[int, str], Notice] = {}
        roots = {op.id: self._root(op) for op in major.operations if op.needs_handler}
        while self._pending:
            self._fill(*self._pending.pop())
        self.map = _pruned(roots, self._places) if self._notices else FieldMap({}, [])
        self._roots = roots

    def notice(self, name: str, operation: str) -> Notice | None:
        """Two operations may each have a `query.page`, with different dates."""
        root = self._roots[operation]
        reached = closure(root.children(), lambda index: self._places[index].children())
        places = (root, *(self._places[index] for index in sorted(reached)))
        return next(filter(None, (self._notices.get((id(p), name)) for p in places)), None)

    @staticmethod
    def is_own(name: str) -> bool:
        """Whether an operation declares it, and not a component."""
        return re.split(r"[.\[]", name)[0] in ("body", *get_args(Location))

    def _root(self, operation: Operation) -> Place:
        root = Place()
        for parameter in operation.parameters:
            label = parameter_label(parameter.location, parameter.name)
            notice = notice_of(*self._schemas.parts(parameter.schema), parameter.node)
            self._add_property(root, label, parameter.schema, label, notice)
        contents = operation.request_contents
        bodies = [self._index(content.schema, "body") for content in contents]
        items = [self._index(c.item_schema, "body[]") for c in contents if c.item_schema]
        root.properties["body"] = len(self._places)
        self._places.append(Place(also=bodies, others=items))
        return root

    def _index(self, schema: Schema, label: str) -> int:
        if (key := (id(schema), label)) not in self._indexes:
            self._indexes[key] = len(self._places)
            self._places.append(place := Place())
            if isinstance(schema, Node):
                self._pending.append((place, schema, label))
        return self._indexes[key]

    def _add_property(
        self, place: Place, key: str, schema: Schema, label: str, notice: Notice | None
    ) -> None:
        if notice:
            place.deprecated[key] = name = logged_name(label)
            self._notices[id(place), name] = notice
        if isinstance(schema, Node) and ("$ref" in schema or any(subschemas(schema))):
            place.properties[key] = self._index(schema, label)

    def _fill(self, place: Place, schema: Node, label: str) -> None:
        schemas = self._schemas
        if "$ref" in schema:
            place.also.append(self._index(schemas.target(schema), referenced_name(schema["$ref"])))
        for key, own in schema.get("properties", {}).items():
            if not schemas.annotation("readOnly", own):
                notice = notice_of(*schemas.parts(own))
                self._add_property(place, key, own, f"{label}.{key}", notice)
        tagged = set()
        if (branches := branches_of(schema)) and (tags := schemas.tags(schema)):
            place.tag = tags.property
            for index, (branch, values) in enumerate(zip(branches, tags.values, strict=True)):
                place.variants |= dict.fromkeys(values, self._index(branch, label))
                if values and index != tags.default:
                    tagged.add(id(branch))
        for keyword, child in subschemas(schema):
            if keyword in _MEMBERS:
                place.others.append(self._index(child, label + _MEMBERS[keyword]))
                if "patternProperties" not in schema:
                    place.declared = [*schema.get("properties", ())]
            elif keyword in IN_PLACE and keyword != "not" and id(child) not in tagged:
                place.also.append(self._index(child, label))


def _pruned(roots: dict[str, Place], places: list[Place]) -> FieldMap:
    """Without the places from which no deprecated field can be reached."""
    parents = defaultdict(list)
    for index, place in enumerate(places):
        for child in place.children():
            parents[child].append(index)
    marked = (index for index, place in enumerate(places) if place.deprecated)
    kept = {old: new for new, old in enumerate(sorted(closure(marked, parents.__getitem__)))}

    def renumbered(place: Place) -> Place:
        others = [kept[child] for child in place.others if child in kept]
        variants = {tag: kept[child] for tag, child in place.variants.items() if child in kept}
        return Place(
            deprecated=place.deprecated,
            properties={key: kept[to] for key, to in place.properties.items() if to in kept},
            others=others,
            declared=place.declared if others else [],
            also=[kept[child] for child in place.also if child in kept],
            tag=place.tag if variants else None,
            variants=variants,
        )

    field_map = FieldMap({}, [renumbered(places[old]) for old in kept])
    children = {index: place.children() for index, place in enumerate(field_map.places)}
    for operation, root in zip(roots, map(renumbered, roots.values()), strict=True):
        reached = (
            field_map.places[index] for index in closure(root.children(), children.__getitem__)
        )
        if names := {name for place in (root, *reached) for name in place.deprecated.values()}:
            field_map.operations[operation] = OperationFields(sorted(names), root)
    return field_map
