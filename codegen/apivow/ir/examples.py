"""Example values for the parts of a contract. Each is validated."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from apivow.common.paths import VARIABLE, without_fragment
from apivow.common.styles import as_text, escaped
from apivow.contract.memo import memoized
from apivow.contract.model import Content, Major, Operation, Parameter
from apivow.contract.nodes import Node, Schema, cached_by_id, resolve
from apivow.contract.schemas import Schemas
from apivow.contract.views import View
from apivow.ir.example_search import ExampleSearch, SearchOptions
from apivow.ir.unpublished import PrivateEntries
from apivow.solver.logic import Found

LOCAL_ORIGIN = "http://localhost:8000"
"""For a document that names no host. The reference page puts its own origin in its place."""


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
        self._view = view
        self._viewed = view.shared
        self._options = SearchOptions(view.direction, private or {}, is_thorough)
        self._search = ExampleSearch(view.schemas, self._options)
        self._found = cached_by_id(self._find)

    def of(self, schema: Schema, name: str = "text") -> Any:
        """The spec's own example if it has one. Free text is shown as its `name` in capitals."""
        found = self.find(schema, name)
        return found and found.value

    def find(self, schema: Schema, name: str = "text") -> Found | None:
        """As `of`, where a null must be told from no value at all."""
        return self._found(schema, name)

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
            candidates: list[Any] = [*self._search.stated(value), {}]
            if is_object and (found := self._search.first_valid(value, candidates)):
                return found.value
        return self.of(content.schema)

    def accepts(self, schema: Schema, value: Any) -> bool:
        """Unlike a validator, it judges a branch that unions share only once."""
        return self._search.first_valid([self._viewed(schema)], [value]) is not None

    def blank(self, *schemas: Schema) -> Any:
        """A value that says nothing, or else `...`. Callers get it, so none is invented."""
        return self._search.blank([self._viewed(schema) for schema in schemas], 0)

    def path(self, operation: Operation, unescaped: Collection[str] = ()) -> str:
        """With any query that selects the operation. `unescaped` variables keep their slashes."""
        texts = {
            p.name: as_text(p.name, self.parameter(p), p.style, p.explode, escaped)
            for p in operation.parameters
            if p.location == "path"
        }
        texts |= {name: texts[name].replace("%2F", "/") for name in unescaped}
        path = without_fragment(operation.path)
        return VARIABLE.sub(lambda variable: texts.get(variable[1]) or "1", path)

    def _find(self, schema: Schema, name: str) -> Found | None:
        values = _example(self._view.schemas.components, self._options, self._viewed(schema), name)
        return next(map(Found, values), None)

    def _stated_by(self, holder: Node, schema: Schema) -> Found | None:
        stated = stated_examples(holder, self._document) if self._document else ()
        if not (shown := [item for _, item in stated if item not in (None, "", [], {})]):
            return None
        components = self._view.schemas.components
        values = _first_fitting(components, self._options, self._viewed(schema), shown)
        return next(map(Found, values), None)


@memoized
def _example(
    components: Mapping[str, Schema], options: SearchOptions, schema: Schema, name: str
) -> list[Any]:
    """One or none. The search is a new one, so no other example decides this one."""
    found = ExampleSearch(Schemas(components), options).example([schema], name, 0)
    return [found.value] if found else []


@memoized
def _first_fitting(
    components: Mapping[str, Schema], options: SearchOptions, schema: Schema, values: list[Any]
) -> list[Any]:
    search = ExampleSearch(Schemas(components), options)
    found = search.first_valid([schema], (v for v in values if search.is_declared(v, [schema])))
    return [found.value] if found else []
