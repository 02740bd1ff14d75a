"""Walks a type's core schema beside its JSON schemas, and writes what both directions share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from types import FunctionType
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeAlias

from apivow.runtime.values.compiled.constraints import (
    LARGEST_FLOAT,
    Constraints,
    Unsupported,
    may_be,
    require,
    scalar_test,
)
from apivow.runtime.values.lazy import DEFERRED
from apivow.runtime.values.registry import Registry
from apivow.runtime.values.scalars import is_moment
from apivow.runtime.values.unions import TAG
from apivow.runtime.values.uniqueness import Uniqueness

_MISSES = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""What a compiled function raises for a value that it leaves to the usual path."""
_SKIPS_AFTER_MISS = 7
"""A value that is missed is walked twice, and its source is likely to give more like it."""
_KINDS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_SCALARS = frozenset({*_KINDS, "none", "literal"})
PLAIN = frozenset({str, int, bool, type(None)})
"""Such a value is the same in JSON."""
_DEEPEST, _MOST_FUNCTIONS = 4, 2000
"""Of lists and maps with no model between them, and of the functions for one type."""

Core: TypeAlias = dict[str, Any]


class Case(NamedTuple):
    """Both are Python source."""

    condition: str
    result: str


class Property(NamedTuple):
    attribute: str
    key: str
    field: Core
    schemas: list[Any]
    is_required: bool


class Member(NamedTuple):
    model: type
    key: str
    """It requires this key, and no other member of its union declares it."""
    function: Callable[..., Any]


def _miss() -> NoReturn:
    raise ValueError


def _unique(items: list[Any]) -> list[Any]:
    """A set would take quadratic time over numbers or UUIDs whose hashes collide."""
    return items if len(items) <= 1 or Uniqueness().are_unique(items) else _miss()


