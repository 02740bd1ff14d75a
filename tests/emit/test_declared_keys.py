"""Keys arrive wherever a schema declares them, and are withheld wherever it does not."""

import pytest

from tests.support.drivers import WITH_SDKS, python_package
from tests.support.schemas import array, echo, echo_path, record, ref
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


@pytest.mark.slow
def test_the_types_pass_their_checkers(generated, module_project):
    assert module_project.lint_findings() == ""
    compile_typescript(generated.folder / "sdk/v1/typescript")
