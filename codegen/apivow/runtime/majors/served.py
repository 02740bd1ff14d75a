"""A major, with all that its operations share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apivow.common.settings import Settings
from apivow.runtime.declarations import Major, Operation, Service
from apivow.runtime.majors.bridges import Adapted, Bridge
from apivow.runtime.values.codecs import SchemaRegistry


@dataclass(frozen=True)
class ServedMajor:
    major: Major
    handlers: object
    authenticators: object
    settings: Settings
    implemented: ServedMajor | None = None
    """The major whose handlers answer, if it is another."""

    @cached_property
    def requests(self) -> SchemaRegistry:
        return SchemaRegistry(self.major.folder, "request")

    @cached_property
    def responses(self) -> SchemaRegistry:
        return SchemaRegistry(self.major.folder, "response")

    @cached_property
    def operations(self) -> dict[str, Operation]:
        return {each.id: each for each in self.major.operations}

    def implementation_of(self, operation: Operation) -> Any:
        """The handler or adapter that was written for it; None if its tag was left out."""
        tag, method = operation.handler.split(".")
        if operation.is_adapted and isinstance(self.handlers, Adapted):
            return getattr(self.handlers.adapters, method)
        if self.implemented:
            return self.implemented.implementation_of(self.implemented.operations[operation.id])
        handlers = getattr(self.handlers, tag, None)
        return None if handlers is None else getattr(handlers, method)

    def handler_for(self, operation: Operation) -> Any:
        """What takes and returns this major's own types."""
        author, served, adapted = self.implementation_of(operation), self.implemented, self.handlers
        if author is None or served is None:
            return author
        if operation.is_adapted and isinstance(adapted, Adapted):
            return lambda request, context: author(request, context, adapted.implemented)
        target = served.operations[operation.id]
        return Bridge(operation, self.responses, target, served.requests, author)


def served_majors(
    service: Service, handlers: Mapping[str, object], authenticators: object, settings: Settings
) -> dict[str, ServedMajor]:
    majors = {each.name: each for each in service.majors}
    name = service.implemented
    _require_written_for(name, handlers[name], majors)
    implemented = ServedMajor(majors[name], handlers[name], authenticators, settings)
    served = {name: implemented}
    for major in (each for each in service.majors if each.name != name):
        own = handlers.get(major.name)
        adapted = [each.id for each in major.operations if each.is_adapted]
        if adapted and not (isinstance(own, Adapted) and own.adapters):
            raise TypeError(
                f"{major.name} needs adapters for {', '.join(adapted)}. Pass "
                f"`{major.name}=generated.{major.name}.adapters.Adapters(...)` to `create_app`."
            )
        leant_on = None if major.is_surface else implemented
        served[major.name] = ServedMajor(major, own, authenticators, settings, leant_on)
    return served


def _require_written_for(name: str, handlers: object, majors: Mapping[str, Major]) -> None:
    """After `implemented` moves, a handler that was left behind would fail every call."""
    for tag in getattr(handlers, "__dict__", {}).values():
        for base in type(tag).__mro__:
            *_, major, package, _ = f"..{base.__module__}".split(".")
            if package == "api" and major != name and major in majors:
                raise TypeError(
                    f"{type(tag).__name__} is written against {major}, but {name} is implemented."
                )
