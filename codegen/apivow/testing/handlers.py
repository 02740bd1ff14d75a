"""The handlers that an app was given, against their generated interfaces."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from types import NoneType
from typing import Any, get_args, get_type_hints

from apivow.contract.model import Major, Operation
from apivow.runtime.majors.adapters import Adapted
from apivow.runtime.stubs import is_stub
from apivow.testing.app_under_test import AppUnderTest


@dataclass(frozen=True)
class Binding:
    major: Major
    operation: Operation
    method: Any
    """What answers it; None if nothing does."""

    @property
    def is_implemented(self) -> bool:
        return self.method is not None and not is_stub(inspect.unwrap(self.method))


def bindings(target: AppUnderTest) -> Iterator[Binding]:
    for name, served in target.fixture.app.served.items():
        major = target.contract.majors[name]
        for operation in major.operations if major.status != "retired" else ():
            if (declared := served.operations.get(operation.id)) and declared.handler:
                yield Binding(major, operation, served.implementation_of(declared))


def unsafe_calls(target: AppUnderTest) -> Iterator[str]:
    """The operations and socket messages that could change the data of an app with no fixture."""
    for binding in bindings(target):
        if binding.is_implemented and not target.may_call(binding.operation):
            yield binding.operation.id
    for name, served in target.fixture.app.served.items():
        protocol = target.contract.majors[name].protocol
        if protocol and served.socket_handlers and not target.has_fixture:
            yield from protocol.inbound


def interface_problems(target: AppUnderTest) -> Iterator[str]:
    for served in target.fixture.app.served.values():
        if isinstance(served.handlers, Adapted):
            yield from _adapter_problems(served.handlers.adapters)
            continue
        containers = get_type_hints(type(served.handlers)) if served.handlers else {}
        for tag, annotation in containers.items():
            if (handlers := getattr(served.handlers, tag)) is not None:
                interface = get_args(annotation)[0].__origin__
                yield from _class_problems(handlers, interface)


def _adapter_problems(adapters: object) -> Iterator[str]:
    for name, annotation in get_type_hints(type(adapters)).items():
        # The adapter of an operation that can be converted is optional.
        is_optional = NoneType in get_args(annotation)
        (request, *_), result = get_args(get_args(annotation)[0] if is_optional else annotation)
        if inspect.isroutine(function := getattr(adapters, name)):
            if not inspect.iscoroutinefunction(function):
                yield f"The adapter for {name} must be an `async def`."
            found = _differences(function, ("request", "context", "handlers"), request, result)
            yield from (f"The adapter for {name} {problem}." for problem in found)


def _class_problems(handlers: object, interface: type) -> Iterator[str]:
    owner = type(handlers).__name__
    if not isinstance(handlers, interface):
        yield f"{owner} is not a subclass of {interface.__module__}.{interface.__name__}."
        return
    for name, function in inspect.getmembers(type(handlers), inspect.isfunction):
        if name.startswith("_"):
            continue
        if declared := vars(interface).get(name):
            hints, method = get_type_hints(declared), getattr(handlers, name)
            found = _differences(method, ("request", "context"), hints["request"], hints["return"])
            yield from (f"{owner}.{name} {problem}." for problem in found)
        elif list(inspect.signature(function).parameters)[1:] == ["request", "context"]:
            yield f"{owner}.{name} answers no operation."


def _differences(
    function: Any, arguments: tuple[str, ...], request: type, result: Any
) -> Iterator[str]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        yield "must return its result, or an iterator of its events, and not yield"
    signature = inspect.signature(function)
    try:
        signature.bind(*arguments)
        hints = get_type_hints(function)
    except NameError:  # Imported only for type checkers, which will judge it.
        return
    except (TypeError, AttributeError) as error:
        yield f"does not fit its interface: {error}"
        return
    first = next(iter(signature.parameters))
    for own, expected, verb in ((first, request, "takes"), ("return", result, "returns")):
        known = tuple(_classes(expected))
        for class_ in _classes(hints.get(own)):
            is_generated = class_.__module__.split(".")[0] == request.__module__.split(".")[0]
            if is_generated and not issubclass(class_, known):
                yield f"{verb} {class_.__module__}.{class_.__name__}, which its interface does not"


def _classes(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type) and annotation is not Any:
        yield annotation
    for argument in get_args(annotation):
        yield from _classes(argument)
