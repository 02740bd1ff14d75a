"""`[tool.apivow]` in pyproject.toml."""

import tomllib

from apivow.contract.nodes import Node, Position, to_node
from apivow.contract.settings import SdkSettings, Settings
from apivow.load.additions import read_additions
from apivow.load.conformance import conforming
from apivow.load.files import Files, OutsideProject
from apivow.load.sources import Sources

_FILE = "pyproject.toml"


def read_settings(sources: Sources) -> Settings:
    node = _table(sources)
    python, typescript = (
        SdkSettings(
            enabled=node.pop(f"{language}_sdk", True),
            package=node.pop(f"{language}_package", None),
            additions=read_additions(node.pop(f"{language}_additions", None), node, sources),
        )
        for language in ("python", "typescript")
    )
    return Settings(runtime=dict(node), python_sdk=python, typescript_sdk=typescript)


def addition_folders(files: Files) -> list[str]:
    """Those that the settings name, whatever is wrong with them or with the rest."""
    node = _table(Sources(files))
    return [node[key] for key in node if key.endswith("_additions")]


def _table(sources: Sources) -> Node:
    try:
        text = (sources.files.read(_FILE) or b"").decode("utf-8-sig")
        tools = tomllib.loads(text).get("tool")
    except OutsideProject:
        sources.report_outside(_FILE)
        return Node({}, Position(_FILE))
    except ValueError as error:
        message = f"This is not TOML in UTF-8: {error}."
        sources.report.error("unreadable", Position(_FILE), message, "Correct the file.")
        return Node({}, Position(_FILE))
    sources.texts[_FILE] = text
    table = tools.get("apivow", {}) if isinstance(tools, dict) else {}
    line = text.partition("[tool.apivow]")[0].count("\n") + 1
    return conforming(to_node(table, Position(_FILE, line)), _FILE, "settings", sources.report)
