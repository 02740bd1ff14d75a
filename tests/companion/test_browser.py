"""Chromium at the pages, with a virtual authenticator. Screenshots go to pytest's tmp_path."""

import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.companion.support.accounts import OAuthApp, link_code, origin_of
from tests.companion.support.deployment import User, ok
from tests.companion.support.scripted_model import calls

pytestmark = pytest.mark.outside_tools

FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
AUTHENTICATOR = {
    "protocol": "ctap2",
    "transport": "internal",
    "hasResidentKey": True,
    "hasUserVerification": True,
    "isUserVerified": True,
}
NAME = "Lunch <b>Club</b>"


@pytest.fixture
def friend(server):
    return server.user("social.message", name="friend")


@pytest.fixture
def link(server):
    return f"{origin_of(server)}/account/sign-in?code={link_code(server, 'member')}"


@pytest.fixture
def page(friend, link):
    """Fails a test on any script error or breach of the policy.

    It comes after the other fixtures, which cannot run inside Playwright's event loop.
    """
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, faults = browser.new_page(viewport={"width": 760, "height": 520}), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
    assert [each for each in faults if not each.startswith("Failed to load resource")] == []


def test_a_user_signs_in_connects_an_app_and_approves_an_action(
    server, model, friend, link, page, tmp_path
):
    def click(name, *, shot=None):
        button = page.get_by_role("button", name=name, exact=True)
        button.wait_for()
        if shot:
            page.screenshot(path=tmp_path / f"{shot}.png", full_page=True)
        button.click()

    def verifies(is_verified):
        device = {"authenticatorId": authenticator, "isUserVerified": is_verified}
        devtools.send("WebAuthn.setUserVerified", device)

    expect.set_options(timeout=30_000)
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    added = devtools.send("WebAuthn.addVirtualAuthenticator", {"options": AUTHENTICATOR})
    authenticator, origin = added["authenticatorId"], origin_of(server)
    # The callback only has to be a page of another origin.
    callback = f"{server.client.base_url}/api/v1/ping"
    app = OAuthApp(server, client_name=NAME, redirect_uris=[callback])

    page.goto(link)
    click("Sign in", shot="1-link")
    click("Add a passkey", shot="2-new-account")
    page.get_by_role("button", name="Remove").wait_for()
    click("Sign out")
    page.wait_for_url("**/account/sign-in")

    page.goto(origin + app.url(scope="chat memory.read:app memory.read:core social.message"))
    click("Sign in with a passkey", shot="3-sign-in")
    expect(page.get_by_role("heading")).to_have_text(f"Connect {NAME}?")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    page.get_by_label("Read your messages").check()
    click("Allow", shot="4-consent")
    page.wait_for_url(f"{callback}?*")
    tokens = app.exchange(dict(parse_qsl(urlsplit(page.url).query))["code"]).json()
    assert tokens["scope"] == "chat memory.read:app social.message"

    model.will(calls(("send_message", {"to": "friend", "text": "Lunch at <i>noon</i>?"})))
    app.user(tokens).session().say()
    page.goto(f"{origin}/account")
    page.get_by_text("Make a key").click()
    page.get_by_label("Name").fill("Backup script")
    click("Make the key", shot="5-account")
    ok(User(server.client, page.locator("#token").inner_text()).post("/session"))
    page.get_by_role("link", name="Done").click()
    page.get_by_role("link", name="Review").click()

    page.set_viewport_size({"width": 380, "height": 520})
    page.emulate_media(color_scheme="dark")
    verifies(False)
    click("Approve with a passkey", shot="6-approval")
    expect(page.get_by_role("alert")).to_have_text(re.compile("passkey was not used"))
    assert ok(friend.get("/inbox"))["messages"] == []
    verifies(True)
    click("Approve with a passkey", shot="7-unverified")
    expect(page.get_by_role("heading")).to_have_text("Approved")
    page.screenshot(path=tmp_path / "8-approved.png", full_page=True)
    assert [each["text"] for each in ok(friend.get("/inbox"))["messages"]] == [
        "Lunch at <i>noon</i>?"
    ]
