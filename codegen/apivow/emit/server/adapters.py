"""The adapters that a major needs: their types, and a stub for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from apivow.emit.server.interface import Handler, Interface, Tag
from apivow.emit.templating import render

Adaptations: TypeAlias = Mapping[str, Mapping[str, Sequence[str]]]
"""For each major that leans on the implemented one: the operations that no bridge can serve, by
operationId, each with the reasons."""

_REASONS_SHOWN = 8


@dataclass(frozen=True)
class Adapter:
    tag: Tag
    handler: Handler
    description: str


def adapters_of(interface: Interface, adaptations: Adaptations) -> list[Adapter]:
    reasons = adaptations.get(interface.major.name, {})
    return [
        Adapter(tag, each, _description(each, reasons[each.operation.id]))
        for tag in interface.tags
        for each in tag.handlers
        if each.operation.id in reasons
    ]


def adapters_module(interface: Interface, implemented: Interface, adapters: list[Adapter]) -> str:
    return render(
        "server/templates/adapters.py.jinja",
        major=interface.major,
        tags=interface.tags,
        implemented=implemented,
        adapters=adapters,
    )


def adapter_stubs(interface: Interface, adapters: list[Adapter]) -> dict[str, str]:
    major = interface.major
    stubs = {
        f"adapters/{major.name}/{each.handler.method}.py": render(
            "server/templates/stub_adapter.py.jinja", major=major, adapter=each
        )
        for each in adapters
    }
    packages = ("adapters/__init__.py", f"adapters/{major.name}/__init__.py")
    return dict.fromkeys(packages, "") | stubs


def _description(handler: Handler, reasons: Sequence[str]) -> str:
    listed = "\n".join(f"- {each}" for each in reasons[:_REASONS_SHOWN])
    heading = "What differs, going from this major to the implemented one"
    return f"{handler.operation.label}\n\n{heading}:\n{listed}"
