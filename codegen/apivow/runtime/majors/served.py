"""A major, with all that its operations share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from apivow.common.settings import Settings
from apivow.runtime.declarations import Major, Operation, Service
from apivow.runtime.majors.adapters import Adapted, Adapter
from apivow.runtime.majors.bridges import Bridge, Side, counterparts
from apivow.runtime.majors.renaming import Renaming
from apivow.runtime.security import Guard
from apivow.runtime.steps import Crossing, converter_problems
from apivow.runtime.stubs import handlers_named_by, is_stub
from apivow.runtime.threads import awaitable
from apivow.runtime.values.codecs import SchemaRegistry


@dataclass(frozen=True)
class ServedMajor:
    major: Major
    handlers: object
    authenticators: object
    settings: Settings
    failure_codes: Mapping[str, str]
    implemented: ServedMajor | None = None
    """The major whose handlers answer, if it is another."""
    neighbour: ServedMajor | None = None
    """The next major on the way there, if anything is converted for it."""
    own_socket: Callable[[Any], Any] | None = None

    @cached_property
    def requests(self) -> SchemaRegistry:
        return SchemaRegistry(self.major.folder, "request", self.settings)

    @cached_property
    def responses(self) -> SchemaRegistry:
        return SchemaRegistry(self.major.folder, "response", self.settings)

    @cached_property
    def operations(self) -> dict[str, Operation]:
        return {operation.id: operation for operation in self.major.operations}

    @cached_property
    def webhooks(self) -> dict[str, Operation]:
        return {f"{webhook.method} {webhook.path}": webhook for webhook in self.major.webhooks}

    @cached_property
    def guards(self) -> dict[Operation, Guard]:
        """Of the operations that have any security."""
        guard = partial(Guard, schemes=self.major.schemes, authenticators=self.authenticators)
        secured = (operation for operation in self.major.operations if operation.security)
        return {operation: guard(operation.security) for operation in secured}

    def implementation_of(self, operation: Operation) -> Any:
        """The handler or adapter that was written for it; None if its tag was left out."""
        if adapter := self._adapter_for(operation):
            return adapter
        if onward := self._onward(operation):
            return onward.implementation_of(onward.operations[operation.id])
        tag, method = operation.handler.split(".")
        handlers = getattr(self.handlers, tag, None)
        return None if handlers is None else getattr(handlers, method)

    def lacks_handler(self, operation: Operation) -> bool:
        """An adapter lacks one too if it calls handlers, and none of them is written."""
        if adapter := self._adapter_for(operation):
            assert self.implemented
            names = handlers_named_by(adapter)
            called = [own for own in self.implemented.major.operations if own.handler in names]
            return all(map(self.implemented.lacks_handler, called)) if called else is_stub(adapter)
        if onward := self._onward(operation):
            return onward.lacks_handler(onward.operations[operation.id])
        handler = self.implementation_of(operation)
        return handler is None or is_stub(handler)

    def handler_for(
        self, operation: Operation, wrap: Callable[[Any, Operation], Any] = lambda own, _: own
    ) -> Any:
        """What takes and returns this major's own types. `wrap` goes inside every bridge."""
        if (written := self.implementation_of(operation)) is None:
            return None
        if self._adapter_for(operation):
            assert self.implemented
            assert isinstance(self.handlers, Adapted)
            served = {own.handler: own for own in self.implemented.major.operations}
            handlers, requests = self.handlers.implemented, self.implemented.requests
            steps = self._renamings(operation)
            return wrap(Adapter(written, operation, handlers, served, requests, steps), operation)
        if not (onward := self._onward(operation)):
            return wrap(awaitable(written), operation)
        target = onward.operations[operation.id]
        return Bridge(
            Side(operation, self.requests, self.responses),
            Side(target, onward.requests, onward.responses),
            onward.handler_for(target, wrap),
            self._crossing(operation),
        )

    @property
    def adapted(self) -> list[str]:
        """The operations that an adapter answers."""
        return [operation.id for operation in self.major.operations if self._adapter_for(operation)]

    @property
    def socket_crossing(self) -> Crossing | None:
        """None unless its messages are converted for the neighbour."""
        return self.major.step.socket if self.major.step and not self.own_socket else None

    @property
    def socket_handlers(self) -> Callable[[Any], Any] | None:
        """What makes the handlers of one of its connections."""
        if self.neighbour and self.socket_crossing:
            return self.neighbour.socket_handlers
        is_shared = self.major.socket and self.major.socket.is_shared
        return self.implemented.own_socket if self.implemented and is_shared else self.own_socket

    def require_converters(self) -> None:
        """Only where a call could reach them, so that a project of stubs still starts."""
        crossings = [
            crossing
            for operation in self.major.operations
            if (crossing := self._crossing(operation))
            and not self._adapter_for(operation)
            and (written := self.implementation_of(operation))
            and not is_stub(written)
        ]
        if self.socket_crossing and self.socket_handlers:
            crossings.append(self.socket_crossing)
        # A project that does not send its webhooks with apivow has no use for theirs.
        home = self.implemented.major.name if self.implemented else ""
        if self.major.step and f"generated.{home}.webhooks" in sys.modules:
            crossings += self.major.step.webhooks.values()
        if problems := converter_problems(crossings):
            heading = f"{self.major.name} cannot be served until its converters are written:"
            raise TypeError("\n".join([heading, *problems]))

    def _adapter_for(self, operation: Operation) -> Any:
        adapters = self.handlers.adapters if isinstance(self.handlers, Adapted) else None
        return getattr(adapters, operation.handler.partition(".")[2], None)

    def _crossing(self, operation: Operation) -> Crossing | None:
        return self.major.step.operations.get(operation.id) if self.major.step else None

    def _renamings(self, operation: Operation) -> list[Renaming]:
        """An adapter skips the majors between, but names take their renames in turn."""
        step, neighbour = self.major.step, self.neighbour
        crossing = self._crossing(operation) or (step and step.adapted.get(operation.id))
        if not (crossing and neighbour):
            return []
        target = neighbour.operations[operation.id]
        parameters = counterparts(operation.parameters, target.parameters, crossing.names)
        return [*neighbour._renamings(target), Renaming(crossing, parameters)]

    def _onward(self, operation: Operation) -> ServedMajor | None:
        """The major that a bridge takes it to."""
        return self.neighbour if self._crossing(operation) else self.implemented


