import asyncio
from collections.abc import AsyncIterator

from apivow.runtime import Context

from generated import errors
from generated.v2 import models
from generated.v2.api import books as api


class BooksHandlers(api.BooksApi):
    def __init__(self) -> None:
        self._books: list[models.Book] = []
        self._loans: dict[int, models.Loan] = {}

    async def list_books(
        self, request: api.ListBooksRequest, context: Context
    ) -> list[models.Book]:
        return self._books[:: 1 if request.order == "oldest" else -1]

    async def add_book(
        self, request: api.AddBookRequest, context: Context
    ) -> models.Book:
        self._books.append(
            models.Book(id=len(self._books) + 1, title=request.body.title)
        )
        return self._books[-1]

    async def lend_book(
        self, request: api.LendBookRequest, context: Context
    ) -> models.Loan:
        self._require_on_shelf(request.book_id)
        body = request.body
        loan = models.Loan(book_id=request.book_id, reader=body.reader, days=body.days)
        self._loans[request.book_id] = loan
        return loan

    async def watch_arrivals(
        self, request: api.WatchArrivalsRequest, context: Context
    ) -> api.WatchArrivalsResult:
        async def events() -> AsyncIterator[api.WatchArrivalsShelvedEvent]:
            for book in self._books:
                yield api.WatchArrivalsShelvedEvent(book, id=book.id)

        return events()

    async def watch_loans(
        self, request: api.WatchLoansRequest, context: Context
    ) -> api.WatchLoansResult:
        async def events() -> api.WatchLoansResult:
            yield api.WatchLoansNoticeEvent(models.Notice(code="closing_time"))
            for loan in list(self._loans.values()):
                yield api.WatchLoansLentEvent(loan, id=loan.book_id)
            await asyncio.Event().wait()

        return events()

    def _require_on_shelf(self, book_id: int) -> None:
        if book_id > len(self._books):
            raise errors.NoSuchBook
        if book_id in self._loans:
            raise errors.OnLoan
