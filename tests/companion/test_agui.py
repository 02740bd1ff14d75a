import json
import shutil
import subprocess
import uuid

import pytest
from ag_ui.core import Event
from pydantic import TypeAdapter

from generated.v1 import models
from handlers.mapping import agui_input
from tests.companion.support.deployment import Session, ok, refusal
from tests.companion.support.scripted_model import calls, chunk, says
from tests.support.projects import REPOSITORY

EVENT = TypeAdapter(Event)
CLIENT = REPOSITORY / "tests/companion/agui"
TOOLS = [{"name": "game.highlight", "description": "Point at something."}]
HIGHLIGHT = ("game_highlight", {"target": "potion"})
SEND = ("send_message", {"to": "recipient", "text": "Lunch?"})
IMAGE = {"type": "image", "source": {"type": "data", "value": "AAAA", "mimeType": "image/png"}}


class Thread:
    """Keeps its history as an AG-UI client does."""

    def __init__(self, user, name="thread"):
        self.user, self.name, self.messages = user, name, []

    def add(self, role, content, **more):
        self.messages.append({"id": uuid.uuid4().hex, "role": role, "content": content, **more})
        return self

    def post(self, **more):
        return self.user.post(
            "/agui", threadId=self.name, runId="r", messages=self.messages, **more
        )

    def run(self, **more):
        response = self.post(**more)
        assert response.status_code == 200, response.text
        lines = (line for line in response.text.split("\n") if line.startswith("data: "))
        self.events = [json.loads(line[6:]) for line in lines]
        for event in self.events:
            assert not EVENT.validate_python(event).model_extra
            if event["type"] == "TEXT_MESSAGE_START":
                self.add("assistant", "")
            elif event["type"] == "TEXT_MESSAGE_CONTENT":
                self.messages[-1]["content"] += event["delta"]
            elif event["type"] == "TOOL_CALL_START":
                self.add("assistant", "", toolCalls=[{"id": event["toolCallId"]}])
        return self.events[-1]

    @property
    def said(self):
        return [each["content"] for each in self.messages if each["role"] == "assistant"]

    @property
    def session(self):
        return Session(self.user, self.events[1]["value"]["session"])


@pytest.fixture
def thread(user):
    return Thread(user)


def inbox(user):
    return [each["text"] for each in ok(user.get("/inbox"))["messages"]]


def test_a_run_streams_a_turn_of_the_threads_session(thread, model):
    model.will(says("Hello there"))
    finished = thread.add("user", "Hi").run()

    assert [each["type"] for each in thread.events] == [
        *("RUN_STARTED", "CUSTOM", "TEXT_MESSAGE_START"),
        *["TEXT_MESSAGE_CONTENT"] * 2,
        *("TEXT_MESSAGE_END", "RUN_FINISHED"),
    ]
    assert (finished["threadId"], finished["outcome"]) == ("thread", {"type": "success"})
    assert finished["usage"][0]["totalTokens"] == 14
    thread.add("user", "One").add("user", "Two").run()
    assert [each["content"] for each in model.messages[1:]] == ["Hi", "Hello there", "One\nTwo"]
    assert thread.session.types() == ["companion.message"] * 2


def test_a_thread_is_a_session_only_for_its_owner(server, user, session, model):
    session.say("A secret")
    own, other = Thread(user, session.id), Thread(server.user(), session.id)
    own.add("user", "Hi").run()
    other.add("user", "Hi").run()

    assert own.session.id == session.id != other.session.id
    assert "A secret" not in json.dumps(model.messages)


def test_tools_pause_a_run_and_their_results_resume_it(thread, model):
    model.will(calls(HIGHLIGHT, HIGHLIGHT), says("There"))
    first, second = thread.add("user", "Where?").run(tools=TOOLS)["outcome"]["pendingToolCallIds"]

    assert thread.events[2]["toolCallName"] == "game.highlight"
    assert json.loads(thread.events[3]["delta"]) == HIGHLIGHT[1]
    waiting = thread.add("tool", "lit", toolCallId=first).run(tools=TOOLS)
    assert (waiting["outcome"]["pendingToolCallIds"], len(thread.events)) == ([second], 3)
    thread.add("tool", "", toolCallId=second, error="hidden").run(tools=TOOLS)
    assert [json.loads(each["content"]) for each in model.messages[-2:]] == [
        {"ok": True, "result": "lit"},
        {"ok": False, "result": "hidden"},
    ]
    assert thread.said[-1] == "There"


@pytest.mark.parametrize("is_answered", [True, False])
def test_the_user_can_go_on_from_a_paused_turn(thread, model, is_answered):
    model.will(calls(HIGHLIGHT))
    [call] = thread.add("user", "Where?").run(tools=TOOLS)["outcome"]["pendingToolCallIds"]
    if is_answered:
        thread.add("tool", "lit", toolCallId=call)

    assert thread.add("user", "Next").run(tools=TOOLS)["outcome"] == {"type": "success"}
    assert (thread.said[-1], len(model.requests)) == ("Echo: Next", 2 + is_answered)


