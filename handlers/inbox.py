from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import inbox as api
from handlers.core.callers import Caller
from handlers.core.social.inboxes import Inboxes, Message


@dataclass
class InboxHandlers(api.InboxApi[Caller]):
    inboxes: Inboxes

    @override
    async def get_inbox(
        self, request: api.GetInboxRequest, context: Context[Caller]
    ) -> models.Inbox:
        messages = await self.inboxes.of(context.principal, request.limit, request.offset)
        return models.Inbox(messages=[*map(_served, messages)])


def _served(message: Message) -> models.Note:
    return models.Note(
        id=message.id,
        sender=message.sender,
        platform=message.platform,
        text=message.text,
        created_at=message.created_at,
    )
