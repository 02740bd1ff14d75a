"""Withholds keys by the schema itself, where a model is too wide to do so.

A model cannot say that a key is declared only under a condition, or what the values of its further
keys hold. It keeps all of that, and a pruner takes out what is undeclared or hidden.

Which schemas apply depends on a value only through the branches that it fits and the keys that it
has. So each case is worked out once, and a walk over a value is a series of look-ups.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from apivow.common.schemas import (
    DECLARING,
    NAMING,
    OPENING,
    WIDENED,
    WITHHELD,
    WITHHOLDS_VALUES,
    flatten,
    referenced_key,
)
from apivow.runtime.errors import Invalid
from apivow.runtime.values.readings import Applies, Memos, Reading
from apivow.runtime.values.schema_graph import (
    holders,
    may_be_container,
    schemas_for_key,
)
from apivow.runtime.values.validators import Compiler

_Schema: TypeAlias = dict[str, Any]
_TELLING = DECLARING | {"const", "enum"}
_CONTAINERS = (dict, list)
_MOST_CACHED = 4096
"""A sender chooses which branches fit, so the cases are too many to keep them all."""
_MOST_ALTERNATIVES = 64
MAX_CASES = 4096
"""In one request. Each takes as long to work out as a hundred objects take to prune."""


class _Alternative(NamedTuple):
    """The schemas, by id, that apply to a value if one branch of each union is taken."""

    firm: frozenset[int] = frozenset()
    conditional: frozenset[int] = frozenset()
    """These declare keys too, but do not make a record of a free-form object."""
    is_doubtful: bool = False
    """Whether one of the branches only may apply. It then keeps just the keys that it declares."""


_Alternatives: TypeAlias = frozenset[_Alternative]
_FREE: _Alternatives = frozenset([_Alternative()])


@dataclass(slots=True, eq=False)
class _Place:
    """What applies to a value, before its unions and conditions are decided."""

    alternatives: _Alternatives
    is_widened: bool = False
    """Whether its model, or one that holds it, is too wide."""
    conditions: list[Any] = field(default_factory=list)
    """Each branch and `if` that the value may have to be tested against."""
    dependencies: list[str] = field(default_factory=list)
    """The keys of `dependentSchemas`."""
    withheld: list[Any] = field(default_factory=list)
    """A value that fits one of these is taken out of its object."""


_KEPT, _DROPPED = _Place(_FREE), _Place(_FREE)


@dataclass(slots=True)
class _Case:
    """What applies to a value once they are decided."""

    alternatives: _Alternatives
    is_widened: bool
    names: set[str]
    withheld: set[str]
    patterns: list[str]
    contained: list[Any]
    prefix_length: int
    withholds_values: bool
    failed: set[int]
    """By id, the branches and `if`s that the value does not fit."""
    named: dict[str, _Place] = field(default_factory=dict)
    others: dict[Any, _Place] = field(default_factory=dict)
    """For other keys by the patterns that they match, and for items by index and `contains`."""


@dataclass(slots=True)
class Walk:
    """Over one value."""

    max_cases: float = math.inf
    memo: Memos = field(default_factory=Memos)
    cases: dict[tuple[_Place, bytes], _Case] = field(default_factory=dict)
    originals: dict[int, Any] = field(default_factory=dict)
    """By the id of each object in the result, the one that it was pruned from."""


class Pruner:
    """`definitions` neither require nor refuse a hidden property. They mark it as `WITHHELD`."""

    def __init__(
        self,
        definitions: dict[str, Any],
        roots: Collection[Any],
        compiler: Compiler,
        reading: Reading,
    ) -> None:
        self._definitions = definitions
        self._matches = compiler.matches
        self._applies = reading.applies
        # A request that is read as it was sent still has its `readOnly` keys.
        self._is_unfiltered = reading.kind == "request"
        marks = {WIDENED, WITHHELD} if self._is_unfiltered else {WIDENED}
        self._widened = holders(definitions, lambda schema: not marks.isdisjoint(schema), roots)
        self._nodes: dict[int, _Schema] = {}
        self._branches: dict[int, list[Any]] = {}
        self._place = lru_cache(_MOST_CACHED)(self._new_place)
        self._case = lru_cache(_MOST_CACHED)(self._new_case)

    def pruned(self, schema: Any, value: Any, walk: Walk | None = None) -> Any:
        """What any alternative declares is kept, unless one of them hides it."""
        place = self._place(frozenset([_Alternative(self._ids([schema]))]), False)
        return self._pruned(place, value, walk or Walk())

    def _pruned(self, place: _Place, value: Any, walk: Walk) -> Any:
        if place is _KEPT or not isinstance(value, _CONTAINERS):
            return value
        memo = walk.memo
        outcomes: list[int] = [
            self._applies(condition, value, memo) for condition in place.conditions
        ]
        if place.dependencies:
            outcomes += [isinstance(value, dict) and key in value for key in place.dependencies]
        if not (case := walk.cases.get(asked := (place, bytes(outcomes)))):
            if len(walk.cases) >= walk.max_cases:
                limit = f"the limit of {walk.max_cases:,} combinations"
                raise Invalid(f"its objects fit more than {limit} of branches and conditions")
            case = walk.cases[asked] = self._case(*asked)
        if isinstance(value, list):
            return [
                self._pruned(self._of_item(case, index, item, memo), item, walk)
                if isinstance(item, _CONTAINERS)
                else item
                for index, item in enumerate(value)
            ]
        kept: dict[str, Any] = {}
        walk.originals[id(kept)] = value
        if case.withholds_values:
            value = {k: v for k, v in value.items() if not self._is_withheld(case, k, v, memo)}
        for key, item in value.items():
            is_container = isinstance(item, _CONTAINERS)
            if key in case.names and not is_container:
                if key not in case.withheld:
                    kept[key] = item
            elif (inner := case.named.get(key) or self._of_key(case, key)) is not _DROPPED:
                kept[key] = self._pruned(inner, item, walk) if is_container else item
        return kept

    def _is_withheld(self, case: _Case, key: str, item: Any, memo: Memos) -> bool:
        place = case.named.get(key) or self._of_key(case, key)
        return any(self._applies(schema, item, memo) for schema in place.withheld)

    def _of_key(self, case: _Case, key: str) -> _Place:
        if key in case.names:
            return case.named.setdefault(key, self._place_of_key(case, key))
        matched = tuple(pattern for pattern in case.patterns if self._matches(pattern, key))
        return case.others.get(matched) or _cached(case, matched, self._place_of_key(case, key))

    def _place_of_key(self, case: _Case, key: str) -> _Place:
        inner = frozenset(a for own in case.alternatives for a in self._at_key(case, own, key))
        if all(own.is_doubtful for own in inner):
            inner = _doubtful(inner, False)
        is_kept = inner and key not in case.withheld
        return self._place(inner, case.is_widened) if is_kept else _DROPPED

    def _of_item(self, case: _Case, index: int, item: Any, memo: Memos) -> _Place:
        index = min(index, case.prefix_length)
        fitting = case.contained and [id(s) for s in case.contained if self._applies(s, item, memo)]
        if place := case.others.get(asked := (index, *fitting)):
            return place
        inner = frozenset(
            a for own in case.alternatives for a in self._at_index(case, own, index, fitting)
        )
        return _cached(case, asked, self._place(inner, case.is_widened))

    def _new_place(self, alternatives: _Alternatives, is_widened: bool) -> _Place:
        nodes = self._nodes_of(alternatives)
        is_exact = not is_widened and not any(id(node) in self._widened for node in nodes)
        if alternatives == _FREE or is_exact:
            return _KEPT
        possible = flatten(nodes, self._target, _possible_parts)
        unions = (branches for node in possible for _, branches in self._unions(node))
        return _Place(
            alternatives,
            is_widened or any(WIDENED in node for node in possible),
            [branch for branches in unions if branches[1:] for branch in branches]
            + [node["if"] for node in possible if "if" in node],
            [key for node in possible for key in node.get("dependentSchemas", ())],
            [node for node in possible if WITHHELD in node],
        )

    def _new_case(self, place: _Place, outcomes: bytes) -> _Case:
        asked = [*map(id, place.conditions), *place.dependencies]
        applies = dict(zip(asked, outcomes, strict=True))
        known: dict[int, _Alternatives] = {}

        def of(schema: Any) -> _Alternatives:
            if not isinstance(schema, dict):
                return _FREE
            if id(schema) not in known:
                known[id(schema)] = _all_of(factors(schema))
            return known[id(schema)]

        def factors(schema: _Schema) -> Iterator[_Alternatives]:
            if not _TELLING.isdisjoint(schema):
                yield frozenset([_Alternative(self._ids([schema]))])
            if "$ref" in schema:
                yield of(self._target(schema))
            yield from map(of, schema.get("allOf", ()))
            for keyword, branches in self._unions(schema):
                yield of_union(branches, is_exclusive=keyword == "oneOf")
            if "if" in schema:
                holds = applies[id(schema["if"])]
                outcome = schema.get("then" if holds == Applies.SURELY else "else")
                yield from map(_conditional, (of(schema["if"]), of(outcome)))
                if holds == Applies.MAYBE:
                    yield _conditional(of(schema.get("then")))
            for key, dependent in schema.get("dependentSchemas", {}).items():
                if applies[key]:
                    yield _conditional(of(dependent))

        def of_union(branches: list[Any], *, is_exclusive: bool) -> _Alternatives:
            sure, doubtful = (
                frozenset().union(*(of(b) for b in branches if applies.get(id(b)) == outcome))
                for outcome in (Applies.SURELY, Applies.MAYBE)
            )
            if not sure:
                # Where none fits, the validator is about to say so, or a default is in the way.
                return _bounded(doubtful or frozenset().union(*map(of, branches)))
            is_settled = is_exclusive and self._is_unfiltered
            return _bounded(sure if is_settled else sure | _doubtful(doubtful))

        def expanded(start: _Alternative) -> _Alternatives:
            firm, conditional = self._sides(start)
            found = _all_of([*map(of, firm), *map(_conditional, map(of, conditional))])
            return _doubtful(found) if start.is_doubtful else found

        alternatives = _bounded(frozenset().union(*map(expanded, place.alternatives)))
        nodes = self._nodes_of(alternatives)
        return _Case(
            alternatives,
            place.is_widened,
            {name for node in nodes for name in _names(node)},
            {name for node in nodes for name in _withheld(node)},
            [pattern for node in nodes for pattern in node.get("patternProperties", ())],
            [node["contains"] for node in nodes if "contains" in node],
            max((len(node.get("prefixItems", ())) for node in nodes), default=0),
            any(WITHHOLDS_VALUES in node for node in nodes),
            {id(schema) for schema in place.conditions if not applies[id(schema)]},
        )

    def _unions(self, schema: _Schema) -> Iterator[tuple[str, list[Any]]]:
        """The branches of each, less those that no object or array can fit."""
        for keyword in filter(schema.get, ("oneOf", "anyOf")):
            if id(branches := schema[keyword]) not in self._branches:
                kept = [b for b in branches if may_be_container(b, self._definitions)]
                self._branches[id(branches)] = kept or branches
            yield keyword, self._branches[id(branches)]

    def _at_key(self, case: _Case, alternative: _Alternative, key: str) -> list[_Alternative]:
        """Empty if the key is undeclared."""
        firm, conditional = sides = self._sides(alternative)
        nodes = firm + conditional
        own, others = (
            [s for node in side for s in schemas_for_key(node, key, self._matches)]
            for side in sides
        )
        rest = self._unevaluated(
            "unevaluatedProperties", case, nodes, lambda n: schemas_for_key(n, key, self._matches)
        )
        if not own and not others:
            own, rest = rest, []
        is_allowed = own or others or any(_is_open(node) or key in _names(node) for node in nodes)
        is_listed = any("const" in node or "enum" in node for node in firm)
        is_free = is_listed or not any(node.get("properties") for node in firm)
        if not is_allowed and (alternative.is_doubtful or not is_free):
            return []
        if is_listed:
            own, others = [], own + others
        elif not own and not is_free:
            own, others = others, []
        return self._inner(alternative, own, others, rest)

    def _at_index(
        self, case: _Case, alternative: _Alternative, index: int, fitting: list[int]
    ) -> list[_Alternative]:
        firm, conditional = sides = self._sides(alternative)
        nodes = firm + conditional
        own, others = ([s for node in side for s in _for_index(node, index)] for side in sides)
        others += [n["contains"] for n in nodes if "contains" in n and id(n["contains"]) in fitting]
        rest = self._unevaluated(
            "unevaluatedItems",
            case,
            nodes,
            lambda n: _for_index(n, index) or id(n.get("contains")) in fitting,
        )
        if not own and not others:
            own, rest = rest, []
        if any("const" in node or "enum" in node for node in firm):
            own, others = [], own + others
        return self._inner(alternative, own, others, rest)

    def _inner(
        self, outer: _Alternative, own: list[Any], others: list[Any], unevaluated: list[Any]
    ) -> list[_Alternative]:
        """Beside another schema for the value, `unevaluated*` withholds keys but drops none."""
        inner = _Alternative(self._ids(own), self._ids(others), outer.is_doubtful)
        beside = _Alternative(self._ids(unevaluated), is_doubtful=True)
        return [inner, beside] if beside.firm else [inner]

    def _unevaluated(
        self, keyword: str, case: _Case, nodes: list[_Schema], evaluates: Callable[[_Schema], Any]
    ) -> list[Any]:
        """The keyword sees neither a sibling schema nor an `if` that has failed."""
        present = set(map(id, nodes))

        def applying(node: _Schema) -> list[Any]:
            return [part for part in _possible_parts(node) if id(part) not in case.failed]

        return [
            node[keyword]
            for node in nodes
            if keyword in node
            and not any(
                id(part) in present and (evaluates(part) or (part is not node and keyword in part))
                for part in flatten([node], self._target, applying)
            )
        ]

    def _target(self, schema: _Schema) -> Any:
        return self._definitions[referenced_key(schema)]

    def _ids(self, schemas: list[Any]) -> frozenset[int]:
        nodes = {id(schema): schema for schema in schemas if isinstance(schema, dict)}
        self._nodes.update(nodes)
        return frozenset(nodes)

    def _sides(self, alternative: _Alternative) -> list[list[_Schema]]:
        return [[self._nodes[node] for node in side] for side in alternative[:2]]

    def _nodes_of(self, alternatives: _Alternatives) -> list[_Schema]:
        return [self._nodes[node] for node in _ids_in(alternatives)]


def _cached(case: _Case, asked: Any, place: _Place) -> _Place:
    if len(case.others) < case.prefix_length + 64:
        case.others[asked] = place
    return place


def _possible_parts(schema: _Schema) -> list[Any]:
    return [
        *schema.get("oneOf", ()),
        *schema.get("anyOf", ()),
        *map(schema.get, ("if", "then", "else")),
        *schema.get("dependentSchemas", {}).values(),
    ]


def _all_of(factors: Iterable[_Alternatives]) -> _Alternatives:
    result = _FREE
    for factor in factors:
        if result == _FREE:
            result = factor
        elif factor != _FREE:
            result = _bounded(
                frozenset(
                    _Alternative(
                        one.firm | other.firm,
                        one.conditional | other.conditional,
                        one.is_doubtful or other.is_doubtful,
                    )
                    for one, other in product(result, factor)
                )
            )
    return result


def _bounded(alternatives: _Alternatives) -> _Alternatives:
    """Nested unions multiply. As one, they withhold as much, and drop only less."""
    is_multiplied = len(alternatives) > max(_MOST_ALTERNATIVES, len(_ids_in(alternatives)))
    return _conditional(alternatives) if is_multiplied else alternatives


def _ids_in(alternatives: _Alternatives) -> frozenset[int]:
    return frozenset().union(*(side for alternative in alternatives for side in alternative[:2]))


def _conditional(alternatives: _Alternatives) -> _Alternatives:
    return frozenset([_Alternative(conditional=_ids_in(alternatives))])


def _doubtful(alternatives: _Alternatives, is_doubtful: bool = True) -> _Alternatives:
    return frozenset(own._replace(is_doubtful=is_doubtful) for own in alternatives)


def _is_open(node: _Schema) -> bool:
    return any(node.get(keyword, False) is not False for keyword in OPENING)


def _names(node: _Schema) -> Iterator[str]:
    for names in (*map(node.get, NAMING), *node.get("dependentRequired", {}).values()):
        yield from names or ()


def _withheld(node: _Schema) -> Iterator[str]:
    properties = node.get("properties", {}).items()
    return (name for name, child in properties if isinstance(child, dict) and WITHHELD in child)


def _for_index(node: _Schema, index: int) -> list[Any]:
    if index < len(node.get("prefixItems", ())):
        return [node["prefixItems"][index]]
    return [node["items"]] if "items" in node else []
