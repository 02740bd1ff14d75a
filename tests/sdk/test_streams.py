import json

import pytest

from tests.support.drivers import failure
from tests.support.wires import HANG_UP, Reply, refusal, reply, stream

DONE = 'event: done\ndata: {"n": 0}\n\n'
LAST = ["done", {"n": 0}]


def line(n):
    return f"event: line\nid: {n}\ndata: {n}\n\n"


def cursors(seen):
    return [each.headers["Last-Event-ID"] for each in seen]


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize("size", [1, 1000])
def test_events_are_read_exactly(sdk, script, end, size):
    lines = [
        "\ufeffevent: line",
        "data:   a\u2028b\x85\x0c😀 ",
        ": note",
        "data",
        "data:\ufeffc",
        "",
    ]
    lines += ["event: ignored", "", "event:line", "data:", ""]
    data = "".join(each + end for each in lines).encode()
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    script(stream(*(each for piece in pieces for each in (piece, 0.001))))
    assert sdk.call("streams.once") == [["line", "  a\u2028b\x85\x0c😀 \n\n\ufeffc"], ["line", ""]]


def test_an_event_that_is_newer_than_the_sdk_is_kept(sdk, script):
    script(stream('event: new\ndata: {"a": 1}\n\nevent: constructor\ndata: text\n\n', DONE))
    assert sdk.call("streams.feed") == [["new", {"a": 1}], ["constructor", "text"], LAST]


def test_a_known_event_that_is_malformed_is_an_error(sdk, script):
    seen = script(stream(line(1), "event: tick\ndata: {}\n\n"))
    error = failure(sdk, "streams.feed")
    assert (error.code, error.events, len(seen)) == ("invalid_response", [["line", "1"]], 1)


def test_403_is_raised_at_once(sdk, script):
    seen = script(refusal(403, "missing_scope"), renewed="new")
    error = failure(sdk, "streams.feed")
    assert (error.status, error.code, len(seen), sdk.renewals) == (403, "missing_scope", 1, 0)


def test_403_ends_a_stream_that_reconnects(sdk, script):
    seen = script(stream(line(1)), Reply(403))
    error = failure(sdk, "streams.feed")
    assert (error.status, error.events, len(seen)) == (403, [["line", "1"]], 2)


def test_it_goes_on_from_the_last_whole_event(sdk, script):
    seen = script(
        stream(line(1), line(2)[:-1], 0.05, is_cut=True),
        HANG_UP,
        Reply(503),
        refusal(401, "bad_token"),
        stream(line(2), "event: line\ndata: no id\n\n"),
        stream("id: 5\n\n"),
        stream('event: again\ndata: {"cursor": 9}\n\n', line(10), 5.0),
        stream(DONE, 5.0),
        renewed="new",
    )
    events = sdk.call("streams.feed", after=0)
    assert events == [["line", "1"], ["line", "2"], ["line", "no id"], LAST]
    assert cursors(seen) == [None, "1", "1", "1", "1", "2", "5", "9"]
    assert seen[-1].path == "/api/v1/feed?after=9"


@pytest.mark.slow
def test_a_silent_stream_is_reconnected(sdk, script):
    seen = script(stream(line(1), 30.0), stream(DONE))
    assert sdk.call("streams.feed", timeout=0.5) == [["line", "1"], LAST]
    assert cursors(seen)[-1] == "1"


def test_reconnecting_gives_up(sdk, script):
    seen = script(stream(line(1)), stream(": nothing\n\n"), max_reconnects=3)
    assert (failure(sdk, "streams.feed").code, len(seen)) == ("stream_interrupted", 4)


def test_a_quiet_stream_may_ask_for_any_number_of_reconnects(sdk, script):
    script(*[stream("event: again\ndata: {}\n\n")] * 6, stream(DONE), max_reconnects=1)
    assert sdk.call("streams.feed") == [LAST]


def test_204_ends_an_endless_stream(sdk, script):
    script(stream(line(1)), stream(line(2)), Reply(204))
    assert sdk.call("streams.tail") == [["line", "1"], ["line", "2"]]


def test_a_stream_that_cannot_resume_is_never_repeated(sdk, script):
    seen = script(stream(line(1), 0.05, is_cut=True))
    error = failure(sdk, "streams.once")
    assert (error.code, error.events, len(seen)) == ("stream_interrupted", [["line", "1"]], 1)


@pytest.mark.parametrize("rest", ["da", "data: 2\n"])
def test_a_close_inside_an_event_is_a_cut(sdk, script, rest):
    script(stream(line(1), rest))
    error = failure(sdk, "streams.once")
    assert (error.code, error.events) == ("stream_interrupted", [["line", "1"]])


def test_a_post_with_no_id_is_never_replayed(sdk, script):
    seen = script(stream(": open\n\n"))
    assert (failure(sdk, "streams.ask").code, len(seen)) == ("stream_interrupted", 1)


def test_a_post_is_replayed_with_its_id(sdk, script):
    seen = script(stream(": open\n\n", is_cut=True), stream(DONE))
    assert sdk.call("streams.chat", stream=True) == [LAST]
    assert seen[0].body == seen[1].body
    assert json.loads(seen[0].body).keys() == {"id", "stream"}


def test_data_can_mark_the_end(sdk, script):
    script(stream('data: {"n": 1}\n\nevent: new\ndata: 2\n\ndata: [DONE]\n\n', 5.0))
    assert sdk.call("streams.ask") == [["message", {"n": 1}], ["new", 2]]


def test_streaming_is_a_choice_where_the_spec_offers_both(sdk, script):
    seen = script(reply({"n": 1}))
    assert sdk.call("streams.chat", id="a") == {"n": 1}
    assert failure(sdk, "streams.chat", id="a", stream=True).code == "invalid_response"
    assert [(each.headers["Accept"], json.loads(each.body)) for each in seen] == [
        ("application/json", {"id": "a"}),
        ("text/event-stream", {"id": "a", "stream": True}),
    ]
