import pytest

from apivow.contract.diagnostics import CannotRun
from apivow.project.new_major import start_major
from apivow.project.yaml_edits import without_keys

DOCUMENT = "paths: {/v2: {get: {responses: {204: {description: Done.}}}}}"


def start(project, prefix=None):
    return start_major(project.root, project.load().contract, prefix)


def test_comments_and_line_ends_are_kept(project):
    lines = ["majors:", "    v1:", "        prefix: /api/v1  # é", "        aliases:"]
    lines += ["        - /api", "", "# The rules.", "policy: {}"]
    project.spec(DOCUMENT.replace("/v2", "/x"))
    project.write({"spec/versions.yaml": "\r\n".join(lines).encode()})
    major = start(project)

    assert (major.name, major.version, major.aliases) == ("v2", "2.0.0", ())
    lines[5:5] = ["    v2:", "      status: draft", "      prefix: /api/v2"]
    assert (project.root / "spec/versions.yaml").read_bytes().decode().split("\r\n")[:-1] == lines


@pytest.mark.parametrize(
    ("files", "prefix"),
    [
        ({}, "/v3"),
        ({"spec/versions.yaml": "# Nothing yet."}, "/v3"),
        ({"spec/versions.yaml": "implemented: v1\nmajors: {}\n"}, "/v3"),
        ({"spec/versions.yaml": "majors:\n  v1:\n"}, "/v3"),
        ({"spec/versions.yaml": "majors: {v1: {prefix: /api}}"}, "/api/v3"),
        ({"spec/versions.yaml": "majors: {v1: {prefix: /v7/shop}}"}, "/v8/shop"),
        ({"spec/versions.json": {"majors": {"v1": {"prefix": "/v1"}}}}, "/v2"),
    ],
)
def test_the_prefix_hides_no_path_however_versions_are_written(project, files, prefix):
    major = start(project.spec(DOCUMENT).write(files))

    assert (major.status, major.prefix) == ("draft", prefix)
    assert project.load().contract.implemented == "v1"


def test_a_json_document_is_renumbered_and_a_third_major_follows(project):
    project.spec({"paths": {}})

    assert [start(project).version for _ in range(2)] == ["2.0.0", "3.0.0"]


@pytest.mark.parametrize("prefix", ["/api/v1", "no slash"])
def test_a_bad_prefix_changes_nothing(project, prefix):
    versions = "majors: {v1: {prefix: /api/v1}}"
    with pytest.raises(CannotRun):
        start(project.spec(DOCUMENT, versions=versions), prefix)

    assert project.read("spec/versions.yaml") == versions
    assert not (project.root / "spec/v2").exists()


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a: {k: 1, b: 2}\nc: {b: 2, k: {x: y}}\nd: {k: 1}\n", "a: {b: 2}\nc: {b: 2}\nd: {}\n"),
        ("a:\n  k: 1\n  b: 2 # Stays.\n  l:\n    x: y\nc: 3\n", "a:\n  b: 2 # Stays.\nc: 3\n"),
        ("- k: 1\n  b: 2\n- k: 1\n", "- b: 2\n- {}\n"),
        ('{"a": {\n "b": 2,\n "k": 1,\n "l": 1\n}}', '{"a": {\n "b": 2\n}}'),
    ],
)
def test_a_new_major_loses_the_keys_and_nothing_else(text, left):
    assert without_keys(text, ("k", "l")) == left
