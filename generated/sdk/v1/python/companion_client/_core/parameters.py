"""Where a parameter goes, and what makes it the same one."""

from typing import Literal, TypeAlias

Location: TypeAlias = Literal["path", "query", "querystring", "header", "cookie"]


def parameter_key(location: Location, name: str) -> tuple[Location, str]:
    """A header's name has no case, and the name of a whole query string is never sent."""
    return location, {"header": name.lower(), "querystring": ""}.get(location, name)
