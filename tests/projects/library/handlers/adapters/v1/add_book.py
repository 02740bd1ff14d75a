from apivow.runtime import Context

from generated.v1 import models
from generated.v1.adapters import Implemented
from generated.v1.api import books as api
from generated.v2 import models as v2_models
from generated.v2.api import books as v2
from handlers.adapters.v1 import old_book


async def adapt(
    request: api.AddBookRequest, context: Context, handlers: Implemented
) -> models.Book:
    body = v2_models.BookInput(title=request.body.name)
    return old_book(
        await handlers.books.add_book(v2.AddBookRequest(body=body), context)
    )
