"""`writeOnly` and `readOnly`, where no property of that name carries them."""

import pytest

from tests.support.schemas import array, echo, echo_path, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
SECRET, FIXED = TEXT | {"writeOnly": True}, TEXT | {"readOnly": True}


def map_of(values):
    return {"type": "object", "additionalProperties": values}


def keyed(hidden):
    return record("name", "x-key", name=TEXT) | {"patternProperties": {"^x-": hidden}}


SCHEMAS = {
    "text": TEXT,
    "secret": SECRET,
    "named": ref("Secret"),
    "secrets": array(array(SECRET)),
    "some": array(SECRET) | {"minItems": 1},
    "either": {"oneOf": [SECRET, WHOLE]},
    "login": record(name=TEXT) | {"writeOnly": True},
    "vault": map_of(SECRET),
    "vaults": array(map_of(TEXT | {"format": "password"})),
    "users": array(record(name=TEXT, password=SECRET)),
    "ids": array(FIXED),
    "row": record("ids", "by", name=TEXT, ids=array(FIXED), by=map_of(FIXED)),
    "further": record(name=TEXT) | {"additionalProperties": FIXED},
    "pair": record(pair={"type": "array", "prefixItems": [FIXED, TEXT]}),
    "secret-key": keyed(SECRET),
    "fixed-key": keyed(FIXED),
    "other-key": record("name", "key", name=TEXT) | {"additionalProperties": SECRET},
    "declared-key": {"allOf": [record("x-key", **{"x-key": TEXT}), keyed(SECRET)]},
    "base-key": {"allOf": [ref("Keyed"), {"patternProperties": {"^x-": SECRET}}]},
}
COMPONENTS = {"Secret": SECRET, "Keyed": record("name", "x-key", name=TEXT)}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{name}": echo_path(schema) for name, schema in SCHEMAS.items()}
    for name, path in paths.items():
        path["post"]["operationId"] = name[1:]
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.mark.parametrize(
    ("name", "value", "answer"),
    [
        ("text", "a", "a"),
        ("secret", "hunter2", 500),
        ("named", "hunter2", 500),
        ("secrets", [["hunter2"]], []),
        ("some", ["hunter2"], 500),
        ("either", "hunter2", 500),
        ("either", 7, 7),
        ("login", {"name": "hunter2"}, {}),
        ("vault", {"a": "hunter2"}, {}),
    ],
)
def test_a_body_that_is_write_only_is_never_sent(generated, caplog, name, value, answer):
    response = generated.client(echo).post(f"/{name}", json=value)

    assert (response.json if response.status_code == 200 else response.status_code) == answer
    assert "hunter2" not in response.text + caplog.text


def test_such_a_body_draws_a_warning(project):
    paths = {f"/{name}": echo_path(SCHEMAS[name]) for name in ("text", "secret", "ids")}

    warnings = project.spec({"paths": paths}).load().warnings

    assert [warning.message for warning in warnings] == [
        "The body is `writeOnly`, so a response can hold nothing of it.",
        "The body is `readOnly`, so a request can hold nothing of it.",
    ]


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("vault", {"a": "hunter2"}, "{'a': ...}"),
        ("vaults", [{"a": "hunter2"}], "[{'a': ...}]"),
        ("secrets", [["hunter2"]], "[[...]]"),
    ],
)
def test_a_body_without_a_model_prints_no_secret(generated, name, value, printed):
    body = generated.received("POST", f"/{name}", json=value).body

    assert body == value
    assert f"{body}" == repr(body) == printed


def test_a_list_of_models_still_prints_them(generated):
    body = generated.received("POST", "/users", json=[{"name": "ann", "password": "hunter2"}]).body

    assert repr(body).endswith("(name='ann')]")


@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [
        ("row", {"name": "n", "ids": ["1"], "by": {"a": "1"}}, {"name": "n"}),
        ("further", {"name": "n", "id": "1"}, {"name": "n"}),
        ("fixed-key", {"name": "n", "x-key": "1", "x-other": "2"}, {"name": "n"}),
        ("fixed-key", {"name": "n"}, {"name": "n"}),
        ("pair", {"pair": ["1", "mine"]}, {"pair": [None, "mine"]}),
    ],
)
def test_read_only_values_are_ignored_in_lists_and_maps(generated, name, sent, kept):
    assert generated.received("POST", f"/{name}", json=sent).body.model_dump() == kept


def test_a_body_of_read_only_items_arrives_empty(generated):
    assert generated.received("POST", "/ids", json=["1"]).body == []


@pytest.mark.parametrize("name", ["secret-key", "other-key", "declared-key", "base-key"])
def test_a_required_key_that_a_pattern_hides_is_left_out(generated, name):
    key = "key" if name == "other-key" else "x-key"

    def answer(request, _):
        given = request.body.model_dump()
        assert given == {"name": "n", key: "hunter2"}
        return getattr(generated.models, model).model_validate(given)

    model = f"{name.title().replace('-', '')}Response"
    client = generated.client(answer)

    assert client.post(f"/{name}", json={"name": "n", key: "hunter2"}).json == {"name": "n"}
    assert client.post(f"/{name}", json={"name": "n"}).status_code == 400
