import pytest

from handlers.core import clock
from tests.companion.support.deployment import ok, refusal
from tests.companion.support.scripted_model import says
from tests.support.servers import eventually

CORE = ("memory.read:core", "memory.write:core")


def remember(user, text, **more):
    return ok(user.post("/memory", text=text, **more))["facts"][0]["id"]


def test_a_fact_is_stored_once_and_can_be_deleted(user, session, model):
    fact = remember(user, "Likes tea")

    assert remember(user, "Likes tea") == fact
    ok(user.delete(f"/memory/{fact}"))
    assert user.facts() == user.facts(q="tea") == []
    assert refusal(user.delete(f"/memory/{fact}")) == (404, "not_found")
    session.say("tea")
    assert "Likes tea" not in model.system


def test_rare_words_rank_first(user):
    for text in ("Her dog is called Rex", "Her car is red", "Her job is hard", "Plays chess"):
        remember(user, text)

    assert user.facts(q="what is her dog's name?") == [
        "Her dog is called Rex",
        "Her job is hard",
        "Her car is red",
    ]
    assert user.facts(limit=2, offset=1) == ["Her job is hard", "Her car is red"]


@pytest.mark.parametrize(
    ("fact", "query"),
    [
        ("Loves hiking", "HIKES"),
        ("Runs a café", "cafe"),
        ("喜欢喝绿茶", "绿茶"),
        ("Любит чай", "ЧАЙ"),
        ("किताब पसंद है", "किताब"),
        ("100% sure", "100%"),
    ],
)
def test_a_fact_is_found_by_its_words(user, fact, query):
    remember(user, fact)
    remember(user, "Something else, काम")

    assert user.facts(q=query) == [fact]


def test_recall_finds_an_old_fact_among_many(user, session, model):
    remember(user, "Is allergic to peanuts")
    for number in range(15):
        remember(user, f"Won match {number}")
    session.say("Can I eat a peanut?")

    assert model.system.split("\n- ")[1] == '"Is allergic to peanuts"'
    assert model.system.count("\n- ") == 12


def test_each_namespace_needs_its_own_scopes(server, model):
    owner = server.user(*CORE)
    core = remember(owner, "Is a beekeeper", namespace="core")
    plain, reader = owner.app(), owner.app(scopes=["chat", "memory.read:core"])

    assert (plain.facts(), reader.facts()) == ([], ["Is a beekeeper"])
    assert refusal(plain.get("/memory", namespace="core")) == (403, "missing_scope")
    assert refusal(plain.post("/memory", text="x", namespace="core")) == (403, "missing_scope")
    assert refusal(owner.app(scopes=CORE).post("/memory", text="x")) == (403, "missing_scope")
    assert refusal(plain.delete(f"/memory/{core}")) == (404, "not_found")
    plain.session().say("beekeeper")
    assert "beekeeper" not in model.system
    reader.session().say()
    assert "beekeeper" in model.system


def test_ending_consolidates_the_log_once(user, session, model):
    session.say("I live in Oslo")
    model.will(says("Facts:\n- Lives in Oslo\n2. Likes snow\n"))

    assert ok(session.post("/end"))["remembered"] == 2
    assert "user: I live in Oslo" in model.messages[-1]["content"]
    assert sorted(user.facts()) == ["Likes snow", "Lives in Oslo"]
    assert ok(session.post("/end"))["remembered"] == 0
    assert len(model.requests) == 2


def test_a_transcript_replaces_the_log_and_is_read_whole(user, session, model):
    session.say("From the log")
    model.otherwise = lambda _: says("NONE")
    ok(session.post("/end", transcript=[{"role": "user", "text": "x" * 20_000}]))

    read = "".join(request["messages"][-1]["content"] for request in model.requests[1:])
    assert read == f"user: {'x' * 20_000}\n"
    assert user.facts() == []


def test_consolidation_waits_out_a_model_that_is_down(server, user, session, model, travel):
    model.will(500)
    assert ok(session.post("/end", transcript=[{"role": "user", "text": "Hi"}]))["remembered"] == 0

    model.otherwise = lambda _: says("Says hello")
    travel(5 * clock.MINUTE)
    server.elsewhere(lambda companion: companion.consolidation.catch_up())
    assert eventually(user.facts) == ["Says hello"]


def test_a_token_that_cannot_write_memory_consolidates_nothing(user, model):
    session = user.app(scopes=["chat"]).session()
    session.say()

    assert (ok(session.post("/end"))["remembered"], len(model.requests)) == (0, 1)
