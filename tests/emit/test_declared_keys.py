"""Keys arrive wherever a schema declares them, and are withheld wherever it does not."""

import json

import pytest

from tests.sdk.drivers import WITH_SDKS, python_package
from tests.sdk.wires import reply, scripted
from tests.support.schemas import array, echo, echo_document, echo_path, json_content, record, ref
from tests.support.servers import serving_app
from tests.support.typescript import compile_typescript

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
SECRET = TEXT | {"writeOnly": True}
PAYMENT = {"oneOf": [ref("Card"), ref("Bank")]}
MAIL = {"if": {"properties": {"kind": {"const": "mail"}}}}
TO = {"properties": {"config": record("to", to=TEXT)}}


def pair(*items):
    return {"type": "array", "prefixItems": list(items), "minItems": 2, "maxItems": 2}


COMPONENTS = {
    "Card": record("pan", pan=TEXT, meta=record(brand=TEXT)),
    "Bank": record("iban", iban=TEXT, meta=record(bic=TEXT)),
    "Config": record(name=TEXT),
    "User": record(name=TEXT, password=SECRET),
    "Vehicle": record("kind", kind=TEXT) | {"discriminator": {"propertyName": "kind"}},
    "Car": {"allOf": [ref("Vehicle"), record(doors=WHOLE)]},
    "Van": {"allOf": [ref("Car"), record("load", load=WHOLE)]},
    "Boat": {"allOf": [ref("Vehicle"), record("rig", rig=TEXT)]}
    | {"discriminator": {"propertyName": "rig"}},
    "Sloop": {"allOf": [ref("Boat"), record(sails=WHOLE)]},
    "Tool": record("t", t={"enum": ["Saw", "Axe"]}) | {"discriminator": {"propertyName": "t"}},
    "Saw": {"allOf": [ref("Tool"), record(teeth=WHOLE)]},
    "Axe": {"allOf": [ref("Tool"), record(weight=WHOLE)]},
    "Pet": {
        "oneOf": [ref("Cat"), ref("Dog")],
        "discriminator": {"propertyName": "type", "defaultMapping": "OtherPet"},
    },
    "Cat": record(type={"const": "Cat"}, name=TEXT),
    "Dog": record("type", type=TEXT, bark=TEXT),
    "OtherPet": record(type=TEXT, legs=WHOLE),
    "Value": {"oneOf": [TEXT, ref("Values")]},
    "Values": array({"oneOf": [ref("Value"), WHOLE]}),
    "Rows": array({"allOf": [ref("Rows"), {"items": {"maxItems": 3}}]}),
}
# A schema, a value that must come back whole, and a path at which a further key must not.
KEPT = {
    "an open parent": (PAYMENT | {"additionalProperties": True}, {"pan": "1", "note": "x"}, None),
    "a parent's pattern": (
        PAYMENT | {"patternProperties": {"^x-": TEXT}},
        {"pan": "1", "x-note": "x"},
        None,
    ),
    "a parent's required key": (PAYMENT | {"required": ["ref"]}, {"pan": "1", "ref": [1]}, ()),
    "a parent's nested key": (
        PAYMENT | record(meta=record("trace", trace=TEXT)),
        {"pan": "1", "meta": {"brand": "b", "trace": "t"}},
        ("meta",),
    ),
    "an open sibling": (
        {"allOf": [{"type": "object", "additionalProperties": True}, PAYMENT]},
        {"iban": "1", "note": {"a": 1}},
        None,
    ),
    "then": (
        record(kind=TEXT, config=ref("Config")) | MAIL | {"then": TO},
        {"kind": "mail", "config": {"name": "n", "to": "t"}},
        ("config",),
    ),
    "then, in a list": (
        record(all=array(record(config=ref("Config"))))
        | MAIL
        | {"then": {"properties": {"all": {"items": TO}}}},
        {"all": [{"config": {"name": "n", "to": "t"}}]},
        ("all", 0, "config"),
    ),
    "an object that only a condition declares": (
        record(kind=TEXT) | MAIL | {"then": TO},
        {"kind": "mail", "config": {"to": "t"}},
        ("config",),
    ),
    "dependentSchemas": (
        record(kind=TEXT, config=record(name=TEXT)) | {"dependentSchemas": {"kind": TO}},
        {"kind": "k", "config": {"name": "n", "to": "t"}},
        ("config",),
    ),
    "dependentRequired": (
        record(a=TEXT) | {"dependentRequired": {"a": ["b"]}},
        {"a": "a", "b": 1},
        (),
    ),
    "anyOf": (
        {"anyOf": [record(config=record(key, **{key: TEXT})) for key in ("name", "to")]},
        {"config": {"name": "n", "to": "t"}},
        ("config",),
    ),
    "anyOf, of lists": (
        {"anyOf": [array(record(a=TEXT)), array(record(b=TEXT))]},
        [{"a": "a", "b": "b"}],
        (0,),
    ),
    "a second oneOf": (
        record(config=ref("Config"))
        | {"allOf": [PAYMENT, {"oneOf": [{"required": ["mail"], **TO}, record("sms")]}]},
        {"pan": "1", "mail": 1, "config": {"name": "n", "to": "t"}},
        ("config",),
    ),
    "the middle of a hierarchy": (ref("Car"), {"kind": "Van", "doors": 2, "load": 9}, ()),
    "the middle itself": (ref("Car"), {"kind": "Car", "doors": 2}, ()),
    "the bottom": (ref("Van"), {"kind": "Van", "load": 9}, ()),
    "a second discriminator": (ref("Vehicle"), {"kind": "Boat", "rig": "Sloop", "sails": 2}, ()),
    "a base that lists the tags": (ref("Tool"), {"t": "Saw", "teeth": 2}, ()),
    "no tag": (ref("Pet"), {"legs": 3}, ()),
    "an unknown tag": (ref("Pet"), {"type": "Emu", "legs": 2}, ()),
    "a known tag": (ref("Pet"), {"type": "Dog", "bark": "b"}, ()),
    "a tuple": (pair(ref("Config"), WHOLE), [{"name": "n"}, 1], (0,)),
    "a short tuple": ({"type": "array", "prefixItems": [ref("Config"), WHOLE]}, [{}], (0,)),
    "further values": (
        record(a=TEXT) | {"additionalProperties": ref("Config")},
        {"z": {"name": "n"}},
        ("z",),
    ),
    "a free-form object that a sibling leaves unevaluated": (
        {
            "allOf": [
                record(z={"type": "object"}),
                {"unevaluatedProperties": {"unevaluatedProperties": ref("Config")}},
            ]
        },
        {"z": {"y": {"name": "n", "x": 1}}},
        None,
    ),
    "a list in its own union": (ref("Value"), ["a", 1, [[2], "b"]], None),
    "a loop without a name": (ref("Rows"), [[[], [[]]]], None),
    "a default beside oneOf": (
        record(a=TEXT, b=TEXT | {"default": "b"}, ok={"const": True})
        | {"required": ["ok"], "oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {"a": "a", "ok": True},
        (),
    ),
    "a default that would tip a condition": (
        record(kind=TEXT | {"default": "sms"}, config=ref("Config")) | MAIL | {"then": TO},
        {"config": {"to": "t"}},
        ("config",),
    ),
}
USER = {"name": "n", "password": "hunter2"}
# A schema, what a handler has stored, and what may leave.
WITHHELD = {
    "by a parent": (
        PAYMENT | record(meta={"writeOnly": True}),
        {"pan": "1", "meta": {"brand": "b"}},
        {"pan": "1"},
    ),
    "in a tuple": (pair(ref("User"), WHOLE), [USER, 1], [{"name": "n"}, 1]),
    "in further values": (
        record(a=TEXT) | {"additionalProperties": ref("User")},
        {"z": USER},
        {"z": {"name": "n"}},
    ),
    "under a pattern": (
        {"type": "object", "patternProperties": {"^u": ref("User")}},
        {"u": USER},
        {"u": {"name": "n"}},
    ),
    "by a condition": (
        record("name", name=TEXT, password=TEXT)
        | {"if": {"required": ["name"]}, "then": {"properties": {"password": SECRET}}},
        USER,
        {"name": "n"},
    ),
    "unevaluated, since an `if` has failed": (
        record(a=TEXT)
        | {"if": record(z=TEXT), "else": record(b=TEXT), "unevaluatedProperties": ref("User")},
        {"z": USER},
        {"z": {"name": "n"}},
    ),
    "unevaluated, though a sibling names it": (
        {"allOf": [record(z={}), {"unevaluatedProperties": ref("User")}]},
        {"z": USER},
        {"z": {"name": "n"}},
    ),
    "by one branch of two": ({"anyOf": [ref("User"), {}]}, USER, {"name": "n"}),
}
INDEXES = {name: index for index, name in enumerate(KEPT | WITHHELD)}


@pytest.fixture(scope="module")
def generated(module_project):
    schemas = {
        f"Case{INDEXES[name]}": record("value", value=case[0])
        for name, case in (KEPT | WITHHELD).items()
    }
    paths = {f"/{index}": echo_path(ref(f"Case{index}")) for index in INDEXES.values()}
    for index in INDEXES.values():
        paths[f"/{index}"]["post"]["x-sdk-name"] = f"case{index}"
    document = {"paths": paths, "components": {"schemas": COMPONENTS | schemas}}
    return module_project.write(WITH_SDKS).spec(document).generate()


@pytest.fixture(scope="module")
def client(generated):
    return generated.client(echo)


def with_stray(value, path):
    if not path:
        return value | {"stray": 1}
    copy = value.copy()
    copy[path[0]] = with_stray(value[path[0]], path[1:])
    return copy


@pytest.mark.parametrize("name", KEPT)
def test_declared_keys_come_back_and_others_do_not(client, name):
    _, value, path = KEPT[name]
    sent = value if path is None else with_stray(value, path)

    assert client.post(f"/{INDEXES[name]}", json={"value": sent}).json == {"value": value}


def test_the_python_sdk_sends_and_reads_them(generated):
    package = python_package(generated)
    with serving_app(generated.app(echo)) as server, package.Client(str(server.base_url)) as sdk:
        for name, (_, value, _) in KEPT.items():
            result = getattr(sdk.echo, f"case{INDEXES[name]}")(value=value)
            assert result.model_dump(mode="json") == {"value": value}, name


@pytest.mark.parametrize("name", WITHHELD)
def test_a_write_only_key_arrives_and_never_leaves(generated, name):
    _, stored, shown = WITHHELD[name]
    model = getattr(generated.models, f"Case{INDEXES[name]}")

    def answer(request, _):
        assert request.body.model_dump() == {"value": stored}
        return model.model_validate({"value": stored})

    response = generated.client(answer).post(f"/{INDEXES[name]}", json={"value": stored})

    assert response.json == {"value": shown}


def body_of(generated, name, value):
    found = generated.received("POST", f"/{INDEXES[name]}", json={"value": value})
    return found.body.value if hasattr(found, "body") else found.status_code


def test_a_tag_chooses_the_class(generated):
    models = generated.models

    assert type(body_of(generated, "the middle itself", {"kind": "Van", "load": 1})) is models.Van
    assert body_of(generated, "the middle itself", {"kind": "Boat", "rig": "Boat"}) == 400
    assert body_of(generated, "the bottom", {"kind": "Car", "load": 1}) == 400
    assert body_of(generated, "no tag", {}) == models.OtherPet()
    assert body_of(generated, "no tag", {"type": "Emu"}) == models.OtherPet(type="Emu")
    assert body_of(generated, "no tag", {"type": "Dog", "bark": 1}) == 400


def test_a_tuple_is_a_list_with_typed_positions(generated):
    user = generated.models.UserInput(**USER)

    assert body_of(generated, "in a tuple", [USER, 1]) == [user, 1]
    assert "[User, number]" in (generated.folder / "sdk/v1/typescript/src/models.ts").read_text()


def test_a_key_that_only_another_branch_hides_arrives(project):
    branches = [record("a", a=TEXT) | {"additionalProperties": True}, ref("Login")]
    union = record(note=TEXT) | {"oneOf": branches}
    document = echo_document(ref("Mix"), Mix=union, Login=record("user", key=SECRET))
    sent = {"a": "a", "key": "k"}

    request = project.spec(document).generate().received("POST", "/echo", json=sent)

    assert request.body.model_dump() == sent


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


def test_an_undeclared_key_goes_back_only_if_it_decides_the_branch(project):
    rows = array({"oneOf": [ref("A"), record(b=TEXT)]})
    document = echo_document(rows, A=record(a=TEXT))
    generated = project.spec(document).generate()
    client, rebuilding = generated.client(echo), generated.client(lambda *_: [generated.models.A()])
    sent = [{"b": 1, "stray": 1}]

    assert client.post("/echo", json=sent).json == [{"b": 1}]
    assert generated.received("POST", "/echo", json=sent).body == [generated.models.A()]
    assert rebuilding.post("/echo", json=sent).json == [{}]


@pytest.mark.parametrize(
    "branches", [[{"required": ["a"]}, {"required": ["b"]}], [record(a=TEXT)] * 2]
)
def test_an_overlap_that_no_dropped_key_explains_is_refused(project, branches):
    union = record(a=TEXT, b=TEXT) | {"oneOf": branches}
    document = echo_document({})
    document["paths"]["/echo"]["post"]["responses"]["200"] |= json_content(ref("Either"))
    document["components"]["schemas"]["Either"] = union
    generated = project.spec(document).generate()
    model = next(
        m
        for n, m in vars(generated.models).items()
        if n in ("Either", "EitherOption1") and isinstance(m, type)
    )
    client = generated.client(lambda *_: model(a="x", b="y"))

    assert client.post("/echo", json={}).status_code == 500


@pytest.mark.parametrize("required", [(), ("kind",)])
def test_a_read_only_key_may_decide_a_branch(project, required):
    pets = {
        name: record(*required, kind={"const": name, "readOnly": True}, name=TEXT)
        for name in ("Cat", "Dog")
    }
    generated = project.spec(echo_document({"oneOf": list(map(ref, pets))}, **pets)).generate()

    def received(**sent):
        return generated.received("POST", "/echo", json=sent)

    assert received(kind="Dog", name="Rex").body == generated.models.DogInput(name="Rex")
    assert received(kind="Cat").body == generated.models.CatInput()
    assert received(kind="Hen").status_code == received(name="Rex").status_code == 400


def test_items_may_differ_only_in_a_read_only_key(project):
    rows = array(record(id=WHOLE | {"readOnly": True}, a=TEXT)) | {"uniqueItems": True}
    generated = project.spec(echo_document(rows)).generate()

    request = generated.received("POST", "/echo", json=[{"id": 1, "a": "x"}, {"id": 2, "a": "x"}])

    assert [row.model_dump() for row in request.body] == [{"a": "x"}] * 2
    assert generated.received("POST", "/echo", json=[{"id": 1}] * 2).status_code == 400


def test_a_branch_is_chosen_by_the_keys_that_were_sent(project):
    inner = {"oneOf": [record(a=TEXT), record(b=TEXT)]}
    wide = record("k", k=WHOLE, inner=inner) | {"additionalProperties": record(c=TEXT)}
    union = {"oneOf": [record("k", k=record(d=TEXT)), wide]}
    generated = project.spec(echo_document(ref("Either"), Either=union)).generate()

    request = generated.received("POST", "/echo", json={"k": 1, "inner": {"b": 1}})

    assert request.body.model_dump() == {"k": 1, "inner": {}}


def test_a_branch_that_fails_adds_no_constant(project):
    union = {"anyOf": [record(a=WHOLE), record(b=record("c", c={"const": "x"}))]}
    client = project.spec(echo_document(ref("Mix"), Mix=union)).generate().client(echo)

    assert client.post("/echo", json={"a": 1, "b": {}}).json == {"a": 1}


def test_a_branch_that_fails_takes_nothing_from_those_that_fit(project):
    union = {"anyOf": [record(a=WHOLE), record(b=TEXT), record(c=TEXT)]}
    client = project.spec(echo_document(ref("Mix"), Mix=union)).generate().client(echo)

    assert client.post("/echo", json={"a": "1", "b": "b", "c": "c"}).json == {"b": "b", "c": "c"}


@pytest.mark.slow
def test_the_types_pass_their_checkers(generated, module_project):
    assert module_project.lint_findings() == ""
    compile_typescript(generated.folder / "sdk/v1/typescript")


def test_a_list_whose_branch_fails_takes_no_key_away(project):
    union = {"oneOf": [array(record(a=TEXT, b=TEXT)) | {"minItems": 2}, array(record(c=TEXT))]}
    client = project.spec(echo_document(ref("Rows"), Rows=union)).generate().client(echo)

    response = client.simulate_post("/echo", json=[{"a": "x", "b": "y", "c": "z"}])

    assert response.json == [{"c": "z"}]


def test_a_read_only_key_does_not_make_a_second_branch_fit(project):
    both = {"oneOf": [record(a=TEXT), record(id=TEXT | {"readOnly": True})]}
    union = {"oneOf": [both, record(b=TEXT)]}
    generated = project.spec(echo_document(ref("Either"), Either=union)).generate()

    request = generated.received("POST", "/echo", json={"id": "x", "b": "y"})

    assert request.body.model_dump() == {"b": "y"}


def test_a_member_that_reads_null_as_absent_is_not_chosen(project):
    inner = {"anyOf": [record(a=TEXT), record(b=TEXT)]}
    union = {"anyOf": [inner, record(a=TEXT, b={"type": "null"})]}
    client = project.spec(echo_document(ref("Mix"), Mix=union)).generate().client(echo)

    assert client.simulate_post("/echo", json={"a": "x", "b": None}).json == {"a": "x", "b": None}


def test_a_key_that_only_a_failed_branch_names_is_unevaluated(project):
    owner = record(name=TEXT, id=TEXT | {"readOnly": True})
    schema = {"anyOf": [record(a=TEXT), record(b=TEXT)], "unevaluatedProperties": owner}
    generated = project.spec(echo_document(ref("Owners"), Owners=schema)).generate()

    request = generated.received("POST", "/echo", json={"a": {"name": "x", "id": "y"}})

    assert request.body.model_dump() == {"a": {"name": "x"}}


def test_a_read_only_key_is_ignored_in_an_item_that_a_list_must_contain(project):
    rows = array(record(a=TEXT)) | {"contains": record("b", b=TEXT, id=TEXT | {"readOnly": True})}
    generated = project.spec(echo_document(ref("Box"), Box=record(rows=rows))).generate()

    request = generated.received("POST", "/echo", json={"rows": [{"b": "x", "id": "y"}]})

    assert request.body.model_dump() == {"rows": [{"b": "x"}]}


@pytest.mark.parametrize("format_", ["plain", "password"])
def test_a_deciding_key_crosses_a_bridge(project, format_):
    branches = [record(a=TEXT), record(b=TEXT | {"format": format_})]
    document = echo_document(ref("Either"), Either={"oneOf": branches})
    document["paths"]["/echo"]["post"]["operationId"] = "echo"
    majors = "{v1: {prefix: /v1, status: stable}, v2: {prefix: /v2, status: draft}}"
    project.spec(document, versions=f"{{implemented: v1, majors: {majors}}}")
    project.write({"spec/v2/openapi.json": project.read("spec/v1/openapi.json")})
    generated = project.generate()

    for sent, member in [({"b": 1}, "EitherOption1"), ({"a": 1}, "EitherOption2")]:
        assert type(generated.received("POST", "/v2/echo", json=sent).body).__name__ == member
        assert generated.client(echo).post("/v2/echo", json=sent).status_code == 200


def test_a_deciding_key_does_not_go_back_if_it_may_be_a_secret(project):
    union = {"oneOf": [record(a=TEXT), record(b=TEXT | {"format": "password"})]}
    client = project.spec(echo_document(ref("Either"), Either=union)).generate().client(echo)

    assert client.post("/echo", json={"b": 1234}).json == {}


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
