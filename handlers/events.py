from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import ApiError, Context
from generated.v1 import models
from generated.v1.api import events as api
from handlers.core.callers import Caller
from handlers.core.events import Events, Page
from handlers.mapping.events import envelope

# Both end before the minute after which many proxies give up on a request.
_STREAM_SECONDS = 55
_POLL_SECONDS = 25


@dataclass
class EventsHandlers(api.EventsApi[Caller]):
    events: Events

    @override
    async def get_events(
        self, request: api.GetEventsRequest, context: Context[Caller]
    ) -> api.GetEventsResult:
        caller, session_id, wait = context.principal, request.session_id, request.wait
        asked = request.cursor if request.last_event_id is None else request.last_event_id
        cursor = await self.events.start(caller, session_id, asked)
        if context.prefers("text/event-stream", "application/json") == "application/json":
            seconds = _POLL_SECONDS if wait is None else wait
            page = await self.events.poll(caller, session_id, cursor, seconds)
            return models.EventPage(events=[*map(envelope, page.events)], cursor=page.cursor)
        seconds = _STREAM_SECONDS if wait is None else wait
        return _frames(self.events.follow(caller, session_id, cursor, seconds), cursor)


async def _frames(
    pages: AsyncGenerator[Page], cursor: int
) -> AsyncIterator[api.GetEventsMessageEvent | api.GetEventsReconnectEvent]:
    code = None
    try:
        async with aclosing(pages):
            async for page in pages:
                for event in page.events:
                    yield api.GetEventsMessageEvent(envelope(event), id=event.seq)
                cursor = page.cursor
    except ApiError as error:
        code = error.code
    yield api.GetEventsReconnectEvent(models.Reconnect(cursor=cursor, code=code))
