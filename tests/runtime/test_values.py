"""Values arrive exactly, safely, and at a cost that the sender cannot choose."""

import copy
import datetime as dt
import json
import pickle
import re
import traceback
from decimal import Decimal

import pytest
from pydantic import TypeAdapter, ValidationError

from apivow.runtime import Invalid, Settings, converted, read_json
from apivow.runtime.values.json_text import check_parsed, parse_json
from tests.runtime.handlers import poster
from tests.support.schemas import array, echo, echo_path, json_content, record, ref

TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
DECIMAL, PASSWORD = NUMBER | {"format": "decimal"}, TEXT | {"format": "password"}
ID = WHOLE | {"readOnly": True}
SECRET = "hunter2hunter2"


def formatted(name):
    return TEXT | {"format": name}


COMPONENTS = {
    "Note": record("id", "text", id=ID, text=TEXT),
    "Order": record(isPaid={"type": "boolean", "readOnly": True}, unitPrice=WHOLE | {"minimum": 1})
    | {"additionalProperties": True},
    "Basket": record(orders=array(ref("Order"))),
    "Loose": record(line=record(sku=TEXT) | {"additionalProperties": True}),
    "Strict": record(line=record(sku=TEXT, price=WHOLE | {"minimum": 1})),
    "Login": record(
        name=TEXT,
        password=PASSWORD,
        apiKey=TEXT | {"writeOnly": True},
        codes=array(PASSWORD),
        vault=record(label=TEXT) | {"additionalProperties": PASSWORD},
    ),
    "Profile": record(
        name=TEXT, theme=TEXT | {"default": "dark"}, pages=array(ref("Page")), main=ref("Page")
    ),
    "Page": record(size=WHOLE | {"default": 20}, title=TEXT),
    "Edit": record(visibility=TEXT | {"default": "public"}),
    "Wide": {"anyOf": [*(ref(f"Wide{n}") for n in range(20)), TEXT]},
    **{f"Wide{n}": record(f"k{n}", **{f"k{n}": ref("Wide")}, aB=WHOLE) for n in range(20)},
}
BODIES = {
    "numbers": record(i=WHOLE, n=NUMBER, any={}, below=NUMBER | {"exclusiveMaximum": 1}),
    "money": record(
        d=DECIMAL,
        cap=DECIMAL | {"maximum": 99.99},
        n=NUMBER,
        any={},
        all=array({"anyOf": [record("x", x=DECIMAL), record("y", y=NUMBER), DECIMAL]}),
        fee=DECIMAL | {"default": 0.1},
    ),
    "rates": record(base=TEXT) | {"additionalProperties": DECIMAL},
    "moment": record(at=formatted("date-time")),
    "duration": formatted("duration"),
    "time": formatted("time"),
    "unique": array({}, uniqueItems=True),
    "ahead": TEXT | {"pattern": r"(?=.*[A-Z])(?=.*\d)"},
    "nested": array(TEXT | {"pattern": r"^(?!x)(a|aa)+$"}),
    "negated": TEXT | {"not": {"pattern": r"^(?!x)(a|aa)+$"}},
    "keyed": {"type": "object", "patternProperties": {r"^(?!x)(a|aa)+$": WHOLE}},
    "any": {},
    **{name.lower(): ref(name) for name in ("Order", "Basket", "Loose", "Strict", "Wide")},
}
for name in ("Money", "Rates"):
    COMPONENTS[name], BODIES[name.lower()] = BODIES[name.lower()], ref(name)
NOTE, KEPT = {"id": 1, "text": "a"}, {"text": "a"}
READ_ONLY = {
    "at the top": (ref("Note"), NOTE, KEPT),
    "of the wrong type": (ref("Note"), NOTE | {"id": "x"}, KEPT),
    "deep": (record(a=array(ref("Note"))), {"a": [NOTE, KEPT]}, {"a": [KEPT, KEPT]}),
    "closed": (COMPONENTS["Note"] | {"additionalProperties": False}, NOTE, KEPT),
    "open": (COMPONENTS["Note"] | {"additionalProperties": True}, NOTE | {"z": 1}, KEPT | {"z": 1}),
    "counted": (COMPONENTS["Note"] | {"maxProperties": 1}, NOTE, KEPT),
    "further": (record(a=TEXT) | {"additionalProperties": ref("Note")}, {"z": NOTE}, {"z": KEPT}),
    "patterned": ({"patternProperties": {"^z": ref("Note")}}, {"z": NOTE}, {"z": KEPT}),
    "a tuple": ({"type": "array", "prefixItems": [TEXT, ref("Note")]}, ["a", NOTE], ["a", KEPT]),
    "nullable": ({"anyOf": [ref("Note"), {"type": "null"}]}, NOTE, KEPT),
    "beside a lax branch": ({"anyOf": [record(b=TEXT), ref("Note")]}, NOTE, KEPT),
    "writable in its branch": (
        {"oneOf": [ref("Note"), record("b", id=WHOLE, b=TEXT)]},
        {"id": 1, "b": "b"},
        {"id": 1, "b": "b"},
    ),
    "tagged": (
        array({"oneOf": [record("t", t={"const": t}, id=i) for t, i in (("a", ID), ("b", WHOLE))]}),
        [{"t": "a", "id": 1}, {"t": "b", "id": 2}],
        [{"t": "a"}, {"t": "b", "id": 2}],
    ),
    "inherited": ({"allOf": [record(id=WHOLE, text=TEXT), record(id=ID)]}, NOTE, KEPT),
}


