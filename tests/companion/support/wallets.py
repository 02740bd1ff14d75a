"""Users with money, and an audit of the ledger."""

from collections import Counter

from handlers.core.wallet.wallets import credit
from handlers.storage import tables
from tests.companion.support.accounts import Person
from tests.companion.support.deployment import ok

SCOPES = ("wallet.read", "wallet.spend")


def deposit(server, name, amount):
    return server.elsewhere(lambda companion: credit(companion.database, name, amount))


def wallet(user, **page):
    return ok(user.get("/wallet", **page))


class Holder:
    """A user with a wallet, signed in at the pages, with a passkey."""

    def __init__(self, server, balance=0):
        self.user = server.user(*SCOPES)
        self.name, self.address = self.user.name, wallet(self.user)["address"]
        self.person = Person(server, self.name)
        self.passkey = self.person.add_passkey()
        if balance:
            deposit(server, self.name, balance)

    @property
    def balance(self):
        return wallet(self.user)["balance"]

    def approve(self, confirmation_id):
        return self.person.approve(confirmation_id, self.passkey)


def rows(server, table):
    async def read(companion):
        async with companion.database.read() as tx:
            return await tx.all(table.select())

    return server.elsewhere(read)


def audit(server):
    """Checks the whole ledger, which must be at rest, and returns its entries."""
    entries = sorted(rows(server, tables.ledger_entries), key=lambda entry: entry.seq or 0)
    sums = Counter()
    for entry in entries:
        sums[entry.transfer_id] += entry.amount
    assert not any(sums.values()), "The ledger does not sum to zero."
    assert sums.keys() == {transfer.id for transfer in rows(server, tables.transfers)}
    for held in rows(server, tables.wallets):
        balance = held.balance
        for entry in reversed([entry for entry in entries if entry.account == held.address]):
            assert entry.balance == balance >= 0, "A balance does not follow from its entries."
            balance -= entry.amount
            assert entry.seq > 1 or balance == 0
    return entries
