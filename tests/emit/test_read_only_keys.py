"""A `readOnly` key is ignored in a request, yet may decide what else is valid."""

import pytest

from tests.support.schemas import array, echo_document, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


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


def test_a_read_only_key_does_not_make_a_second_branch_fit(project):
    both = {"oneOf": [record(a=TEXT), record(id=TEXT | {"readOnly": True})]}
    union = {"oneOf": [both, record(b=TEXT)]}
    generated = project.spec(echo_document(ref("Either"), Either=union)).generate()

    request = generated.received("POST", "/echo", json={"id": "x", "b": "y"})

    assert request.body.model_dump() == {"b": "y"}


def test_a_read_only_key_is_ignored_in_an_item_that_a_list_must_contain(project):
    rows = array(record(a=TEXT)) | {"contains": record("b", b=TEXT, id=TEXT | {"readOnly": True})}
    generated = project.spec(echo_document(ref("Box"), Box=record(rows=rows))).generate()

    request = generated.received("POST", "/echo", json={"rows": [{"b": "x", "id": "y"}]})

    assert request.body.model_dump() == {"rows": [{"b": "x"}]}
