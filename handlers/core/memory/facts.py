"""Long-term memory: facts on a shelf for each of a user's apps, and on one that they share."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from sqlalchemy import ClauseElement, FromClause, Select, String, bindparam, func, select, union_all

from generated import errors
from generated.scopes import Scope
from handlers.core import clock
from handlers.core.callers import Caller
from handlers.core.ids import digest, new_id
from handlers.core.memory.terms import terms
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.engines import Engine
from handlers.storage.prepared import Prepared
from handlers.storage.search_index import SHELVES, Index
from handlers.storage.tables import fact_postings, facts

Namespace: TypeAlias = Literal["app", "core"]
FactKind: TypeAlias = Literal["identity", "preference", "other"]
KINDS: tuple[FactKind, ...] = get_args(FactKind)

_Scopes = dict[Namespace, Scope]
_READ: _Scopes = {"app": Scope.MEMORY_READ_APP, "core": Scope.MEMORY_READ_CORE}
_WRITE: _Scopes = {"app": Scope.MEMORY_WRITE_APP, "core": Scope.MEMORY_WRITE_CORE}
_MOST_QUERY_TERMS = 300
MOST_ON_A_SHELF = 10_000
MOST_FOR_A_USER = 50_000
# The parameter is the kinds' names, with spaces between. No name is part of another.
_IS_OF_THE_KINDS = bindparam("kinds", type_=String).contains(facts.c.kind)


def _adding(engine: Engine) -> ClauseElement:
    row: dict[str, Any] = {column.name: bindparam(column.name) for column in facts.columns}
    return engine.insert(facts).values(row).on_conflict_do_nothing()


def _by_age(source: FromClause) -> Select[*tuple[Any, ...]]:
    return source.select().order_by(source.c.created_at.desc(), source.c.id.desc())


def _newest_on(shelf: str) -> Select[*tuple[Any, ...]]:
    """Each shelf is read apart, since only then does its index give the order."""
    newest = _by_age(facts).where(facts.c.shelf == bindparam(shelf), _IS_OF_THE_KINDS)
    return newest.limit(bindparam("reach")).subquery().select()


def _count(column: str) -> Any:
    return select(func.count()).where(facts.c[column] == bindparam(column)).scalar_subquery()


_INDEX = Index(facts, fact_postings)
_INDEX_BY_KIND = Index(
    facts,
    fact_postings,
    select(facts.c.id).where(facts.c.shelf.in_(SHELVES), ~_IS_OF_THE_KINDS),
)
_ADD = Prepared(_adding)
_SAME = Prepared(facts.select().filter_by(shelf=bindparam("shelf"), digest=bindparam("digest")))
_HELD = Prepared(select(_count("shelf").label("on_shelf"), _count("user_id").label("in_all")))
_NEWEST = Prepared(
    _by_age(union_all(_newest_on("one"), _newest_on("other")).subquery())
    .limit(bindparam("limit"))
    .offset(bindparam("offset")),
    can_be_slow=True,
)


@dataclass(frozen=True)
class Fact:
    id: str
    text: str
    namespace: Namespace
    kind: FactKind
    created_at: int


@dataclass
class Memory:
    database: Database
    limits: Limits

    async def search(
        self,
        caller: Caller,
        query: str = "",
        namespace: Namespace | None = None,
        kind: FactKind | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Fact]:
        shelves, kinds = _shelves(caller, _READ), [kind] if kind else KINDS
        if namespace:
            caller.require(_READ[namespace])
            shelves = [_shelf(caller.subject, caller.app, namespace)]
        async with self.database.read() as tx:
            if query.strip():
                return await _matching(tx, shelves, kinds, query, limit, offset)
            return await _newest(tx, shelves, kinds, limit, offset)

    async def remember(
        self, caller: Caller, text: str, namespace: Namespace, kind: FactKind | None = None
    ) -> Fact:
        caller.require(_WRITE[namespace])
        async with self.database.write() as tx:
            await self.limits.writes.spend(tx, caller.subject)
            if fact := await store(tx, caller.subject, caller.app, text, namespace, kind):
                return fact
            raise errors.Forbidden(
                f"Memory is full: a namespace holds {MOST_ON_A_SHELF:,} facts, and a user "
                f"{MOST_FOR_A_USER:,}. Delete some first."
            )

    async def forget(self, caller: Caller, fact_id: str) -> None:
        query = facts.delete().where(facts.c.id == fact_id)
        async with self.database.write() as tx:
            if not await tx.run(query.where(facts.c.shelf.in_(_shelves(caller, _WRITE)))):
                raise errors.NotFound


async def store(
    tx: Transaction,
    user_id: str,
    app: str,
    text: str,
    namespace: Namespace,
    kind: FactKind | None = None,
) -> Fact | None:
    """None if the fact is new and there is no room for it. A kind replaces a stored fact's."""
    key = {"shelf": _shelf(user_id, app, namespace), "digest": digest(text)}
    held = await tx.one(_HELD, user_id=user_id, shelf=key["shelf"])
    if held.on_shelf < MOST_ON_A_SHELF and held.in_all < MOST_FOR_A_USER:
        fact = Fact(new_id("fact"), text, namespace, kind or "other", clock.now())
        if await tx.run(_ADD, user_id=user_id, **key, **vars(fact)):
            await _INDEX.add(tx, key["shelf"], {fact.id: terms(text)})
            return fact
    if kind:
        await tx.run(facts.update().filter_by(**key).values(kind=kind))
    row = await tx.first(_SAME, **key)
    return _fact(row) if row else None


