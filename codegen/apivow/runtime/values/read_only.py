"""Takes `readOnly` properties out of a request, so that a client can send back what it fetched.

A request's schemas refuse them, so what is left is judged as if they had never been sent.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat
from operator import and_, or_
from typing import Any, TypeAlias

from apivow.common.schema_marks import HIDDEN_PROPERTIES
from apivow.common.schemas import flatten, referenced_key
from apivow.runtime.values.schema_graph import (
    choice_in,
    holders,
    may_be_container,
    schemas_for_key,
)
from apivow.runtime.values.subschemas import Memo, SubschemaValidator
from apivow.runtime.values.validators import Compiler

_Schema: TypeAlias = dict[str, Any]
_Mask: TypeAlias = dict[str | int, Any]
"""By key, whether a property is `readOnly`, and by id, the mask of an inner object or array.

Masks are shared between the levels of a value, so none is changed once it is made.
"""
_CONTAINERS = (dict, list)
_SCALARS = frozenset({str, int, float, bool, type(None)})


@dataclass(slots=True)
class _Search:
    """What has been worked out for one value. An entry holds the masks whose ids are its key."""

    heeds_every_branch: bool = False
    memo: Memo = field(default_factory=Memo)
    masks: dict[tuple[int, int, bool], _Mask] = field(default_factory=dict)
    merges: dict[tuple[int, int, Any], tuple[_Mask, ...]] = field(default_factory=dict)
    copies: dict[int, tuple[Any, _Mask]] = field(default_factory=dict)

    def merged(self, one: _Mask, other: _Mask, combine: Callable[[Any, Any], Any]) -> _Mask:
        if not one or not other or one is other:
            return one or other
        if (asked := (id(one), id(other), combine)) not in self.merges:
            mask = one | other
            for key in one.keys() & other.keys():
                pair = one[key], other[key]
                mask[key] = combine(*pair) if isinstance(key, str) else self.merged(*pair, combine)
            self.merges[asked] = mask, one, other
        return self.merges[asked][0]

    def without(self, mask: _Mask | None, value: Any) -> Any:
        """The value itself if the mask takes nothing out of it."""
        if not mask:
            return value
        if id(mask) not in self.copies:
            is_changed = False
            items = {}
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if mask.get(key) is True:
                    is_changed = True
                    continue
                items[key] = kept = (
                    self.without(inner, item) if (inner := mask.get(id(item))) else item
                )
                is_changed |= kept is not item
            copy = items if isinstance(value, dict) else [*items.values()]
            self.copies[id(mask)] = copy if is_changed else value, mask
        return self.copies[id(mask)][0]


class ReadOnlyFilter:
    def __init__(
        self, definitions: dict[str, Any], compiler: Compiler, validator: SubschemaValidator
    ) -> None:
        self._definitions = definitions
        self._matches = compiler.matches
        self._fits = validator.fits
        self._holders = holders(definitions, lambda schema: HIDDEN_PROPERTIES in schema)
        self.names = {n for own in self._holders.values() for n in own.get(HIDDEN_PROPERTIES, ())}
        """Of the properties that are `readOnly` anywhere."""
        self._contested = holders(definitions, self._is_contested)
        self._parts: dict[int, list[_Schema]] = {}

    def applies_to(self, schema: Any) -> bool:
        return id(schema) in self._holders

    def may_accept_one(self, schema: Any) -> bool:
        """Whether a valid value may hold one, as a key that another branch leaves undeclared."""
        return id(schema) in self._contested

    def may_find_one(self, value: Any) -> bool:
        """A quick look, by names alone."""
        if isinstance(value, dict):
            return not self.names.isdisjoint(value) or any(map(self.may_find_one, value.values()))
        return isinstance(value, list) and any(map(self.may_find_one, value))

    def filtered(self, schema: Any, value: Any) -> Any:
        """The value itself if it has none, and otherwise a copy."""
        search = _Search()
        return search.without(self._mask(schema, value, search, is_thorough=False), value)

    def filtered_by_every_branch(self, schema: Any, value: Any) -> Any:
        """Also without those of a branch that does not apply, unless another lets one write."""
        search = _Search(heeds_every_branch=True)
        return search.without(self._mask(schema, value, search, is_thorough=True), value)

    def _is_contested(self, schema: _Schema) -> bool:
        if self.applies_to(schema.get("contains")):
            return True
        branches = _branches(schema) if self.applies_to(schema) else []
        return sum(may_be_container(branch, self._definitions) for branch in branches) > 1

    def _target(self, schema: _Schema) -> Any:
        return self._definitions[referenced_key(schema)]

    def _mask(self, schema: Any, value: Any, search: _Search, is_thorough: bool) -> _Mask:
        """Only a thorough search finds the properties that are declared as writable."""
        mask: _Mask = {}
        if not isinstance(value, _CONTAINERS) or not (is_thorough or id(schema) in self._holders):
            return mask
        if id(schema) not in self._parts:
            parts = flatten([schema], self._target)
            self._parts[id(schema)] = [part for part in parts if part.keys() - {"$ref", "allOf"}]
        for part in self._parts[id(schema)]:
            if is_thorough or id(part) in self._holders:
                # Of schemas that all apply, one is enough to make a property `readOnly`.
                own = self._of_part(part, value, search, is_thorough)
                mask = search.merged(mask, own, or_) if mask else own
        return mask

    def _of_part(self, part: _Schema, value: Any, search: _Search, is_thorough: bool) -> _Mask:
        is_flat = isinstance(value, dict) and _SCALARS.issuperset(map(type, value.values()))
        is_leaf = is_flat and "if" not in part and "dependentSchemas" not in part
        if not is_leaf and (id(part), id(value), is_thorough) in search.masks:
            return search.masks[id(part), id(value), is_thorough]
        mask: _Mask = {}
        if isinstance(value, dict):
            if is_thorough:
                mask |= dict.fromkeys(value.keys() & part.get("properties", ()), False)
            for key in part.get(HIDDEN_PROPERTIES, ()):
                if key in value:
                    mask[key] = True
        if is_leaf:
            return mask
        in_place = []
        for schema, item in self._applied(part, value, search):
            if item is value:
                in_place.append(self._mask(schema, value, search, is_thorough))
            elif inner := self._mask(schema, item, search, is_thorough):
                known = mask.get(id(item))
                mask[id(item)] = search.merged(known, inner, or_) if known else inner
        if "if" in part and (branches := _branches(part)):
            in_place.append(self._of_union(branches, value, search, is_thorough))
        for other in in_place:
            mask = search.merged(mask, other, or_)
        search.masks[id(part), id(value), is_thorough] = mask
        return mask

    def _of_union(
        self, branches: list[Any], value: Any, search: _Search, is_thorough: bool
    ) -> _Mask:
        """A property stays if any branch that fits declares it as writable."""
        masks = [self._mask(branch, value, search, is_thorough) for branch in branches]
        if masks.count(masks[0]) == len(masks):
            return masks[0]
        fitting = [
            (branch, own)
            for branch, own in zip(branches, masks, strict=True)
            if search.heeds_every_branch
            or self._fits(branch, search.without(own, value), search.memo)
        ]
        if len(fitting) > 1:
            masks = [self._mask(branch, value, search, True) for branch, _ in fitting]
        elif fitting:
            return fitting[0][1]
        mask: _Mask = {}
        for own in masks:
            mask = search.merged(mask, own, and_)
        return mask

    def _applied(self, part: _Schema, value: Any, search: _Search) -> Iterator[tuple[Any, Any]]:
        """Each subschema, bar a union's branches, with the object or array that it applies to."""
        if "if" in part and not choice_in(part) and self.applies_to(part):
            yield part.get("then" if self._fits(part["if"], value, search.memo) else "else"), value
        if isinstance(value, list):
            rest = part.get("items", part.get("unevaluatedItems"))
            if rest or "prefixItems" in part:
                schemas = chain(part.get("prefixItems", ()), repeat(rest))
                yield from zip(schemas, value, strict=False)
            if self.applies_to(wanted := part.get("contains")):
                yield from ((wanted, item) for item in value if self._takes(wanted, item, search))
            return
        dependents = part.get("dependentSchemas", ())
        for key, item in value.items():
            if key in dependents:
                yield dependents[key], value
            if isinstance(item, _CONTAINERS):
                yield from ((schema, item) for schema in schemas_for_key(part, key, self._matches))
        if isinstance(rest := part.get("unevaluatedProperties"), dict):
            yield from ((rest, item) for item in self._unevaluated(part, value, search))

    def _takes(self, schema: Any, value: Any, search: _Search) -> bool:
        """Whether a value fits, once it lacks what the schema itself makes `readOnly`."""
        writable = search.without(self._mask(schema, value, search, is_thorough=False), value)
        return self._fits(schema, writable, search.memo)

    def _unevaluated(self, part: _Schema, value: dict[str, Any], search: _Search) -> list[Any]:
        """The values of the keys that no subschema names, of those that apply."""

        def applying(own: _Schema) -> Iterator[Any]:
            yield from (branch for branch in _branches(own) if self._takes(branch, value, search))
            if "if" in own and not choice_in(own):
                holds = self._fits(own["if"], value, search.memo)
                yield from map(own.get, ("if", "then") if holds else ("else",))
            yield from (s for key, s in own.get("dependentSchemas", {}).items() if key in value)

        keys = [key for key, item in value.items() if isinstance(item, _CONTAINERS)]
        for other in flatten([part], self._target, applying) if keys else ():
            if other is not part and "unevaluatedProperties" in other:
                return []
            keys = [key for key in keys if not schemas_for_key(other, key, self._matches)]
        return [value[key] for key in keys]


def _branches(schema: _Schema) -> list[Any]:
    return [branch for branches in choice_in(schema).values() for branch in branches]
