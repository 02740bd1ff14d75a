"""Media types to choose from, and bodies that stream."""

import json

import pytest

from tests.support.drivers import Chunks, Failed, Misuse, TypeScriptDriver
from tests.support.wires import Reply, refusal, reply

pytestmark = pytest.mark.slow
DONE = reply({})
FORM = "application/x-www-form-urlencoded"
ROWS = [{"id": "a"}, {"id": "é"}]
LINES = '{"id":"a"}\n{"id":"é"}\n'.encode()


def lines(*chunks, is_cut=False):
    return Reply(200, chunks, {"Content-Type": "application/jsonl"}, is_cut)


@pytest.mark.parametrize(
    ("arguments", "label", "content"),
    [
        ({"text": "a", "count": 1}, "application/json", b'{"text":"a","count":1}'),
        ({"text": "a", "flag": True, "content_type": FORM}, FORM, b"text=a&flag=true"),
        ({"body": "a,b", "content_type": "text/csv"}, "text/csv", b"a,b"),
    ],
)
def test_content_type_chooses_a_declared_body(sdk, script, arguments, label, content):
    seen = script(DONE)
    sdk.call("bodies.either", **arguments)
    assert (seen[0].headers.get_content_type(), seen[0].body) == (label, content)


@pytest.mark.parametrize(
    "arguments",
    [{"text": "a", "flag": True}, {"text": "a", "content_type": "text/csv"}, {"count": 1}],
)
def test_the_arguments_must_be_those_of_the_chosen_body(sdk, script, arguments):
    if isinstance(sdk, TypeScriptDriver) and "content_type" not in arguments:
        pytest.skip("The compiler refuses these, as usage.ts shows.")
    seen = script(DONE)
    with pytest.raises(Misuse):
        sdk.call("bodies.either", **arguments)
    assert seen == []


def test_sdk_names_are_not_on_the_wire(sdk, script):
    seen = script(reply({"note": None}))
    sdk.call("things.models.rename", note=None, amount=2, limit=3)
    assert seen[0].path == "/api/v1/renamed?%24top=3"
    assert json.loads(seen[0].body) == {"note": None, "n": 2}


def test_an_upload_streams_alone_or_in_a_form(sdk, script):
    seen = script(DONE)
    sdk.call("bodies.raw", body=Chunks([b"a", b"", b"b"]), content_type="image/png")
    sdk.call("bodies.upload", file=Chunks([b"a", b"b"]), text="t")
    assert [request.headers["Transfer-Encoding"] for request in seen] == ["chunked"] * 2
    assert (seen[0].body, b"\r\n\r\nab\r\n--" in seen[1].body) == (b"ab", True)


@pytest.mark.parametrize(
    "first",
    [
        refusal(429, "slow_down", Retry_After="0"),
        refusal(401, "bad_token"),
        Reply(307, headers={"Location": "/elsewhere"}),
    ],
)
def test_an_upload_that_was_read_is_not_sent_again(sdk, script, first):
    seen = script(first, DONE, token="a", renewed="b")
    with pytest.raises(Failed):
        sdk.call("bodies.raw", body=Chunks([b"a"]))
    assert len(seen) == 1


def test_a_download_is_whole_unless_it_is_streamed(sdk, script):
    script(Reply(200, (b"a", 0.02, b"b")))
    assert sdk.call("bodies.raw", body=b"") == b"ab"
    assert b"".join(sdk.download("bodies.raw", body=b"")) == b"ab"


def test_a_streamed_download_gives_what_came_before_a_cut_and_fails(sdk, script):
    script(Reply(200, (b"a", 0.05), is_cut=True), refusal(404, "gone"))
    with pytest.raises(Failed) as cut:
        sdk.download("bodies.raw", body=b"")
    with pytest.raises(Failed) as refused:
        sdk.download("bodies.raw", body=b"")
    assert (cut.value.events, cut.value.code, refused.value.code) == ([b"a"], "offline", "gone")


@pytest.mark.parametrize("body", [ROWS, Chunks(ROWS), LINES])
def test_json_lines_are_sent_from_items_or_as_they_are(sdk, script, body):
    seen = script(lines(LINES))
    assert sdk.call("bodies.lines", body=body) == LINES
    assert (seen[0].headers["Content-Type"], seen[0].body) == ("application/jsonl", LINES)


def test_json_lines_stream_however_they_are_cut(sdk, script):
    content = LINES.replace(b"\n", b"\r\n\n").rstrip()
    script(lines(*(bytes([byte]) for byte in content)))
    assert sdk.call("bodies.lines", body=[], stream=True) == ROWS


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (lines(LINES, b'{"id":1}\n'), "invalid_response"),
        (lines(LINES, b'{"id":"b"}', 0.05, is_cut=True), "offline"),
    ],
)
def test_a_bad_line_or_a_cut_follows_the_good_lines(sdk, script, answer, code):
    script(answer)
    with pytest.raises(Failed) as failed:
        sdk.call("bodies.lines", body=[], stream=True)
    assert (failed.value.events, failed.value.code) == (ROWS, code)


def test_parts_can_have_headers(sdk, script):
    seen = script(reply({}))
    headers = {"file": {"X-Sum": "a"}, "more": [{"X-Sum": "b"}, {"X-Sum": "c"}]}
    sdk.call("bodies.upload", file=b"1", more=[b"2", b"3"], part_headers=headers)
    for sent in (b"a\r\n\r\n1", b"b\r\n\r\n2", b"c\r\n\r\n3"):
        assert b"\r\nX-Sum: " + sent in seen[0].body
    for bad in ({"file": {"X-Sum": "a\r\nB: c"}}, {"fiel": {}}, {"file": [{}, {}]}):
        with pytest.raises(Misuse):
            sdk.call("bodies.upload", file=b"1", part_headers=bad)
