"""/oauth/token and /oauth/revoke, and what their tokens can do."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from handlers.core import clock
from handlers.storage.tables import metadata
from handlers.surfaces.resources import MCP_PATHS
from tests.companion.support.accounts import (
    CALLBACK,
    VERIFIER,
    OAuthApp,
    Person,
    link_code,
    oauth_error,
)
from tests.companion.support.deployment import deployed, ok, refusal

INVALID_GRANT = (400, "invalid_grant")


def test_a_code_gives_tokens_that_are_never_cached(app, person):
    response = app.exchange(app.code(person, scope="chat"))

    assert response.headers["Cache-Control"] == "no-store"
    assert response.json().items() >= {"token_type": "Bearer", "scope": "chat"}.items()
    assert ok(app.user(response.json()).post("/session"))["grantedScopes"] == ["chat"]


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_verifier": VERIFIER[::-1]}, "invalid_grant"),
        ({"code_verifier": VERIFIER[:42]}, "invalid_request"),
        ({"code_verifier": "a" * 129}, "invalid_request"),
        ({"code_verifier": "é" * 43}, "invalid_request"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": f"{CALLBACK}/"}, "invalid_grant"),
        ({"resource": "https://elsewhere.example"}, "invalid_target"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
        ({"grant_type": '"é'}, "unsupported_grant_type"),
    ],
)
def test_a_bad_exchange_is_refused_and_spends_nothing(app, person, changes, error):
    code = app.code(person)

    assert oauth_error(app.exchange(code, **changes)) == (400, error)
    assert app.works(app.exchange(code, redirect_uri=CALLBACK).json())


def test_a_code_is_its_clients_for_five_minutes(server, app, person, travel):
    code = app.code(person)

    assert oauth_error(OAuthApp(server).exchange(code)) == INVALID_GRANT
    travel(5 * clock.MINUTE)
    assert oauth_error(app.exchange(code)) == INVALID_GRANT


def test_only_an_otherwise_valid_replay_revokes_what_the_code_gave(server, app, person):
    code = app.code(person)
    tokens = app.exchange(code).json()

    assert oauth_error(app.exchange(code, code_verifier=VERIFIER[::-1])) == INVALID_GRANT
    assert oauth_error(OAuthApp(server).exchange(code)) == INVALID_GRANT
    assert app.works(tokens)
    assert oauth_error(app.exchange(code)) == INVALID_GRANT
    assert not app.works(tokens)
    assert oauth_error(app.refresh(tokens)) == INVALID_GRANT


def test_refresh_tokens_rotate_and_reuse_ends_the_grant(server, app, person):
    first, unrelated = app.tokens(person), app.tokens(person)
    third = app.refresh(app.refresh(first).json()).json()

    assert oauth_error(OAuthApp(server).refresh(first)) == INVALID_GRANT
    assert oauth_error(OAuthApp(server).refresh(third)) == INVALID_GRANT
    assert app.works(third)
    assert oauth_error(app.refresh(first)) == oauth_error(app.refresh(third)) == INVALID_GRANT
    assert (app.works(third), app.works(unrelated)) == (False, True)


def test_a_refresh_narrows_the_access_token_alone(app, person):
    tokens = app.tokens(person, scope="chat voice")

    assert oauth_error(app.refresh(tokens, scope="chat files")) == (400, "invalid_scope")
    narrow = app.refresh(tokens, scope="voice").json()
    assert ok(app.user(narrow).post("/session"))["grantedScopes"] == ["voice"]
    assert app.refresh(narrow).json()["scope"] == "chat voice"


def test_tokens_expire_but_a_session_outlives_them(server, app, travel):
    tokens = app.tokens(Person(server))
    session = app.user(tokens).session()
    travel(clock.HOUR)

    assert not app.works(tokens)
    tokens = app.refresh(tokens).json()
    ok(app.user(tokens).post("/session", session=session.id))
    travel(90 * clock.DAY)
    assert oauth_error(app.refresh(tokens)) == INVALID_GRANT


@pytest.mark.slow
@pytest.mark.parametrize("secret", ["code", "refresh token", "link"])
def test_workers_that_race_spend_a_secret_once(settings, server, app, person, secret):
    tokens, code, link = app.tokens(person), app.code(person), link_code(server, "member")
    path, form = {
        "code": ("/oauth/token", {"grant_type": "authorization_code", "code": code}),
        "refresh token": ("/oauth/token", {"grant_type": "refresh_token", **tokens}),
        "link": ("/account/sign-in", {"code": link}),
    }[secret]
    form |= {"client_id": app.id, "code_verifier": VERIFIER}
    with deployed(**settings) as other, ThreadPoolExecutor(8) as pool:
        race = list(pool.map(lambda each: each.client.post(path, data=form), [server, other] * 4))
    server.client.cookies.clear()

    expected = [303, *[403] * 7] if secret == "link" else [200, *[400] * 7]
    assert sorted(each.status_code for each in race) == expected


def ping(server, tokens, path):
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    message = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    return server.client.post(path, json=message, headers=headers).status_code


@pytest.mark.parametrize(
    ("paths", "at_mcp", "at_rest"),
    [
        ([], 200, True),
        (["/"], 200, True),
        (["/api/companion/mcp"], 200, False),
        (["/api/v1"], 401, True),
        (["/api/v1", "/mcp"], 200, True),
    ],
)
def test_a_token_is_good_only_at_its_resources(server, app, person, paths, at_mcp, at_rest):
    first = app.tokens(person, resource=[person.origin + path for path in paths])

    for tokens in first, app.refresh(first).json():
        assert {ping(server, tokens, path) for path in MCP_PATHS} == {at_mcp}
        assert app.works(tokens) == at_rest


def test_a_refresh_can_narrow_the_resource_but_not_widen_it(app, person):
    mcp, rest = f"{person.origin}/mcp", f"{person.origin}/api/v1"
    narrow = app.refresh(app.tokens(person), resource=mcp).json()
    bound = app.tokens(person, resource=mcp)

    assert (app.works(narrow), app.works(app.refresh(narrow).json())) == (False, True)
    for resource in rest, person.origin, f"{mcp}#a":
        assert oauth_error(app.refresh(bound, resource=resource)) == (400, "invalid_target")


def test_a_secret_is_needed_in_one_place_and_cannot_be_guessed_at(server, person, travel):
    app = OAuthApp(server, token_endpoint_auth_method=None)
    code, right = app.code(person), (app.id, app.secret)
    wrong = app.exchange(code, auth=(app.id, "wrong"))

    assert oauth_error(wrong) == (401, "invalid_client")
    assert wrong.headers["WWW-Authenticate"].startswith("Basic realm=")
    assert oauth_error(app.exchange(code, client_secret=None)) == (401, "invalid_client")
    assert oauth_error(app.exchange(code, auth=right, client_secret="a"))[1] == "invalid_request"
    assert {app.exchange(code, client_secret="wrong").status_code for _ in range(19)} == {401}
    locked = app.exchange(code, auth=right)
    assert oauth_error(locked) == (429, "temporarily_unavailable")
    travel(int(locked.headers["Retry-After"]) * clock.SECOND)
    assert app.works(app.refresh(app.exchange(code, auth=right).json()).json())


@pytest.mark.parametrize("path", ["/oauth/token", "/oauth/revoke"])
def test_the_frameworks_refusals_take_oauths_form(server, path):
    post, form = server.client.post, {"Content-Type": "application/x-www-form-urlencoded"}
    responses = [
        post(path, content="client_id=a", headers=form),
        post(path, content="grant_type=a&token=a&token=b&code=a&code=b", headers=form),
        post(path, content="grant_type=%ff&token=%ff", headers=form),
        post(f"{path}s"),
        server.client.get(path),
        post(path, data={"token": "a" * 20_000}),
        post(path, json={}),
    ]

    statuses = [400, 400, 400, 404, 405, 413, 415]
    assert list(map(oauth_error, responses)) == [(each, "invalid_request") for each in statuses]


def test_a_failure_takes_oauths_form(app, monkeypatch):
    monkeypatch.setattr("handlers.core.oauth.clients.find", None)

    assert oauth_error(app.exchange("code")) == (500, "server_error")


@pytest.mark.parametrize("hint", [None, "access_token", "refresh_token", "other"])
def test_revoking_finds_a_token_whatever_the_hint(app, person, hint):
    def revoke(token):
        return app.post("/oauth/revoke", token=token, token_type_hint=hint).status_code

    first = app.tokens(person)
    assert (revoke("unknown"), revoke(first["access_token"]), app.works(first)) == (200, 200, False)
    second = app.refresh(first).json()
    assert (revoke(second["refresh_token"]), app.works(second)) == (200, False)
    assert oauth_error(app.refresh(second)) == INVALID_GRANT


def test_a_client_revokes_only_its_own(server, app, person, user):
    tokens = app.tokens(person)

    for token in tokens["access_token"], tokens["refresh_token"]:
        assert oauth_error(OAuthApp(server).post("/oauth/revoke", token=token)) == INVALID_GRANT
    app.post("/oauth/revoke", token=user.token)
    assert app.works(tokens)
    ok(user.post("/session"))


def test_revoking_ends_an_open_stream(app, person):
    tokens = app.tokens(person)
    with app.user(tokens).session().follow(wait=300) as frames:
        app.post("/oauth/revoke", token=tokens["refresh_token"])

        assert [frame["event"] for frame in frames] == ["reconnect"]


def test_an_oauth_token_manages_no_keys(app, person):
    user = app.user(app.tokens(person))

    for response in user.get("/keys"), user.post("/keys"), user.delete("/keys/key_any"):
        assert refusal(response) == (403, "forbidden")


def test_no_secret_is_stored(server, person):
    app = OAuthApp(server, token_endpoint_auth_method="client_secret_post")
    code, link = app.code(person), link_code(server, "member")
    tokens = app.exchange(code).json()
    challenge = person.send("/account/sign-in/challenge").json()["challenge"]

    async def everything(companion):
        async with companion.database.read() as tx:
            tables = [await tx.all(select(table)) for table in metadata.tables.values()]
        return json.dumps([[list(row) for row in rows] for rows in tables], default=repr)

    stored = server.elsewhere(everything)
    secrets = [app.secret, code, link, challenge, person.csrf, *person.http.cookies.values()]
    secrets += [tokens["access_token"], *tokens["refresh_token"].split(".")]
    assert app.id in stored
    assert [each for each in secrets if each in stored] == []
