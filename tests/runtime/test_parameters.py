import datetime as dt
import random

import pytest
from falcon.uri import parse_query_string
from pydantic_core import to_jsonable_python

from apivow.runtime.errors import Invalid
from apivow.runtime.requests.fields import Fields
from tests.support.schemas import json_content, record

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TEXTS, WHOLES = {"type": "array", "items": TEXT}, {"type": "array", "items": WHOLE}
POINT = record(x=WHOLE, y=TEXT)
NESTED = record(at=POINT, ids=WHOLES, rows={"type": "array", "items": POINT})
FLAG, EITHER = {"type": "boolean"}, {"type": ["string", "number"]}
FORM = "application/x-www-form-urlencoded"
XY = {"x": 1, "y": "a"}
REFUSED = object()

# The location, the parameter's other keys, its schema, what is sent, and what a handler gets.
CASES = [
    ("path", {}, TEXT, "a%2Fb%20c+d", "a/b c+d"),
    ("path", {}, TEXT, "%FF", REFUSED),
    ("path", {}, TEXTS, "a%2Cb,c", ["a,b", "c"]),
    ("path", {}, POINT, "x,1,y,a", XY),
    ("path", {}, POINT, "x,1,y", REFUSED),
    ("path", {"explode": True}, POINT, "x=1,y=a", XY),
    ("path", {"style": "label"}, {"type": "number"}, ".1.5", 1.5),
    ("path", {"style": "label"}, WHOLE, "5", REFUSED),
    ("path", {"style": "label"}, WHOLES, ".1,2", [1, 2]),
    ("path", {"style": "label", "explode": True}, WHOLES, ".1.2", [1, 2]),
    ("path", {"style": "label", "explode": True}, POINT, ".x=1.y=a", XY),
    ("path", {"style": "matrix"}, WHOLE, ";p=5", 5),
    ("path", {"style": "matrix"}, WHOLE, ";q=5", REFUSED),
    ("path", {"style": "matrix"}, POINT, ";p=x,1,y,a", XY),
    ("path", {"style": "matrix", "explode": True}, WHOLES, ";p=1;p=2", [1, 2]),
    ("path", {"style": "matrix", "explode": True}, POINT, ";x=1;y=a", XY),
    ("query", {}, TEXTS, "p=x,y&p=z", ["x,y", "z"]),
    ("query", {}, TEXTS, "p=x", ["x"]),
    ("query", {"explode": False}, TEXTS, "p=a%2Cb,c", ["a,b", "c"]),
    ("query", {"explode": False}, WHOLES, "p=1%2C2", [1, 2]),
    ("query", {"explode": False}, TEXTS, "p=", []),
    ("query", {"explode": False}, TEXT, "p=a,b", "a,b"),
    ("query", {"explode": False}, POINT, "p=x,1,y,a", XY),
    ("query", {}, POINT, "x=1&y=a&other=1", XY),
    ("query", {}, POINT, "other=1", None),
    ("query", {}, {"type": "object", "additionalProperties": WHOLE}, "a=1&b=2", {"a": 1, "b": 2}),
    ("query", {"style": "spaceDelimited"}, TEXTS, "p=a%20b+c", ["a", "b", "c"]),
    ("query", {"style": "pipeDelimited"}, WHOLES, "p=1|2%7C3", [1, 2, 3]),
    ("query", {"style": "deepObject"}, POINT, "p[x]=1&p%5By%5D=a&px=2", XY),
    (
        "query",
        {"style": "deepObject"},
        NESTED,
        "p[at][x]=1&p[ids][]=1&p[ids][]=2&p[rows][10][x]=2&p[rows][9][x]=1",
        {"at": {"x": 1}, "ids": [1, 2], "rows": [{"x": 1}, {"x": 2}]},
    ),
    ("query", {"style": "deepObject"}, NESTED, "p[at]=1&p[at][x]=1", REFUSED),
    ("query", {"style": "deepObject"}, {"type": "object"}, "p" + "[a]" * 100 + "=1", REFUSED),
    ("query", {"style": "deepObject"}, {"anyOf": [POINT, WHOLE]}, "p=5", 5),
    ("query", {"name": "ids[]"}, WHOLES, "ids[]=1&ids%5B%5D=2", [1, 2]),
    ("query", json_content(POINT), None, "p=%7B%22x%22:1%7D", {"x": 1}),
    ("query", json_content(POINT), None, "p=%7B%22x%22:%221%22%7D", REFUSED),
    ("query", {}, WHOLE, "p=9223372036854775807", 2**63 - 1),
    ("query", {}, WHOLE, "p=1.0", 1),
    ("query", {}, TEXT, "p=%FF", REFUSED),
    ("query", {}, TEXT, "%70=%EF%BF%BD+%2B", "\N{REPLACEMENT CHARACTER} +"),
    *(
        ("query", {}, WHOLE, f"p={text}", REFUSED)
        for text in ("1_0", "%D9%A3", "", "1.5", "true", "%201", "1%0A", "0x1", "1&p=2", "9" * 5000)
    ),
    *(("query", {}, {"type": "number"}, f"p={t}", REFUSED) for t in ("NaN", "inf", "1e999")),
    ("query", {}, WHOLE | {"format": "int32"}, "p=2147483648", REFUSED),
    ("query", {}, {"type": "boolean"}, "p=false", False),
    *(("query", {}, FLAG, f"p={text}", True) for text in ("True", "TRUE", "1")),
    *(("query", {}, FLAG, f"p={text}", False) for text in ("False", "FALSE", "0")),
    *(("query", {}, FLAG, f"p={text}", REFUSED) for text in ("yes", "2", "")),
    ("query", {}, {"type": ["boolean", "integer"]}, "p=1", 1),
    ("query", {}, {"type": ["boolean", "string"]}, "p=True", "True"),
    ("query", {}, {"anyOf": [FLAG, {"const": "auto"}]}, "p=True", True),
    *(("path", {}, {"anyOf": [TEXT, WHOLE]}, t, t) for t in ("007", "-0", "1.0", "1e3")),
    ("path", {}, {"anyOf": [TEXT, WHOLE]}, "7", 7),
    *(("query", {}, EITHER, f"p={t}", t) for t in ("1.10", "1E3", "0.12345678901234567890")),
    ("query", {}, EITHER, "p=1.5", 1.5),
    ("query", {}, {"anyOf": [{}, WHOLE]}, "p=007", "007"),
    ("query", {}, {"type": "array", "items": EITHER}, "p=007&p=7", ["007", 7]),
    ("query", {"allowEmptyValue": True}, WHOLE, "p=", None),
    ("query", {"allowEmptyValue": True}, WHOLE | {"default": 20}, "p", 20),
    ("query", {"allowEmptyValue": True}, WHOLES, "p=", None),
    ("query", {"allowEmptyValue": True, "required": True}, TEXT, "p=", ""),
    ("query", {}, WHOLES, "p[]=1&p%5B%5D=2", [1, 2]),
    ("query", {"explode": False}, TEXTS, "p[]=a,b", ["a,b"]),
    ("query", {}, WHOLES, "p[1]=2&p[0]=1", [1, 2]),
    ("query", {}, WHOLES, "p[]=1&p=2", REFUSED),
    ("query", {}, WHOLES, "p[]=1&p[0]=2", REFUSED),
    ("query", {}, {"type": "object", "additionalProperties": TEXT}, "p[k]=v", {"k": "v"}),
    ("query", {}, NESTED, "ids[]=1&at[x]=2", {"at": {"x": 2}, "ids": [1]}),
    ("query", {}, NESTED, "p[rows][][x]=2&p[rows][][x]=1&p[rows][][y]=a", {"rows": [{"x": 2}, XY]}),
    ("query", {}, {"type": "object"}, "p[a][]=x", {"a": ["x"]}),
    ("header", {}, POINT, "x,1,x,2", REFUSED),
    (
        "querystring",
        {"content": {FORM: {"schema": NESTED, "encoding": {"ids": {"style": "pipeDelimited"}}}}},
        None,
        "ids=1|2",
        {"ids": [1, 2]},
    ),
    ("query", {}, TEXT, "p=007+%C3%A9", "007 é"),
    ("query", {}, TEXT, "p=%C3", REFUSED),
    ("query", {}, {"type": ["string", "null"]}, "p=null", "null"),
    ("query", {}, {}, "p=5", "5"),
    ("query", {}, {"anyOf": [WHOLE | {"minimum": 9}, TEXT]}, "p=5", "5"),
    ("query", {}, {"enum": [1, "a"]}, "p=1", 1),
    ("query", {}, TEXT | {"format": "uuid"}, "p=nope", REFUSED),
    ("query", {}, TEXT | {"format": "email"}, "p=nope", REFUSED),
    ("query", {}, TEXT | {"format": "byte"}, "p=a", REFUSED),
    ("query", {}, TEXT | {"format": "date"}, "p=2027-02-30", REFUSED),
    ("query", {}, TEXT | {"format": "date"}, "p=0000-01-01", REFUSED),
    ("query", {}, TEXT | {"format": "date-time"}, "p=2027-01-02T03:04:05Z", "2027-01-02T03:04:05Z"),
    ("query", {"required": True}, TEXT, "", REFUSED),
    ("query", {}, WHOLE | {"default": 20}, "", 20),
    ("query", {}, WHOLES | {"default": [1]}, "", [1]),
    (
        "querystring",
        {"content": {FORM: {"schema": POINT}}},
        None,
        "x=1&y=a",
        XY,
    ),
    ("header", {}, WHOLES, "1, 2", [1, 2]),
    ("header", {}, TEXT, "a,b%20", "a,b%20"),
    ("header", {"explode": True}, POINT, "x=1,y=a", XY),
    ("cookie", {}, TEXT, "other=1; p=a%20b", "a b"),
    ("cookie", {"style": "cookie"}, TEXT, "p=a%20b", "a%20b"),
    ("cookie", {"explode": False}, WHOLES, "p=1,2", [1, 2]),
    ("cookie", {}, POINT, "x=1; y=a", XY),
]


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {}
    for index, (location, keys, schema, _, _) in enumerate(CASES):
        parameter = {"name": "p", "in": location, "required": location == "path", **keys}
        parameter |= {} if schema is None else {"schema": schema}
        paths[f"/c/{index}" + "/{p}" * (location == "path")] = {"get": {"parameters": [parameter]}}
    return module_project.spec({"paths": paths}).generate()


