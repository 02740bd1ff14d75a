"""The examples of docs/companion/sessions.md, each in a process of its own."""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.companion.support.deployment import Session, deployed, environment, ok
from tests.companion.support.network import network_to
from tests.companion.support.scripted_model import calls, says
from tests.companion.support.voice_providers import function_call
from tests.support.projects import REPOSITORY
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

PAGE = (REPOSITORY / "docs/companion/sessions.md").read_text("utf-8")
BLOCKING, ASYNC, PLAYING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
NEVER_CLOSED = BLOCKING.replace(
    "with Session(client) as session:",
    "if session := Session(client).open():\n    session.listen()",
)
GAME = """
import json, sys, time

def events():
    show("ready")
    yield from map(json.loads, sys.stdin)

def show(text):
    sys.stdout.write(text + "\\n")
    sys.stdout.flush()

def highlight(target, again):
    show(f"{target}, again" if again else target)
    if not again:
        time.sleep(60)
"""
HP = {"type": "game.player.hp", "retained": True, "ttl": 60_000, "data": {"hp": 80}}
BOSS = {"type": "game.event.boss_spawned", "salience": 0.9, "data": {"boss": "Dragon"}}


@contextmanager
def running(example, folder, network, user):
    (folder / "game.py").write_text(GAME)
    env = environment(url=network.url, token=user.token)
    env |= {"PYTHONPATH": str(REPOSITORY / "generated/sdk/v1/python"), "no_proxy": "127.0.0.1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", example], cwd=folder, env=env, **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def play(game, *events):
    game.stdin.writelines(json.dumps(event) + "\n" for event in events)
    game.stdin.flush()


def shown(game, count):
    return [game.stdout.readline().strip() for _ in range(count)]


def stored(folder):
    return json.loads((folder / "companion.json").read_text())


@pytest.mark.parametrize(
    "example", [BLOCKING, ASYNC, NEVER_CLOSED], ids=["blocking", "async", "never closed"]
)
def test_the_first_examples_print_a_reply(example, tmp_path, network, user):
    with running(example, tmp_path, network, user) as process:
        assert (process.communicate()[0].strip(), process.returncode) == ("Echo: Hello!", 0)


def test_the_game_outlasts_a_kill_in_a_tool_call_and_a_spell_offline(
    tmp_path, network, user, model
):
    model.will(calls(("game_highlight", {"target": "healPotion"})), says("Heal up first!"))
    with running(PLAYING, tmp_path, network, user) as game:
        play(game, HP, BOSS)
        assert shown(game, 2) == ["ready", "healPotion"]
        network.cut()
        play(game, HP | {"data": {"hp": 60}})
        eventually(lambda: stored(tmp_path)["queue"])

    with running(PLAYING, tmp_path, network, user) as game:
        assert shown(game, 1) == ["ready"]
        play(game, HP | {"data": {"hp": 40}})
        eventually(lambda: len(stored(tmp_path)["queue"]) == 2)
        queued = [request["arguments"]["events"][0] for request in stored(tmp_path)["queue"]]
        network.mend()
        assert shown(game, 2) == ["healPotion, again", "Heal up first!"]
        eventually(lambda: stored(tmp_path)["queue"] == [])
        session = Session(user, stored(tmp_path)["session"])
        session.say("How am I doing?")
        assert shown(game, 1) == ["Echo: How am I doing?"]
        assert (game.communicate()[0], game.returncode) == ("", 0)

    assert 'game.player.hp {"hp":80}' in model.requests[0]["messages"][0]["content"]
    assert 'game.player.hp {"hp":40}' in model.system
    assert session.tell(*queued)["duplicates"] == 2
    assert session.types() == ["companion.tool_call", "companion.message", "companion.message"]


def test_the_game_outlasts_a_kill_in_a_voice_calls_tool(
    tmp_path, settings, new_database, model, providers
):
    voiced = settings | providers.settings("realtime") | {"database_url": new_database()}
    with deployed(**voiced) as server, network_to(server) as network:
        user = server.user()
        with running(PLAYING, tmp_path, network, user) as game:
            assert shown(game, 1) == ["ready"]
            session = Session(user, stored(tmp_path)["session"])
            offer = {"callGen": ok(session.post("/call"))["callGen"], "sdp": "v=0\r\ns=offer\r\n"}
            ok(session.post("/call/connect", **offer))
            responses = iter([[function_call("game_highlight", target="healPotion")], []])
            providers.call.on_response = lambda: next(responses)
            play(game, HP, BOSS | {"voiceRelevant": True})
            assert shown(game, 1) == ["healPotion"]

        with running(PLAYING, tmp_path, network, user) as game:
            assert sorted(shown(game, 2)) == ["healPotion, again", "ready"]
            eventually(lambda: providers.call.types().count("response.create") == 2)
        assert providers.call.outputs == {"fc_1": {"ok": True}}
        assert ok(user.post("/session", session=session.id))["pendingToolCalls"] == []
        ok(session.post("/end"))
