"""Which branch of a union takes a value, and so which of its keys are kept."""

import pytest

from tests.support.schemas import array, echo, echo_document, json_content, record, ref

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
SECRET = TEXT | {"writeOnly": True}


def test_a_key_that_only_another_branch_hides_arrives(project):
    branches = [record("a", a=TEXT) | {"additionalProperties": True}, ref("Login")]
    union = record(note=TEXT) | {"oneOf": branches}
    document = echo_document(ref("Mix"), Mix=union, Login=record("user", key=SECRET))
    sent = {"a": "a", "key": "k"}

    request = project.spec(document).generate().received("POST", "/echo", json=sent)

    assert request.body.model_dump() == sent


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


def test_a_list_whose_branch_fails_takes_no_key_away(project):
    union = {"oneOf": [array(record(a=TEXT, b=TEXT)) | {"minItems": 2}, array(record(c=TEXT))]}
    client = project.spec(echo_document(ref("Rows"), Rows=union)).generate().client(echo)

    response = client.simulate_post("/echo", json=[{"a": "x", "b": "y", "c": "z"}])

    assert response.json == [{"c": "z"}]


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
