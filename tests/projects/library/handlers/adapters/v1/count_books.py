from apivow.runtime import Context

from generated.v1.adapters import Implemented
from generated.v1.api import books as api
from generated.v2.api import books as v2


async def adapt(
    request: api.CountBooksRequest, context: Context, handlers: Implemented
) -> int:
    return len(await handlers.books.list_books(v2.ListBooksRequest(), context))
