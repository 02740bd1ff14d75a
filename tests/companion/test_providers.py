"""What OpenAI-compatible providers send and demand, beyond the common case."""

import asyncio
import json
import threading
from email.utils import formatdate
from itertools import combinations

import jsonschema_rs
import pytest

from handlers.config import Config
from handlers.core import clock
from handlers.core.model import Model
from handlers.core.model.assembly import FILTERED, Assembly
from handlers.core.model.thinking import ThinkFilter
from handlers.core.turns.parameters import reshaped
from tests.companion.support.deployment import deployed, ok, refusal
from tests.companion.support.scripted_model import Rejects, calls, chunk, says

TOOLS = [{"name": "look"}]
GIF = "data:image/gif;base64,aGVsbG8="


def test_the_model_gets_only_the_companions_own_settings(settings, model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "meant-for-another-server")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: meant-for-another-server")
    with deployed(**settings, model_key="its-own") as server:
        server.user().session().say()

    assert model.headers["Authorization"] == "Bearer its-own"
    assert "another-server" not in str(model.headers)


def test_reasoning_goes_back_with_the_tools_result_and_to_nobody_else(user, model):
    signature = {"google": {"thought_signature": "secret"}}
    call = {"id": "c", "function": {"name": "look", "arguments": "{}"}, "extra_content": signature}
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "secret"}
    model.will(
        [
            chunk(reasoning_content="A secret ", reasoning_details=[text | {"text": "A secret "}]),
            chunk(reasoning_content="plan", reasoning_details=[text | {"text": "plan"}]),
            chunk(reasoning_details=[text | {"signature": "s"}, sealed]),
            chunk("tool_calls", tool_calls=[call], reasoning_content=None),
        ]
    )
    session = user.session(tools=TOOLS)
    paused = session.say()
    answer = ok(session.post("/tool-result", callId=paused["calls"][0]["id"]))

    assert model.messages[-2] == {
        "role": "assistant",
        "content": "",
        "tool_calls": [call | {"type": "function"}],
        "reasoning_content": "A secret plan",
        "reasoning_details": [text | {"text": "A secret plan", "signature": "s"}, sealed],
    }
    assert "secret" not in str([paused, answer, session.events()])


def test_only_a_context_length_error_shortens_the_history(session, model):
    for number in range(4):
        session.say(f"m{number}")
    others = [400, Rejects(400, "Unknown model"), Rejects(429, "Too many tokens a minute")]
    model.will(*others)
    assert [session.post("/input", text="x").status_code for _ in others] == [503] * 3
    assert len(model.requests) == 4 + 3

    model.will(Rejects(400, {"code": "context_length_exceeded"}), 413)
    session.say("last")
    assert [message["content"] for message in model.messages[1:]] == ["m3", "Echo: m3", "last"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [
        Rejects(400, {"type": "exceed_context_size_error"}),
        Rejects(400, "prompt is too long: 9 tokens > 8 maximum"),
        Rejects(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)"),
        Rejects(422, "This model's maximum context length is 8 tokens"),
        [{"error": {"message": "the request exceeds the available context size"}}],
    ],
)
def test_each_providers_words_for_too_long_are_known(session, model, reply):
    session.say()
    model.will(reply, reply)
    response = session.post("/input", text="Hi")

    assert response.json()["error"] == "The model cannot take a conversation this long."
    assert [len(request["messages"]) for request in model.requests] == [2, 4, 2]


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ([chunk(refusal="I cannot "), chunk("stop", refusal="help.")], "I cannot help."),
        ([chunk(content="Well"), chunk("content_filter")], f"Well\n\n{FILTERED}"),
        (Rejects(400, {"code": "content_filter"}), FILTERED),
    ],
)
def test_a_refusal_is_passed_on_and_forgotten(session, model, reply, text):
    model.will(reply, reply)
    with session.streaming("Something wicked") as frames:
        *deltas, done = (frame["data"] for frame in frames)

    assert "".join(delta["text"] for delta in deltas) == done["text"] == text
    assert session.events()[0]["payload"]["refused"] is True
    ended = session.post("/end", transcript=[{"role": "user", "text": "Something wicked"}])
    assert ok(ended)["remembered"] == 0
    session.say()
    assert len(model.messages) == 2


def test_an_empty_reply_is_not_sent_back(session, model):
    model.will([chunk("stop")])
    session.say()
    session.say()

    assert [message["role"] for message in model.messages] == ["system", "user"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ([calls(("look", {"at": "it"}))[0], chunk("length")], "in the middle of a tool call"),
        ([chunk("length", content="<think>Hm")], "before it had answered"),
        ([chunk("error", content="Good")], "did not finish"),
    ],
)
def test_a_reply_that_is_cut_short_of_use_fails_the_turn(user, model, reply, cause):
    session = user.session(tools=TOOLS)
    model.will(reply)
    response = session.post("/input", text="Hi")

    assert (*refusal(response), cause in response.text) == (503, "unavailable", True)
    assert session.types() == ["control.error"]


