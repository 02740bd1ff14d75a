"""The codes and scopes that handlers name, against the registries."""

import ast
import inspect
import sys
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from apivow.contract.extensions import registry_enums
from apivow.contract.failures import allowed_codes
from apivow.contract.grammar import objects
from apivow.contract.nodes import Node
from apivow.contract.schemas import Schemas, descendants
from apivow.runtime import ApiError, ApiModel
from apivow.runtime.values.lazy import wire_names
from apivow.testing.app_under_test import AppUnderTest
from apivow.testing.handlers import bindings
from apivow.testing.source import raised_by, resolve

_TAKE_SCOPES = ("require", "has_scope")


def undeclared_errors(target: AppUnderTest) -> Iterator[str]:
    error_class = target.fixture.app.req_options.exceptions.error_class
    for binding in bindings(target):
        raised = raised_by(binding.method, target.root) if binding.method else ()
        codes = {error.code for error in map(error_class, raised) if error and error.code}
        for code in sorted(codes - allowed_codes(binding.operation, target.contract.registries)):
            yield (
                f"{binding.major.name} {binding.operation.id} can raise `{code}`, "
                "which its x-errors does not list."
            )


def unregistered_names(target: AppUnderTest) -> Iterator[str]:
    vocabulary = _Vocabulary(target)
    for module in list(sys.modules.values()):
        file = Path(vars(module).get("__file__") or "")
        if file.is_relative_to(target.root / "handlers") and file.suffix == ".py":
            for node in ast.walk(ast.parse(file.read_bytes())):
                for name in vocabulary.unregistered(node, vars(module)):
                    place = f"{file.relative_to(target.root)}:{getattr(node, 'lineno', 1)}"
                    yield f"{place}: `{name}` is not registered."


class _Vocabulary:
    def __init__(self, target: AppUnderTest) -> None:
        self._contract = target.contract
        self._registries = target.contract.registries

    def unregistered(self, node: ast.AST, names: Mapping[str, Any]) -> Iterator[str]:
        match node:
            case ast.Attribute(value, attr) if _is_registry(owner := resolve(value, names)):
                if not hasattr(owner, attr):
                    yield ast.unparse(node)
            case ast.ClassDef(name) if _is_subclass(names.get(name), ApiError):
                if (code := names[name].code) and code not in self._registries.http_errors:
                    yield code
            case ast.Call(ast.Attribute(ast.Name("context"), attr), args) if attr in _TAKE_SCOPES:
                if (scopes := self._registries.scopes) is not None:
                    yield from (text for arg in args for text in _texts(arg) - scopes.keys())
            case ast.Call(function, args) if _is_registry(enum := resolve(function, names)):
                yield from (text for arg in args for text in _texts(arg) - set(enum))
            case ast.Call(function) if _is_subclass(model := resolve(function, names), ApiModel):
                for keyword in node.keywords:
                    if (texts := _texts(keyword.value)) and keyword.arg in model.model_fields:
                        yield from sorted(texts - (self._values(model, keyword.arg) or texts))

    def _values(self, model: type[ApiModel], attribute: str | None) -> set[str]:
        """Those of the registry that a model's field is tied to; none if it is not."""
        wire = wire_names(model)
        tied = [
            tied[wire[str(attribute)]] for tied in self._objects if tied.keys() >= {*wire.values()}
        ]
        vocabularies = self._registries.vocabularies
        return {value for name in tied for value in vocabularies[name]} if all(tied) else set()

    @cached_property
    def _objects(self) -> list[dict[str, str]]:
        """For each object schema, the registry that each of its properties is tied to."""
        return [
            {
                name: _registry_of(children, major.schemas)
                for name, children in major.schemas.properties(schema).items()
            }
            for major in self._contract.majors.values()
            for schema in descendants(*objects(major.document, "schema"))
            if "properties" in schema or "allOf" in schema
        ]


def _registry_of(children: Any, schemas: Schemas) -> str:
    items = schemas.annotation("items", *children)
    parts = schemas.parts(*[items] if isinstance(items, Node) else children)[::-1]
    return next((enum.registry for part in parts for enum in registry_enums(part)), "")


def _is_registry(value: Any) -> bool:
    """A generated module of codes or scopes, or an enumeration in one."""
    name = value.__module__ if _is_subclass(value, StrEnum) else None
    name = value.__name__ if inspect.ismodule(value) else name
    return name in ("generated.errors", "generated.scopes")


def _is_subclass(value: Any, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _texts(node: ast.AST) -> set[str]:
    match node:
        case ast.Constant(str(text)):
            return {text}
        case ast.List(items) | ast.Tuple(items):
            return {text for item in items for text in _texts(item)}
        case ast.IfExp(_, one, other):
            return _texts(one) | _texts(other)
        case _:
            return set()
