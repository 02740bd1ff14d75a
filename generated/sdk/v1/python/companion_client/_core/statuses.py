"""Which of an operation's responses describes a status."""

from collections.abc import Container


def status_key(status: int | str, declared: Container[str]) -> str | None:
    """The status itself, or else its range such as `4XX`, or else `default`."""
    keys = (str(status), f"{str(status)[0]}XX", "default")
    return next((key for key in keys if key in declared), None)
