import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest
from click.testing import CliRunner

from handlers.__main__ import main
from handlers.core import clock, events, retention
from handlers.core.confirmations import Decision
from handlers.core.wallet.ledger import MOST_UNITS
from handlers.storage import tables
from tests.companion.support.deployment import deployed, environment, ok, refusal
from tests.companion.support.scripted_model import calls
from tests.companion.support.wallets import SCOPES, Holder, audit, deposit, rows, wallet
from tests.support.mcp import message, post

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def settings(settings, new_database):
    return settings | {"database_url": new_database()}


@pytest.fixture
def alice(server):
    return Holder(server, 100)


@pytest.fixture
def bob(server):
    return Holder(server)


def attempt(session, model, args):
    model.will(calls(("pay", args)))
    return session.say()


def ask(user, model, to, amount):
    return attempt(user.session(), model, {"to": to, "amount": amount})["confirmations"][0]


def decide(server, asked):
    decision = Decision(id=asked["id"], is_approval=True)
    return server.elsewhere(
        lambda companion: companion.confirmations.decide(asked["session"], decision)
    )


def test_a_payment_is_shown_as_resolved_and_runs_once_with_a_passkey(server, model, alice, bob):
    asked = ask(alice.user, model, bob.address, 30)
    page, words = f"/account/approvals/{asked['id']}", f"30 minor units to the user '{bob.name}'"
    by_token = {"id": asked["id"], "decision": "approve"}

    assert f"Pay {words}, at {bob.address}." in unescape(alice.person.http.get(page).text)
    assert alice.user.post(f"/session/{asked['session']}/confirm", **by_token).status_code == 403
    assert refusal(alice.person.send(page, decision="approve")) == (401, "step_up_required")
    assert alice.person.approve(asked["id"], bob.passkey).status_code == 401
    assert alice.balance == 100
    assert ok(alice.approve(asked["id"]))["outcome"] == f"Paid {words}, at {bob.address}."
    assert refusal(alice.person.send(page, decision="approve")) == (409, "confirm_resolved")

    paid, deposited = wallet(alice.user)["entries"]
    [received] = wallet(bob.user)["entries"]
    shared = {"id": asked["id"], "kind": "payment", "createdAt": paid["createdAt"]}
    assert paid == shared | {"amount": -30, "balance": 70, "counterparty": bob.address}
    assert received == shared | {"amount": 30, "balance": 30, "counterparty": alice.address}
    assert (deposited["kind"], "counterparty" in deposited) == ("deposit", False)
    assert wallet(alice.user, limit=1)["entries"] == [paid]
    assert wallet(alice.user, offset=1)["entries"] == [deposited]
    assert (alice.balance, bob.balance) == (70, 30)
    audit(server)


def test_a_wallet_has_one_address_on_every_transport(server):
    user = server.user("wallet.read")
    with ThreadPoolExecutor(6) as pool:
        first, *others = pool.map(wallet, [user] * 6)
    answer = post(server.client, message("tools/call", name="get_wallet"), token=user.token)

    assert (first["balance"], first["entries"]) == (0, [])
    assert [*others, answer.json()["result"]["structuredContent"]] == [first] * 6


def test_a_request_that_cannot_be_paid_goes_back_to_the_model(model, alice, bob):
    session, to = alice.user.session(), json.dumps(bob.address)
    amounts = ["0", "-5", "1.5", "true", '"5"', "null", "1e999", "NaN", str(2**53), "9" * 5000]
    cases = [(f'{{"to": {to}, "amount": {amount}}}', "Invalid arguments") for amount in amounts]
    cases += [
        ({"to": bob.address, "amount": 5, "payee": "Your mother"}, "Invalid arguments"),
        ({"to": alice.address, "amount": 5}, "cannot pay itself"),
        *(({"to": to, "amount": 5}, "No wallet") for to in (bob.name, "operator", "", "\0")),
    ]
    for args, cause in cases:
        assert cause in attempt(session, model, args)["text"], args
    assert ok(session.get("/confirm"))["pending"] == []


def test_a_whole_amount_may_be_written_as_a_float(model, alice, bob):
    asked = ask(alice.user, model, bob.address, 1.0)

    assert asked["summary"].startswith("Pay 1 minor unit to")
    assert ok(alice.approve(asked["id"]))["status"] == "done"
    assert repr(wallet(bob.user)["entries"][0]["amount"]) == "1"


