"""Jinja, set up for source code. Template names are paths under this package."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from apivow.emit.source import docstring, literal


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def render_folder(folder: str, **values: Any) -> dict[str, str]:
    """Every template under a folder, by its path from there. `dot-x` stands for `.x`."""
    names = _environment().list_templates(filter_func=lambda name: name.startswith(f"{folder}/"))
    paths = (name.removeprefix(f"{folder}/").removesuffix(".jinja") for name in names)
    return {
        path.replace("dot-", "."): render(name, **values)
        for path, name in zip(paths, names, strict=True)
    }


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("apivow.emit", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"docstring": docstring, "literal": literal}
    return environment


def render_server(name: str, **values: object) -> str:
    return render(f"server/templates/{name}.py.jinja", **values)
