"""Withholds keys by the schema itself, where a model is too wide to do so.

A model cannot say that a key is declared only under a condition, or what the values of its further
keys hold. It keeps all of that, and a pruner takes out what is undeclared or hidden.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import jsonschema_rs

from apivow.common.schemas import DECLARING, NAMING, OPENING, PRUNING_URI, WITHHELD
from apivow.runtime.values.validators import Compiler

_TELLING = DECLARING | {"const", "enum"}
_IN_PLACE = frozenset({"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"})


class _Reading(NamedTuple):
    """The schemas, by id, that apply to a value if one branch of each union is taken."""

    firm: frozenset[int] = frozenset()
    conditional: frozenset[int] = frozenset()
    """These declare keys too, but do not make a record of a free-form object."""


_Readings: TypeAlias = frozenset[_Reading]
_FREE: _Readings = frozenset([_Reading()])


class Pruner:
    """`definitions` neither require nor refuse a hidden property. They mark it as `WITHHELD`."""

    def __init__(self, definitions: dict[str, Any], compiler: Compiler) -> None:
        self._compiler = compiler
        self._definitions = definitions
        resource = (PRUNING_URI, {"$defs": definitions})
        self._registry = jsonschema_rs.Registry([resource], jsonschema_rs.Draft202012)
        self._nodes: dict[int, dict[str, Any]] = {}
        self._tests: dict[int | str, Callable[[Any], bool]] = {}

    def pruned(self, schema: Any, value: Any) -> Any:
        """A copy. What any reading declares is kept, unless one of them hides it."""
        return self._pruned(frozenset([_Reading(self._ids([schema]))]), value)

    def _pruned(self, readings: _Readings, value: Any) -> Any:
        if not isinstance(value, dict | list) or readings == _FREE:
            return value
        known: dict[int, _Readings] = {}
        readings = frozenset().union(*(self._expanded(start, value, known) for start in readings))
        if isinstance(value, list):
            return [
                self._pruned(frozenset(self._at_index(way, index, item) for way in readings), item)
                if isinstance(item, dict | list)
                else item
                for index, item in enumerate(value)
            ]
        kept = {}
        for key, item in value.items():
            inner = frozenset(filter(None, (self._at_key(way, key) for way in readings)))
            ids = (node for way in inner for node in way.firm | way.conditional)
            if inner and not any(WITHHELD in self._nodes[node] for node in ids):
                kept[key] = self._pruned(inner, item)
        return kept

    def _expanded(self, start: _Reading, value: Any, known: dict[int, _Readings]) -> _Readings:
        def of(schema: Any) -> _Readings:
            if not isinstance(schema, dict):
                return _FREE
            if id(schema) not in known:
                own = _Reading(self._ids([schema] if _TELLING & schema.keys() else []))
                inner = factors(schema) if _IN_PLACE & schema.keys() else ()
                known[id(schema)] = _all_of([frozenset([own]), *inner])
            return known[id(schema)]

        def factors(schema: dict[str, Any]) -> Iterator[_Readings]:
            if "$ref" in schema:
                yield of(self._definitions[schema["$ref"].rpartition("/")[2]])
            yield from map(of, schema.get("allOf", ()))
            for branches in filter(None, map(schema.get, ("oneOf", "anyOf"))):
                # Where none fits, the validator is about to say so, or a default is in the way.
                fitting = [branch for branch in branches if self._fits(branch, value)] or branches
                yield frozenset().union(*map(of, fitting))
            if "if" in schema:
                outcome = schema.get("then" if self._fits(schema["if"], value) else "else")
                yield from map(_conditional, (of(schema["if"]), of(outcome)))
            for key, dependent in schema.get("dependentSchemas", {}).items():
                if isinstance(value, dict) and key in value:
                    yield _conditional(of(dependent))

        firm = [of(self._nodes[node]) for node in start.firm]
        return _all_of([*firm, *(_conditional(of(self._nodes[n])) for n in start.conditional)])

    def _at_key(self, reading: _Reading, key: str) -> _Reading | None:
        """None if the key is undeclared."""
        firm, conditional = ([self._nodes[node] for node in nodes] for nodes in reading)
        nodes = firm + conditional
        own, others = (
            [s for n in side for s in self._for_key(n, key)] for side in (firm, conditional)
        )
        if not own and not others:
            own = [
                node["unevaluatedProperties"] for node in nodes if "unevaluatedProperties" in node
            ]
        if any("const" in node or "enum" in node for node in firm):
            return _Reading(conditional=self._ids(own + others))
        if not any(node.get("properties") for node in firm):
            return _Reading(self._ids(own), self._ids(others))
        if not own and not others and not any(_allows(node, key) for node in nodes):
            return None
        return _Reading(self._ids(own), self._ids(others)) if own else _Reading(self._ids(others))

    def _for_key(self, node: dict[str, Any], key: str) -> list[Any]:
        patterns = node.get("patternProperties", {}).items()
        found = [schema for pattern, schema in patterns if self._matches(pattern, key)]
        if key in node.get("properties", ()):
            return [*found, node["properties"][key]]
        return found or ([node["additionalProperties"]] if "additionalProperties" in node else [])

    def _at_index(self, reading: _Reading, index: int, item: Any) -> _Reading:
        firm, conditional = ([self._nodes[node] for node in nodes] for nodes in reading)
        nodes = firm + conditional
        own, others = (
            [s for n in side for s in _for_index(n, index)] for side in (firm, conditional)
        )
        others += [
            n["contains"] for n in nodes if "contains" in n and self._fits(n["contains"], item)
        ]
        if not own and not others:
            own = [node["unevaluatedItems"] for node in nodes if "unevaluatedItems" in node]
        if any("const" in node or "enum" in node for node in firm):
            return _Reading(conditional=self._ids(own + others))
        return _Reading(self._ids(own), self._ids(others))

    def _ids(self, schemas: list[Any]) -> frozenset[int]:
        nodes = {id(schema): schema for schema in schemas if isinstance(schema, dict)}
        self._nodes.update(nodes)
        return frozenset(nodes)

    def _fits(self, schema: Any, value: Any) -> bool:
        if id(schema) not in self._tests:
            self._tests[id(schema)] = self._compiler.test(schema, self._registry)
        return self._tests[id(schema)](value)

    def _matches(self, pattern: str, key: str) -> bool:
        if pattern not in self._tests:
            self._tests[pattern] = self._compiler.pattern_test(pattern)
        return self._tests[pattern](key)


def _all_of(factors: list[_Readings]) -> _Readings:
    result = _FREE
    for factor in factors:
        if result == _FREE:
            result = factor
        elif factor != _FREE:
            result = frozenset(
                _Reading(one.firm | other.firm, one.conditional | other.conditional)
                for one, other in product(result, factor)
            )
    return result


def _conditional(readings: _Readings) -> _Readings:
    ids = frozenset().union(*(reading.firm | reading.conditional for reading in readings))
    return frozenset([_Reading(conditional=ids)])


def _allows(node: dict[str, Any], key: str) -> bool:
    return (
        any(node.get(keyword, False) is not False for keyword in OPENING)
        or any(key in node.get(keyword, ()) for keyword in NAMING)
        or any(key in needed for needed in node.get("dependentRequired", {}).values())
    )


def _for_index(node: dict[str, Any], index: int) -> list[Any]:
    if index < len(node.get("prefixItems", ())):
        return [node["prefixItems"][index]]
    return [node["items"]] if "items" in node else []
