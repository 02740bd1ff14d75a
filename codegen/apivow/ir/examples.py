"""Example values. Each is validated, and the solver finds one where no usual value will do.

Where it can neither find one nor rule one out, a placeholder stands for the reader to replace.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from apivow.common.paths import VARIABLE
from apivow.common.styles import as_text, escaped
from apivow.contract.model import Content, Major, Operation, Parameter
from apivow.contract.names import snake
from apivow.contract.nodes import Node, Schema, cached_by_id, resolve
from apivow.contract.views import View
from apivow.ir.unpublished import PrivateEntries, private_values
from apivow.solver.conjunctions import Space
from apivow.solver.logic import UNKNOWN, All, Found
from apivow.solver.oversized import oversized_in
from apivow.solver.search import Solver

LOCAL_ORIGIN = "http://localhost:8000"
"""For a document that names no host. The reference page puts its own origin in its place."""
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


def example_origin(major: Major) -> str:
    origin = major.servers[0].origin if major.servers else ""
    return origin if "://" in origin else LOCAL_ORIGIN


def stated_examples(holder: Node, document: Node) -> Iterator[tuple[str, Any]]:
    """Of a media type, parameter or header, by name. One that is kept at a URL is not fetched."""
    if "example" in holder:
        yield "", holder["example"]
    examples = holder.child("examples")
    for name in examples:
        example = resolve(examples.child(name), document)[0]
        keys = (key for key in ("dataValue", "value", "serializedValue") if key in example)
        yield from ((name, example[key]) for key in keys)


class Examples:
    def __init__(
        self,
        view: View,
        private: PrivateEntries | None = None,
        *,
        document: Node | None = None,
        is_thorough: bool = False,
    ) -> None:
        """A thorough one is for programs: it shows every property, and never a placeholder.

        With the `document`, the examples of parameters and media types are used too.
        """
        self._document = document
        self._private = private or {}
        self._view = view
        self._is_thorough = is_thorough
        self._full_depth = _FULL_DEPTH[view.direction] + is_thorough
        self._viewed = cached_by_id(view.of)
        self._solver = Solver() if is_thorough else Solver(_SOLVER_STEPS)
        self._known: dict[object, Found | None] = {}

    def of(self, schema: Schema, name: str = "text") -> Any:
        """The spec's own example if it has one. Free text is shown as its `name` in capitals."""
        found = self.find(schema, name)
        return found and found.value

    def find(self, schema: Schema, name: str = "text") -> Found | None:
        """As `of`, where a null must be told from no value at all."""
        return self._example([self._viewed(schema)], name, 0)

    def parameter(self, parameter: Parameter) -> Any:
        found = self._stated_by(parameter.node, parameter.schema)
        return found.value if found else self.of(parameter.schema, parameter.name)

    def body(self, content: Content) -> Any:
        """No optional field is invented: it may name something that does not exist."""
        if content.kind in ("json", "text") and (
            found := self._stated_by(content.node, content.schema)
        ):
            return found.value
        # A multipart body needs a part.
        if self._view.direction == "request" and content.kind in ("json", "form"):
            value = [self._viewed(content.schema)]
            is_object = self._view.schemas.types(*value) <= {"object", "null"}
            if is_object and (found := self._first_valid(value, [*self._stated(value), {}])):
                return found.value
        return self.of(content.schema)

    def accepts(self, schema: Schema, value: Any) -> bool:
        """Unlike a validator, it judges a branch that unions share only once."""
        return self._first_valid([self._viewed(schema)], [value]) is not None

    def blank(self, *schemas: Schema) -> Any:
        """A value that says nothing, or else `...`. Callers get it, so none is invented."""
        return self._blank([self._view.of(schema) for schema in schemas], 0)

    def path(self, operation: Operation, unescaped: Collection[str] = ()) -> str:
        """With any query that selects the operation. `unescaped` variables keep their slashes."""
        texts = {
            p.name: as_text(p.name, self.parameter(p), p.style, p.explode, escaped)
            for p in operation.parameters
            if p.location == "path"
        }
        texts |= {name: texts[name].replace("%2F", "/") for name in unescaped}
        path = operation.path.partition("#")[0]
        return VARIABLE.sub(lambda variable: texts.get(variable[1]) or "1", path)

    @cached_property
    def _space(self) -> Space:
        return Space(self._view.schemas)

    def _formula(self, value: list[Schema]) -> All:
        return All([part for schema in value for part in self._space.conjunction(schema, "")])

    def _first_valid(self, value: list[Schema], candidates: Iterable[Any]) -> Found | None:
        is_valid = partial(self._solver.evaluator.meets, self._formula(value), True)
        return next(map(Found, filter(is_valid, candidates)), None)

    def _example(self, value: list[Schema], name: str, depth: int) -> Found | None:
        if (key := (*map(id, value), name, depth)) not in self._known:
            schemas = self._view.schemas
            variants = islice(schemas.variants(*value), _VARIANTS_TRIED * (depth < _SOLVER_DEPTH))
            guesses = chain.from_iterable(
                chain(self._stated(variant), self._usual(variant, name, depth))
                for variant in variants
            )
            found = self._first_valid(value, chain(self._stated(value), guesses))
            outcome = found or self._solver.find(self._formula(value))
            if isinstance(outcome, Found) and any(oversized_in(outcome.value)):
                outcome = UNKNOWN
            if outcome is UNKNOWN and depth < _SOLVER_DEPTH and not self._is_thorough:
                outcome = Found(next(self._usual(value, name, depth)))
            self._known[key] = outcome if isinstance(outcome, Found) else None
        return self._known[key]

    def _stated(self, value: list[Schema]) -> Iterator[Any]:
        for part in reversed(self._view.schemas.parts(*value)):
            values = part.get("enum", [])
            if private := private_values(self._private, part):
                values = [item for item in values if item not in private]
            listed = (*part.get("examples", [])[:2], *values[:2])
            stated = (*listed, *map(part.get, ("example", "const", "default")))
            yield from (item for item in stated if item not in (None, ""))

    def _stated_by(self, holder: Node, schema: Schema) -> Found | None:
        value = [self._viewed(schema)]
        stated = stated_examples(holder, self._document) if self._document else ()
        shown = (item for _, item in stated if item not in (None, "", [], {}))
        return self._first_valid(value, (item for item in shown if self._is_declared(item, value)))

    def _is_declared(self, item: Any, value: list[Schema]) -> bool:
        """An open object is valid with any key, but the server drops it and an SDK refuses it."""
        if not isinstance(item, dict | list) or not (members := self._view.schemas.members(*value)):
            return True
        pairs = item.items() if isinstance(item, dict) else (("*", inner) for inner in item)
        return all(key in members and self._is_declared(own, members[key]) for key, own in pairs)

    def _usual(self, value: list[Schema], name: str, depth: int) -> Iterator[Any]:
        schemas = self._view.schemas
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
            item = is_shown and self._example([items], name, depth + 1)
            yield [item.value] if item else []
        yield from (1, bound("minimum") or 1, bound("maximum") or 0, True)

    def _objects(self, value: list[Schema], depth: int) -> Iterator[dict[str, Any]]:
        """A request shows what it needs; a response shows all of a small object."""
        schemas, direction = self._view.schemas, self._view.direction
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
            if other and (entry := self._example([other], "value", depth + 1)):
                yield {"key": entry.value}
        for names in (shown, needed):
            members = {name: self._example(properties[name], name, depth + 1) for name in names}
            yield {name: found.value for name, found in members.items() if found}

    def _blank(self, value: list[Schema], depth: int) -> Any:
        schemas = self._view.schemas
        properties = schemas.properties(*value) if depth < _SOLVER_DEPTH else {}
        names = sorted(schemas.required(*value) & properties.keys())
        is_link = schemas.annotation("format", *value) in ("uri", "uri-reference")
        stated = (schemas.default(*value), "about:blank" if is_link else None)
        candidates = [blank for blank in stated if blank is not None]
        candidates += [None, *(schemas.values(*value) or ())[:1], "", 0, False, []]
        members = {name: self._blank(properties[name], depth + 1) for name in names}
        candidates += [] if ... in members.values() else [members]
        return found.value if (found := self._first_valid(value, candidates)) else ...
