"""Path keys as documents write them."""

import re

VARIABLE = re.compile(r"\{([^{}]+)\}")


def template_of(path: str) -> str:
    """The path without any `?query` or `#fragment`."""
    return re.split(r"[?#]", path, maxsplit=1)[0]


def without_fragment(path: str) -> str:
    """A fragment never reaches the server."""
    return path.partition("#")[0]


def query_of(path: str) -> str:
    return without_fragment(path).partition("?")[2]


def precedence(path: str) -> tuple[int, bool]:
    """Of the keys that a request could mean, the least is served. A longer query is more exact."""
    return -len(query_of(path)), "#" in path


def full_path(prefix: str, path: str) -> str:
    """The path `/` is the prefix itself."""
    return prefix if prefix and path == "/" else prefix + path


def variables_of(path: str) -> list[str]:
    return VARIABLE.findall(template_of(path))


def wire_form(path: str) -> str:
    """What a request can show of a path key: no variable names, and no fragment."""
    template, query = template_of(path), query_of(path)
    selector = "?" + "&".join(sorted(query.split("&"))) if query else ""
    return VARIABLE.sub("{}", template) + selector


def leaves_its_folder(value: str) -> bool:
    """Whether a value of several segments starts at the root, or has `.` or `..` for one."""
    return value.startswith("/") or not {".", ".."}.isdisjoint(value.split("/"))
