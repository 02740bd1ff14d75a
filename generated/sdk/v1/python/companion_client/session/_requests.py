"""Requests, checked and copied as they are made, with the ids that make a repeat safe."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from .. import ABSENT, models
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


def report(events: Sequence[object]) -> Request:
    arguments = _as_json({"events": events}, models.WorldUpdate)
    fill_ids(arguments, ["events", "*", "id"], anew=False)
    return Request("report", arguments)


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
