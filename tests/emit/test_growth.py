import pytest

from tests.support.drivers import WITH_SDKS
from tests.support.schemas import echo, echo_document, json_content, record, ref

pytestmark = pytest.mark.slow

LEVELS = 30


def tagged(tag):
    return {"type": "object", "required": ["kind"], "properties": {"kind": {"const": tag}}}


def shared_unions(keyword):
    schemas = {"Level0": {keyword: [tagged("a"), tagged("b")]}}
    for n in range(1, LEVELS + 1):
        below = ref(f"Level{n - 1}")
        schemas[f"Left{n}"] = {keyword: [below, tagged(f"left{n}")]}
        schemas[f"Right{n}"] = {keyword: [below, tagged(f"right{n}")]}
        schemas[f"Level{n}"] = {keyword: [ref(f"Left{n}"), ref(f"Right{n}")]}
    return schemas


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_unions_that_share_a_branch_are_not_walked_path_by_path(project, keyword):
    """There are a billion paths from the top to the bottom."""
    schemas = shared_unions(keyword)
    schemas["Top"] = {"properties": {"id": {"type": "string"}}, "if": ref(f"Level{LEVELS}")}
    body = {"content": {"application/json": {"schema": ref(f"Level{LEVELS}")}}}
    responses = {"200": {"description": "", **body}}
    paths = {"/things": {"post": {"requestBody": body, "responses": responses}}}
    project.write(WITH_SDKS)

    generated = project.spec({"paths": paths, "components": {"schemas": schemas}}).generate()

    assert f"Level{LEVELS}: TypeAlias" in (generated.folder / "v1/models.py").read_text()
    assert "kind" in project.read("generated/v1/models.py").partition("class Top(")[2]


def generated_with_sdks(project, document):
    return project.write(WITH_SDKS).spec(document).generate()


def test_an_error_body_is_not_walked_path_by_path(project):
    document = echo_document({"type": "string"}, **shared_unions("oneOf"))
    error = {"description": "", **json_content(ref(f"Level{LEVELS}"))}
    document["paths"]["/echo"]["post"]["responses"]["400"] = error

    published = project.spec(document).generate().document()

    assert "application/json" in published["paths"]["/echo"]["post"]["responses"]["400"]["content"]


def test_constants_are_not_compared_pair_by_pair(project):
    """There are two million pairs."""
    union = {"oneOf": [{"const": f"v{n}"} for n in range(2000)]}

    generated = generated_with_sdks(project, echo_document(ref("Code"), Code=union))

    assert generated.received("POST", "/echo", json="v1999").body == "v1999"


def test_a_long_chain_of_lists_generates(project):
    chain = {f"L{n}": {"type": "array", "items": ref(f"L{n + 1}")} for n in range(400)}

    generated_with_sdks(project, echo_document(ref("L0"), **chain, L400=tagged("end")))

    assert "L0: TypeAlias = list[L1]" in project.read("generated/v1/models.py")


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_unions_that_extend_unions_get_no_type_for_each_combination(project, keyword):
    schemas = {"L0": record("id", id={"type": "string"})}
    for n in range(1, 25):
        sides = (record(f"{side}{n}", **{f"{side}{n}": {"type": "integer"}}) for side in "ab")
        schemas[f"L{n}"] = {keyword: [{"allOf": [ref(f"L{n - 1}"), side]} for side in sides]}
    client = generated_with_sdks(project, echo_document(ref("L24"), **schemas)).client(echo)
    sides = "ab" if keyword == "anyOf" else "b"
    value = {"id": "x"} | {f"{side}{n}": n for n in range(1, 25) for side in sides}

    assert client.post("/echo", json=value | {"stray": 1}).json == value
    assert client.post("/echo", json=value | {"id": 1}).status_code == 400
