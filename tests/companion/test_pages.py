"""What the pages say, and what a repeated submit does. test_browser.py has the clicks."""

import re

import httpx2
import pytest

from handlers.core import clock
from tests.companion.support.accounts import OAuthApp, Person, link_code, origin_of
from tests.companion.support.deployment import User

pytestmark = pytest.mark.slow

NONCE = "n" * 43


@pytest.fixture
def stranger(server):
    with httpx2.Client(base_url=origin_of(server), trust_env=False) as http:
        yield http


def token_in(response):
    found = re.search(r"pchy_[\w-]+", response.text)
    return found and found[0]


def revoke_links(person):
    return re.findall(r"/account/keys/\w+/revoke", person.http.get("/account").text)


def test_a_link_is_repeated_only_by_the_page_that_spent_it(server, stranger):
    def status(**form):
        stranger.cookies.clear()
        return stranger.post("/account/sign-in", data={"code": code, **form}).status_code

    code = link_code(server, "twice")

    assert [status(nonce=NONCE), status(nonce="m" * 43), status()] == [303, 403, 403]
    assert status(nonce=NONCE) == 303
    csrf = re.search('data-csrf="(.+?)"', stranger.get("/account").text)[1]
    assert (
        "already signed in"
        in stranger.get("/account/sign-in", params={"code": code}, follow_redirects=True).text
    )
    stranger.post("/account/sign-out", data={"csrf": csrf})
    assert status(nonce=NONCE) == 403


def test_a_key_form_makes_one_key_and_never_revives_it(server, person, travel):
    def submit(name="Script"):
        return person.submit("/account/keys", name=name, nonce=NONCE)

    token = token_in(submit())
    assert token_in(submit()) == token
    assert token_in(Person(server).submit("/account/keys", name="Script", nonce=NONCE)) != token
    travel(clock.MINUTE)
    assert (token_in(submit()), "already made" in submit().text) == (None, True)

    [revoke] = revoke_links(person)
    person.submit(revoke)
    assert (token_in(submit()), revoke_links(person)) == (None, [])
    assert User(server.client, token).post("/session").status_code == 401
    assert token_in(submit("Another")) not in (None, token)


def test_a_mistyped_link_keeps_the_apps_request(server, stranger):
    url = OAuthApp(server).url()
    response = stranger.post("/account/sign-in", data={"code": "mistyped", "next": url})

    assert (response.status_code, "mistyped" in response.text) == (403, True)
    assert f'name="next" value="{url.replace("&", "&amp;")}"' in response.text


@pytest.mark.parametrize("path", ["/", "/account/"])
def test_the_front_doors_lead_to_the_account(person, path):
    assert "Your account" in person.http.get(path, follow_redirects=True).text


def test_failures_are_sentences_for_a_person(person, travel):
    assert "no page at this address" in person.http.get("/account/nothing").text
    assert "no page at this address" in person.http.get("/account/keys").text
    assert "reload the page" in person.http.post("/account/keys", data={"name": "a"}).text
    assert "Ask in the app again" in person.http.get("/account/approvals/a").text
    travel(14 * clock.DAY)
    assert "Your sign-in has ended" in person.http.get("/account").text
    assert "that was not done" in person.submit("/account/keys").text
    assert "Reload this page" in person.send("/account/passkeys/challenge").json()["error"]


def test_signing_out_says_so_however_often(person):
    assert (
        "You are signed out."
        in person.http.get(person.submit("/account/sign-out").headers["Location"]).text
    )
    assert "You are signed out." in person.submit("/account/sign-out").text
