from typing import Any, assert_never

from generated.v1 import models
from handlers.mapping import ui
from handlers.storage import documents


def envelope(event: documents.Event) -> models.OutboundMessage:
    head = _head(event)
    match payload := event.payload:
        case documents.Said():
            return message(event)
        case documents.ToolCall():
            return models.CompanionToolCallMessage(**head, payload=tool_call(payload))
        case documents.Confirmation():
            return models.CompanionConfirmRequestMessage(**head, payload=confirmation(payload))
        case documents.Resolution():
            return models.CompanionConfirmResultMessage(**head, payload=resolution(payload))
        case documents.View():
            return models.CompanionUiMessage(**head, payload=ui.view(payload))
        case documents.Activity():
            activity = models.DataActivity(
                capability=payload.capability,
                outcome=payload.outcome,
                duration_ms=payload.duration_ms,
            )
            return models.DataActivityMessage(**head, payload=activity)
        case documents.CallReady():
            return models.ControlCallReadyMessage(**head, payload=_call_ready(payload))
        case documents.CallContext():
            context = models.CallContext(
                call_gen=payload.call_gen, text=payload.text, frames=payload.frames
            )
            return models.ControlCallContextMessage(**head, payload=context)
        case documents.Failure():
            error = models.ControlErrorPayload(
                code=payload.code, message=payload.message, reply_to=payload.reply_to
            )
            return models.ControlErrorMessage(**head, payload=error)
        case _:
            assert_never(payload)


def message(event: documents.Event) -> models.CompanionMessageMessage:
    said = event.payload
    assert isinstance(said, documents.Said)
    payload = models.CompanionMessagePayload(
        text=said.text, reply_to=said.reply_to, trigger=said.trigger, refused=said.refused
    )
    return models.CompanionMessageMessage(**_head(event), payload=payload)


def tool_call(call: documents.ToolCall) -> models.ToolCall:
    return models.ToolCall(id=call.id, name=call.name, args=call.args)


def confirmation(waiting: documents.Confirmation) -> models.Confirmation:
    return models.Confirmation(
        id=waiting.id,
        session=waiting.session,
        action=waiting.action,
        summary=waiting.summary,
        args=waiting.args,
        expires_at=waiting.expires_at,
    )


def resolution(settled: documents.Resolution) -> models.Resolution:
    return models.Resolution(id=settled.id, status=settled.status, outcome=settled.outcome)


def _call_ready(ready: documents.CallReady) -> models.CallReady:
    return models.CallReady(
        provider=ready.provider,
        call_gen=ready.call_gen,
        expires_at=ready.expires_at,
        agent_id=ready.agent_id,
        model=ready.model,
    )


def _head(event: documents.Event) -> dict[str, Any]:
    return {"id": event.id, "session": event.session, "seq": event.seq, "ts": event.ts}
