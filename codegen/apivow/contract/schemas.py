"""Questions about JSON Schemas whose references all name a component."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from apivow.common.patterns import pattern_test
from apivow.common.schemas import flatten
from apivow.contract.extensions import is_open_union
from apivow.contract.nodes import Node, Schema, T, cached_by_id, referenced_name

JSON_TYPES = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})
_KINDS = {bool: "boolean", int: "integer", str: "string", list: "array", type(None): "null"}
CHOICES = ("oneOf", "anyOf")
IN_PLACE = frozenset({"allOf", *CHOICES, "not", "if", "then", "else", "dependentSchemas"})
"""Keywords whose schemas apply to the same value as their parent."""
SCHEMA_MAPS = frozenset({"properties", "patternProperties", "dependentSchemas"})
APPLICATORS = (
    IN_PLACE
    | SCHEMA_MAPS
    | {"items", "prefixItems", "contains", "unevaluatedItems", "contentSchema"}
    | {"additionalProperties", "propertyNames", "unevaluatedProperties"}
)
ANNOTATIONS = frozenset(
    {"title", "description", "example", "examples", "externalDocs", "xml", "$comment"}
    | {"default", "deprecated", "readOnly", "writeOnly"}
)
ASSERTIONS = frozenset(
    {"type", "enum", "const", "format", "pattern", "minLength", "maxLength", "multipleOf"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
    | {"minItems", "maxItems", "uniqueItems", "minContains", "maxContains"}
    | {"required", "dependentRequired", "minProperties", "maxProperties"}
)
_LEADING_ON = frozenset({"$ref", "allOf", *CHOICES})
_Choices: TypeAlias = tuple[list[Schema], set[int]]


def subschemas(schema: Schema) -> Iterator[tuple[str, Node]]:
    """The schemas directly inside one, each with its keyword."""
    if not isinstance(schema, Node):
        return
    for keyword, value in schema.items():
        if keyword in APPLICATORS:
            if keyword in SCHEMA_MAPS and isinstance(value, Node):
                value = list(value.values())
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, Node):
                    yield keyword, child


def descendants(*schemas: Schema) -> Iterator[Node]:
    """The schemas and all that are written inside them. References are not followed."""
    pending = [schema for schema in schemas[::-1] if isinstance(schema, Node)]
    while pending:
        node = pending.pop()
        yield node
        if not APPLICATORS.isdisjoint(node):
            pending += [child for _, child in subschemas(node)]


def map_subschemas(schema: Node, change: Callable[[str, Any], Any]) -> Node:
    """A copy with `change(keyword, subschema)` in place of each direct subschema."""
    result = schema.derive(schema)
    for keyword, value in schema.items():
        if keyword not in APPLICATORS:
            continue
        if isinstance(value, list):
            result[keyword] = [change(keyword, child) for child in value]
        elif keyword in SCHEMA_MAPS and isinstance(value, Node):
            result[keyword] = value.derive({k: change(keyword, v) for k, v in value.items()})
        else:
            result[keyword] = change(keyword, value)
    return result


def further_schemas(schema: Node, name: str) -> list[Schema]:
    """Those that apply to a property other than by its name."""
    patterns = schema.get("patternProperties", {}).items()
    found = [child for pattern, child in patterns if pattern_test(pattern)(name)]
    is_named = found or name in schema.get("properties", ())
    return found if is_named else [schema.get("additionalProperties", True)]


def declared_types(schema: Node) -> frozenset[str]:
    declared = schema.get("type", JSON_TYPES)
    types = frozenset([declared] if isinstance(declared, str) else declared)
    return types | {"integer"} if "number" in types else types


def json_type(value: Any) -> str:
    if (kind := _KINDS.get(type(value))) or isinstance(value, dict):
        return kind or "object"
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return "string" if isinstance(value, str) else "array"


def is_file(schema: Node) -> bool:
    is_raw = "contentEncoding" not in schema and "contentSchema" not in schema
    media_type = schema.get("contentMediaType")
    is_textual = not media_type or re.match(r"text/|.*json|.*xml|$", media_type)
    return schema.get("format") == "binary" or (is_raw and not is_textual)


def branches_of(schema: Node) -> list[Schema]:
    branches: list[Schema] = schema["oneOf"] if "oneOf" in schema else schema.get("anyOf", [])
    return branches


def _every_branch(schema: Node) -> list[Any]:
    return [*schema.get("oneOf", ()), *schema.get("anyOf", ())]


def expand_unions(start: T, split: Callable[[T], Sequence[T]]) -> Iterator[T]:
    """Lazily, as unions multiply. `split` gives the alternatives of one union, if any is left."""
    pending = [start]
    while pending:
        if alternatives := split(variant := pending.pop()):
            pending += reversed(alternatives)
        else:
            yield variant


@dataclass(frozen=True)
class Tags:
    """The property that tells the object branches of a union apart."""

    property: str
    values: tuple[tuple[str, ...], ...]
    """For each branch, the tags that select it; none for a branch that is not an object."""
    required: bool
    default: int | None = None
    """The branch for an object with any other tag, or none."""


class Schemas:
    """A major's named schemas.

    It remembers what it learns of unions. Once it has been asked about a schema, only
    annotations may change there, such as a `default` that the loader drops.
    """

    def __init__(self, components: Mapping[str, Schema]) -> None:
        self.components = components
        # Unions share branches, so a walk that forgot them would take exponential time.
        self._required_by_all = cached_by_id(self._find_required_by_all)
        self._types_of_any = cached_by_id(self._find_types_of_any)
        self._pinned_tags = cached_by_id(self._find_pinned_tags)

    def target(self, schema: Node) -> Schema:
        return self.components.get(referenced_name(schema["$ref"]), True)

    def parts(self, *schemas: Schema) -> list[Node]:
        """The schemas that all apply to a value, through `$ref` and `allOf`, bases first."""
        only = schemas[0] if len(schemas) == 1 else None
        if isinstance(only, Node) and "$ref" not in only and "allOf" not in only:
            return [only]
        return flatten(schemas, self.target)

    def variants(self, *schemas: Schema) -> Iterator[list[Schema]]:
        """The schemas, followed by a branch of each union, in every way that they can be chosen."""

        def split(state: _Choices) -> list[_Choices]:
            chosen, taken = state
            unions = (part for part in self.parts(*chosen) if id(part) not in taken)
            if union := next(filter(branches_of, unions), None):
                return [([*chosen, branch], {*taken, id(union)}) for branch in branches_of(union)]
            return []

        return (chosen for chosen, _ in expand_unions(([*schemas], set[int]()), split))

    @cached_property
    def owners(self) -> dict[int, str]:
        """The name of each component, by its `id` and by those of its `allOf` members."""
        components = self.components.items()
        return {id(part): name for name, schema in components for part in flatten([schema], None)}

    def annotation(self, keyword: str, *schemas: Schema) -> Any:
        """The most specific value given for a keyword such as `default` or `readOnly`."""
        for part in reversed(self.parts(*schemas)):
            if keyword in part:
                return part[keyword]
        return None

    def names_with(self, keyword: str, *schemas: Schema) -> frozenset[str]:
        """The declared or required properties that are `readOnly` or `writeOnly`."""
        properties = self.properties(*schemas)
        names = {name for name, own in properties.items() if self.annotation(keyword, *own)}
        for part in self.parts(*schemas):
            if "patternProperties" in part or part.get("additionalProperties"):
                names.update(
                    name
                    for name in properties.keys() | self.required(*schemas)
                    if self.annotation(keyword, *further_schemas(part, name))
                )
        return frozenset(names)

    def members_with(self, keyword: str, *schemas: Schema) -> list[Node]:
        """The branches that are `readOnly` or `writeOnly`, where the value as a whole is silent."""
        if all(isinstance(schema, Node) and _LEADING_ON.isdisjoint(schema) for schema in schemas):
            return []
        parts = flatten(schemas, self.target, _every_branch)
        if not any(part.get(keyword) for part in parts):
            return []
        if self.annotation(keyword, *schemas) is not None:
            return []
        return [b for part in parts for b in _every_branch(part) if self.annotation(keyword, b)]

    def properties(self, *schemas: Schema) -> dict[str, list[Schema]]:
        """Each declared property, with every schema that it must satisfy."""
        found: dict[str, list[Schema]] = {}
        for part in self.parts(*schemas):
            for name, child in part.get("properties", {}).items():
                found.setdefault(name, []).append(child)
        return found

    def possible_parts(self, schemas: Iterable[Schema]) -> list[Node]:
        """Those that apply to a value, in any branch of its unions."""
        return flatten(schemas, self.target, branches_of)

    def members(self, *schemas: Schema) -> dict[str, list[Schema]]:
        """The properties of any branch, and under `*` the items."""
        found: dict[str, list[Schema]] = {}
        for part in self.possible_parts(schemas):
            items = {"*": part["items"]} if "items" in part else {}
            for name, child in (part.get("properties", {}) | items).items():
                found.setdefault(name, []).append(child)
        return found

    def required(self, *schemas: Schema) -> set[str]:
        """The properties that every valid object has."""
        names: set[str] = set()
        for part in self.parts(*schemas):
            names.update(part.get("required", ()))
            if branches_of(part):
                names |= self._required_by_all(part)
        return names

    def types(self, *schemas: Schema) -> frozenset[str]:
        """The JSON types that a valid value may have."""
        types = frozenset() if False in schemas else JSON_TYPES
        for part in self.parts(*schemas):
            types &= declared_types(part)
            if (values := _listed_values(part)) is not None:
                types &= {json_type(value) for value in values}
            if branches_of(part):
                types &= self._types_of_any(part)
        return types

    def values(self, *schemas: Schema) -> list[Any] | None:
        """The only values that `const`, `enum` and `type` allow, if there is such a list."""
        lists = [_listed_values(part) for part in self.parts(*schemas)]
        given = [values for values in lists if values is not None]
        if not given:
            return None
        types = self.types(*schemas)
        return [v for v in given[0] if json_type(v) in types and all(v in o for o in given[1:])]

    def only_value(self, *schemas: Schema) -> Any:
        values = self.values(*schemas) or ()
        return values[0] if len(values) == 1 else None

    def default(self, *schemas: Schema) -> Any:
        """None too where a subtype has narrowed its base's default away."""
        default = self.annotation("default", *schemas)
        values = self.values(*schemas)
        fits = json_type(default) in self.types(*schemas) and (values is None or default in values)
        return default if fits else None

    def reachable(self, roots: Iterable[Schema]) -> set[str]:
        names: set[str] = set()
        pending = list(roots)
        while pending:
            for node in descendants(pending.pop()):
                if "$ref" in node and (name := referenced_name(node["$ref"])) not in names:
                    names.add(name)
                    pending.append(self.target(node))
        return names

    def tags(self, union: Node) -> Tags | None:
        """How a `oneOf` or `anyOf` is tagged: by its discriminator, or by constant values."""
        branches = branches_of(union)
        objects = [branch for branch in branches if "object" in self.types(branch)]
        is_growing = "discriminator" in union or is_open_union(union)
        if len(objects) < (1 if is_growing else 2):
            return None
        discriminator = union.child("discriminator")
        shared = set.intersection(*(self.required(branch) for branch in objects))
        declared = discriminator.get("propertyName")
        default = next(
            (b for b in objects if _ref(b) == discriminator.get("defaultMapping", "")), None
        )
        for name in [declared] if declared else sorted(shared):
            tags = {
                id(b): self._tags_of(b, name, discriminator) for b in objects if b is not default
            }
            if declared and not _are_distinct(tags.values()):
                tags = _by_name(objects, tags)
            if _are_distinct(tags.values()):
                values = tuple(tags.get(id(branch), ()) for branch in branches)
                index = next((n for n, branch in enumerate(branches) if branch is default), None)
                return Tags(name, values, name in shared and index is None, index)
        return None

    def _find_required_by_all(self, union: Node) -> set[str]:
        return set.intersection(*map(self.required, branches_of(union)))

    def _find_types_of_any(self, union: Node) -> frozenset[str]:
        return frozenset().union(*map(self.types, branches_of(union)))

    def _tags_of(self, branch: Schema, name: str, discriminator: Node) -> tuple[str, ...]:
        ref = _ref(branch)
        mapped = [tag for tag, to in discriminator.child("mapping").items() if to == ref]
        pinned = self._pinned_tags(branch, name)
        if pinned is not None:
            return tuple([tag for tag in mapped if tag in pinned] or pinned)
        if mapped or not (discriminator and ref and name in self.properties(branch)):
            return tuple(mapped)
        return (referenced_name(ref),)

    def _find_pinned_tags(self, schema: Schema, name: str) -> list[str] | None:
        values = self.values(*self.properties(schema).get(name, ()))
        if values is not None:
            return values if all(isinstance(value, str) for value in values) else []
        for part in self.parts(schema):
            nested = [self._pinned_tags(branch, name) for branch in branches_of(part)]
            if nested and all(nested):
                return list(dict.fromkeys(tag for tags in nested for tag in tags or ()))
        return None


def _ref(schema: Schema) -> str | None:
    return schema.get("$ref") if isinstance(schema, Node) else None


def _by_name(
    branches: list[Schema], tags: dict[int, tuple[str, ...]]
) -> dict[int, tuple[str, ...]]:
    """A base that lists every tag lends the list to each subtype, where only its name is meant."""
    names = {id(b): referenced_name(ref) for b in branches if id(b) in tags and (ref := _ref(b))}
    taken = {name for branch, name in names.items() if name in tags[branch]}
    if not taken or names.keys() != tags.keys():
        return tags
    spare = {branch: tuple(t for t in tags[branch] if t not in taken) for branch in tags}
    return {b: (name,) if name in taken else spare[b] or (name,) for b, name in names.items()}


def _are_distinct(groups: Collection[tuple[str, ...]]) -> bool:
    every = [tag for group in groups for tag in group]
    return all(groups) and len(every) == len(set(every))


def _listed_values(schema: Node) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")
