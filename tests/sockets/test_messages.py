import gc
import json
import tracemalloc
from contextlib import ExitStack
from datetime import datetime

import pytest
from websockets.sync.client import connect

from apivow.server.websocket import WebSocketConnection
from tests.support.raw_http import Peer, head
from tests.support.servers import eventually, serving_app
from tests.support.sockets import Json, connected


def test_a_handler_gets_a_typed_message(game, player):
    assert player.ask("echo", {"count": 2**70}) == {"count": 2**70}
    assert game.seen[-1] == game.generated.models.Thing(count=2**70)


def test_it_answers_under_an_alias_with_the_version_and_the_subprotocol(game):
    with connected(game.client, "/latest/live", Json("game.json"), "guest") as peer:
        assert peer.ask("join", {}) == "guest"
        assert peer.ws.subprotocol == "game.json"
        assert peer.ws.response.headers["Api-Version"] == "1.0.0"


def test_unknown_and_retired_types_are_ignored(player):
    player.send("newer", {"any": 1})
    player.send("old")
    assert player.ask("echo", {}) == {}


def test_an_error_names_the_message_at_fault(player):
    sent = player.send("echo", {"child": {"count": "5"}})
    error = player.receive()

    assert (error["type"], error["payload"]["about"]) == ("oops", sent)
    assert error["payload"]["code"] == "invalid_request"
    assert "`payload.child.count`" in error["payload"]["message"]
    assert datetime.fromisoformat(error["at"]).tzinfo


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ("{", "truncated"),
        ("[]", "must be an object"),
        ('{"type": []}', "`type`"),
        ('{"type": "echo", "id": 7, "payload": {}}', "`id`"),
        ('{"type": "echo", "id": "a", "payload": {"size": NaN}}', "malformed"),
        ('{"type": "move", "type": "echo", "id": "a", "payload": {}}', "same key twice"),
        ('{"type": "echo", "type": "newer"}', "same key twice"),
        ('{"type": "echo", "id": "a", "x": %s}' % ("[" * 99 + "]" * 99), "limit of 64 levels"),
        ('{"type": "echo", "x": ' + "[" * 9000, "limit of 64 levels"),
        ("[" * 5000, "limit of 64 levels"),
        (b"{}", "takes text frames"),
        ('{"type": "join", "id": "a", "payload": {}}', "is sent once"),
        ('{"type": "unwritten", "id": "a"}', "not implemented"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_frame_is_refused_and_the_socket_goes_on(player, frame, words):
    player.ws.send(frame)
    assert words in player.receive()["payload"]["message"]
    assert player.ask("echo", {}) == {}


@pytest.mark.parametrize(
    ("move", "message"),
    [
        ("refuse", "Not now."),
        ("miss", "No such thing."),
        *((each, "The server could not answer.") for each in ("crash", "lie")),
    ],
)
def test_a_handlers_failure_is_an_error_message(player, move, message):
    assert player.ask("move", move)["message"] == message
    assert player.ask("echo", {}) == {}


def test_scopes_hold_for_each_message_in_both_directions(game, player):
    player.send("move", "secret")
    assert [player.receive()["type"] for _ in range(2)] == ["secret", "said"]

    game.tokens["guest"] = type(game.tokens["guest"])(subject="guest", scopes={"play"})
    with connected(game.client, "/v1/live", token="guest") as guest:
        guest.ask("join", {})
        assert guest.ask("move", "secret") == "told"
        game.reset()
        assert guest.ask("move", "secret")["code"] == "missing_scope"


def test_deferred_work_holds_nothing_up(game, player):
    sent = player.send("move", "later")
    assert player.ask("echo", {}) == {}
    game.seen.append("go")
    assert player.receive()["payload"]["about"] == sent


def test_what_was_sent_before_leaving_is_handled(game, player):
    player.send("move", "later")
    for count in range(20):
        player.send("echo", {"count": count})
    player.ws.close()
    eventually(lambda: [e.count for e in game.seen if not isinstance(e, str)] == [*range(20)], 10)
    game.seen.append("go")
    eventually(lambda: game.seen[-2:] == ["went", "closed"], 10)


def test_spawned_work_that_fails_closes_the_socket(player):
    player.send("move", "fail")
    [error], code = player.rest()
    assert (error["payload"]["message"], code) == ("Not now.", 4409)


def test_a_handler_can_close(player):
    player.send("move", "leave")
    assert player.rest() == ([], 4000)


def test_a_frame_over_the_limit_closes_the_socket(player):
    assert player.ask("echo", {"data": "x" * 19_000})
    player.ws.send(json.dumps("x" * 20_000))
    assert player.ending() == ("payload_too_large", 1009)


@pytest.mark.parametrize(
    ("move", "settings"),
    [("flood", {"send_seconds": 0.2}), ("burst", {"max_backlog_bytes": 10**5})],
)
def test_a_slow_reader_is_dropped(game, move, settings):
    with (
        serving_app(game.app(**{"send_seconds": 600, **settings})) as client,
        connected(client, "/v1/live", token="player", max_queue=1) as peer,
    ):
        peer.ask("join", {})
        game.seen.clear()
        peer.send("move", move)
        eventually(lambda: "closed" in game.seen, 20)

        assert game.seen.count("sent") < 500
        assert peer.rest()[1] == 1013


def test_a_reader_that_keeps_up_is_sent_far_more_than_the_backlog(player):
    player.send("move", "flood")
    assert all(player.receive()["type"] == "said" for _ in range(1000))


def test_a_message_may_come_in_fragments(game):
    text = json.dumps({"type": "join", "id": "1", "payload": {"ticket": "player"}})
    with connect(f"ws://127.0.0.1:{game.client.base_url.port}/v1/live", proxy=None) as socket:
        socket.send(["", *text, ""])

        assert json.loads(socket.recv(30))["payload"] == "player"


def raw_socket(client):
    upgrade = ["Connection: upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13"]
    peer = Peer(client, head("GET /v1/live", *upgrade, f"Sec-WebSocket-Key: {'A' * 22}=="))
    assert b" 101 " in peer.recv(1000)
    return peer


def frame(first_byte, data):
    return bytes([first_byte, 0xFE]) + len(data).to_bytes(2) + bytes(4) + data


@pytest.mark.parametrize("is_fragmented", [False, True])
def test_the_oldest_unfinished_message_gives_way(game, is_fragmented):
    text = json.dumps({"type": "join", "id": "1", "payload": {"ticket": "player"}}).encode()
    start = text.ljust(10_000)
    fragments = frame(0x01, start) + frame(0x80, b" " * 200)
    sent = fragments if is_fragmented else frame(0x81, start)
    with serving_app(game.app(max_body_bytes_in_flight=25_000)) as client, ExitStack() as stack:
        oldest, *others = peers = [stack.enter_context(raw_socket(client)) for _ in range(3)]
        for peer in peers:
            peer.sendall(sent[:-1])
            client.get("/")  # The server has then read it.

        assert oldest.rest() == b""
        for peer in others:
            peer.sendall(sent[-1:])
            assert b'"player"' in peer.recv(1000)


def test_a_burst_of_small_frames_is_read_to_its_end(game):
    def message(**envelope):
        return frame(0x81, json.dumps({"id": "1", **envelope}).encode().ljust(126))

    pongs, unknown = (b"\x8a\x80" + bytes(4)) * 3000, message(type="new") * 300
    with raw_socket(game.client) as peer:
        peer.sendall(pongs + unknown + pongs + message(type="join", payload={"ticket": "player"}))

        assert b'"player"' in peer.recv(1000)


@pytest.mark.slow
def test_a_flood_of_frames_gives_other_clients_their_turn(game, monkeypatch):
    pongs_by_turn = [0]

    def count(connection, _):
        if not pongs_by_turn[-1]:
            connection.loop.call_soon(pongs_by_turn.append, 0)
        pongs_by_turn[-1] += 1

    monkeypatch.setattr(WebSocketConnection, "handle_pong", count)
    with raw_socket(game.client) as peer:
        peer.sendall((b"\x8a\x80" + bytes(4)) * 30_000 + b"\x89\x80" + bytes(4))
        assert peer.recv(2) == b"\x8a\x00"

    assert sum(pongs_by_turn) == 30_000
    assert max(pongs_by_turn) < 5000


@pytest.mark.slow
def test_a_refused_client_that_puts_off_the_close_holds_no_message(game):
    with serving_app(game.app()) as client, ExitStack() as stack:
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        for _ in range(20):
            peer = stack.enter_context(raw_socket(client))
            peer.sendall(frame(0x81, b"x" * 50_000) * 2)
            peer.recv(1000)
        client.get("/")
        gc.collect()
        held = [trace.size for trace in tracemalloc.take_snapshot().traces]

    assert sum(50_000 <= size < 50_100 for size in held) < 5


@pytest.mark.slow
def test_a_client_that_pings_and_never_reads_is_dropped(game):
    ping = b"\x89\xfd" + bytes(4 + 125)
    with raw_socket(game.client) as peer, pytest.raises(ConnectionError):
        peer.sendall(ping * 300_000)
