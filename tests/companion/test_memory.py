import math
import random
import re
from importlib import import_module
from pathlib import Path

import pytest
from sqlalchemy import func, select

from handlers.core import clock
from handlers.core.memory import facts
from handlers.core.memory.terms import terms
from handlers.core.social import inboxes
from handlers.storage import search_index
from tests.companion.support.deployment import ok, refusal
from tests.companion.support.scripted_model import calls, says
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


@pytest.mark.slow
def test_search_ranks_as_a_reading_of_every_fact_would(server):
    chance = random.Random(1)
    alphabets = [
        "abc ",
        "чай ",
        "喜欢喝绿茶红",
        "".join(map(chr, range(0x4E00, 0x4F00))),
        "ab茶1_% ",
    ]

    def text():
        return "".join(chance.choices(chance.choice(alphabets), k=chance.choice([3, 12, 400])))

    user, stranger = server.user(*CORE), server.user()
    texts = list(dict.fromkeys(text() for _ in range(60)))
    for fact in texts:
        remember(user, fact, namespace=chance.choice(["app", "core"]))
    remember(stranger, texts[0])
    held = {fact: set(terms(fact)) for fact in reversed(texts)}
    for query in filter(str.strip, (text() for _ in range(40))):
        scores = dict.fromkeys(held, 0)
        for term in terms(query)[:300]:
            holders = [fact for fact in held if term in held[fact]]
            for fact in holders:
                scores[fact] += round(1000 * math.log(1 + len(held) / len(holders)))
        ranked = sorted(filter(scores.get, scores), key=scores.get, reverse=True)

        assert user.facts(q=query, offset=1, limit=20) == ranked[1:21]
    assert user.facts(offset=7, limit=5) == [*held][7:12]


@pytest.mark.slow
def test_postgresql_reads_few_rows_of_long_facts_that_do_not_match(server, settings):
    if settings["database_url"].startswith("sqlite"):
        pytest.skip("SQLite reads whole buckets.")
    user = server.user()
    for fact in range(100):
        remember(user, " ".join(f"w{fact}x{word}" for word in range(200)))
    fetched = select(func.pg_stat_get_xact_tuples_fetched(func.to_regclass("fact_postings")))

    async def search(companion):
        caller = await companion.tokens.authenticate(user.token)
        async with companion.database.write() as tx:
            [before] = await tx.one(fetched)
            cue = " ".join(f"w7x{word}" for word in range(10))
            found = await facts.recall(tx, caller, ["app"], facts.KINDS, cue, 1)
            return found, (await tx.one(fetched))[0] - before

    [found], rows = server.elsewhere(search)
    assert found.startswith("w7x0 ")
    assert 10 <= rows < 50


def test_a_long_fact_takes_few_rows():
    text = "".join(chr(0x4E00 + number) for number in range(2000))

    assert len(search_index.postings("shelf", "fact", terms(text))) == 64


@pytest.mark.parametrize("count", [64, 65])
def test_terms_stay_in_the_buckets_where_databases_have_them(count):
    migration = import_module(
        "handlers.storage.migrations.versions.e5a9c07b3d12_index_facts_by_bucket"
    )
    words = [f"茶{number}" for number in range(count)]
    migrated = migration._postings(r"user/\"é\"", "fact", words)

    assert search_index.postings('user/"é"', "fact", words) == [
        (*row.values(),) for row in migrated
    ]


def test_no_migration_imports_the_companion():
    folder = Path(search_index.__file__).with_name("migrations") / "versions"
    sources = {path.name: path.read_text() for path in folder.glob("*.py")}
    live = re.compile(r"^\s*(from|import) (handlers|generated|\.)", re.MULTILINE)

    assert sources
    assert [name for name, source in sources.items() if live.search(source)] == []


def test_a_short_fact_shares_a_bucket_only_with_its_term_on_its_shelf():
    words = [f"word{number}" for number in range(128)]
    entries = [("shelf", words[:64]), ("shelf", words[63:127]), ("other", words[:64])]
    buckets = {
        row[0] for shelf, held in entries for row in search_index.postings(shelf, "fact", held)
    }

    assert len(buckets) == 127 + 64


def test_a_full_memory_takes_no_new_fact(user, session, model, monkeypatch):
    monkeypatch.setattr(facts, "MOST_ON_A_SHELF", 2)
    monkeypatch.setattr(facts, "MOST_FOR_A_USER", 3)
    first, other = remember(user, "One"), user.app()
    model.will(says("Two\nThree"))

    assert ok(session.post("/end", transcript=[{"role": "user", "text": "Hi"}]))["remembered"] == 1
    assert refusal(user.post("/memory", text="Three")) == (403, "forbidden")
    assert remember(user, "One") == first
    remember(other, "Three")
    assert refusal(other.post("/memory", text="Four")) == (403, "forbidden")
    ok(user.delete(f"/memory/{first}"))
    remember(other, "Four")


def test_a_flood_of_messages_displaces_only_its_own(server, model, monkeypatch):
    monkeypatch.setattr(inboxes, "MOST_IN_AN_INBOX", 3)
    platform = server.platform("social.message")
    recipient = platform.user("recipient")
    for sender, text in [("friend", "Lunch?"), *[("flooder", f"Buy {n}") for n in range(3)]]:
        session = platform.user(sender).session()
        model.will(calls(("send_message", {"to": "recipient", "text": text})))
        ok(session.post("/confirm", id=session.say()["confirmations"][0]["id"], decision="approve"))

    inbox = ok(recipient.get("/inbox"))["messages"]
    assert [message["text"] for message in inbox] == ["Buy 2", "Buy 1", "Lunch?"]
