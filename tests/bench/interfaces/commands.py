"""`apivow lint` and `apivow fuzz` as whole processes, on ten times the operations."""

from tests.bench.measuring import Row, cost_of
from tests.support.projects import PLAIN_FIXTURE, Project
from tests.support.servers import APIVOW

APP = """
    from generated.app import Handlers, create_app
    from generated.v1.api.things import ThingsApi

    async def take(self, request, context):
        pass

    names = [name for name in vars(ThingsApi) if name.startswith("put_")]
    app = create_app(Handlers(things=type("Things", (ThingsApi,), dict.fromkeys(names, take))()))
"""


def rows(scratch):
    _cpu_of("fuzz", scratch / "warming", 1)  # So that no run pays for compiling bytecode.
    for command, few in (("lint", 200), ("fuzz", 1)):
        small, large = (_cpu_of(command, scratch, count) for count in (few, few * 10))
        yield Row(f"`{command}`, {few * 10:,} operations", large, "s", f"{few} of them", small)


def _cpu_of(command, scratch, operations):
    project = Project(scratch / f"{command}{operations}").spec(_document(operations))
    if command == "fuzz":
        project.write({"handlers/__init__.py": "", "handlers/app.py": APP} | PLAIN_FIXTURE)
        project.generate()
    return cost_of(*APIVOW, command, cwd=project.root).cpu_seconds


def _document(operations):
    """Each takes a union of its own, whose members only a tag tells apart."""
    paths = {}
    for n in range(operations):
        size = {"type": "integer", "minimum": 0, "maximum": 100 + n}
        members = [
            {"required": ["kind"], "properties": {"kind": {"const": kind}, "size": size}}
            for kind in (f"box{n}", f"bag{n}", f"tin{n}")
        ]
        name = {"type": "string", "maxLength": 20 + n}
        schema = {"required": ["name"], "properties": {"name": name, "pack": {"oneOf": members}}}
        operation = {
            "operationId": f"putThing{n}",
            "tags": ["things"],
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": size}],
            "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}},
            "responses": {"204": {"description": "Taken"}},
        }
        paths[f"/things{n}/{{id}}"] = {"put": operation}
    return {"paths": paths}