def taking(schema, *parameters, media_type="application/json"):
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    responses = {"200": {"description": "Anything", **json_content({})}}
    queries = [{"name": name, "in": "query", "schema": own} for name, own in parameters]
    return {"requestBody": body, "parameters": queries, "responses": responses}


@pytest.fixture(scope="module")
def generated(module_project):
    form = record(d=DECIMAL, i=WHOLE, n=NUMBER, id=ID) | {"additionalProperties": False}
    paths = {
        **{f"/{name}": echo_path(schema) for name, schema in BODIES.items()},
        **{f"/ro{n}": {"put": taking(case[0])} for n, case in enumerate(READ_ONLY.values())},
        "/login": {"post": taking(ref("Login"), ("token", PASSWORD))},
        "/pin": {"post": taking(PASSWORD)},
        "/form": {
            "post": taking(
                form,
                ("d", DECIMAL),
                ("i", WHOLE),
                media_type="application/x-www-form-urlencoded",
            )
        },
        "/profile": {
            "post": taking(ref("Profile")),
            "patch": taking(ref("Profile")),
            "put": taking(ref("Profile"), media_type="application/merge-patch+json"),
        },
        "/edit": {"patch": taking(ref("Edit"))},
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


@pytest.mark.parametrize(
    "text",
    ["2027-01-01T09:30:00.123456789Z", "2027-01-01T09:30:00.0000001-05:30", "2016-12-31T23:59:60Z"],
)
def test_every_digit_of_a_moment_survives(generated, post, text):
    body, response = post("moment", {"at": text})

    assert response.json == {"at": text}
    assert isinstance(body.at, dt.datetime)
    for again in (copy.deepcopy(body.at), pickle.loads(pickle.dumps(body.at))):
        assert type(body)(at=again).model_dump(mode="json") == {"at": text}
    assert converted(body, type(body)).model_dump(mode="json") == {"at": text}
    assert body.at.astimezone(dt.UTC).isoformat()[17:-6] == text[17:].split("-")[0].rstrip("Z")
    assert body.at.replace(second=1, microsecond=0).isoformat()[17:20] in ("01+", "01-")


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("duration", "PT0.5S PT1H30S -PT5M PT-5M P1Y2D P2W", "P PT P1DT 5M PT1S1H P1H PT.S"),
        ("time", "09:30:00 09:30:00.5 09:30:00Z 09:30:00+01:00", "24:00:00 09:30 09:30:00ZZ"),
    ],
)
def test_durations_and_times_are_taken_as_libraries_write_them(post, name, good, bad):
    assert [post(name, text)[1].json for text in good.split()] == good.split()
    assert {post(name, text)[1].status_code for text in bad.split()} == {400}


def test_a_date_time_needs_an_offset(post):
    response = post("moment", {"at": "2027-01-01T09:30:00"})[1]

    assert (response.status_code, "needs an offset" in response.text) == (400, True)


def test_a_partial_update_gets_no_defaults(generated):
    sent = {"pages": [{}], "main": {"title": "a"}}
    merge = {"body": json.dumps(sent), "content_type": "application/merge-patch+json"}

    patched = generated.received("PATCH", "/profile", json=sent).body
    posted = generated.received("POST", "/profile", json=sent).body

    assert patched.model_dump() == generated.received("PUT", "/profile", **merge).body.model_dump()
    assert (type(patched).__name__, patched.model_dump()) == ("ProfilePatch", sent)
    assert (posted.theme, posted.pages[0].size, posted.main.size) == ("dark", 20, 20)
    edit = generated.received("PATCH", "/edit", json={}).body
    assert (type(edit).__name__, edit.visibility) == ("Edit", None)


@pytest.mark.parametrize("index", range(len(READ_ONLY)), ids=READ_ONLY)
def test_a_read_only_property_is_ignored(generated, index):
    _, sent, kept = list(READ_ONLY.values())[index]

    body = generated.received("PUT", f"/ro{index}", json=sent).body

    assert TypeAdapter(type(body)).dump_python(body) == kept


def test_a_read_only_property_excuses_nothing_else(generated):
    closed = f"/ro{list(READ_ONLY).index('closed')}"

    assert generated.received("PUT", closed, json=NOTE | {"z": 1}).json["field"] == "z"
    assert generated.received("PUT", closed, json={"id": 1}).json["field"] == "text"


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


def test_no_secret_is_printed(generated):
    sent = {"password": SECRET, "apiKey": SECRET, "codes": [SECRET], "vault": {"a": SECRET}}

    request = generated.received("POST", f"/login?token={SECRET}", json=sent | {"name": "ann"})
    pin = generated.received("POST", "/pin", json=SECRET)

    assert request.token == request.body.password == pin.body == SECRET
    assert SECRET not in f"{request} {request.body} {pin}"
    assert "ann" in repr(request)


