"""The documented game, across a killed process and a spell offline."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager

import pytest

from tests.companion.support.network import network_to
from tests.companion.support.scripted_model import calls, says
from tests.companion.support.voice_providers import function_call
from tests.support.projects import REPOSITORY
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

PAGE = (REPOSITORY / "docs/companion/sessions-typescript.md").read_text("utf-8")
EXAMPLE = re.findall(r"```js\n(.*?)```", PAGE, re.DOTALL)[0]


class Game(subprocess.Popen):
    def do(self, *event):
        print(json.dumps(event), file=self.stdin, flush=True)

    def shown(self):
        return self.stdout.readline().rstrip()


@contextmanager
def playing(script, folder, url, token):
    env = os.environ | {"COMPANION_URL": url, "COMPANION_TOKEN": token}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with Game(["node", script], cwd=folder, env=env, **pipes) as game:
        watchdog = threading.Timer(90, game.kill)
        watchdog.start()
        try:
            yield game
        finally:
            watchdog.cancel()
            game.kill()


@pytest.fixture
def script(package):
    script = package / "typescript_session/example.mjs"
    script.write_text(EXAMPLE, "utf-8")
    return script


def test_the_game_outlasts_a_kill_and_an_outage(script, voiced, model, providers, tmp_path):
    server = voiced["elevenlabs"]
    token, queue = server.user().token, tmp_path / "companion/companion%3Aqueue.json"
    model.will(calls(("game_highlight", {"target": "healPotion"})), says("Heal up first!"))

    def queued():
        return [request["type"] for request in json.loads(queue.read_text("utf-8"))]

    with network_to(server) as network:
        with playing(script, tmp_path, network.url, token) as game:
            game.do("boss", "Dragon")
            assert game.shown() == "Highlighting healPotion"

        with playing(script, tmp_path, network.url, token) as game:
            assert game.shown() == "Highlighting healPotion again"
            network.cut()
            game.do("hurt", 80)
            game.do("highlighted")
            eventually(lambda: queued() == ["context.event", "tool.result"])

        with playing(script, tmp_path, network.url, token) as game:
            game.do("hurt", 60)
            eventually(lambda: len(queued()) == 3)
            network.mend()
            assert game.shown() == "Heal up first!"
            assert '{"hp":80}' in model.system
            eventually(lambda: queue.read_text("utf-8") == "")

            game.do("call")
            assert game.shown() == "Calling elevenlabs-convai"
            game.do("boss", "Hydra")
            assert re.fullmatch("The voice hears .*Hydra.*", game.shown())
            game.do("quit")
            assert game.communicate(timeout=60)[0] == "Hung up\n"
            assert game.returncode == 0

    assert [request["messages"][-1]["role"] for request in model.requests[:2]] == ["user", "tool"]


def test_the_game_outlasts_a_kill_in_a_voice_calls_tool(script, voiced, providers, tmp_path):
    server = voiced["realtime"]
    access = str(server.client.base_url), server.user().token
    with playing(script, tmp_path, *access) as game:
        game.do("call")
        assert game.shown() == "Calling openai-realtime"
        responses = iter([[function_call("game_highlight", target="healPotion")], []])
        providers.call.on_response = lambda: next(responses)
        game.do("boss", "Dragon")
        assert game.shown() == "Highlighting healPotion"

    with playing(script, tmp_path, *access) as game:
        assert game.shown() == "Highlighting healPotion again"
        game.do("highlighted")
        eventually(lambda: providers.call.types().count("response.create") == 2)
    assert providers.call.outputs == {"fc_1": {"ok": True}}
