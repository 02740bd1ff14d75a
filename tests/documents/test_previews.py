import pytest

from tests.support.projects import Project

SPEC = """
paths:
  /trial: {get: {operationId: trial, x-preview: true, x-mcp: true}}
  /firm: {get: {operationId: firm, x-mcp: true}}
"""


@pytest.mark.slow
def test_every_reader_is_told_of_a_preview(tmp_path):
    generated = Project(tmp_path).write({"pyproject.toml": ""}).spec(SPEC).generate()

    assert generated.document()["paths"]["/trial"]["get"]["x-preview"] is True
    files = (file for file in generated.folder.rglob("*.*") if file.is_file())
    telling = [file for file in files if b"Preview: it may change" in file.read_bytes()]
    assert {file.suffix for file in telling} == {".html", ".json", ".py", ".ts"}
    assert not [file for file in telling if "firm" in file.name]
    assert (generated.folder / "mcp.json").read_text().count("Preview:") == 1
