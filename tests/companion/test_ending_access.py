"""Access that ends, ends everywhere."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from generated import errors
from handlers.core.access import keys
from handlers.core.access.keys import KeyRequest
from handlers.core.turns.messages import Input
from tests.companion.support.accounts import OAuthApp, Passkey, Person, answer_in, link_code
from tests.companion.support.deployment import Platform, Session, User, deployed, ok, refusal
from tests.companion.support.scripted_model import ask_to_send, says
from tests.support.sockets import connected

pytestmark = pytest.mark.slow

SOCKET = "/api/v1/companion/socket"


def works(user):
    return user.post("/session").status_code == 200


def own_id(owner):
    [key] = [key for key in ok(owner.get("/keys"))["keys"] if key["suffix"] == owner.token[-4:]]
    return key["id"]


def template(server, name, *scopes):
    server.elsewhere(lambda companion: companion.templates.save(name, "", scopes))
    return Platform(server.client, server.elsewhere(lambda c: c.templates.replace_secret(name)))


@pytest.mark.parametrize("most_notices", [100, 0])
def test_a_new_secret_ends_the_old_ones_tokens_streams_and_sockets(
    server, monkeypatch, most_notices
):
    monkeypatch.setattr("handlers.core.access.tokens._MOST_NOTICES", most_notices)
    name = f"shop-{most_notices}"
    member, bystander = template(server, name).user("member"), server.platform().user("member")
    session = member.session()

    with session.follow() as frames, connected(server.client, SOCKET, token=member.token) as peer:
        peer.ask("hello", {})
        renewed = template(server, name)
        assert next(frames)["data"]["code"] == "invalid_token"
        assert peer.ending() == ("invalid_token", 4401)
    assert (works(member), works(bystander)) == (False, True)
    assert Session(renewed.user("member"), session.id).events() == []


@pytest.mark.parametrize("path", ["/v1/sessions", "/v1/sessions/revoke"])
def test_a_slow_request_ends_with_its_secret(server, path):
    platform, members = template(server, "late"), []

    def slowly():
        yield b'{"user": '
        ok(platform.mint("other"))  # The server has met the first request by now.
        secret = server.elsewhere(lambda companion: companion.templates.replace_secret("late"))
        members.append(Platform(server.client, secret).user("member"))
        yield b'"member"}'

    headers = {"Authorization": f"Bearer {platform.secret}", "Content-Type": "application/json"}
    response = server.client.post(path, headers=headers, content=slowly())
    assert (refusal(response), works(*members)) == ((401, "invalid_token"), True)


def test_a_template_that_loses_a_scope_loses_its_tokens(server):
    member = template(server, "narrowed", "social.message").user("member")

    server.elsewhere(
        lambda c: c.templates.save("narrowed", "A parrot", ["social.message", "files"])
    )
    assert works(member)
    server.elsewhere(lambda c: c.templates.save("narrowed", "A parrot", ["files"]))
    assert not works(member)


def test_a_platform_revokes_one_users_tokens(server):
    platform, namesake = server.platform(), server.platform().user("member")
    first, second, other = (platform.user(name) for name in ("member", "member", "other"))
    ok(first.post("/memory", text="Likes tea"))

    for name in "member", "member", "never seen":
        ok(platform.revoke(name))
    assert [works(user) for user in (first, second, other, namesake)] == [False, False, True, True]
    assert platform.user("member").facts() == ["Likes tea"]


def test_a_platform_makes_only_so_many_tokens(new_database):
    with deployed(database_url=new_database(), writes_per_minute=2) as server:
        platform = server.platform()
        responses = [platform.mint(name) for name in "abc"]
        ok(server.platform().mint("a"))
        ok(platform.revoke("a"))

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 0 < int(responses[2].headers["Retry-After"]) <= 60


def test_an_answer_with_a_token_is_never_cached(server, user):
    for response in user.post("/keys"), server.platform().mint("member"):
        assert response.headers["Cache-Control"] == "no-store"


def test_keys_end_with_the_token_that_made_them(server, user):
    other = server.user(name=user.name)
    made, unrelated = user.app(), other.app()
    listed = {key["suffix"]: key.get("madeBy") for key in ok(other.get("/keys"))["keys"]}

    assert (listed[made.token[-4:]], listed[user.token[-4:]]) == (own_id(user), None)
    with made.session().follow() as frames:
        ok(other.delete(f"/keys/{own_id(user)}"))
        assert next(frames)["data"]["code"] == "invalid_token"
    assert [works(caller) for caller in (user, made, other, unrelated)] == [
        False,
        False,
        True,
        True,
    ]


def test_kept_keys_pass_to_the_token_that_kept_them(server, user):
    heir, made = server.user(name=user.name), user.app()
    keeping = f"/keys/{own_id(user)}?keepKeys=true"

    assert refusal(user.delete(keeping)) == (403, "forbidden")
    assert refusal(server.user().delete(keeping)) == (404, "not_found")
    ok(heir.delete(keeping))
    assert (works(user), works(made)) == (False, True)
    ok(heir.delete(f"/keys/{own_id(heir)}"))
    assert not works(made)


def test_no_key_slips_past_its_makers_revocation(server, user):
    other, revoked = server.user(name=user.name), own_id(user)
    with ThreadPoolExecutor(8) as pool:
        racing = [pool.submit(user.post, "/keys") for _ in range(24)]
        ok(other.delete(f"/keys/{revoked}"))

    assert {future.result().status_code for future in racing} <= {200, 401}
    assert [key["id"] for key in ok(other.get("/keys"))["keys"]] == [own_id(other)]


def test_a_request_that_a_revoked_token_began_makes_no_key(server, user):
    async def create_late(companion):
        owner = await companion.tokens.authenticate(user.token)
        await companion.keys.revoke(owner, owner.client)
        await companion.keys.create(owner, KeyRequest())

    with pytest.raises(errors.InvalidToken):
        server.elsewhere(create_late)


def test_a_user_has_only_so_many_keys(user, monkeypatch):
    monkeypatch.setattr(keys, "MOST_KEYS", 4)
    with ThreadPoolExecutor(6) as pool:
        responses = sorted(pool.map(user.post, ["/keys"] * 6), key=lambda r: r.status_code)

    assert [response.status_code for response in responses] == [200] * 3 + [403] * 3
    assert "limit of 4 keys" in responses[-1].json()["error"]
    ok(user.delete(f"/keys/{responses[0].json()['key']['id']}"))
    ok(user.post("/keys"))


def test_the_account_page_shows_what_a_token_made_and_ends_it(server):
    person = Person(server)
    owners = [server.user(name=person.name) for _ in range(2)]
    made = [owner.app(name="Game") for owner in owners]
    pages = [f"/account/keys/{own_id(owner)}/revoke" for owner in owners]

    maker = (
        f'by <bdi class="name">command line</bdi>\n<span class="suffix">…{owners[0].token[-4:]}<'
    )
    assert maker in person.http.get("/account").text
    assert [key.token[-4:] in person.http.get(pages[0]).text for key in made] == [True, False]
    person.submit(pages[0])
    person.submit(pages[1], keepKeys="true")
    assert [works(caller) for caller in (*owners, *made)] == [False, False, False, True]
    person.submit("/account/keys/revoke")
    assert not works(made[1])


def test_recovery_ends_other_sign_ins_and_their_unspent_codes(server):
    lost, app, stranger = Person(server), OAuthApp(server), Person(server)
    lost.add_passkey()
    tokens, code = app.tokens(lost), app.code(lost)
    recovered = Person(server, lost.name)

    assert lost.submit("/account/keys").status_code == 401
    assert app.exchange(code).status_code == 400
    assert app.works(tokens)
    assert "If you lost a device" in recovered.first_page
    assert stranger.http.get("/account").status_code == 200


@pytest.mark.parametrize("wanted", ["key", "consent", "passkey", "revocation"])
def test_a_request_that_a_lost_browser_began_ends_with_its_sign_in(server, wanted):
    lost, app = Person(server), OAuthApp(server)
    owner = server.user(name=lost.name)
    options = lost.send("/account/passkeys/challenge").json()
    path, body = {
        "key": ("/account/keys", {"data": {"name": "Late", "scope": "chat"}}),
        "consent": (app.url(), {"data": {"decision": "allow", "scope": "chat"}}),
        "passkey": (
            "/account/passkeys",
            {"json": {"credential": Passkey(lost.origin).create(options)}},
        ),
        "revocation": ("/account/keys/revoke", {"data": {}}),
    }[wanted]
    [fields] = body.values()
    fields["csrf"] = lost.csrf
    whole = lost.http.build_request("POST", path, **body)

    def slowly():
        yield whole.read()[:1]
        Person(server, lost.name)
        yield whole.read()[1:]

    assert lost.http.post(path, content=slowly(), headers=whole.headers).status_code == 401
    assert len(ok(owner.get("/keys"))["keys"]) == 1


def test_a_slow_request_ends_with_its_token(server, user, monkeypatch):
    monkeypatch.setattr("handlers.core.access.tokens._TRUSTED_SECONDS", 0)
    made, heir = ok(user.post("/keys", app="game")), user.app(app="game")

    def slowly():
        yield b'{"text": '
        heir.facts()  # The server has met the first request by the time it answers this one.
        ok(user.delete(f"/keys/{made['key']['id']}"))
        yield b'"Late"}'

    late, as_json = User(server.client, made["token"]), {"Content-Type": "application/json"}
    response = late.request("POST", "/memory", as_json, content=slowly())
    assert (refusal(response), heir.facts()) == ((401, "invalid_token"), [])


def test_a_turn_misses_no_revocation_that_comes_as_it_starts(server, user, session, model):
    gate = threading.Event()
    model.will([lambda: gate.wait(10), *says("Private")])

    async def work(companion):
        caller = await companion.tokens.authenticate(user.token)
        run = await companion.turns.send(caller, session.id, Input(text="Hello"))
        ok(user.delete(f"/keys/{caller.client}"))  # No notice reaches this worker.
        try:
            await run.answer()
        finally:
            gate.set()

    with pytest.raises(errors.InvalidToken):
        server.elsewhere(work)


def test_the_account_page_lists_sign_ins_and_ends_them(server):
    def signed_in():
        return [browser.http.get("/account").status_code == 200 for browser in (person, *others)]

    person, firefox = Person(server), "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0"
    passkey = person.add_passkey()
    others = [Person(server, person.name, passkey, **{"User-Agent": firefox}) for _ in range(3)]
    page = person.http.get("/account").text
    newest = re.search(r"/account/browsers/\w+/sign-out", page)[0]

    assert page.count("Firefox on Linux") == 3
    Person(server).submit(newest)
    assert signed_in() == [True] * 4
    person.submit(newest)
    assert signed_in() == [True, True, True, False]
    person.submit("/account/browsers/sign-out")
    assert signed_in() == [True, False, False, False]


def test_over_https_the_cookie_is_the_hosts_alone(settings):
    def account(name):
        return server.client.get("/account", headers={"Cookie": f"{name}={secret}"}).status_code

    with deployed(**settings, public_url="https://companion.example") as server:
        response = server.client.post("/account/sign-in", data={"code": link_code(server, "host")})
        cookie, *attributes = response.headers["Set-Cookie"].split("; ")
        name, secret = cookie.split("=")

        assert name == "__Host-companion_sign_in"
        assert set(attributes) == {
            "Secure",
            "HttpOnly",
            "Path=/",
            "SameSite=Lax",
            "Max-Age=1209600",
        }
        assert (account(name), account("companion_sign_in")) == (200, 401)


def test_a_new_consent_is_all_that_the_app_has(server):
    person, app = Person(server), OAuthApp(server)
    wide, narrow = (app.tokens(person, scope=scope) for scope in ("chat events.subscribe", "chat"))
    assert (app.works(wide), app.refresh(wide).status_code) == (False, 400)

    both = "chat events.subscribe"
    wide, unspent = app.tokens(person, scope=both), app.code(person, scope=both)
    others = app.tokens(Person(server), scope=both)
    with app.user(wide).session().follow() as frames:
        answer_in(person.submit(app.url(scope=both), decision="allow", scope="chat"))
        assert next(frames)["data"]["code"] == "invalid_token"

    assert (app.refresh(wide).status_code, app.exchange(unspent).status_code) == (400, 400)
    assert (app.works(narrow), app.works(others)) == (True, True)


def test_the_consent_page_shows_what_the_app_holds_and_denying_keeps_it(server):
    person, app = Person(server), OAuthApp(server)
    tokens, url = app.tokens(person, scope="chat voice"), app.url(scope="chat call")
    asked, lost = person.http.get(url).text.split("loses them")

    assert re.findall(r"It has this now.</strong><code>(.+?)<", asked) == ["chat"]
    assert re.findall("<code>(.+?)<", lost) == ["voice"]
    person.consent(url, decision="deny")
    assert app.works(tokens)


def test_consents_and_refreshes_that_race_leave_nothing_wider(server):
    person, app = Person(server), OAuthApp(server)
    for _ in range(5):
        wide = app.tokens(person, scope="chat voice")
        with ThreadPoolExecutor(2) as pool:
            consent = pool.submit(person.submit, app.url(), decision="allow", scope="chat")
            refreshed = pool.submit(app.refresh, wide).result()

        assert consent.result().status_code == 303
        assert refreshed.status_code == 400 or not app.works(refreshed.json())


def test_a_revoked_keys_action_is_withdrawn(server, model):
    person, friend = Person(server), server.user("social.message")
    owner, passkey = server.user("social.message", name=person.name), person.add_passkey()
    scopes = ["chat", "events.subscribe", "social.message"]
    made = ok(owner.post("/keys", scopes=scopes))
    session = User(server.client, made["token"]).session()
    heir = Session(owner.app(scopes=scopes, app=made["key"]["app"]), session.id)
    page = f"/account/approvals/{ask_to_send(session, model, friend.name)}"
    assertion = passkey.get(person.send(f"{page}/challenge").json())
    ok(owner.delete(f"/keys/{made['key']['id']}"))

    approval = person.send(page, decision="approve", assertion=assertion)
    assert refusal(approval) == (409, "confirm_resolved")
    assert "withdrawn" in person.http.get(page).text
    assert page not in person.http.get("/account").text
    assert (ok(heir.get("/confirm"))["pending"], ok(friend.get("/inbox"))["messages"]) == ([], [])
    for _ in range(2):
        server.elsewhere(lambda companion: companion.confirmations.recover())
    [result] = [event["payload"] for event in heir.events(cursor=2)]
    assert (result["status"], "withdrawn" in result["outcome"]) == ("denied", True)


def test_an_action_outlasts_its_tokens_expiry_but_not_its_revocation(server, model, travel):
    platform = server.platform("social.message")
    platform.user("friend")
    sessions = [platform.user(name, expiresInSec=60).session() for name in ("kept", "revoked")]
    asked = [ask_to_send(session, model, "friend") for session in sessions]
    travel(61_000)
    ok(platform.revoke("revoked"))

    answers = [
        Session(platform.user(session.name), session.id).post(
            "/confirm", id=id_, decision="approve"
        )
        for session, id_ in zip(sessions, asked, strict=True)
    ]
    assert [answer.status_code for answer in answers] == [200, 409]
