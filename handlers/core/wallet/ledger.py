"""A double-entry ledger in whole minor units. Only `transfer` changes a balance."""

from sqlalchemy import select

from handlers.core import clock
from handlers.core.ids import new_id
from handlers.storage.database import Row, Transaction
from handlers.storage.tables import ledger_entries, transfers, wallets

OPERATOR = "operator"
"""The account that deposits come from. It has entries, but no wallet and so no floor."""
MOST_UNITS = 2**53 - 1
"""Of a balance. JavaScript would round a larger number."""


class Refused(Exception):
    """Nothing was written. The message names no balance, which its reader may not be allowed."""


async def wallet_of(tx: Transaction, user_id: str) -> Row | None:
    return await tx.first(wallets.select().where(wallets.c.user_id == user_id))


async def open_wallet(tx: Transaction, user_id: str) -> Row:
    """The user's wallet, which is made if there is none yet."""
    insert = tx.insert(wallets).values(address=new_id("addr"), user_id=user_id)
    await tx.run(insert.on_conflict_do_nothing())
    return await tx.one(wallets.select().where(wallets.c.user_id == user_id))


async def transfer(tx: Transaction, transfer_id: str, payer: str, payee: str, amount: int) -> int:
    """Moves an amount to a wallet, and returns that wallet's balance. An id can be used once."""
    if not 0 < amount <= MOST_UNITS:
        raise Refused(f"An amount is a whole number of minor units from 1 to {MOST_UNITS:,}.")
    # In one order, so that two users who pay each other cannot each hold a lock that both need.
    both = select(wallets).where(wallets.c.address.in_([payer, payee])).order_by(wallets.c.address)
    held = {wallet.address: wallet for wallet in await tx.all(both.with_for_update())}
    if payer != OPERATOR and held[payer].balance < amount:
        raise Refused("The wallet's balance is too low.")
    if held[payee].balance + amount > MOST_UNITS:
        raise Refused(f"A wallet can hold at most {MOST_UNITS:,} minor units.")
    await tx.add(transfers, id=transfer_id, created_at=clock.now())
    for account, other, change in ((payer, payee, -amount), (payee, payer, amount)):
        seq = balance = None
        if account != OPERATOR:
            seq, balance = held[account].last_seq + 1, held[account].balance + change
            await tx.update(wallets, address=account, last_seq=seq, balance=balance)
        entry = {"account": account, "counterparty": other, "amount": change}
        await tx.add(ledger_entries, transfer_id=transfer_id, seq=seq, balance=balance, **entry)
    return int(held[payee].balance + amount)
