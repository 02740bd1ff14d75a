from concurrent.futures import ThreadPoolExecutor

import pytest

from handlers.core import clock
from handlers.core.social import friends
from handlers.storage import tables
from tests.companion.support.deployment import User, ok, refusal
from tests.companion.support.scripted_model import calls
from tests.support.sockets import connected

pytestmark = pytest.mark.slow

SOCIAL = ("social.message", "represent", "represent:pair")


@pytest.fixture
def shop(server):
    return server.platform(*SOCIAL)


@pytest.fixture
def owner(shop):
    return shop.user("olga")


@pytest.fixture
def visitor(server):
    return server.platform(*SOCIAL).user("vic")


def proof_for(owner, visitor):
    owner_id = ok(owner.post("/session", visitor={"id": "v"}))["owner"]
    return ok(visitor.post("/friends/proofs", owner=owner_id))["proof"]


def pair(owner, proof):
    return owner.session(visitor={"id": "v"}).post("/pair", proof=proof)


def befriend(owner, visitor):
    return ok(pair(owner, proof_for(owner, visitor)))["friend"]


def listed(user):
    return ok(user.get("/friends"))["friends"]


def ask(session, model, **address):
    model.will(calls(("send_message", {"text": "Lunch?", **address})))
    return session.say()


def approve(session, answer):
    return session.post("/confirm", id=answer["confirmations"][-1]["id"], decision="approve")


def inbox(user):
    return [(note["sender"], note.get("platform")) for note in ok(user.get("/inbox"))["messages"]]


def test_friends_message_each_other_across_platforms(owner, visitor, model):
    session = owner.session()
    assert ok(approve(session, ask(session, model, to="vic")))["status"] == "failed"
    friend = befriend(owner, visitor)
    assert befriend(owner, visitor) == friend
    assert (listed(owner), [person["name"] for person in listed(visitor)]) == ([friend], ["olga"])

    for sender, recipient in ((owner, visitor), (visitor, owner)):
        session = sender.session()
        answer = ask(session, model, to=recipient.name)
        assert listed(sender)[0]["platform"] in answer["confirmations"][0]["summary"]
        assert ok(approve(session, answer))["status"] == "done"
        assert inbox(recipient) == [(sender.name, listed(recipient)[0]["platform"])]


def test_a_first_party_user_can_be_a_friend(server, owner, model):
    visitor, session = server.user("social.message"), owner.session()
    assert befriend(owner, visitor)["platform"] == "first-party"
    assert ok(approve(session, ask(session, model, to=visitor.name)))["status"] == "done"


def test_a_socket_pairs_as_rest_does(owner, visitor):
    proof = {"proof": proof_for(owner, visitor)}
    with connected(owner.client, "/api/v1/companion/socket", token=owner.token) as peer:
        peer.ask("hello", {"events": False})
        assert peer.ask("control.pair", proof)["code"] == "forbidden"
    with connected(owner.client, "/api/v1/companion/socket", token=owner.token) as peer:
        peer.ask("hello", {"visitor": {"id": "v"}, "events": False})
        assert [peer.ask("control.pair", proof)["friend"]] == listed(owner)
        assert peer.ask("control.pair", proof)["field"] == "proof"


def test_a_template_cannot_pass_for_no_platform(server, owner, model):
    namesake = server.platform(*SOCIAL, "wallet.read", name="first-party").user("vic")
    platform = befriend(owner, namesake)["platform"]
    model.will(calls(("pay", {"to": ok(namesake.get("/wallet"))["address"], "amount": 5})))
    [asked] = server.user("wallet.spend").session().say()["confirmations"]

    assert platform.startswith("agent_")
    assert f"to the platform {platform!r} for its user 'vic'" in asked["summary"]


