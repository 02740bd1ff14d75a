"""An error body as JSON with slots in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apivow.common.statuses import status_key

Roles = Mapping[str, Any]


@dataclass(frozen=True)
class Slot:
    """A place in an error body. With nothing to fill it, it takes `otherwise` or is left out."""

    role: str
    otherwise: Any = ...
    values: Mapping[str, Any] = field(default_factory=dict)
    """What `x-error-values` gives it, if its role does not."""
    item: Any = None
    """Makes it a list, with this template filled for each bad field."""


def value_for(values: Mapping[str, Any], status: int | str, keyword: str = "") -> Any:
    """By the keyword that failed, or else by the status. None if there is none."""
    return values.get(keyword if keyword in values else status_key(status, values) or "")


def filled(template: Any, roles: Roles, violations: Sequence[Roles] = ()) -> Any:
    """`violations` has the roles of each bad field. A list with slots gets an item for each."""
    if isinstance(template, Slot):
        value = roles.get(template.role)
        if value is None and template.item and violations:
            return filled([template.item], roles, violations)
        # A text called `status` holds the number only for want of anything better.
        if template.values and (value is None or template.role == "status_text"):
            stated = value_for(template.values, roles["status"], roles.get("keyword", ""))
            value = value if stated is None else stated
        return template.otherwise if value is None else value
    if isinstance(template, list):
        every = violations if violations and any(slots_in(template)) else [{}]
        return [filled(item, {**roles, **own}) for own in every for item in template]
    if isinstance(template, dict):
        members = {key: filled(item, roles, violations) for key, item in template.items()}
        return {key: item for key, item in members.items() if item is not ...}
    return template


def leaves_of(template: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each slot and constant, with its dotted path. A list adds nothing to a path."""
    if isinstance(template, dict):
        for name, member in template.items():
            yield from leaves_of(member, f"{path}.{name}" if path else name)
    elif isinstance(template, list):
        for item in template:
            yield from leaves_of(item, path)
    else:
        yield path, template
        if isinstance(template, Slot) and template.item:
            yield from leaves_of(template.item, path)


def slots_in(template: Any) -> Iterator[tuple[str, Slot]]:
    return ((path, leaf) for path, leaf in leaves_of(template) if isinstance(leaf, Slot))
