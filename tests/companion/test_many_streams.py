import asyncio
import resource
import time

import pytest

from tests.companion.support.deployment import NO_LIMITS, Deployment, environment
from tests.support.projects import REPOSITORY
from tests.support.servers import serving

pytestmark = pytest.mark.stress

STREAMS = 2000
SESSIONS = 20


async def open_stream(port, session, turnstile):
    async with turnstile:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        head = f"GET {session.base}/events?wait=300 HTTP/1.1\r\nHost: test\r\n"
        writer.write(f"{head}Authorization: Bearer {session.token}\r\n\r\n".encode())
        assert b" 200 " in await reader.readline()
    return reader, writer


async def deliver(port, sessions):
    turnstile = asyncio.Semaphore(100)
    opening = (open_stream(port, sessions[n % SESSIONS], turnstile) for n in range(STREAMS))
    started = time.monotonic()
    streams = await asyncio.gather(*opening)
    print(f"{STREAMS} streams opened in {time.monotonic() - started:.1f} s")
    started = time.monotonic()
    await asyncio.gather(*(asyncio.to_thread(each.say, "Everyone") for each in sessions))
    async with asyncio.timeout(120):
        heard = await asyncio.gather(
            *(reader.readuntil(b"Echo: Everyone") for reader, _ in streams)
        )
    print(f"{STREAMS} streams heard in {time.monotonic() - started:.1f} s")
    for _, writer in streams:
        writer.close()
    return heard


def test_one_worker_with_ten_connections_feeds_two_thousand_streams(new_database, settings, model):
    settings = settings | NO_LIMITS | {"database_url": new_database()}
    # The client and the server, which inherits this, each need a descriptor for every stream.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * STREAMS), most))
    with serving(REPOSITORY, env=environment(**settings)) as client:
        user = Deployment(client, **settings).user()
        sessions = [user.session() for _ in range(SESSIONS)]
        heard = asyncio.run(deliver(client.base_url.port, sessions))

        assert sum(b"id: 1\n" in each for each in heard) == STREAMS
        assert sessions[0].say()["seq"] == 2