def test_a_name_that_two_users_have_needs_its_platform(shop, owner, visitor, model):
    namesake, theirs, session = shop.user("vic"), befriend(owner, visitor), owner.session()
    ours = listed(visitor)[0]["platform"]
    told = ask(session, model, to="vic")["text"]
    assert (ours in told, theirs["platform"] in told) == (True, True)
    assert "no friend" in ask(session, model, to="vic", platform="elsewhere")["text"]
    assert ok(session.get("/confirm"))["pending"] == []

    ok(approve(session, ask(session, model, to="vic", platform=ours)))
    assert (inbox(namesake), inbox(visitor)) == ([("olga", None)], [])
    ok(approve(session, ask(session, model, to="vic", platform=theirs["platform"])))
    assert (inbox(namesake), inbox(visitor)) == ([("olga", None)], [("olga", ours)])


@pytest.mark.parametrize("by_owner", [True, False])
def test_either_ends_it_and_a_waiting_message_stops(owner, visitor, model, by_owner):
    befriend(owner, visitor)
    spare, session = proof_for(owner, visitor), owner.session()
    for_another = ask(session, model, to="olga")
    waiting = ask(session, model, to="vic")
    ender = owner if by_owner else visitor
    path = f"/friends/{listed(ender)[0]['id']}"
    ok(ender.delete(path))

    assert (listed(owner), listed(visitor)) == ([], [])
    assert refusal(ender.delete(path)) == (404, "not_found")
    assert "friendship has ended" in session.events()[-1]["payload"]["outcome"]
    assert refusal(pair(owner, spare)) == (400, "invalid_request")
    befriend(owner, visitor)
    assert refusal(approve(session, waiting)) == (409, "confirm_resolved")
    assert ok(approve(session, for_another))["status"] == "done"
    assert inbox(visitor) == []


def test_a_message_that_slips_past_the_end_reaches_nobody(server, shop, owner, visitor, model):
    friend, session = befriend(owner, visitor), owner.session()
    waiting, namesake = ask(session, model, to="vic"), shop.user("vic")

    async def end(companion):
        async with companion.database.write() as tx:
            await tx.run(tables.friendships.delete().filter_by(friend_id=friend["id"]))

    server.elsewhere(end)
    assert ok(approve(session, waiting))["status"] == "failed"
    assert (inbox(visitor), inbox(namesake)) == ([], [])


def test_a_proof_works_once_for_one_owner_and_for_nothing_else(server, shop, owner, visitor):
    proof = proof_for(owner, visitor)
    assert refusal(User(server.client, proof).get("/friends")) == (401, "invalid_token")
    assert refusal(pair(shop.user("other"), proof)) == (400, "invalid_request")
    assert refusal(pair(owner, visitor.token)) == (400, "invalid_request")
    assert refusal(owner.session().post("/pair", proof=proof)) == (403, "forbidden")
    with ThreadPoolExecutor() as pool:
        statuses = [response.status_code for response in pool.map(pair, [owner] * 4, [proof] * 4)]
    assert sorted(statuses) == [200, 400, 400, 400]


def test_pairing_again_while_it_ends_leaves_both_sides_alike(owner, visitor):
    for _ in range(8):
        friend, session = befriend(owner, visitor), owner.session(visitor={"id": "v"})
        proof = proof_for(owner, visitor)
        with ThreadPoolExecutor() as pool:
            paired = pool.submit(session.post, "/pair", proof=proof)
            ok(owner.delete(f"/friends/{friend['id']}"))
        assert paired.result().status_code in (200, 400)
        assert len(listed(owner)) == len(listed(visitor))


def test_a_proof_expires(owner, visitor, travel):
    proof = proof_for(owner, visitor)
    travel(6 * clock.MINUTE)
    assert refusal(pair(owner, proof)) == (400, "invalid_request")


def test_a_proof_names_another_user(owner):
    own_id = ok(owner.post("/session", visitor={"id": "v"}))["owner"]
    assert refusal(owner.post("/friends/proofs", owner=own_id)) == (400, "invalid_request")
    assert refusal(owner.post("/friends/proofs", owner="nobody")) == (404, "not_found")


def test_a_full_list_of_friends_leaves_no_half_of_a_friendship(shop, owner, visitor, monkeypatch):
    monkeypatch.setattr(friends, "MOST_FRIENDS", 1)
    befriend(owner, visitor)
    late = shop.user("late")
    assert refusal(pair(owner, proof_for(owner, late))) == (403, "forbidden")
    assert listed(late) == []