def test_a_providers_delay_is_forwarded(session, model):
    def delay(name, value):
        model.will(Rejects(429, headers={name: value}))
        return session.post("/input", text="Hi").headers.get("Retry-After")

    in_an_hour = formatdate((clock.now() + clock.MINUTE * 60) / clock.SECOND, usegmt=True)
    assert delay("Retry-After", "17") == "17"
    assert delay("retry-after-ms", "1200") == "2"
    assert 3500 < int(delay("Retry-After", in_an_hour)) <= 3600
    assert delay("Retry-After", "soon") is None

    model.will(Rejects(503, headers={"Retry-After": "9"}))
    with session.streaming() as frames:
        assert next(frames)["data"]["retryAfterSec"] == 9


def test_an_image_that_the_model_refuses_is_named(session, model):
    model.will(Rejects(400, "invalid image input"), Rejects(400, "Unknown model"))
    response = session.post("/input", text="Look", images=[GIF])

    assert (*refusal(response), response.json()["field"]) == (400, "invalid_request", "images")
    assert "GIF" in response.json()["error"]
    assert session.post("/input", text="Look", images=[GIF]).status_code == 503


def test_thinking_reaches_neither_the_user_nor_memory(user, session, model):
    model.will(says("<think>\nIs it Oslo?\n</think>\n\nNice city"))
    assert session.say("I live in Oslo")["text"] == "Nice city"

    model.will([chunk("length", content="<think>\nHm\n</think>\nLives in Oslo\nLikes sn")])
    session.post("/end")
    assert user.facts() == ["Lives in Oslo"]


def assembled(*pieces, may_start_inside=False):
    deltas = []
    assembly = Assembly(deltas.append, ThinkFilter(may_start_inside=may_start_inside))
    for piece in pieces:
        assembly.add(chunk("stop", content=piece))
    return assembly.completion().text, "".join(deltas)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<think>a < b</think>\n\nHi <3", "Hi <3"),
        ("A<think>b</think> c<think></think>", "A c"),
        ("<think>never closed", ""),
        ("Use <think> here", "Use <think> here"),
        ("`<think>` and `</think>`", "`<think>` and `</think>`"),
        (" <thin", " <thin"),
        ("It ends with </think>", "It ends with </think>"),
    ],
)
def test_a_think_block_is_dropped_wherever_the_chunks_are_cut(text, shown):
    for first, second in combinations(range(len(text) + 1), 2):
        assert assembled(text[:first], text[first:second], text[second:]) == (shown, shown)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Hm, so.\n</think>\n\nHi", "Hi"),
        ("Hm.</think>Hi", "Hi"),
        ("Hm `</think>` so.</think>", ""),
        ("<think>a</think> Hi", "Hi"),
        ("Plain `</think>` <", "Plain `</think>` <"),
    ],
)
def test_a_block_that_the_prompt_opened_is_dropped_wherever_the_chunks_are_cut(text, shown):
    for first, second in combinations(range(len(text) + 1), 2):
        pieces = text[:first], text[first:second], text[second:]
        assert assembled(*pieces, may_start_inside=True) == (shown, shown)
        assert assembled(*pieces)[0] == shown


def deltas(session):
    with session.streaming() as frames:
        return [frame["data"]["text"] for frame in frames if frame["event"] == "delta"]


@pytest.mark.parametrize(
    ("named", "earlier"),
    [
        ({"model": "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B"}, []),
        ({"model_starts_thinking": True}, ["Plain"]),
        ({"model": "qwq"}, ["Plain"]),
        ({}, ["Hm.</think>Hi", *["Plain"] * 21]),
    ],
)
def test_thoughts_that_the_prompt_opened_are_not_streamed(settings, model, named, earlier):
    with deployed(**settings | named) as server:
        session = server.user().session()
        for text in earlier:
            model.will(says(text))
            session.say()
        model.will(says("Is it Oslo?\n</think>\n\nNice city"), [chunk("length", content="Is it")])

        assert deltas(session) == ["Nice ", "city"]
        assert refusal(session.post("/input", text="Hello")) == (503, "unavailable")


def test_a_reasoning_model_is_streamed_once_its_server_shows_a_parser(settings, model):
    with deployed(**settings | {"model": "qwq"}) as server:
        session = server.user().session()
        model.will(says("A b"), says("C d"), [chunk(reasoning="Hm"), *says("E f")], says("G h"))

        assert [deltas(session) for _ in range(4)] == [["A b"], ["C d"], ["E ", "f"], ["G ", "h"]]


