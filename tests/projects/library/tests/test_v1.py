"""What v1's callers rely on, whichever major the handlers are written against."""

import pytest
from falcon.testing import TestClient

from handlers.app import build


@pytest.fixture(params=["/api/v1", "/api"])
def prefix(request):
    return request.param


@pytest.fixture
def client(prefix):
    client = TestClient(build(), headers={"Authorization": "Bearer card.read.write"})
    for name in ("Emma", "Kim"):
        assert client.post(f"{prefix}/books", json={"name": name}).status_code == 201
    return client


def test_books_have_names_and_come_oldest_first(client, prefix):
    books = client.get(f"{prefix}/books").json

    assert books == [{"id": 1, "name": "Emma"}, {"id": 2, "name": "Kim"}]


def test_a_book_needs_a_name(client, prefix):
    response = client.post(f"{prefix}/books", json={"title": "Emma"})

    assert (response.status_code, response.json["field"]) == (400, "name")


def test_a_book_is_lent_once(client, prefix):
    first, second = (
        client.post(f"{prefix}/books/2/loan", json={"reader": "Al"}) for _ in "12"
    )

    assert (first.status_code, first.json) == (201, {"bookId": 2, "reader": "Al"})
    assert (second.status_code, second.json["code"]) == (409, "on_loan")


def test_books_are_counted(client, prefix):
    assert client.get(f"{prefix}/count").json == 2


def test_arrivals_are_streamed(client, prefix):
    frames = client.get(f"{prefix}/arrivals").text.split("\n\n")

    assert 'event: arrived\nid: 1\ndata: {"id":1,"name":"Emma"}' in frames
