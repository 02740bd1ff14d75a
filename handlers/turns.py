from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import TypeVar

from typing_extensions import override

from apivow.runtime import ApiError, Context
from generated.v1 import models
from generated.v1.api import turns as api
from handlers.core.callers import Caller
from handlers.core.turns.admission import Turns
from handlers.core.turns.run import Run
from handlers.mapping import turns as mapping
from handlers.mapping.ui import acted

D = TypeVar("D")
E = TypeVar("E")


@dataclass
class TurnsHandlers(api.TurnsApi[Caller]):
    turns: Turns

    @override
    async def send_input(
        self, request: api.SendInputRequest, context: Context[Caller]
    ) -> api.SendInputResult:
        run = await self.turns.send(
            context.principal, request.session_id, mapping.said(request.body)
        )
        if request.body.stream:
            return _frames(run, api.SendInputDeltaEvent, api.SendInputDoneEvent)
        return mapping.answer(await run.answer())

    @override
    async def send_ui_action(
        self, request: api.SendUiActionRequest, context: Context[Caller]
    ) -> api.SendUiActionResult:
        run = await self.turns.send(context.principal, request.session_id, acted(request.body))
        if request.body.stream:
            return _frames(run, api.SendUiActionDeltaEvent, api.SendUiActionDoneEvent)
        return mapping.answer(await run.answer())

    @override
    async def send_tool_result(
        self, request: api.SendToolResultRequest, context: Context[Caller]
    ) -> models.Answer:
        result = mapping.tool_result(request.body)
        run = await self.turns.answer(context.principal, request.session_id, result)
        return mapping.answer(await run.answer())


async def _frames(
    run: Run, delta: Callable[[models.Delta], D], done: Callable[[models.TurnOutcome], E]
) -> AsyncIterator[D | E]:
    async for text in run.deltas():
        yield delta(models.Delta(text=text))
    try:
        yield done(mapping.answer(await run.answer()))
    except ApiError as error:
        failure = models.Error(
            error=error.message,
            code=error.code,
            field=error.field,
            retry_after_sec=error.retry_after,
        )
        yield done(failure)
