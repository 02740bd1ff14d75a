"""Schemas as FastAPI, springdoc and NSwag write them, and the models as handlers use them."""

import pickle
import sqlite3
from contextlib import closing
from decimal import Decimal

import jsonschema_rs
import pydantic_core
import pytest

from apivow.runtime import ABSENT, converted
from tests.runtime.handlers import poster
from tests.support.schemas import echo_document, json_content, record, ref

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DECIMAL, SECRET = {"type": "number", "format": "decimal"}, TEXT | {"writeOnly": True}
CLOSED = {"additionalProperties": False}
LONG = "12345678901234567890.1234567890"
COMPONENTS = {
    "Token": SECRET,
    "User": record(
        name=TEXT,
        id={"anyOf": [WHOLE | {"readOnly": True}, NULL]},
        pin={"anyOf": [SECRET, NULL]},
        token={"oneOf": [ref("Token"), NULL]},
        codes={"anyOf": [{"type": "array", "items": SECRET}, NULL]},
        keys={"type": "object", "additionalProperties": SECRET},
        nickname={"anyOf": [TEXT, NULL]},
    ),
    "Login": record(password=SECRET, key=TEXT)
    | {"oneOf": [{"required": ["password"]}, {"required": ["key"]}]},
    "Either": record(
        "pin",
        "owner",
        pin={"anyOf": [SECRET, WHOLE]},
        owner={"oneOf": [record(name=TEXT) | {"readOnly": True}, WHOLE]},
        token={"anyOf": [{"oneOf": [ref("Token"), WHOLE]}, NULL]},
        codes={"type": "array", "items": {"anyOf": [SECRET, WHOLE]}},
        pair={"type": "array", "prefixItems": [TEXT, SECRET]},
        keys={"type": "object", "additionalProperties": {"anyOf": [SECRET, WHOLE]}},
    ),
    "Vault": record(name=TEXT) | {"additionalProperties": ref("Token")},
    "Labels": {"type": "object", "patternProperties": {"^key": SECRET, "^label": TEXT}},
    "Matched": record(key1=TEXT, name=TEXT) | {"patternProperties": {"^key": SECRET}},
    "Dated": record(at=TEXT | {"format": "date-time", "default": "2027-01-01T00:00:00Z"}),
    "Pet": record("kind", kind=TEXT) | {"discriminator": {"propertyName": "kind"}},
    "Cat": {"allOf": [ref("Pet"), record(fee=DECIMAL)]},
    "Home": record(pet={"anyOf": [ref("Pet"), NULL]}),
    "Rest": record(name=TEXT) | {"unevaluatedProperties": SECRET},
    "Lookup": record(id=WHOLE | {"readOnly": True}, name=TEXT, mail=TEXT)
    | {"oneOf": [{"required": [key]} for key in ("id", "name", "mail")]},
    "Shape": record("$type", **{"$type": TEXT}, at=TEXT | {"format": "date-time"})
    | CLOSED
    | {"discriminator": {"propertyName": "$type"}},
    "Circle": {"allOf": [ref("Shape"), record(radius=WHOLE) | CLOSED]},
    "Ring": record(hole=WHOLE) | CLOSED | {"allOf": [ref("Circle")]},
    "Drawing": record(mainShape=ref("Shape")),
    "Patterned": {"type": "object", "patternProperties": {"^[A-Z]+$": DECIMAL}},
    "Further": record(name=TEXT) | {"additionalProperties": record(amount=DECIMAL)},
    "Unevaluated": record(name=TEXT) | {"unevaluatedProperties": {"anyOf": [DECIMAL, NULL]}},
    "Conditional": record(name=TEXT) | {"dependentSchemas": {"name": record(fee=DECIMAL)}},
    "Money": DECIMAL,
    "Capped": {"type": "number", "maximum": 1e18},
    "Priced": record(price=DECIMAL),
    "Bounded": record(
        most=DECIMAL | {"maximum": 1e18},
        below=DECIMAL | {"exclusiveMaximum": 1e20},
        beside=ref("Money") | {"maximum": 1e18},
        joined={"allOf": [ref("Money"), ref("Capped")]},
        price={"maximum": 1e18},
    )
    | {"allOf": [ref("Priced")]},
    **{f"Link{n}": record(nextLink=ref(f"Link{(n + 1) % 14}"), n=WHOLE) for n in range(14)},
}


