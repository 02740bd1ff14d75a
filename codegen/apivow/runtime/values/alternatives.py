"""The sets of schemas that apply to a value, one for each combination of branches that it fits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from apivow.common.schemas import DECLARING, referenced_key
from apivow.runtime.values.readings import Applies
from apivow.runtime.values.schema_graph import may_be_container

_Schema: TypeAlias = dict[str, Any]
MAX_ALTERNATIVES = 64


class Alternative(NamedTuple):
    """The schemas, by id, that apply to a value if one branch of each union is taken."""

    firm: frozenset[int] = frozenset()
    conditional: frozenset[int] = frozenset()
    """These declare keys too, but do not make a record of a free-form object."""
    is_doubtful: bool = False
    """Whether one of the branches only may apply. It then keeps just the keys that it declares."""


Alternatives: TypeAlias = frozenset[Alternative]
FREE: Alternatives = frozenset([Alternative()])


class SchemaTable:
    """The schemas that alternatives refer to."""

    def __init__(self, definitions: dict[str, Any]) -> None:
        self._definitions = definitions
        self._nodes: dict[int, _Schema] = {}
        self._branches: dict[int, list[Any]] = {}

    def target(self, schema: _Schema) -> Any:
        return self._definitions[referenced_key(schema)]

    def ids(self, schemas: list[Any]) -> frozenset[int]:
        nodes = {id(schema): schema for schema in schemas if isinstance(schema, dict)}
        self._nodes.update(nodes)
        return frozenset(nodes)

    def sides(self, alternative: Alternative) -> list[list[_Schema]]:
        """Its firm schemas, and its conditional ones."""
        return [[self._nodes[node] for node in side] for side in alternative[:2]]

    def nodes(self, alternatives: Alternatives) -> list[_Schema]:
        return [self._nodes[node] for node in _ids_in(alternatives)]

    def unions(self, schema: _Schema) -> Iterator[tuple[str, list[Any]]]:
        """The branches of each, less those that no object or array can fit."""
        for keyword in filter(schema.get, ("oneOf", "anyOf")):
            if id(branches := schema[keyword]) not in self._branches:
                kept = [b for b in branches if may_be_container(b, self._definitions)]
                self._branches[id(branches)] = kept or branches
            yield keyword, self._branches[id(branches)]


class Expansion:
    """Follows references, unions and conditions, for one value."""

    def __init__(
        self,
        table: SchemaTable,
        applies: Mapping[Any, int],
        *,
        is_settled: bool,
        matters: Callable[[_Schema], Any] | None = None,
    ) -> None:
        """`applies` is by the id of a branch or an `if`, and by the key of a dependent schema.

        `is_settled` is whether a branch of a `oneOf` that surely applies rules out the others.
        """
        self.has_merged = False
        self.combinations = 0
        """How many it has had to work out."""
        self._table = table
        self._applies = applies
        self._is_settled = is_settled
        self._matters = matters
        self._stand_in: _Schema | None = None
        self._known: dict[int, Alternatives] = {}

    def of_all(self, starts: Alternatives) -> Alternatives:
        return self._bounded(frozenset().union(*map(self._of_start, starts)))

    def narrowed(
        self, starts: Alternatives, matters: Callable[[_Schema], Any]
    ) -> tuple[Alternatives, bool]:
        """Those that differ in what matters to one key or item, and whether they are merged."""
        narrow = Expansion(self._table, self._applies, is_settled=self._is_settled, matters=matters)
        return narrow.of_all(starts), narrow.has_merged

    def _of_start(self, start: Alternative) -> Alternatives:
        firm, conditional = self._table.sides(start)
        found = self._all_of([*map(self._of, firm), *map(self._of_conditional, conditional)])
        return as_doubtful(found) if start.is_doubtful else found

    def _of(self, schema: Any) -> Alternatives:
        if not isinstance(schema, dict):
            return FREE
        if id(schema) not in self._known:
            self._known[id(schema)] = self._all_of(self._factors(schema))
        return self._known[id(schema)]

    def _of_conditional(self, schema: Any) -> Alternatives:
        return frozenset([Alternative(conditional=_ids_in(self._of(schema)))])

    def _factors(self, schema: _Schema) -> Iterator[Alternatives]:
        yield frozenset([Alternative(self._table.ids([self._representative(schema)]))])
        if "$ref" in schema:
            yield self._of(self._table.target(schema))
        yield from map(self._of, schema.get("allOf", ()))
        for keyword, branches in self._table.unions(schema):
            yield self._of_union(branches, is_exclusive=keyword == "oneOf")
        if "if" in schema:
            holds = self._applies[id(schema["if"])]
            outcome = schema.get("then" if holds == Applies.SURELY else "else")
            yield from map(self._of_conditional, (schema["if"], outcome))
            if holds == Applies.MAYBE:
                yield self._of_conditional(schema.get("then"))
        for key, dependent in schema.get("dependentSchemas", {}).items():
            if self._applies[key]:
                yield self._of_conditional(dependent)

    def _representative(self, schema: _Schema) -> _Schema | None:
        """A schema that does not matter can still make a record, and one such does for all."""
        if lists_values(schema):
            return schema
        if DECLARING.isdisjoint(schema):
            return None
        if not self._matters or self._matters(schema):
            return schema
        if not schema.get("properties"):
            return None
        self._stand_in = self._stand_in or schema
        return self._stand_in

    def _of_union(self, branches: list[Any], *, is_exclusive: bool) -> Alternatives:
        sure, doubtful = (
            frozenset().union(*(self._of(b) for b in branches if self._applies.get(id(b)) == how))
            for how in (Applies.SURELY, Applies.MAYBE)
        )
        if not sure:
            # Where none fits, the validator is about to say so, or a default is in the way.
            return self._bounded(doubtful or frozenset().union(*map(self._of, branches)))
        is_settled = is_exclusive and self._is_settled
        return self._bounded(sure if is_settled else sure | as_doubtful(doubtful))

    def _all_of(self, factors: Iterable[Alternatives]) -> Alternatives:
        result = FREE
        for factor in factors:
            if result == FREE:
                result = factor
            elif factor != FREE:
                self.combinations += len(result) * len(factor)
                result = self._bounded(frozenset(map(_merged, product(result, factor))))
        return result

    def _bounded(self, alternatives: Alternatives) -> Alternatives:
        """Nested unions multiply, so too many are merged with those that are as free-form.

        That keeps the same keys of the object itself. Further down it keeps all that is declared,
        but no longer shows whether some combination leaves an object free-form.
        """
        if len(alternatives) <= max(MAX_ALTERNATIVES, len(_ids_in(alternatives))):
            return alternatives
        self.has_merged = True
        groups: defaultdict[tuple[bool, ...], list[Alternative]] = defaultdict(list)
        for alternative in alternatives:
            firm, _ = self._table.sides(alternative)
            is_record = any(node.get("properties") for node in firm)
            is_listed = any(map(lists_values, firm))
            groups[alternative.is_doubtful, is_record, is_listed].append(alternative)
        return frozenset(map(_merged, groups.values()))


def lists_values(schema: _Schema) -> bool:
    return "const" in schema or "enum" in schema


def as_doubtful(alternatives: Alternatives, is_doubtful: bool = True) -> Alternatives:
    return frozenset(own._replace(is_doubtful=is_doubtful) for own in alternatives)


def _merged(alternatives: Iterable[Alternative]) -> Alternative:
    firm, conditional, doubts = zip(*alternatives, strict=True)
    return Alternative(frozenset().union(*firm), frozenset().union(*conditional), any(doubts))


def _ids_in(alternatives: Alternatives) -> frozenset[int]:
    return frozenset().union(*(side for alternative in alternatives for side in alternative[:2]))
