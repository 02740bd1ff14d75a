"""Compiles a function that writes one major's typed value straight as another major's JSON.

It does in one pass what a dump, a rule and the target's model would do in three. A value whose
type or rule needs more thought gets no such function, and goes that longer way.
"""

import datetime as dt
from collections.abc import Callable, Iterator
from decimal import Decimal
from types import NoneType
from typing import Any, get_args, get_origin
from uuid import UUID

from pydantic.fields import FieldInfo

from apivow.runtime.majors.annotations import alternatives
from apivow.runtime.majors.conversion import plain
from apivow.runtime.majors.rules import (
    ByType,
    EachItem,
    EachValue,
    Properties,
    RenamedValues,
    Whole,
)
from apivow.runtime.steps import UNCHANGED, Rule
from apivow.runtime.values.compiled.writers import json_copy
from apivow.runtime.values.lazy import is_model, wire_names
from apivow.runtime.values.models import ABSENT, Absent

_NATIVE = frozenset({str, int, float, bool, NoneType})
_SCALARS = (*_NATIVE, dt.datetime, dt.date, UUID, Decimal)


class _Unsupported(Exception):
    pass


def projection(
    source: Any, rule: Rule, target: Any, has_decimals: bool
) -> Callable[[Any], Any] | None:
    """With a `target` type, it keeps only what that declares. A schema must judge the result."""
    compiler = _Compiler(has_decimals)
    try:
        body = compiler.expression("value", source, rule, target)
    except (_Unsupported, RecursionError):
        return None
    # Each name from the spec is in it as a literal, or as an attribute of a generated model.
    lines = [*compiler.lines, *compiler.tables, f"def project(value): return {body}"]
    exec("\n".join(lines), compiler.names)  # noqa: S102
    function: Callable[[Any], Any] = compiler.names["project"]
    return function


