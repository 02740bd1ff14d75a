"""One worker of the Companion, on each database: many open streams, and world events."""

import asyncio
import json
import os
import re
import resource
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.bench.measuring import Row
from tests.companion.support.deployment import NO_LIMITS, Deployment, environment
from tests.companion.support.scripted_model import scripted_model
from tests.support.projects import REPOSITORY
from tests.support.servers import APIVOW, eventually, free_port, local_client

STREAMS = 2000
TURNS = 300
CLIENTS = 8
SECONDS = 3


def rows(_corpus, scratch):
    # The client and the server, which inherits this, each need a descriptor for every stream.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * STREAMS), most))
    databases = {
        "SQLite": f"sqlite:///{scratch}/companion.db",
        "PostgreSQL": f"postgresql://127.0.0.1:{os.environ['PGPORT']}/postgres",
    }
    with scripted_model() as model:
        for name, url in databases.items():
            settings = {"database_url": url, "model_url": model.url, "model": "scripted"}
            yield from _one_worker(name, settings | NO_LIMITS)


def _one_worker(database, settings):
    port = free_port()
    command = [*APIVOW, "serve", "--port", str(port), "--no-access-log"]
    server = subprocess.Popen(command, cwd=REPOSITORY, env=environment(**settings))
    with server, local_client(port) as client, ThreadPoolExecutor(CLIENTS) as pool:
        try:
            eventually(lambda: client.get("/api/health").is_success)
            user = Deployment(client, **settings).user()
            sessions = list(pool.map(lambda _: user.session(), range(STREAMS)))
            delays = asyncio.run(_delays(port, sessions))
            status = Path(f"/proc/{server.pid}/status").read_text()
            work = f"The Companion on {database}, {STREAMS:,} open streams"
            yield Row(work, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024, "MB", at_most=400)
            yield Row(
                f"{work}: delivery at p99",
                statistics.quantiles(delays, n=100)[-1],
                "ms",
                at_most=100,
            )
            for batch in (1, 100):
                sent = sum(pool.map(_tell, sessions[:CLIENTS], [batch] * CLIENTS))
                work = f"The Companion on {database}, context events in batches of {batch}"
                yield Row(work, sent / SECONDS, "a second")
        finally:
            server.terminate()


async def _delays(port, sessions):
    """From an event's own timestamp, made before its commit, to its arrival on the stream."""
    turnstile = asyncio.Semaphore(CLIENTS)

    async def listen(session):
        async with turnstile:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            head = f"GET {session.base}/events?wait=300 HTTP/1.1\r\nHost: bench\r\n"
            writer.write(f"{head}Authorization: Bearer {session.token}\r\n\r\n".encode())
            assert b" 200 " in await reader.readline()
        return reader, writer

    async def hear(reader):
        await reader.readuntil(b"data: ")
        envelope = json.loads(await reader.readline())
        return time.time() * 1000 - envelope["ts"]

    streams = await asyncio.gather(*map(listen, sessions))
    delays = []
    for session, (reader, _) in zip(sessions[:TURNS], streams, strict=False):
        delays.append((await asyncio.gather(hear(reader), asyncio.to_thread(session.say)))[0])
    for _, writer in streams:
        writer.close()
    return delays


def _tell(session, batch):
    """How many events were accepted in the time. Each has an id, so each is checked for replay."""
    sent, end = 0, time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        ids = range(sent, sent + batch)
        events = [{"type": "game.step", "id": f"{batch}-{n}", "salience": 0.1} for n in ids]
        sent += session.tell(*events)["accepted"]
    return sent
