"""The Python SDK sends and reads a union's value as the server would take it."""

import json

from tests.support.drivers import WITH_SDKS, python_package
from tests.support.schemas import echo, echo_document, record, ref
from tests.support.servers import serving_app
from tests.support.wires import reply, scripted

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
SECRET = TEXT | {"writeOnly": True}


def test_the_python_sdk_changes_no_value_in_a_union(project):
    nulls = {"anyOf": [record(a=WHOLE), record("a", a={"type": "null"})]}
    mixed = {"type": "object", "additionalProperties": {"enum": [0, 1, True, "x"]}}
    further = {"oneOf": [record(a=TEXT), record(b=TEXT) | {"additionalProperties": True}]}
    stray = {"oneOf": [record("b", a=TEXT, b=TEXT), record(c=TEXT)]}
    box = record(
        nulls=nulls,
        further=further,
        stray=stray,
        flags={"anyOf": [record(a=WHOLE, b=WHOLE), mixed]},
    )
    document = echo_document(ref("Box"), Box=box)
    document["paths"]["/echo"]["post"]["x-sdk-name"] = "send"
    generated = project.write(WITH_SDKS).spec(document).generate()
    package = python_package(generated)

    with serving_app(generated.app(echo)) as server, package.Client(str(server.base_url)) as sdk:
        result = sdk.echo.send(
            nulls={"a": None, "stray": None},
            further={"a": None},
            stray={"a": None, "b": "x"},
            flags={"a": 1, "b": True},
        )

    assert result.model_dump_json() == (
        '{"nulls":{"a":null},"further":{"a":null},"stray":{},"flags":{"a":1,"b":true}}'
    )


def test_the_python_sdk_goes_by_the_branch_that_the_server_would_take(project):
    low, high = ({"enum": [*letters]} for letters in ("ab", "yz"))
    nullable, shut = {"type": ["string", "null"]}, {"additionalProperties": False}
    by_enum = [record("k", k=low, n=TEXT), record("k", k=high, n=nullable)]
    cases = [
        ({"oneOf": by_enum}, {"k": "a", "n": None}, {"k": "a"}),
        ({"anyOf": by_enum[::-1]}, {"k": "a", "n": None}, {"k": "a"}),
        (
            {"anyOf": [{"allOf": [record(s=SECRET), record(s=WHOLE, n=WHOLE)]}, record(s=SECRET)]},
            {"n": 1, "s": "s"},
            {"n": 1, "s": "s"},
        ),
        ({"oneOf": by_enum}, {"k": "z", "n": None}, {"k": "z", "n": None}),
        ({"oneOf": [record(n=TEXT), record(k=low)]}, {"k": "a", "n": None}, {"k": "a", "n": None}),
        (
            {"oneOf": [record(n=nullable) | shut, record("m", m=TEXT, n=TEXT)]},
            {"m": "m", "n": None},
            {"m": "m"},
        ),
    ]
    box = record(**{f"v{index}": schema for index, (schema, _, _) in enumerate(cases)})
    document = echo_document(ref("Box"), Box=box)
    document["paths"]["/echo"]["post"]["x-sdk-name"] = "send"
    generated = project.write(WITH_SDKS).spec(document).generate()
    sent = []

    with (
        serving_app(generated.app(lambda *_: generated.models.Box())) as server,
        python_package(generated).Client(str(server.base_url), http_client=server) as sdk,
    ):
        server.event_hooks["request"].append(lambda request: sent.append(request.content))
        for index, (_, given, wire) in enumerate(cases):
            sdk.echo.send(**{f"v{index}": given})
            assert json.loads(sent.pop()) == {f"v{index}": wire}


def test_an_sdk_fills_in_no_null_where_another_member_fits_without(project):
    union = {"oneOf": [record("b", b={"type": ["string", "null"]}), record(a=TEXT)]}
    document = echo_document(ref("Box"), Box=record("value", value=union))
    document["paths"]["/echo"]["post"]["x-sdk-name"] = "echo.send"
    generated = project.write(WITH_SDKS).spec(document).generate()

    with (
        scripted(reply({"value": {}})) as server,
        python_package(generated).Client(server.url) as sdk,
    ):
        assert sdk.echo.send(value={"a": "x"}).model_dump() == {"value": {}}
