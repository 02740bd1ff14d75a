import asyncio
import logging

import httpx2
import pytest
from websockets.exceptions import InvalidStatus

from apivow.runtime import Event, Principal, hook
from tests.support.servers import eventually, serving_app
from tests.support.sockets import connected

ELSEWHERE = "https://elsewhere.example"
COOKIE = {"Cookie": "sid=player"}


def test_a_browser_presents_its_token_in_the_opening_message(game):
    with connected(game.client, "/v1/live", headers={"Cookie": "sid=stale"}) as peer:
        assert peer.ask("join", {"ticket": "player"}) == "player"


def test_a_socket_has_an_access_line_as_it_opens(game, caplog):
    with caplog.at_level(logging.INFO, "apivow.access"), connected(game.client, "/v1/live") as peer:
        peer.ask("join", {"ticket": "player"})
        line = "method=WEBSOCKET status=101 major=v1 alias=/v1 operation=socket client=player "
        eventually(lambda: line in caplog.text, 5)


def test_no_log_has_the_url_of_a_socket_that_is_opened_or_refused(game, caplog):
    with caplog.at_level(logging.INFO):
        with connected(game.client, "/v1/live?key=hunter2", token="player") as peer:
            peer.ask("join", {})
        with pytest.raises(InvalidStatus), connected(game.client, "/v1/hunter2"):
            pass

    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("query", "token", "message", "ending"),
    [
        ("", None, ("join", {}), ("missing_token", 4401)),
        ("", None, ("join", {"ticket": "wrong"}), ("invalid_token", 4401)),
        ("", None, ("echo", {"ticket": "player"}), ("missing_token", 4401)),
        ("?key=player&ticket=player", None, ("join", {}), ("missing_token", 4401)),
        ("", "wrong", None, ("invalid_token", 4401)),
        ("", "player", ("echo", {}), ("invalid_request", 4400)),
        ("", "player", ("join", {"ticket": 5}), ("invalid_request", 4400)),
    ],
)
def test_a_bad_opening_closes_the_socket(game, query, token, message, ending):
    with connected(game.client, f"/v1/live{query}", token=token) as peer:
        if message:
            peer.send(*message)
        assert peer.ending() == ending
    assert all(each == "closed" for each in game.seen)


@pytest.mark.slow
def test_a_silent_client_is_not_waited_for(game):
    with (
        serving_app(game.app(opening_seconds=0.2)) as client,
        connected(client, "/v1/live") as peer,
    ):
        peer.send("unknown")
        assert peer.ending() == ("invalid_request", 4408)


@pytest.mark.parametrize(
    ("settings", "headers", "is_taken"),
    [
        ({}, {}, False),
        ({"cors_origins": ["*"]}, {}, True),
        ({"cors_origins": ["*"], "cors_credentials": True}, COOKIE, False),
        ({"cors_origins": [ELSEWHERE]}, COOKIE, False),
        ({"cors_origins": [ELSEWHERE], "cors_credentials": True}, COOKIE, True),
        ({"public_origin": ELSEWHERE}, COOKIE, True),
    ],
)
def test_another_origin_is_held_to_the_cors_settings(game, settings, headers, is_taken):
    with serving_app(game.app(**settings)) as client:
        opening = connected(client, "/v1/live", headers=headers, origin=ELSEWHERE)
        if is_taken:
            with opening as peer:
                assert peer.ask("join", {"ticket": "player"}) == "player"
        else:
            with pytest.raises(InvalidStatus, match="403"), opening:
                pass


def test_a_page_of_its_own_origin_may_use_a_cookie(game):
    origin = f"http://127.0.0.1:{game.client.base_url.port}"
    with connected(game.client, "/v1/live", headers=COOKIE, origin=origin) as peer:
        assert peer.ask("join", {}) == "player"


def test_a_revoked_token_has_no_further_message_handled(game, player):
    del game.tokens["player"]
    player.send("echo", {})
    assert player.ending() == ("invalid_token", 4401)
    assert all(each == "closed" for each in game.seen)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("becomes", "ending"),
    [
        (None, ("invalid_token", 4401)),
        (Principal(subject="other", scopes={"play", "secrets"}), ("invalid_token", 4401)),
        (Principal(subject="player"), ("missing_scope", 4403)),
    ],
)
def test_idle_sockets_and_streams_end_with_their_token(game, becomes, ending, caplog):
    async def ticks():
        yield Event("first")
        await asyncio.sleep(60)

    app = game.app(lambda request, context: ticks(), reauthenticate_seconds=0.05)
    with (
        caplog.at_level(logging.INFO, "apivow"),
        serving_app(app) as client,
        connected(client, "/v1/live", token="player") as peer,
        client.stream("GET", "/v1/ticks", headers={"Authorization": "Bearer player"}) as stream,
    ):
        lines = stream.iter_lines()
        assert "data: first" in lines
        assert peer.ask("join", {}) == "player"
        game.tokens["player"] = becomes

        assert peer.ending() == ending
        with pytest.raises(httpx2.RemoteProtocolError):
            list(lines)

    assert f"Request {stream.headers['X-Request-Id']}: its stream was cut." in caplog.text
    assert "Traceback" not in caplog.text


def test_a_hook_skips_the_socket_only_when_told_to(game):
    app, guard = game.app(), hook(lambda call: call.require("secrets"))
    with pytest.raises(ValueError, match="do not run for this app's socket"):
        app.add_hook(guard)
    app.add_hook(guard, skip_sockets=True)

    assert app.req_options.hooks == [guard]


def test_the_socket_is_found_under_a_root_path(game):
    with (
        serving_app(game.app(), root_path="/arcade") as client,
        connected(client, "/v1/live") as peer,
    ):
        assert peer.ask("join", {"ticket": "player"}) == "player"
