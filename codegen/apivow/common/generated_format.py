"""Which `generated/` the runtime can serve."""

FORMAT = 2
"""Raise it whenever code that was generated before a change would not work after it."""


class IncompatibleFormat(Exception):
    pass


UNWRITTEN_CONVERTER = "This converter is not written yet."
"""What its stub gives to `assert_never`, which no type checker accepts."""


def require_format(number: int | None) -> None:
    """Every format's `generated/__init__.py` calls this first, so its signature never changes."""
    if number != FORMAT:
        raise IncompatibleFormat(
            "generated/ was written by an incompatible version of apivow. Run `apivow generate`."
        )
