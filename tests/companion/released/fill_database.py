"""Run by the last release, with its own helpers: uses the Companion, and prints what it holds."""

import json
import sys

from tests.support.accounts import OAuthApp, Person
from tests.support.companion import deployed, ok
from tests.support.scripted_model import calls, says, scripted_model
from tests.support.voice_providers import voice_providers


def ask_to_send(session, model, to):
    model.will(calls(("send_message", {"to": to, "text": "Lunch? 🍜"})))
    return session.say()["confirmations"][-1]["id"]


def fill(server, model):
    owner = server.user("social.message")
    key = owner.app(name="Game")
    ok(owner.post("/memory", text="Her dog is called Žofka"))
    chat = owner.session(contextKinds=["game.player"])
    chat.tell({"type": "game.player.hp", "retained": True, "data": {"hp": 80}})
    model.will(says("Good morning"))
    chat.say("Remember the lighthouse")
    call = owner.session(modalities=["text", "call"])
    ok(call.post("/call"))

    platform = server.platform("social.message", persona="A patient librarian")
    recipient, sender = platform.user("recipient"), platform.user("sender").session()
    ok(sender.post("/confirm", id=ask_to_send(sender, model, "recipient"), decision="approve"))

    person, app = Person(server), OAuthApp(server)
    passkey = person.add_passkey()
    tokens = app.tokens(person, "social.message", scope="chat events.subscribe social.message")
    waiting = app.user(tokens).session()
    confirmation = ask_to_send(waiting, model, owner.name)

    reads = [
        *[(owner, "/keys"), (owner, "/memory"), (owner, "/memory?q=dog"), (recipient, "/inbox")],
        *[(session, "/events?wait=0") for session in (chat, call, sender, waiting)],
        (waiting, "/confirm"),
    ]
    accept = {"Accept": "application/json"}
    return {
        "reads": [
            (user.token, user.base + path, ok(user.request("GET", path, accept)))
            for user, path in reads
        ],
        "owner": owner.token,
        "key": key.token,
        "chat": chat.id,
        "secret": platform.secret,
        "refresh": {"client_id": app.id, "refresh_token": tokens["refresh_token"]},
        "person": person.name,
        "passkey": (passkey.id.hex(), passkey.key.private_numbers().private_value),
        "confirmation": confirmation,
    }


with scripted_model() as model, voice_providers() as voice:
    settings = {"database_url": sys.argv[1], "model_url": model.url, "model": "scripted"}
    with deployed(**settings, **voice.settings("realtime")) as server:
        print(json.dumps(fill(server, model)))
