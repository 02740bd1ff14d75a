"""Finds a valid value for some schemas: a stated one, a usual one, or else the solver's.

Where the solver can neither find one nor rule one out, a placeholder stands for the reader to
replace.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from apivow.contract.names import snake
from apivow.contract.nodes import Schema
from apivow.contract.schemas import Schemas
from apivow.contract.views import Direction
from apivow.ir.unpublished import PrivateEntries, private_values
from apivow.solver.conjunctions import Space
from apivow.solver.logic import UNKNOWN, All, Found
from apivow.solver.oversized import oversized_in
from apivow.solver.search import Solver

_FORMATS = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:30:00Z",
    "time": "09:30:00Z",
    "email": "name@example.com",
    "uri": "https://example.com",
    "url": "https://example.com",
    "uuid": "3f2b8c1e-5d47-4a90-b6e3-7c1d9a0f4e52",
    "byte": "dGV4dA==",
}
_FULL_DEPTH = {"request": 6, "response": 3}
"""From here down, an example holds only what is required."""
_SOLVER_DEPTH = 8
_SOLVER_STEPS = 150
_FEW_PROPERTIES = 12
_VARIANTS_TRIED = 3


class SearchOptions(NamedTuple):
    direction: Direction
    private: PrivateEntries
    is_thorough: bool


class ExampleSearch:
    """Its schemas are those of a view."""

    def __init__(self, schemas: Schemas, options: SearchOptions) -> None:
        self._schemas = schemas
        self._direction, self._private, self._is_thorough = options
        self._full_depth = _FULL_DEPTH[self._direction] + self._is_thorough
        self._space = Space(schemas)
        self._solver = Solver() if self._is_thorough else Solver(_SOLVER_STEPS)
        self._known: dict[object, Found | None] = {}

    def _formula(self, value: list[Schema]) -> All:
        return All([part for schema in value for part in self._space.conjunction(schema, "")])

    def first_valid(self, value: list[Schema], candidates: Iterable[Any]) -> Found | None:
        is_valid = partial(self._solver.evaluator.meets, self._formula(value), True)
        return next(map(Found, filter(is_valid, candidates)), None)

    def example(self, value: list[Schema], name: str, depth: int) -> Found | None:
        if (key := (*map(id, value), name, depth)) not in self._known:
            schemas = self._schemas
            variants = islice(schemas.variants(*value), _VARIANTS_TRIED * (depth < _SOLVER_DEPTH))
            guesses = chain.from_iterable(
                chain(self.stated(variant), self._usual(variant, name, depth))
                for variant in variants
            )
            found = self.first_valid(value, chain(self.stated(value), guesses))
            outcome = found or self._solver.find(self._formula(value))
            if isinstance(outcome, Found) and any(oversized_in(outcome.value)):
                outcome = UNKNOWN
            if outcome is UNKNOWN and depth < _SOLVER_DEPTH and not self._is_thorough:
                outcome = Found(next(self._usual(value, name, depth)))
            self._known[key] = outcome if isinstance(outcome, Found) else None
        return self._known[key]

    def stated(self, value: list[Schema]) -> Iterator[Any]:
        for part in reversed(self._schemas.parts(*value)):
            values = part.get("enum", [])
            if private := private_values(self._private, part):
                values = [item for item in values if item not in private]
            listed = (*part.get("examples", [])[:2], *values[:2])
            stated = (*listed, *map(part.get, ("example", "const", "default")))
            yield from (item for item in stated if item not in (None, ""))

    def is_declared(self, item: Any, value: list[Schema]) -> bool:
        """An open object is valid with any key, but the server drops it and an SDK refuses it."""
        if not isinstance(item, dict | list) or not (members := self._schemas.members(*value)):
            return True
        pairs = item.items() if isinstance(item, dict) else (("*", inner) for inner in item)
        return all(key in members and self.is_declared(own, members[key]) for key, own in pairs)

    def _usual(self, value: list[Schema], name: str, depth: int) -> Iterator[Any]:
        schemas = self._schemas
        types = schemas.types(*value)

        def bound(keyword: str) -> int | None:
            limit = schemas.annotation(keyword, *value)
            return None if limit is None else int(limit)

        if self._is_thorough and {"string", "object"} <= types:
            yield from self._objects(value, depth)
        if "string" in types:
            text = snake(name).upper().ljust(min(bound("minLength") or 1, 200), "X")
            yield _FORMATS.get(schemas.annotation("format", *value), text[: bound("maxLength")])
        if "object" in types:
            yield from self._objects(value, depth)
        if "array" in types:
            items = schemas.annotation("items", *value)
            is_shown = items and depth < self._full_depth
            item = is_shown and self.example([items], name, depth + 1)
            yield [item.value] if item else []
        yield from (1, bound("minimum") or 1, bound("maximum") or 0, True)

    def _objects(self, value: list[Schema], depth: int) -> Iterator[dict[str, Any]]:
        """A request shows what it needs; a response shows all of a small object."""
        schemas, direction = self._schemas, self._direction
        properties, required = schemas.properties(*value), schemas.required(*value)
        visible = [name for name, own in properties.items() if False not in own]
        shown = needed = [name for name in visible if name in required]
        if direction == "response" and depth < self._full_depth:
            is_small = self._is_thorough or len(visible) <= _FEW_PROPERTIES
            shown = visible if is_small else needed or visible[:_FEW_PROPERTIES]
        elif direction == "request" and not needed and depth < self._full_depth:
            # A query or a form cannot spell an empty object.
            shown = visible[:1]
            other = None if properties else schemas.annotation("additionalProperties", *value)
            if other and (entry := self.example([other], "value", depth + 1)):
                yield {"key": entry.value}
        for names in (shown, needed):
            members = {name: self.example(properties[name], name, depth + 1) for name in names}
            yield {name: found.value for name, found in members.items() if found}

    def blank(self, value: list[Schema], depth: int) -> Any:
        schemas = self._schemas
        properties = schemas.properties(*value) if depth < _SOLVER_DEPTH else {}
        names = sorted(schemas.required(*value) & properties.keys())
        is_link = schemas.annotation("format", *value) in ("uri", "uri-reference")
        stated = (schemas.default(*value), "about:blank" if is_link else None)
        candidates = [blank for blank in stated if blank is not None]
        candidates += [None, *(schemas.values(*value) or ())[:1], "", 0, False, []]
        members = {name: self.blank(properties[name], depth + 1) for name in names}
        candidates += [] if ... in members.values() else [members]
        return found.value if (found := self.first_valid(value, candidates)) else ...
