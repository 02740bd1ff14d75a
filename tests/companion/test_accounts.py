"""Signing in, the account page, passkeys and step-up."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from handlers.core import clock
from tests.companion.support.accounts import (
    PRESENT,
    OAuthApp,
    Passkey,
    Person,
    link_code,
    origin_of,
)
from tests.companion.support.deployment import User, ok, refusal
from tests.companion.support.scripted_model import ask_to_send

FAILED, REQUIRED = (401, "step_up_failed"), (401, "step_up_required")


@pytest.fixture
def friend(server):
    return server.user("social.message")


@pytest.fixture
def session(server, person):
    app = OAuthApp(server, client_name="Lunch Club")
    return app.user(app.tokens(person, "social.message", scope="chat social.message")).session()


@pytest.fixture
def ask(session, model, friend):
    return lambda text="Lunch?": ask_to_send(session, model, friend.name, text)


def received(friend):
    return [each["text"] for each in ok(friend.get("/inbox"))["messages"]]


def test_a_link_survives_a_preview_and_works_once(server, person, travel):
    code, late = link_code(server, "member"), link_code(server, "member")
    link = f"{origin_of(server)}/account/sign-in?code={code}"

    assert "<bdi>member</bdi>" in person.http.get(link).text
    assert person.submit("/account/sign-in", code=f" {link}\n").status_code == 303
    assert "<bdi>member</bdi>" in person.http.get("/account").text
    assert person.submit("/account/sign-in", code=code).status_code == 403
    travel(15 * clock.MINUTE)
    assert person.submit("/account/sign-in", code=late).status_code == 403


@pytest.mark.parametrize("target", ["https://app.example", "//app.example", "/account\r\nA: b"])
def test_signing_in_leads_only_to_our_own_pages(server, person, target):
    response = person.submit("/account/sign-in", code=link_code(server, "member"), next=target)

    assert response.headers["Location"] == "/account"


def test_a_sign_in_ends_on_the_server(server, person, travel):
    cookie = {"Cookie": f"companion_sign_in={person.http.cookies['companion_sign_in']}"}
    other = Person(server)
    person.submit("/account/sign-out")

    assert person.http.get("/account", headers=cookie).status_code == 401
    travel(14 * clock.DAY)
    assert other.http.get("/account").status_code == 401


def test_on_loopback_the_pages_are_at_localhost(server):
    response = server.client.get("/account/sign-in?code=a")

    assert response.headers["Location"] == f"{origin_of(server)}/account/sign-in?code=a"


def test_a_signed_in_user_makes_and_revokes_keys(server, person):
    page = person.submit("/account/keys", name="Script", scope=["chat", "memory.read:core"])
    key = User(server.client, re.search("pchy_[\\w-]+", page.text)[0])
    revoke = re.search("/account/keys/\\w+/revoke", person.http.get("/account").text)[0]

    assert ok(key.post("/session"))["grantedScopes"] == ["chat", "memory.read:core"]
    assert refusal(key.get("/keys")) == (403, "forbidden")
    assert Person(server).submit(revoke).status_code == 303
    ok(key.post("/session"))
    assert person.submit(revoke).status_code == 303
    assert refusal(key.post("/session")) == (401, "invalid_token")


def test_disconnecting_an_app_ends_that_users_grants(server, person):
    app = OAuthApp(server)
    own, others = app.tokens(person), app.tokens(Person(server))
    person.submit(f"/account/apps/{app.id}/disconnect")

    assert (app.works(own), app.refresh(own).status_code, app.works(others)) == (False, 400, True)


def test_a_passkey_signs_in_once_for_each_challenge(server, person):
    passkey, elsewhere = person.add_passkey(), Person(server)
    credential = passkey.get(elsewhere.send("/account/sign-in/challenge").json())

    ok(elsewhere.send("/account/sign-in/passkey", credential=credential))
    assert person.name in elsewhere.http.get("/account").text
    assert refusal(elsewhere.send("/account/sign-in/passkey", credential=credential)) == FAILED


def test_a_passkey_is_added_only_with_the_user_verified(person):
    options = person.send("/account/passkeys/challenge").json()
    credential = Passkey(person.origin).create(options, flags=PRESENT)

    assert refusal(person.send("/account/passkeys", credential=credential)) == FAILED


def test_passkeys_change_only_soon_after_signing_in(server, person, travel):
    passkey = person.add_passkey()
    remove = re.search("/account/passkeys/\\w+/remove", person.http.get("/account").text)[0]
    travel(10 * clock.MINUTE)

    assert refusal(person.send("/account/passkeys/challenge")) == REQUIRED
    assert person.submit(remove).status_code == 401
    assert Person(server, person.name, passkey).submit(remove).status_code == 303
    credential = passkey.get(person.send("/account/sign-in/challenge").json())
    assert refusal(person.send("/account/sign-in/passkey", credential=credential)) == FAILED


def test_an_action_runs_once_a_passkey_approves_it(person, ask, friend):
    asked = ask("<b>Lunch?\u202e")
    page = f"/account/approvals/{asked}"
    shown = person.http.get(page).text

    assert all(each in shown for each in ("Lunch Club", "&lt;b&gt;Lunch?\\u202e"))
    assert page in person.http.get("/account").text
    assert refusal(person.send(f"{page}/challenge")) == REQUIRED
    passkey = person.add_passkey()
    unsigned = person.send(page, decision="approve")
    assert (refusal(unsigned), "WWW-Authenticate" in unsigned.headers) == (REQUIRED, True)
    assert received(friend) == []
    assert ok(person.approve(asked, passkey))["status"] == "done"
    assert received(friend) == ["<b>Lunch?\u202e"]
    assert refusal(person.send(page, decision="deny")) == (409, "confirm_resolved")


def test_denying_needs_no_passkey(person, ask, friend):
    assert ok(person.send(f"/account/approvals/{ask()}", decision="deny"))["status"] == "denied"
    assert received(friend) == []


def test_no_other_assertion_approves(server, person, ask, friend, travel):
    passkey, stranger = person.add_passkey(), Person(server).add_passkey()
    page, other = (f"/account/approvals/{ask(text)}" for text in ("One", "Two"))
    forged = Passkey(person.origin)
    forged.id = passkey.id

    def options(of=page, by=person):
        return by.send(f"{of}/challenge").json()

    def outcome(assertion):
        return refusal(person.send(page, decision="approve", assertion=assertion))

    tried, old = options(), options()
    assertions = {
        "unverified": passkey.get(tried, flags=PRESENT),
        "a spent challenge": passkey.get(tried),
        "another action's": passkey.get(options(other)),
        "a sign-in's": passkey.get(options("/account/sign-in")),
        "another browser's": passkey.get(options(by=Person(server, person.name, passkey))),
        "another origin": passkey.get(options(), origin="http://localhost:1"),
        "another user's passkey": stranger.get(options()),
        "another key": forged.get(options()),
        "malformed": {"id": "a", "rawId": "é", "response": {"clientDataJSON": 1}},
    }
    assert {name: outcome(each) for name, each in assertions.items()} == dict.fromkeys(
        assertions, FAILED
    )
    travel(5 * clock.MINUTE)
    assert outcome(passkey.get(old)) == FAILED
    assert received(friend) == []


def test_a_counter_must_rise(person, ask):
    passkey = person.add_passkey()

    ok(person.approve(ask("One"), passkey, count=5))
    assert refusal(person.approve(ask("Two"), passkey, count=5)) == FAILED


def test_racing_copies_of_an_assertion_count_once(person):
    credential = person.add_passkey().get(person.send("/account/sign-in/challenge").json())
    with ThreadPoolExecutor(6) as pool:
        race = pool.map(
            lambda _: person.send("/account/sign-in/passkey", credential=credential), range(6)
        )

    assert sorted(each.status_code for each in race) == [200, *[401] * 5]


def test_another_users_action_does_not_exist(server, ask):
    stranger, page = Person(server), f"/account/approvals/{ask()}"

    assert stranger.http.get(page).status_code == 404
    assert refusal(stranger.send(page, decision="deny")) == (404, "confirm_not_found")


def test_no_token_approves_or_adds_a_passkey(server, person, session, ask, friend):
    asked, passkey = ask(), person.add_passkey()
    assertion = passkey.get(person.send(f"/account/approvals/{asked}/challenge").json())
    verdict = {"csrf": person.csrf, "decision": "approve", "assertion": assertion}

    assert refusal(session.post("/confirm", id=asked, **verdict)) == (403, "forbidden")
    for token in session.token, server.user(name=person.name).token:
        headers = {"Authorization": f"Bearer {token}", "Cookie": f"companion_sign_in={token}"}
        for path in f"/account/approvals/{asked}", "/account/passkeys/challenge":
            assert server.client.post(path, json=verdict, headers=headers).status_code == 401
    assert received(friend) == []


def test_every_signed_in_post_checks_its_csrf_token(person):
    forms = ["sign-out", "keys", "keys/a/revoke", "apps/a/disconnect", "passkeys/a/remove"]
    forms += ["keys/revoke", "browsers/sign-out", "browsers/a/sign-out"]
    scripts = ["passkeys", "passkeys/challenge", "approvals/a", "approvals/a/challenge"]
    body = {"csrf": "é", "decision": "deny", "credential": {}}
    responses = [person.submit(f"/account/{path}", csrf="é") for path in forms]
    responses += [person.send(f"/account/{path}", **body) for path in scripts]

    assert {each.status_code for each in responses} == {403}
