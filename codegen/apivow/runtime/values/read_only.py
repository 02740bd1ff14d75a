"""Takes `readOnly` properties out of a request, so that a client can send back what it fetched.

A request's schemas refuse them, so what is left is judged as if they had never been sent.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

from apivow.common.schemas import HIDDEN_PROPERTIES, flatten
from apivow.runtime.values.schema_graph import choice_in, holders, referenced_key
from apivow.runtime.values.validators import Compiler

_Schema: TypeAlias = dict[str, Any]
_Places: TypeAlias = dict[tuple[int, str], bool]
"""By an object's id and a key, whether that property is `readOnly`."""


class _Search(NamedTuple):
    known: dict[tuple[int, int, bool], _Places]
    heeds_every_branch: bool = False


class ReadOnlyFilter:
    def __init__(self, definitions: dict[str, Any], compiler: Compiler) -> None:
        self._definitions = definitions
        self._compiler = compiler
        self._pattern_test = cache(compiler.pattern_test)
        self._holders = holders(definitions, lambda schema: HIDDEN_PROPERTIES in schema)
        self._contested = holders(definitions, self._is_contested)
        self._parts: dict[int, list[_Schema]] = {}

    def applies_to(self, schema: Any) -> bool:
        return id(schema) in self._holders

    def may_accept_one(self, schema: Any) -> bool:
        """Whether a valid value may hold one, as a key that another branch leaves undeclared."""
        return id(schema) in self._contested

    def filtered(self, schema: Any, value: Any) -> Any:
        """The value itself if it has none, and otherwise a copy."""
        return _without(self._places(schema, value, _Search({}), is_thorough=False), value)

    def filtered_by_every_branch(self, schema: Any, value: Any) -> Any:
        """Also without those of a branch that does not apply, unless another lets one write."""
        search = _Search({}, heeds_every_branch=True)
        return _without(self._places(schema, value, search, is_thorough=True), value)

    def _is_contested(self, schema: _Schema) -> bool:
        branches = _branches(schema) if self.applies_to(schema) else []
        return sum(map(self._may_be_container, branches)) > 1

    def _may_be_container(self, schema: Any) -> bool:
        types = (part.get("type") for part in flatten([schema], self._target))
        return all(not isinstance(name, str) or name in ("object", "array") for name in types)

    def _target(self, schema: _Schema) -> Any:
        return self._definitions[referenced_key(schema)]

    @cached_property
    def _test(self) -> Callable[[Any], bool]:
        """One validator for every branch and condition that may be asked about."""
        conditional = (schema for schema in self._holders.values() if "if" in schema)
        asked = (own for schema in conditional for own in _branches(schema) or [schema["if"]])
        schemas = {str(id(schema)): schema for schema in asked}
        return self._compiler.test({"properties": schemas, "$defs": self._definitions})

    def _fits(self, schema: Any, value: Any) -> bool:
        return self._test({str(id(schema)): value})

    def _places(self, schema: Any, value: Any, search: _Search, is_thorough: bool) -> _Places:
        """Only a thorough search finds the properties that are declared as writable."""
        places: _Places = {}
        if not isinstance(value, dict | list) or not (is_thorough or id(schema) in self._holders):
            return places
        if id(schema) not in self._parts:
            self._parts[id(schema)] = flatten([schema], self._target)
        for part in self._parts[id(schema)]:
            if not (is_thorough or id(part) in self._holders):
                continue
            if isinstance(value, dict):
                for key in part.get("properties", ()) if is_thorough else ():
                    places.setdefault((id(value), key), False)
                for key in value.keys() & part.get(HIDDEN_PROPERTIES, ()):
                    places[id(value), key] = True
            for inner, item in self._applied(part, value):
                _merge(places, self._places(inner, item, search, is_thorough))
            if "if" in part and (branches := _branches(part)):
                if (asked := (id(part), id(value), is_thorough)) not in search.known:
                    search.known[asked] = self._in_union(branches, value, search, is_thorough)
                _merge(places, search.known[asked])
        return places

    def _in_union(
        self, branches: list[Any], value: Any, search: _Search, is_thorough: bool
    ) -> _Places:
        """A property stays if any branch that fits declares it as writable."""
        found = [self._places(branch, value, search, is_thorough) for branch in branches]
        if not any(found):
            return {}
        fitting = [
            (branch, own)
            for branch, own in zip(branches, found, strict=True)
            if search.heeds_every_branch or self._fits(branch, _without(own, value))
        ]
        if len(fitting) > 1:
            found = [self._places(branch, value, search, True) for branch, _ in fitting]
        elif fitting:
            return fitting[0][1]
        places: _Places = {}
        for place, is_read_only in chain.from_iterable(own.items() for own in found):
            places[place] = is_read_only and places.get(place, True)
        return places

    def _applied(self, part: _Schema, value: Any) -> Iterator[tuple[Any, Any]]:
        """Each subschema, bar a union's branches, with the object or array that it applies to."""
        if "if" in part and not choice_in(part) and self.applies_to(part):
            yield part.get("then" if self._fits(part["if"], value) else "else"), value
        if isinstance(value, list):
            rest = part.get("items", part.get("unevaluatedItems"))
            yield from zip(chain(part.get("prefixItems", ()), repeat(rest)), value, strict=False)
            return
        dependents = part.get("dependentSchemas", {})
        for key, item in value.items():
            if key in dependents:
                yield dependents[key], value
            if isinstance(item, dict | list):
                yield from ((schema, item) for schema in self._for_key(part, key))

    def _for_key(self, part: _Schema, key: str) -> list[Any]:
        if (found := self._naming(part, key)) or "unevaluatedProperties" not in part:
            return found
        others = flatten([part], self._target, lambda own: [*_branches(own), own.get("then")])
        is_evaluated = any(self._naming(other, key) for other in others)
        return [] if is_evaluated else [part["unevaluatedProperties"]]

    def _naming(self, part: _Schema, key: str) -> list[Any]:
        patterns = part.get("patternProperties", {}).items()
        found = [schema for pattern, schema in patterns if self._pattern_test(pattern)(key)]
        if key in part.get("properties", ()):
            return [*found, part["properties"][key]]
        return found or ([part["additionalProperties"]] if "additionalProperties" in part else [])


def _branches(schema: _Schema) -> list[Any]:
    return [branch for branches in choice_in(schema).values() for branch in branches]


def _merge(places: _Places, others: _Places) -> None:
    """Of schemas that all apply, one is enough to make a property `readOnly`."""
    for place, is_read_only in others.items():
        places[place] = is_read_only or places.get(place, False)


def _without(places: _Places, value: Any) -> Any:
    def copy(part: Any) -> Any:
        if isinstance(part, dict):
            return {k: copy(item) for k, item in part.items() if not places.get((id(part), k))}
        return list(map(copy, part)) if isinstance(part, list) else part

    return copy(value) if any(places.values()) else value
