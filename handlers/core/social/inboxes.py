"""Messages between users. A user can reach those of the same platform, and friends on any."""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import desc, func, select

from generated.scopes import Scope
from handlers.core import clock, confirmations
from handlers.core.actions import Action, ActionFailed, Approval
from handlers.core.callers import Caller
from handlers.core.social import people
from handlers.core.social.people import Person
from handlers.storage import tables
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import friendships, notes, users

MOST_IN_AN_INBOX = 10_000
_ACTION = "send_message"
_PARAMETERS = {
    "type": "object",
    "required": ["to", "text"],
    "properties": {
        "to": {"type": "string", "maxLength": 128, "description": "The other user's name."},
        "platform": {
            "type": "string",
            "maxLength": 256,
            "description": "Leave it out, unless several users have the name.",
        },
        "text": {"type": "string", "minLength": 1, "maxLength": 1500},
    },
}


@dataclass(frozen=True)
class Message:
    id: str
    sender: str
    platform: str | None
    """The sender's, if it is not the recipient's."""
    text: str
    created_at: int


@dataclass
class Inboxes:
    database: Database

    @property
    def action(self) -> Action:
        return Action(
            name=_ACTION,
            description="Send a message to another user, on this user's behalf.",
            parameters=_PARAMETERS,
            scope=Scope.SOCIAL_MESSAGE,
            resolve=_addressed,
            summarize=lambda args: f"Send {_addressee(args)} this message: {args['text']}",
            perform=self._send,
            is_idempotent=True,
            seconds=10,
        )

    async def of(self, caller: Caller, limit: int, offset: int) -> list[Message]:
        query = notes.select().where(notes.c.recipient_id == caller.subject)
        query = query.order_by(notes.c.created_at.desc(), notes.c.id.desc())
        async with self.database.read() as tx:
            rows = await tx.all(query.limit(limit).offset(offset))
        return [Message(row.id, row.sender, row.platform, row.text, row.created_at) for row in rows]

    async def _send(self, approval: Approval) -> str:
        args = approval.args
        async with self.database.write() as tx:
            if not await tx.first(notes.select().where(notes.c.id == approval.id)):
                sender = await people.get(tx, approval.user_id)
                await _deliver(tx, approval, sender, await _recipient(tx, sender, args))
        return f"The message was sent to {_addressee(args)}."


async def withdraw_between(tx: Transaction, one_id: str, other_id: str) -> None:
    """Stops the messages that either has waiting for the other."""
    one, other = await people.get(tx, one_id), await people.get(tx, other_id)
    waiting = tables.confirmations.select().filter_by(action=_ACTION).order_by("session_id")
    is_theirs = tables.confirmations.c.user_id.in_([one_id, other_id])
    for row in await tx.all(waiting.where(is_theirs, confirmations.is_waiting())):
        sender, recipient = (one, other) if row.user_id == one_id else (other, one)
        address = (row.args["to"], row.args.get("platform", sender.platform))
        if address == (recipient.name, recipient.platform):
            await confirmations.withdraw(tx, row, "It was not sent: the friendship has ended.")


async def _addressed(tx: Transaction, user_id: str, args: dict[str, Any]) -> dict[str, Any]:
    """With `platform` if, and only if, it is for a friend on another one.

    This is settled before the user is asked, so an approval cannot reach someone else of that name.
    """
    name, platform = args["to"], args.get("platform")
    sender = await people.get(tx, user_id)
    friends = await people.found(tx, people.friends_of(user_id).where(users.c.name == name))
    platforms = {friend.platform for friend in friends} - {sender.platform}
    if not platform and platforms:
        if await _neighbours(tx, sender, name):
            platforms.add(sender.platform)
        if len(platforms) > 1:
            choices = json.dumps(sorted(platforms), ensure_ascii=False)
            raise ActionFailed(f"Several users have this name. Ask which `platform`: {choices}.")
        [platform] = platforms
    if not platform or platform == sender.platform:
        return {"to": name, "text": args["text"]}
    if platform not in platforms:
        raise ActionFailed("The user has no friend of this name on that platform.")
    return {"to": name, "platform": platform, "text": args["text"]}


async def _recipient(tx: Transaction, sender: Person, args: dict[str, Any]) -> Person:
    if "platform" in args:
        # Locked, so that the friendship cannot end between this and the delivery.
        named = people.friends_of(sender.id).where(users.c.name == args["to"])
        friends = await people.found(tx, named.with_for_update(read=True, of=friendships))
        found = [friend for friend in friends if friend.platform == args["platform"]]
    else:
        found = await _neighbours(tx, sender, args["to"])
    if len(found) != 1:
        kind = "friend" if "platform" in args else "user"
        raise ActionFailed(f"No {kind} is called {_addressee(args)}.")
    return found[0]


async def _neighbours(tx: Transaction, sender: Person, name: str) -> list[Person]:
    """The user of this name on the sender's own platform, if there is one."""
    own = users.alias()
    realm = select(own.c.realm).where(own.c.id == sender.id).scalar_subquery()
    return await people.found(
        tx, people.EVERYONE.where(users.c.realm == realm, users.c.name == name)
    )


def _addressee(args: dict[str, Any]) -> str:
    return repr(args["to"]) + (f" (on {args['platform']!r})" if "platform" in args else "")


async def _deliver(tx: Transaction, approval: Approval, sender: Person, recipient: Person) -> None:
    insert = tx.insert(notes).values(
        id=approval.id,
        recipient_id=recipient.id,
        sender=sender.name,
        platform=sender.platform if "platform" in approval.args else None,
        text=approval.args["text"],
        created_at=clock.now(),
    )
    if await tx.first(insert.on_conflict_do_nothing().returning(notes.c.id)):
        await _make_room(tx, recipient.id)


async def _make_room(tx: Transaction, recipient_id: str) -> None:
    """A full inbox loses the oldest message of whoever sent most, so a flood displaces itself."""
    received = notes.c.recipient_id == recipient_id
    sender = (notes.c.sender, notes.c.platform)
    senders = select(*sender, func.count().label("sent")).where(received).group_by(*sender)
    counts = await tx.all(senders.order_by(desc("sent"), func.min(notes.c.created_at)))
    if sum(count.sent for count in counts) > MOST_IN_AN_INBOX:
        theirs = select(notes.c.id).where(received)
        theirs = theirs.filter_by(sender=counts[0].sender, platform=counts[0].platform)
        oldest = theirs.order_by(notes.c.created_at, notes.c.id).limit(1)
        await tx.run(notes.delete().where(notes.c.id.in_(oldest)))
