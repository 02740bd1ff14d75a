"""All of one operation's parameters and its body, as the attributes of its request class."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from apivow.common.settings import Settings
from apivow.runtime.declarations import Major, Operation
from apivow.runtime.errors import ApiError, InvalidRequest
from apivow.runtime.requests.bodies import BodyReader
from apivow.runtime.requests.deprecations import FieldWatcher
from apivow.runtime.requests.fields import stem_of
from apivow.runtime.requests.parameters import ParameterReader, parameter_readers
from apivow.runtime.requests.request import Request
from apivow.runtime.values.codecs import SchemaRegistry

_MAX_REFUSED_BODY_BYTES = 2**20
"""Once a parameter is bad, a larger body is not read merely to list its own faults."""


class RequestReader:
    def __init__(
        self,
        operation: Operation,
        major: Major,
        registry: SchemaRegistry,
        settings: Settings,
        watcher: FieldWatcher | None,
    ) -> None:
        self._declared = operation.parameters
        self._parameters = list(parameter_readers(self._declared, major, registry, settings))
        self._may_skip = sum(parameter.stem is not None for parameter in self._parameters) > 1
        self._body = BodyReader(operation.body, registry, settings) if operation.body else None
        self._watcher = watcher

    async def read(self, req: Request, captures: Mapping[str, str]) -> dict[str, Any]:
        """Even if it raises, the caller must release the body and close the spool."""
        values: dict[str, Any] = {}
        unread = iter(self._worth_reading(req) if self._may_skip else self._parameters)
        try:
            for parameter in unread:
                parameter.read_into(values, req, captures)
        except InvalidRequest as refusal:
            await self._list_others(refusal, unread, req, captures)
            raise
        if self._body:
            await self._body.read_into(values, req)
        if self._watcher:
            defaulted = (p.attribute for p in self._parameters if p.is_defaulted(req, captures))
            req.deprecated_fields = self._watcher.use_in(values, defaulted)
        return values

    def take(
        self, parameters: Mapping[tuple[str, str], Any], body: tuple[str | None, Any], req: Request
    ) -> dict[str, Any]:
        """For values that came as JSON: parameters by location and name, and a body by type."""
        values: dict[str, Any] = {}
        refusals: list[InvalidRequest] = []
        for parameter in self._parameters:
            with _gathered(refusals.append):
                parameter.take_into(values, parameters)
        if self._body:
            with _gathered(refusals.append):
                self._body.take_into(values, *body)
            req.body_type = body[0] or ""
        if refusals:
            for other in refusals[1:]:
                refusals[0].include(other)
            raise refusals[0]
        if self._watcher:
            unsent = (p.attribute for p in self._declared if (p.location, p.name) not in parameters)
            req.deprecated_fields = self._watcher.use_in(values, unsent)
        return values

    def _worth_reading(self, req: Request) -> list[ParameterReader]:
        """A request sends few of the filters that an operation offers."""
        if not req.has_faithful_params:
            return self._parameters
        stems = {None, *map(stem_of, req.params)}
        return [parameter for parameter in self._parameters if parameter.stem in stems]

    async def _list_others(
        self,
        refusal: ApiError,
        unread: Iterator[ParameterReader],
        req: Request,
        captures: Mapping[str, str],
    ) -> None:
        for parameter in unread:
            with _gathered(refusal.include):
                parameter.read_into({}, req, captures)
        is_small = (req.content_length or 0) <= _MAX_REFUSED_BODY_BYTES
        if self._body and is_small and not req.get_header("Transfer-Encoding"):
            with suppress(ApiError), _gathered(refusal.include):
                await self._body.read_into({}, req)


@contextmanager
def _gathered(keep: Callable[[InvalidRequest], None]) -> Iterator[None]:
    try:
        yield
    except InvalidRequest as refusal:
        keep(refusal)
