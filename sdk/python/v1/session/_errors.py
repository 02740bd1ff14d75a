"""The session's own errors, and what counts as being offline."""

from .. import ApiConnectionError, ApiError, models
from ..codes import SdkCode
from ._state import Request

_GATEWAY_STATUSES = (502, 503, 504)


class QueuedOffline(ApiError):
    """The request is in the queue, and will be sent. Do not send it again."""

    def __init__(self, request: Request) -> None:
        message = "The request is queued, and will be sent when the server can take it."
        super().__init__(message, code=SdkCode.QUEUED_OFFLINE)
        self.request = request


class NotDelivered(ApiError):
    """A queued request was refused, and has left the queue. The code is the refusal's."""

    def __init__(self, request: Request, refusal: ApiError) -> None:
        super().__init__(
            f"A queued `{request.kind}` was not delivered: {refusal.message}",
            status=refusal.status,
            code=refusal.code,
            retry_after=refusal.retry_after,
            body=refusal.body,
            headers=refusal.headers,
            data=refusal.data,
        )
        self.request = request
        self.__cause__ = refusal


def not_connected(*, is_closed: bool) -> ApiError:
    message = "The session is closed." if is_closed else "Call `open` first."
    return ApiError(message, code=SdkCode.NOT_CONNECTED)


def is_offline(error: ApiError) -> bool:
    """A proxy with nothing behind it answers, but not with one of the API's codes."""
    is_from_a_proxy = error.status in _GATEWAY_STATUSES and error.code is None
    return isinstance(error, ApiConnectionError) or is_from_a_proxy


def failure_of(sent: models.Error | models.ControlErrorPayload) -> ApiError:
    """A failure that came on a stream, after the response's status."""
    return ApiError(
        sent.error if isinstance(sent, models.Error) else sent.message,
        code=sent.code,
        retry_after=sent.retry_after_sec,
        body=sent.model_dump(mode="json", by_alias=True),
        data=sent,
    )
