"""What handlers raise, and what the framework raises for itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from http.client import responses as reason_phrases
from typing import ClassVar

from apivow.runtime.declarations import Notice

MAX_VIOLATIONS = 50


@dataclass(frozen=True)
class Violation:
    """One bad field of a request."""

    location: str
    """`body` or a parameter's location; `argument` for a tool, and `message` on a socket."""
    path: tuple[str | int, ...]
    """A parameter's begins with its name."""
    message: str
    keyword: str
    """The JSON Schema keyword that failed. Empty if the text could not be read at all."""

    @property
    def field(self) -> str:
        return _dotted(self.path)

    @property
    def sentence(self) -> str:
        subject = f"`{self.field}` in the {self.location}" if self.path else self.location
        return f"Invalid {subject}: {self.message}."


class ApiError(Exception):
    """An error response. `generated.errors` has a subclass for each registered code.

    Keywords beyond those named fill the properties of the same name in the spec's error body.
    """

    code: ClassVar[str | None] = None
    status: int = 500
    message: str = ""
    _searches: Sequence[Callable[[], Iterable[Violation]]] = ()
    _may_have_several = False

    def __init__(
        self,
        message: str = "",
        *,
        status: int | None = None,
        field: str | None = None,
        retry_after: int | None = None,
        headers: Mapping[str, str] | None = None,
        **details: object,
    ) -> None:
        if status is not None and self.code is not None:
            raise TypeError(f"The status of {self.code} is set in errors.yaml.")
        self.status = status or self.status
        self.message = message or self.message or reason_phrases.get(self.status, "Error")
        self.field = field
        self.retry_after = retry_after
        self.headers = dict(headers or {})
        self.details = details
        super().__init__(self.message)

    @cached_property
    def violations(self) -> Sequence[Violation]:
        """Up to `MAX_VIOLATIONS`, one for each field. They are sought only when asked for."""
        found: dict[object, Violation] = {}
        for search in self._searches:
            if len(found) < MAX_VIOLATIONS:
                for violation in search():
                    found.setdefault((violation.location, violation.path), violation)
        return list(found.values())[:MAX_VIOLATIONS]

    @property
    def has_several_violations(self) -> bool:
        return self._may_have_several and len(self.violations) > 1

    def include(self, other: "ApiError") -> None:
        """Lists the other's violations after its own."""
        self._searches = (*self._searches, *other._searches)
        self._may_have_several = True

    def headers_with(self, challenge: str) -> dict[str, str]:
        usual = {"WWW-Authenticate": challenge} if challenge else {}
        if self.retry_after is not None:
            usual["Retry-After"] = str(self.retry_after)
        return usual | self.headers


class Failure(ApiError):
    """One of the framework's own. It has a code only if the registry gives its kind one."""

    kind: ClassVar[str]


class InvalidRequest(Failure):
    kind, status = "invalid_request", 400


class MissingToken(Failure):
    kind, status, message = "missing_token", 401, "This operation needs credentials."


class InvalidToken(Failure):
    kind, status, message = "invalid_token", 401, "The credentials are not accepted."


class MissingScope(Failure):
    kind, status = "missing_scope", 403

    def __init__(self, scopes: list[str]) -> None:
        super().__init__(f"The credentials lack a scope: {', '.join(scopes)}.")
        self.scopes = scopes


class NotFound(Failure):
    kind, status, message = "not_found", 404, "No operation has this path."


class MethodNotAllowed(Failure):
    kind, status, message = "method_not_allowed", 405, "This path does not take this method."


class Retired(Failure):
    kind, status = "retired", 410

    def __init__(self, subject: str, notice: Notice | None) -> None:
        link = notice and notice.link
        super().__init__(f"{subject} has been retired." + (f" See {link}" if link else ""))


class PayloadTooLarge(Failure):
    kind, status = "payload_too_large", 413


class UnsupportedMediaType(Failure):
    kind, status = "unsupported_media_type", 415


class InternalError(Failure):
    kind, status, message = "internal_error", 500, "The server could not answer."


class Unimplemented(Failure):
    """Raised by a handler that is not written yet."""

    kind, status, message = "not_implemented", 501, "This operation is not implemented yet."


class BrokenContract(Exception):
    """A handler's result is not what the spec promises. Logged; the client gets a 500."""


class Invalid(Exception):
    """A value does not fit. The catcher knows whose fault that is, and what to call the value."""

    others: Callable[[], Iterable["Invalid"]] = tuple
    """Finds what else is wrong with the same value."""

    def __init__(self, reason: str, *path: str | int, keyword: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.path = path
        self.keyword = keyword

    def within(self, *path: str | int) -> "Invalid":
        return Invalid(self.reason, *path, *self.path, keyword=self.keyword)

    def field(self, name: str = "") -> str:
        return _dotted(self.path, name)

    def describe(self, place: str, name: str = "") -> str:
        return self._sentence(place, self.field(name))

    def _sentence(self, place: str, field: str) -> str:
        subject = f"{place} `{field}`".lstrip() if field else place
        return f"Invalid {subject}: {self.reason[:300]}."

    def bad_request(self, place: str, name: str = "") -> InvalidRequest:
        """`place` begins with the location, as in "query parameter"."""

        def violations() -> Iterable[Violation]:
            for invalid in (self, *self.others()):
                path = (name, *invalid.path) if name else invalid.path
                path = tuple(key if isinstance(key, int) else key[:100] for key in path)
                yield Violation(place.split()[0], path, invalid.reason[:300], invalid.keyword)

        self.__traceback__ = None  # Its frames lead back to it, and hold the value.
        field = self.field(name)
        error = InvalidRequest(self._sentence(place, field), field=field or None)
        error._searches, error._may_have_several = (violations,), self.others is not tuple
        return error


def _dotted(path: Iterable[str | int], name: str = "") -> str:
    for key in path:
        name += f"[{key}]" if isinstance(key, int) else f".{key[:100]}"
    return name.removeprefix(".")
