"""Between envelopes and typed messages, by way of their schemas."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, cast
from uuid import uuid4

import msgspec

from apivow.common.error_templates import filled
from apivow.runtime.declarations import MessageKind, SocketRoute
from apivow.runtime.error_mapping import error_content
from apivow.runtime.errors import ApiError, BrokenContract, Failure, Invalid
from apivow.runtime.majors.carriers import Carrier, in_source_names
from apivow.runtime.majors.conversion import plain
from apivow.runtime.majors.renaming import Renaming
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.steps import Crossing, Keys
from apivow.runtime.values.json_text import read_message_json
from apivow.runtime.values.lazy import attribute_names
from apivow.runtime.values.models import ApiModel


def messages_of(route: SocketRoute, served: ServedMajor) -> "Messages":
    crossing, neighbour = served.socket_crossing, served.neighbour
    if crossing and neighbour and (onward := neighbour.major.socket):
        return _ConvertedMessages(route, served, crossing, messages_of(onward, neighbour))
    return Messages(route, served)


class Messages:
    def __init__(self, route: SocketRoute, served: ServedMajor) -> None:
        self._route = route
        self._served = served
        # The major whose types the handlers use.
        self._typed = served.implemented if route.is_shared and served.implemented else served
        self._kinds = self._typed.major.socket or route
        head = msgspec.defstruct("Head", [("type", str)], rename={"type": route.type_field})
        self._read_head: Any = msgspec.json.Decoder(head).decode

    def type_of(self, text: bytes) -> str:
        """The rest of a known message is left for `read`, so that it is parsed only once."""
        try:
            if (name := self._read_head(text).type) in self._route.inbound:
                return cast(str, name)
        except (ValueError, RecursionError):
            pass
        field = self._route.type_field
        if not isinstance(envelope := self._parsed(text), dict):
            raise Invalid("it must be an object")
        if not isinstance(name := envelope.get(field), str):
            raise Invalid("it must name the message's type", field)
        return name

    def read(self, name: str, text: bytes) -> Any:
        codec = self._typed.requests.codec(self._kinds.inbound[name])
        return self._for_handler(name, codec.read(text))

    def decode(self, name: str, envelope: Any) -> Any:
        codec = self._typed.requests.codec(self._kinds.inbound[name])
        return self._for_handler(name, codec.decode(envelope))

    def _for_handler(self, name: str, message: Any) -> Any:
        return message

    def _parsed(self, text: bytes) -> Any:
        settings = self._served.settings
        return read_message_json(text, settings.max_nesting, settings.max_body_values)

    def token_in(self, text: bytes) -> str | None:
        payload = self._parsed(text).get(self._route.payload_field)
        token = payload.get(self._route.token_field) if isinstance(payload, dict) else None
        return token if isinstance(token, str) else None

    def encode(self, message: object) -> tuple[MessageKind | None, Any]:
        """No kind for a message that only the implemented major declares."""
        names = attribute_names(type(message)) if isinstance(message, ApiModel) else {}
        name = getattr(message, names.get(self._route.type_field, ""), "")
        if name not in self._kinds.outbound:
            raise BrokenContract(f"{type(message).__name__} is not an outbound message.")
        codec = self._typed.responses.codec(self._kinds.outbound[name])
        try:
            return self._route.outbound.get(name), codec.encode(message)
        except Invalid as error:
            raise BrokenContract(error.describe(f"{name} message")) from None

    def in_own_names(self, error: ApiError, name: str) -> ApiError:
        """For an error that was raised by the handler of that type of message."""
        return error

    def error(self, error: ApiError, text: bytes, request_id: str) -> Any:
        """None if the spec has no message that can say it. `text` is the envelope at fault."""
        route, registry = self._route, self._served.responses
        if not (route.error and route.error_body):
            return None
        code, cause = error.code, None
        with suppress(Invalid):
            cause = self._parsed(text)
        if isinstance(error, Failure):
            code = self._served.failure_codes.get(error.kind, error.kind)
        else:
            name = cause.get(route.type_field) if isinstance(cause, dict) else None
            error = self.in_own_names(error, name if isinstance(name, str) else "")
        payload = error_content(error, code, route.error_body, registry, request_id)[1]
        payloads = [payload]
        if route.reply_field and isinstance(cause, dict) and route.id_field in cause:
            payloads.insert(0, {**payload, route.reply_field: cause[route.id_field]})
        now = datetime.now(UTC)
        stamps = {"id": str(uuid4()), "ms": int(now.timestamp() * 1000), "time": now.isoformat()}
        head = filled(route.error_envelope, stamps)
        is_valid = registry.test(route.outbound[route.error].schema)
        envelopes = ({**head, route.payload_field: payload} for payload in payloads)
        return next(filter(is_valid, envelopes), None)


class _ConvertedMessages(Messages):
    """Those of a major whose neighbour's handlers answer, or those beyond it."""

    def __init__(
        self, route: SocketRoute, served: ServedMajor, crossing: Crossing, onward: Messages
    ) -> None:
        super().__init__(route, served)
        self._crossing, self._onward = crossing, onward
        self._renaming = Renaming(crossing)

    def in_own_names(self, error: ApiError, name: str) -> ApiError:
        rule, payload = self._crossing.rule("request", name), self._route.payload_field

        def origin(path: Keys) -> Keys:
            """A handler may name a field from the envelope, or from its payload."""
            return (
                rule.origin(path) if path[:1] == (payload,) else rule.origin((payload, *path))[1:]
            )

        return self._renaming.error(self._onward.in_own_names(error, name), origin)

    def _for_handler(self, name: str, message: Any) -> Any:
        rule = self._crossing.rule("request", name)
        converted = rule.apply(message, plain(message))
        try:
            return self._onward.decode(name, converted)
        except Invalid as error:
            raise in_source_names(error, rule, message) from None

    def encode(self, message: object) -> tuple[MessageKind | None, Any]:
        source, envelope = self._onward.encode(message)
        name = envelope[self._route.type_field] if source else ""
        if not (source and self._served.neighbour and name in self._route.outbound):
            return None, None
        codec, kind = self._served.neighbour.responses.codec(source), self._route.outbound[name]
        rule = self._crossing.rule("response", name)
        carrier = Carrier(codec, rule, self._served.responses.codec(kind))
        return super().encode(carrier.outward(codec.build(envelope)))