@pytest.fixture(scope="module")
def generated(module_project):
    def operation(name):
        response = {"description": "The same", **json_content(ref(name))}
        body = {"required": True, **json_content(ref(name))}
        return {"operationId": name, "requestBody": body, "responses": {"200": response}}

    paths = {f"/{name}": {"post": operation(name)} for name in COMPONENTS}
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.fixture(scope="module")
def post(generated):
    def handle(request, context):
        body = request.body
        is_input = type(body).__name__.endswith("Input")
        return converted(body, getattr(generated.models, context.operation)) if is_input else body

    return poster(generated, handle)


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


def test_read_only_and_write_only_bind_from_inside_a_nullable(post):
    kept = {"name": "a", "pin": "1", "token": "t", "codes": ["c"], "keys": {"k": "v"}}

    body, response = post("User", kept | {"id": 7})

    assert (body.model_dump(), response.json) == (kept, {"name": "a"})


@pytest.mark.parametrize(
    ("name", "shown", "secret"),
    [
        ("Either", {"owner": 1}, {"pin": "hush", "token": "hush", "keys": {"k": "hush"}}),
        ("Either", {"owner": 1, "pin": 2, "token": 3}, {"codes": ["hush"], "pair": ["a", "hush"]}),
        ("Vault", {"name": "a"}, {"other": "hush"}),
        ("Labels", {"label1": "a"}, {"key1": "hush"}),
        ("Matched", {"name": "a"}, {"key1": "hush"}),
        ("Rest", {"name": "a"}, {"other": "hush"}),
    ],
)
def test_a_write_only_value_is_withheld_beside_others(post, name, shown, secret):
    body, response = post(name, shown | secret)

    assert pydantic_core.to_jsonable_python(body) == shown | secret
    assert response.json == shown | ({"keys": {}} if "keys" in secret else {})
    assert isinstance(body, dict) or "hush" not in repr(body)


def test_a_value_that_fits_a_read_only_member_is_ignored(post):
    body, _ = post("Either", {"pin": 1, "owner": {"name": "a"}})

    assert body.model_dump() == {"pin": 1}


def test_a_branch_that_requires_a_read_only_key_yields_to_the_others(post):
    assert post("Lookup", {"name": "a"})[1].json == {"name": "a"}
    assert post("Lookup", {"id": 1, "mail": "a"})[1].json == {"mail": "a"}
    assert post("Lookup", {"id": 1})[0].model_dump() == {}
    assert post("Lookup", {"name": "a", "mail": "a"})[1].status_code == 400


def test_a_branch_that_requires_a_secret_does_not_crowd_out_the_others(post):
    assert post("Login", {"key": "k"})[1].json == {"key": "k"}
    assert post("Login", {"password": "p"})[1].json == {}
    assert post("Login", {"password": "p", "key": "k"})[1].status_code == 400


def test_a_subtype_of_a_closed_base_takes_its_own_properties_and_no_others(post):
    for shape in ({"$type": "Circle", "radius": 2}, {"$type": "Ring", "radius": 2, "hole": 1}):
        body, response = post("Shape", shape)
        assert (type(body).__name__, response.json) == (shape["$type"], shape)
        assert post("Shape", shape | {"other": 1})[1].status_code == 400
        assert post("Shape", shape | {"at": 1})[1].status_code == 400
    assert post("Shape", {"$type": "Shape", "radius": 2})[1].status_code == 400


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Patterned", f'{{"USD":{LONG},"EUR":1.10}}'),
        ("Further", f'{{"x":{{"amount":{LONG}}}}}'),
        ("Unevaluated", f'{{"x":{LONG},"y":null}}'),
        ("Conditional", f'{{"name":"a","fee":{LONG}}}'),
    ],
)
def test_a_decimal_is_exact_where_its_place_has_no_type(post, name, text):
    assert post(name, text.encode())[1].text == text