class FunctionCompiler(ABC):
    """An object's function is compiled when a value first reaches it.

    A place that is not simple misses only when it has a value, so a rare property costs nothing.
    Text from the spec is in the source only as a literal.
    """

    state: ClassVar[str] = ""
    """The parameters that each function takes after its value."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._names: dict[str, Any] = {"miss": _miss, "PLAIN": PLAIN}
        self._numbers = count()
        self._definitions: dict[str, Core] = {}
        self._functions: dict[object, str] = {}

    def compiled(self, core: Any, schema: Any) -> Callable[..., Any]:
        """The function gives None for a value that it leaves to the usual path."""
        if (core := self._resolved(core))["type"] == "model":
            function = self._names[self._function(core, [schema])]
        else:
            function = self._defined([f"return {self.expression('value', core, [schema], 0)}"])
        skips = 0

        def attempt(*arguments: Any) -> Any:
            nonlocal skips
            if skips > 0:
                skips -= 1
                return None
            try:
                return function(*arguments)
            except _MISSES:
                skips = _SKIPS_AFTER_MISS
                return None

        return attempt

    def expression(self, value: str, core: Core, schemas: list[Any], depth: int) -> str:
        """`depth` is how many containers of this function are around the value."""
        members = list(self._members(core))
        kinds = [kind for member in members if (kind := _exclusive_kind(member))]
        has_text = any(map(_takes_text, members))
        if len(kinds) > len(set(kinds)) or ("string" in kinds and has_text):
            return self.miss(value)
        cases: list[Case] = []
        # An object's function checks its type itself, and null is the rarer value.
        for member in sorted(members, key=lambda own: (_is_object(own), own["type"] == "none")):
            with suppress(Unsupported):
                cases += self._cases(value, member, schemas, depth)
        source = self.miss(value)
        for condition, result in reversed(cases):
            source = f"{result} if {condition} else {source}" if condition else result
        return f"({source})"

    def constant(self, value: object) -> str:
        self._names[name := f"constant_{next(self._numbers)}"] = value
        return name

    @abstractmethod
    def call(self, function: str, value: str, depth: int) -> str: ...

    @abstractmethod
    def object_lines(
        self, model: type, properties: list[Property], constraints: Constraints
    ) -> Iterator[str]: ...

    @abstractmethod
    def tag_of(self, value: str, name: str, members: list[Core]) -> str: ...

    @abstractmethod
    def member_for(self, value: str, members: list[Member]) -> str:
        """The function of one member of an untagged union."""

    @abstractmethod
    def formatted(self, value: str, core: Core, schemas: list[Any]) -> Case:
        """For a UUID, a date or a moment."""

    @abstractmethod
    def untyped(self, value: str) -> str: ...

    def miss(self, value: str) -> str:
        return "miss()"

    def float_conditions(self, value: str) -> list[str]:
        return []

    def nesting_conditions(self, depth: int) -> list[str]:
        return []

    def _resolved(self, core: Core) -> Core:
        if core["type"] == "definitions":
            self._definitions |= {own["ref"]: own for own in core["definitions"]}
            return self._resolved(core["schema"])
        is_reference = core["type"] == "definition-ref"
        return self._resolved(self._definitions[core["schema_ref"]]) if is_reference else core

    def _members(self, core: Core) -> Iterator[Core]:
        core = self._resolved(core)
        if core["type"] == "nullable":
            yield from (*self._members(core["schema"]), {"type": "none"})
        elif core["type"] == "union" and not is_moment(core):
            for choice in core["choices"]:
                yield from self._members(choice[0] if isinstance(choice, tuple) else choice)
        elif core["type"] != "is-instance":  # `ABSENT`
            yield core

    def _cases(self, value: str, core: Core, schemas: list[Any], depth: int) -> list[Case]:
        if _is_object(core):
            return [Case("", self.call(self._callee(value, core, schemas), value, depth))]
        match core["type"]:
            case "list" | "dict":
                require(depth < _DEEPEST)
                write = self._list if core["type"] == "list" else self._map
                return [write(value, core, schemas, depth)]
            case "any":
                require(all(self._followed(schema) in (True, {}) for schema in schemas))
                return [Case("", self.untyped(value))]
            case "none":
                require(may_be(self._registry, schemas, "null"))  # Which is quicker to ask.
                require(scalar_test(self._registry, schemas)(None))
                return [Case(f"{value} is None", "None")]
            case "literal":
                fitting = list(filter(scalar_test(self._registry, schemas), core["expected"]))
                by_type = {
                    kind.__name__: self.constant({own for own in fitting if type(own) is kind})
                    for kind in {str, int, bool} & set(map(type, fitting))
                }
                pairs = by_type.items()
                return [
                    Case(f"type({value}) is {k} and {value} in {own}", value) for k, own in pairs
                ]
            case name if name in _KINDS:
                return [Case(self.scalar_condition(value, name, schemas), value)]
        require(_is_formatted(core))
        return [self.formatted(value, core, schemas)]

    def scalar_condition(self, value: str, name: str, schemas: list[Any]) -> str:
        """`name` is that of a Python type."""
        conditions = [f"type({value}) is {name}"]
        try:
            constraints = Constraints(self._registry, schemas, _KINDS[name])
            if name == "str":
                conditions += _between(f"len({value})", *constraints.sizes("Length"))
                if test := constraints.text_test():
                    conditions.append(f"{self.constant(test)}({value})")
            elif name != "bool":
                conditions += [
                    *_between(value, *constraints.bounds()),
                    *constraints.multiples(value),
                ]
        except Unsupported:
            if name == "float":
                conditions += _between(value, -LARGEST_FLOAT, LARGEST_FLOAT)
            conditions.append(f"{self.constant(scalar_test(self._registry, schemas))}({value})")
        return " and ".join(conditions + (self.float_conditions(value) if name == "float" else []))

    def _list(self, value: str, core: Core, schemas: list[Any], depth: int) -> Case:
        constraints, items = Constraints(self._registry, schemas, "array"), core["items_schema"]
        conditions = [f"type({value}) is list", *self.nesting_conditions(depth)]
        conditions += _between(f"len({value})", *constraints.sizes("Items"))
        item = self.expression("item", items, constraints["items"], depth + 1)
        result = f"[{item} for item in {value}]"
        if any(constraints["uniqueItems"]):
            require(self._resolved(items)["type"] in ("str", "int", "literal", "uuid"))
            result = f"{self.constant(_unique)}({result})"
        return Case(" and ".join(conditions), result)

    def _map(self, value: str, core: Core, schemas: list[Any], depth: int) -> Case:
        constraints = Constraints(self._registry, schemas, "object")
        require(core["keys_schema"] == {"type": "str"} and not constraints.named)
        conditions = [f"type({value}) is dict", *self.nesting_conditions(depth)]
        conditions += _between(f"len({value})", *constraints.sizes("Properties"))
        further = constraints["additionalProperties"]
        item = self.expression("item", core["values_schema"], further, depth + 1)
        key = "key if type(key) is str else miss()"
        return Case(
            " and ".join(conditions), f"{{{key}: {item} for key, item in {self.items(value)}}}"
        )

    def items(self, value: str) -> str:
        return f"{value}.items()"

    def _callee(self, value: str, core: Core, schemas: list[Any]) -> str:
        if core["type"] != "tagged-union":
            return self._function(core, schemas)
        if (name := core.get("metadata", {}).get(TAG)) is None:
            return self.member_for(value, list(self._untagged_members(core, schemas)))
        choices = {t: self._resolved(m) for t, m in core["choices"].items() if isinstance(t, str)}
        members = {tag: own for tag, own in choices.items() if own["type"] == "model"}
        table = {
            tag: self._names[self._function(member, schemas, (name, tag))]
            for tag, member in members.items()
        }
        return f"{self.constant(table)}[{self.tag_of(value, name, list(members.values()))}]"

    def _untagged_members(self, core: Core, schemas: list[Any]) -> Iterator[Member]:
        """An object with only the keys of one such model can fit no other."""
        choices = [self._resolved(own) for n, own in core["choices"].items() if isinstance(n, int)]
        models = [own for own in choices if _exclusive_kind(own) == "object"]
        require(models and all(own["type"] == "model" for own in models))
        counts = Counter(key for own in models for key in fields_by_key(own))
        for model in models:
            fields = fields_by_key(model)
            keys = [key for key in fields if counts[key] == 1 and not has_default(fields[key][1])]
            require(keys)
            function = self._function(model, schemas, is_closed=True)
            yield Member(model["cls"], keys[0], self._names[function])

    def _function(
        self,
        core: Core,
        schemas: list[Any],
        tag: tuple[str, str] | None = None,
        *,
        is_closed: bool = False,
    ) -> str:
        distinct = {id(own): own for own in map(self._followed, schemas) if own is not True}
        key = core.get("cls") or id(core), frozenset(distinct), tag, is_closed
        if key not in self._functions:
            require(len(self._functions) < _MOST_FUNCTIONS)
            lines = partial(self._object_body, core, list(distinct.values()), tag, is_closed)
            self._functions[key] = self.constant(self._compiled_when_called(lines))
        return self._functions[key]

    def _followed(self, schema: Any) -> Any:
        while isinstance(schema, dict) and schema.keys() == {"$ref"}:
            schema = self._registry.target(schema)
        return schema

    def _object_body(
        self, core: Core, schemas: list[Any], tag: tuple[str, str] | None, is_closed: bool
    ) -> Iterator[str]:
        if adapter := core.get("metadata", {}).get(DEFERRED):
            core = self._resolved(adapter().core_schema)
        if core["type"] == "model":
            keys = fields_by_key(core) if is_closed else None
            constraints = Constraints(self._registry, schemas, "object", tag, keys)
            return self.object_lines(core["cls"], _properties(core, constraints), constraints)
        require(core["type"] == "tagged-union")
        return iter([f"return {self.call(self._callee('value', core, schemas), 'value', 0)}"])

    def _compiled_when_called(self, lines: Callable[[], Iterator[str]]) -> Callable[..., Any]:
        """It takes on the code that is compiled, so that whatever refers to it stays right."""

        def compile_and_call(*arguments: Any) -> Any:
            try:
                body = list(lines())
            except Unsupported:
                body = ["miss()"]
            function.__code__ = self._defined(body).__code__
            return function(*arguments)

        function = self._defined([f"return {self.constant(compile_and_call)}(value{self.state})"])
        return function

    def _defined(self, body: list[str]) -> FunctionType:
        defined: dict[str, FunctionType] = {}
        source = "\n ".join([f"def function(value{self.state}):", *body])
        exec(source, self._names, defined)  # noqa: S102
        return defined["function"]


def _properties(core: Core, constraints: Constraints) -> list[Property]:
    """Of a model that has no further keys and no behaviour of its own."""
    require("extra_fields_behavior" not in core["config"])
    require(not any(map(core.get, ("post_init", "custom_init", "serialization"))))
    require(constraints.sizes("Properties") == (None, None))
    required, properties = constraints.names("required"), []
    for key, (name, field) in fields_by_key(core).items():
        properties.append(Property(name, key, field, constraints.of_property(key), key in required))
    require(required <= {own.key for own in properties})
    return properties


def fields_by_key(model: Core) -> dict[str, tuple[str, Core]]:
    """Each with its attribute."""
    require(model["schema"]["type"] == "model-fields")
    fields = model["schema"]["fields"]
    return {own.get("validation_alias", name): (name, own) for name, own in fields.items()}


def has_default(field: Core) -> bool:
    return bool(field["schema"]["type"] == "default")


def without_default(core: Core) -> Core:
    return core["schema"] if core["type"] == "default" else core


def _is_object(core: Core) -> bool:
    return core["type"] in ("model", "tagged-union") or DEFERRED in core.get("metadata", {})


def _is_formatted(core: Core) -> bool:
    return core["type"] in ("uuid", "date") or is_moment(core)


def _takes_text(core: Core) -> bool:
    return core["type"] == "str" or str in map(type, core.get("expected", ()))


def _exclusive_kind(core: Core) -> str | None:
    """The JSON type that no other member of its union may take. None for a plain scalar."""
    if core["type"] in _SCALARS:
        return None
    return "string" if _is_formatted(core) else "array" if core["type"] == "list" else "object"


def _between(value: str, low: float | None, high: float | None) -> list[str]:
    if low is not None and high is not None:
        return [f"{low!r} <= {value} <= {high!r}"]
    limits = ((">=", low), ("<=", high))
    return [f"{value} {sign} {limit!r}" for sign, limit in limits if limit is not None]
