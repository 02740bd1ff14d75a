"""A number reaches its handler, and goes back, with every digit that its type can hold."""

from decimal import Decimal

import pytest

from tests.runtime.handlers import poster, taking
from tests.support.schemas import array, echo_path, record, ref

TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
DECIMAL, ID = NUMBER | {"format": "decimal"}, WHOLE | {"readOnly": True}
COMPONENTS = {
    "Money": record(
        d=DECIMAL,
        cap=DECIMAL | {"maximum": 99.99},
        n=NUMBER,
        any={},
        all=array({"anyOf": [record("x", x=DECIMAL), record("y", y=NUMBER), DECIMAL]}),
        fee=DECIMAL | {"default": 0.1},
    ),
    "Rates": record(base=TEXT) | {"additionalProperties": DECIMAL},
}
BODIES = {
    "numbers": record(i=WHOLE, n=NUMBER, any={}, below=NUMBER | {"exclusiveMaximum": 1}),
    "money": ref("Money"),
    "rates": ref("Rates"),
}


@pytest.fixture(scope="module")
def generated(module_project):
    form = record(d=DECIMAL, i=WHOLE, n=NUMBER, id=ID) | {"additionalProperties": False}
    post = taking(
        form, ("d", DECIMAL), ("i", WHOLE), media_type="application/x-www-form-urlencoded"
    )
    paths = {f"/{name}": echo_path(schema) for name, schema in BODIES.items()} | {
        "/form": {"post": post}
    }
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.fixture(scope="module")
def post(generated):
    return poster(generated)


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


@pytest.mark.parametrize(
    "text", ["12345678901234567890.123456789", "1.10", "0.1", "100", "1E-30", "2.00", "-0.0"]
)
def test_a_decimal_is_exact_both_ways(post, text):
    sent = f'{{"d":{text},"all":[{{"x":{text}}},{text}],"fee":{text}}}'.encode()

    body, response = post("money", sent)

    assert [repr(own) for own in (body.d, body.all[0].x, body.all[1])] == [repr(Decimal(text))] * 3
    assert response.content == sent


def test_further_decimals_are_exact_too(post):
    sent = b'{"base":"EUR","USD":1.10000000000000000001}'

    body, response = post("rates", sent)

    assert (body.model_extra, response.content) == (
        {"USD": Decimal("1.10000000000000000001")},
        sent,
    )


def test_other_numbers_beside_a_decimal_stay_floats(post):
    body, _ = post("money", b'{"n":1.10,"any":[2.50],"all":[{"y":2.00}]}')

    assert repr([body.n, body.any, body.all[0].y]) == "[1.1, [2.5], 2.0]"
    assert body.fee == Decimal("0.1")


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("money", b'{"cap":99.990000000000000000001}'),
        ("money", b'{"d":"1.5"}'),
        ("money", b"[[1.5]]"),
        ("money", b'{"d":1e-999999999}'),
        ("money", b'{"d":1e99999999999999999999}'),
        ("numbers", b'{"i":9007199254740993.5}'),
        ("numbers", b'{"i":1.00000000000000000001}'),
        ("numbers", b'{"below":0.99999999999999999999}'),
    ],
)
def test_a_number_is_judged_as_the_handler_would_get_it(post, name, sent):
    assert post(name, sent)[1].status_code == 400


@pytest.mark.parametrize("text", ["9007199254740993.0", "1e23", "1.234567890123457e18", "-2.0"])
def test_an_integer_is_exact_however_it_is_spelled(post, text):
    body, _ = post("numbers", f'{{"i": {text}, "n": 1e23, "any": 2.0}}'.encode())

    assert repr([body.i, body.n, body.any]) == repr([int(Decimal(text)), 1e23, 2.0])


def test_numbers_are_exact_in_parameters_and_forms(generated):
    pairs = "d=0.10000000000000000000010&i=9007199254740993.0"
    options = {"body": f"{pairs}&n=1.10&id=5", "content_type": "application/x-www-form-urlencoded"}

    request = generated.received("POST", f"/form?{pairs}", **options)

    exact = repr((Decimal("0.10000000000000000000010"), 9007199254740993))
    assert repr((request.d, request.i)) == repr((request.body.d, request.body.i)) == exact
    assert request.body.n == 1.1