def test_a_decimal_in_a_nullable_hierarchy_is_stored_as_json_and_read_back(post):
    body, _ = post("Home", {"pet": {"kind": "Cat", "fee": 1.5}})

    assert type(body).model_validate_json(body.model_dump_json()) == body


@pytest.mark.parametrize("text", ["1.50", '"1.50"', "7", LONG])
def test_a_decimal_and_a_string_stay_apart_when_stored(project, text):
    either = {"oneOf": [{"type": "number", "format": "decimal"}, {"type": "string"}]}
    document = echo_document(record(fees={"type": "array", "items": record(fee=either)}))
    sent = f'{{"fees":[{{"fee":{text}}}]}}'
    options = {"body": sent, "content_type": "application/json"}
    body = project.spec(document).generate().received("POST", "/echo", **options).body

    assert body.model_dump_json() == sent
    assert repr(type(body).model_validate_json(sent)) == repr(body)


def test_such_a_decimal_is_stored_as_json_and_read_back(post):
    body, _ = post("Further", {"x": {"amount": 1.5}})

    stored = type(body).model_validate_json(body.model_dump_json())

    assert repr(stored.model_extra) == repr({"x": {"amount": Decimal("1.5")}})


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('{"most":1000000000000000000.00}', 200),
        ('{"most":1000000000000000000.01}', 400),
        *((f'{{"{key}":1000000000000000000.00}}', 200) for key in ("beside", "joined", "price")),
        *((f'{{"{key}":1000000000000000000.01}}', 400) for key in ("beside", "joined", "price")),
        ('{"below":99999999999999999999.99}', 200),
        ('{"below":100000000000000000000}', 400),
    ],
)
def test_a_decimal_meets_its_bounds_exactly(post, text, status):
    assert post("Bounded", text.encode())[1].status_code == status


def test_a_model_with_an_absent_field_is_pickled(generated):
    assert pickle.loads(pickle.dumps(generated.models.User(name="a"))).nickname is ABSENT


def test_a_tag_may_be_given_by_its_python_name(generated):
    drawing = generated.models.Drawing.model_validate({"main_shape": {"type": "Ring"}})

    assert type(drawing.main_shape).__name__ == "Ring"


@pytest.mark.filterwarnings("ignore:The default datetime adapter")
def test_sqlite_takes_a_moment_with_seven_digits(post):
    body, _ = post("Shape", {"$type": "Shape", "at": "2027-01-01T00:00:00.1234567Z"})

    with closing(sqlite3.connect(":memory:")) as database:
        stored = database.execute("select ?", [body.at]).fetchone()

    assert stored == ("2027-01-01 00:00:00.123456+00:00",)


def test_a_model_knows_its_aliases_before_it_is_used(generated):
    assert generated.models.Link0.model_fields["next_link"].alias == "nextLink"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", ["validation", "serialization"])
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Dated", {}, {"at": "x"}),
        ("User", {"nickname": None}, {"nickname": 1}),
        ("Drawing", {"mainShape": {"$type": "Ring"}}, {"mainShape": {"$type": "Ring", "at": "x"}}),
        ("Link3", {"nextLink": {"nextLink": {"n": 1}}}, {"nextLink": {"nextLink": {"n": "x"}}}),
    ],
)
def test_a_model_describes_itself(generated, name, good, bad, mode):
    schema = getattr(generated.models, name).model_json_schema(mode=mode)
    validator = jsonschema_rs.validator_for(schema, validate_formats=True)

    assert (validator.is_valid(good), validator.is_valid(bad)) == (True, False)
