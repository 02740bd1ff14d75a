"""A signed key's world state counts only with a Standard Webhooks signature, and only once."""

from collections.abc import Collection, Mapping

from sqlalchemy import ClauseElement

from apivow.runtime import InvalidSignature, verify_webhook
from generated import errors
from handlers.core import clock
from handlers.core.callers import Caller
from handlers.core.ids import digest
from handlers.storage.database import Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared, inserting_rows
from handlers.storage.tables import tickets

# Well over the ten minutes in which one timestamp is accepted.
_REMEMBERED_FOR = clock.HOUR


def verified(caller: Caller, body: bytes, headers: Mapping[str, str]) -> str:
    """Returns the request's ticket. No session is in it, since none is in what was signed."""
    try:
        verify_webhook(body, headers, caller.signing_secret or (), clock.now() / clock.SECOND)
    except InvalidSignature as error:
        raise errors.InvalidSignature(f"This key must sign its world state. {error}") from None
    return digest(f"{caller.client} {headers['webhook-id']}")


@Prepared
def _claim(engine: Engine) -> ClauseElement:
    insert = inserting_rows(engine, tickets, "sent")
    return insert.on_conflict_do_nothing().returning(tickets.c.digest)


async def claim(tx: Transaction, sent: Collection[str]) -> set[str]:
    """Returns the tickets that are used for the first time."""
    if not sent:
        return set()
    expiry = clock.now() + _REMEMBERED_FOR
    rows = [(ticket, "signed request", None, expiry) for ticket in sorted(sent)]
    return {row.digest for row in await tx.all(_claim, sent=rows)}
