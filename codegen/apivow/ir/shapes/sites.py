"""Schemas together with where they were written, which is what their types are named after."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from apivow.common.schemas import flatten
from apivow.contract.nodes import Node, Schema, referenced_name
from apivow.contract.schemas import CHOICES, Schemas
from apivow.contract.views import Direction

SHAPING = frozenset(
    {"properties", "additionalProperties", "patternProperties", "items", "prefixItems"}
    | {"enum", "const", "then", "else", "dependentSchemas", *CHOICES}
)
"""Keywords that make a type of their own, where the others only narrow one."""


class Place(NamedTuple):
    steps: tuple[str, ...]
    is_shared: bool = False
    """Whether it is under a component, which requests and responses may both use."""

    def then(self, step: str) -> Place:
        return Place((*self.steps, step), self.is_shared) if step else self


class Site(NamedTuple):
    schema: Schema
    place: Place


class Part(NamedTuple):
    node: Node
    place: Place


class Value(NamedTuple):
    """A value to find the type of."""

    sites: list[Site]
    """All apply to it. Its type is named after the last."""
    direction: Direction
    chosen: frozenset[int] = frozenset()
    """The unions that it has taken a branch of."""
    passed: frozenset[int] = frozenset()
    """Those that it will not take a branch of, since every combination would need a type."""
    conditional: tuple[Schema, ...] = ()
    """What may apply to it as well, by a condition on a value that holds it."""

    @property
    def schemas(self) -> list[Schema]:
        return [site.schema for site in self.sites]

    @property
    def place(self) -> Place:
        return self.sites[-1].place

    def named(self, step: str) -> Value:
        return self._replace(sites=[*self.sites, Site(True, self.place.then(step))])


def component_site(name: str, schemas: Schemas) -> Site:
    return Site(schemas.components[name], Place((name,), is_shared=True))


def parts_of(sites: Iterable[Site], schemas: Schemas, *, follow: bool = True) -> list[Part]:
    """As `Schemas.parts`, with places. `follow` is whether to go through references."""
    found: dict[int, Part] = {}
    for schema, place in sites:
        for node in schemas.parts(schema) if follow else flatten([schema], None):
            owner = schemas.owners.get(id(node))
            found.setdefault(
                id(node), Part(node, place if owner is None else Place((owner,), True))
            )
    return list(found.values())


def sole_component(sites: list[Site], schemas: Schemas) -> str | None:
    """The component that some schemas come down to, if they add nothing to its type."""
    own = [part.node for part in parts_of(sites, schemas, follow=False)]
    names = {referenced_name(node["$ref"]) for node in own if "$ref" in node}
    if len(names) != 1 or any(SHAPING & node.keys() for node in own):
        return None
    name = names.pop()
    required = {key for node in own for key in node.get("required", ())}
    is_declared = not required or required <= schemas.properties(schemas.components[name]).keys()
    return name if is_declared else None
