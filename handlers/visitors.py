from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import visitors as api
from handlers.core.callers import Caller
from handlers.core.memory.visitor_notes import VisitorNote, VisitorNotes
from handlers.mapping.sessions import shown_visitor


@dataclass
class VisitorsHandlers(api.VisitorsApi[Caller]):
    notes: VisitorNotes

    @override
    async def list_visitor_notes(
        self, request: api.ListVisitorNotesRequest, context: Context[Caller]
    ) -> models.VisitorNoteList:
        caller = context.principal
        notes = await self.notes.of(caller, request.visitor, request.limit, request.offset)
        return models.VisitorNoteList(notes=[*map(_note, notes)])

    @override
    async def delete_visitor_note(
        self, request: api.DeleteVisitorNoteRequest, context: Context[Caller]
    ) -> models.Done:
        await self.notes.delete(context.principal, request.note_id)
        return models.Done()

    @override
    async def forget_visitor(
        self, request: api.ForgetVisitorRequest, context: Context[Caller]
    ) -> models.Done:
        await self.notes.forget_visitor(context.principal, request.visitor)
        return models.Done()


def _note(note: VisitorNote) -> models.VisitorNote:
    return models.VisitorNote(
        id=note.id,
        app=note.app,
        visitor=shown_visitor(note.visitor),
        text=note.text,
        created_at=note.created_at,
    )