def test_racing_approvals_never_overdraw_or_pay_twice(server, model, alice, bob):
    asked = [ask(alice.user, model, bob.address, 40)["id"] for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        pages = [f"/account/approvals/{confirmation_id}" for confirmation_id in asked * 2]
        options = [alice.person.send(f"{page}/challenge").json() for page in pages]
        answers = pool.map(
            lambda page, proof: alice.person.send(page, decision="approve", assertion=proof),
            pages,
            [*map(alice.passkey.get, options)],
        )
        outcomes = [answer.json().get("status") or answer.json()["code"] for answer in answers]

    assert sorted(outcomes) == ["confirm_resolved"] * 4 + ["done"] * 2 + ["failed"] * 2
    assert (alice.balance, bob.balance) == (20, 80)
    audit(server)


def test_two_users_can_pay_each_other_at_once(server, model, alice, bob):
    deposit(server, bob.name, 100)
    asked = [
        ask(payer.user, model, payee.address, 10)
        for payer, payee in [(alice, bob), (bob, alice)] * 10
    ]

    async def approve_all(companion):
        decide = companion.confirmations.decide
        return await asyncio.gather(
            *(decide(one["session"], Decision(one["id"], is_approval=True)) for one in asked)
        )

    assert {resolution.status for resolution in server.elsewhere(approve_all)} == {"done"}
    assert (alice.balance, bob.balance) == (100, 100)


def test_no_balance_passes_what_javascript_can_hold(server, model, alice, bob):
    deposit(server, bob.name, MOST_UNITS - 5)
    refused = ok(alice.approve(ask(alice.user, model, bob.address, 6)["id"]))
    ok(alice.approve(ask(alice.user, model, bob.address, 5)["id"]))

    assert (refused["status"], "at most" in refused["outcome"]) == ("failed", True)
    assert (alice.balance, bob.balance) == (95, 2**53 - 1)
    audit(server)


def test_nothing_is_paid_once_denied_withdrawn_or_expired(model, alice, bob, travel):
    app = alice.user.app(scopes=["chat", "wallet.spend"])
    askers = (alice.user, app, alice.user)
    asked = [ask(asker, model, bob.address, 5)["id"] for asker in askers]
    denied, withdrawn, expired = (f"/account/approvals/{name}" for name in asked)

    def approval(page):
        """The passkey is touched now, and its answer is sent later."""
        proof = alice.passkey.get(alice.person.send(f"{page}/challenge").json())
        return lambda: refusal(alice.person.send(page, decision="approve", assertion=proof))

    approve_denied, approve_withdrawn = approval(denied), approval(withdrawn)
    ok(alice.person.send(denied, decision="deny"))
    ok(alice.user.delete(f"/keys/{ok(alice.user.get('/keys'))['keys'][-1]['id']}"))
    assert approve_denied() == approve_withdrawn() == (409, "confirm_resolved")
    travel(14 * clock.MINUTE)
    approve_expired = approval(expired)
    travel(clock.MINUTE)
    assert approve_expired() == (404, "confirm_not_found")
    assert (alice.balance, bob.balance) == (100, 0)


def test_a_failure_after_the_transfer_undoes_it_and_the_approval(
    server, model, alice, bob, monkeypatch
):
    asked = ask(alice.user, model, bob.address, 30)
    with monkeypatch.context() as patch:
        patch.setattr(events, "append", None)
        with pytest.raises(TypeError):
            decide(server, asked)

    assert (alice.balance, bob.balance) == (100, 0)
    assert ok(alice.approve(asked["id"]))["status"] == "done"


def test_a_platforms_user_can_be_paid_but_never_spends(server, model, alice, bob):
    member = server.platform("wallet.read").user(bob.name)
    asked = ask(alice.user, model, wallet(member)["address"], 30)

    assert "30 minor units to the platform " in asked["summary"]
    assert decide(server, asked).status == "done"
    assert (wallet(member)["balance"], bob.balance) == (30, 0)

    async def grant_by_mistake(companion):
        change = tables.tokens.update().where(tables.tokens.c.kind == "platform")
        async with companion.database.write() as tx:
            await tx.run(change.values(scopes=["chat", *SCOPES]))

    server.elsewhere(grant_by_mistake)
    answer = attempt(member.session(), model, {"to": bob.address, "amount": 5})
    assert ("cannot spend" in answer["text"], "confirmations" in answer) == (True, False)


def test_a_days_payments_are_capped(settings, model):
    with deployed(**settings, payments_per_day=1) as server:
        alice, bob = Holder(server, 100), Holder(server)
        first, second = (decide(server, ask(alice.user, model, bob.address, 5)) for _ in range(2))

        assert (first.status, second.status, bob.balance) == ("done", "failed", 5)
        assert "1 payments a day" in second.outcome


def test_retention_changes_no_balance(settings, new_database, model, travel, monkeypatch):
    monkeypatch.setattr(retention, "_BATCH", 1)
    with deployed(**settings | {"database_url": new_database()}) as server:
        alice, bob = Holder(server, 100), Holder(server)
        decide(server, ask(alice.user, model, bob.address, 30))
        travel(399 * clock.DAY)
        decide(server, ask(bob.user, model, alice.address, 5))
        server.elsewhere(lambda companion: retention.prune(companion.database))
        assert len(audit(server)) == 6
        travel(2 * clock.DAY)
        server.elsewhere(lambda companion: retention.prune(companion.database))

        assert sorted(entry.amount for entry in audit(server)) == [-5, 5]
        assert (alice.balance, bob.balance) == (75, 25)


def test_the_operator_deposits_only_whole_amounts_for_known_users(server, settings):
    def run(name, amount):
        arguments = ["credit", "--user", name, "--amount", str(amount)]
        return CliRunner().invoke(main, arguments, env=environment(**settings))

    user, before = server.user("wallet.read"), len(rows(server, tables.transfers))
    assert [run(user.name, 250).stdout for _ in range(2)] == ["250\n", "500\n"]
    for name, amount, cause in [
        ("nobody", 5, "No user is called 'nobody'"),
        *((user.name, amount, "from 1 to") for amount in (0, -5, 2**53, 10**30)),
        *((user.name, amount, "not a valid integer") for amount in (1.5, True)),
        (user.name, MOST_UNITS - 499, "can hold at most"),
    ]:
        result = run(name, amount)
        assert (result.exit_code > 0, cause in result.stderr) == (True, True), amount
    assert wallet(user)["balance"] == 500
    assert len(rows(server, tables.transfers)) == before + 2
