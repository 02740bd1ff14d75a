import pytest

from tests.support.drivers import failure
from tests.support.wires import HANG_UP, Reply, refusal, reply, stream


@pytest.mark.parametrize(
    ("status", "kinds"),
    [
        (400, ["BadRequestError"]),
        (401, ["AuthenticationError"]),
        (403, ["PermissionDeniedError"]),
        (404, ["NotFoundError"]),
        (409, ["ConflictError"]),
        (418, []),
        (422, ["UnprocessableEntityError"]),
        (429, ["RateLimitError"]),
        (503, ["InternalServerError"]),
    ],
)
def test_a_status_has_its_class(sdk, script, status, kinds):
    script(refusal(status, "any", X_Request_Id="r1"))
    error = failure(sdk, "pets.get", max_retries=0)
    assert (error.kinds, error.request_id) == ([*kinds, "ApiStatusError", "ApiError"], "r1")


@pytest.mark.parametrize(
    ("answer", "kinds"),
    [
        (HANG_UP, ["ApiConnectionError"]),
        (Reply(200, (b"{", 5.0)), ["ApiTimeoutError", "ApiConnectionError"]),
        (reply({"name": 1}), ["ApiResponseValidationError"]),
    ],
)
def test_a_failure_on_the_way_has_its_class(sdk, script, answer, kinds):
    script(answer)
    timeout = 0.05 if "ApiTimeoutError" in kinds else 10
    assert failure(sdk, "pets.get", max_retries=0, timeout=timeout).kinds == [*kinds, "ApiError"]


@pytest.mark.parametrize(
    ("status", "body", "is_typed"),
    [
        (404, {"error": {"message": "No."}}, True),
        (404, {"error": 1}, False),
        (500, {"error": {"message": "No."}}, False),
    ],
)
def test_data_is_the_body_if_it_is_as_declared(sdk, script, status, body, is_typed):
    script(reply(body, status))
    error = failure(sdk, "pets.get", max_retries=0)
    assert (error.body, error.data) == (body, body if is_typed else None)


def test_a_required_nullable_property_that_is_absent_is_null(sdk, script):
    script(reply({}))
    assert sdk.call("things.models.rename", note="a") == {"note": None}


def test_a_misfit_is_kept_on_the_error_or_returned_on_request(sdk, script):
    script(reply({"name": 1}))
    assert failure(sdk, "pets.get", max_retries=0).body == {"name": 1}
    script(reply({"name": 1}), stream('event: tick\ndata: {"n": []}\n\n'), validate_responses=False)
    assert sdk.call("pets.get") == {"name": 1}
    assert sdk.call("streams.once") == [["tick", {"n": []}]]


@pytest.mark.parametrize("last", ["data: [DONE]\n\n", "event: tick\ndata: [DONE]\n\n"])
def test_a_done_that_fits_no_event_ends_the_stream(sdk, script, last):
    script(stream("event: line\ndata: [DONE]\n\n", last, 'event: tick\ndata: {"n": 1}\n\n'))
    assert sdk.call("streams.once") == [["line", "[DONE]"]]
