"""Users as they are named to one another: by a name and a platform, since names repeat."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, func, select

from handlers.storage.database import Transaction
from handlers.storage.tables import agents, friendships, users

FIRST_PARTY = "first-party"
"""The platform of a user who belongs to no template."""

# A template of that name goes by its id, or its users would pass for first-party ones.
_PLATFORM = func.coalesce(func.nullif(agents.c.name, FIRST_PARTY), agents.c.id, FIRST_PARTY)

EVERYONE = select(users.c.id, users.c.name, _PLATFORM.label("platform")).select_from(
    users.outerjoin(agents, agents.c.id == users.c.realm)
)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    platform: str


def friends_of(user_id: str) -> Select[*tuple[Any, ...]]:
    is_friend = (friendships.c.friend_id == users.c.id) & (friendships.c.user_id == user_id)
    return EVERYONE.join(friendships, is_friend)


async def found(tx: Transaction, query: Select[*tuple[Any, ...]]) -> list[Person]:
    return [Person(*row) for row in await tx.all(query)]


async def get(tx: Transaction, user_id: str) -> Person:
    [person] = await found(tx, EVERYONE.where(users.c.id == user_id))
    return person
