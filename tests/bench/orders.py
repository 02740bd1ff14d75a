"""The API of orders.yaml in each framework. Each factory takes the folder of a generated project.

Every one checks the bearer token. Only apivow and Litestar serve more than `createOrder`.
"""

import os
import sys
from datetime import date
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, Field

from apivow.runtime import Principal
from tests.bench.calls import SHIPMENTS, TOKEN

USERS = {TOKEN: "ada"}
SHIPMENTS_BY_ID = {shipment["id"]: shipment for shipment in SHIPMENTS}
Sku = Annotated[str, Field(pattern="^[A-Z]{3}-[0-9]{4}$")]
Quantity = Annotated[int, Field(ge=1, le=999)]


class Shipment(BaseModel):
    id: UUID
    carrier: Annotated[str, Field(min_length=1, max_length=40)]
    parcels: Annotated[int, Field(ge=1)]
    sent_at: AwareDatetime
    due_on: date


class Line(BaseModel):
    sku: Sku
    quantity: Quantity
    price: Annotated[float, Field(ge=0)]
    note: Annotated[str | None, Field(max_length=200)] = None


class Order(BaseModel):
    customer: Annotated[str, Field(min_length=1, max_length=80)]
    currency: Literal["EUR", "USD", "JPY"]
    lines: Annotated[list[Line], Field(min_length=1, max_length=100)]


class Viewed(BaseModel):
    kind: Literal["viewed"]
    page: Annotated[str, Field(max_length=200)]
    seconds: Annotated[float, Field(ge=0)]


class Added(BaseModel):
    kind: Literal["added"]
    sku: Sku
    quantity: Quantity


class Searched(BaseModel):
    kind: Literal["searched"]
    words: Annotated[str, Field(min_length=1, max_length=100)]
    hits: Annotated[int, Field(ge=0)]


Event = Annotated[Viewed | Added | Searched, Field(discriminator="kind")]


class Batch(BaseModel):
    events: Annotated[list[Event], Field(max_length=1000)]


class Receipt(BaseModel):
    recorded: Annotated[int, Field(ge=0)]


def app():
    """For a server to call, with the framework's name and the project in the environment."""
    return FRAMEWORKS[os.environ["FRAMEWORK"]](Path.cwd())


async def authenticate(token, _request):
    return Principal(subject=USERS[token]) if token in USERS else None


def apivow(project):
    sys.path.insert(0, str(project))
    from generated.v1.api.shops import ShopsApi

    from generated.app import Authenticators, Handlers, create_app
    from generated.v1 import models

    class Shops(ShopsApi):
        async def get_shipment(self, request, context):
            return models.Shipment(**SHIPMENTS_BY_ID[request.shipment_id])

        async def list_shipments(self, request, context):
            return [models.Shipment(**shipment) for shipment in SHIPMENTS]

        async def create_order(self, request, context):
            return request.body

        async def record_events(self, request, context):
            return models.Receipt(recorded=len(request.body.events))

    return create_app(Handlers(shops=Shops()), Authenticators(token=authenticate))


def _user_of(authorization):
    scheme, _, token = (authorization or "").partition(" ")
    return USERS.get(token) if scheme.lower() == "bearer" else None


def litestar(_project):
    import litestar
    from litestar.params import Parameter

    @litestar.get("/shipments/{shipment_id:uuid}")
    async def get_shipment(shipment_id: UUID) -> Shipment:
        return Shipment(**SHIPMENTS_BY_ID[shipment_id])

    @litestar.get("/shipments")
    async def list_shipments() -> list[Shipment]:
        return [Shipment(**shipment) for shipment in SHIPMENTS]

    @litestar.post("/shops/{shop_id:int}/orders", status_code=200)
    async def create_order(
        shop_id: Annotated[int, Parameter(ge=1)],
        data: Order,
        dry_run: Annotated[bool | None, Parameter(query="dryRun")] = None,
    ) -> Order:
        return data

    @litestar.post("/events", status_code=200)
    async def record_events(data: Batch) -> Receipt:
        return Receipt(recorded=len(data.events))

    return litestar_app([get_shipment, list_shipments, create_order, record_events])


def litestar_app(handlers):
    import litestar
    from litestar.exceptions import NotAuthorizedException
    from litestar.middleware import AbstractAuthenticationMiddleware, AuthenticationResult

    class Authentication(AbstractAuthenticationMiddleware):
        async def authenticate_request(self, connection):
            if not (user := _user_of(connection.headers.get("Authorization"))):
                raise NotAuthorizedException
            return AuthenticationResult(user=user, auth=None)

    # Its own logging would turn on apivow's access log where they share a process.
    return litestar.Litestar(handlers, middleware=[Authentication], logging_config=None)


def falcon(_project):
    """No validation, and the standard library's JSON."""
    import falcon.asgi

    class Orders:
        async def on_post(self, req, resp, shop_id):
            if not _user_of(req.auth):
                raise falcon.HTTPUnauthorized
            req.get_param_as_bool("dryRun")
            resp.media = await req.get_media()

    app = falcon.asgi.App()
    app.add_route("/shops/{shop_id:int}/orders", Orders())
    return app


def fastapi(_project):
    import fastapi
    from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

    async def authenticate(
        bearer: Annotated[HTTPAuthorizationCredentials, fastapi.Depends(HTTPBearer())],
    ):
        if bearer.credentials not in USERS:
            raise fastapi.HTTPException(401)

    app = fastapi.FastAPI(dependencies=[fastapi.Depends(authenticate)])

    @app.post("/shops/{shop_id}/orders")
    async def create_order(
        shop_id: Annotated[int, fastapi.Path(ge=1)],
        order: Order,
        dry_run: Annotated[bool | None, fastapi.Query(alias="dryRun")] = None,
    ) -> Order:
        return order

    return app


def token_info(token):
    return {"sub": USERS[token]} if token in USERS else None


def connexion(project):
    import connexion
    from connexion.resolver import Resolver

    async def create_order(body, **_parameters):
        return body

    os.environ["BEARERINFO_FUNC"] = f"{__name__}.token_info"
    app = connexion.AsyncApp(__name__)
    resolver = Resolver(lambda _: create_order)
    app.add_api(project / "spec/v1/openapi.yaml", resolver=resolver, validate_responses=True)
    return app


FRAMEWORKS = {
    "apivow": apivow,
    "Litestar": litestar,
    "Falcon": falcon,
    "FastAPI": fastapi,
    "Connexion": connexion,
}