def readable(caller: Caller) -> list[Namespace]:
    return _granted(caller, _READ)


async def recall(
    tx: Transaction,
    caller: Caller,
    namespaces: Collection[Namespace],
    kinds: Collection[FactKind],
    cue: str,
    count: int,
) -> list[str]:
    """The facts that best match the cue, made up to `count` with the newest."""
    shelves = [_shelf(caller.subject, caller.app, namespace) for namespace in namespaces]
    if not (newest := await _newest(tx, shelves, kinds, count)):
        return []
    found = [*await _matching(tx, shelves, kinds, cue, count), *newest]
    return list(dict.fromkeys(fact.text for fact in found))[:count]


async def _newest(
    tx: Transaction, shelves: list[str], kinds: Collection[FactKind], limit: int, offset: int = 0
) -> list[Fact]:
    if not shelves:
        return []
    one, other, *_ = *shelves, ""
    page = {"limit": limit, "offset": offset, "reach": offset + limit}
    return [*map(_fact, await tx.all(_NEWEST, one=one, other=other, kinds=" ".join(kinds), **page))]


async def _matching(
    tx: Transaction,
    shelves: list[str],
    kinds: Collection[FactKind],
    text: str,
    limit: int,
    offset: int = 0,
) -> list[Fact]:
    if not shelves:
        return []
    wanted = terms(text)[:_MOST_QUERY_TERMS]
    index = _INDEX if kinds == KINDS else _INDEX_BY_KIND
    found = await index.search(tx, shelves, wanted, limit, offset, kinds=" ".join(kinds))
    return [*map(_fact, found)]


def _fact(row: Row) -> Fact:
    return Fact(row.id, row.text, row.namespace, row.kind, row.created_at)


def _granted(caller: Caller, scopes: _Scopes) -> list[Namespace]:
    return [namespace for namespace, scope in scopes.items() if scope in caller.scopes]


def _shelves(caller: Caller, scopes: _Scopes) -> list[str]:
    return [_shelf(caller.subject, caller.app, namespace) for namespace in _granted(caller, scopes)]


def _shelf(user_id: str, app: str, namespace: Namespace) -> str:
    return user_id if namespace == "core" else f"{user_id}/{app}"
