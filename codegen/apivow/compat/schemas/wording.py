"""Words for values, keywords and variants."""

import json
from collections.abc import Sequence
from typing import Any

from apivow.compat.schemas.members import Members
from apivow.compat.schemas.view import INTEGER_RANGES
from apivow.contract.schemas import APPLICATORS, JSON_TYPES
from apivow.solver.conjunctions import ONLY, Conjunction, kinds_of, listed_by

_WIDTH = 60
_VALUES_LISTED = 5


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH - 3]}..."


def listing(values: Sequence[Any]) -> str:
    return joined([*map(shown, values)])


def joined(phrases: Sequence[str], separator: str = ", ") -> str:
    more = len(phrases) - _VALUES_LISTED
    return separator.join(phrases[:_VALUES_LISTED]) + (f" and {more} more" * (more > 0))


def allows(*, lost: bool) -> str:
    return "no longer allows" if lost else "now allows"


def keyword_change(keyword: str, old: Conjunction, new: Conjunction, *, lost: bool) -> str:
    """How a keyword came to refuse other values."""
    accepting, refusing = (old, new) if lost else (new, old)
    if keyword == "type":
        return f"changed type from {_types(old)} to {_types(new)}"
    if keyword in ("enum", "const"):
        wide, narrow = listed_by(accepting), listed_by(refusing) or {}
        if wide is not None and (values := [v for key, v in wide.items() if key not in narrow]):
            return f"{allows(lost=lost)} {listing(values)}"
        if not narrow:
            return "is no longer allowed" if lost else "is new, and the old schema ruled it out"
        return f"is {'now' if lost else 'no longer'} limited to {listing([*narrow.values()])}"
    before, after = (setting(keyword, side) for side in (old, new))
    is_brief = keyword not in APPLICATORS or isinstance(after if lost else before, bool)
    if before is None or after is None:
        value = f": {shown(after if before is None else before)}" if is_brief else ""
        return f"{'gained' if before is None else 'lost'} `{keyword}{value}`"
    if keyword in APPLICATORS or before == after:
        return f"{allows(lost=lost)} some values, by its `{keyword}`"
    return f"changed `{keyword}` from {shown(before)} to {shown(after)}"


def setting_change(keyword: str, old: Conjunction, new: Conjunction) -> str:
    """For a keyword that need refuse no value."""
    before, after = setting(keyword, old), setting(keyword, new)
    if before is None or after is None:
        value = after if before is None else before
        brief = "" if isinstance(value, dict) else f": {shown(value)}"
        return f"{'gained' if before is None else 'lost'} `{keyword}{brief}`"
    if before == after or keyword == "discriminator":
        return f"changed its `{keyword}`"
    return f"changed `{keyword}` from {shown(before)} to {shown(after)}"


def is_bound_of_format(keyword: str, conjunction: Conjunction) -> bool:
    """A format such as `int32` reaches the comparison as bounds, which nobody wrote."""
    limits = INTEGER_RANGES.get(setting("format", conjunction), ())
    return keyword in ("minimum", "maximum") and setting(keyword, conjunction) in limits


def variant_name(variant: Conjunction) -> str | None:
    if values := listed_by(variant):
        return listing([*values.values()])
    if kinds_of(variant) == {"null"}:
        return "null"
    if component := component_of(variant):
        return f"`{component}`"
    members = Members(variant)
    for name in members.declarers:
        if len(tags := listed_by(members.field(name)) or {}) == 1:
            return f"the variant whose `{name}` is {listing([*tags.values()])}"
    if required := [name for name in members.declarers if name in members.required]:
        return f"the variant that requires {joined([f'`{name}`' for name in required])}"
    return None


def component_of(variant: Conjunction) -> str | None:
    for part in reversed(variant):
        named = part.space.schemas.components.get(part.label)
        if named and part in part.space.conjunction(named, part.label):
            return part.label
    return None


def tag_change(component: str, old: Conjunction, new: Conjunction) -> str | None:
    sides = Members(old), Members(new)
    for name in sides[0].declarers:
        before, after = (listed_by(members.field(name)) for members in sides)
        if before and after and before.keys().isdisjoint(after):
            was, now = (listing([*tags.values()]) for tags in (before, after))
            return f"changed the tag `{name}` of `{component}` from {was} to {now}"
    return None


def setting(keyword: str, conjunction: Conjunction) -> Any:
    return next((part.node[keyword] for part in conjunction[::-1] if keyword in part.node), None)


def _types(conjunction: Conjunction) -> str:
    kinds = kinds_of(tuple(part for part in conjunction if part.label))
    if kinds == JSON_TYPES:
        return "any"
    names = [kind for kind in ONLY if kind in kinds - ({"integer"} if "number" in kinds else set())]
    return " or ".join(names) or "nothing"