def test_a_repeated_run_asks_the_model_nothing(thread, model):
    thread.add("user", "Hi").run()
    thread.run()
    assert thread.said == ["Echo: Hi"]
    thread.messages.pop()
    thread.run()

    assert (thread.said, len(model.requests)) == (["Echo: Hi"], 1)


def test_a_failed_turn_is_a_run_error_and_can_be_run_again(thread, model):
    model.will([chunk(content="Half")])
    failed = thread.add("user", "Hi").run()

    assert (failed["type"], failed["code"]) == ("RUN_ERROR", "unavailable")
    assert thread.run()["type"] == "RUN_FINISHED"
    assert thread.said == ["Half", "Echo: Hi"]


@pytest.mark.parametrize(
    ("answer", "sent", "outcome"),
    [
        ({"status": "resolved", "payload": {"approved": True}}, ["Lunch?"], "success"),
        ({"status": "resolved", "payload": {"approved": False}}, [], "success"),
        ({"status": "cancelled", "payload": {"approved": True}}, [], "success"),
        ({"status": "resolved", "payload": {"approved": "no"}}, [], "interrupt"),
        ({"status": "resolved"}, [], "interrupt"),
    ],
)
def test_a_confirmation_is_an_interrupt(server, model, answer, sent, outcome):
    platform = server.platform("social.message")
    thread, recipient = Thread(platform.user("member")), platform.user("recipient")
    model.will(calls(SEND))
    [interrupt] = thread.add("user", "Ask a friend").run()["outcome"]["interrupts"]

    assert ("Lunch?" in interrupt["message"], inbox(recipient)) == (True, [])
    for _ in range(2):
        finished = thread.run(resume=[{"interruptId": interrupt["id"], **answer}])
        assert (finished["outcome"]["type"], inbox(recipient)) == (outcome, sent)


def test_a_first_party_users_app_cannot_approve(server, model):
    thread = Thread(server.user("social.message").app(scopes=["chat", "social.message"]))
    model.will(calls(SEND))
    [interrupt] = thread.add("user", "Ask a friend").run()["outcome"]["interrupts"]
    approval = {"interruptId": interrupt["id"], "status": "resolved", "payload": {"approved": True}}

    assert refusal(thread.post(resume=[approval])) == (403, "forbidden")


def test_context_instructions_and_images_reach_the_model(server, model):
    thread = Thread(server.user("chat.instructions")).add("developer", "Rhyme.")
    thread.add("user", [{"type": "text", "text": "Look"}, IMAGE])
    thread.run(context=[{"description": "The page", "value": "Checkout"}], state={"hp": 7})

    for expected in ('The page "Checkout"', 'state {"hp":7}', "Rhyme."):
        assert expected in model.system
    assert model.messages[-1]["content"][1]["image_url"]["url"] == "data:image/png;base64,AAAA"


def test_each_of_those_needs_its_scope(user, model):
    app = user.app(scopes=["chat"])
    responses = [
        Thread(app).add("system", "Rhyme.").add("user", "Hi").post(),
        Thread(app).add("user", [IMAGE]).post(),
        Thread(app).add("user", "Hi").post(state={"hp": 7}),
    ]

    assert {refusal(each) for each in responses} == {(403, "missing_scope")}
    assert Thread(app).add("user", "Hi").run(state={}, context=[])["type"] == "RUN_FINISHED"


@pytest.mark.parametrize(
    "content",
    ["", "a" * 32_001, [IMAGE] * 5, [IMAGE | {"source": {"type": "url", "value": "/cat.png"}}]],
    ids=["empty", "long", "many images", "linked image"],
)
def test_a_refused_message_does_not_spoil_the_thread(thread, content):
    assert refusal(thread.add("user", content).post()) == (400, "invalid_request")
    thread.add("user", "Hi").run()
    assert thread.said[-1].endswith("Hi")


@pytest.mark.outside_tools
@pytest.mark.skipif(not shutil.which("node"), reason="The official AG-UI client needs Node.")
def test_the_official_client_completes_a_tool_call_and_a_confirmation(server, model):
    platform = server.platform("social.message")
    member, recipient = platform.user("member"), platform.user("recipient")
    model.will([chunk(content="Looking."), *calls(HIGHLIGHT)], says("It is lit."))
    model.will(calls(SEND), says("Shall I?"), 500)
    url = f"{str(server.client.base_url).rstrip('/')}{member.base}/agui"
    command = ["node", CLIENT / "client.mjs", url, member.token]
    seen = json.loads(subprocess.check_output(command, timeout=120))

    assert seen["called"] == {"name": "game.highlight", "arguments": '{"target": "potion"}'}
    assert seen["said"][:3] == ["Looking.", "It is lit.", "Shall I?"]
    assert json.loads(model.requests[1]["messages"][-1]["content"]) == {"ok": True, "result": "lit"}
    assert (inbox(recipient), seen["errors"]) == (["Lunch?"], ["unavailable"])


def test_only_as_much_history_is_read_as_an_input_has_room_for():
    unread = models.AguiMessage.model_construct(role="user")
    del unread.content
    words = [models.AguiMessage(id="a", role="user", content=letter * 20_000) for letter in "ab"]
    run = models.AguiRun.model_construct(messages=[unread, *words])

    assert agui_input.said(run).text == "a" * 11_999 + "\n" + "b" * 20_000
