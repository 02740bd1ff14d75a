from apivow.runtime import Context

from generated.v1 import models
from generated.v1.adapters import Implemented
from generated.v1.api import books as api
from generated.v2.api import books as v2
from handlers.adapters.v1 import old_book


async def adapt(
    request: api.ListBooksRequest, context: Context, handlers: Implemented
) -> list[models.Book]:
    books = await handlers.books.list_books(
        v2.ListBooksRequest(order=request.order), context
    )
    return [old_book(book) for book in books]