def served_majors(
    service: Service,
    handlers: Mapping[str, object],
    authenticators: object,
    settings: Settings,
    sockets: Mapping[str, Callable[[Any], Any] | None],
) -> dict[str, ServedMajor]:
    """The implemented one is first."""
    majors = {major.name: major for major in service.majors}
    _require_written_for(service.implemented, handlers[service.implemented], majors)

    @cache
    def serve(name: str) -> ServedMajor:
        major, own = majors[name], handlers.get(name)
        _require_schemas(major)
        adapted = [operation.id for operation in major.operations if operation.is_adapted]
        if adapted and not (isinstance(own, Adapted) and own.adapters):
            raise TypeError(
                f"{name} needs adapters for {', '.join(adapted)}. Pass "
                f"`{name}=generated.{name}.adapters.Adapters(...)` to `create_app`."
            )
        is_direct = major.is_surface or name == service.implemented
        served = ServedMajor(
            major,
            own,
            authenticators,
            settings,
            service.failure_codes,
            implemented=None if is_direct else serve(service.implemented),
            neighbour=serve(major.step.neighbour) if major.step else None,
            own_socket=sockets.get(name),
        )
        served.require_converters()
        return served

    return {name: serve(name) for name in (service.implemented, *majors)}


def _require_schemas(major: Major) -> None:
    """They are read on first use, so a server without them would start and then fail its calls."""
    if not (file := major.folder / "schemas/request.json").is_file():
        raise FileNotFoundError(
            f"{file} is missing. Deploy the whole of generated/, not only its Python files."
        )


def _require_written_for(name: str, handlers: object, majors: Mapping[str, Major]) -> None:
    """After `implemented` moves, a handler that was left behind would fail every call."""
    for tag in getattr(handlers, "__dict__", {}).values():
        for base in type(tag).__mro__:
            *_, major, package, _ = f"..{base.__module__}".split(".")
            if package == "api" and major != name and major in majors:
                raise TypeError(
                    f"{type(tag).__name__} is written against {major}, but {name} is implemented."
                )
