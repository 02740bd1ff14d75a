"""Serves an operation of one major with the handler of another."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, assert_never, cast

from apivow.common.media_types import MediaType
from apivow.common.parameters import parameter_key
from apivow.runtime.context import Context
from apivow.runtime.declarations import Content, EventKind, Operation, Parameter, Response
from apivow.runtime.errors import ApiError, BrokenContract, Invalid
from apivow.runtime.majors.carriers import Carrier
from apivow.runtime.majors.renaming import Renaming, unconvertible
from apivow.runtime.requests.request import Request
from apivow.runtime.steps import UNCHANGED, Crossing, Place
from apivow.runtime.values.codecs import SchemaRegistry
from apivow.runtime.values.items import Items
from apivow.runtime.values.models import UploadedFile
from apivow.runtime.values.replies import Event


class Side(NamedTuple):
    """An operation as one major has it."""

    operation: Operation
    requests: SchemaRegistry
    responses: SchemaRegistry


class Bridge:
    """Called like a handler of the caller's operation. With no `crossing`, no value changes."""

    def __init__(
        self, caller: Side, served: Side, handler: Any, crossing: Crossing | None = None
    ) -> None:
        self._caller, self._served, self._handler = caller, served, handler
        self._is_converting = crossing is not None
        self._crossing = crossing or Crossing(is_ambiguous=served.requests.has_rivals)
        own, target = caller.operation, served.operation
        self._responses = {id(r): _own_response(r, own.responses) for r in target.responses}
        self._contents = {
            content.media_type: (content, _counterpart(content, target.body.contents))
            for content in (own.body.contents if own.body else ())
            if target.body
        }
        self._parameters = counterparts(own.parameters, target.parameters, self._crossing.names)
        self._renaming = Renaming(self._crossing, self._parameters)
        self._same = {p for p, other in self._parameters if p and self._is_same(p, other)}
        self._carriers: dict[tuple[object, object], Carrier] = {}
        self._bare_json: dict[type, Carrier] = {}
        """For each type of result that has turned out to be a JSON body and nothing more."""

    async def __call__(self, request: Any, context: Context) -> Any:
        values = self._arguments(request)
        req, body, media_type = cast(Request, context.http_request), None, ""
        if self._served.operation.body and self._has_body(request):
            body, media_type = request.body, req.body_type
            values["body"] = self._body(body, req)
            if isinstance(values["body"], Items):
                values["body"] = await _checked(values["body"], may_keep=body.is_in_memory)
        try:
            result = await self._handler(self._served.operation.request(**values), context)
        except ApiError as error:
            if not self._is_converting:
                raise
            raise self._renaming.request_error(error, body, media_type) from error.__cause__
        except Exception as raised:
            # It goes on as it is, so that hooks see the same exception in every major.
            if self._is_converting and isinstance(mapped := req.mapped(raised), ApiError):
                req.mapped_exception = (
                    raised,
                    self._renaming.request_error(mapped, body, media_type),
                )
            raise
        carrier = self._bare_json.get(type(result))
        return carrier.outward(result) if carrier else self._result(result)

    def _arguments(self, request: Any) -> dict[str, Any]:
        values = {}
        for own, target in self._parameters:
            if own and ((value := getattr(request, own.attribute)) is not None or own.required):
                if own in self._same:
                    values[target.attribute] = value
                    continue
                try:
                    carrier = self._inward(own, target, own.location, own.name)
                    values[target.attribute] = carrier.inward(value)
                except Invalid as error:
                    raise unconvertible(error, f"{own.location} parameter", own.name) from None
            elif target.default is not None:
                values[target.attribute] = self._served.requests.codec(target).build(target.default)
        return values

    def _is_same(self, own: Parameter, target: Parameter) -> bool:
        """Most are text or numbers, which generation has found that the handler takes."""
        is_plain = own.type is target.type and own.type in (str, int, bool)
        return is_plain and self._crossing.rule(own.location, own.name) is UNCHANGED

    def _has_body(self, request: Any) -> bool:
        """The request class has what stands for an absent body as its default."""
        body = self._caller.operation.body
        return bool(body and (body.required or request.body is not type(request).body))

    def _body(self, body: Any, req: Request) -> Any:
        own, target = self._contents[req.body_type]
        assert target
        req.body_type = target.media_type  # The handler may be another bridge.
        if own.kind == "binary" or isinstance(body, bytes):
            # One major's limit may make it a file, where the other's leaves it bytes.
            if target.type is UploadedFile:
                return UploadedFile(body) if isinstance(body, bytes) else body
            return bytes(body)
        carrier = self._inward(own, target, "body", own.media_type)
        try:
            return body.map(carrier.inward) if own.kind == "lines" else carrier.inward(body)
        except Invalid as error:
            raise unconvertible(error, "body field" if error.path else "body") from None

    def _inward(
        self, own: Parameter | Content, target: Parameter | Content, *place: str
    ) -> Carrier:
        if not (carrier := self._carriers.get((own, target))):
            carrier = self._carriers[own, target] = Carrier(
                self._caller.requests.codec(own),
                self._crossing.rule(*place),
                self._served.requests.codec(target),
                may_hold_files=isinstance(own, Content) and own.kind not in ("json", "lines"),
                may_lose=self._crossing.is_ambiguous,
                is_json_body=_is_json(own),
            )
        return carrier

    def _outward(self, served: Any, own: Any, *place: str | None) -> Carrier:
        if not (carrier := self._carriers.get((served, own))):
            carrier = self._carriers[served, own] = Carrier(
                self._served.responses.codec(served),
                self._crossing.rule(*place),
                self._caller.responses.codec(own),
                may_hold_files=isinstance(own, Content) and own.kind in ("form", "multipart"),
                is_exact=place in self._crossing.exact,
                is_json_body=_is_json(own),
            )
        return carrier

    def _result(self, result: Any) -> Any:
        served, reply = _response_of(result, self._served.operation.responses)
        status = int(served.status) if served.status.isdigit() else getattr(reply, "status", 200)
        own = self._responses[id(served)]
        try:
            if own is None:
                raise BrokenContract(f"The caller's major has no such {served.status} response.")
            body = self._for_caller(getattr(reply, "body", None) if reply else result, served, own)
            if own.content and own.content.schema and own.content.kind == "json" and status >= 400:
                self._caller.responses.codec(own.content).encode(body)
        except (BrokenContract, Invalid):
            if status < 400:
                raise
            # Each major may have an error body of its own.
            raise ApiError(status=status) from None
        if not (own.reply and (reply or not own.is_bare)):
            if not reply and status < 400 and own.content and own.content.kind == "json":
                self._bare_json[type(result)] = self._carriers[served.content, own.content]
            return body
        values = {"body": body} if own.content else {}
        values |= {k: getattr(reply, k) for k in ("status", "media_type") if hasattr(reply, k)}
        names = self._crossing.names
        for mine, header in counterparts(own.headers, served.headers, names, own.status):
            if mine and (value := getattr(reply, header.attribute, None)) is not None:
                carrier = self._outward(header, mine, own.status, "header", mine.name)
                values[mine.attribute] = carrier.outward(value)
        return own.reply(**values)

    def _for_caller(self, body: Any, served: Response, own: Response) -> Any:
        if not (served.content and own.content):
            return body
        place = (own.status, "body", own.content.media_type)
        match own.content.kind:
            case "binary":
                return body
            case "json" | "text" | "form" | "multipart":
                return self._outward(served.content, own.content, *place).outward(body)
            case "lines":
                return Items(body).map(self._outward(served.content, own.content, *place).outward)
            case "events":
                sources = {kind.event: kind for kind in served.content.events}
                kinds = {kind.name: kind for kind in own.content.events}
                return _Events(body, partial(self._event, own.status, sources, kinds))
            case other:
                assert_never(other)

    def _event(
        self,
        status: str,
        sources: dict[Any, EventKind],
        kinds: dict[str | None, EventKind],
        event: Event[Any],
    ) -> Any:
        """None for an event that the caller's major does not declare."""
        if not (source := sources.get(type(event))):
            raise BrokenContract(f"{type(event).__name__} is not an event of this stream.")
        if not (kind := kinds.get(source.name) or kinds.get(None)):
            return None
        data = self._outward(source, kind, status, "event", source.name).outward(event.data)
        return kind.event(**vars(replace(event, data=data, name=source.name or event.name)))


