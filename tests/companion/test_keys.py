import pytest

from generated import errors
from generated.scopes import DEFAULT_SCOPES, SENSITIVE_SCOPES, Scope
from handlers.core import clock
from handlers.storage.tables import agents, tokens
from tests.companion.support.deployment import Platform, User, ok, refusal


def test_a_key_works_until_it_is_revoked(user):
    made = ok(user.post("/keys", name="game"))
    app = User(user.client, made["token"])

    assert made["token"].startswith("pchy_")
    assert made["key"] in ok(user.get("/keys"))["keys"]
    ok(app.post("/session"))
    ok(user.delete(f"/keys/{made['key']['id']}"))
    assert refusal(app.post("/session")) == (401, "invalid_token")
    assert made["key"] not in ok(user.get("/keys"))["keys"]


def test_a_key_expires(user, travel):
    app = user.app(expiresInSec=60)
    ok(app.post("/session"))
    travel(clock.MINUTE)

    assert refusal(app.post("/session")) == (401, "invalid_token")


def test_no_token_or_secret_is_stored(server, user):
    secret = server.platform().secret

    async def dump(companion):
        async with companion.database.read() as tx:
            return repr([await tx.all(table.select()) for table in (tokens, agents)])

    stored = server.elsewhere(dump)
    assert "command line" in stored
    assert user.token[-20:] not in stored
    assert secret[-20:] not in stored


def test_sensitive_scopes_are_granted_only_by_name(server):
    owner = server.user(scopes=Scope)

    assert not SENSITIVE_SCOPES.intersection(ok(owner.post("/keys"))["key"]["scopes"])
    assert ok(owner.post("/keys", scopes=["wallet.spend"]))["key"]["scopes"] == ["wallet.spend"]
    assert ok(owner.post("/keys", scopes=[]))["key"]["scopes"] == []


def test_a_key_is_no_wider_than_its_maker(server):
    owner = server.user(scopes=["chat"])

    assert refusal(owner.post("/keys", scopes=["chat", "voice"])) == (403, "missing_scope")
    assert ok(owner.post("/keys"))["key"]["scopes"] == ["chat"]


def test_only_the_users_own_token_manages_keys(server, user):
    for other in (user.app(), server.platform().user("member")):
        for response in (other.get("/keys"), other.post("/keys"), other.delete("/keys/key_1")):
            assert refusal(response) == (403, "forbidden")


def test_modalities_are_negotiated_and_enforced(user):
    app = user.app(modalities=["voice", "call"])

    assert ok(app.post("/session", modalities=["text", "call"]))["modalities"] == ["call"]
    assert refusal(app.session().post("/input", text="Hi")) == (403, "forbidden")


def test_a_replacement_key_takes_over_an_apps_memory(user):
    first = ok(user.post("/keys"))
    User(user.client, first["token"]).post("/memory", text="Likes tea")

    assert user.app(app=first["key"]["app"]).facts() == ["Likes tea"]


def test_a_platform_token_has_no_scope_beyond_the_defaults_and_its_template(server):
    everything = list(Scope)

    assert set(ok(server.platform().mint("member", scopes=everything))["scopes"]) == DEFAULT_SCOPES
    granted = ok(
        server.platform("chat.instructions").mint("member", scopes=["chat", "wallet.spend"])
    )
    assert granted["scopes"] == ["chat", "chat.instructions"]
    with pytest.raises(errors.Forbidden):
        server.platform("wallet.spend")


def test_a_platforms_user_keeps_their_memory_and_hears_the_persona(server, model):
    platform = server.platform(persona="You are a parrot.")
    platform.user("member").post("/memory", text="Likes tea")
    platform.user("member").session().say()

    assert model.system.startswith("You are a parrot.")
    assert "Likes tea" in model.system
    assert platform.user("recipient").facts() == []
    assert server.platform().user("member").facts() == []


def test_a_platform_token_lasts_an_hour(server, travel):
    member = server.platform().user("member")
    travel(clock.HOUR)

    assert refusal(member.post("/session")) == (401, "invalid_token")


def test_secrets_and_tokens_do_not_stand_in_for_each_other(server, user):
    as_token = User(server.client, server.platform().secret)

    assert refusal(as_token.post("/session")) == (401, "invalid_token")
    assert refusal(Platform(server.client, user.token).mint("member")) == (401, "invalid_token")
