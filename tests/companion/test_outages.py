"""A database that is down, slow or cut off gives a registered error, and the service recovers."""

import os
import socket
import socketserver
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import pytest
from sqlalchemy import make_url

from handlers.core.turns import records
from tests.companion.support.deployment import User, deployed, ok, refusal
from tests.companion.support.scripted_model import chunk
from tests.support.servers import eventually

pytestmark = pytest.mark.slow


class Cable(socketserver.ThreadingTCPServer):
    """Stands between the service and the tests' own PostgreSQL."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self._sockets, self._is_cut, self._flowing = [], False, threading.Event()
        self._flowing.set()

    def finish_request(self, near, _address):
        if not self._is_cut:
            with socket.create_connection(("127.0.0.1", os.environ["PGPORT"])) as far:
                self._sockets += [near, far]
                threading.Thread(target=self._pump, args=(far, near), daemon=True).start()
                self._pump(near, far)

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def cut(self):
        self._is_cut = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        try:
            yield
        finally:
            self._is_cut = False

    @contextmanager
    def stalled(self):
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
def troubled(request, new_database, settings):
    """A server, and the outage that the test asks for."""
    url, kind = make_url(new_database()), request.param
    if (kind == "locked") != (url.drivername == "sqlite"):
        pytest.skip(f"This database cannot be {kind}.")
    with Cable() as cable:
        threading.Thread(target=cable.serve_forever, args=[0.02], daemon=True).start()
        outages = {
            "locked": lambda: locked(url.database),
            "cut": cable.cut,
            "stalled": cable.stalled,
        }
        address = url if kind == "locked" else url.set(port=cable.server_address[1])
        with deployed(**settings | {"database_url": str(address), "database_timeout": 2}) as server:
            server.settings["database_url"] = str(url)
            yield server, outages[kind]
        cable.shutdown()


@pytest.mark.parametrize("troubled", ["locked", "cut", "stalled"], indirect=True)
def test_a_turn_that_cannot_be_stored_fails_and_can_be_retried(troubled, model, travel):
    server, outage = troubled
    session, gate = server.user().session(), threading.Event()
    model.will([chunk(content="Lost"), gate.wait, chunk("stop")])
    with session.streaming(id="one") as frames:
        next(frames)
        with outage():
            gate.set()
            assert refusal(session.post("/context", events=[])) == (503, "unavailable")
            assert next(frames)["data"]["code"] == "unavailable"
            ok(server.client.get("/api/ping"))

    eventually(lambda: server.client.get("/api/health").is_success)
    travel(records.LEASE)
    assert session.say(id="one")["text"] == "Echo: Hello"
    assert session.types() == ["control.error", "companion.message"]


@pytest.mark.parametrize("troubled", ["cut", "stalled"], indirect=True)
def test_a_stream_says_why_it_closed_and_delivery_recovers(troubled, model):
    server, outage = troubled
    session = server.user().session()
    session.say()
    with session.follow(wait=300) as frames:
        next(frames)
        with outage():
            assert list(frames) == [
                {"event": "reconnect", "data": {"cursor": 1, "code": "unavailable"}}
            ]
            assert refusal(server.client.get("/api/health")) == (503, "unavailable")

    eventually(lambda: server.client.get("/api/health").is_success)
    with deployed(**server.settings) as other, session.follow(wait=300) as frames:
        next(frames)
        User(other.client, session.token, base=session.base).post("/input", text="Hi")
        assert next(frames)["id"] == "2"
