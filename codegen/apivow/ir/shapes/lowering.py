"""From schemas to shapes."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from apivow.contract.names import Claim, pascal, words
from apivow.contract.nodes import Node, Schema, referenced_name, remembering
from apivow.contract.schemas import JSON_TYPES, Schemas, branches_of, is_file, json_type
from apivow.contract.views import HIDING_KEYWORD, Direction
from apivow.ir.shapes.model import (
    ANY,
    Alias,
    Constant,
    Field,
    ListOf,
    MapOf,
    Record,
    Scalar,
    Shape,
    TaggedUnion,
    Union,
    union_of,
)
from apivow.ir.shapes.sites import (
    SHAPING,
    Part,
    Place,
    Site,
    component_site,
    mentioned_properties,
    parts_of,
    sole_component,
)
from apivow.ir.shapes.usage import Usage

_TYPE_ORDER = ("object", "array", "string", "integer", "number", "boolean", "null")
_TYPED_FORMATS = ("date", "date-time", "uuid")
_OPENING = ("additionalProperties", "patternProperties", "unevaluatedProperties")
_LONGEST_TITLE = 5


class _Value(NamedTuple):
    """A value to find the type of."""

    sites: list[Site]
    """All apply to it. Its type is named after the last."""
    direction: Direction
    chosen: frozenset[int] = frozenset()
    """The unions that it has taken a branch of."""
    passed: frozenset[int] = frozenset()
    """Those that it will not take a branch of, since every combination would need a type."""

    @property
    def schemas(self) -> list[Schema]:
        return [site.schema for site in self.sites]

    @property
    def place(self) -> Place:
        return self.sites[-1].place

    def named(self, step: str) -> "_Value":
        return self._replace(sites=[*self.sites, Site(True, self.place.then(step))])


class Lowering:
    def __init__(self, schemas: Schemas, usage: Usage) -> None:
        self.definitions: dict[Hashable, Record | Alias] = {}
        self._schemas = schemas
        self._usage = usage
        self._components: dict[tuple[str, Direction], Shape] = {}
        self._unfilled: deque[tuple[Record, Callable[[], list[Field]]]] = deque()
        self._declared = remembering(self._find_declared)

    def shape(self, site: Site, direction: Direction) -> Shape:
        """Records come back empty, which is how recursion ends. `finish` fills them."""
        return self._shape([site], direction)

    def finish(self) -> None:
        while self._unfilled:
            record, fields = self._unfilled.popleft()
            record.fields = fields()

    def component(self, name: str, direction: Direction) -> Shape:
        if (name, direction) in self._components:
            return self._components[name, direction]
        site = component_site(name, self._schemas)
        if direction == "request" and not self._usage.is_directional([site.schema]):
            shape = self.component(name, "response")
        else:
            value = _Value([site], direction)
            alias = Alias(self._claim(value), self._description(value.sites))
            self._components[name, direction] = alias
            shape = alias.shape = self._lower(value)
            members = shape.members if isinstance(shape, Union) else (shape,)
            if not any(isinstance(m, Record) and m.claim.name == alias.claim.name for m in members):
                self.definitions[name, direction] = alias
                shape = shape if isinstance(shape, Scalar | Record) else alias
        self._components[name, direction] = shape
        return shape

    def _shape(self, sites: list[Site], direction: Direction) -> Shape:
        # A subtype that only redescribes a property shares its base's type for it.
        shaped = [site for site in sites if self._shapes_a_value(site.schema)] if sites[1:] else []
        return self._lower(_Value(shaped or sites, direction)) if sites else ANY

    def _shapes_a_value(self, schema: Schema) -> bool:
        parts = self._schemas.parts(schema)
        return any(SHAPING & part.keys() or "format" in part or is_file(part) for part in parts)

    def _lower(self, value: _Value) -> Shape:
        if name := sole_component(value.sites, self._schemas):
            return self.component(name, value.direction)
        if (listed := self._schemas.values(*value.schemas)) is not None:
            return union_of(map(_constant, listed))
        parts = parts_of(value.sites, self._schemas)
        unions = [
            part
            for part in parts
            if id(branches := branches_of(part.node)) not in value.passed
            and any(map(self._shapes_a_value, branches))
        ]
        if unions:
            return self._union(value, unions)
        types = self._schemas.types(*value.schemas)
        if types == JSON_TYPES:
            return Scalar("file") if any(is_file(part.node) for part in parts) else ANY
        types -= {"integer"} if "number" in types else set()
        if len(types - {"null"}) > 1 and len(value.place.steps) == 1:
            value = value.named("object")
        return union_of(self._of_type(kind, value, parts) for kind in _TYPE_ORDER if kind in types)

    def _of_type(self, kind: Any, value: _Value, parts: list[Part]) -> Shape:
        def under(keyword: str, step: str, unless: str) -> Shape:
            if any(unless in part.node for part in parts):
                return ANY
            sites = [Site(node[keyword], at.then(step)) for node, at in parts if keyword in node]
            return self._shape(sites, value.direction)

        if kind == "array":
            return ListOf(under("items", "item", unless="prefixItems"))
        if kind == "object" and any(part.node.get("properties") for part in parts):
            return self._record(value, parts, lambda: self._fields(value))
        if kind == "object":
            return MapOf(under("additionalProperties", "value", unless="patternProperties"))
        if kind == "string" and any(is_file(part.node) for part in parts):
            return Scalar("file")
        # A parsed value may be written back in another spelling, which a pattern could refuse.
        if kind == "string" and not any("pattern" in part.node for part in parts):
            format_ = self._schemas.annotation("format", *value.schemas)
            return Scalar(format_ if format_ in _TYPED_FORMATS else kind)
        return Scalar(kind)

    def _union(self, value: _Value, unions: list[Part]) -> Shape:
        node = unions[0].node
        branches = branches_of(node)
        tags = self._schemas.tags(node)
        shared = self._schemas.properties(*value.schemas).keys()
        chosen = value.chosen | {id(branches)}
        passed = value.passed | {id(branches_of(part.node)) for part in unions}
        members: list[Shape] = []
        tagged: list[tuple[str, Shape]] = []
        options: list[_Value] = []
        for index, branch in enumerate(branches):
            if not self._schemas.types(*value.schemas, branch):
                continue
            own_tags = tags.values[index] if tags else ()
            site = Site(
                branch, value.place.then(self._label(branches, index, own_tags, value.place))
            )
            options.append(_Value([*value.sites, site], value.direction, chosen, passed))
            name = sole_component([site], self._schemas)
            if name and not unions[1:] and shared <= self._declared(branch):
                members.append(self.component(name, value.direction))
            else:
                members.append(self._lower(options[-1]))
            tagged += [(tag, members[-1]) for tag in own_tags]
        if tags and tagged:
            return TaggedUnion(union_of(members), tags.property, tuple(tagged))
        if "oneOf" not in node and self._usage.is_sent(node) and self._may_mix(branches):
            members.append(self._mixture(value, options))
        return union_of(members)

    def _label(self, branches: list[Schema], index: int, tags: tuple[str, ...], at: Place) -> str:
        types = [self._schemas.types(branch) for branch in branches]
        if sum(own != {"null"} for own in types) == 1:
            return ""
        kinds = types[index] & {"object", "array"}
        if sum(bool(own & kinds) for own in types) <= 1:
            return "object" if "object" in kinds and len(at.steps) == 1 else ""
        branch = branches[index]
        node = branch if isinstance(branch, Node) else {}
        title = node.get("title", "") if len(words(node.get("title", ""))) <= _LONGEST_TITLE else ""
        names = [*tags, referenced_name(node["$ref"]) if "$ref" in node else title]
        return next((name for name in names if words(name)), f"option {index + 1}")

    def _find_declared(self, schema: Schema) -> set[str]:
        """The properties that every type for this schema has."""
        names = set(self._schemas.properties(schema))
        for part in self._schemas.parts(schema):
            if branches := branches_of(part):
                names |= set.intersection(*map(self._declared, branches))
        return names

    def _may_mix(self, branches: list[Schema]) -> bool:
        """Whether an `anyOf` takes objects whose properties no one branch would keep."""
        names = [
            set(self._schemas.properties(branch))
            for branch in branches
            if self._schemas.annotation("additionalProperties", branch) is not False
        ]
        return bool(names) and set().union(*map(self._declared, branches)) not in [*names, set()]

    def _mixture(self, value: _Value, options: list[_Value]) -> Record:
        def fields() -> list[Field]:
            merged: dict[str, Field] = {}
            for member in (field for option in options for field in self._fields(option)):
                earlier = merged.get(member.name, member)
                merged[member.name] = Field(
                    member.name,
                    union_of([earlier.shape, member.shape]),
                    nullable=earlier.nullable or member.nullable,
                )
            return list(merged.values())

        record = self._record(value.named("mixed"), parts_of(value.sites, self._schemas), fields)
        record.description = "A value with the properties of several alternatives."
        return record

    def _record(
        self, value: _Value, parts: list[Part], fields: Callable[[], list[Field]]
    ) -> Record:
        claim = self._claim(value)
        is_directional = self._usage.is_directional(value.schemas)
        key = (*(id(part.node) for part in parts), is_directional and value.direction)
        if not isinstance(record := self.definitions.get(key), Record):
            is_open = any(part.node.get(k, False) is not False for part in parts for k in _OPENING)
            record = self.definitions[key] = Record(claim, self._description(value.sites), is_open)
            record.schemas = value.schemas
            self._unfilled.append((record, fields))
        return record

    def _fields(self, value: _Value) -> list[Field]:
        declared: dict[str, list[Site]] = {}
        for node, place in parts_of(value.sites, self._schemas):
            for name, schema in node.get("properties", {}).items():
                declared.setdefault(name, []).append(Site(schema, place.then(name or "field")))
        required = self._schemas.required(*value.schemas)
        for name in mentioned_properties(value.schemas, self._schemas, value.chosen):
            declared.setdefault(name, [])
        declared |= {name: [] for name in sorted(required - declared.keys())}
        fields = (
            self._field(name, at, name in required, value.direction)
            for name, at in declared.items()
        )
        return [field for field in fields if field]

    def _field(
        self, name: str, sites: list[Site], required: bool, direction: Direction
    ) -> Field | None:
        schemas = [site.schema for site in sites]
        types = self._schemas.types(*schemas)
        if not types or self._schemas.annotation(HIDING_KEYWORD[direction], *schemas):
            return None
        return Field(
            name,
            self._shape(sites, direction),
            required=required,
            nullable="null" in types,
            default=self._schemas.only_value(*schemas)
            if required
            else self._schemas.default(*schemas),
            description=self._description(sites),
        )

    def _claim(self, value: _Value) -> Claim:
        steps, is_shared = value.place
        is_input = is_shared and value.direction == "request"
        is_input = is_input and self._usage.is_directional(value.schemas)
        name = "".join(map(pascal, steps)) + ("Input" if is_input else "")
        origin = "|".join("/".join(site.place.steps) for site in value.sites)
        is_component = is_shared and len(steps) == 1
        rank = (name != steps[0]) + is_input if is_component else 2 + len(value.sites)
        return Claim(name, origin + ("|input" if is_input else ""), rank)

    def _description(self, sites: list[Site]) -> str:
        own = [part.node for part in parts_of(sites, self._schemas, follow=False)]
        return next((node["description"] for node in own[::-1] if "description" in node), "")


def _constant(value: Any) -> Shape:
    match kind := json_type(value):
        case "string" | "boolean":
            return Constant(value, type(value))
        case "integer":
            return Constant(int(value), int)
        case "array":
            return ListOf(ANY)
        case "object":
            return MapOf(ANY)
        case _:
            return Scalar("null" if kind == "null" else "number")
