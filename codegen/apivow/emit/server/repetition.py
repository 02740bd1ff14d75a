"""Keeps the validator from judging one value by one definition over and over.

It remembers its results only where a reference closes a loop.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from apivow.common.graphs import closure
from apivow.common.schema_marks import AS_WRITTEN, REPETITIVE
from apivow.common.schemas import UNEVALUATED, flatten, referenced_key
from apivow.contract.schemas import APPLICATORS, CHOICES, IN_PLACE, SCHEMA_MAPS

_MOST_REPEATS = 256
_References: TypeAlias = Counter[tuple[str, ...]]
"""How often each definition applies, by its key and the steps to the part of the value."""


def limit_repetition(definitions: dict[str, Any]) -> None:
    """Changes the definitions of one generated document."""
    for key, definition in sorted(definitions.items()):
        _name_unevaluated(definition, key, definitions)
    references = {key: _references(definition) for key, definition in definitions.items()}
    users = defaultdict[str, set[str]](set)
    for key, own in references.items():
        for target, *_ in own:
            users[target].add(key)
    costly = {key for key, repeats in _repeats(references).items() if repeats > _MOST_REPEATS}
    costly |= {
        key
        for key, definition in definitions.items()
        if _judges_branches_again(definition, definitions)
        and key in closure(users[key], users.__getitem__)
    }
    for key in closure(costly, users.__getitem__):
        definitions[key][REPETITIVE] = True


def _judges_branches_again(schema: Any, definitions: dict[str, Any]) -> bool:
    """`unevaluated*` does, to learn which apply. In a loop, that multiplies at every level."""

    def in_place(part: dict[str, Any]) -> Iterator[Any]:
        return (holder[key] for keyword, holder, key in _slots(part) if keyword in IN_PLACE)

    if all(UNEVALUATED.isdisjoint(part) for part in flatten([schema], None, in_place)):
        return False
    parts = flatten([schema], lambda part: definitions[referenced_key(part)], in_place)
    return any(part.keys() & {"if", *CHOICES} for part in parts)


def _slots(schema: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each subschema's keyword, with the dict or list that holds it, and its key there."""
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword in SCHEMA_MAPS:
            yield from ((keyword, value, key) for key in value)
        elif keyword in APPLICATORS and isinstance(value, list):
            yield from ((keyword, value, index) for index in range(len(value)))
        elif keyword in APPLICATORS or keyword == AS_WRITTEN:
            yield keyword, schema, keyword


def _name_unevaluated(schema: Any, owner: str, definitions: dict[str, Any]) -> bool:
    """Says whether `unevaluated*` applies to the schema's own value.

    Those keywords judge their value again, with all that it holds, and nothing remembers that for a
    property or an item unless its schema is behind a reference.
    """
    found = False
    for keyword, holder, key in _slots(schema):
        has_one = _name_unevaluated(child := holder[key], owner, definitions)
        found |= keyword in UNEVALUATED or (has_one and keyword in IN_PLACE)
        if has_one and keyword not in IN_PLACE and _references(child):
            name = f"{owner}:inner"
            while name in definitions:
                name += "_"
            definitions[name], holder[key] = child, {"$ref": f"#/$defs/{name}"}
    return found


def _references(schema: Any) -> _References:
    return _References(_each_reference(schema, ()))


def _each_reference(schema: Any, outer: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(schema, dict) and "$ref" in schema:
        yield referenced_key(schema), *outer
    for keyword, holder, key in _slots(schema):
        steps = () if keyword in IN_PLACE else (keyword, str(key))
        yield from _each_reference(holder[key], (*steps, *outer))


def _repeats(references: dict[str, _References]) -> dict[str, int]:
    """For each definition, the most times that any one judges the same part of its value."""
    applied: dict[str, _References] = {}
    repeats: dict[str, int] = {}
    for key in _users_last(references):
        applied[key] = own = references[key].copy()
        for (target, *steps), times in references[key].items():
            for reference, inner in () if steps else applied.get(target, Counter()).items():
                own[reference] += times * inner
        repeats[key] = max((n * repeats.get(to[0], 0) for to, n in own.items()), default=0) or 1
    return repeats


def _users_last(references: dict[str, _References]) -> Iterator[str]:
    """Each after those that it refers to, unless they lead back to it."""
    seen: set[str] = set()
    pending = [(key, False) for key in sorted(references)]
    while pending:
        key, is_ready = pending.pop()
        if is_ready:
            yield key
        elif key not in seen:
            seen.add(key)
            pending += [(key, True), *((target, False) for target, *_ in references[key])]
