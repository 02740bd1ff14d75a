"""The playground, and Chromium walking it. Screenshots go to pytest's tmp_path."""

import logging
import shlex
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from handlers.playground.scripts import PAGE
from tests.companion.support.deployment import deployed, environment
from tests.companion.support.scripted_model import calls, chunk, says
from tests.companion.test_browser import FLAGS
from tests.support.projects import REPOSITORY
from tests.support.typescript import compile_typescript

MARKUP = "<img src=x onerror=alert(1)>"
SHOP = {
    "title": "The merchant's shop",
    "nodes": [
        {"type": "text", "text": f"A sign reads {MARKUP}"},
        {"type": "table", "columns": ["Item", "Gold"], "rows": [["Potion", "5"], ["Bow", "40"]]},
        {"type": "list", "items": ["No refunds"]},
        {
            "type": "form",
            "label": "Buy",
            "action": "buy",
            "fields": [
                {"type": "select", "name": "item", "label": "Item", "options": ["Potion", "Bow"]},
                {"type": "number", "name": "append", "label": "How many", "required": True},
                {"type": "text", "name": "note", "label": "Note"},
                {"type": "checkbox", "name": "wrap", "label": "Gift wrap"},
            ],
        },
        {"type": "button", "label": "Leave", "action": "leave"},
    ],
}


@pytest.fixture
def in_development(monkeypatch):
    monkeypatch.setenv("APIVOW_DEV_URL", "http://127.0.0.1:8000")


def test_it_is_not_served_outside_development(server):
    assert server.client.get("/playground").status_code == 404


def test_it_gives_its_address_and_names_a_missing_compiler(
    in_development, settings, monkeypatch, caplog
):
    monkeypatch.setitem(sys.modules, "deno", None)
    with caplog.at_level(logging.INFO, "handlers"), deployed(**settings) as server:
        response = server.client.get("/playground")

    assert "http://127.0.0.1:8000/playground" in caplog.text
    assert (response.status_code, "uv sync" in response.text) == (503, True)


@pytest.mark.slow
def test_its_types_are_sound():
    compile_typescript(PAGE)


@contextmanager
def visiting(server):
    """Fails a test on any script error, breach of the policy, or request to another origin."""
    origin, faults = str(server.client.base_url).rstrip("/"), []
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 860})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(f"{origin}/playground")
        yield page
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def connect(page, token):
    page.get_by_label("Paste the token").fill(token)
    press(page, "Open a session")


def token_by_the_pages_command(page, settings):
    arguments = shlex.split(page.locator("#command").inner_text().removeprefix("uv run python"))
    command, env = [sys.executable, *arguments], environment(**settings)
    return subprocess.check_output(command, cwd=REPOSITORY, env=env, text=True).strip()


@pytest.mark.outside_tools
def test_a_partner_walks_it(in_development, settings, model, tmp_path):
    with deployed(**settings) as server, visiting(server) as page:
        chat, wire = page.locator("#messages"), page.locator("#envelopes")
        expect(page.locator("#welcome")).to_be_visible()
        page.screenshot(path=tmp_path / "welcome.png")
        connect(page, "pchy_wrong")
        expect(page.locator("#problem")).to_contain_text("not accepted")
        connect(page, token_by_the_pages_command(page, settings))
        expect(wire).to_contain_text("hello.ack")
        expect(page.locator("#no-model")).to_be_hidden()

        is_half_seen = threading.Event()
        model.will([chunk(content="You have "), lambda: is_half_seen.wait(30), *says("80 hp.")])
        with page.expect_response("**/context"):
            press(page, "Take damage")
        press(page, "How much health do I have?")
        expect(chat.locator(".draft")).to_contain_text("You have")
        is_half_seen.set()
        expect(chat.locator(".companion")).to_have_text(["You have 80 hp."])
        assert '{"hp":80}' in model.system

        model.will(calls(("game_highlight", {"target": "healPotion"})), says("Heal up first!"))
        press(page, "Spawn a boss")
        expect(page.locator(".highlighted")).to_have_text("Potion")
        page.screenshot(path=tmp_path / "tool-call.png")
        page.reload()
        expect(chat).to_contain_text("Tool call, replayed")
        press(page, "Send the result")
        expect(chat.locator(".companion")).to_have_text(["Heal up first!"])

        model.will(calls(("render_ui", SHOP)), says("Here is the shop."), says("Two bows it is."))
        press(page, "Draw a shop with a form to buy from.")
        expect(chat).to_contain_text("Here is the shop.")
        expect(chat.locator(".view")).to_contain_text(MARKUP)
        page.get_by_role("combobox").select_option("Bow")
        page.get_by_label("How many").fill("2")
        press(page, "Buy")
        expect(chat).to_contain_text("Two bows it is.")
        assert all(part in model.messages[-1]["content"] for part in ('"Bow"', "2", "false"))
        wire.locator("summary", has_text="ui.action").click()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=tmp_path / f"{scheme}.png")

        page.set_viewport_size({"width": 375, "height": 740})
        page.route("**/input", lambda route: route.abort())
        page.get_by_label("Message").fill("Still there?")
        press(page, "Send")
        expect(page.locator("#status")).to_have_text("1 queued")
        page.screenshot(path=tmp_path / "phone.png", full_page=True)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 375
        page.unroute("**/input")
        expect(chat).to_contain_text("Echo: Still there?")

        press(page, "End session")
        expect(page.locator("#welcome")).to_be_visible()


@pytest.mark.outside_tools
def test_its_approval_card_takes_a_decision(in_development, settings, model, tmp_path):
    with deployed(**settings) as server:
        token, friend = server.user("social.message").token, server.user("social.message")
        model.will(calls(("send_message", {"to": friend.name, "text": MARKUP})), says("I asked."))
        with visiting(server) as page:
            connect(page, token)
            press(page, "Highlight my potion.")
            expect(page.locator(".card")).to_contain_text(MARKUP)
            press(page, "Approve")
            expect(page.locator(".failure")).to_contain_text("/account/approvals/")
            page.reload()
            page.screenshot(path=tmp_path / "approval.png")
            with page.expect_response("**/confirm") as decided:
                press(page, "Deny")
            assert decided.value.json()["status"] == "denied"
            expect(page.get_by_role("button", name="Approve")).to_be_disabled()


@pytest.mark.outside_tools
def test_it_names_the_setting_that_is_missing(in_development, settings, tmp_path):
    with deployed(**settings | {"model": None}) as server:
        token = server.user().token
        with visiting(server) as page:
            expect(page.locator("#missing")).to_have_text("COMPANION_MODEL")
            connect(page, token)
            press(page, "Highlight my potion.")
            expect(page.locator(".failure")).to_contain_text("set COMPANION_MODEL.")
            page.screenshot(path=tmp_path / "no-model.png")
