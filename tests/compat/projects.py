"""A whole project in one mapping.

Its keys are `settings`, `versions`, `errors`, `scopes`, `protocol`, `mcp`, `protobuf`, and the name
of each major or surface.
"""

import json

from tests.support.projects import Project


def write(spec, root):
    files = {}
    for key, content in spec.items():
        if key == "settings":
            lines = (f"{name} = {json.dumps(value)}\n" for name, value in content.items())
            files["pyproject.toml"] = "[tool.apivow]\n" + "".join(lines)
        elif key in ("versions", "errors", "scopes", "protocol", "protobuf", "mcp"):
            files[f"spec/{'v1/' * key.startswith('proto')}{key}.json"] = content
        else:
            version = f"{key[1:]}.0.0" if key[1:].isdigit() else "7.0.0"
            head = {"openapi": "3.1.0", "info": {"title": "Shop", "version": version}}
            files[f"spec/{key}/openapi.json"] = head | content
    return Project(root).write(files).root