@pytest.mark.parametrize("index", range(len(CASES)), ids=[str(case[3])[:40] for case in CASES])
def test_a_parameter_is_read_by_its_style(generated, index):
    location, _, _, sent, expected = CASES[index]
    options = {
        "header": {"headers": {"P": sent}},
        "cookie": {"headers": {"Cookie": sent}},
        "path": {},
    }.get(location, {"query_string": sent})

    got = generated.received("GET", f"/c/{index}" + f"/{sent}" * (location == "path"), **options)

    if expected is REFUSED:
        assert (got.status_code, got.json["field"][0]) == (400, "p")
    else:
        [value] = vars(got).values()
        assert repr(to_jsonable_python(value)) == repr(expected)


@pytest.mark.slow
def test_the_declarations_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


def test_an_operation_overrides_its_path_items_parameters(project):
    generated = project.spec("""
        paths:
          /a:
            parameters:
              - {name: limit, in: query, required: true, schema: {type: string}}
              - {name: X-Day, in: header, schema: {type: string}}
              - {name: kept, in: query, schema: {type: boolean}}
            get:
              parameters:
                - {name: limit, in: query, schema: {type: integer, default: 3}}
                - {name: x-day, in: header, schema: {type: string, format: date}}
    """).generate()

    request = generated.received("GET", "/a?kept=true", headers={"X-DAY": "2027-01-01"})

    assert vars(request) == {"limit": 3, "x_day": dt.date(2027, 1, 1), "kept": True}


