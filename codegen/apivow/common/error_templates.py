"""An error body as JSON with slots in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Slot:
    """A place in an error body. With nothing to fill it, it takes `otherwise` or is left out."""

    role: str
    otherwise: Any = ...


def filled(template: Any, roles: Mapping[str, Any]) -> Any:
    if isinstance(template, Slot):
        return template.otherwise if roles.get(template.role) is None else roles[template.role]
    if isinstance(template, list):
        return [filled(item, roles) for item in template]
    if isinstance(template, dict):
        members = {key: filled(item, roles) for key, item in template.items()}
        return {key: item for key, item in members.items() if item is not ...}
    return template
