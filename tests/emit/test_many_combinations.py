"""A value that fits 128 combinations of branches at once loses just its undeclared keys."""

from unittest.mock import patch

import pytest

from tests.support.schemas import echo, echo_path, record, ref

pytestmark = pytest.mark.slow

TEXT, OBJECT = {"type": "string"}, {"type": "object"}


def many(one, other, **keywords):
    """Each of the unions has two branches, and every object fits both."""
    return {"allOf": [{"anyOf": [one(n), other(n)]} for n in range(7)], **keywords}


def keyed(letter, schema):
    return lambda n: record(**{f"{letter}{n}": schema})


def shared(letter):
    return lambda n: record(meta=keyed(letter, TEXT)(n))


def listed(letter):
    return lambda n: {"type": "array", "items": keyed(letter, TEXT)(n)}


HIDING = record(v=TEXT, id=TEXT | {"readOnly": True}, key=TEXT | {"writeOnly": True})
SCHEMAS = {
    "apart": many(keyed("a", OBJECT), keyed("b", record(v=TEXT))),
    "hiding": many(keyed("a", TEXT), keyed("b", HIDING)),
    "rivals": many(keyed("a", OBJECT), keyed("a", record(v=TEXT))),
    "shared": many(shared("a"), shared("b")),
    "listed": many(listed("a"), listed("b")),
    "loose": many(shared("a"), lambda n: record(meta=OBJECT, **{f"b{n}": TEXT})),
    "items": {"type": "array", "items": many(keyed("a", TEXT), keyed("b", TEXT))},
    "free": many(keyed("a", TEXT), lambda n: OBJECT | {"required": ["a0"]}),
    "open": many(keyed("a", TEXT), keyed("b", TEXT), additionalProperties=True),
}


@pytest.fixture(scope="module")
def generated(module_project):
    boxes = {name.title(): record(value=schema) for name, schema in SCHEMAS.items()}
    paths = {f"/{name}": echo_path(ref(name.title())) for name in SCHEMAS}
    for name, path in paths.items():
        path["post"]["operationId"] = name[1:]
    return module_project.spec({"paths": paths, "components": {"schemas": boxes}}).generate()


def passed(generated, name, value):
    """What a handler gets of the value, and what is sent when it answers with the whole of it."""
    seen = []

    def answer(request, _):
        seen.append(request.body.model_dump()["value"])
        return getattr(generated.models, name.title()).model_validate({"value": value})

    response = generated.client(answer).post(f"/{name}", json={"value": value})
    return *seen, response.json["value"]


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        (
            "apart",
            {"a6": {"x": 1}, "b5": {"v": "v", "x": 1}, "x": 1},
            {"a6": {"x": 1}, "b5": {"v": "v"}},
        ),
        ("rivals", {"a6": {"v": "v", "x": 1}, "x": 1}, {"a6": {"v": "v", "x": 1}}),
        ("shared", {"meta": {"a0": "a", "b6": "b"}, "x": 1}, {"meta": {"a0": "a", "b6": "b"}}),
        ("listed", [{"a0": "a", "b6": "b"}], [{"a0": "a", "b6": "b"}]),
        ("open", {"a0": "a", "x": {"y": 1}}, {"a0": "a", "x": {"y": 1}}),
    ],
)
def test_only_what_is_declared_or_allowed_passes(generated, name, value, kept):
    assert passed(generated, name, value) == (kept, kept)


@pytest.mark.parametrize(
    ("name", "value"), [("loose", {"meta": {"x": 1}}), ("listed", [{"a0": "a", "x": 1}])]
)
def test_a_key_that_some_combination_might_keep_is_refused_not_lost(generated, name, value):
    response = generated.client(echo).post(f"/{name}", json={"value": value})

    assert response.status_code == 400
    assert "limit of 64 combinations" in response.text


def test_a_case_of_many_combinations_counts_as_several(generated):
    def post(count):
        # An item fits both branches of a union, unless it has a number for `a`.
        items = [{f"a{n}": 1 for n in range(7) if i >> n & 1} for i in range(count)]
        return generated.client(echo).post("/items", json={"value": items})

    assert post(2).status_code == 200
    with patch("apivow.runtime.values.codecs.MAX_CASES", 10):
        assert "limit of 10 combinations" in post(2).text


def test_hidden_keys_go_one_way(generated):
    value = {"b6": {"v": "v", "id": "1", "key": "k", "x": 1}}

    assert passed(generated, "hiding", value) == (
        {"b6": {"v": "v", "key": "k"}},
        {"b6": {"v": "v", "id": "1"}},
    )


def test_free_form_branches_keep_every_key(generated):
    body = {"value": {"a0": "a", "x": 1}}

    assert generated.client(echo).post("/free", json=body).json == body
