"""CPU of one worker for a call through the model gateway, beside a proxy that checks nothing."""

import os
import subprocess
import sys
from functools import cache

import httpx2

from tests.bench.companion import Worker
from tests.bench.measuring import Row
from tests.companion.support.deployment import NO_LIMITS, Deployment, environment
from tests.companion.support.upstreams import EVENTS, JSON, Answer, upstreams
from tests.support.projects import REPOSITORY
from tests.support.servers import eventually, free_port, local_client

PATH = "/openai/v1/chat/completions"
CHUNK = b'data: {"id":"chatcmpl-1","choices":[{"index":0,"delta":{"content":"word "}}]}\n\n'
# The work, its request, its answer, and how many times it is done.
WORKS = [
    ("a small call", b'{"model": "m"}', Answer(b'{"choices": []}'), 400),
    ("a request of 5 MB", b'{"image": "%b"}' % (b"A" * 5_000_000), Answer(b"{}"), 30),
    ("a stream of 10,000 chunks", b"{}", Answer([CHUNK] * 10_000, headers=EVENTS), 4),
]


def rows(_corpus, scratch):
    with upstreams() as upstream:
        database = {"database_url": f"sqlite:///{scratch}/companion.db"}
        env = environment(**database, **upstream.settings, **NO_LIMITS)
        ours = ["apivow", "serve", "--no-access-log"]
        bare = ["uvicorn", f"{__name__}:bare_proxy", "--log-level=warning", "--lifespan=off"]
        costs = [_costs(command, env, upstream, database) for command in (ours, bare)]
    for (work, *_), own, other in zip(WORKS, *costs, strict=True):
        yield Row(f"The gateway, CPU for {work}", own, "ms", "a bare proxy", other)


def _costs(command, env, upstream, database):
    port, costs = free_port(), []
    command = [sys.executable, "-m", *command, "--port", str(port)]
    with subprocess.Popen(command, cwd=REPOSITORY, env=env) as server, local_client(port) as client:
        try:
            eventually(lambda: client.get("/openai/v1/models"))
            token = Deployment(client, **database).user("gateway").token
            headers = JSON | {"Authorization": f"Bearer {token}"}
            worker = Worker(server.pid, port, token, database["database_url"])
            for _, body, answer, times in WORKS:
                upstream.reset()
                upstream.will(*[answer] * (times + 1))
                client.post(PATH, content=body, headers=headers)
                before = worker.cpu_seconds()[server.pid]
                for _ in range(times):
                    client.post(PATH, content=body, headers=headers).raise_for_status()
                costs.append((worker.cpu_seconds()[server.pid] - before) / times * 1000)
        finally:
            server.terminate()
    return costs


@cache
def _bare_client():
    return httpx2.AsyncClient(base_url=os.environ["COMPANION_GATEWAY_OPENAI_URL"])


async def bare_proxy(scope, receive, send):
    events = [await receive()]
    while events[-1].get("more_body"):
        events.append(await receive())
    body, path = b"".join(event["body"] for event in events), scope["path"].split("/v1")[1]
    async with _bare_client().stream(scope["method"], path, content=body) as response:
        await send({"type": "http.response.start", "status": response.status_code})
        async for chunk in response.aiter_raw():
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})
