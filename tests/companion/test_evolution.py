"""A copy of the Companion takes the changes that its spec allows, with storage left as it is."""

import shutil
from functools import reduce
from operator import getitem

import pytest
import yaml

from tests.support.projects import REPOSITORY

pytestmark = pytest.mark.slow

WRITES = {
    "keys": "works_until or platforms_user",
    "memory": "stored_once or transcript_replaces",
    "world": "latest_value or trigger_prompts",
    "tools": "call_pauses",
    "confirmations": "waits_for_approval",
}
BOTH_MAJORS = """
from tests.companion.support.deployment import User, ok


def test_a_fact_has_each_majors_name(user):
    v2 = User(user.client, user.token, base="/api/v2/companion")
    [old] = ok(user.post("/memory", text="Likes tea"))["facts"]
    [new] = ok(v2.post("/memory", content="Has a cat"))["facts"]

    assert (old["text"], new["content"]) == ("Likes tea", "Has a cat")
    assert "content" not in old and "text" not in new
    assert user.facts(q="cat") == ["Has a cat"]
    assert [fact["content"] for fact in ok(v2.get("/memory", q="tea"))["facts"]] == ["Likes tea"]
    assert v2.session().say()["text"] == user.session().say()["text"] == "Echo: Hello"
"""


@pytest.fixture
def companion(project):
    ignored = shutil.ignore_patterns("__pycache__")
    for folder in ("spec", "sdk", "handlers", "tests/companion", "tests/support"):
        shutil.copytree(REPOSITORY / folder, project.root / folder, ignore=ignored)
    for file in ("tests/conftest.py", "pyproject.toml"):
        shutil.copy(REPOSITORY / file, project.root / file)
    no_sdks = "[tool.apivow]\npython_sdk = false\ntypescript_sdk = false\n"
    edit(project.root / "pyproject.toml", "[tool.apivow]\n", no_sdks)
    return project


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def succeeds(project, *arguments, **options):
    done = project.run(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def request_schemas(documents):
    """Every object that a request's body or an inbound message can hold."""
    found = {}

    def walk(node, path, is_request):
        if isinstance(node, list):
            for item in node:
                walk(item, path, is_request)
        elif isinstance(node, dict) and id(node) not in found:
            if is_request and "properties" in node:
                found[id(node)] = node
            if is_request and "$ref" in node:
                file, _, pointer = node["$ref"].partition("#/")
                target = (path.parent / file).resolve() if file else path
                walk(reduce(getitem, pointer.split("/"), documents[target]), target, True)
            for key, child in node.items():
                walk(child, path, is_request or key in ("requestBody", "inbound"))

    for path, document in documents.items():
        walk(document, path, False)
    return list(found.values())


def test_an_optional_field_in_every_request_breaks_no_write(companion):
    paths = (companion.root / "spec").resolve().rglob("*.yaml")
    documents = {path: yaml.safe_load(path.read_text()) for path in paths}
    schemas = request_schemas(documents)
    for schema in schemas:
        schema["properties"]["addedLater"] = {"type": "string", "default": "Unforeseen"}
    for path, document in documents.items():
        if "addedLater" in str(document):
            path.write_text(yaml.safe_dump(document, sort_keys=False))
    succeeds(companion, "generate")

    assert len(schemas) > 30
    assert companion.read("generated/v1/models.py").count("added_later:") > 20
    files = [f"tests/companion/test_{name}.py" for name in WRITES]
    succeeds(companion, "-x", "-k", " or ".join(WRITES.values()), *files, module="pytest")


def test_a_v2_renames_a_field_of_a_fact_with_handlers_on_either_major(companion):
    root, rehearsal = companion.root, "tests/companion/test_both_majors.py"
    companion.write({rehearsal: BOTH_MAJORS})
    succeeds(companion, "new-major")
    schemas = root / "spec/v2/schemas/memory.yaml"
    edit(schemas, "    text: {", "    content: {x-renamed-from: text, ")
    edit(schemas, "text]", "content]")
    edit(schemas, " text, namespace", " content, namespace")
    succeeds(companion, "generate")
    succeeds(companion, rehearsal, module="pytest")

    edit(root / "spec/versions.yaml", "implemented: v1", "implemented: v2")
    for path in (root / "handlers").rglob("*.py"):
        if not {"core", "storage"} & set(path.relative_to(root).parts):
            path.write_text(path.read_text().replace("generated.v1", "generated.v2"))
    edit(root / "handlers/memory.py", "body.text", "body.content")
    edit(root / "handlers/memory.py", "text=fact.text", "content=fact.text")
    succeeds(companion, "generate")
    succeeds(companion, rehearsal, module="pytest")
