"""The library before v2. These files go over those of `../library`."""

from handlers.cards import read_card

from generated import errors
from generated.app import Authenticators, Handlers, create_app
from generated.v1 import models
from generated.v1.api import books as api


class BooksHandlers(api.BooksApi):
    def __init__(self):
        self._books = []
        self._lent = set()

    async def list_books(self, request, context):
        return self._books[:: 1 if request.order == "oldest" else -1]

    async def add_book(self, request, context):
        self._books.append(models.Book(id=len(self._books) + 1, name=request.body.name))
        return self._books[-1]

    async def lend_book(self, request, context):
        if request.book_id > len(self._books):
            raise errors.NoSuchBook
        if request.book_id in self._lent:
            raise errors.OnLoan
        self._lent.add(request.book_id)
        return models.Loan(book_id=request.book_id, reader=request.body.reader)

    async def count_books(self, request, context):
        return len(self._books)

    async def watch_arrivals(self, request, context):
        async def events():
            for book in self._books:
                yield api.WatchArrivalsArrivedEvent(book, id=book.id)

        return events()


def build():
    return create_app(Handlers(books=BooksHandlers()), Authenticators(card=read_card))


app = build()
