"""A signed key's world state counts only with a Standard Webhooks signature, and only once."""

from collections.abc import Collection, Mapping

from apivow.runtime import InvalidSignature, verify_webhook
from generated import errors
from handlers.core import clock
from handlers.core.access import tickets
from handlers.core.callers import Caller
from handlers.storage.database import Transaction

# Well over the ten minutes in which one timestamp is accepted.
_REMEMBERED_FOR = clock.HOUR


def verified(caller: Caller, body: bytes, headers: Mapping[str, str]) -> str:
    """Returns the request's ticket. No session is in it, since none is in what was signed."""
    try:
        verify_webhook(body, headers, caller.signing_secret or (), clock.now() / clock.SECOND)
    except InvalidSignature as error:
        raise errors.InvalidSignature(f"This key must sign its world state. {error}") from None
    return f"{caller.client} {headers['webhook-id']}"


async def claim(tx: Transaction, sent: Collection[str]) -> set[str]:
    """Returns the tickets that are used for the first time."""
    return await tickets.claim(tx, sent, "signed request", _REMEMBERED_FOR)
