"""Choices in what clients receive that only a new major can undo."""

from collections.abc import Hashable, Iterator
from typing import Any

from apivow.compat.findings import Finding
from apivow.compat.lint import rules
from apivow.compat.lint.prover import closes, meant_kinds
from apivow.compat.lint.sites import Site, Sites
from apivow.compat.rules import Rule
from apivow.contract.extensions import is_open_union, registry_enums
from apivow.contract.model import Major
from apivow.solver.conjunctions import Conjunction, Part, kinds_of, listed_by

_CHANGES = {
    rules.RESPONSE_ENUM_CLOSED: "is a closed enum, so a new value will need a major",
    rules.RESPONSE_UNION_CLOSED: "is a closed union, so a new variant will need a major",
    rules.RESPONSE_OBJECT_CLOSED: "is a closed object, so a new field will need a major",
}


def closed_responses(sites: Sites, major: Major) -> Iterator[Finding]:
    internal = {op.label for op in major.operations if op.visibility == "internal"}
    uses: dict[tuple[Rule, Part, str], list[Site]] = {}
    for site in sites.all:
        for choice in _closed_choices(site):
            uses.setdefault(choice, []).append(site)
    for (rule, part, keyword), holders in uses.items():
        if not internal.issuperset(operations := sites.operations(*holders)):
            yield Finding(rule, part.label, _CHANGES[rule], part.node.at(keyword), operations)


def _closed_choices(site: Site) -> Iterator[tuple[Rule, Part, str]]:
    listed = listed_by(site.conjunction)
    if _may_grow(listed or {}) and not (site.branch_of and _is_open(site.branch_of[0])):
        part = next(part for part in reversed(site.conjunction) if part.listed)
        if not registry_enums(part.node):
            yield rules.RESPONSE_ENUM_CLOSED, part, "enum"
    for part in site.conjunction:
        if closes(part):
            keyword = "additionalProperties" if part.role == "own" else part.role
            yield rules.RESPONSE_OBJECT_CLOSED, part, keyword
        branches = [branch for branch in part.branches if kinds_of(branch) != {"null"}]
        if len(branches) < 2 or listed is not None or _is_open(part):
            continue
        if all(len(listed_by(branch) or ()) == 1 for branch in branches):
            yield rules.RESPONSE_ENUM_CLOSED, part, part.role
        elif all(map(_is_record, branches)):
            yield rules.RESPONSE_UNION_CLOSED, part, part.role


def _may_grow(listed: dict[Hashable, Any]) -> bool:
    return sum(value is not None and not isinstance(value, bool) for value in listed.values()) > 1


def _is_open(union: Part) -> bool:
    """A branch for any string opens the enums beside it."""
    return is_open_union(union.node) or any(
        "string" in meant_kinds(branch)
        and all(part.role == "own" and part.listed is None for part in branch)
        for branch in union.branches
    )


def _is_record(branch: Conjunction) -> bool:
    is_described = any(part.get("properties") or part.branches for part in branch)
    return is_described and set(meant_kinds(branch)) - {"null"} == {"object"}


def bare_arrays(major: Major) -> Iterator[Finding]:
    for operation in major.operations:
        is_promised = operation.visibility != "internal" and not operation.retired
        if not (is_promised and operation.method == "GET" and operation.main_response):
            continue
        for content in operation.main_response.contents:
            is_array = major.schemas.types(content.schema) - {"null"} == {"array"}
            is_tuple = major.schemas.annotation("prefixItems", content.schema)
            if content.kind == "json" and is_array and not is_tuple:
                change = "answers with a bare array, so a cursor or a total will need a major"
                label = operation.label
                yield Finding(rules.RESPONSE_BARE_ARRAY, label, change, content.position, (label,))
                break
