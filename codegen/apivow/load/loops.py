"""Refuses schemas and components that are defined only by themselves."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from apivow.contract.diagnostics import Report
from apivow.contract.grammar import SECTIONS
from apivow.contract.nodes import Node, reference, referenced_name
from apivow.contract.schemas import IN_PLACE, subschemas

MAX_REFERENCE_CHAIN = 100


def cut_loops(document: Node, report: Report) -> None:
    """A loop is reported and cut, so that later checks can follow references freely."""
    for section in SECTIONS.values():
        entries = document.child("components").child(section)
        links = {name: list(_in_place_references(entry)) for name, entry in entries.items()}
        while name := _first_endless(links):
            for link in links.pop(name):
                link["$ref"] = reference("", section)
            message = (
                f"`{name}` leads back to itself, or through more than {MAX_REFERENCE_CHAIN} "
                "references, without passing a property or an item."
            )
            report.error("loop", entries.at(name), message, "Give it a definition of its own.")


def _first_endless(links: dict[str, list[Node]]) -> str | None:
    graph = {name: [referenced_name(n["$ref"]) for n in nodes] for name, nodes in links.items()}
    lengths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            lengths[name] = 1 + max((lengths[to] for to in graph.get(name, ())), default=0)
            if lengths[name] > MAX_REFERENCE_CHAIN:
                return name
    except CycleError as error:
        return str(min(error.args[1]))
    return None


def _in_place_references(schema: object) -> Iterator[Node]:
    if isinstance(schema, Node):
        if "$ref" in schema:
            yield schema
        for keyword, child in subschemas(schema):
            if keyword in IN_PLACE:
                yield from _in_place_references(child)