def test_no_secret_is_in_an_error_or_a_warning(generated):
    with pytest.raises(ValidationError) as failure:
        generated.models.Note(password=SECRET)
    login = generated.models.Login()
    login.password = [SECRET]
    with pytest.warns(UserWarning, match="password") as caught:
        login.model_dump(), login.model_dump_json()

    assert SECRET not in "".join(traceback.format_exception(failure.value))
    assert SECRET not in "".join(str(warning.message) for warning in caught)


def test_no_secret_is_logged_with_a_wrong_result(generated, caplog):
    client = generated.client(lambda *_: {"password": SECRET})

    assert client.post("/order", json={}).status_code == 500
    assert "declared type" in caplog.text
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    "text", [rb'{"a":1,"a":1}', rb'[{"b":{"a":1,"\u0061":2}}]', rb'{"a":1,"a":"\u003a"}']
)
def test_the_same_key_twice_is_refused(post, text):
    response = post("any", text)[1]

    assert (response.status_code, "same key twice" in response.text) == (400, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rb'{"a":"\ud800"}', r"`\ud800` (byte 6) is only half of a surrogate pair"),
        (rb'["\ud83d\ude00\uDC00"]', r"`\uDC00` (byte 14) is only half of a surrogate pair"),
        (rb'["\ud83d\ude00 \\ud800', "truncated"),
    ],
)
def test_half_a_surrogate_pair_is_named(text, cause):
    with pytest.raises(Invalid, match=re.escape(cause)):
        read_json(text, 10)


@pytest.mark.parametrize(
    ("number", "is_exact"),
    [
        ("2.0", True),
        ("-120.00", True),
        ("2.0000000000000000001", False),
        ("9007199254740993.0", False),
        ("1e30", False),
        ("1E-400", False),
        ("-0.00", False),
    ],
)
@pytest.mark.parametrize("around", ["%s", '{"id": "550e8400", "n": [0.5, %s ]}'])
def test_a_whole_float_is_read_again_only_if_it_may_have_been_rounded(around, number, is_exact):
    data = (around % number).encode()
    assert check_parsed(parse_json(data, 10, 100), data, 10, 100) == is_exact


def test_colons_in_text_are_not_keys():
    text = rb'{"a:" : "\u003A:", "b": ["\\u003a", {"a": "\\\u003a"}]}'

    assert read_json(text, 5) == json.loads(text)


@pytest.mark.parametrize(
    ("text", "is_unique"),
    [
        (b"[1, 1.0]", False),
        (b"[0, -0.0]", False),
        (b"[100000000000000000000000, 1e23]", False),
        (b'[{"a": 1, "b": [2.5]}, {"b": [2.50], "a": 1.0}]', False),
        (b'["a", "a"]', False),
        (b'[1, true, "1", [1], 0, false, null, 0.5, "1/2"]', True),
        (b"[4611686018427387904, 4611686018427387905]", True),
    ],
)
def test_items_are_unique_by_their_value(post, text, is_unique):
    assert post("unique", text)[1].status_code == (200 if is_unique else 400)


def test_the_number_of_values_is_limited(generated):
    client = generated.client(echo, settings=Settings(max_body_values=40))

    assert client.post("/any", json=[1] * 40).status_code == 200
    assert client.post("/any", json=['{,"[' * 50]).status_code == 200
    assert "limit of 40 values" in client.post("/any", json=[1] * 41).text
    assert "limit of 10 objects" in client.post("/any", json=[{}] * 10).text
    with pytest.raises(Invalid, match="limit"):
        read_json(b"[" + b"{}," * 300_000 + b"{}]", 64)


@pytest.mark.parametrize(
    ("name", "good", "slow"),
    [
        ("ahead", "a" * 100_000 + "A1", "a" * 500_000),
        ("nested", ["aaa"] * 5000, ["a" * 80 + "!"]),
        ("negated", "b", "a" * 80 + "!"),
        ("keyed", {"aa": 1}, {"a" * 80 + "!": 1}),
    ],
    ids=lambda value: value[:7] if isinstance(value, str) else "",
)
def test_time_on_a_pattern_is_limited(post, name, good, slow):
    assert post(name, good)[1].status_code == 200
    assert "longer than the limit" in post(name, slow)[1].text


def test_a_pattern_that_backtracks_keeps_its_meaning(post):
    assert [post("ahead", text)[1].status_code for text in ("A1", "a1", "A٣")] == [200, 400, 400]


def test_a_large_recursive_union_keeps_its_types_and_its_rules(generated, post):
    sent = {"k3": {"k19": {"k0": "x", "aB": 1}}}

    body, response = post("wide", {"k3": sent["k3"] | {"a_b": 5}})

    assert (response.json, body.k3.a_b) == (sent, None)
    assert type(body.k3.k19) is generated.models.Wide0
    assert generated.models.Wide1(k1={"k2": "x", "a_b": 2}).k1.a_b == 2
    body.k3.k19 = {"k0": "x", "undeclared": 1}
    assert generated.client(lambda *_: body).post("/wide", json="x").status_code == 500
