"""The handlers that an app was given, against their generated interfaces."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

from apivow.contract.model import Major, Operation
from apivow.testing.source import is_unimplemented
from apivow.testing.subject import Subject


@dataclass(frozen=True)
class Binding:
    major: Major
    operation: Operation
    method: Any
    """What answers it; None if nothing does."""

    @property
    def is_implemented(self) -> bool:
        return self.method is not None and not is_unimplemented(self.method)


def bindings(subject: Subject) -> Iterator[Binding]:
    for name, served in subject.fixture.app.served.items():
        major = subject.contract.majors[name]
        paths = {each.id: each.handler for each in served.major.operations}
        for operation in major.operations:
            if path := paths.get(operation.id):
                yield Binding(major, operation, served.handler_at(path))


def interface_problems(subject: Subject) -> Iterator[str]:
    for served in subject.fixture.app.served.values():
        containers = get_type_hints(type(served.handlers)) if served.handlers else {}
        for tag, annotation in containers.items():
            if (handlers := getattr(served.handlers, tag)) is not None:
                interface = get_args(annotation)[0].__origin__
                yield from _class_problems(handlers, interface)


def _class_problems(handlers: object, interface: type) -> Iterator[str]:
    owner = type(handlers).__name__
    if not isinstance(handlers, interface):
        yield f"{owner} is not a subclass of {interface.__module__}.{interface.__name__}."
        return
    for name, function in inspect.getmembers(type(handlers), inspect.isfunction):
        if name.startswith("_"):
            continue
        if declared := vars(interface).get(name):
            yield from (f"{owner}.{name} {each}." for each in _differences(function, declared))
        elif list(inspect.signature(function).parameters)[1:] == ["request", "context"]:
            yield f"{owner}.{name} answers no operation."


def _differences(function: Any, declared: Any) -> Iterator[str]:
    if not inspect.iscoroutinefunction(function):
        yield "must be an `async def` that returns its result, or an iterator of its events"
    signature = inspect.signature(function)
    try:
        signature.bind("self", "request", "context")
        hints = get_type_hints(function)
    except NameError:  # Imported only for type checkers, which will judge it.
        return
    except (TypeError, AttributeError) as error:
        yield f"does not fit its interface: {error}"
        return
    expected = get_type_hints(declared)
    request = list(signature.parameters)[1]
    for own, key, verb in ((request, "request", "takes"), ("return", "return", "returns")):
        known = tuple(_classes(expected[key]))
        for each in _classes(hints.get(own)):
            is_generated = each.__module__.split(".")[0] == declared.__module__.split(".")[0]
            if is_generated and not issubclass(each, known):
                yield f"{verb} {each.__module__}.{each.__name__}, which its interface does not"


def _classes(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type) and annotation is not Any:
        yield annotation
    for argument in get_args(annotation):
        yield from _classes(argument)
