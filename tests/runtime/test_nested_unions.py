"""The depth of a body does not multiply the work. Calls of a keyword stand in for time."""

import pytest
from falcon.testing import TestClient

from apivow.runtime.values.validators import UniqueItems
from tests.support.projects import Project
from tests.support.schemas import echo, echo_path, json_content, record, ref

TEXT = {"type": "string"}
SHARED = {
    "id": TEXT | {"readOnly": True},
    "child": ref("Tree"),
    "tags": {"type": "array", "uniqueItems": True},
}
TREE = {"anyOf": [record(**SHARED, **{key: TEXT}) for key in "ab"]}


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    operation = {
        "requestBody": json_content(ref("Tree")),
        "responses": {"204": {"description": "Taken"}},
    }
    document = {"paths": {"/": {"post": operation}}, "components": {"schemas": {"Tree": TREE}}}
    generated = Project(tmp_path_factory.mktemp("trees")).spec(document).generate()
    received = []
    client = TestClient(generated.app(lambda request, _: received.append(request.body)))

    def post(body):
        response = client.simulate_post("/", json=body)
        return received.pop().model_dump(mode="json") if received else response

    return post


@pytest.fixture
def validated(monkeypatch):
    values = []
    monkeypatch.setattr(UniqueItems, "validate", lambda _, items: values.append(items))
    return values


def nested(depth, leaf, **keys):
    for _ in range(depth):
        leaf = {"child": leaf, "a": "x", "b": "y", **keys}
    return leaf


def test_a_leaf_is_validated_no_more_often_for_being_deep(post, validated):
    counts = []
    for depth in (5, 50):
        validated.clear()
        body = nested(depth, {"tags": [1], "id": "1"}, id="1", undeclared=1)
        assert post(body) == nested(depth, {"tags": [1]})
        counts.append(len(validated))

    assert 0 < counts[1] <= counts[0]


def test_a_small_body_is_refused_with_the_place_of_its_error(post):
    response = post(nested(50, {"tags": 1}))

    assert response.status_code == 400
    assert response.text.count("child") >= 50


def test_the_search_for_a_large_bodys_error_stops_early(post):
    response = post(nested(50, {"a": "x" * 2**20, "tags": 1}))

    assert response.status_code == 400
    assert "does not fit the alternatives" in response.text


def test_a_value_of_no_branchs_type_is_told_each_type(project):
    union = {"oneOf": [record("a", a=TEXT), record("b", b=TEXT), TEXT]}
    generated = project.spec({"paths": {"/pay": echo_path(union)}}).generate()

    detail = generated.client(echo).post("/pay", json=1).json["detail"]

    assert detail.endswith('the value is not of type "object" or "string".')