def test_a_free_form_object_leaves_other_parameters_and_keys_alone(project):
    generated = project.spec("""
        paths:
          /a:
            get:
              parameters:
                - {name: filter, in: query, schema: {type: object}}
                - {name: limit, in: query, schema: {type: integer}}
                - {name: page, in: query, style: deepObject, schema: {type: object}}
                - {name: at, in: query, schema: {properties: {x: {type: integer}}}}
        components:
          securitySchemes: {key: {type: apiKey, in: query, name: key}}
    """).generate()

    request = generated.received("GET", "/a?limit=1&colour=red&key=secret&page[n]=2&x=1")

    assert request.filter == {"colour": "red"}


def test_a_repeated_scalar_is_refused_as_repeated(project):
    operation = {"parameters": [{"name": "limit", "in": "query", "schema": WHOLE}]}
    generated = project.spec({"paths": {"/rows": {"get": operation}}}).generate()

    refusal = generated.received("GET", "/rows?limit=1&limit=2").json

    assert refusal["detail"] == "Invalid query parameter `limit`: it is given more than once."


def test_falcon_reads_a_query_as_the_runtime_does():
    """A scalar parameter is taken from Falcon's `params`, unless it is repeated or not UTF-8."""
    pieces = [
        "p",
        "p=",
        "=",
        "&",
        "&p=",
        "+",
        ",",
        "a",
        "%",
        "%7",
        "%70",
        "%2B",
        "%C3",
        "%A9",
        "\\",
    ]
    choose = random.Random(0).choices
    for query in ("".join(choose(pieces, k=6)) for _ in range(2000)):
        theirs = parse_query_string(query, keep_blank=True).get("p")
        try:
            fields = Fields.of_query(query)
        except Invalid:  # A key is not UTF-8.
            continue
        assert (theirs is None) == ("p" not in fields.values), query
        if isinstance(theirs, str) and "\N{REPLACEMENT CHARACTER}" not in theirs:
            assert list(map(fields.decode, fields.values["p"])) == [theirs], query


def test_among_many_filters_only_those_that_matter_are_read(project):
    schemas = {"a": WHOLE, "ids": WHOLES, "tags[]": TEXTS, "sort": TEXTS | {"default": ["id"]}}
    parameters = [{"name": name, "in": "query", "schema": own} for name, own in schemas.items()]
    parameters += [
        {"name": "at", "in": "query", "schema": POINT},
        {"name": "key", "in": "query", "schema": TEXT, "required": True},
    ]
    operation = {
        "operationId": "find",
        "parameters": parameters,
        "responses": {"204": {"description": ""}},
    }
    generated = project.spec({"paths": {"/": {"get": operation}}}).generate()

    request = generated.received("GET", "/?key=k&ids%5B0%5D=1&tags[]=t&x=2")
    refusal = generated.received("GET", "/?a=&ids[]=b").json

    sent = {"ids": [1], "tags": ["t"], "at": {"x": 2}, "key": "k"}
    assert to_jsonable_python(vars(request), exclude_none=True) == sent | {
        "a": None,
        "sort": ["id"],
    }
    assert [error["field"] for error in refusal["errors"]] == ["a", "ids[0]", "key"]
    assert generated.received("GET", "/?key=k" + "&b" * 10_000).status_code == 400
