"""Each user's wallet: reading it, the operator's deposits, and paying with the user's approval."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from generated import errors
from generated.scopes import Scope
from handlers.core.actions import Action, ActionFailed, Approval, InTransaction
from handlers.core.callers import Caller
from handlers.core.ids import new_id
from handlers.core.metering.limits import Limits
from handlers.core.social import people
from handlers.core.users import FIRST_PARTY_REALM
from handlers.core.wallet import ledger
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.tables import ledger_entries, transfers, users, wallets

_PARAMETERS = {
    "type": "object",
    "required": ["to", "amount"],
    "properties": {
        "to": {"type": "string", "maxLength": 128, "description": "The payee's wallet address."},
        "amount": {
            "type": "integer",
            "minimum": 1,
            "maximum": ledger.MOST_UNITS,
            "description": "In whole minor units, such as cents.",
        },
    },
    # The approval page shows the arguments, so any other could tell the user a different story.
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Entry:
    id: str
    amount: int
    balance: int
    counterparty: str | None
    """None for a deposit."""
    created_at: int


@dataclass(frozen=True)
class Wallet:
    address: str
    balance: int
    entries: list[Entry]


@dataclass
class Wallets:
    database: Database
    limits: Limits

    @property
    def action(self) -> Action:
        return Action(
            name="pay",
            description="Pay another wallet's address from this user's wallet.",
            parameters=_PARAMETERS,
            scope=Scope.WALLET_SPEND,
            resolve=_resolve,
            summarize=lambda args: f"Pay {_words(args)}.",
            perform=InTransaction(self._pay),
        )

    async def read(self, caller: Caller, limit: int, offset: int) -> Wallet:
        async with self.database.read() as tx:
            if wallet := await ledger.wallet_of(tx, caller.subject):
                return await _with_entries(tx, wallet, limit, offset)
        async with self.database.write() as tx:
            wallet = await ledger.open_wallet(tx, caller.subject)
            return await _with_entries(tx, wallet, limit, offset)

    async def _pay(self, tx: Transaction, approval: Approval) -> str:
        args = approval.args
        payer = (await ledger.open_wallet(tx, approval.user_id)).address
        try:
            await self.limits.payments.spend(tx, approval.user_id)
            await ledger.transfer(tx, approval.id, payer, args["to"], args["amount"])
        except (ledger.Refused, errors.RateLimited) as refusal:
            raise ActionFailed(f"Nothing was paid. {refusal}") from None
        return f"Paid {_words(args)}."


async def credit(database: Database, user_name: str, amount: int) -> int:
    """Returns the new balance. A new name is refused, since a deposit cannot be taken back."""
    named = select(users.c.id).where(users.c.realm == FIRST_PARTY_REALM, users.c.name == user_name)
    async with database.write() as tx:
        if (user := await tx.first(named)) is None:
            raise errors.NotFound(f"No user is called {user_name!r}. The command `key` makes one.")
        address = (await ledger.open_wallet(tx, user.id)).address
        try:
            return await ledger.transfer(tx, new_id("dep"), ledger.OPERATOR, address, amount)
        except ledger.Refused as refusal:
            raise errors.InvalidRequest(str(refusal), field="amount") from None


async def _resolve(tx: Transaction, user_id: str, args: dict[str, Any]) -> dict[str, Any]:
    """Adds whose the address is, from our own records. That never changes."""
    if (await tx.one(users.select().where(users.c.id == user_id))).realm != FIRST_PARTY_REALM:
        raise ActionFailed("A platform's user cannot spend.")
    wallet = await tx.first(wallets.select().where(wallets.c.address == args["to"]))
    if wallet is None:
        raise ActionFailed("No wallet has this address. Ask the user for the payee's address.")
    if wallet.user_id == user_id:
        raise ActionFailed("This is the user's own address, and a wallet cannot pay itself.")
    payee = await people.get(tx, wallet.user_id)
    # JSON Schema takes 5.0 for an integer.
    resolved = {"amount": int(args["amount"]), "to": wallet.address, "payee": payee.name}
    return resolved | ({} if payee.platform == people.FIRST_PARTY else {"platform": payee.platform})


def _words(args: dict[str, Any]) -> str:
    # A platform names its own users, so it comes before a name that could pass for anyone's.
    owner = f"the platform {args['platform']!r} for its user" if "platform" in args else "the user"
    units = "minor unit" if args["amount"] == 1 else "minor units"
    return f"{args['amount']:,} {units} to {owner} {args['payee']!r}, at {args['to']}"


async def _with_entries(tx: Transaction, wallet: Row, limit: int, offset: int) -> Wallet:
    """An entry that is newer than the balance is left out, so that the two agree."""
    seq = ledger_entries.c.seq
    rows = await tx.all(
        select(ledger_entries, transfers.c.created_at)
        .join(transfers)
        .where(ledger_entries.c.account == wallet.address, seq <= wallet.last_seq - offset)
        .order_by(seq.desc())
        .limit(limit)
    )
    return Wallet(wallet.address, wallet.balance, [*map(_entry, rows)])


def _entry(row: Row) -> Entry:
    counterparty = None if row.counterparty == ledger.OPERATOR else row.counterparty
    return Entry(row.transfer_id, row.amount, row.balance, counterparty, row.created_at)
