import json
import os
import re
import subprocess
import sys

import pytest

from tests.companion.support.deployment import Session, deployed
from tests.companion.support.scripted_model import calls, says
from tests.companion.support.voice_providers import function_call
from tests.support.projects import REPOSITORY
from tests.support.servers import eventually

pytestmark = pytest.mark.slow

SDK = REPOSITORY / "generated/sdk/v1/python"
PAGE = (REPOSITORY / "docs/companion/example.md").read_text("utf-8")
IN_TEXT, IN_A_CALL = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[:2]


def test_the_documented_game_plays_along_through_the_sdk(server, user, model):
    model.will(
        calls(("game_highlight", {"target": "healPotion"})),
        says("Boss incoming: heal up first!"),
        says("You have 80 hp."),
        says("Fought a dragon"),
    )
    env = os.environ | {
        "COMPANION_URL": str(server.client.base_url),
        "COMPANION_TOKEN": user.token,
        "PYTHONPATH": str(SDK),
        "no_proxy": "127.0.0.1",
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", IN_TEXT], env=env, text=True, timeout=120
    )

    assert printed.splitlines() == [
        "Highlighting healPotion",
        "Boss incoming: heal up first!",
        "You have 80 hp.",
    ]
    system, cue = (message["content"] for message in model.requests[0]["messages"])
    assert 'game.player.hp {"hp":80}' in system
    assert "Dragon" in cue
    assert user.facts() == ["Fought a dragon"]


class Headset:
    """The game's WebRTC code, joined straight to the stand-ins."""

    def __init__(self, providers):
        self.providers = providers

    def offer(self):
        return "v=0\r\ns=offer\r\n"

    def accept(self, answer):
        assert "s=answer" in answer
        call = self.providers.call
        responses = iter([[function_call("game_highlight", target="healPotion")], []])
        call.on_response = lambda: next(responses)
        self.is_finished = lambda: call.types().count("response.create") == 2

    def join_elevenlabs(self, token, prompt):
        assert (token, "Fought a dragon" in prompt) == (self.providers.call.token, True)
        self.is_finished = lambda: self.providers.call.told

    def send(self, frame):
        self.providers.call.take_elevenlabs_client(json.loads(frame))

    def wait_for_hang_up(self):
        eventually(self.is_finished)


@pytest.mark.parametrize(
    ("provider", "event"),
    [("elevenlabs", "control.call_context"), ("realtime", "companion.tool_call")],
)
def test_the_game_goes_on_in_a_call(
    settings, new_database, model, providers, monkeypatch, capsys, provider, event
):
    model.will(calls(("game_highlight", {"target": "healPotion"})))
    model.will(*map(says, ["Heal up first!", "You have 80 hp.", "Fought a dragon"]))
    voiced = settings | providers.settings(provider) | {"database_url": new_database()}
    monkeypatch.syspath_prepend(SDK)
    monkeypatch.setitem(sys.modules, "headset", Headset(providers))
    with deployed(**voiced) as server:
        user, names = server.user(), {}
        monkeypatch.setenv("COMPANION_URL", str(server.client.base_url))
        monkeypatch.setenv("COMPANION_TOKEN", user.token)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        exec(IN_TEXT + IN_A_CALL, names)  # noqa: S102
        names["client"].close()

        assert Session(user, names["hello"].session).types()[3:] == ["control.call_ready", event]
        assert [text.endswith('{"boss":"Dragon"}') for text in providers.call.told] == [True]
        if provider == "realtime":
            assert capsys.readouterr().out.count("Highlighting healPotion") == 2
            assert providers.call.outputs == {"fc_1": {"ok": True}}
            eventually(lambda: providers.call.is_over)
