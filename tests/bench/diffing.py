"""`apivow diff` as a whole process: on real documents, and on ten times the operations."""

import json
from compileall import compile_dir
from pathlib import Path

import apivow
from tests.bench.measuring import Row, cost_of
from tests.support.servers import APIVOW

PEER = ("node", Path(__file__).with_name("smart-diff.cjs"))
COUPLES = {
    "Preloop 0.16.0 and 0.17.1": ("preloop-0.16.0.json", "preloop-0.17.1.json"),
    "GitHub and itself": ("github.json", "github.json"),
}
FEW_OPERATIONS = 400


def rows(corpus, scratch):
    compile_dir(Path(apivow.__file__).parent, quiet=1)  # As an installer does.
    for name, couple in COUPLES.items():
        files = [corpus / "specs" / each for each in couple]
        ours, theirs = _diff(*files), cost_of(*PEER, *files)
        yield Row(f"`diff` of {name}", ours.seconds, "s", "api-smart-diff", theirs.seconds, 0.5)
    few, many = (
        _diff(*(_document(scratch, count, most) for most in (1000, 500)))
        for count in (FEW_OPERATIONS, FEW_OPERATIONS * 10)
    )
    work = f"`diff`, {FEW_OPERATIONS * 10:,} operations, half of them broken"
    yield Row(work, many.seconds, "s", f"{FEW_OPERATIONS} operations", few.seconds, 12)
    yield Row(work, many.megabytes, "MB", f"{FEW_OPERATIONS} operations", few.megabytes, 12)


def _diff(old, new):
    return cost_of(*APIVOW, "diff", "--format=json", old, new, statuses=(0, 1))


def _document(folder, operations, most):
    """Each resource is read and written. It has a bound of its own, and an owner that all share."""
    paths, schemas = {}, {"Owner": {"properties": {"age": {"type": "integer", "maximum": most}}}}
    for n in range(operations // 2):
        line = {"properties": {"count": {"type": "integer", "maximum": most}}}
        properties = {
            "id": {"type": "string", "format": "uuid", "readOnly": True},
            "owner": {"$ref": "#/components/schemas/Owner"},
            "lines": {"type": "array", "items": line},
        }
        schemas[f"Thing{n}"] = {"required": ["id", "owner"], "properties": properties}
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/Thing{n}"}}}
        responses = {"200": {"description": "", "content": content}}
        paths[f"/things{n}"] = {
            "get": {"responses": responses},
            "put": {"requestBody": {"content": content}, "responses": responses},
        }
    head = {"openapi": "3.1.0", "info": {"title": "Things", "version": "1.0.0"}}
    file = folder / f"{operations}-{most}.json"
    file.write_text(json.dumps(head | {"paths": paths, "components": {"schemas": schemas}}))
    return file
