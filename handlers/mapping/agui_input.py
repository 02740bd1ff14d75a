"""What is new in a run's input. A client sends its whole history every time.

Only the newest message can be refused: an older one would otherwise fail every later run.
"""

import re
from collections.abc import Collection, Sequence

from apivow.runtime import ABSENT
from generated import errors
from generated.v1 import models
from handlers.core import clock
from handlers.core.confirmations import Decision
from handlers.core.ids import digest
from handlers.core.turns.messages import Input, ToolResult
from handlers.core.world.world_state import WorldEvent
from handlers.mapping.ui import acted

# The limits of `Input`.
_LONGEST_TEXT = 32_000
_LONGEST_INSTRUCTIONS = 8_000
_MOST_IMAGES = 4
_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/]+={0,2}")
# A run repeats what still holds, so the rest should soon be gone.
_CONTEXT_TTL = 2 * clock.MINUTE
_INSTRUCTING = ("system", "developer")


def said(run: models.AguiRun) -> Input | None:
    """The user's action or latest words, under an id that makes a second reading a repeat."""
    if isinstance(props := run.forwarded_props, models.AguiProps) and props.ui_action:
        return acted(
            props.ui_action, f"agui_{digest(run.run_id + props.ui_action.model_dump_json())[:36]}"
        )
    if not (latest := _latest_words(run.messages)):
        return None
    newest = latest[-1]
    images = [_image(part) for part in _parts(newest) if part.type != "text"]
    if len(images) > _MOST_IMAGES:
        raise _refused(f"A message can hold {_MOST_IMAGES} images.")
    if len(_text([newest])) > _LONGEST_TEXT or not (_text([newest]) or images):
        raise _refused(f"A message is 1 to {_LONGEST_TEXT:,} characters.")
    instructions = _text([message for message in run.messages if message.role in _INSTRUCTING])
    if len(instructions) > _LONGEST_INSTRUCTIONS:
        raise _refused(f"Instructions are at most {_LONGEST_INSTRUCTIONS:,} characters.")
    text = _text(latest)[-_LONGEST_TEXT:]
    return Input(
        id=f"agui_{digest(newest.id + text)[:36]}",
        text=text,
        images=images,
        instructions=instructions,
    )


def is_users_move(run: models.AguiRun) -> bool:
    """Whether the user has spoken since the companion last did."""
    roles = (message.role for message in reversed(run.messages))
    return next((role for role in roles if role in ("user", "assistant")), None) == "user"


def results(run: models.AguiRun, pending: Collection[str]) -> list[ToolResult]:
    found = {message.tool_call_id: message for message in run.messages if message.role == "tool"}
    return [
        ToolResult(call_id=key, ok=not message.error, result=message.error or _text([message]))
        for key in pending
        if (message := found.get(key))
    ]


def decisions(run: models.AguiRun) -> list[Decision]:
    """An entry that says neither yes nor no leaves its action waiting."""
    made = []
    for entry in run.resume or ():
        match entry.status, entry.payload:
            case ("cancelled", _) | (_, {"approved": False}):
                made.append(Decision(id=entry.interrupt_id, is_approval=False))
            case _, {"approved": True}:
                made.append(Decision(id=entry.interrupt_id, is_approval=True))
    return made


def world(run: models.AguiRun) -> list[WorldEvent]:
    values: dict[str, object] = {item.description: item.value for item in run.context or ()}
    if run.state not in (ABSENT, None, {}):
        values["state"] = run.state
    return [
        WorldEvent(type=kind[:128] or "context", data=data, retained=True, ttl=_CONTEXT_TTL)
        for kind, data in values.items()
    ]


def _latest_words(messages: Sequence[models.AguiMessage]) -> list[models.AguiMessage]:
    """The user's last unbroken run of messages, as far back as an input has room for."""
    found: list[models.AguiMessage] = []
    size = 0
    for message in reversed(messages):
        if (found and message.role == "assistant") or size > _LONGEST_TEXT:
            break
        if message.role == "user":
            found.append(message)
            size += sum(len(text) + 1 for text in _texts(message))
    return found[::-1]


def _parts(message: models.AguiMessage) -> list[models.AguiPart]:
    return message.content if isinstance(message.content, list) else []


def _texts(message: models.AguiMessage) -> list[str]:
    if isinstance(message.content, str):
        return [message.content] if message.content else []
    return [part.text for part in _parts(message) if part.text]


def _text(messages: Sequence[models.AguiMessage]) -> str:
    return "\n".join(text for message in messages for text in _texts(message))


def _image(part: models.AguiPart) -> str:
    if part.type == "image" and part.source and part.source.type == "data":
        url = f"data:{part.source.mime_type};base64,{part.source.value}"
        if _IMAGE.fullmatch(url):
            return url
    raise _refused("A message can hold text, and PNG, JPEG, GIF or WebP images as base64 data.")


def _refused(message: str) -> errors.InvalidRequest:
    return errors.InvalidRequest(message, field="messages")
