"""An undeclared key is never taken for a field, even if it has the field's Python name."""

import pytest

from apivow.runtime import converted
from tests.runtime.handlers import poster
from tests.support.schemas import array, echo_path, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
COMPONENTS = {
    "Order": record(isPaid={"type": "boolean", "readOnly": True}, unitPrice=WHOLE | {"minimum": 1})
    | {"additionalProperties": True},
    "Basket": record(orders=array(ref("Order"))),
    "Loose": record(line=record(sku=TEXT) | {"additionalProperties": True}),
    "Strict": record(line=record(sku=TEXT, price=WHOLE | {"minimum": 1})),
    "Wide": {"anyOf": [*(ref(f"Wide{n}") for n in range(20)), TEXT]},
    **{f"Wide{n}": record(f"k{n}", **{f"k{n}": ref("Wide")}, aB=WHOLE) for n in range(20)},
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {
        f"/{name.lower()}": echo_path(ref(name))
        for name in ("Order", "Basket", "Loose", "Strict", "Wide")
    }
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.fixture(scope="module")
def post(generated):
    return poster(generated)


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


@pytest.mark.parametrize("declared", [{}, {"unitPrice": 5}])
def test_a_key_never_stands_in_for_a_field(generated, declared):
    further = {"unit_price": -100, "is_paid": True, "z": 1}
    basket = generated.received("POST", "/basket", json={"orders": [declared | further]}).body
    body, order, price = basket.orders[0], generated.models.Order, declared.get("unitPrice")

    rebuilt = [
        order(**dict(body)),
        order(**body.model_dump()),
        order(**body.model_dump(by_alias=False)),
        order.model_validate_json(body.model_dump_json()),
        order(**basket.model_dump()["orders"][0]),
        converted(body, order),
        converted(basket, generated.models.Basket).orders[0],
    ]

    assert {(own.unit_price, own.is_paid) for own in rebuilt} == {(price, None)}
    assert dict(body) == {"unit_price": price, "z": 1}
    assert (body.unit_price, getattr(body, "is_paid", None)) == (price, None)
    assert body.model_fields_set == {"z"} | ({"unit_price"} if declared else set())
    assert body.model_extra == further
    client = generated.client(lambda request, _: converted(request.body, order))
    assert client.post("/order", json=declared | further).json == declared | further


def test_a_further_key_does_not_become_another_models_field(generated, post):
    body, _ = post("loose", {"line": {"sku": "a", "price": -1}})

    assert converted(body, generated.models.Strict).model_dump() == {"line": {"sku": "a"}}


def test_a_large_recursive_union_keeps_its_types_and_its_rules(generated, post):
    sent = {"k3": {"k19": {"k0": "x", "aB": 1}}}

    body, response = post("wide", {"k3": sent["k3"] | {"a_b": 5}})

    assert (response.json, body.k3.a_b) == (sent, None)
    assert type(body.k3.k19) is generated.models.Wide0
    assert generated.models.Wide1(k1={"k2": "x", "a_b": 2}).k1.a_b == 2
    body.k3.k19 = {"k0": "x", "undeclared": 1}
    assert generated.client(lambda *_: body).post("/wide", json="x").status_code == 500
