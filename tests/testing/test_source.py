from contextlib import nullcontext, suppress
from pathlib import Path

from apivow.runtime import ApiError
from apivow.testing.source import raised_by


class Gone(ApiError):
    pass


class Taken(ApiError):
    pass


def claim(is_gone):
    if is_gone:
        raise Gone
    raise Taken


def test_a_suppressed_error_is_not_let_out():
    def forgiving():
        with nullcontext(Taken), suppress(Gone):
            claim(True)

    assert raised_by(forgiving, Path(__file__).parent) == {Taken}
