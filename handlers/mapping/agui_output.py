"""Turns, as AG-UI events."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile

from ag_ui import core as ag

from apivow.runtime import ApiError
from generated.v1 import models
from handlers.core import clock
from handlers.core.ids import new_id
from handlers.core.turns.messages import Answer, Paused, Replied
from handlers.core.turns.run import Run
from handlers.mapping import events, ui
from handlers.storage.documents import Confirmation, Resolution, ToolCall, Usage, View

_APPROVAL = {"type": "object", "properties": {"approved": {"type": "boolean"}}}


@dataclass
class Writer:
    run: models.AguiRun
    _answer: Answer | None = None
    _usage: list[ag.TokenUsage] = field(default_factory=list)

    def opening(self, session_id: str, resolutions: list[Resolution]) -> Iterator[ag.BaseEvent]:
        yield ag.RunStartedEvent(
            thread_id=self.run.thread_id,
            run_id=self.run.run_id,
            protocol_version=ag.PROTOCOL_VERSION,
        )
        yield ag.CustomEvent(name="companion.session", value={"session": session_id})
        for resolution in resolutions:
            yield ag.CustomEvent(
                name="companion.confirm_result",
                value=events.resolution(resolution).model_dump(mode="json"),
            )
            yield from _message(new_id("msg"), resolution.outcome)

    async def turn(self, turn: Run) -> AsyncIterator[ag.BaseEvent]:
        message_id, is_streamed = new_id("msg"), False
        async for text in turn.deltas():
            if not is_streamed:
                yield ag.TextMessageStartEvent(message_id=message_id, role="assistant")
            is_streamed = True
            yield ag.TextMessageContentEvent(message_id=message_id, delta=text)
        if is_streamed:
            yield ag.TextMessageEndEvent(message_id=message_id)
        self._answer = answer = await turn.answer()
        if isinstance(answer, Replied) and answer.usage:
            self._usage.append(_usage(answer.usage))
        if isinstance(answer, Replied | Paused):
            for view in answer.views:
                yield _view(view)
        if not is_streamed or isinstance(answer, Paused):
            for event in self._unseen(answer, message_id):
                yield event

    def closing(self, waiting: list[Confirmation]) -> ag.BaseEvent:
        """A run has one outcome, so confirmations wait until the app's tools are answered."""
        outcome: ag.RunFinishedOutcome = ag.RunFinishedSuccessOutcome()
        if isinstance(self._answer, Paused):
            ids = [call.id for call in self._answer.calls]
            outcome = ag.RunFinishedSuccessOutcome(pending_tool_call_ids=ids)
        elif waiting:
            outcome = ag.RunFinishedInterruptOutcome(interrupts=[*map(_interrupt, waiting)])
        return ag.RunFinishedEvent(
            thread_id=self.run.thread_id,
            run_id=self.run.run_id,
            outcome=outcome,
            usage=self._usage or None,
        )

    def failure(self, error: ApiError) -> ag.BaseEvent:
        return ag.RunErrorEvent(message=error.message, code=error.code)

    def _unseen(self, answer: Answer, message_id: str) -> Iterator[ag.BaseEvent]:
        """A repeat's answer may be in the client's history already."""
        history = self.run.messages
        if isinstance(answer, Replied) and answer.text:
            since = takewhile(lambda message: message.role != "user", reversed(history))
            replies = (str(message.content) for message in since if message.role == "assistant")
            if not any(reply.endswith(answer.text) for reply in replies):
                yield from _message(message_id, answer.text)
        elif isinstance(answer, Paused):
            seen = {call.id for message in history for call in message.tool_calls or ()}
            for call in answer.calls:
                if call.id not in seen:
                    yield from _tool_call(message_id, call)


def _message(message_id: str, text: str) -> Iterator[ag.BaseEvent]:
    yield ag.TextMessageStartEvent(message_id=message_id, role="assistant")
    yield ag.TextMessageContentEvent(message_id=message_id, delta=text)
    yield ag.TextMessageEndEvent(message_id=message_id)


def _tool_call(message_id: str, call: ToolCall) -> Iterator[ag.BaseEvent]:
    yield ag.ToolCallStartEvent(
        tool_call_id=call.id, tool_call_name=call.name, parent_message_id=message_id
    )
    yield ag.ToolCallArgsEvent(tool_call_id=call.id, delta=call.args)
    yield ag.ToolCallEndEvent(tool_call_id=call.id)


def _view(view: View) -> ag.BaseEvent:
    """A client keeps one snapshot for each id, so a view that is sent again is not doubled."""
    content = ui.view(view).model_dump(mode="json")
    return ag.ActivitySnapshotEvent(message_id=view.id, activity_type=view.type, content=content)


def _interrupt(confirmation: Confirmation) -> ag.Interrupt:
    expiry = datetime.fromtimestamp(confirmation.expires_at / clock.SECOND, UTC)
    return ag.Interrupt(
        id=confirmation.id,
        reason="confirmation",
        message=confirmation.summary,
        response_schema=_APPROVAL,
        expires_at=expiry.isoformat(timespec="milliseconds"),
        metadata=events.confirmation(confirmation).model_dump(mode="json"),
    )


def _usage(usage: Usage) -> ag.TokenUsage:
    return ag.TokenUsage(
        model=usage.model,
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        total_tokens=usage.prompt_tokens + usage.completion_tokens,
        cached_input_tokens=usage.cached_tokens,
        reasoning_tokens=usage.reasoning_tokens,
    )
