"""Which subschemas apply to the parts of a list or an object, worked out once for each schema."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any, TypeAlias

from apivow.common.schemas import flatten, referenced_key
from apivow.runtime.values.schema_graph import choice_in, key_token

_CONTAINER_KEYWORDS = ("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties")

Test: TypeAlias = Callable[[Any], bool]
_Part: TypeAlias = tuple["Node", str | int | None, Any]
"""A schema, the step to the part that it applies to (None for the whole value), and that part."""


class SchemaTree:
    def __init__(self, definitions: dict[str, Any], test_of: Callable[[Any], Test]) -> None:
        self.definitions = definitions
        self.test_of = test_of
        self._roots: dict[str, Node] = {}

    def root(self, key: str) -> "Node":
        if key not in self._roots:
            self._roots[key] = Node(self, key, self.definitions[key])
        return self._roots[key]


class Node:
    """A subschema. Nothing under it is compiled until a value reaches it."""

    def __init__(self, tree: SchemaTree, key: str, schema: Any) -> None:
        self._tree = tree
        self.key = key
        self._schema = schema
        self._words = words = schema if isinstance(schema, dict) else {}
        self.bounds = [(word, words[word]) for word in _CONTAINER_KEYWORDS if word in words]
        self.required = words.get("required", ())
        self.forbids_key = schema is False and key.endswith("/additionalProperties")

    @cached_property
    def fits(self) -> Test:
        return self._tree.test_of(self._schema)

    def parts(self, value: Any) -> Iterable[_Part]:
        """What must fit for a list or an object to fit."""
        inner = self._items(value) if isinstance(value, list) else self._properties(value)
        if self._conjuncts or "if" in self._words:
            return chain(self._in_place(value), inner)
        return inner

    def _in_place(self, value: Any) -> Iterator[_Part]:
        for node in self._conjuncts:
            yield node, None, value
        condition, then, otherwise = self._conditional
        if self._sole_branches is not None:
            branch = self._sole_branches["array" if isinstance(value, list) else "object"]
        else:
            branch = condition and (then if condition.fits(value) else otherwise)
        if branch:
            yield branch, None, value

    def _items(self, value: list[Any]) -> Iterable[_Part]:
        prefix, rest = self._item_schemas
        return zip(chain(prefix, repeat(rest) if rest else ()), count(), value, strict=False)

    def _properties(self, value: dict[str, Any]) -> Iterator[_Part]:
        declared, further = self._property_schemas
        for name, node in declared.items():
            if name in value:
                yield node, name, value[name]
        if further:
            yield from ((further, name, value[name]) for name in value if name not in declared)

    @cached_property
    def _conjuncts(self) -> list["Node"]:
        referred = [self._tree.root(referenced_key(self._words))] if "$ref" in self._words else []
        return referred + self._listed("allOf")

    @cached_property
    def _sole_branches(self) -> dict[str, "Node | None"] | None:
        """A union's, by type, such as of an object or null. None where there are rivals."""
        if not (choice := choice_in(self._words)):
            return None
        branches = [branch for word in choice for branch in self._under("if")._listed(word)]
        rivals = {kind: [b for b in branches if b._may_be(kind)] for kind in ("array", "object")}
        return {kind: nodes[0] if len(nodes) == 1 else None for kind, nodes in rivals.items()}

    @cached_property
    def _conditional(self) -> list["Node | None"]:
        return [self._optional(word) for word in ("if", "then", "else")]

    @cached_property
    def _item_schemas(self) -> tuple[list["Node"], "Node | None"]:
        return self._listed("prefixItems"), self._optional("items")

    @cached_property
    def _property_schemas(self) -> tuple[dict[str, "Node"], "Node | None"]:
        names = self._words.get("properties", ())
        has_patterns = "patternProperties" in self._words
        further = None if has_patterns else self._optional("additionalProperties")
        return {name: self._under("properties", name) for name in names}, further

    def _may_be(self, kind: str) -> bool:
        definitions = self._tree.definitions
        schemas = flatten([self._schema], lambda schema: definitions[referenced_key(schema)])
        return all(kind in schema.get("type", kind) for schema in schemas)

    def _optional(self, word: str) -> "Node | None":
        return self._under(word) if word in self._words else None

    def _listed(self, word: str) -> list["Node"]:
        return [self._under(word, n) for n in range(len(self._words.get(word, ())))]

    def _under(self, *steps: str | int) -> "Node":
        schema = self._schema
        for step in steps:
            schema = schema[step]
        return Node(self._tree, "/".join([self.key, *map(key_token, steps)]), schema)