class _Compiler:
    def __init__(self, has_decimals: bool) -> None:
        self._has_decimals = has_decimals
        """Untyped JSON may then hold some, which only its own serializer writes as numbers."""
        self.lines: list[str] = []
        self.tables: list[str] = []
        """For each union, its members' functions. They come last, as a member may hold it."""
        self.names: dict[str, Any] = {"ABSENT": ABSENT, "NATIVE": _NATIVE, "plain": plain}
        self.names |= {"untyped": json_copy, "written": _written, "exact": _exact}
        self._functions: dict[object, str] = {}

    def expression(self, value: str, source: Any, rule: Rule, target: Any) -> str:
        if isinstance(rule, Whole):
            _require(target is None or _are_scalars(_members(target)))
            return f"{self._constant(rule.apply)}({value}, None)"
        members = _members(source)
        if _are_scalars(members) or members == [Any]:
            _require(members != [Any] or target is None or _members(target) == [Any])
            _require(target is None or (Decimal in members) == (Decimal in _members(target)))
            json = self._untyped(value) if members == [Any] else _scalar(value, members)
            if rule is UNCHANGED:
                return json
            _require(isinstance(rule, RenamedValues))
            return f"{self._constant(rule.apply)}(None, {json})"
        first, *others = _containers(members)
        if target is not None:
            target, *rivals = _containers(_members(target)) or [NoneType]
            _require(not (others or rivals))
        has_scalars = any(member in _NATIVE - {NoneType} for member in members)
        if others:
            json = self._union(value, [first, *others], rule)
        else:
            if has_scalars and isinstance(rule, ByType) and len(rule.rules) == 1:
                rule = rule.rules[0]
            json = self._container(value, first, rule, target)
        if has_scalars:
            json = (
                f"({_scalar(value, members)} if isinstance({value}, (str, int, float)) else {json})"
            )
        return f"(None if {value} is None else {json})" if NoneType in members else json

    def _untyped(self, value: str) -> str:
        _require(not self._has_decimals)
        return f"untyped({value})"

    def _union(self, value: str, models: list[Any], rule: Rule) -> str:
        rules = [] if rule is UNCHANGED else rule.rules if isinstance(rule, ByType) else [rule]
        by_model = {own.model: own for own in rules if isinstance(own, Properties)}
        _require(all(map(is_model, models)) and len(by_model) == len(rules))
        functions = {
            model: self._object(model, by_model.get(model, UNCHANGED), None) for model in models
        }
        table = self._constant(None)
        entries = (f"{self._constant(model)}: {name}" for model, name in functions.items())
        self.tables.append(f"{table} = {{{', '.join(entries)}}}")
        return f"{table}[type({value})]({value})"

    def _container(self, value: str, source: Any, rule: Rule, target: Any) -> str:
        if is_model(source) and (target is None or is_model(target)):
            return f"{self._object(source, rule, target)}({value})"
        kind = get_origin(source)
        _require(kind in (list, dict) and (target is None or kind is get_origin(target)))
        if isinstance(rule, EachItem) and not rule.prefix:
            rule = rule.rest or UNCHANGED
        elif isinstance(rule, EachValue):
            rule = rule.rule
        else:
            _require(rule is UNCHANGED)
        item = self.expression("item", get_args(source)[-1], rule, target and get_args(target)[-1])
        if kind is dict:
            return f"{{key: {item} for key, item in dict.items({value})}}"
        return f"[{item} for item in list.__iter__({value})]"

    def _object(self, source: Any, rule: Rule, target: Any) -> str:
        if (key := (source, rule, target)) not in self._functions:
            name = self._functions[key] = f"object_{len(self._functions)}"
            rule = Properties(model=source) if rule is UNCHANGED else rule
            if not (isinstance(rule, Properties) and rule.only_maps_properties):
                raise _Unsupported
            _require(target is None or not (_is_open(source) or _is_open(target)))
            steps = ["json = {}", *self._properties(source, rule, target)]
            if _is_open(source):
                steps.append(f"json |= {self._untyped('source.__pydantic_extra__')}")
            self.lines += [f"def {name}(source):", *(f" {step}" for step in steps), " return json"]
        return self._functions[key]

    def _properties(self, source: Any, rule: Properties, target: Any) -> Iterator[str]:
        wanted = (
            {name: target.model_fields[own] for own, name in wire_names(target).items()}
            if target
            else {}
        )
        inner = rule.inner()
        for attribute, former in wire_names(source).items():
            name, field = rule.renamed.get(former, former), source.model_fields[attribute]
            if former in (*rule.withheld, *rule.consumed) or (target and name not in wanted):
                continue
            json = self.expression("value", field, inner.get(former, UNCHANGED), wanted.get(name))
            yield f"value = source.{attribute}"
            if absence := _absence(field):
                yield f"if value is not {absence}: json[{name!r}] = {json}"
            else:
                yield f"json[{name!r}] = {json}"
                wanted.pop(name, None)
        for own in rule.computed:
            _require(target is None or _are_scalars(_members(wanted[str(own.name)])))
            is_kept = "value is not ABSENT" + " and value is not None" * (not own.nullable)
            yield f"value = {self._constant(own.converter.function)}(source)"
            json = "value if type(value) in NATIVE else plain(value)"
            yield f"if {is_kept}: json[{own.name!r}] = {json}"
        _require(not any(map(_has_default, wanted.values())))

    def _constant(self, value: object) -> str:
        self.names[name := f"constant_{len(self.names)}"] = value
        return name


def _require(condition: bool) -> None:
    if not condition:
        raise _Unsupported


def _scalar(value: str, members: list[Any]) -> str:
    write = "exact" if Decimal in members else "written"
    return f"({value} if type({value}) in NATIVE else {write}({value}))"


def _exact(value: Any) -> Any:
    return value if type(value) is Decimal and value.is_finite() else _written(value)


def _written(value: Any) -> Any:
    if not isinstance(value, dt.date | UUID):
        raise TypeError  # pydantic may have its own way with it, or refuse it.
    return plain(value)


def _members(annotation: Any) -> list[Any]:
    """Without what stands for an absent property."""
    if isinstance(annotation, FieldInfo):
        members = _members(annotation.annotation)
        is_none_absent = _absence(annotation) == "None"
        return [member for member in members if not (is_none_absent and member is NoneType)]
    members = [type(own) if is_value else own for own, is_value in alternatives(annotation)]
    return [Any] if Any in members else [member for member in members if member is not Absent]


def _are_scalars(members: list[Any]) -> bool:
    return all(member in _SCALARS for member in members)


def _containers(members: list[Any]) -> list[Any]:
    return [member for member in members if member not in _NATIVE]


def _is_open(model: Any) -> bool:
    return bool(model.model_config.get("extra") == "allow")


def _absence(field: FieldInfo) -> str | None:
    """The name of the value that stands for it."""
    if not field.exclude_if:
        return None
    return "ABSENT" if field.exclude_if(ABSENT) else "None"


def _has_default(field: FieldInfo) -> bool:
    return not (field.is_required() or (field.exclude_if and field.exclude_if(field.default)))
