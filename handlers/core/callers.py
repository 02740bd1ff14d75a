import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from apivow.runtime import MissingScope, Principal
from generated import errors

Modality: TypeAlias = Literal["text", "voice", "call", "files"]
MODALITIES: frozenset[Modality] = frozenset(get_args(Modality))

Kind: TypeAlias = Literal["owner", "key", "oauth", "platform", "secret"]
"""The user's own, an app's key or OAuth token, a platform user's, or a platform's secret key."""


@dataclass(frozen=True, kw_only=True)
class Caller(Principal):
    """`subject` is the user's id, and `client` the token's."""

    client: str
    kind: Kind
    app: str
    """With the user, it owns sessions and app memory."""
    modalities: frozenset[Modality] = MODALITIES
    expires_at: int | None = None
    signing_secret: str | None = field(default=None, repr=False)
    """If it has one, its world state must be signed."""
    authenticated_at: float = field(default_factory=time.monotonic, compare=False)

    def require(self, *scopes: str) -> None:
        if lacking := [scope for scope in scopes if scope not in self.scopes]:
            raise MissingScope(lacking)

    def require_modalities(self, *modalities: Modality) -> None:
        if lacking := set(modalities) - self.modalities:
            raise errors.Forbidden(f"The token lacks a modality: {', '.join(sorted(lacking))}.")

    def narrowed(self, asked: Iterable[Modality] | None) -> list[Modality]:
        """The modalities that it has, of those asked for."""
        wanted = self.modalities.intersection(MODALITIES if asked is None else asked)
        return [modality for modality in get_args(Modality) if modality in wanted]
