"""`apivow generate`: from nothing, with nothing changed, and on ten times the operations."""

import shutil

from tests.bench import peer
from tests.bench.measuring import Row, cost_of
from tests.support.projects import Project
from tests.support.servers import APIVOW

DOCUMENTS = {"Preloop": "preloop-0.17.1.json", "GitHub": "github.json"}
PYTHON_SDK_ONLY = "[tool.apivow]\ntypescript_sdk = false\n"
FEW_OPERATIONS = 400


def rows(corpus, scratch):
    for name, file in DOCUMENTS.items():
        yield from _beside_the_peer(name, corpus / "specs" / file, scratch / name)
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
