"""Chromium at the pages, with a virtual authenticator. Screenshots go to pytest's tmp_path."""

import asyncio
import re
import shutil
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from handlers.app import serve
from handlers.companion import Companion
from handlers.config import Config
from tests.companion.support.accounts import OAuthApp, link_code, origin_of
from tests.companion.support.deployment import Deployment, User, ok
from tests.companion.support.scripted_model import calls
from tests.companion.support.wallets import deposit, wallet
from tests.support.servers import serving_app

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
LATENCY_SECONDS = 0.2


@pytest.fixture(scope="module")
def posts():
    """The path of each POST that the server has answered."""
    return []


@pytest.fixture(scope="module")
def shared_server(settings, posts):
    """Its pages come late, as from far away. A browser that has moved on never sees them."""
    app = serve(Companion(Config(**settings)))

    async def distant(scope, receive, send):
        async def send_late(message):
            if message["type"] == "http.response.start":
                posts.extend([scope["path"]] * (scope["method"] == "POST"))
                await asyncio.sleep(LATENCY_SECONDS)
            await send(message)

        await app(scope, receive, send_late)

    with serving_app(distant) as client:
        yield Deployment(client, **settings)


@pytest.fixture
def friend(server):
    return server.user("social.message", name="friend")


@pytest.fixture
def member(server):
    return server.user("social.message")


@pytest.fixture
def link(server, member):
    return f"{origin_of(server)}/account/sign-in?code={link_code(server, member.name)}"


@pytest.fixture
def page(friend, link):
    """Fails a test on any script error or breach of the policy.

    It comes after the other fixtures, which cannot run inside Playwright's event loop.
    """
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, faults = browser.new_page(viewport={"width": 760, "height": 520}), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
    assert [each for each in faults if not each.startswith("Failed to load resource")] == []


