import pytest

from apivow.runtime.context import ToolContext


@pytest.mark.parametrize(
    "offer", ["application/json; charset=utf-8", "application/problem+json", "Application/JSON"]
)
def test_a_tool_call_prefers_json_to_what_only_ends_like_it(offer):
    context = ToolContext("get", "v1", {}, None, None)

    assert context.prefers("application/x-ndjson", offer) == offer


def test_a_json_part_is_known_in_any_case(project):
    spec = """
        paths:
          /notes:
            post:
              requestBody:
                content:
                  multipart/form-data:
                    schema: {type: object, properties: {note: {}}}
              responses: {204: {description: Taken}}
    """
    head = b'Content-Disposition: form-data; name="note"\r\nContent-Type: Application/JSON'
    body = b"--b\r\n%s\r\n\r\n[1]\r\n--b--\r\n" % head
    generated = project.spec(spec).generate()

    request = generated.received(
        "POST", "/notes", body=body, content_type="multipart/form-data; boundary=b"
    )

    assert request.body.note == [1]
