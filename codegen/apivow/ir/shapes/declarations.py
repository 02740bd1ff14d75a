"""What schemas declare of the keys and items in a value, and whether a type has room for it."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import combinations

from apivow.common.schemas import DECLARING, NAMING, OPENING, flatten
from apivow.contract.nodes import Node, Schema, cached_by_id
from apivow.contract.schemas import CHOICES, IN_PLACE, Schemas, branches_of, subschemas
from apivow.contract.views import HIDING_KEYWORD
from apivow.ir.shapes.combinations import Combinations

CONTAINERS = frozenset({"object", "array"})
_CONDITIONAL = IN_PLACE - {"allOf", "not"}


class Declarations:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._has_properties = cached_by_id(self._find_properties)
        self.always_declared = cached_by_id(self._find_always_declared)
        """The properties that every type for a schema has."""
        self.combinations = Combinations(schemas)
        self._verdicts: dict[Hashable, bool] = {}

    def possible(self, value: Iterable[Schema], chosen: frozenset[int] = frozenset()) -> list[Node]:
        """All that apply to a value or may do so, bar the branches of the `chosen` unions."""

        def conditionals(part: Node) -> Iterator[Node]:
            for keyword in filter(_CONDITIONAL.__contains__, part):
                if not (keyword in CHOICES and id(part[keyword]) in chosen):
                    yield from (
                        child for _, child in subschemas(part.derive({keyword: part[keyword]}))
                    )

        return flatten(value, self._schemas.target, conditionals)

    def has_properties(self, value: Iterable[Schema]) -> bool:
        """At any depth. If not, a value has no key to withhold, and `Any` is exact."""
        return any(map(self._has_properties, value))

    def hidden(self, nodes: Iterable[Node]) -> set[str]:
        """The properties that any of the nodes makes `readOnly` or `writeOnly`."""
        return {
            name
            for node in nodes
            for name, child in node.get("properties", {}).items()
            if any(
                part.get(k) for part in self._schemas.parts(child) for k in HIDING_KEYWORD.values()
            )
        }

    def extends(self, others: Sequence[Schema], value: Sequence[Schema]) -> bool:
        """Whether other schemas declare something, at any depth, that the value's type lacks."""
        own = {id(part) for part in self._schemas.parts(*value)} if others else set()
        parts = self._schemas.parts(*others)
        if all(
            id(part) in own or part.keys().isdisjoint(DECLARING | _CONDITIONAL) for part in parts
        ):
            return False
        return self.adds(self.possible(others), value)

    def adds(self, nodes: Sequence[Node], value: Sequence[Schema]) -> bool:
        """As `extends`, for nodes that are taken each by itself."""
        known = len(self._verdicts)
        if verdict := self._adds(nodes, value, frozenset()):
            # Those judged meanwhile may have leant on a loop adding nothing.
            for key in [key for key in list(self._verdicts)[known:] if not self._verdicts[key]]:
                del self._verdicts[key]
        return verdict

    def _adds(self, nodes: Sequence[Node], value: Sequence[Schema], passed: frozenset[int]) -> bool:
        if not (nodes := [node for node in nodes if DECLARING & node.keys()]):
            return False
        parts = self._schemas.parts(*value)
        own = _identity(parts)
        nodes = [node for node in nodes if id(node) not in own]
        types = self._schemas.types(*value) & CONTAINERS
        if not nodes or not types or self._schemas.values(*value) is not None:
            return False
        unions = [part for part in parts if branches_of(part) and id(part) not in passed]
        if unions and self.combinations.are_too_many(unions[0]):
            return True  # A wider type is never wrong.
        key = (_identity(nodes), own, types, *map(id, unions))
        if key not in self._verdicts:
            self._verdicts[key] = False
            if unions:
                passed |= set(map(id, unions))
                options = ([*value, branch] for branch in branches_of(unions[0]))
                self._verdicts[key] = any(self._adds(nodes, option, passed) for option in options)
            else:
                self._verdicts[key] = ("object" in types and self.adds_keys(nodes, parts)) or (
                    "array" in types and self._adds_items(nodes, parts)
                )
        return self._verdicts[key]

    def adds_keys(self, nodes: list[Node], parts: list[Node]) -> bool:
        """As `adds`, for an object, and whatever unions the parts have."""
        if not nodes:
            return False
        properties = self._schemas.properties(*parts)
        if not properties:
            values = [
                part["additionalProperties"] for part in parts if "additionalProperties" in part
            ]
            is_record = any(node.get("properties") for node in nodes)
            is_record |= self.has_properties(values) and bool(key_names(nodes))
            return is_record or self.extends(further_values(nodes), values)
        return (
            not set(key_names(nodes)) <= set(key_names(parts))
            or not self.hidden(nodes) <= self.hidden(parts)
            or (is_open(nodes) and not is_open(parts))
            or self.has_properties(further_values(nodes))
            or any(
                self.extends(values_at(nodes, name), properties.get(name, []))
                for name in key_names(parts)
            )
        )

    def _adds_items(self, nodes: list[Node], parts: list[Node]) -> bool:
        return any(
            self.extends(possible_items(nodes, index), [s for _, s in items_at(parts, index)])
            for index in range(prefix_length([*nodes, *parts]) + 1)
        )

    def may_mix(self, kind: str, options: Sequence[Sequence[Schema]]) -> bool:
        """Whether an object or array may fit two options, and neither's type keep all of it."""
        options = [o for o in options if kind in self._schemas.types(*o) and self.has_properties(o)]
        for one, other in combinations(options, 2):
            if kind == "object" and self._are_disjoint(one, other):
                continue
            ours, theirs = self.possible(one), self.possible(other)
            if kind == "array":
                indexes = range(prefix_length([*ours, *theirs]) + 1)
                pairs = [(possible_items(ours, n), possible_items(theirs, n)) for n in indexes]
            elif self._covers(one, theirs) or self._covers(other, ours):
                names = key_names([*ours, *theirs])
                pairs = [(values_at(ours, name), values_at(theirs, name)) for name in names]
                pairs.append((further_values(ours), further_values(theirs)))
                pairs = [pair for pair in pairs if all(pair) or is_open([*ours, *theirs])]
            else:
                return True
            if any(self.clash(*pair) for pair in pairs):
                return True
        return False

    def clash(self, one: Sequence[Schema], other: Sequence[Schema]) -> bool:
        """Whether a value may fit a schema of each, which declare different things of it."""
        kinds = [
            {k for s in side or [True] for k in self._schemas.types(s)} for side in (one, other)
        ]
        return (
            bool(kinds[0] & kinds[1] & CONTAINERS)
            and self.has_properties([*one, *other])
            and _identity(self.possible(one)) != _identity(self.possible(other))
            and not all(
                self._are_disjoint([a], [b]) for a in one or [True] for b in other or [True]
            )
        )

    def _covers(self, value: Sequence[Schema], nodes: list[Node]) -> bool:
        parts = self._schemas.parts(*value)
        is_map = not any(node.get("properties") for node in nodes)
        if is_open(parts):
            return True
        return not is_map and not is_open(nodes) and set(key_names(nodes)) <= set(key_names(parts))

    def _are_disjoint(self, one: Sequence[Schema], other: Sequence[Schema]) -> bool:
        """Objects that a constant, or a key that only one allows, tells apart."""
        if self._schemas.types(*one) & self._schemas.types(*other) & CONTAINERS != {"object"}:
            return False
        parts = self._schemas.parts(*one, *other)
        properties = self._schemas.properties(*one, *other)
        closed = [p for p in parts if p.get("additionalProperties") is False and not is_open([p])]
        return any(
            self._schemas.values(*properties.get(name, ())) == []
            or any(name not in part.get("properties", ()) for part in closed)
            for name in self._schemas.required(*one, *other) - self.hidden(parts)
        )

    def _find_always_declared(self, schema: Schema) -> set[str]:
        names = set(self._schemas.properties(schema))
        for part in self._schemas.parts(schema):
            if branches := branches_of(part):
                names |= set.intersection(*map(self.always_declared, branches))
        return names

    def _find_properties(self, schema: Schema) -> bool:
        seen: set[int] = set()
        pending = [schema]
        for node in pending:
            if isinstance(node, Node) and id(node) not in seen:
                if node.get("properties"):
                    return True
                seen.add(id(node))
                pending += [child for keyword, child in subschemas(node) if keyword != "not"]
                pending += [self._schemas.target(node)] if "$ref" in node else []
        return False


