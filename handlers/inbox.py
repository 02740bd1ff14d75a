from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import inbox as api
from handlers.core.callers import Caller
from handlers.core.notes import Note, Notes


@dataclass
class InboxHandlers(api.InboxApi[Caller]):
    notes: Notes

    @override
    async def get_inbox(
        self, request: api.GetInboxRequest, context: Context[Caller]
    ) -> models.Inbox:
        notes = await self.notes.inbox(context.principal, request.limit, request.offset)
        return models.Inbox(messages=[*map(_note, notes)])


def _note(note: Note) -> models.Note:
    return models.Note(
        id=note.id,
        sender=note.sender,
        platform=note.platform,
        text=note.text,
        created_at=note.created_at,
    )
