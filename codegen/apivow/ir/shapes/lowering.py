"""From schemas to shapes.

No shape drops a key that its schemas declare or allow. Where none says exactly which those are, a
wider one is taken, and the runtime prunes the value by the schema.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from apivow.contract.deprecations import notice_of
from apivow.contract.extensions import SDK_NAME, registry_enums
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import (
    APPLICATORS,
    JSON_TYPES,
    Schemas,
    branches_of,
    is_file,
    json_type,
)
from apivow.contract.views import HIDING_KEYWORD, Direction, withheld_items
from apivow.ir.constraints import constraints
from apivow.ir.shapes.ambiguous_unions import (
    flatten_shared_unions,
    has_unchecked_rival,
    mark_rivals,
)
from apivow.ir.shapes.declarations import (
    Declarations,
    container_branches,
    further_values,
    is_open,
    items_at,
    key_names,
    possible_items,
    prefix_length,
    values_at,
)
from apivow.ir.shapes.mixtures import Mixing
from apivow.ir.shapes.model import (
    ANY,
    EXACT_ANY,
    NULL,
    WIDE_INTEGER,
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
    alternatives,
    union_of,
)
from apivow.ir.shapes.names import branch_label, claim_of
from apivow.ir.shapes.sites import (
    SHAPING,
    Part,
    Site,
    Value,
    component_site,
    parts_of,
    sole_component,
)
from apivow.ir.shapes.usage import Usage, is_wide

_TYPE_ORDER = ("object", "array", "string", "integer", "number", "boolean", "null")
_TYPED_FORMATS = ("date", "date-time", "uuid")
_DEEPEST = 30
"""Of lists and maps within each other. A component that is deeper is lowered afterwards."""


class Lowering:
    def __init__(self, schemas: Schemas, usage: Usage) -> None:
        self.definitions: dict[Hashable, Record | Alias] = {}
        self.widened: set[int] = set()
        """By id, the schemas whose shapes keep more than they declare."""
        self.overlapping: set[int] = set()
        """By id, each untagged `oneOf` of which several branches take objects or arrays."""
        self._schemas = schemas
        self._declarations = Declarations(schemas)
        self._unions: list[tuple[Value, Shape]] = []
        self._one_ofs: list[Shape] = []
        self._underway: set[Hashable] = set()
        self._usage = usage
        self._components: dict[tuple[str, Direction], Shape] = {}
        self._unfilled: deque[tuple[Record, Callable[[], list[Field]]]] = deque()
        self._postponed: deque[tuple[Alias, Value]] = deque()
        self._mixing = Mixing(schemas, self._declarations, usage)
        self._possibilities: dict[Hashable, list[Node]] = {}
        self._leaves: dict[tuple[str, bool], Field | None] = {}

    def shape(self, site: Site, direction: Direction) -> Shape:
        """Records come back empty, which is how recursion ends. `finish` fills them."""
        return self._shape([site], direction)

    def finish(self) -> None:
        while self._unfilled or self._postponed:
            if self._postponed:
                alias, value = self._postponed.popleft()
                alias.shape = self._lower(value)
            else:
                record, fields = self._unfilled.popleft()
                record.fields = fields()
        for key, shape in self.definitions.items():
            if isinstance(shape, Record) and isinstance(key, tuple) and key[-1] == "request":
                output = self.definitions.get((*key[:-1], "response"))
                shape.output = output if isinstance(output, Record) else None
        for member in (member for union in self._one_ofs for member in alternatives(union)):
            if isinstance(member, Record):
                member.is_exclusive = True
        for value, union in self._unions:
            mark_rivals(union, self._schemas)
            if has_unchecked_rival(union) and self._declarations.has_properties(value.schemas):
                self._widen(value)
        flatten_shared_unions(s for s in self.definitions.values() if isinstance(s, Alias))

    def component(self, name: str, direction: Direction) -> Shape:
        if (name, direction) in self._components:
            return self._components[name, direction]
        site = component_site(name, self._schemas)
        if direction == "request" and not self._usage.is_directional([site.schema]):
            shape = self.component(name, "response")
        else:
            value = Value([site], direction)
            alias = Alias(claim_of(value, self._usage), self._description(value.sites))
            self._components[name, direction] = alias
            if len(self._underway) > _DEEPEST and self._is_collection(site.schema):
                self.definitions[name, direction] = alias
                self._postponed.append((alias, value))
                return alias
            shape = alias.shape = self._lower(value)
            members = shape.members if isinstance(shape, Union) else (shape,)
            if not any(isinstance(m, Record) and m.claim.name == alias.claim.name for m in members):
                self.definitions[name, direction] = alias
                shape = shape if isinstance(shape, Scalar | Record) else alias
        self._components[name, direction] = shape
        return shape

    def _is_collection(self, schema: Schema) -> bool:
        """If so, no record will take its name."""
        nodes = self._declarations.possible([schema])
        is_list = "array" in self._schemas.types(schema)
        return is_list or not any(node.get("properties") for node in nodes)

    def _shape(
        self, sites: list[Site], direction: Direction, possible: Sequence[Schema] = ()
    ) -> Shape:
        """`possible` may apply too. Their keys get room, but they cannot narrow a type."""
        # A subtype that only redescribes a property shares its base's type for it.
        shaped = [site for site in sites if self._shapes_a_value(site.schema)] if sites[1:] else []
        schemas = [site.schema for site in shaped or sites]
        own = set(map(id, schemas))
        others = {
            id(s): s for s in (*(site.schema for site in sites), *possible) if id(s) not in own
        }
        conditional = tuple(s for s in others.values() if self._declarations.extends([s], schemas))
        value = Value(shaped or sites, direction, conditional=conditional)
        if conditional:
            self._widen(value)
        return self._lower(value) if sites else self._usage.untyped(possible)

    def _widen(self, value: Value) -> None:
        self.widened.update(
            id(s) for s in (*value.schemas, *value.conditional) if isinstance(s, Node)
        )

    def _possible(self, value: Value) -> list[Node]:
        schemas = [*value.schemas, *value.conditional]
        if (key := (value.chosen, *map(id, schemas))) not in self._possibilities:
            self._possibilities[key] = self._declarations.possible(schemas, value.chosen)
        return self._possibilities[key]

    def _anything(self, value: Value) -> Shape:
        if self._declarations.has_properties([*value.schemas, *value.conditional]):
            self._widen(value)
        return self._usage.untyped([*value.schemas, *value.conditional])

    def _shapes_a_value(self, schema: Schema) -> bool:
        parts = self._schemas.parts(schema)
        return any(SHAPING & part.keys() or "format" in part or is_file(part) for part in parts)

    def _lower(self, value: Value) -> Shape:
        if name := self._sole_component(value):
            return self.component(name, value.direction)
        parts = parts_of(value.sites, self._schemas)
        if (listed := self._schemas.values(*value.schemas)) is not None:
            registry = next((e.registry for part in parts for e in registry_enums(part.node)), "")
            return union_of(_constant(item, registry) for item in listed)
        nodes = frozenset(id(node) for node in (*(part.node for part in parts), *value.conditional))
        if (key := (nodes, value.passed, value.direction)) in self._underway:
            # A loop of lists or maps that has no name to refer to.
            return self._anything(value)
        self._underway.add(key)
        shape = self._of_parts(value, parts)
        self._underway.remove(key)
        return self._anything(value) if shape == ANY else shape

    def _sole_component(self, value: Value) -> str | None:
        if value.conditional or not (name := sole_component(value.sites, self._schemas)):
            return None
        own = [part.node for part in parts_of(value.sites, self._schemas, follow=False)]
        own += self._declarations.possible(node["if"] for node in own if "if" in node)
        return None if self._declarations.adds(own, [self._schemas.components[name]]) else name

    def _of_parts(self, value: Value, parts: list[Part]) -> Shape:
        unions = [
            part
            for part in parts
            if id(branches := branches_of(part.node)) not in value.passed
            and any(map(self._shapes_a_value, branches))
        ]
        if unions and value.chosen and self._declarations.combinations.are_too_many(unions[0].node):
            value = value._replace(passed=value.passed | {id(branches_of(u.node)) for u in unions})
        elif unions:
            return self._union(value, unions)
        types = self._schemas.types(*value.schemas)
        if types == JSON_TYPES:
            return Scalar("file") if any(is_file(part.node) for part in parts) else ANY
        types -= {"integer"} if "number" in types else set()
        if len(types - {"null"}) > 1 and len(value.place.steps) == 1:
            value = value.named("object")
        return union_of(self._of_type(kind, value, parts) for kind in _TYPE_ORDER if kind in types)

    def _of_type(self, kind: Any, value: Value, parts: list[Part]) -> Shape:
        if kind == "array":
            return self._list(value, parts)
        if kind == "object" and any(part.node.get("properties") for part in parts):
            return self._record(value, parts, lambda: self._fields(value))
        if kind == "object":
            return self._map(value, parts)
        if kind == "string" and any(is_file(part.node) for part in parts):
            return Scalar("file")
        # A parsed value may be written back in another spelling, which a pattern could refuse.
        if kind == "string" and not any("pattern" in part.node for part in parts):
            format_ = self._schemas.annotation("format", *value.schemas)
            return Scalar(format_ if format_ in _TYPED_FORMATS else kind)
        if kind == "number" and self._schemas.annotation("format", *value.schemas) == "decimal":
            return Scalar("decimal")
        if kind == "integer" and is_wide([part.node for part in parts]):
            return WIDE_INTEGER
        return Scalar(kind)

    def _list(self, value: Value, parts: list[Part]) -> Shape:
        possible = self._possible(value)
        nodes = [part.node for part in parts]
        places = {id(node): place for node, place in parts}
        length = prefix_length(nodes)
        last = max(length, prefix_length(possible))

        def item(step: str, *indexes: int) -> Shape:
            sites = [
                Site(s, places[id(node)].then(step)) for node, s in items_at(nodes, indexes[0])
            ]
            others = [schema for index in indexes for schema in possible_items(possible, index)]
            shape = self._shape(sites, value.direction, others)
            may_be_blank = any(
                withheld_items(self._schemas, node, possible_items([node], index), value.direction)
                for index in indexes
                if index < last
                for node in possible
            )
            return union_of([shape, NULL]) if may_be_blank else shape

        prefix = tuple(item(f"item {index + 1}", index) for index in range(length))
        if not prefix:
            return ListOf(item("item", *range(last + 1)))
        required = min(length, max(int(node.get("minItems", 0)) for node in nodes))
        is_closed = any(node.get("maxItems", length + 1) <= length for node in nodes)
        if is_closed or any(schema is False for _, schema in items_at(nodes, length)):
            return ListOf(ANY, prefix, required, is_closed=True)
        return ListOf(item("item", *range(length, last + 1)), prefix, required)

    def _map(self, value: Value, parts: list[Part]) -> Shape:
        possible = self._possible(value)
        others = further_values(possible)
        others += [child for node in possible for child in node.get("properties", {}).values()]
        if any(node.get("properties") for node in possible):
            self._widen(value)
        sites = [
            Site(node["additionalProperties"], place.then("value"))
            for node, place in parts
            if "additionalProperties" in node
        ]
        has_patterns = any("patternProperties" in part.node for part in parts)
        return MapOf(self._shape([] if has_patterns else sites, value.direction, others))

    def _union(self, value: Value, unions: list[Part]) -> Shape:
        node = unions[0].node
        branches = branches_of(node)
        tags = self._schemas.tags(node)
        shared = self._schemas.properties(*value.schemas).keys()
        passed = value.passed | {id(branches_of(part.node)) for part in unions}
        parent = value._replace(chosen=value.chosen | {id(branches)}, passed=passed)
        beside = self._possible(parent)
        allowed = self._schemas.types(*value.schemas)
        types = [self._schemas.types(branch) for branch in branches]
        counts = Counter(types)
        members: dict[int, Shape] = {}
        options: list[Value] = []
        for index, branch in enumerate(branches):
            if not allowed & types[index]:
                continue
            label = branch_label(
                self._schemas, branch, counts, value.place, tags.values[index] if tags else ()
            )
            site = Site(branch, value.place.then(f"option {index + 1}" if label is None else label))
            options.append(parent._replace(sites=[*value.sites, site]))
            name = self._sole_component(Value([site], value.direction))
            if (
                name
                and not unions[1:]
                and shared <= self._declarations.always_declared(branch)
                and not self._declarations.adds(beside, [branch])
            ):
                members[index] = self.component(name, value.direction)
            else:
                members[index] = self._lower(options[-1])
        is_exclusive = "oneOf" in node or (tags and (tags.required or tags.default is not None))
        mixtures = [] if is_exclusive else self._mixtures(parent, node, options, bool(tags))
        union = union_of([*members.values(), *mixtures])
        if tags and any(tags.values[index] or index == tags.default for index in members):
            tagged = tuple((tag, members[n]) for n in members for tag in tags.values[n])
            default = None if tags.default is None else members.get(tags.default)
            return TaggedUnion(union, tags.property, tagged, default)
        if "oneOf" in node and container_branches(self._schemas, node)[1:]:
            self.overlapping.add(id(node))
        self._unions.append((value, union))
        self._one_ofs += [union] * ("oneOf" in node)
        return union

    def _mixtures(
        self, value: Value, union: Node, options: list[Value], is_tagged: bool
    ) -> list[Shape]:
        """Members for the values that fit several branches of an `anyOf`."""
        if self._mixing.may_hide_in_one_branch(union):
            self._widen(value)
        objects = [o for o in options if "object" in self._schemas.types(*o.schemas)]
        mixtures: list[Shape] = []
        if objects[1:] and self._mixing.mixes_objects(union, is_tagged):
            mixtures.append(self._mixture(value, objects))
        if self._mixing.mixes_lists(union):
            mixtures.append(ListOf(self._anything(value)))
        return mixtures

    def _mixture(self, value: Value, options: list[Value]) -> Record:
        nodes = [self._possible(option) for option in options]

        def fields() -> list[Field]:
            mixed = self._mixing.fields(list(zip(nodes, map(self._fields, options), strict=True)))
            if self._mixing.keeps_undeclared(nodes, mixed):
                self._widen(value)
            return mixed

        record = self._record(value.named("mixed"), parts_of(value.sites, self._schemas), fields)
        record.description = "A value with the properties of several alternatives."
        record.is_mixture = True
        record.is_open |= any(map(is_open, nodes))
        return record

    def _record(self, value: Value, parts: list[Part], fields: Callable[[], list[Field]]) -> Record:
        is_directional = self._usage.is_directional([*value.schemas, *value.conditional])
        key = (
            *(id(part.node) for part in parts),
            frozenset(map(id, value.conditional)),
            is_directional and value.direction,
        )
        if not isinstance(record := self.definitions.get(key), Record):
            keeps_more = is_open(possible := self._possible(value))
            record = Record(
                claim_of(value, self._usage), self._description(value.sites), keeps_more
            )
            record.schemas = value.schemas
            record.direction = value.direction if is_directional else "response"
            record.has_decimals = self._usage.has_decimals([*value.schemas, *value.conditional])
            further = map(self._schemas.types, further_values(possible))
            record.has_further_nulls = any("null" in types for types in further)
            if keeps_more and self._usage.has_decimals(further_values(possible)):
                are_all = self._are_further_decimals(value, parts)
                record.further = Scalar("decimal") if are_all else EXACT_ANY
            self.definitions[key] = record
            self._unfilled.append((record, fields))
        return record

    def _are_further_decimals(self, value: Value, parts: list[Part]) -> bool:
        further = [
            node["additionalProperties"] for node, _ in parts if "additionalProperties" in node
        ]
        return (
            self._schemas.annotation("format", *further) == "decimal"
            and self._schemas.types(*further) == {"number", "integer"}
            and not any("patternProperties" in node for node in self._possible(value))
        )

    def _fields(self, value: Value) -> list[Field]:
        parts = parts_of(value.sites, self._schemas)
        declared: dict[str, list[Site]] = {}
        for node, place in parts:
            for name, schema in node.get("properties", {}).items():
                declared.setdefault(name, []).append(Site(schema, place.then(name or "field")))
        possible = self._possible(value)
        firm = {id(part.node) for part in parts}
        conditional = [node for node in possible if id(node) not in firm]
        if is_open(possible) and (
            self._declarations.has_properties(further_values(possible))
            or self._declarations.hidden(possible)
        ):
            self._widen(value)
        if self._declarations.adds_keys(conditional, [part.node for part in parts]):
            self._widen(value)
        required = self._schemas.required(*value.schemas) - self._declarations.hidden(conditional)
        declared |= {name: [] for name in key_names(possible) if name not in declared}
        hidden = self._schemas.names_with(HIDING_KEYWORD[value.direction], *value.schemas)
        fields = (
            self._field(name, at, name in required, value.direction, values_at(possible, name))
            for name, at in declared.items()
            if name not in hidden
        )
        return [field for field in fields if field]

    def _field(
        self,
        name: str,
        sites: list[Site],
        required: bool,
        direction: Direction,
        possible: list[Schema],
    ) -> Field | None:
        """Most fields have one schema with none inside it, and few of those differ."""
        only = sites[0].schema if len(sites) == len(possible) == 1 else None
        if not isinstance(only, Node) or "$ref" in only or not APPLICATORS.isdisjoint(only):
            return self._new_field(name, sites, required, direction, possible)
        key = (repr({**only, "description": None}), required)
        if key not in self._leaves:
            self._leaves[key] = self._new_field(name, sites, required, direction, possible)
        like = self._leaves[key]
        return like and like._replace(name=name, description=only.get("description") or "")

    def _new_field(
        self,
        name: str,
        sites: list[Site],
        required: bool,
        direction: Direction,
        possible: list[Schema],
    ) -> Field | None:
        schemas = [site.schema for site in sites]
        if not (types := self._schemas.types(*schemas)):
            return None
        if required and self._schemas.members_with(HIDING_KEYWORD[direction], *schemas, *possible):
            required = False
        return Field(
            name,
            self._shape(sites, direction, possible),
            required=required,
            nullable="null" in types,
            default=self._schemas.only_value(*schemas)
            if required
            else self._schemas.default(*schemas),
            description=self._description(sites),
            sdk_name=self._stated(SDK_NAME, sites),
            notice=notice_of(*self._schemas.parts(*schemas)),
            constraints=constraints(self._schemas, *schemas),
        )

    def _description(self, sites: list[Site]) -> str:
        return self._stated("description", sites) or ""

    def _stated(self, keyword: str, sites: list[Site]) -> str | None:
        """At the place itself, and not in a schema that it refers to."""
        own = [part.node for part in parts_of(sites, self._schemas, follow=False)]
        return next((node[keyword] for node in own[::-1] if keyword in node), None)


def _constant(value: Any, registry: str) -> Shape:
    match kind := json_type(value):
        case "string" | "boolean":
            return Constant(value, type(value), registry)
        case "integer" if -(2**63) <= value < 2**63:
            return Constant(int(value), int)
        case "integer":  # pydantic refuses it, in a literal that has smaller ones too.
            return Scalar("integer", is_wide=True)
        case "array":
            return ListOf(ANY)
        case "object":
            return MapOf(ANY)
        case _:
            return Scalar("null" if kind == "null" else "number")
