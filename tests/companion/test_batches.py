"""Context requests that come together share a commit, and nothing else."""

import asyncio

import pytest

from generated import errors
from handlers.config import Config
from handlers.core import session_rows
from handlers.core.world.world_state import WorldEvent
from handlers.storage import database
from handlers.storage.batches import Batches
from tests.companion.support.deployment import Deployment, ok


def value(kind, **more):
    return WorldEvent(type=kind, retained=True, **more)


def together(server, *requests, **settings):
    """Each request is a session and its events. Returns their replays, or their errors' types."""

    async def work(companion):
        tokens = (companion.tokens.authenticate(session.token) for session, *_ in requests)
        sent = (
            companion.world.ingest(caller, session.id, events)
            for caller, (session, *events) in zip(
                await asyncio.gather(*tokens), requests, strict=True
            )
        )
        outcomes = await asyncio.gather(*sent, return_exceptions=True)
        return [type(got) if isinstance(got, Exception) else got for got in outcomes]

    return Deployment(server.client, **server.settings | settings).elsewhere(work)


def kinds(session, model):
    session.say()
    return sorted(line[2:] for line in model.system.splitlines() if line.startswith("- "))


def test_many_requests_cost_the_statements_of_one(server, user, model, monkeypatch):
    sessions, executed = [user.session() for _ in range(3)], []
    execute = database.Transaction._execute

    def counting(tx, statement, values):
        executed.append(tx)
        return execute(tx, statement, values)

    monkeypatch.setattr(database.Transaction, "_execute", counting)
    requests = [(session, value(kind, id=kind)) for kind in "aba" for session in sessions]

    assert together(server, *requests) == [0] * 6 + [1] * 3
    assert executed.count(executed[-1]) == 4
    assert [kinds(session, model) for session in sessions] == [["a", "b"]] * 3


def test_an_event_reads_none_of_its_sessions_tools(server, user, monkeypatch):
    tools = [{"name": "look", "parameters": {"description": "x" * 100_000}}]
    session, read = user.session(tools=tools), []
    execute = database.Transaction._execute

    async def recording(tx, statement, values):
        result = await execute(tx, statement, values)
        read.extend(result.rows)
        return result

    monkeypatch.setattr(database.Transaction, "_execute", recording)
    session.tell({"type": "hp"})

    assert 0 < len(repr(read)) < 10_000


def test_a_refusal_leaves_no_trace_and_spares_its_neighbours(server, session, model):
    other, stranger = server.user().session(), server.user().session()
    stranger.id = session.id
    outcomes = together(
        server,
        (session, value("a"), value("b")),
        (stranger, value("intruder")),
        (session, value("c", id="c"), value("d")),
        (other, value("e"), value("f"), value("g")),
        (session, value("h")),
        world_events_per_minute=3,
    )

    assert outcomes == [0, errors.SessionNotFound, errors.RateLimited, 0, 0]
    assert (kinds(session, model), kinds(other, model)) == (["a", "b", "h"], ["e", "f", "g"])
    late = [(session, value("c", id="c")), (session, value("i"))]
    assert together(server, *late, world_events_per_minute=4) == [0, errors.RateLimited]


def test_a_request_that_breaks_its_batch_fails_alone(server, session, model):
    broken = value("broken", id="2", data=object())
    requests = [(session, value("a", id="1")), (session, value("b"), broken), (session, value("c"))]

    assert together(server, *requests, world_events_per_minute=4) == [0, TypeError, 0]
    assert kinds(session, model) == ["a", "c"]
    assert together(server, (session, value("d", id="2")), world_events_per_minute=3) == [0]


def test_a_locked_session_holds_up_no_other(request, server, user, model):
    if not request.config.getoption("postgres"):
        pytest.skip("SQLite has one lock for all sessions.")
    locked, free = user.session(), user.session()

    async def work(companion):
        caller = await companion.tokens.authenticate(user.token)
        async with companion.database.write() as tx:
            await session_rows.lock_any(tx, locked.id)
            waiting = asyncio.create_task(companion.world.ingest(caller, locked.id, [value("a")]))
            await companion.world.ingest(caller, free.id, [value("b")])
            assert not waiting.done()
        await waiting

    server.elsewhere(work)
    assert (kinds(locked, model), kinds(free, model)) == (["a"], ["b"])


def test_a_revocation_by_another_worker_holds_at_once(server, user):
    key = ok(user.post("/keys"))

    async def work(companion):
        before = await companion.tokens.authenticate(key["token"])
        ok(user.delete(f"/keys/{key['key']['id']}"))
        tokens = map(companion.tokens.authenticate, [key["token"], user.token])
        return [bool(caller) for caller in (before, *await asyncio.gather(*tokens))]

    assert server.elsewhere(work) == [True, False, True]


def test_an_outage_is_not_retried_and_a_caller_that_leaves_fails_no_other():
    batches = []

    async def work(items):
        batches.append(items)
        if "down" in items:
            raise errors.Unavailable
        leaving.cancel()
        return items

    async def submit_all():
        nonlocal leaving
        submit = Batches(database.Database(Config(), errors.Unavailable), work).submit
        leaving = asyncio.create_task(submit("leaves"))
        assert await asyncio.create_task(submit("stays")) == "stays"
        return await asyncio.gather(submit("down"), submit("too"), return_exceptions=True)

    leaving = None
    assert [*map(type, asyncio.run(submit_all()))] == [errors.Unavailable] * 2
    assert batches == [["leaves", "stays"], ["down", "too"]]
