"""The orders API in each framework. Each factory takes the folder of an adopted project."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

ORDER = {
    "customer": "Example Trading Company",
    "currency": "EUR",
    "lines": [
        {
            "sku": f"ABC-{1000 + n}",
            "quantity": n + 1,
            "price": 9.5 + n,
            "note": "leave at the front desk, please",
        }
        for n in range(10)
    ],
}
BODY = json.dumps(ORDER).encode()
PATH, QUERY = "/shops/7/orders", "dryRun=true"


def app():
    """For a server to call, with the framework's name and the project in the environment."""
    return FRAMEWORKS[os.environ["FRAMEWORK"]](Path.cwd())


def apivow(project):
    sys.path.insert(0, str(project))
    from generated.v1.api.shops import ShopsApi

    from generated.app import Handlers, create_app

    class Shops(ShopsApi):
        async def create_order(self, request, context):
            return request.body

    return create_app(Handlers(shops=Shops()))


def falcon(_project):
    """No validation, and the standard library's JSON."""
    import falcon.asgi

    class Orders:
        async def on_post(self, req, resp, shop_id):
            req.get_param_as_bool("dryRun")
            resp.media = await req.get_media()

    app = falcon.asgi.App()
    app.add_route("/shops/{shop_id:int}/orders", Orders())
    return app


def _order_model():
    from pydantic import BaseModel, Field

    class Line(BaseModel):
        sku: Annotated[str, Field(pattern="^[A-Z]{3}-[0-9]{4}$")]
        quantity: Annotated[int, Field(ge=1, le=999)]
        price: Annotated[float, Field(ge=0)]
        note: Annotated[str | None, Field(max_length=200)] = None

    class Order(BaseModel):
        customer: Annotated[str, Field(min_length=1, max_length=80)]
        currency: Literal["EUR", "USD", "JPY"]
        lines: Annotated[list[Line], Field(min_length=1, max_length=100)]

    return Order


def fastapi(_project):
    import fastapi

    app, order_model = fastapi.FastAPI(), _order_model()

    @app.post("/shops/{shop_id}/orders")
    async def create_order(
        shop_id: Annotated[int, fastapi.Path(ge=1)],
        order: order_model,
        dry_run: Annotated[bool | None, fastapi.Query(alias="dryRun")] = None,
    ) -> order_model:
        return order

    return app


def litestar(_project):
    import litestar
    from litestar.params import Parameter

    order_model = _order_model()

    @litestar.post("/shops/{shop_id:int}/orders", status_code=200)
    async def create_order(
        shop_id: Annotated[int, Parameter(ge=1)],
        data: order_model,
        dry_run: Annotated[bool | None, Parameter(query="dryRun")] = None,
    ) -> order_model:
        return data

    return litestar.Litestar([create_order], logging_config=None)


def connexion(project):
    import connexion
    from connexion.resolver import Resolver

    async def create_order(body, **_parameters):
        return body

    app = connexion.AsyncApp(__name__)
    resolver = Resolver(lambda _: create_order)
    app.add_api(project / "spec/v1/openapi.yaml", resolver=resolver, validate_responses=True)
    return app


FRAMEWORKS = {
    "apivow": apivow,
    "Falcon": falcon,
    "FastAPI": fastapi,
    "Litestar": litestar,
    "Connexion": connexion,
}
