"""CloudEvents, in each of the modes of their HTTP binding."""

from base64 import b64decode
from contextlib import suppress
from urllib.parse import unquote

from apivow.runtime import ABSENT, Invalid, read_json
from generated import errors
from generated.v1 import models
from generated.v1.api.world import SendContextRequest
from handlers.core.world.world_state import USUAL_SALIENCE, WorldEvent

_MOST_NESTING = 32


def events(request: SendContextRequest) -> list[WorldEvent]:
    match request.body:
        case models.WorldUpdate(events=batch, age=age, order=order):
            place = (order.sender, order.number) if order else None
            return [event(sent, age=age or 0, order=place) for sent in batch]
        case [*batch]:
            return [*map(event, batch)]
        case models.WorldEvent() as single:
            return [event(single)]
        case data:
            assert isinstance(data, bytes)
            return [event(_from_headers(request, data))]


def event(
    sent: models.WorldEvent,
    fallback_id: str | None = None,
    *,
    age: int = 0,
    order: tuple[str, int] | None = None,
) -> WorldEvent:
    return WorldEvent(
        type=sent.type,
        data=_data(sent),
        id=sent.id or fallback_id,
        source=sent.source,
        retained=bool(sent.retained),
        ttl=None if sent.ttl is ABSENT else sent.ttl,
        age=age,
        order=order,
        salience=USUAL_SALIENCE if sent.salience is None else float(sent.salience),
        is_spoken=bool(sent.voice_relevant or sent.voicerelevant),
    )


def _from_headers(request: SendContextRequest, data: bytes) -> models.WorldEvent:
    if request.ce_type is None:
        raise errors.InvalidRequest("An event in binary mode needs ce-type.", field="ce-type")
    return models.WorldEvent(
        type=unquote(request.ce_type),
        data=_decoded(data, "body"),
        id=request.ce_id and unquote(request.ce_id),
        source=unquote(request.ce_source),
        retained=request.ce_retained,
        ttl=request.ce_ttl,
        salience=request.ce_salience,
        voicerelevant=request.ce_voicerelevant,
    )


def _data(sent: models.WorldEvent) -> object:
    data = None if sent.data is ABSENT else sent.data
    if not isinstance(sent.data_base64, str):
        return data
    if data is not None:
        raise errors.InvalidRequest("An event has data or data_base64.", field="data_base64")
    try:
        return _decoded(b64decode(sent.data_base64, validate=True), "data_base64")
    except ValueError:
        raise errors.InvalidRequest("It is not base64.", field="data_base64") from None


def _decoded(data: bytes, field: str) -> object:
    with suppress(Invalid):
        return read_json(data, _MOST_NESTING)
    try:
        return data.decode() or None
    except UnicodeDecodeError:
        message = "An event's data must be JSON or text, in UTF-8, for the model to read."
        raise errors.InvalidRequest(message, field=field) from None
