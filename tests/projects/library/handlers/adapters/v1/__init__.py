from apivow.runtime import converted

from generated.v1 import models
from generated.v2 import models as v2


def old_book(book: v2.Book) -> models.Book:
    return converted(book, models.Book, name=book.title)
