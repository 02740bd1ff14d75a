"""The requests that are sent to the API of orders.yaml, and what each must be answered."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

TOKEN = "3q2-7wEjRWeJq83vASNFZ4mrze8BI0Vn"
SHIPMENTS = [
    {
        "id": UUID(int=(n + 1) * 7**42, version=4),
        "carrier": "Example Freight",
        "parcels": n + 1,
        "sent_at": datetime(2026, 3, 1 + n % 28, 9, n % 60, tzinfo=UTC),
        "due_on": date(2026, 4, 1 + n % 28),
    }
    for n in range(100)
]
"""As a database would give them to a handler."""


@dataclass(frozen=True)
class Call:
    work: str
    method: str
    url: str
    body: Any = None
    answer: Any = None
    """The JSON of a success."""
    status: int = 200
    field: str = ""
    """What a refusal must name."""
    token: str = TOKEN

    @property
    def data(self):
        return b"" if self.body is None else json.dumps(self.body).encode()

    @property
    def headers(self):
        labels = {"content-type": "application/json", "content-length": str(len(self.data))}
        return {"authorization": f"Bearer {self.token}", **(labels if self.data else {})}

    def check(self, status, data):
        assert status == self.status, (self.work, status, data)
        assert json.loads(data) == self.answer if status == 200 else self.field in data.decode()


def _as_json(shipment):
    texts = {key: str(shipment[key]) for key in ("id", "due_on")}
    return shipment | texts | {"sent_at": f"{shipment['sent_at']:%Y-%m-%dT%H:%M:%SZ}"}


def _order(last_quantity=10):
    lines = [
        {
            "sku": f"ABC-{1000 + n}",
            "quantity": quantity,
            "price": 9.5 + n,
            "note": "leave at the front desk, please",
        }
        for n, quantity in enumerate([*range(1, 10), last_quantity])
    ]
    return {"customer": "Example Trading Company", "currency": "EUR", "lines": lines}


def _events(n):
    return [
        {"kind": "viewed", "page": f"/catalogue/{n}", "seconds": n + 0.5},
        {"kind": "added", "sku": f"ABC-{1000 + n}", "quantity": n + 1},
        {"kind": "searched", "words": "blue garden chairs", "hits": n},
    ]


_ORDERS = "/shops/7/orders?dryRun=true"
CALLS = {
    "get": Call(
        "A small GET with a UUID in the path",
        "GET",
        f"/shipments/{SHIPMENTS[0]['id']}",
        answer=_as_json(SHIPMENTS[0]),
    ),
    "list": Call(
        "A list of 100 objects with dates and UUIDs",
        "GET",
        "/shipments",
        answer=[_as_json(shipment) for shipment in SHIPMENTS],
    ),
    "order": Call("1 KB in and out", "POST", _ORDERS, _order(), _order()),
    "union": Call(
        "60 items of a tagged union, in",
        "POST",
        "/events",
        {"events": [event for n in range(20) for event in _events(n)]},
        {"recorded": 60},
    ),
    "400": Call("A 400", "POST", _ORDERS, _order(last_quantity=0), status=400, field="quantity"),
}
