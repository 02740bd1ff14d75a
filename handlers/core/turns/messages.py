"""What an app sends to a turn, and the answers that it can get."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

from apivow.runtime import ABSENT
from generated.scopes import Scope
from handlers.core.callers import Caller
from handlers.storage.documents import Confirmation, Event, ToolCall, Usage, View


@dataclass(frozen=True)
class UiAction:
    view: str
    name: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class Input:
    text: str
    id: str | None = None
    instructions: str = ""
    images: list[str] = field(default_factory=list)
    action: UiAction | None = None
    """In place of the text."""


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    ok: bool = True
    result: object = ABSENT


@dataclass(frozen=True)
class Replied:
    text: str
    event: Event
    confirmations: list[Confirmation]
    usage: Usage | None = None
    views: Sequence[View] = ()
    is_repeat: bool = False

    @classmethod
    def repeated(cls, stored: dict[str, Any]) -> Self:
        waiting = [Confirmation.model_validate(item) for item in stored.get("confirmations", ())]
        views = [View.model_validate(item) for item in stored.get("views", ())]
        return cls(
            stored["text"], Event.read(stored["envelope"]), waiting, views=views, is_repeat=True
        )

    def stored(self) -> dict[str, Any]:
        waiting = [confirmation.stored() for confirmation in self.confirmations]
        return {
            "text": self.text,
            "envelope": self.event.stored(),
            "confirmations": waiting,
            "views": [view.stored() for view in self.views],
        }


@dataclass(frozen=True)
class Paused:
    calls: list[ToolCall]
    text: str | None = None
    views: Sequence[View] = ()
    is_repeat: bool = False


@dataclass(frozen=True)
class Abandoned:
    """Only a repeat gets this."""


@dataclass(frozen=True)
class Forwarded:
    """The result went into a voice call."""

    is_repeat: bool = False


Answer: TypeAlias = Replied | Paused | Abandoned | Forwarded


def as_seen_by(caller: Caller, answer: Answer) -> Answer:
    """Another token of the same app may repeat or resume a turn that drew something."""
    if isinstance(answer, Replied | Paused) and Scope.UI_RENDER not in caller.scopes:
        return replace(answer, views=())
    return answer
