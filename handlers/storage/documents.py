"""The JSON that columns hold. Whatever a release has written must stay readable here.

These types owe nothing to the spec. `handlers/mapping/` turns them into a major's models.
"""

from typing import Any, ClassVar, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from typing_extensions import override


class Document(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
    )

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Tool(Document):
    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None


class ContextKind(Document):
    kind: str
    mode: str


class Hello(Document):
    """What an app has declared of itself, but for its tools. None is not declared."""

    modalities: list[str] | None = None
    handles: list[str] | None = None
    context_kinds: list[str | ContextKind] | None = None


class Visitor(Document):
    id: str
    name: str | None = None


class Visit(Document):
    """What makes a session a visitor's."""

    visitor: Visitor
    scopes: list[str]
    """Those of the opening token that say what the representative may know."""


class Usage(Document):
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    reasoning_tokens: int | None = None
    model: str | None = None


class Said(Document):
    type: ClassVar = "companion.message"
    text: str
    reply_to: str | None = None
    trigger: str | None = None
    refused: bool | None = None


class ToolCall(Document):
    type: ClassVar = "companion.tool_call"
    id: str
    name: str
    args: str


class Confirmation(Document):
    type: ClassVar = "companion.confirm_request"
    id: str
    session: str
    action: str
    summary: str
    args: dict[str, Any]
    expires_at: int


class Resolution(Document):
    type: ClassVar = "companion.confirm_result"
    id: str
    status: Literal["done", "failed", "denied"]
    outcome: str


class View(Document):
    type: ClassVar = "companion.ui"
    id: str
    tree: dict[str, Any]
    reply_to: str | None = None


class Activity(Document):
    type: ClassVar = "data.activity"
    capability: str
    outcome: Literal["ok", "failed"]
    duration_ms: int | None = None


class CallReady(Document):
    type: ClassVar = "control.call_ready"
    provider: str
    call_gen: int
    expires_at: int
    agent_id: str | None = None
    model: str | None = None


class CallContext(Document):
    type: ClassVar = "control.call_context"
    call_gen: int
    text: str
    frames: list[dict[str, Any]]


class Failure(Document):
    type: ClassVar = "control.error"
    code: str
    message: str
    reply_to: str | None = None


Payload: TypeAlias = (
    Said
    | ToolCall
    | Confirmation
    | Resolution
    | CallReady
    | CallContext
    | Failure
    | View
    | Activity
)
_PAYLOADS = {payload.type: payload for payload in get_args(Payload)}


class Event(Document):
    """An entry of a session's log."""

    id: str
    session: str
    seq: int
    ts: int
    payload: Payload

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        payload = _PAYLOADS[stored["type"]].model_validate(stored["payload"])
        return cls.model_validate(stored | {"payload": payload})

    @override
    def stored(self) -> dict[str, Any]:
        return super().stored() | {"type": self.payload.type}
