"""The agent loop: ask the model, act on its tool calls, and ask again."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from math import inf

from apivow.runtime import ApiError
from generated import errors
from generated.scopes import Scope
from handlers.core import activity, clock, confirmations, exposure, session_rows
from handlers.core.access import tokens
from handlers.core.actions import Action
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.metering.limits import Limits
from handlers.core.model import Completion, Model, TooLong
from handlers.core.session_rows import Session
from handlers.core.tasks import Tasks, every
from handlers.core.turns import records
from handlers.core.turns.messages import Answer, Paused, as_seen_by
from handlers.core.turns.prompt import Prompt
from handlers.core.turns.records import Turn
from handlers.core.turns.run import Run
from handlers.core.turns.toolbox import NO_SUCH_TOOL, Toolbox
from handlers.core.ui import views
from handlers.core.ui.trees import Renderer
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import Tool, ToolCall, Usage

log = logging.getLogger(__name__)

_MOST_HOPS = 25
_RENEW_SECONDS = records.LEASE / clock.SECOND / 4


@dataclass
class Agent:
    database: Database
    model: Model
    limits: Limits
    tasks: Tasks
    actions: list[Action]
    renderer: Renderer

    def start(self, caller: Caller, session: Session, turn: Turn) -> Run:
        run, caller = Run(), exposure.of(caller, session).caller
        self.tasks.spawn(self._run(caller, session, turn, run))
        return run

    async def _run(self, caller: Caller, session: Session, turn: Turn, run: Run) -> None:
        renewing = asyncio.create_task(every(_RENEW_SECONDS, lambda: self._renew(turn)))
        guarding = asyncio.create_task(self._guard(caller, run))
        try:
            run.end(as_seen_by(caller, await self._loop(caller, session, turn, run)))
        except (errors.Unavailable, errors.InvalidRequest) as error:
            await self._fail(turn, run, error)
        except asyncio.CancelledError:
            await self._fail(turn, run, errors.Unavailable(records.INTERRUPTED))
            raise
        except Exception:
            log.exception("A turn failed.")
            await self._fail(turn, run, ApiError("The turn failed."))
        finally:
            renewing.cancel()
            guarding.cancel()

    async def _guard(self, caller: Caller, run: Run) -> None:
        """Cuts off a reader whose token is revoked. The turn goes on, as when a client leaves."""
        with self.database.notices.subscribe(caller.client) as notices:
            while True:
                try:
                    async with self.database.read() as tx:
                        if await tokens.is_revoked(tx, caller.client):
                            return run.end(errors.InvalidToken())
                except errors.Unavailable:
                    await notices.wait(_RENEW_SECONDS)
                else:
                    await notices.wait(inf)

    async def _loop(self, caller: Caller, session: Session, turn: Turn, run: Run) -> Answer:
        allowed = [action for action in self.actions if action.scope in caller.scopes]
        drawing = [self.renderer] if Scope.UI_RENDER in caller.scopes else []
        progress = turn.progress
        async with (
            activity.logged(self.database, caller, session.id) as searches,
            self.database.read() as tx,
        ):
            toolbox = Toolbox(await session.tools(tx), [*drawing, *allowed])
            prompt = await Prompt.gather(tx, caller, session, progress, searches)
        while sum(step["role"] == "assistant" for step in progress.steps) < _MOST_HOPS:
            completion = await self._complete(prompt, toolbox, run)
            progress.usage = _sum(progress.usage, completion.usage)
            async with self._holding(turn) as (tx, locked):
                if not completion.calls:
                    return await records.finish(
                        tx, locked, turn, completion.text, completion.is_refusal
                    )
                if paused := await _act(tx, caller, locked, turn, completion, toolbox):
                    return paused
        raise errors.Unavailable(f"The model called tools {_MOST_HOPS} times without answering.")

    async def _complete(self, prompt: Prompt, toolbox: Toolbox, run: Run) -> Completion:
        """A history too long for the model would otherwise fail every later turn."""
        while True:
            try:
                return await self.model.complete(prompt.messages, toolbox.offered, run.say)
            except TooLong:
                if not prompt.shorten():
                    raise

    async def _fail(self, turn: Turn, run: Run, error: ApiError) -> None:
        """If the database is down too, the lease lapses and the turn is failed later."""
        try:
            with suppress(errors.Unavailable):
                async with self._holding(turn) as (tx, session):
                    # As stored: the one in hand may hold steps that were rolled back.
                    stored = await records.get(tx, session, turn.id)
                    await records.fail(tx, session, stored, error.message)
                    # A user can ask for a reply that fails after its text has been streamed.
                    if not run.has_text:
                        await records.refund_if_unanswered(tx, session, stored, self.limits)
        finally:
            run.end(error)

    @asynccontextmanager
    async def _holding(self, turn: Turn) -> AsyncIterator[tuple[Transaction, Session]]:
        async with self.database.write() as tx:
            session = await session_rows.lock_any(tx, turn.session_id)
            if not await records.renew(tx, turn):
                raise errors.Unavailable(records.INTERRUPTED)
            yield tx, session

    async def _renew(self, turn: Turn) -> None:
        async with self.database.write() as tx:
            await records.renew(tx, turn)


async def _act(
    tx: Transaction,
    caller: Caller,
    session: Session,
    turn: Turn,
    completion: Completion,
    toolbox: Toolbox,
) -> Paused | None:
    """Answers the calls that the server can, and pauses for those that are the app's."""
    steps, relayed = turn.progress.steps, []
    steps.append(completion.message())
    for call in completion.calls:
        match toolbox.by_alias.get(call.name):
            case Tool(name=name):
                # Our own id, since a provider's need not be unique.
                relayed.append((len(steps), ToolCall(id=new_id("tc"), name=name, args=call.args)))
                result = ""
            case Action() as action:
                result = await confirmations.request(tx, caller, session, action, call.args)
            case Renderer() as renderer:
                result = await views.draw(tx, session, turn, renderer, call.args)
            case _:
                result = NO_SUCH_TOOL
        steps.append({"role": "tool", "tool_call_id": call.id, "content": result})
    if not relayed:
        await turn.save(tx, "running")
        return None
    await records.pause(tx, session, turn, relayed)
    calls = [call for _, call in relayed]
    return Paused(calls=calls, text=completion.text or None, views=turn.progress.views)


def _sum(earlier: Usage | None, later: Usage | None) -> Usage | None:
    if not (earlier and later):
        return earlier or later
    reasoning = [
        usage.reasoning_tokens for usage in (earlier, later) if usage.reasoning_tokens is not None
    ]
    return Usage(
        prompt_tokens=earlier.prompt_tokens + later.prompt_tokens,
        completion_tokens=earlier.completion_tokens + later.completion_tokens,
        cached_tokens=earlier.cached_tokens + later.cached_tokens,
        reasoning_tokens=sum(reasoning) if reasoning else None,
        model=later.model or earlier.model,
    )
