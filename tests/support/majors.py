"""Projects whose majors differ in a few schemas."""

from tests.support.projects import NO_SDKS
from tests.support.schemas import ref

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def was(name, schema=TEXT):
    return {**schema, "x-renamed-from": name}


def content(schema, media_type="application/json"):
    return {"description": "It.", "content": {media_type: {"schema": schema}}}


def echo(name, schema, method="post", **keys):
    operation = {"operationId": name, "tags": ["it"], "requestBody": content(schema)}
    return {f"/{name}": {method: {**operation, "responses": {"200": content(schema)}, **keys}}}


def write(project, *majors, implemented="v2"):
    """Each major is its paths and its named schemas."""
    files = {"pyproject.toml": NO_SDKS}
    for number, (paths, schemas) in enumerate(majors, 1):
        files[f"spec/v{number}/openapi.json"] = {
            "openapi": "3.1.0",
            "info": {"title": "Test", "version": f"{number}.0.0"},
            "servers": [{"url": f"/v{number}"}],
            "paths": paths,
            "components": {"schemas": schemas},
        }
    return project.write({**files, "spec/versions.yaml": f"implemented: {implemented}"})


def pair(project, old, new, **options):
    return write(project, *((echo("echo", ref("It")), {"It": s}) for s in (old, new)), **options)
