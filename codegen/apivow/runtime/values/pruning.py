"""Withholds keys by the schema itself, where a model is too wide to do so.

A model cannot say that a key is declared only under a condition, or what the values of its further
keys hold. It keeps all of that, and a pruner takes out what is undeclared or hidden.

Which schemas apply depends on a value only through the branches that it fits and the keys that it
has. So each case is worked out once, and a walk over a value is a series of look-ups.
"""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, TypeAlias

from apivow.common.schema_marks import WIDENED, WITHHELD, WITHHOLDS_VALUES
from apivow.common.schemas import NAMING, OPENING, flatten
from apivow.runtime.errors import Invalid
from apivow.runtime.values.alternatives import (
    FREE,
    MAX_ALTERNATIVES,
    Alternative,
    Alternatives,
    Expansion,
    SchemaTable,
    as_doubtful,
    lists_values,
)
from apivow.runtime.values.readings import Memos, Reading
from apivow.runtime.values.schema_graph import (
    holders,
    schemas_for_key,
)
from apivow.runtime.values.validators import Compiler

_Schema: TypeAlias = dict[str, Any]
_CONTAINERS = (dict, list)
_MOST_CACHED = 4096
"""A sender chooses which branches fit, so the cases are too many to keep them all."""
MAX_CASES = 4096
"""In one request. Each takes as long to work out as a hundred objects take to prune."""
_COMBINATIONS_PER_CASE = 16
"""A case in which overlapping unions multiply counts as several."""


@dataclass(slots=True, eq=False)
class _Place:
    """What applies to a value, before its unions and conditions are decided."""

    alternatives: Alternatives
    is_widened: bool = False
    """Whether its model, or one that holds it, is too wide."""
    is_merged: bool = False
    """Whether too many alternatives differed over it, or over a value that holds it."""
    conditions: list[Any] = field(default_factory=list)
    """Each branch and `if` that the value may have to be tested against."""
    dependencies: list[str] = field(default_factory=list)
    """The keys of `dependentSchemas`."""
    withheld: list[Any] = field(default_factory=list)
    """A value that fits one of these is taken out of its object or list."""


_KEPT, _DROPPED = _Place(FREE), _Place(FREE)


@dataclass(slots=True)
class _Case:
    """What applies to a value once they are decided."""

    alternatives: Alternatives
    is_widened: bool
    is_merged: bool
    cost: int
    names: set[str]
    withheld: set[str]
    patterns: list[str]
    contained: list[Any]
    prefix_length: int
    withholds_values: bool
    failed: set[int]
    """By id, the branches and `if`s that the value does not fit."""
    narrowed: Callable[[Callable[[_Schema], Any]], tuple[Alternatives, bool]] | None
    """If the alternatives were merged, gives those that differ in the schemas that pass a test."""
    named: dict[str, _Place] = field(default_factory=dict)
    others: dict[Any, _Place] = field(default_factory=dict)
    """For other keys by the patterns that they match, and for items by index and `contains`."""

    def differing_in(self, matters: Callable[[_Schema], Any]) -> tuple[Alternatives, bool]:
        """The alternatives for one key or item, and whether they or any above them are merged."""
        found, is_merged = self.narrowed(matters) if self.narrowed else (self.alternatives, False)
        return found, is_merged or self.is_merged


@dataclass(slots=True)
class Walk:
    """Over one value."""

    max_cases: float = math.inf
    cost: int = 0
    memo: Memos = field(default_factory=Memos)
    cases: dict[tuple[_Place, bytes], _Case] = field(default_factory=dict)
    originals: dict[int, Any] = field(default_factory=dict)
    """By the id of each object in the result, the one that it was pruned from."""
    remaining: dict[int, list[Any]] = field(default_factory=dict)
    """By the id of each list that may have lost items, those that are left, unpruned."""


