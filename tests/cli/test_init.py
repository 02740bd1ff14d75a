import json

import pytest

from tests.support.commands import passes
from tests.support.projects import HEAD, Project
from tests.support.servers import eventually, serving

pytestmark = pytest.mark.slow


def test_a_new_project_serves_and_passes_its_checks(project):
    passes(project.run("init", "."))

    passes(project.run(module="pytest"))
    assert project.lint_findings() == ""
    assert "hint" not in project.run("lint").stdout
    with serving(project.root, "serve", "--workers", "2") as client:
        assert client.post("/api/notes", json={"text": "a"}).json() == {"id": 1, "text": "a"}


def test_dev_follows_the_spec_and_outlives_a_bad_edit(project):
    project.run("init", ".")
    spec, log = project.read("spec/v1/openapi.yaml"), project.root / "log.txt"
    with log.open("w") as file, serving(project.root, "dev", stderr=file) as client:
        project.write({"spec/v1/openapi.yaml": spec.replace("integer", "intger")})
        eventually(lambda: "Waiting for a change" in log.read_text())
        assert client.get("/api/notes").status_code == 200
        project.write({"spec/v1/openapi.yaml": spec.replace("1.0.0", "1.1.0")})
        eventually(lambda: client.get("/api/notes").headers["Api-Version"] == "1.1.0")


@pytest.mark.slow
def test_dev_follows_the_additions_to_an_sdk(project):
    settings = '[tool.apivow]\ntypescript_additions = "./extra"\n'
    project.spec("paths: {}").write({"pyproject.toml": settings, "extra/v1/more.ts": "// one\n"})
    with serving(project.root, "dev"):
        project.write({"extra/v1/more.ts": "// two\n"})
        eventually(lambda: "// two" in project.read("generated/sdk/v1/typescript/src/more.ts"))


@pytest.mark.parametrize("workers", [1, 2])
def test_handlers_that_cannot_be_imported_stop_the_server(project, workers):
    project.spec("paths: {}").generate()
    project.write({"handlers/app.py": "import nowhere"})

    result = project.run("serve", "--port", 0, "--workers", workers, timeout=120)

    assert (result.returncode, "nowhere" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("servers", "path"),
    [
        ("[]", "/pets"),
        ("[{url: 'https://example.com/v2/'}, {url: /other}]", "/v2/pets"),
        ("[{url: /api}]", "/api/pets"),
        ("[{url: '{s}://x/{v}', variables: {s: {default: https}, v: {default: v3}}}]", "/v3/pets"),
    ],
)
def test_an_adopted_document_keeps_its_urls_and_its_bytes(project, servers, path):
    text = f"# A comment\n{HEAD}servers: {servers}\npaths: {{/pets: {{get: {{}}}}}}"
    project.write({"api.yml": text}).run("init", ".", "--from", "api.yml")

    [route] = json.loads(project.run("routes", "--format", "json").stdout)

    assert (route["method"], route["path"], route["operation"]) == ("GET", path, "getPets")
    assert project.read("spec/v1/openapi.yaml") == text


SPREAD = {
    "source/api/main.yaml": HEAD
    + "components: {schemas: {Id: {type: integer}, Pet: {$ref: parts/pet.yaml}}}",
    "source/api/parts/pet.yaml": """
        properties:
          id: {$ref: "../main.yaml#/components/schemas/Id"}
          tag:
            $ref: ../../common/tag.yaml
    """,
    "source/common/tag.yaml": "enum: [a]",
}


def test_adoption_brings_the_files_that_the_document_refers_to(project):
    project.write(SPREAD | {"source/.git/HEAD": ""})

    passes(project.run("init", "new", "--from", "source/api/main.yaml"))

    new = Project(project.root / "new")
    assert new.generate().models.Pet(id=1, tag="a").tag == "a"
    passes(new.run(module="pytest"))


def test_adoption_reaches_no_further_than_it_is_told(project):
    arguments = ("init", "new", "--from", "source/api/main.yaml")

    result = project.write(SPREAD).run(*arguments)

    assert (result.returncode, (project.root / "new").exists()) == (2, False)
    assert "`../../common/tag.yaml` is outside" in result.stderr
    assert "--root" in result.stderr
    passes(project.run(*arguments, "--root", "source"))


def test_init_overwrites_nothing(project):
    project.write({"a/README.md": "mine", "b/spec/mine": "mine"})

    assert (project.run("init", "a").returncode, project.read("a/README.md")) == (0, "mine")
    assert project.run("init", "b").returncode == 2
