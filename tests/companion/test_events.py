import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from handlers.core import clock, events, session_rows
from handlers.core.retention import prune
from handlers.core.turns.messages import Input
from handlers.storage.documents import Said
from tests.companion.support.deployment import User, ok, refusal


def append(server, session, count=1):
    """As another worker."""

    async def work(companion):
        async with companion.database.write() as tx:
            locked = await session_rows.lock_any(tx, session.id)
            for _ in range(count):
                await events.append(tx, locked, Said(text="Hi"))

    server.elsewhere(work)


def test_a_stream_resumes_after_its_cursor_and_closes_with_the_next(server, session):
    append(server, session, 3)
    with session.follow(cursor=1, wait=0) as frames:
        second, third, last = frames

    assert [(each["id"], each["data"]["seq"]) for each in (second, third)] == [("2", 2), ("3", 3)]
    assert last == {"event": "reconnect", "data": {"cursor": 3}}


def test_the_header_overrides_the_query(server, session):
    append(server, session, 3)

    assert [each["seq"] for each in session.events(cursor=0, headers={"Last-Event-ID": "2"})] == [3]


def test_a_cursor_beyond_the_log_is_refused(session):
    stamp = session.say()["envelope"]["ts"]

    for cursor in (2, stamp, 10**30):
        assert refusal(session.get("/events", cursor=cursor)) == (400, "invalid_request")


def test_events_are_pushed_from_this_worker_and_from_another(server, session):
    append(server, session)
    with session.follow(wait=300) as frames:
        assert next(frames)["id"] == "1"
        session.say()
        assert next(frames)["id"] == "2"
        append(server, session)
        assert next(frames)["id"] == "3"


def test_a_long_poll_waits_for_an_event(server, session):
    assert ok(session.poll(wait=0.05)) == {"ok": True, "events": [], "cursor": 0}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(session.poll, wait=300)
        session.say()

        assert ok(waiting.result())["cursor"] == 1


def test_a_long_log_is_paged_without_a_gap(server, session):
    append(server, session, events.PAGE_SIZE + 1)
    with session.follow(wait=0) as frames:
        *messages, _ = frames

    assert [int(each["id"]) for each in messages] == list(range(1, events.PAGE_SIZE + 2))
    assert ok(session.poll())["cursor"] == events.PAGE_SIZE


def test_revoking_a_token_ends_its_stream(user):
    made = ok(user.post("/keys"))
    session = User(user.client, made["token"]).session()
    session.say()
    with session.follow(wait=300) as frames:
        next(frames)
        user.delete(f"/keys/{made['key']['id']}")

        assert list(frames) == [
            {"event": "reconnect", "data": {"cursor": 1, "code": "invalid_token"}}
        ]


@pytest.mark.slow
def test_a_stream_ends_when_its_token_expires(user, travel):
    app = user.app(expiresInSec=3600)
    session = app.session()
    travel(3598 * clock.SECOND)
    with session.follow(wait=300) as frames:
        assert [each["data"]["code"] for each in frames] == ["invalid_token"]


def test_waiting_listeners_hold_no_connection(server, session):
    """There are five times as many as the pool has connections."""

    async def work(companion):
        caller = await companion.tokens.authenticate(session.token)
        polls = [
            asyncio.create_task(companion.events.poll(caller, session.id, 0, 300))
            for _ in range(50)
        ]
        await (await companion.turns.send(caller, session.id, Input(text="Hi"))).answer()
        return [page.events[-1].seq for page in await asyncio.gather(*polls)]

    assert server.elsewhere(work) == [1] * 50


def test_old_events_are_pruned_and_never_skipped_in_silence(server, session, travel):
    append(server, session, 2)
    travel(6 * clock.DAY)
    append(server, session)
    travel(2 * clock.DAY)
    server.elsewhere(lambda companion: prune(companion.database))

    assert [each["seq"] for each in session.events()] == [3]
    assert len(session.events(cursor=2)) == 1
    assert refusal(session.poll(cursor=1)) == (400, "invalid_request")


def test_an_idle_session_is_pruned_but_memory_is_not(server, user, session, travel):
    session.say()
    session.tell({"type": "game.hp", "id": "1"})
    user.post("/memory", text="Likes tea")
    travel(31 * clock.DAY)
    server.elsewhere(lambda companion: prune(companion.database))

    assert refusal(session.poll()) == (404, "session_not_found")
    assert user.facts() == ["Likes tea"]