def container_branches(schemas: Schemas, union: Node) -> list[Schema]:
    """Those that take an object or an array."""
    return [branch for branch in branches_of(union) if schemas.types(branch) & CONTAINERS]


def key_names(nodes: Sequence[Node]) -> list[str]:
    """Those with a schema, and then those that are only required or depended on."""
    named = dict.fromkeys(name for node in nodes for name in node.get("properties", ()))
    others = {name for node in nodes for keyword in NAMING[1:] for name in node.get(keyword, ())}
    others.update(
        *(needed for node in nodes for needed in node.get("dependentRequired", {}).values())
    )
    return [*named, *sorted(others - named.keys())]


def is_open(nodes: Iterable[Node]) -> bool:
    return any(node.get(keyword, False) is not False for node in nodes for keyword in OPENING)


def further_values(nodes: Iterable[Node]) -> list[Schema]:
    """The schemas for keys that have no name in `properties`."""
    return [
        child
        for node in nodes
        for child in (
            *node.get("patternProperties", {}).values(),
            *(node.get(key, False) for key in ("additionalProperties", "unevaluatedProperties")),
        )
        if child is not False
    ]


def values_at(nodes: Iterable[Node], name: str) -> list[Schema]:
    """The schemas that may apply to one key's value."""
    found: list[Schema] = []
    for node in nodes:
        patterns = node.get("patternProperties", {}).items()
        found += [child for pattern, child in patterns if _may_match(pattern, name)]
        if name in node.get("properties", ()):
            found.append(node["properties"][name])
        else:
            found += [
                node[k]
                for k in ("additionalProperties", "unevaluatedProperties")
                if node.get(k, False) is not False
            ]
    return found


