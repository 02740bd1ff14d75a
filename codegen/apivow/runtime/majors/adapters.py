"""Runs an adapter, and checks what it hands on to the implemented major's handlers."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from inspect import isawaitable
from typing import Any, cast

from apivow.common.parameters import parameter_key
from apivow.runtime.context import Context
from apivow.runtime.declarations import Content, Operation, Parameter
from apivow.runtime.errors import ApiError, Invalid
from apivow.runtime.majors.carriers import OWN_VERSION
from apivow.runtime.majors.conversion import plain
from apivow.runtime.majors.renaming import Renaming, Unconvertible, unconvertible
from apivow.runtime.requests.request import Request
from apivow.runtime.steps import Keys
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.items import Items
from apivow.runtime.values.models import ABSENT
from apivow.runtime.values.spool import with_stand_ins
from apivow.runtime.values.validators import files_as_text


@dataclass(frozen=True)
class Adapted:
    """What serves a major that is not the implemented one, beside its bridges."""

    adapters: object
    implemented: object
    """What each adapter is given."""


@dataclass(frozen=True)
class Adapter:
    """Called like a handler of `caller`."""

    function: Any
    caller: Operation
    handlers: object
    served: Mapping[str, Operation]
    """The implemented major's operations, by `handler`."""
    requests: SchemaRegistry
    renamings: Sequence[Renaming]
    """For each step from the implemented major to the caller's."""
    wrap: Callable[[Any, Operation], Any] = lambda handler, _: handler
    """Goes around each handler that it calls."""

    async def __call__(self, request: Any, context: Context) -> Any:
        call = _Call(self, request)
        try:
            return await self.function(call.watched, context, _Proxy(self.handlers, call.tag))
        except Exception as raised:
            # What the adapter raises by itself is in the caller's names already.
            req = cast(Request, context.http_request)
            if raised is call.raised and isinstance(error := req.mapped(raised), ApiError):
                for renaming in self.renamings:
                    error = renaming.request_error(error)
                if isinstance(raised, ApiError):
                    raise error from raised.__cause__
                req.mapped_exception = raised, error
            raise


class _Proxy:
    def __init__(self, target: object, wrap: Callable[[str, Any], Any]) -> None:
        self.__target, self.__wrap = target, wrap

    def __getattr__(self, name: str) -> Any:
        return self.__wrap(name, getattr(self.__target, name))


@cache
def _watching(request: type) -> Any:
    """A subclass that notes which attributes are read."""

    def __getattribute__(self: Any, name: str) -> Any:  # noqa: N807
        with suppress(AttributeError):  # A copy has no notes.
            object.__getattribute__(self, "_read").add(name)
        return object.__getattribute__(self, name)

    members = {"__slots__": ("_read",), "__getattribute__": __getattribute__}
    return type(request.__name__, (request,), members)


class _Call:
    def __init__(self, adapter: Adapter, request: Any) -> None:
        self._adapter, self._request = adapter, request
        self._read: set[str] = set()
        self.raised: Exception | None = None
        """By the handler of the caller's own operation."""
        self.watched = _watching(request.__class__)(**vars(request))
        self.watched._read = self._read

    def tag(self, name: str, handlers: object) -> Any:
        return _Proxy(handlers, partial(self._method, name))

    def _method(self, tag: str, name: str, method: Any) -> Any:
        operation = self._adapter.served.get(f"{tag}.{name}")
        return partial(self._hand_on, operation, method) if operation else method

    def _hand_on(self, operation: Operation, method: Any, request: Any, context: Context) -> Any:
        if forgotten := self._forgotten(operation, request):
            request = type(request)(**vars(request) | forgotten)
        for parameter in operation.parameters:
            if (value := getattr(request, parameter.attribute)) is not None:
                self._check(value, [parameter], parameter.name)
        if operation.body and request.body is not None and request.body is not ABSENT:
            self._check_body(request, operation)
        with self._noting_errors(operation):
            result = self._adapter.wrap(method, operation)(request, context)
        return self._awaited(result, operation) if isawaitable(result) else result

    async def _awaited(self, result: Awaitable[Any], operation: Operation) -> Any:
        with self._noting_errors(operation):
            return await result

    @contextmanager
    def _noting_errors(self, operation: Operation) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if operation.id == self._adapter.caller.id:
                self.raised = error
            raise

    def _forgotten(self, operation: Operation, request: Any) -> dict[str, Any]:
        """What the caller sent for this very operation, and the adapter neither read nor set."""
        caller = self._adapter.caller
        unread: dict[object, Any] = {
            parameter_key(own.location, own.name): plain(value)
            for own in (caller.parameters if operation.id == caller.id else ())
            if own.attribute not in self._read
            and (value := getattr(self._request, own.attribute)) is not None
        }
        for renaming in reversed(self._adapter.renamings):
            unread = renaming.passed_on(unread)
        found = {}
        for target in operation.parameters:
            value = unread.get(parameter_key(target.location, target.name))
            default = getattr(type(request), target.attribute, ABSENT)
            if value is not None and getattr(request, target.attribute) == default:
                self._check(value, [target], target.name)
                found[target.attribute] = self._adapter.requests.codec(target).build(value)
        return found

    def _check_body(self, request: Any, operation: Operation) -> None:
        assert operation.body
        contents = [content for content in operation.body.contents if content.kind != "binary"]
        if isinstance(request.body, Items):
            lines = [content for content in contents if content.kind == "lines"]
            request.body = request.body.map(lambda item: self._check(item, lines))
        elif not isinstance(request.body, bytes):
            self._check(request.body, [own for own in contents if own.kind != "lines"])

    def _check(self, value: Any, places: list[Parameter] | list[Content], name: str = "") -> Any:
        """The value, if one of the places takes it."""
        errors = [_error(self._adapter.requests, place, value) for place in places]
        if not (errors and all(errors) and (error := errors[0])):
            return value
        reason = f"once adapted {OWN_VERSION}, {error.reason}"
        if any(own.name == name for own in self._adapter.caller.parameters):
            raise unconvertible(Invalid(reason), "parameter", name)
        if not name and (path := _known(error.path, plain(getattr(self._request, "body", None)))):
            raise unconvertible(Invalid(reason, *path, keyword=error.keyword), "body field")
        raise Unconvertible(Invalid(reason).describe("request"))


def _error(requests: SchemaRegistry, place: Parameter | Content, value: Any) -> Invalid | None:
    codec, json = requests.codec(place), plain(value)
    try:
        if isinstance(place, Content) and place.kind not in ("json", "lines"):
            json = with_stand_ins(json, codec.outline)
        codec.check(files_as_text(codec.prepared(json)))
    except Invalid as error:
        try:
            # A default may be all that is wrong.
            codec.encode(value)
        except (Invalid, UnicodeError):
            return error
    return None


def _known(path: Keys, sent: Any) -> Keys:
    """As much of the path as the caller's own body has."""
    for depth, key in enumerate(path):
        try:
            sent = sent[key]
        except (LookupError, TypeError):
            return path[:depth]
    return path