def test_the_operator_can_say_that_a_model_never_starts_with_thoughts(settings, model):
    with deployed(**settings | {"model": "qwq", "model_starts_thinking": False}) as server:
        model.will(says("A b"))

        assert deltas(server.user().session()) == ["A ", "b"]


def owned_by(owner):
    return lambda: {"data": [{"id": "scripted", "owned_by": owner}]}


def streamed(model, *texts, fingerprint=None):
    """The pieces in which a new worker passes on each text."""
    worker = Model(Config(model_url=model.url, model="scripted"))
    shown = [[] for _ in texts]
    signed = {"system_fingerprint": fingerprint}
    model.will(*([part | signed for part in says(text)] for text in texts))

    async def work():
        for pieces in shown:
            await worker.complete([{"role": "user", "content": "Hi"}], on_text=pieces.append)
        await worker.close()

    asyncio.run(work())
    return shown


def test_a_workers_first_reply_shows_no_thoughts_under_any_name(settings, model):
    model.listing = owned_by("vllm")
    model.will(500, says("Is it Oslo?\n</think>\n\nNice city"))
    with deployed(**settings) as server:
        session = server.user().session()

        assert [deltas(session), deltas(session)] == [[], ["Nice ", "city"]]
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("owner", "fingerprint"),
    [
        ("sglang", None),
        ("llamacpp", None),
        ("organization_owner", None),
        ("unsloth", "fp_ollama"),
        ("scripted", "3.0.1-sha-bb9095a"),
        ("scripted", "2.0.1-native"),
        ("openai", "b9251-e2b129e1b"),
    ],
)
def test_a_server_that_applies_templates_is_suspected_until_a_plain_reply(
    model, owner, fingerprint
):
    model.listing = owned_by(owner)

    assert streamed(model, "So. Hm.</think>A b", fingerprint=fingerprint) == [["A ", "b"]]
    assert streamed(model, "A b", "C d", fingerprint=fingerprint) == [["A b"], ["C ", "d"]]


@pytest.mark.parametrize("listing", [None, list, owned_by("system"), owned_by(["vllm"])])
def test_any_other_server_is_asked_once_and_streamed_from_the_start(model, listing):
    model.listing = listing

    assert streamed(model, "A b", "C d", fingerprint="fp_44709d6fcb") == [["A ", "b"], ["C ", "d"]]
    assert (model.listings_asked, len(model.requests)) == (1, 2)


def test_thoughts_that_were_not_suspected_are_logged_once(model, caplog):
    assert streamed(model, "Hm.</think>A", "So.</think>B")[1] == ["B"]
    assert caplog.text.count("COMPANION_MODEL_STARTS_THINKING") == 1


def test_a_list_of_models_that_never_comes_holds_no_reply_back(model):
    has_replied = threading.Event()
    model.listing = lambda: has_replied.wait(60)

    shown = streamed(model, "A b")
    has_replied.set()

    assert shown == [["A ", "b"]]


def one_of(kind, **properties):
    return {"properties": {"kind": {"const": kind}, **properties}, "required": ["kind"]}


def test_a_union_is_offered_as_one_object_that_allows_each_branch():
    lamp = one_of("lamp", room={"type": "string"})
    fan = one_of("fan", where={"$ref": "#/oneOf/0/properties/room"}, speeds={"type": "array"})
    schema = {"oneOf": [lamp, {"$ref": "#/$defs/Fan"}], "$defs": {"Fan": fan}}
    before = json.dumps(schema)
    offered = reshaped(schema)
    fits = jsonschema_rs.validator_for(offered).is_valid

    assert (offered["type"], "oneOf" in offered, json.dumps(schema)) == ("object", False, before)
    assert offered["properties"]["speeds"] == {"type": "array", "items": {}}
    assert fits({"kind": "lamp", "room": "hall"})
    assert fits({"kind": "fan", "where": "hall"})
    assert not fits({"kind": "door"})
    assert not fits({"kind": "fan", "where": 7})


@pytest.mark.parametrize(
    ("schema", "names", "required"),
    [
        ({"allOf": [one_of("a"), {"properties": {"b": {}}}]}, ["kind", "b"], ["kind"]),
        (
            {"$ref": "#/$defs/A", "$defs": {"A": one_of("a") | {"$ref": "#/$defs/A"}}},
            ["kind"],
            ["kind"],
        ),
        ({"properties": {"a": {}}, "anyOf": [{"required": ["a"]}], "not": {}}, ["a"], []),
        ({"oneOf": 7, "properties": [], "required": "a", "$ref": {}}, [], []),
    ],
)
def test_an_apps_schema_is_reshaped_too(user, model, schema, names, required):
    user.session(tools=[{"name": "look", "parameters": schema}]).say()
    offered = model.requests[0]["tools"][0]["function"]["parameters"]

    assert ([*offered["properties"]], offered["required"]) == (names, required)