class Pruner:
    """`definitions` neither require nor refuse a hidden property. They mark it as `WITHHELD`."""

    def __init__(
        self,
        definitions: dict[str, Any],
        roots: Collection[Any],
        compiler: Compiler,
        reading: Reading,
    ) -> None:
        self._table = SchemaTable(definitions)
        self._matches = compiler.matches
        self._applies = reading.applies
        # A request that is read as it was sent still has its `readOnly` keys.
        self._is_unfiltered = reading.kind == "request"
        marks = {WIDENED, WITHHELD} if self._is_unfiltered else {WIDENED}
        self._widened = holders(definitions, lambda schema: not marks.isdisjoint(schema), roots)
        self._place = lru_cache(_MOST_CACHED)(self._new_place)
        self._case = lru_cache(_MOST_CACHED)(self._new_case)

    def pruned(self, schema: Any, value: Any, walk: Walk | None = None) -> Any:
        """What any alternative declares is kept, unless one of them hides it."""
        place = self._place(frozenset([Alternative(self._table.ids([schema]))]), False, False)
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
            if walk.cost >= walk.max_cases:
                limit = f"the limit of {walk.max_cases:,} combinations"
                raise Invalid(f"its objects fit more than {limit} of branches and conditions")
            case = walk.cases[asked] = self._case(*asked)
            walk.cost += case.cost
        if isinstance(value, list):
            if case.withholds_values:
                return self._less_withheld_items(case, value, walk)
            return [
                self._pruned(self._of_item(case, index, item, memo), item, walk)
                if isinstance(item, _CONTAINERS)
                else item
                for index, item in enumerate(value)
            ]
        kept: dict[str, Any] = {}
        walk.originals[id(kept)] = value
        if case.withholds_values:
            value = {
                key: item
                for key, item in value.items()
                if not self._is_withheld(case.named.get(key) or self._of_key(case, key), item, memo)
            }
        for key, item in value.items():
            is_container = isinstance(item, _CONTAINERS)
            if key in case.names and not is_container:
                if key not in case.withheld:
                    kept[key] = item
            elif (inner := case.named.get(key) or self._of_key(case, key)) is not _DROPPED:
                kept[key] = self._pruned(inner, item, walk) if is_container else item
        return kept

    def _less_withheld_items(self, case: _Case, items: list[Any], walk: Walk) -> list[Any]:
        """In a tuple, null takes the item's place, so that the others keep theirs."""
        kept: list[Any] = []
        remaining = walk.remaining[id(items)] = []
        for index, item in enumerate(items):
            place = self._of_item(case, index, item, walk.memo)
            if not self._is_withheld(place, item, walk.memo):
                kept.append(self._pruned(place, item, walk))
                remaining.append(item)
            elif index < case.prefix_length:
                kept.append(None)
                remaining.append(None)
        return kept

    def _is_withheld(self, place: _Place, value: Any, memo: Memos) -> bool:
        return any(self._applies(schema, value, memo) for schema in place.withheld)

    def _of_key(self, case: _Case, key: str) -> _Place:
        if key in case.names:
            return case.named.setdefault(key, self._place_of_key(case, key))
        matched = tuple(pattern for pattern in case.patterns if self._matches(pattern, key))
        return case.others.get(matched) or _cached(case, matched, self._place_of_key(case, key))

    def _place_of_key(self, case: _Case, key: str) -> _Place:
        outer, is_merged = case.differing_in(partial(self._bears_on, key))
        inner = frozenset(a for own in outer for a in self._at_key(case, own, key))
        if not inner and case.is_merged:
            # Some combination may leave the object free-form, so dropping the key could lose data.
            limit = f"the limit of {MAX_ALTERNATIVES} combinations of branches"
            raise Invalid(f"an object with an undeclared key is described by more than {limit}")
        if all(own.is_doubtful for own in inner):
            inner = as_doubtful(inner, False)
        is_kept = inner and key not in case.withheld
        return self._place(inner, case.is_widened, is_merged) if is_kept else _DROPPED

    def _bears_on(self, key: str, node: _Schema) -> bool:
        return bool(
            schemas_for_key(node, key, self._matches)
            or _is_open(node)
            or "unevaluatedProperties" in node
            or key in _names(node)
        )

    def _of_item(self, case: _Case, index: int, item: Any, memo: Memos) -> _Place:
        index = min(index, case.prefix_length)
        fitting = case.contained and [id(s) for s in case.contained if self._applies(s, item, memo)]
        if place := case.others.get(asked := (index, *fitting)):
            return place
        outer, is_merged = case.differing_in(partial(_bears_on_item, index))
        inner = frozenset(a for own in outer for a in self._at_index(case, own, index, fitting))
        return _cached(case, asked, self._place(inner, case.is_widened, is_merged))

    def _new_place(self, alternatives: Alternatives, is_widened: bool, is_merged: bool) -> _Place:
        nodes = self._table.nodes(alternatives)
        is_exact = not is_widened and not any(id(node) in self._widened for node in nodes)
        if alternatives == FREE or is_exact:
            return _KEPT
        possible = flatten(nodes, self._table.target, _possible_parts)
        unions = (branches for node in possible for _, branches in self._table.unions(node))
        return _Place(
            alternatives,
            is_widened or any(WIDENED in node for node in possible),
            is_merged,
            [branch for branches in unions if branches[1:] for branch in branches]
            + [node["if"] for node in possible if "if" in node],
            [key for node in possible for key in node.get("dependentSchemas", ())],
            [node for node in possible if WITHHELD in node],
        )

    def _new_case(self, place: _Place, outcomes: bytes) -> _Case:
        asked = [*map(id, place.conditions), *place.dependencies]
        applies = dict(zip(asked, outcomes, strict=True))
        expansion = Expansion(self._table, applies, is_settled=self._is_unfiltered)
        alternatives = expansion.of_all(place.alternatives)
        nodes = self._table.nodes(alternatives)
        return _Case(
            alternatives,
            place.is_widened,
            place.is_merged,
            1 + expansion.combinations // _COMBINATIONS_PER_CASE,
            {name for node in nodes for name in _names(node)},
            {name for node in nodes for name in _withheld(node)},
            [pattern for node in nodes for pattern in node.get("patternProperties", ())],
            [node["contains"] for node in nodes if "contains" in node],
            max((len(node.get("prefixItems", ())) for node in nodes), default=0),
            any(WITHHOLDS_VALUES in node for node in nodes),
            {id(schema) for schema in place.conditions if not applies[id(schema)]},
            partial(expansion.narrowed, place.alternatives) if expansion.has_merged else None,
        )

    def _at_key(self, case: _Case, alternative: Alternative, key: str) -> list[Alternative]:
        """Empty if the key is undeclared."""
        firm, conditional = sides = self._table.sides(alternative)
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
        is_listed = any(map(lists_values, firm))
        is_free = is_listed or not any(node.get("properties") for node in firm)
        if not is_allowed and (alternative.is_doubtful or not is_free):
            return []
        if is_listed:
            own, others = [], own + others
        elif not own and not is_free:
            own, others = others, []
        return self._inner(alternative, own, others, rest)

    def _at_index(
        self, case: _Case, alternative: Alternative, index: int, fitting: list[int]
    ) -> list[Alternative]:
        firm, conditional = sides = self._table.sides(alternative)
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
        if any(map(lists_values, firm)):
            own, others = [], own + others
        return self._inner(alternative, own, others, rest)

    def _inner(
        self, outer: Alternative, own: list[Any], others: list[Any], unevaluated: list[Any]
    ) -> list[Alternative]:
        """Beside another schema for the value, `unevaluated*` withholds keys but drops none."""
        inner = Alternative(self._table.ids(own), self._table.ids(others), outer.is_doubtful)
        beside = Alternative(self._table.ids(unevaluated), is_doubtful=True)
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
                for part in flatten([node], self._table.target, applying)
            )
        ]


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


def _is_open(node: _Schema) -> bool:
    return any(node.get(keyword, False) is not False for keyword in OPENING)


def _names(node: _Schema) -> Iterator[str]:
    for names in (*map(node.get, NAMING), *node.get("dependentRequired", {}).values()):
        yield from names or ()


def _withheld(node: _Schema) -> Iterator[str]:
    properties = node.get("properties", {}).items()
    return (name for name, child in properties if isinstance(child, dict) and WITHHELD in child)


def _bears_on_item(index: int, node: _Schema) -> bool:
    return bool(_for_index(node, index)) or "contains" in node or "unevaluatedItems" in node


def _for_index(node: _Schema, index: int) -> list[Any]:
    if index < len(node.get("prefixItems", ())):
        return [node["prefixItems"][index]]
    return [node["items"]] if "items" in node else []
