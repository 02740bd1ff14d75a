"""A user's documents, which all their apps share. They are stored and found as passages.

A document is written and deleted a few passages at a time, so that no other writer waits long.
Until it is whole nothing finds it, and `retention` clears what a dead worker leaves.
"""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, func, select

from generated import errors
from handlers.core import clock, users
from handlers.core.callers import Caller
from handlers.core.ids import digest, new_id
from handlers.core.memory.passages import split
from handlers.core.memory.terms import terms
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database, Row, Transaction
from handlers.storage.prepared import Prepared, inserting_rows, rows
from handlers.storage.search_index import SHELVES, Index
from handlers.storage.tables import documents, passage_postings, passages

MOST_DOCUMENTS = 2_000
MOST_CHARACTERS = 10_000_000
_PASSAGES_AT_A_TIME = 16
_MOST_QUERY_TERMS = 40

_INDEX = Index(
    passages,
    passage_postings,
    hidden=select(passages.c.id)
    .join(documents)
    .where(documents.c.user_id.in_(SHELVES), ~documents.c.is_whole),
)
_ADD = Prepared(lambda engine: inserting_rows(engine, passages, "added"), can_be_slow=True)
_HAS_ANY = Prepared(select(documents.c.id).filter_by(user_id=bindparam("user_id")).limit(1))
_NAMED = Prepared(
    lambda engine: documents.select().where(
        documents.c.id.in_(select(rows(engine, "ids", documents.c.id)))
    )
)


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    characters: int
    created_at: int


@dataclass(frozen=True)
class Passage:
    document: Document
    text: str


@dataclass
class Knowledge:
    database: Database
    limits: Limits

    async def of(self, caller: Caller, limit: int, offset: int) -> list[Document]:
        query = documents.select().where(_own(caller)).order_by(documents.c.id.desc())
        async with self.database.read() as tx:
            return [*map(_document, await tx.all(query.limit(limit).offset(offset)))]

    async def search(self, caller: Caller, query: str, limit: int, offset: int) -> list[Passage]:
        async with self.database.read() as tx:
            return await recall(tx, caller.subject, query, limit, offset)

    async def read(self, caller: Caller, document_id: str) -> tuple[Document, str]:
        texts = select(passages.c.text).filter_by(document_id=document_id)
        async with self.database.read() as tx:
            # The passages first: if the document is whole after that, they were all there.
            parts = await tx.all(texts.filter_by(shelf=caller.subject).order_by("position"))
            row = await tx.first(documents.select().where(_own(caller)).filter_by(id=document_id))
        if row is None:
            raise errors.NotFound
        return _document(row), "".join(part.text for part in parts)

    async def add(self, caller: Caller, title: str, text: str) -> Document:
        """One that is stored already, under the same title, is returned as it is."""
        if text.isspace():
            raise errors.InvalidRequest("The text is blank.", field="text")
        key = {"digest": digest(json.dumps([title, text]))}
        same = documents.select().where(_own(caller)).filter_by(**key)
        document = Document(new_id("doc"), title, len(text), clock.now())
        async with self.database.write() as tx:
            await users.lock(tx, caller.subject)
            await self.limits.writes.spend(tx, caller.subject)
            if row := await tx.first(same):
                return _document(row)
            await _require_room(tx, caller.subject, len(text))
            await tx.add(documents, user_id=caller.subject, **key, **vars(document))
        try:
            await self._fill(caller.subject, document, await asyncio.to_thread(split, text))
        except errors.Unavailable:
            with suppress(errors.Unavailable):
                await self._clear(document.id)
            raise
        async with self.database.write() as tx:
            await users.lock(tx, caller.subject)
            if (row := await tx.first(same)) is None:
                await tx.update(documents, id=document.id, is_whole=True)
                return document
        await self._clear(document.id)  # A retry, sent meanwhile, finished first.
        return _document(row)

    async def delete(self, caller: Caller, document_id: str) -> None:
        hide = documents.update().where(_own(caller)).filter_by(id=document_id)
        async with self.database.write() as tx:
            if not await tx.run(hide.values(is_whole=False)):
                raise errors.NotFound
        await self._clear(document_id)

    async def _fill(self, user_id: str, document: Document, texts: Sequence[str]) -> None:
        numbered = [*enumerate(texts)]
        for start in range(0, len(texts), _PASSAGES_AT_A_TIME):
            added = [
                (new_id("psg"), document.id, user_id, position, text)
                for position, text in numbered[start : start + _PASSAGES_AT_A_TIME]
            ]
            found_by = {
                passage_id: terms(f"{document.title}\n{text}")
                for passage_id, *_, text in added
                if not text.isspace()
            }
            async with self.database.write() as tx:
                await tx.run(_ADD, added=added)
                await _INDEX.add(tx, user_id, found_by)

    async def _clear(self, document_id: str) -> None:
        some = select(passages.c.id).filter_by(document_id=document_id).limit(_PASSAGES_AT_A_TIME)
        while True:
            async with self.database.write() as tx:
                if not await tx.run(passages.delete().where(passages.c.id.in_(some))):
                    await tx.run(documents.delete().filter_by(id=document_id))
                    return


async def recall(
    tx: Transaction, user_id: str, cue: str, limit: int, offset: int = 0
) -> list[Passage]:
    """The passages that best match the cue."""
    if not (cue and await tx.first(_HAS_ANY, user_id=user_id)):
        return []
    # A term can cost a pass over the passages. The longest are the likeliest to be rare.
    wanted = sorted(terms(cue), key=len, reverse=True)[:_MOST_QUERY_TERMS]
    if not (found := await _INDEX.search(tx, [user_id], wanted, limit, offset)):
        return []
    named = await tx.all(_NAMED, ids={(row.document_id,) for row in found})
    by_id = {row.id: _document(row) for row in named}
    return [Passage(by_id[row.document_id], row.text) for row in found if row.document_id in by_id]


async def _require_room(tx: Transaction, user_id: str, characters: int) -> None:
    held = select(func.count(), func.coalesce(func.sum(documents.c.characters), 0))
    count, size = await tx.one(held.where(documents.c.user_id == user_id))
    if count >= MOST_DOCUMENTS or size + characters > MOST_CHARACTERS:
        raise errors.Forbidden(
            f"The knowledge base is full: it holds {MOST_DOCUMENTS:,} documents, and "
            f"{MOST_CHARACTERS:,} characters. Delete some first."
        )


def _own(caller: Caller) -> ColumnElement[bool]:
    return (documents.c.user_id == caller.subject) & documents.c.is_whole


def _document(row: Row) -> Document:
    return Document(row.id, row.title, row.characters, row.created_at)
