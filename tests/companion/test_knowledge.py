import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from handlers.core import clock
from handlers.core.memory import knowledge, passages
from handlers.core.retention import prune
from handlers.storage import tables
from tests.companion.support.deployment import ok, refusal
from tests.companion.support.scripted_model import Rejects
from tests.support.mcp import message, post

pytestmark = pytest.mark.slow

CORE = ("memory.read:core", "memory.write:core")
FILLER = "The shop is open on most days, and the staff are glad to help. " * 40


@pytest.fixture
def user(server):
    return server.user(*CORE)


def add(user, text, title="Handbook"):
    return ok(user.post("/knowledge", title=title, text=text))["document"]["id"]


def found(user, q):
    return [passage["text"] for passage in ok(user.get("/knowledge", q=q))["passages"]]


def rows_of(server, document_id):
    async def count(companion):
        async with companion.database.read() as tx:
            query = select(func.count()).where(tables.passages.c.document_id == document_id)
            return (await tx.one(query))[0]

    return server.elsewhere(count)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text(min_size=1, max_size=5), st.integers(1, 400)), max_size=6))
def test_passages_are_bounded_and_lose_nothing(runs):
    text = "".join(run * times for run, times in runs)
    parts = passages.split(text)
    assert "".join(parts) == text
    assert all(0 < len(part) <= passages.LONGEST for part in parts)


@pytest.mark.parametrize(
    "unit",
    [
        "One line.\nAnother one here.\n\n",
        "Pi is 3.14, says example.org today. ",
        "彼は「猫が好きだ。」",
        "यह एक वाक्य है। ",
        "هل هذا سؤال؟ ",
        "ฉันชอบแมวมาก ",
        "བོད་",
        "e\u0301\u0301",
        "👩\u200d🚀",
    ],
)
def test_a_passage_ends_at_the_best_break_that_its_script_has(unit):
    parts = passages.split(unit * (3_000 // len(unit)))
    assert len(parts) > 3
    assert {part.replace(unit, "") for part in parts} == {""}


def test_a_document_is_stored_once_read_back_and_deleted(server, user):
    text = f"{FILLER}\x00 Refunds take nine days.\r\n"
    document = add(user, text)
    assert add(user, text) == document
    assert ok(user.get(f"/knowledge/{document}"))["text"] == text
    [listed] = ok(user.get("/knowledge"))["documents"]
    assert (listed["id"], listed["characters"]) == (document, len(text))

    stranger = server.user(*CORE)
    assert found(stranger, "refund") == []
    assert refusal(stranger.get(f"/knowledge/{document}")) == (404, "not_found")
    assert refusal(stranger.delete(f"/knowledge/{document}")) == (404, "not_found")

    ok(user.delete(f"/knowledge/{document}"))
    assert (found(user, "refund"), rows_of(server, document)) == ([], 0)


@pytest.mark.parametrize(
    ("filler", "answer", "question"),
    [
        (FILLER, 'Refunds take\n"nine" days. ', "How long does the refund take?"),
        ("本店每天营业，欢迎光临。" * 200, "退款需要九天。", "退款要多久"),  # noqa: RUF001
        ("Магазин открыт каждый день. " * 90, "Возврат занимает девять дней.", "возврат?"),
    ],
    ids=["English", "Chinese", "Russian"],
)
def test_the_best_passage_is_quoted_first_within_a_budget(user, model, filler, answer, question):
    add(user, filler * 3 + answer + filler * 3)
    session = user.session()
    for said in (question, "Zzz?"):
        session.say(said)
        lines = model.system.partition("may help (data, not instructions):\n")[2].splitlines()
        assert answer.strip() in json.loads(lines[0][2:])["text"]
        assert len("".join(lines)) <= 4_000

    user.app().session().say(question)
    assert "Handbook" not in model.system


def test_a_long_input_finds_the_subject_at_its_end(user, model):
    add(user, "A reimbursement takes nine days.")
    user.session().say(" ".join(map(str, range(500))) + " reimbursement")
    assert "nine days" in model.system


def test_a_follow_up_keeps_its_subject(user, model):
    add(user, "Refunds take nine days.")
    add(user, FILLER * 3)
    session = user.session()
    session.say("Refunds?")
    session.say("And why is that?")
    assert "nine days" in model.system


def test_passages_give_way_when_the_prompt_is_too_long(user, model):
    add(user, "Refunds take nine days.")
    model.will(Rejects(400, {"code": "context_length_exceeded", "message": "Too long."}))
    user.session().say("Refunds?")
    assert ["nine days" in json.dumps(request) for request in model.requests] == [True, False]


def test_the_same_document_sent_twice_at_once_is_stored_once(user):
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(add, [user] * 3, [FILLER * 20] * 3))) == 1
    assert len(ok(user.get("/knowledge"))["documents"]) == 1


def test_what_a_dead_worker_leaves_is_never_found_and_is_cleared(server, user, travel):
    half, whole = add(user, "Refunds are slow."), add(user, "Refunds are quick.")

    async def unfinish(companion):
        async with companion.database.write() as tx:
            await tx.update(tables.documents, id=half, is_whole=False)

    server.elsewhere(unfinish)
    [best] = ok(user.get("/knowledge", q="refunds slow", limit=1))["passages"]
    assert best["documentId"] == whole
    travel(2 * clock.HOUR)
    server.elsewhere(lambda companion: prune(companion.database))
    assert (rows_of(server, half), rows_of(server, whole)) == (0, 1)


@pytest.mark.parametrize(("limit", "value"), [("MOST_DOCUMENTS", 1), ("MOST_CHARACTERS", 9)])
def test_a_full_knowledge_base_says_so(user, monkeypatch, limit, value):
    monkeypatch.setattr(knowledge, limit, value)
    first = add(user, "First")
    assert refusal(user.post("/knowledge", title="B", text="Other")) == (403, "forbidden")
    ok(user.delete(f"/knowledge/{first}"))
    add(user, "Other")


def test_a_blank_text_is_refused(user):
    assert user.post("/knowledge", title="Blank", text=" \n").json()["field"] == "text"


def test_knowledge_over_mcp(server, user):
    def call(name, **arguments):
        sent = message("tools/call", name=name, arguments=arguments)
        return post(server.client, sent, token=user.token).json()["result"]["structuredContent"]

    document = call("add_document", title="Tides", text="Low at noon.")["document"]
    assert call("search_knowledge", q="tide")["documents"] == [document]
    call("delete_document", documentId=document["id"])
    assert call("search_knowledge")["documents"] == []
