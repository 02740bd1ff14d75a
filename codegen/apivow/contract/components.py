"""The components that a part of a document refers to."""

from collections.abc import Iterator, Mapping
from typing import Any

from apivow.common.graphs import closure
from apivow.common.pointers import pointer_tokens
from apivow.contract.nodes import Node


def reached_components(value: Any, document: Node) -> dict[tuple[str, str], Any]:
    """By section and name, however indirectly. One that the document lacks is None."""

    def component(section: str, name: str) -> Any:
        return document.child("components").child(section).get(name)

    reached = closure(_references(value), lambda address: _references(component(*address)))
    return {address: component(*address) for address in reached}


def _references(value: Any) -> Iterator[tuple[str, str]]:
    """Any string may be one, since a discriminator's mapping has no `$ref`."""
    if isinstance(value, str) and value.startswith("#/components/"):
        if len(tokens := pointer_tokens(value)) > 2:
            yield tokens[1], tokens[2]
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _references(item)
