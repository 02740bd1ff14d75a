"""The adapters that a major needs, and their types."""

from collections.abc import Sequence
from dataclasses import dataclass

from apivow.emit.server.interface import Handler, Interface, Tag
from apivow.emit.templating import render_server

_REASONS_SHOWN = 8


@dataclass(frozen=True)
class Adapter:
    tag: Tag
    handler: Handler
    description: str
    is_optional: bool
    """Whether the operation is converted unless it is given an adapter."""


def adapters_of(interface: Interface) -> list[Adapter]:
    fit = interface.fit
    reasons = {**fit.adapted, **fit.converted}
    return [
        Adapter(tag, handler, _description(handler, reasons[name]), name in fit.converted)
        for tag in interface.tags
        for handler in tag.handlers
        if (name := handler.operation.id) in reasons
    ]


def adapters_module(interface: Interface, implemented: Interface, adapters: list[Adapter]) -> str:
    return render_server(
        "adapters",
        major=interface.major,
        tags=interface.tags,
        implemented=implemented,
        adapters=adapters,
    )


def _description(handler: Handler, reasons: Sequence[str]) -> str:
    listed = "\n".join(f"- {reason}" for reason in reasons[:_REASONS_SHOWN])
    heading = "What differs, going from this major to the implemented one"
    return f"{handler.operation.label}\n\n{heading}:\n{listed}"