def _is_json(place: object) -> bool:
    """Whether it is a body of JSON, or each item of one."""
    return isinstance(place, Content) and place.kind in ("json", "lines")


async def _checked(items: Items[Any], *, may_keep: bool) -> Items[Any]:
    """So that no handler starts on a body that will be refused."""
    index, kept = 0, []
    try:
        async for item in items:
            index += 1
            if may_keep:
                kept.append(item)
    except Invalid as error:
        raise unconvertible(error.within(index), "body field") from None
    return Items(kept) if may_keep else items


def counterparts(
    ours: Sequence[Parameter], theirs: Sequence[Parameter], names: Mapping[Place, str], *within: str
) -> list[tuple[Parameter | None, Parameter]]:
    """Each of the served major's, after the caller's that stands for it."""
    kept, renamed = {}, {}
    for own in ours:
        if name := names.get((*within, own.location, own.name)):
            renamed[parameter_key(own.location, name)] = own
        else:
            kept[parameter_key(own.location, own.name)] = own
    by_key = kept | renamed
    return [(by_key.get(parameter_key(other.location, other.name)), other) for other in theirs]


class _Events:
    """Not a generator, which would leave its source open if it were closed before it began."""

    def __init__(self, source: AsyncIterator[Any], convert: Callable[[Any], Any]) -> None:
        self._source, self._convert = source, convert

    def __aiter__(self) -> "_Events":
        return self

    async def __anext__(self) -> Any:
        while (event := self._convert(await anext(self._source))) is None:
            pass
        return event

    async def aclose(self) -> None:
        if close := getattr(self._source, "aclose", None):
            await close()


def _counterpart(content: Content, others: Sequence[Content]) -> Content | None:
    by_type = {MediaType.parse(other.media_type): other for other in others}
    found = MediaType.parse(content.media_type).counterpart(by_type)
    return by_type[found] if found else None


def _own_response(served: Response, responses: Sequence[Response]) -> Response | None:
    alike = [response for response in responses if response.status == served.status]
    contents = [response.content for response in alike if response.content]
    content = served.content and _counterpart(served.content, contents)
    if served.content and not content:
        return None
    return next((response for response in alike if response.content is content), None)


def _response_of(result: Any, responses: Sequence[Response]) -> tuple[Response, Any]:
    """The response that a result chooses, and the result again if it is more than a body."""
    for response in responses:
        if response.reply is type(result):
            return response, result
    bare = {bool(r.content and r.content.kind == "events"): r for r in responses if r.is_bare}
    if chosen := bare.get(isinstance(result, AsyncIterator)) or bare.get(False):
        return chosen, None
    raise BrokenContract(f"{type(result).__name__} is not a response of this operation.")
