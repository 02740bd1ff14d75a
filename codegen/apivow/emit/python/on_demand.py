"""Python modules whose types are defined when they are first used."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from apivow.emit.templating import render


def on_demand(modules: Mapping[str, str], runtime: str) -> dict[str, str]:
    """Each module's text becomes a stub, beside a module that runs it piece by piece."""
    files = {}
    for path, text in modules.items():
        name = PurePosixPath(path).stem
        files[path] = render("python/templates/on_demand.py.jinja", name=name, runtime=runtime)
        files[f"{path}i"] = text
    return files
