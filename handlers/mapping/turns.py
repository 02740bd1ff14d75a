from typing import assert_never

from generated.v1 import models
from handlers.core.turns import messages
from handlers.mapping import events, ui
from handlers.storage.documents import Usage


def said(body: models.Input, fallback_id: str | None = None) -> messages.Input:
    return messages.Input(
        body.text, body.id or fallback_id, body.instructions or "", body.images or []
    )


def tool_result(body: models.ToolResult) -> messages.ToolResult:
    return messages.ToolResult(body.call_id, body.ok, body.result)


def answer(outcome: messages.Answer) -> models.Answer:
    match outcome:
        case messages.Replied():
            return models.Replied(
                seq=outcome.event.seq,
                text=outcome.text,
                envelope=events.message(outcome.event),
                usage=_usage(outcome.usage) if outcome.usage else None,
                confirmations=[*map(events.confirmation, outcome.confirmations)] or None,
                views=[*map(ui.view, outcome.views)] or None,
                duplicate=outcome.is_repeat,
            )
        case messages.Paused():
            calls = [*map(events.tool_call, outcome.calls)]
            views = [*map(ui.view, outcome.views)] or None
            return models.Paused(
                calls=calls, text=outcome.text, views=views, duplicate=outcome.is_repeat
            )
        case messages.Abandoned():
            return models.Abandoned(duplicate=True)
        case messages.Forwarded():
            return models.Forwarded(duplicate=outcome.is_repeat)
        case _:
            assert_never(outcome)


def _usage(usage: Usage) -> models.Usage:
    return models.Usage(
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cached_tokens=usage.cached_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        model=usage.model,
    )
