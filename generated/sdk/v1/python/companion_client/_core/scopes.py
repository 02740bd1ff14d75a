from collections.abc import Iterable


def has_scope(granted: str | Iterable[str], *required: str) -> bool:
    """Whether all are granted. One text is read as OAuth writes scopes, with spaces between."""
    return set(granted.split() if isinstance(granted, str) else granted) >= set(
        required
    )
