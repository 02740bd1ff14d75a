"""Walks of a directed graph, which may have cycles."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def closure(starts: Iterable[Vertex], edges: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """The starts and all that they lead to, each once, depth first."""
    found: dict[Vertex, None] = {}
    pending = list(starts)
    while pending:
        if (vertex := pending.pop()) not in found:
            found[vertex] = None
            pending += edges(vertex)
    return list(found)
