"""A FastAPI app is adopted, and moved over one route at a time while its callers keep calling."""

import json
from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, HTTPException, Query, UploadFile
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field
from starlette.testclient import TestClient

from apivow.runtime import ApiError, FallThrough, Principal
from tests.support.commands import passes
from tests.support.projects import Generated, Project

pytestmark = pytest.mark.slow


class NewItem(BaseModel):
    name: str = Field(min_length=1)
    quantity: int = Field(ge=0)
    tags: list[str] = []


class Item(NewItem):
    id: int


class Receipt(BaseModel):
    filename: str
    size: int


PEN = {"id": 1, "name": "pen", "quantity": 3, "tags": ["blue"]}


def old_app(served):
    app = FastAPI(generate_unique_id_function=lambda route: route.name)

    @app.middleware("http")
    async def count(request, call_next):
        served.append(request.url.path)
        return await call_next(request)

    def user(token: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]):
        if token.credentials != "good":
            raise HTTPException(401, "Bad token")

    signed_in = {"dependencies": [Depends(user)], "tags": ["items"]}

    @app.get("/items", **signed_in)
    def list_items(
        limit: Annotated[int, Query(ge=1, le=50)] = 10,
        tag: Annotated[list[str] | None, Query()] = None,
    ) -> list[Item]:
        return [PEN][:limit] if not tag or "blue" in tag else []

    @app.post("/items", status_code=201, **signed_in)
    def add_item(item: NewItem) -> Item:
        return Item(id=2, **item.model_dump())

    @app.get("/items/{item_id}", tags=["items"])
    def get_item(item_id: int) -> Item:
        if item_id != 1:
            raise HTTPException(404, "No such item")
        return PEN

    @app.delete("/items/{item_id}", status_code=204, **signed_in)
    def delete_item(item_id: int) -> None:
        pass

    @app.post("/files", tags=["files"])
    async def upload(file: UploadFile) -> Receipt:
        return Receipt(filename=file.filename, size=len(await file.read()))

    return app


def new_handlers(models):
    async def list_items(self, request, context):
        is_shown = not request.tag or "blue" in request.tag
        return [models.Item(**PEN)][: request.limit] if is_shown else []

    async def add_item(self, request, context):
        return models.Item(id=2, **request.body.model_dump())

    async def get_item(self, request, context):
        if request.item_id != 1:
            raise ApiError("No such item", status=404)
        return models.Item(**PEN)

    async def delete_item(self, request, context):
        return None

    async def upload(self, request, context):
        file = request.body.file
        return models.Receipt(filename=file.filename, size=len(file.data))

    return [list_items, add_item, get_item, delete_item, upload]


async def bearer(token, _request):
    return Principal(subject="me") if token == "good" else None


GOOD = {"Authorization": "Bearer good"}
CALLS = {
    "list_items": [
        ("GET", "/items?limit=5&tag=blue&tag=red", {"headers": GOOD}),
        ("GET", "/items?tag=red&unknown=1", {"headers": GOOD}),
        ("GET", "/items?limit=0", {"headers": GOOD}),
        ("GET", "/items?limit=many", {"headers": GOOD}),
        ("GET", "/items", {}),
        ("GET", "/items?limit=0", {"headers": {"Authorization": "Bearer bad"}}),
    ],
    "add_item": [
        ("POST", "/items", {"headers": GOOD, "json": {"name": "ink", "quantity": 1}}),
        ("POST", "/items", {"headers": GOOD, "json": {"name": "", "tags": ["a", 5]}}),
        ("POST", "/items", {"headers": GOOD, "json": []}),
        ("POST", "/items", {"headers": GOOD}),
        ("POST", "/items", {"headers": GOOD, "data": {"name": "ink"}}),
    ],
    "get_item": [("GET", f"/items/{id_}", {}) for id_ in (1, 2, "one")],
    "delete_item": [("DELETE", "/items/1", {"headers": GOOD}), ("DELETE", "/items/1", {})],
    "upload": [
        ("POST", "/files", {"files": {"file": ("a.txt", b"12345")}}),
        ("POST", "/files", {"files": {"other": ("a.txt", b"12345")}}),
    ],
    None: [("GET", "/items/", {}), ("PUT", "/items/1", {}), ("GET", "/nowhere", {})],
}


def seen(client, call):
    """What a caller sees, less what `init` announces: wording, `input`, `ctx` and some types."""
    method, url, options = call
    response = client.request(method, url, follow_redirects=False, **options)
    body = response.json() if response.content else None
    if response.status_code == 422:
        assert all(isinstance(bad["msg"], str) for bad in body["detail"])
        body = sorted((bad["loc"], kind_of(bad["type"])) for bad in body["detail"])
    elif response.status_code >= 400:
        body = {key: type(value) for key, value in body.items()}
    media_type = response.content and response.headers["Content-Type"]
    return response.status_code, response.headers.get("Location"), media_type, body


def kind_of(name):
    return "value_error" if name.endswith(("_type", "_parsing")) else name


def test_callers_see_the_same_throughout(project):
    by_old = []
    old = old_app(by_old)
    project.write({"export.json": json.dumps(old.openapi())})
    init = project.run("init", "new", "--from", "export.json")
    announced = " ".join(init.stdout.split())
    for difference in ("a trailing slash gets 404", "worded differently", "`input` or `ctx`"):
        assert difference in announced, init.stderr
    generated = Generated(project.root / "new/generated")
    wiring = generated.module("app")
    calls = [call for own in CALLS.values() for call in own]
    before = [seen(TestClient(old), call) for call in calls]
    assert {status for status, *_ in before} == {200, 201, 204, 307, 401, 404, 405, 422}

    handlers, left = new_handlers(generated.models), len(calls)
    for count in range(len(handlers) + 1):
        moved = {handler.__name__: handler for handler in handlers[:count]}
        items = type("Items", (generated.api("items").ItemsApi,), moved)()
        files = type("Files", (generated.api("files").FilesApi,), moved)()
        app = wiring.create_app(
            wiring.Handlers(items=items, files=files), wiring.Authenticators(http_bearer=bearer)
        )
        by_old.clear()
        with TestClient(FallThrough(app, asgi=old)) as client:
            assert [seen(client, call) for call in calls] == before, list(moved)
        assert len(by_old) == left - sum(len(CALLS[name]) for name in moved)

    # With the old app gone, only the redirect is lost.
    changed = [
        call for call, was in zip(calls, before, strict=True) if seen(TestClient(app), call) != was
    ]
    assert changed == [("GET", "/items/", {})]


def test_the_test_that_init_writes_passes_beside_an_old_app(project):
    project.write({"api.json": json.dumps(old_app([]).openapi())})
    passes(project.run("init", "shop", "--from", "api.json"))
    shop = Project(project.root / "shop")
    with (shop.root / "handlers/app.py").open("a") as file:
        file.write("from apivow.runtime import FallThrough\nfrom fastapi import FastAPI\n")
        file.write("app = FallThrough(app, asgi=FastAPI())\n")

    passes(shop.run("tests", module="pytest"))
