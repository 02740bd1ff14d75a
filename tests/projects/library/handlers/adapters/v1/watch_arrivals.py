from apivow.runtime import Context

from generated.v1.adapters import Implemented
from generated.v1.api import books as api
from generated.v2.api import books as v2
from handlers.adapters.v1 import old_book


async def adapt(
    request: api.WatchArrivalsRequest, context: Context, handlers: Implemented
) -> api.WatchArrivalsResult:
    events = await handlers.books.watch_arrivals(v2.WatchArrivalsRequest(), context)
    return (
        api.WatchArrivalsArrivedEvent(old_book(each.data), id=each.id)
        async for each in events
    )
