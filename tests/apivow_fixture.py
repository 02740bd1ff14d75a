"""The Companion as the drift tests and `apivow fuzz` call it."""

import os
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from apivow.testing import Fixture
from handlers.app import serve
from handlers.companion import Companion
from handlers.config import Config
from handlers.core import clock, users
from handlers.core.access.tokens import mint
from handlers.core.callers import MODALITIES
from handlers.storage.tables import sessions
from tests.companion.support.deployment import NO_LIMITS
from tests.companion.support.real_values import ORIGIN, USER, VIEW, RealValues
from tests.companion.support.scripted_model import calls, says, scripted_model
from tests.companion.support.upstreams import upstreams
from tests.companion.support.voice_providers import voice_providers

# The spec's example, so that boundary cases reach a session that exists.
EXAMPLE_SESSION = "sess_18f66d2ce5f8491b69e21083519a78295317"


def _reply(request):
    """Calls one of the app's tools if it has any, so that some turns pause, and draws."""
    names = [tool["function"]["name"] for tool in request.get("tools", [])]
    others = [name for name in names if name != "render_ui"]
    if names and request["messages"][-1]["role"] == "user":
        drawing = [("render_ui", VIEW)] if others != names else []
        return calls(*[(name, {"to": USER, "text": "Hello"}) for name in others[:1]], *drawing)
    return says("Hello")


@contextmanager
def fixture():
    with (
        TemporaryDirectory() as folder,
        scripted_model() as model,
        voice_providers() as voice,
        upstreams() as upstream,
    ):
        model.otherwise = _reply
        # Never COMPANION_DATABASE_URL, which may name data that matters.
        url = os.environ.get("FUZZ_DATABASE_URL", f"sqlite:///{folder}/companion.db")
        settings = voice.settings("realtime", "speech") | upstream.settings | NO_LIMITS
        settings["public_url"] = ORIGIN
        config = Config(database_url=url, model_url=model.url, model="scripted", **settings)
        companion = Companion(config)

        async def credential(scheme, scopes):
            if scheme == "secretKey":
                await companion.templates.save("tests", "", [])
                return await companion.templates.replace_secret("tests")
            if scheme in ("browser", "secureBrowser"):
                values.cookie = await values.sign_in(is_secure=scheme == "secureBrowser")
                return values.cookie
            async with companion.database.write() as tx:
                owner = {"user_id": await users.ensure(tx, USER), "app": "tests"}
                session = {"id": EXAMPLE_SESSION, "hello": {}, "active_at": clock.now(), **owner}
                await tx.run(tx.insert(sessions).values(session).on_conflict_do_nothing())
                made = await mint(tx, kind="owner", scopes=scopes, modalities=MODALITIES, **owner)
            return made.token

        app = serve(companion)
        values = RealValues(companion, app, credential)
        yield Fixture(app, credential, values=values)
