"""Requests, checked and copied as they are made, with the ids that make a repeat safe."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any
from uuid import uuid4

from .. import ABSENT, models, params
from .._core import Options
from .._core.bodies import fill_ids
from .._core.styles import json_text
from .._core.values import plain, read_json, typed
from .._core.webhook_signatures import signed_headers
from ._state import Request


def say(
    text: str, id: str | None, instructions: str | None, images: Sequence[str] | None
) -> Request:
    given = {"text": text, "id": id, "instructions": instructions, "images": images}
    arguments = _as_json(given, models.Input)
    fill_ids(arguments, ["id"], anew=False)
    return Request("say", arguments)


def act(view: str, action: str, values: Mapping[str, object] | None, id: str | None) -> Request:
    given = {"view": view, "action": action, "values": values, "id": id}
    arguments = _as_json(given, models.UiAction)
    fill_ids(arguments, ["id"], anew=False)
    return Request("act", arguments)


def answer(call_id: str, result: Any, ok: bool) -> Request:
    given = {"call_id": call_id, "ok": ok} | ({} if result is ABSENT else {"result": result})
    arguments = _as_json(given, models.ToolResult)
    return Request("answer", {"call_id": arguments.pop("callId"), **arguments})


def orders() -> Iterator[params.BatchOrderParam]:
    sender = uuid4().hex
    return ({"sender": sender, "number": number} for number in count())


def report(events: Sequence[object], order: params.BatchOrderParam) -> Request:
    arguments = _as_json({"events": events, "order": order}, models.WorldUpdate)
    fill_ids(arguments, ["events", "*", "id"], anew=False)
    return Request("report", arguments)


def aged(request: Request) -> Request:
    """A queued report says how long it waited, so that old news is not taken for fresh."""
    if request.kind != "report":
        return request
    age = max(round((time.time() - request.made_at) * 1000), 0)
    return replace(request, arguments=request.arguments | {"age": age})


def may_overtake(request: Request, queue: Sequence[Request]) -> bool:
    """The server orders one sender's reports, so a game need not lag behind its own backlog."""
    reports = (report for report in (request, *queue) if report.kind == "report")
    senders = {report.arguments["order"]["sender"] for report in reports}
    return request.kind == "report" and len(senders) == 1


def signing(secret: str | None) -> Options:
    """Each attempt is signed as it is sent, so a request may wait in the queue for long."""
    if secret is None:
        return {}
    signed_headers("", b"", secret)  # Refuses a malformed secret now, not at the first event.
    return {"headers_from_body": lambda body: signed_headers(str(uuid4()), body, secret)}


def _as_json(given: dict[str, Any], model: type[Any]) -> dict[str, Any]:
    """What could not be sent or stored fails here, before it can reach the queue."""
    text = json_text(plain(typed(given, model, by_name=True)))
    arguments: dict[str, Any] = read_json(text.encode())
    return arguments
