from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from ag_ui.core import BaseEvent
from typing_extensions import override

from apivow.runtime import ApiError, Context, Event
from generated import errors
from generated.scopes import Scope
from generated.v1 import models
from generated.v1.api import agui as api
from handlers.core.callers import Caller
from handlers.core.confirmations import Confirmations
from handlers.core.metering import quotas
from handlers.core.sessions import Opened, Sessions
from handlers.core.turns.admission import Turns
from handlers.core.turns.messages import Input
from handlers.core.turns.run import Run
from handlers.core.world.ingestion import World
from handlers.mapping import agui_input
from handlers.mapping.agui_output import Writer
from handlers.mapping.sessions import tools
from handlers.storage.documents import Hello, Resolution


@dataclass
class AguiHandlers(api.AguiApi[Caller]):
    sessions: Sessions
    turns: Turns
    world: World
    confirmations: Confirmations

    @override
    async def run_agent(
        self, request: api.RunAgentRequest, context: Context[Caller]
    ) -> api.RunAgentResult:
        caller, run = context.principal, request.body
        said = agui_input.said(run)
        session = await self._prepare(caller, run)
        session_id = session.id
        resolutions = await self._decide(caller, session_id, run)
        # The first turn is admitted before the stream opens, so that a refusal has its status.
        turn = None
        for result in agui_input.results(run, [call.id for call in session.pending_calls]):
            turn = await self.turns.answer(caller, session_id, result)
        if (turn or run.resume) and not agui_input.is_users_move(run):
            said = None
        if said and not turn:
            turn, said = await self._send(caller, session_id, said), None

        async def events() -> AsyncIterator[BaseEvent]:
            writer = Writer(run)
            for event in writer.opening(session_id, resolutions):
                yield event
            try:
                if turn:
                    async for event in writer.turn(turn):
                        yield event
                if said:
                    async for event in writer.turn(await self._send(caller, session_id, said)):
                        yield event
                yield writer.closing(await self.confirmations.pending(caller, session_id))
            except ApiError as error:
                yield writer.failure(error)

        return (_framed(event) async for event in events())

    async def _prepare(self, caller: Caller, run: models.AguiRun) -> Opened:
        if state := agui_input.world(run):
            caller.require(Scope.WORLDSTATE_WRITE)
        session_id = await self.sessions.named(caller, run.thread_id)
        if state:
            await self.world.ingest(caller, session_id, state)
        with quotas.unreported():  # Resuming is free, and the turn reports its own quota.
            return await self.sessions.open(caller, session_id, Hello(), tools(run.tools or []))

    async def _decide(
        self, caller: Caller, session_id: str, run: models.AguiRun
    ) -> list[Resolution]:
        resolutions = []
        for decision in agui_input.decisions(run):
            # A client has to answer every interrupt, even one that is settled or has expired.
            with suppress(errors.ConfirmResolved, errors.ConfirmNotFound):
                resolutions.append(await self.confirmations.resolve(caller, session_id, decision))
        return resolutions

    async def _send(self, caller: Caller, session_id: str, said: Input) -> Run:
        """AG-UI has no other way to give up tool calls than for the user to go on."""
        try:
            return await self.turns.send(caller, session_id, said)
        except errors.TurnPending:
            await self.sessions.abandon_turn(caller, session_id)
            return await self.turns.send(caller, session_id, said)


def _framed(event: BaseEvent) -> Event[models.AguiEvent]:
    return Event(models.AguiEvent.model_validate(event.model_dump(mode="json", by_alias=True)))
