import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.schemas import json_content, record, ref
from tests.support.servers import serving_app

pytestmark = pytest.mark.outside_tools

MARKUP = "</script><!-- <img src=x onerror=alert(1)> \u2028 {{ x }}"
FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
NOTICE = {"since": "2030-01-01", "sunset": "2030-09-01", "link": "https://example.com/v2"}
TREE = record(
    "label",
    label={"type": "string", "enum": [MARKUP], "description": MARKUP},
    children={"type": "array", "items": ref("Tree")},
    id={"type": "integer", "readOnly": True},
    __proto__={"anyOf": [ref("Tree"), {"type": "integer"}, {"type": "null"}]},
)
PLANT = {
    "operationId": "plant/tree",
    "summary": "Plant a tree",
    "description": f"It **grows**. {MARKUP}",
    "tags": [MARKUP],
    "security": [{"key": ["plant"]}],
    "x-errors": ["no_room"],
    "x-deprecation": NOTICE,
    "requestBody": {"required": True, **json_content(ref("Tree"))},
    "responses": {"201": {"description": "Planted", **json_content(ref("Tree"))}},
}
SPEC = {
    "info": {"title": MARKUP, "version": "1.0.0"},
    "paths": {"/trees": {"post": PLANT}},
    "components": {
        "schemas": {"Tree": TREE},
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    },
}


@pytest.fixture(scope="module")
def origin(module_project):
    major = {"prefix": "/v1", "status": "deprecated", "deprecation": NOTICE}
    module_project.write({"pyproject.toml": ""}).spec(
        SPEC,
        errors="http: {no_room: {status: 409, description: The wood is full.}}",
        scopes="scopes: {plant: {sensitive: true, description: Dig holes.}}",
        versions=json.dumps({"majors": {"v1": major}}),
    ).write({"spec/v1/protocol.yaml": "outbound: {tree.fell: {description: Nobody heard it.}}"})
    with serving_app(module_project.generate().app()) as client:
        yield str(client.base_url).rstrip("/")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser, origin):
    """Fails a test on any script error, breach of the policy, or request beyond the page."""
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.stack))
    page.on("request", lambda request: events.append(request.url))
    page.goto(f"{origin}/v1/reference.html")
    yield page
    page.close()
    assert events == [f"{origin}/v1/reference.html"]


def test_an_operation_shows_its_call_scopes_errors_and_sunset(page, origin):
    page.get_by_role("link", name="Plant a tree").click()
    for text in (f"curl -X POST {origin}/v1/trees", "Sunset on 2030-09-01", "The wood is full."):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("main strong")).to_have_text("grows")
    page.get_by_role("button", name="Python").click()
    expect(page.locator(".panel").first).to_contain_text("client.")
    body = page.locator("section", has=page.get_by_role("heading", name="Body"))
    expect(body.locator(".name")).to_have_text(["label", "children", "__proto__"])
    body.get_by_text("Fields").click()
    expect(body.locator(".name")).to_have_count(6)
    page.get_by_role("link", name="plant", exact=True).click()
    expect(page.locator(".chosen")).to_contain_text("sensitiveDig holes.")


def test_spec_text_stays_text(page):
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("link", name="Plant a tree").click()
    expect(page.locator(".eyebrow")).to_have_text(MARKUP)
    expect(page.locator(".field .prose").first).to_have_text(MARKUP)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


@pytest.mark.parametrize(
    ("words", "heading"),
    [("post /trees", "Plant a tree"), ("heard", "tree.fell"), ("NO_ROOM", "Errors")],
)
def test_search_finds_operations_messages_and_codes(page, words, heading):
    page.keyboard.press("/")
    page.keyboard.type(words)
    expect(page.get_by_role("status")).to_have_text("1 found")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(heading)


def test_on_a_phone_the_menu_folds_away_and_nothing_overflows(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for title in ("Plant a tree", "Errors", "Scopes", "Messages", "Overview"):
        page.get_by_role("button", name="Menu").click()
        page.locator("nav").get_by_role("link", name=title).click()
        expect(page.locator("nav")).to_be_hidden()
        assert page.locator("body").bounding_box()["width"] == 360
        assert page.evaluate("document.documentElement.scrollWidth") == 360
