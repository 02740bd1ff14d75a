"""Each SDK follows a session over the socket, and over SSE when the socket fails it."""

import asyncio
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from apivow.runtime import ApiError
from apivow.runtime.sockets.endpoint import SocketEndpoint
from generated import errors
from handlers.mapping.events import envelope
from handlers.socket import SocketHandlers
from tests.support.drivers import python_package
from tests.support.projects import REPOSITORY, Generated
from tests.support.typescript import compile_typescript

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def package():
    return python_package(Generated(REPOSITORY / "generated"), "companion_client")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk") / "typescript"
    shutil.copytree(REPOSITORY / "generated/sdk/v1/typescript", folder)
    compile_typescript(folder)
    return folder / "dist/index.js"


@pytest.fixture(params=["sync", "async", "typescript"])
def follow(request, server, package, monkeypatch):
    """The number and transport of the first `count` events, or the status of the refusal."""
    url = str(server.client.base_url)

    def in_python(session, count, params):
        seen, options = [], {"stream": True, "websocket": True, **params}

        def is_last(stream, event):
            seen.append([event.data.seq, stream.transport])
            return len(seen) == count

        async def in_async():
            async with (
                package.AsyncClient(url, token=session.token) as client,
                await client.events.list(session.id, **options) as stream,
            ):
                while not is_last(stream, await anext(stream)):
                    pass

        if request.param == "async":
            asyncio.run(in_async())
            return seen
        with (
            package.Client(url, token=session.token) as client,
            client.events.list(session.id, **options) as stream,
        ):
            any(is_last(stream, event) for event in stream)
        return seen

    def follow(session, count, has_sockets=True, **params):
        if request.param == "typescript":
            flag = f"--{'' if has_sockets else 'no-'}experimental-websocket"
            job = {"url": url, "token": session.token, "id": session.id, "count": count}
            script = Path(__file__).with_name("follow.mjs")
            command = ["node", flag, script, request.getfixturevalue("compiled")]
            sent = json.dumps(job | {"params": params}).encode()
            return json.loads(subprocess.check_output(command, input=sent, timeout=60))
        if not has_sockets:
            monkeypatch.setitem(sys.modules, "wsproto", None)
        try:
            return in_python(session, count, params)
        except package.ApiError as error:
            return error.status

    return follow


@pytest.fixture
def talk(session):
    for _ in range(4):
        session.say()
    return session


@pytest.mark.parametrize("start", ["cursor", "last_event_id"])
def test_events_come_over_the_socket_from_the_cursor(follow, talk, start):
    speaker = threading.Timer(0.5, talk.say, ["x" * 30_000])
    speaker.start()
    assert follow(talk, 3, **{start: 2}) == [[seq, "websocket"] for seq in (3, 4, 5)]
    speaker.join()


def test_a_socket_that_ends_loses_and_repeats_nothing(follow, talk, monkeypatch):
    async def cut_short(self, cursor):
        page = await self.events.poll(self.socket.principal, self._session, cursor, 0)
        await self.socket.send(envelope(page.events[0]))
        raise errors.Unavailable

    monkeypatch.setattr(SocketHandlers, "_follow", cut_short)
    assert follow(talk, 3, cursor=1) == [[2, "websocket"], [3, "sse"], [4, "sse"]]


def test_a_server_without_the_socket_is_followed_over_sse(follow, talk, monkeypatch):
    async def refuse(*_):
        raise ApiError(status=403)

    monkeypatch.setattr(SocketEndpoint, "on_websocket", refuse)
    assert follow(talk, 2, cursor=2) == [[3, "sse"], [4, "sse"]]


@pytest.mark.parametrize("reason", [{"has_sockets": False}, {"wait": 30}])
def test_a_call_that_cannot_use_the_socket_uses_sse(follow, talk, reason):
    assert follow(talk, 1, **reason) == [[1, "sse"]]


def test_a_refusal_is_raised_as_over_sse(follow, user, session):
    assert follow(user.app(scopes=["chat"]).session(), 1) == 403
    assert follow(session, 1, cursor=9) == 400