def prefix_length(nodes: Iterable[Node]) -> int:
    return max((len(node.get("prefixItems", ())) for node in nodes), default=0)


def items_at(nodes: Iterable[Node], index: int) -> Iterator[tuple[Node, Schema]]:
    """The schemas that apply to one item, each after the node that gives it."""
    for node in nodes:
        if index < len(node.get("prefixItems", ())):
            yield node, node["prefixItems"][index]
        elif "items" in node:
            yield node, node["items"]


def item_schemas(node: Node) -> list[Schema]:
    """The schemas that a list gives any of its items."""
    rest = (node[key] for key in ("items", "contains", "unevaluatedItems") if key in node)
    return [*node.get("prefixItems", ()), *rest]


def possible_items(nodes: Sequence[Node], index: int) -> list[Schema]:
    loose = [node[key] for node in nodes for key in ("contains", "unevaluatedItems") if key in node]
    return [*(child for _, child in items_at(nodes, index)), *loose]


def _may_match(pattern: str, name: str) -> bool:
    """Python reads only the plainer patterns as the validator does."""
    is_plain = name.isascii() and not re.search(r"\\[^dws\W]|\[\[|&&|--|\(\?", pattern)
    try:
        return not is_plain or bool(re.search(pattern, name))
    except re.error:
        return True


def _identity(nodes: Iterable[Node]) -> frozenset[int]:
    return frozenset(id(node) for node in nodes if DECLARING & node.keys())
