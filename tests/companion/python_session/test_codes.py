"""Every code of the `sdk` vocabulary is really raised.

Only TypeScript connects calls, so the `call_` codes are provoked by session_codes.mjs alone.
"""

import threading

import pytest
import yaml

from tests.companion.support.deployment import ok
from tests.companion.support.python_session import code_of, codes
from tests.companion.support.scripted_model import calls, says
from tests.support.projects import REPOSITORY
from tests.support.servers import eventually

pytestmark = pytest.mark.slow
REGISTERED = yaml.safe_load((REPOSITORY / "spec/errors.yaml").read_text("utf-8"))["sdk"]


class Scenarios:
    """Each method provokes the code that it is named for, and returns the code that it got."""

    def __init__(self, connect, network, user, model, slow_reply):
        self.connect, self.network, self.user = connect, network, user
        self.model, self.slow_reply = model, slow_reply

    def reply_timeout(self):
        self.model.will(self.slow_reply)
        session = self.connect()
        code = code_of(session.ask, "Hi", timeout=0.05)
        eventually(lambda: self.model.requests)  # Or it would take the next test's reply.
        return code

    def needs_event_stream(self):
        self.model.will(calls(("game_highlight", {})))
        return code_of(self.connect().ask, "Hi")

    def not_connected(self):
        session = self.connect()
        session.close()
        return code_of(session.say, "Hi")

    def missing_option(self):
        session = self.connect(ok(self.user.post("/keys", signed=True))["token"])
        assert code_of(self.connect, None) == "missing_option"
        return code_of(session.report, [{"type": "game.hp"}])

    def not_representative(self):
        return code_of(self.connect().pair, "proof")

    def aborted(self):
        session = self.connect()
        self.model.will([session.close, *says("Too late")])
        return code_of(session.say, "Hi")

    def queued_offline(self):
        session = self.connect()
        self.network.cut()
        return code_of(session.say, "Hi")

    def request_timeout(self):
        self.model.will(self.slow_reply)
        return code_of(self.connect(client={"timeout": 1}, max_queued=0).say, "Hi")

    def stream_unauthorized(self):
        key = ok(self.user.post("/keys"))
        session = self.connect(key["token"])
        session.listen()
        ok(self.user.delete(f"/keys/{key['key']['id']}"))
        assert eventually(lambda: codes(session)) == ["stream_unauthorized"]
        return code_of(session.listen)


@pytest.mark.parametrize("code", [code for code in REGISTERED if not code.startswith("call_")])
def test_the_code_is_raised(code, connect, network, user, model):
    is_over = threading.Event()
    slow_reply = [lambda: is_over.wait(30), *says("Late")]
    try:
        assert getattr(Scenarios(connect, network, user, model, slow_reply), code)() == code
    finally:
        is_over.set()
