"""Each payment is approved on two workers at once, while first one and then the other is killed."""

import asyncio
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

import httpx2
import pytest
from sqlalchemy import exists, select

from handlers.storage.tables import confirmations, transfers
from tests.companion.support.deployment import NO_LIMITS, Deployment, Session
from tests.companion.support.scripted_model import calls
from tests.companion.support.wallets import Holder, audit
from tests.companion.support.workers import Worker

pytestmark = pytest.mark.stress

KILLS = 4
HOLDERS = 3
PAYMENTS_PER_SESSION = 8
# Small beside the amounts, so that wallets keep running dry.
DEPOSIT = 60


class Payment(NamedTuple):
    id: str
    payer: Holder
    payee: str
    amount: int
    session: Session


def ask(payer, holders, model, chance):
    payees = [holder.address for holder in holders if holder is not payer]
    amounts = chance.sample(range(1, 50), PAYMENTS_PER_SESSION)
    model.will(calls(*(("pay", {"to": chance.choice(payees), "amount": n}) for n in amounts)))
    session = payer.user.session()
    return [
        Payment(asked["id"], payer, asked["args"]["to"], asked["args"]["amount"], session)
        for asked in session.say()["confirmations"]
    ]


def approve(payment, worker):
    """Returns the outcome's status, the refusal's code, or how the worker failed to answer."""
    origin, person = f"http://localhost:{worker.port}", payment.payer.person
    page = f"{origin}/account/approvals/{payment.id}"
    try:
        answer = person.send(f"{page}/challenge")
        if answer.is_success:
            assertion = payment.payer.passkey.get(answer.json(), origin=origin)
            answer = person.send(page, decision="approve", assertion=assertion)
    except httpx2.ConnectError:
        return "down"
    except httpx2.TransportError:
        return "cut"
    return answer.json().get("status") or answer.json().get("code")


def half_paid_until(server, future):
    """Payments seen with a transfer but no result, or the reverse.

    A kill leaves only what a reader could see, so each look stands for a kill at that moment.
    """
    has_moved = exists().where(transfers.c.id == confirmations.c.id)
    halves = select(confirmations.c.id).where(has_moved != (confirmations.c.state == "done"))

    async def look(companion):
        seen = set()
        while not future.done():
            async with companion.database.read() as tx:
                seen.update(await tx.all(halves))
            await asyncio.sleep(0.005)
        return seen

    return server.elsewhere(look)


def test_the_ledger_balances_and_no_payment_runs_twice(new_database, settings, model):
    settings = settings | NO_LIMITS | {"database_url": new_database()}
    chance, answers = random.Random(1), {}
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(settings)) for _ in range(2)]
        pool = stack.enter_context(ThreadPoolExecutor(16))
        server = Deployment(workers[0].client, **settings)
        holders = [Holder(server, DEPOSIT) for _ in range(HOLDERS)]
        for number in range(KILLS):
            payments = [one for payer in holders * 2 for one in ask(payer, holders, model, chance)]
            chance.shuffle(payments)
            races = {paid: [pool.submit(approve, paid, at) for at in workers] for paid in payments}
            victim = (KILLS - number) % 2  # The last is not the one that the test then asks.
            assert not half_paid_until(server, races[chance.choice(payments[15:30])][victim])
            workers[victim].kill()
            answers |= {paid: [run.result() for run in race] for paid, race in races.items()}
            if number < KILLS - 1:
                workers[victim].start()
        results = [
            event["payload"]
            for session in {payment.session for payment in answers}
            for event in session.events()
            if event["type"] == "companion.confirm_result"
        ]
        balances = {holder.address: holder.balance for holder in holders}

    statuses = {result["id"]: result["status"] for result in results}
    assert sorted(result["id"] for result in results) == sorted(payment.id for payment in answers)
    expected = Counter({holder.address: DEPOSIT for holder in holders})
    for payment, heard in answers.items():
        told = [answer for answer in heard if answer not in ("confirm_resolved", "down", "cut")]
        assert told in ([], [statuses[payment.id]])
        if statuses[payment.id] == "done":
            expected[payment.payer.address] -= payment.amount
            expected[payment.payee] += payment.amount
    assert balances == dict(expected)
    assert min(balances.values()) >= 0
    assert sum(balances.values()) == HOLDERS * DEPOSIT
    paid = [entry for entry in audit(server) if entry.amount < 0 and entry.account in balances]
    done = [name for name, status in statuses.items() if status == "done"]
    assert sorted(entry.transfer_id for entry in paid) == sorted(done)

    tally = Counter(answer for heard in answers.values() for answer in heard)
    assert tally["cut"], "No kill met an approval."
    assert tally["failed"], "No wallet ran dry."
    print(f"{KILLS} kills, {len(answers)} payments, {len(done)} paid, answers: {dict(tally)}")
