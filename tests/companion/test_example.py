import os
import re
import subprocess
import sys

from tests.support.projects import REPOSITORY
from tests.support.scripted_model import calls, says


def test_the_documented_game_plays_along_through_the_sdk(server, user, model):
    page = (REPOSITORY / "docs/companion.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    model.will(
        calls(("game_highlight", {"target": "healPotion"})),
        says("Boss incoming: heal up first!"),
        says("You have 80 hp."),
        says("Fought a dragon"),
    )
    env = os.environ | {
        "COMPANION_URL": str(server.client.base_url),
        "COMPANION_TOKEN": user.token,
        "PYTHONPATH": str(REPOSITORY / "generated/sdk/v1/python"),
        "no_proxy": "127.0.0.1",
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", example], env=env, text=True, timeout=120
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
