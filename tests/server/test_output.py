import asyncio
import socket
import threading
from unittest.mock import Mock, call

from apivow.server.output import Output
from tests.support.raw_http import Peer, head
from tests.support.servers import serving_app


def test_small_writes_are_joined_and_keep_their_order():
    transport, large = Mock(is_closing=lambda: False), bytes(100_000)

    async def write():
        output = Output(transport, asyncio.get_running_loop())
        output.write(b"a")
        output.write(b"b")
        await asyncio.sleep(0)
        assert transport.mock_calls == [call.write(b"ab")]
        for data in (b"c", large, b"d"):
            output.write(data)
        output.close()

    asyncio.run(write())

    assert transport.mock_calls[1:] == [*map(call.write, (b"c", large, b"d")), call.close()]


def test_no_piece_of_a_stream_waits_for_code_that_blocks():
    was_read, waits = threading.Event(), []

    async def app(_scope, _receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"first", "more_body": True})
        waits.append(was_read.wait(10))
        await send({"type": "http.response.body"})

    with serving_app(app, lifespan="off") as client, client.stream("GET", "/") as response:
        for _ in response.iter_bytes():
            was_read.set()

    assert waits == [True]


def test_a_client_that_has_stopped_sending_still_gets_an_answer_that_is_ready():

    async def app(_scope, _receive, send):
        peer.shutdown(socket.SHUT_WR)
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    with serving_app(app, lifespan="off") as client, Peer(client) as peer:
        peer.sendall(head())
        assert peer.answer() == (204, b"")
