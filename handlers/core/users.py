from collections.abc import Collection

from sqlalchemy import select

from handlers.core.ids import new_id
from handlers.storage.database import Transaction
from handlers.storage.tables import users

FIRST_PARTY_REALM = ""


async def ensure(tx: Transaction, name: str, realm: str = FIRST_PARTY_REALM) -> str:
    """The id of the user with this name, who is created if new."""
    insert = tx.insert(users).values(id=new_id("user"), realm=realm, name=name)
    keep = insert.on_conflict_do_update(index_elements=["realm", "name"], set_={"name": name})
    return str((await tx.one(keep.returning(users.c.id))).id)


async def lock(tx: Transaction, user_id: str) -> None:
    """Changes to one user's access take turns. Rows that refer to the user can still be added."""
    await tx.one(select(users.c.id).where(users.c.id == user_id).with_for_update(key_share=True))


async def lock_all(tx: Transaction, user_ids: Collection[str]) -> None:
    """In the order of their ids, so that two workers cannot each wait for the other."""
    named = select(users.c.id).where(users.c.id.in_(user_ids)).order_by(users.c.id)
    await tx.all(named.with_for_update(key_share=True))