@pytest.fixture
def shoot(page, tmp_path):
    def shoot(name):
        """Wide and narrow. Nothing may stick out sideways."""
        for width in 360, 760:
            page.set_viewport_size({"width": width, "height": 520})
            page.screenshot(path=tmp_path / f"{name}-{width}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width

    return shoot


def add_authenticator(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    added = devtools.send("WebAuthn.addVirtualAuthenticator", {"options": AUTHENTICATOR})
    return devtools, added["authenticatorId"]


def double_click(page, name):
    """The second click comes once the server has the first, and before its answer is back."""
    button = page.get_by_role("button", name=name, exact=True)
    button.wait_for()
    page.wait_for_load_state()
    button.evaluate("button => { button.click(); setTimeout(() => button.click(), 120) }")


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

    (devtools, authenticator), origin = add_authenticator(page), origin_of(server)
    # The callback only has to be a page of another origin.
    callback = f"{server.client.base_url}/api/v1/ping"
    app = OAuthApp(server, client_name=NAME, redirect_uris=[callback])

    page.goto(link)
    click("Sign in", shot="1-link")
    click("Add a passkey", shot="2-new-account")
    page.get_by_role("link", name="Remove").wait_for()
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


@pytest.fixture
def payment(server, model, member):
    payer = server.user("wallet.spend", name=member.name)
    payee = server.user("wallet.read", name="Bob <b>the baker</b>")
    deposit(server, payer.name, 5000)
    model.will(calls(("pay", {"to": wallet(payee)["address"], "amount": 1250})))
    return payer.session().say()["confirmations"][0]["id"], payee


def test_a_payment_shows_its_amount_and_payee_and_runs_once(server, payment, link, page, shoot):
    confirmation_id, payee = payment
    add_authenticator(page)
    page.goto(link)
    page.get_by_role("button", name="Sign in", exact=True).click()
    page.get_by_role("button", name="Add a passkey").click()
    page.get_by_role("link", name="Remove").wait_for()

    page.goto(f"{origin_of(server)}/account/approvals/{confirmation_id}")
    expect(page.locator(".note")).to_contain_text(f"1,250 minor units to the user '{payee.name}'")
    shoot("payment")
    double_click(page, "Approve with a passkey")
    expect(page.get_by_role("heading")).to_have_text("Approved")
    shoot("paid")
    assert wallet(payee)["balance"] == 1250


def test_a_double_click_or_a_reload_is_harmless(server, member, link, page, posts, shoot):
    def key_names():
        return [key["name"] for key in ok(member.get("/keys"))["keys"]]

    notice = page.locator(".notice")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    posts.clear()
    page.goto(link)
    shoot("link")
    double_click(page, "Sign in")
    expect(page.get_by_role("heading", level=1)).to_have_text("Your account")

    page.get_by_text("Make a key").click()
    page.get_by_label("Name").fill("Backup")
    double_click(page, "Make the key")
    token = page.locator("#token").inner_text()
    page.reload()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    shoot("key")
    assert page.evaluate("navigator.clipboard.readText()") == token
    assert key_names() == ["command line", "Backup"]
    ok(User(server.client, token).post("/session"))

    page.get_by_role("link", name="Done").click()
    row = page.locator(".row", has_text=f"Backup …{token[-4:]}")
    expect(row).to_contain_text(re.compile(r"Made \d\d \w+ \d{4}"))
    row.get_by_role("link", name="Revoke").click()
    expect(page.get_by_role("heading")).to_have_text("Revoke this key?")
    question = page.url
    assert key_names() == ["command line", "Backup"]
    double_click(page, "Revoke")
    expect(notice).to_have_text("That key is revoked.")
    page.goto(question)
    expect(notice).to_have_text("That key is revoked.")
    assert key_names() == ["command line"]

    double_click(page, "Sign out")
    expect(notice).to_have_text("You are signed out.")
    shoot("signed-out")
    counts = Counter(path.rpartition("/")[2] for path in posts if path.startswith("/account"))
    assert counts == {"sign-in": 2, "keys": 3, "revoke": 2, "sign-out": 2}


def test_no_slip_on_the_way_to_consent_loses_the_apps_request(server, link, page, posts, shoot):
    callback = f"{server.client.base_url}/api/v1/ping"
    app = OAuthApp(server, client_name="Lunch Club", redirect_uris=[callback, "cursor://app/back"])

    def allow():
        double_click(page, "Allow")
        expect(page).to_have_url(re.compile(f"^{callback}"))
        return app.exchange(dict(parse_qsl(urlsplit(page.url).query))["code"]).json()

    page.goto(origin_of(server) + app.url(scope="chat voice"))
    page.get_by_role("textbox").fill(link[:-1])
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("mistyped")
    shoot("mistyped")
    page.get_by_role("textbox").fill(link)
    double_click(page, "Use link")

    expect(page.get_by_role("heading")).to_have_text("Connect Lunch Club?")
    posts.clear()
    for checkbox in page.get_by_role("checkbox").all():
        checkbox.press("Enter")
        checkbox.uncheck()
    page.get_by_role("button", name="Allow").click()
    expect(page.locator(".notice")).to_contain_text("Tick at least one")
    assert posts == ["/oauth/authorize"]
    page.get_by_label("Talk to the companion").check()
    assert allow()["scope"] == "chat"

    page.goto(origin_of(server) + app.url(scope="chat call", redirect_uri="cursor://app/back"))
    expect(page.get_by_text("It has this now.")).to_have_count(1)
    shoot("consent-again")


def test_the_pages_ask_first_and_explain_failures(server, model, member, link, page, shoot):
    text = "👨\u200d👩\u200d👧 می\u200cروم 10\u00a0km"
    for _ in range(2):
        game = member.app(name="Game", scopes=["chat", "social.message"])
    model.will(calls(("send_message", {"to": "friend", "text": f"{text}\u202e"})))
    game.session().say()
    add_authenticator(page)
    page.goto(link)
    page.get_by_role("button", name="Sign in").click()
    double_click(page, "Add a passkey")
    page.get_by_role("link", name="Remove").click()
    expect(page.get_by_role("heading")).to_have_text("Remove your last passkey?")
    shoot("last-passkey")
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_role("link", name="Remove")).to_have_count(1)
    shoot("account")
    page.get_by_role("link", name="Revoke", exact=True).first.click()
    expect(page.get_by_text("Game")).to_have_count(2)
    shoot("revoke")
    page.go_back()

    page.get_by_role("link", name="Review").click()
    assert f"{text}\\u202e" in page.locator(".note").text_content()
    page.context.set_offline(True)
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_role("alert")).to_contain_text("Check your connection")
    page.context.set_offline(False)
    shoot("offline")
    double_click(page, "Deny")
    expect(page.get_by_role("heading")).to_have_text("Denied")
    page.reload()
    expect(page.get_by_text("This action was denied.")).to_be_visible()
    shoot("denied")
