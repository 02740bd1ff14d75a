from collections.abc import Mapping
from dataclasses import dataclass

from handlers.core.access.audiences import Audience


@dataclass(frozen=True)
class Place:
    """Where a request reached the service."""

    origin: str
    spellings: tuple[str, ...]
    """The origin, and on loopback its other names."""
    called: str
    """The spelling that this request used."""
    resources: Mapping[str, frozenset[Audience]]
    """By their paths."""

    def audiences_of(self, resource: str) -> frozenset[Audience]:
        """Empty for a URL that is not a resource of this server."""
        parts = resource.removesuffix("/").split("/")
        origin, path = "/".join(parts[:3]).lower(), "/".join(["", *parts[3:]])
        return self.resources.get(path, frozenset()) if origin in self.spellings else frozenset()
