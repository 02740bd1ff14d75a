"""A Companion server, and its users, for tests."""

import asyncio
import json
import os
import uuid
from contextlib import contextmanager

from generated.scopes import DEFAULT_SCOPES
from handlers.app import serve
from handlers.companion import Companion
from handlers.config import Config
from handlers.core.access.tokens import create_owner
from tests.support.servers import serving_app

NO_LIMITS = {name: 10**9 for name in Config.model_fields if "_per_" in name}


def environment(**settings):
    """For a process of its own, whatever Companion settings this one has."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("COMPANION_")}
    return inherited | {f"COMPANION_{name.upper()}": str(value) for name, value in settings.items()}


class Deployment:
    def __init__(self, client, **settings):
        self.client = client
        self.settings = settings

    def elsewhere(self, work):
        """Runs `work(companion)` as another worker on the same database would."""

        async def run():
            companion = Companion(Config(**self.settings))
            try:
                return await work(companion)
            finally:
                await companion.lifecycle.process_shutdown()

        return asyncio.run(run())

    def user(self, *extra_scopes, name=None, scopes=DEFAULT_SCOPES):
        name = name or f"user-{uuid.uuid4().hex[:8]}"
        token = self.elsewhere(lambda c: create_owner(c.database, name, {*scopes, *extra_scopes}))
        return User(self.client, token, name)

    def platform(self, *scopes, persona="", name=None):
        name = name or uuid.uuid4().hex
        self.elsewhere(lambda c: c.templates.save(name, persona, scopes))
        return Platform(self.client, self.elsewhere(lambda c: c.templates.replace_secret(name)))


@contextmanager
def deployed(**settings):
    with serving_app(serve(Companion(Config(**settings)))) as client:
        yield Deployment(client, **settings)


class Platform:
    def __init__(self, client, secret):
        self.client, self.secret = client, secret

    def mint(self, user, **body):
        return self._post("/v1/sessions", user=user, **body)

    def revoke(self, user):
        return self._post("/v1/sessions/revoke", user=user)

    def _post(self, path, **body):
        return self.client.post(path, json=body, headers={"Authorization": f"Bearer {self.secret}"})

    def user(self, name, **body):
        return User(self.client, ok(self.mint(name, **body))["token"], name)


class User:
    """Paths are under /api/v1/companion."""

    def __init__(self, client, token, name=None, base="/api/v1/companion"):
        self.client, self.token, self.name, self.base = client, token, name, base

    def request(self, method, path, headers=None, stream=False, **options):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        send = self.client.stream if stream else self.client.request
        return send(method, self.base + path, headers=headers, **options)

    def get(self, path, **params):
        return self.request("GET", path, params=params)

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def delete(self, path):
        return self.request("DELETE", path)

    def app(self, **key):
        """The same user, through a key of its own."""
        return User(self.client, ok(self.post("/keys", **key))["token"], self.name)

    def session(self, **hello):
        return Session(self, ok(self.post("/session", **hello))["session"])

    def facts(self, **params):
        return [fact["text"] for fact in ok(self.get("/memory", **params))["facts"]]


class Session(User):
    """Paths are under the session's own."""

    def __init__(self, user, session_id):
        super().__init__(user.client, user.token, user.name, f"{user.base}/session/{session_id}")
        self.id = session_id

    def say(self, text="Hello", **body):
        return ok(self.post("/input", text=text, **body))

    def tell(self, *events):
        return ok(self.post("/context", events=events))

    def poll(self, wait=0, headers=None, **params):
        headers = {"Accept": "application/json", **(headers or {})}
        return self.request("GET", "/events", headers, params={"wait": wait, **params})

    def events(self, **params):
        return ok(self.poll(**params))["events"]

    def types(self):
        return [event["type"] for event in self.events()]

    @contextmanager
    def follow(self, headers=None, **params):
        with self.request("GET", "/events", headers, stream=True, params=params) as response:
            yield _frames(response)

    @contextmanager
    def streaming(self, text="Hello", **body):
        body = {"text": text, "stream": True, **body}
        with self.request("POST", "/input", stream=True, json=body) as response:
            yield _frames(response)


def _frames(response):
    assert response.status_code == 200, response.read()
    frame = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        if name:
            frame[name] = json.loads(value) if name == "data" else value
        elif not line and frame:
            yield frame
            frame = {}


def ok(response):
    assert response.status_code == 200, response.text
    assert response.json()["ok"] is True
    return response.json()


def refusal(response):
    assert response.json()["ok"] is False
    return response.status_code, response.json().get("code")
