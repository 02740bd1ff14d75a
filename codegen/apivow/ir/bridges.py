"""How the implemented major's handlers serve another major."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Fit:
    adapted: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The operations that no bridge can serve, by operationId, each with the reasons."""
    shares_socket: bool = False
