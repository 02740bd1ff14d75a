from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import wallet as api
from handlers.core.callers import Caller
from handlers.core.wallet.wallets import Entry, Wallets


@dataclass
class WalletHandlers(api.WalletApi[Caller]):
    wallets: Wallets

    @override
    async def get_wallet(
        self, request: api.GetWalletRequest, context: Context[Caller]
    ) -> models.Wallet:
        wallet = await self.wallets.read(context.principal, request.limit, request.offset)
        entries = [*map(_entry, wallet.entries)]
        return models.Wallet(balance=wallet.balance, address=wallet.address, entries=entries)


def _entry(entry: Entry) -> models.WalletEntry:
    return models.WalletEntry(
        id=entry.id,
        kind="payment" if entry.counterparty else "deposit",
        amount=entry.amount,
        balance=entry.balance,
        counterparty=entry.counterparty,
        created_at=entry.created_at,
    )
