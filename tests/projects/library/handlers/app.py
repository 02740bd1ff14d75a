from apivow.runtime import App

from generated.app import Authenticators, Handlers, create_app
from generated.v1.adapters import Adapters
from handlers.adapters.v1 import add_book, count_books, list_books, watch_arrivals
from handlers.books import BooksHandlers
from handlers.cards import read_card


def build() -> App:
    return create_app(
        Handlers(books=BooksHandlers()),
        Authenticators(card=read_card),
        v1=Adapters(
            add_book=add_book.adapt,
            count_books=count_books.adapt,
            list_books=list_books.adapt,
            watch_arrivals=watch_arrivals.adapt,
        ),
    )


app = build()
