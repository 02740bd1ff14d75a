"""Each JSON Schema keyword as a formula."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from jsonschema_rs import Draft202012Validator

from apivow.contract.schemas import CHOICES, declared_types, json_type
from apivow.solver.conjunctions import Conjunction, Part, kinds_of, listed_by, synthetic
from apivow.solver.logic import (
    FALSE,
    Above,
    All,
    AtLeast,
    Contains,
    Field,
    Fields,
    Formula,
    Has,
    Items,
    Listed,
    Multiple,
    Names,
    Not,
    Some,
    Text,
    Unique,
    exact,
)
from apivow.solver.unevaluated import unevaluated_items, unevaluated_properties

_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


class Clause(NamedTuple):
    keyword: str
    formula: Formula


def clauses_of(part: Part, kind: str) -> list[Clause]:
    """All that a part asks of a value of one JSON type."""
    if part.role in CHOICES:
        return [Clause(part.role, _choice(part, kind))]
    if (part.role, kind) == ("unevaluatedProperties", "object"):
        return [Clause(part.role, unevaluated_properties(part))]
    if (part.role, kind) == ("unevaluatedItems", "array"):
        return [Clause(part.role, unevaluated_items(part))]
    if part.role != "own":
        return []
    if kind not in declared_types(part.node):
        return [Clause("type", FALSE)]
    by_kind = {"integer": _number, "number": _number, "string": _string}
    by_kind |= {"array": _array, "object": _object}
    return [*_any_kind(part, kind), *(by_kind[kind](part) if kind in by_kind else ())]


def _choice(part: Part, kind: str) -> Formula:
    conjunctions = [branch for branch in part.branches if kind in kinds_of(branch)]
    branches = [All(conjunction) for conjunction in conjunctions]
    if part.role == "anyOf" or _list_different_values(conjunctions):
        return Some(branches)
    tags = [_tags(conjunction) if kind == "object" else {} for conjunction in conjunctions]
    overlaps = []
    for at, branch in enumerate(branches):
        later = range(at + 1, len(branches))
        if rivals := [branches[other] for other in later if not _exclude(tags[at], tags[other])]:
            overlaps.append(All((branch, Some(rivals))))
    return All((Some(branches), Not(Some(overlaps))))


def _list_different_values(conjunctions: list[Conjunction]) -> bool:
    """If so no two overlap, and a long list of constants need not be compared pair by pair."""
    lists = list(map(listed_by, conjunctions))
    values = [value for listed in lists for value in listed or ()]
    return None not in lists and len(values) == len(set(values))


def _tags(conjunction: Conjunction) -> dict[str, set[Hashable]]:
    """The required properties whose values are listed."""
    required = {name for part in conjunction for name in part.get("required", ())}
    return {
        name: set(values)
        for part in conjunction
        for name in part.get("properties", ())
        if name in required and (values := listed_by(part.child("properties", name))) is not None
    }


def _exclude(one: dict[str, set[Hashable]], other: dict[str, set[Hashable]]) -> bool:
    return any(name in other and values.isdisjoint(other[name]) for name, values in one.items())


def _any_kind(part: Part, kind: str) -> Iterator[Clause]:
    node = part.node
    if part.listed is not None:
        values = {key: value for key, value in part.listed.items() if json_type(value) == kind}
        # Spelled out as well, so that a search can tell how to differ from them.
        spelled = [_spelled_out(item) for item in values.values() if isinstance(item, dict | list)]
        formula = Some([Listed(values), *spelled]) if values else FALSE
        yield Clause("const" if "const" in node else "enum", formula)
    if size := _SIZES.get(kind):
        if node.get(f"min{size}"):
            yield Clause(f"min{size}", AtLeast(int(node[f"min{size}"])))
        if f"max{size}" in node:
            yield Clause(f"max{size}", Not(AtLeast(int(node[f"max{size}"]) + 1)))
    if "not" in node:
        yield Clause("not", Not(All(part.child("not"))))
    if "if" in node:
        test = All(part.child("if"))
        for keyword, escape in (("then", Not(test)), ("else", test)):
            if keyword in node:
                yield Clause(keyword, Some((escape, All(part.child(keyword)))))


def _spelled_out(value: dict[str, Any] | list[Any]) -> Formula:
    size = (AtLeast(len(value)), Not(AtLeast(len(value) + 1)))
    if isinstance(value, list):
        items = (Items(synthetic({"const": item}), at, at + 1) for at, item in enumerate(value))
        return All((*size, *items))
    fields = (Field(name, synthetic({"const": item})) for name, item in value.items())
    return All((*size, *map(Has, value), *fields))


def _number(part: Part) -> Iterator[Clause]:
    for keyword, value in part.node.items():
        if keyword in ("minimum", "exclusiveMinimum"):
            yield Clause(keyword, Above(exact(value), is_strict=keyword != "minimum"))
        elif keyword in ("maximum", "exclusiveMaximum"):
            yield Clause(keyword, Not(Above(exact(value), is_strict=keyword == "maximum")))
        elif keyword == "multipleOf":
            yield Clause(keyword, Multiple(exact(value)))


def _string(part: Part) -> Iterator[Clause]:
    if pattern := part.get("pattern"):
        yield Clause("pattern", Text("pattern", pattern))
    if (name := part.get("format")) and is_asserted(name):
        yield Clause("format", Text("format", name))


@lru_cache(maxsize=256)
def is_asserted(name: str) -> bool:
    try:
        Draft202012Validator({"format": name}, validate_formats=True, ignore_unknown_formats=False)
    except ValueError:
        return False
    return True


def _array(part: Part) -> Iterator[Clause]:
    node = part.node
    fixed = len(node.get("prefixItems", ()))
    for index in range(fixed):
        yield Clause("prefixItems", Items(part.child("prefixItems", index), index, index + 1))
    if "items" in node:
        yield Clause("items", Items(part.child("items"), fixed))
    if node.get("uniqueItems"):
        yield Clause("uniqueItems", Unique())
    if "contains" in node:
        conjunction = part.child("contains")
        if least := int(node.get("minContains", 1)):
            yield Clause("minContains" if least > 1 else "contains", Contains(conjunction, least))
        if "maxContains" in node:
            yield Clause("maxContains", Not(Contains(conjunction, int(node["maxContains"]) + 1)))


def _object(part: Part) -> Iterator[Clause]:
    node = part.node
    for name in node.get("required", ()):
        yield Clause("required", Has(name))
    for name in node.get("properties", ()):
        yield Clause("properties", Field(name, part.child("properties", name), part))
    for fields in undeclared_fields(part):
        yield Clause("patternProperties" if fields.pattern else "additionalProperties", fields)
    if "propertyNames" in node:
        yield Clause("propertyNames", Names(part.child("propertyNames")))
    for name, others in node.get("dependentRequired", {}).items():
        for other in others:
            yield Clause("dependentRequired", Some((Not(Has(name)), Has(other))))
    for name in node.get("dependentSchemas", ()):
        dependent = All(part.child("dependentSchemas", name))
        yield Clause("dependentSchemas", Some((Not(Has(name)), dependent)))


def undeclared_fields(part: Part) -> Iterator[Fields]:
    patterns = tuple(Text("pattern", rule) for rule in part.get("patternProperties", ()))
    for pattern in patterns:
        yield Fields(part.child("patternProperties", pattern.rule), pattern)
    if part.get("additionalProperties") is not None:
        names = frozenset(part.get("properties", ()))
        yield Fields(part.child("additionalProperties"), None, names, patterns)
