"""What handlers raise, and what the framework raises for itself."""

from collections.abc import Mapping
from http.client import responses as reason_phrases
from typing import ClassVar

from apivow.runtime.declarations import Notice


class ApiError(Exception):
    """An error response. `generated.errors` has a subclass for each registered code.

    Keywords beyond those named fill the properties of the same name in the spec's error body.
    """

    code: ClassVar[str | None] = None
    status: int = 500
    message: str = ""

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

    def headers_with(self, challenge: str) -> dict[str, str]:
        delay = "" if self.retry_after is None else str(self.retry_after)
        usual = {"WWW-Authenticate": challenge, "Retry-After": delay}
        return {name: value for name, value in usual.items() if value} | self.headers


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

    def __init__(self, reason: str, *path: str | int) -> None:
        super().__init__(reason)
        self.reason = reason
        self.path = path

    def field(self, name: str = "") -> str:
        steps = (f"[{key}]" if isinstance(key, int) else f".{key[:100]}" for key in self.path)
        return (name + "".join(steps)).removeprefix(".")

    def describe(self, place: str, name: str = "") -> str:
        subject = " ".join(filter(None, [place, self.field(name) and f"`{self.field(name)}`"]))
        return f"Invalid {subject}: {self.reason[:300]}."

    def bad_request(self, place: str, name: str = "") -> InvalidRequest:
        return InvalidRequest(self.describe(place, name), field=self.field(name) or None)
