import pytest

LEVELS = 30


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def tagged(tag):
    return {"type": "object", "required": ["kind"], "properties": {"kind": {"const": tag}}}


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_unions_that_share_a_branch_are_not_walked_path_by_path(project, keyword):
    """There are a billion paths from the top to the bottom."""
    schemas = {"Level0": {keyword: [tagged("a"), tagged("b")]}}
    for n in range(1, LEVELS + 1):
        below = ref(f"Level{n - 1}")
        schemas[f"Left{n}"] = {keyword: [below, tagged(f"left{n}")]}
        schemas[f"Right{n}"] = {keyword: [below, tagged(f"right{n}")]}
        schemas[f"Level{n}"] = {keyword: [ref(f"Left{n}"), ref(f"Right{n}")]}
    schemas["Top"] = {"properties": {"id": {"type": "string"}}, "if": ref(f"Level{LEVELS}")}
    body = {"content": {"application/json": {"schema": ref(f"Level{LEVELS}")}}}
    responses = {"200": {"description": "", **body}}
    paths = {"/things": {"post": {"requestBody": body, "responses": responses}}}
    project.write({"pyproject.toml": "[tool.apivow]\n"})

    generated = project.spec({"paths": paths, "components": {"schemas": schemas}}).generate()

    assert f"Level{LEVELS}: TypeAlias" in (generated.folder / "v1/models.py").read_text()
    assert "kind" in project.read("generated/v1/models.py").partition("class Top(")[2]
