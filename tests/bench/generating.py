"""`apivow generate`: from nothing, unchanged, after an edit, and at ten times the size."""

import filecmp
import shutil

from tests.bench import peer
from tests.bench.measuring import Row, cost_of
from tests.support.projects import Project
from tests.support.servers import APIVOW

DOCUMENTS = {"Preloop": "preloop-0.17.1.json", "GitHub": "github.json"}
PYTHON_SDK_ONLY = "[tool.apivow]\ntypescript_sdk = false\n"
FEW_OPERATIONS = 400
WRITTEN = ("generated", "handlers", ".apivow")
EDITED = "stripe-2023.yaml"
# Each puts its second text in the place of its first, on top of the edits before it.
EDITS = {
    "a description": ("City, district, suburb", "Town, district, suburb"),
    "a new property of `address`": (
        "\n        line1:\n",
        "\n        floor: {type: integer}\n        line1:\n",
    ),
    "a new operation": (
        "\npaths:\n",
        "\npaths:\n  /v1/account/pings: {get: {responses: {'204': {description: Here.}}}}\n",
    ),
}


def rows(corpus, scratch):
    for name, file in DOCUMENTS.items():
        yield from _beside_the_peer(name, corpus / "specs" / file, scratch / name)
    yield from _after_edits(corpus / "specs" / EDITED, scratch)
    few, many = (
        _generate(Project(scratch / str(count)).spec(_resources(count // 2)), PYTHON_SDK_ONLY)
        for count in (FEW_OPERATIONS, FEW_OPERATIONS * 10)
    )
    work, base = f"`generate`, {FEW_OPERATIONS * 10:,} operations", f"{FEW_OPERATIONS} operations"
    yield Row(work, many.seconds, "s", base, few.seconds, 12)
    yield Row(work, many.megabytes, "MB", base, few.megabytes, 12)


def _beside_the_peer(name, document, folder):
    (folder / "spec/v1").mkdir(parents=True)
    shutil.copyfile(document, folder / f"spec/v1/openapi{document.suffix}")
    cold, again = (_generate(Project(folder), PYTHON_SDK_ONLY) for _ in range(2))
    theirs = peer.generate_models(document, folder / "peer.py")
    work = f"Server and Python SDK, {name}"
    yield Row(work, cold.seconds, "s", peer.NAME, theirs.seconds, 1)
    yield Row(work, cold.megabytes, "MB", peer.NAME, theirs.megabytes, 1)
    yield Row(f"The same, {name} unchanged", again.seconds, "s", peer.NAME, theirs.seconds, 0.1)


def _after_edits(document, scratch):
    root, fresh = scratch / "edited", scratch / "fresh"
    cost_of(*APIVOW, "init", root, "--from", document)
    spec = root / "spec/v1/openapi.yaml"
    for name, (old, new) in EDITS.items():
        text = spec.read_text("utf-8")
        assert old in text
        spec.write_text(text.replace(old, new, 1), "utf-8")
        again = cost_of(*APIVOW, "generate", cwd=root)
        shutil.copytree(root, fresh, ignore=shutil.ignore_patterns(*WRITTEN))
        first = cost_of(*APIVOW, "generate", cwd=fresh)
        files = (fresh / "generated/.apivow-files").read_text().splitlines()[1:]
        same = filecmp.cmpfiles(root / "generated", fresh / "generated", files, shallow=False)[0]
        assert same == files
        shutil.rmtree(fresh)
        work = f"CPU to regenerate Stripe's API after {name}"
        yield Row(work, again.cpu_seconds, "s", "a first run", first.cpu_seconds, 0.35)


def _generate(project, settings):
    project.write({"pyproject.toml": settings})
    return cost_of(*APIVOW, "generate", cwd=project.root)


def _resources(count):
    """Two operations each. Each refers to an earlier one and to one that all share."""
    paths, schemas = {}, {"Owner": {"properties": {"name": {"type": "string"}}}}
    for n in range(count):
        properties = {
            "id": {"type": "string", "format": "uuid", "readOnly": True},
            "state": {"enum": ["open", "closed"], "default": "open"},
            "owner": _ref("Owner"),
            "parent": {"anyOf": [{"type": "string"}, _ref(f"Thing{n // 2}")]},
            "lines": {"type": "array", "items": {"properties": {"count": {"type": "integer"}}}},
        }
        schemas[f"Thing{n}"] = {"required": ["id", "owner"], "properties": properties}
        body = {"description": "", "content": {"application/json": {"schema": _ref(f"Thing{n}")}}}
        common = {"tags": [f"area{n // 10}"], "responses": {"200": body}}
        paths[f"/things{n}/{{id}}"] = {
            "parameters": [{"in": "path", "name": "id", "required": True, "schema": {}}],
            "get": {"operationId": f"getThing{n}", **common},
            "put": {"operationId": f"putThing{n}", "requestBody": body, **common},
        }
    return {"paths": paths, "components": {"schemas": schemas}}


def _ref(name):
    return {"$ref": f"#/components/schemas/{name}"}
