"""Starts voice calls. The audio flows between the client and the provider."""

from contextlib import suppress

from generated import errors
from generated.errors import StreamCode
from generated.scopes import Scope
from handlers.config import Config
from handlers.core import activity, events, session_rows
from handlers.core.callers import Caller
from handlers.core.http_clients import LazyClient
from handlers.core.metering.billing import one_turn
from handlers.core.metering.limits import Limits
from handlers.core.session_rows import Session
from handlers.core.tasks import Tasks
from handlers.core.turns.prompt import Prompt
from handlers.core.turns.records import Progress
from handlers.core.turns.toolbox import Toolbox
from handlers.core.voice import call_records
from handlers.core.voice.call_provider import CallProvider, Credential
from handlers.core.voice.call_records import CallRecord
from handlers.core.voice.call_supervisor import CallSupervisor
from handlers.core.voice.elevenlabs import ElevenLabs
from handlers.core.voice.endpoints import blaming
from handlers.core.voice.realtime import Realtime
from handlers.storage.database import Database, Transaction
from handlers.storage.documents import CallReady, Failure


class Calls:
    def __init__(
        self, config: Config, database: Database, limits: Limits, client: LazyClient
    ) -> None:
        self._database = database
        self._limits = limits
        self._realtime = Realtime(config, client)
        in_order: list[CallProvider] = [ElevenLabs(config, client), self._realtime]
        self._providers = {provider.name: provider for provider in in_order}
        self._supervisors = Tasks()

    async def start(self, caller: Caller, session_id: str) -> tuple[CallReady, Credential]:
        """Opens the call, and announces it with `control.call_ready`."""
        caller.require_modalities("call")
        async with self._database.read() as tx:
            session = await session_rows.find(tx, caller, session_id)
        providers = self._configured()
        async with one_turn(self._database, self._limits, caller):
            async with (
                activity.logged(self._database, caller, session_id) as searches,
                self._database.read() as tx,
            ):
                instructions = await _instructions(tx, caller, session, searches)
            provider, credential = await self._mint(session_id, providers, instructions)
        async with self._database.write() as tx:
            session = await session_rows.lock(tx, caller, session_id)
            record = await call_records.create(
                tx, session, provider.name, caller.client, credential.line
            )
            ready = CallReady(
                provider=provider.name,
                call_gen=record.gen,
                expires_at=record.ends_at,
                **credential.public,
            )
            await events.append(tx, session, ready)
        self._supervise(record)
        return ready, credential

    async def connect(self, caller: Caller, session_id: str, gen: int, offer: str) -> str:
        """Takes the client's SDP offer to the provider, and returns its answer."""
        caller.require_modalities("call")
        async with (
            activity.logged(self._database, caller, session_id) as searches,
            self._database.write() as tx,
        ):
            session = await session_rows.lock(tx, caller, session_id)
            await self._unconnected(tx, session, gen)
            await self._limits.call_connections.spend(tx, caller.subject)
            instructions = await _instructions(tx, caller, session, searches)
            tools = await session.tools(tx)
        can_answer = {Scope.CHAT, Scope.EVENTS_SUBSCRIBE} <= caller.scopes
        toolbox = Toolbox(tools if can_answer else (), ())
        with blaming("sdp"):
            sdp, line = await self._realtime.connect(offer, instructions, toolbox)
        try:
            async with self._database.write() as tx:
                session = await session_rows.lock(tx, caller, session_id)
                record = await self._unconnected(tx, session, gen)
                await record.change(tx, line=line, token_id=caller.client)
        except (errors.InvalidRequest, errors.Unavailable):
            with suppress(errors.Unavailable):
                await self._realtime.hang_up(line)
            raise
        return sdp

    async def recover(self) -> None:
        """Supervises the calls whose worker has gone."""
        async with self._database.read() as tx:
            if not await call_records.any_orphaned(tx):
                return
        async with self._database.write() as tx:
            adopted = await call_records.adopt(tx)
        for record in adopted:
            self._supervise(record)

    async def stop(self) -> None:
        """The calls go on, and another worker adopts them."""
        await self._supervisors.stop()

    def unset(self) -> str:
        """The settings that each provider lacks, or nothing if one has them all."""
        lacking = [provider.unset() for provider in self._providers.values()]
        return ", or ".join(lacking) if all(lacking) else ""

    def _configured(self) -> list[CallProvider]:
        if unset := self.unset():
            raise errors.Unavailable(f"No call provider is configured: set {unset}.")
        return [provider for provider in self._providers.values() if not provider.unset()]

    async def _mint(
        self, session_id: str, providers: list[CallProvider], instructions: str
    ) -> tuple[CallProvider, Credential]:
        causes = ["No credential was issued for the call."]
        for provider in providers:
            try:
                return provider, await provider.mint(instructions)
            except errors.Unavailable as error:
                causes.append(error.message)
        message = " ".join(causes)
        failure = Failure(code=StreamCode.CALL_MINT_FAILED, message=message)
        async with self._database.write() as tx:
            session = await session_rows.lock_any(tx, session_id)
            await events.append(tx, session, failure)
        raise errors.Unavailable(message)

    async def _unconnected(self, tx: Transaction, session: Session, gen: int) -> CallRecord:
        record = await call_records.live(tx, session)
        if record and (record.gen, record.provider, record.line) == (gen, Realtime.name, None):
            return record
        message = "No OpenAI Realtime call with this callGen waits to be connected."
        raise errors.InvalidRequest(message, field="callGen")

    def _supervise(self, record: CallRecord) -> None:
        supervisor = CallSupervisor(self._database, self._providers[record.provider], record)
        self._supervisors.spawn(supervisor.supervise())


async def _instructions(
    tx: Transaction, caller: Caller, session: Session, searches: activity.Searches
) -> str:
    return (await Prompt.gather(tx, caller, session, Progress(text=""), searches)).system
