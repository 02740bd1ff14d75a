"""The quick ways to a union's member give what trying every member would."""

import pytest

from apivow.runtime.values.registry import Registry
from tests.support.schemas import echo, echo_path, record, ref

TEXT = {"type": "string"}
KINDS = [f"k{n}" for n in range(11)]
COMPONENTS = {
    kind.upper(): record("kind", kind, kind={"const": kind}, **{kind: TEXT}) for kind in KINDS
}
SCHEMAS = {
    "tagged": {"oneOf": list(map(ref, COMPONENTS))},
    "untagged": {"oneOf": [record("a", a=TEXT), record("b", b=TEXT, n={"type": "integer"})]},
}


@pytest.fixture(scope="module")
def client(module_project):
    paths = {f"/{name}": echo_path(ref(name)) for name in SCHEMAS}
    document = {"paths": paths, "components": {"schemas": COMPONENTS | SCHEMAS}}
    return module_project.spec(document).generate().client(echo)


def faults(response):
    return [error["field"] for error in response.json.get("errors", [response.json])]


@pytest.mark.parametrize("kind", KINDS)
def test_each_tag_is_judged_by_its_own_branch(client, kind):
    body = {"kind": kind, kind: "x"}

    assert client.post("/tagged", json=body).json == body
    assert faults(client.post("/tagged", json=body | {kind: 1})) == [kind]


@pytest.mark.parametrize(("body", "reason"), [({"kind": "k11"}, "one of"), ({}, "required")])
def test_without_a_known_tag_no_branch_is_blamed(client, body, reason):
    response = client.post("/tagged", json=body)

    assert (faults(response), reason in response.text) == (["kind"], True)


@pytest.mark.parametrize("body", [{"a": "x"}, {"b": "x", "n": 1}, {"a": "x", "b": 1}])
def test_required_keys_lead_to_the_member(client, body):
    kept = {"a": "x"} if "a" in body else body

    assert client.post("/untagged", json=body).json == kept


def test_a_model_with_no_rival_for_the_keys_is_not_validated_again(client, monkeypatch):
    asked = []
    monkeypatch.setattr(Registry, "accepts", lambda *_: asked.append(1) or True)

    client.post("/untagged", json={"b": "x"})
    assert not asked
    client.post("/untagged", json={"a": "x", "b": 1})
    assert asked
