"""What a caller passes is what a generated server's handler gets."""

import random
from types import SimpleNamespace

import pytest

from apivow.runtime import ABSENT, Principal, UploadedFile
from tests.sdk.api import STYLES, style_name
from tests.support.drivers import Failed, File, Misuse
from tests.support.servers import serving_app
from tests.support.wires import cutting_proxy, reply

AWKWARD = "a/b ?#&=%2F+é😀\\"


@pytest.fixture(scope="module")
def server(generated):
    state = SimpleNamespace()

    def handle(request, context):
        state.request = request
        return state.answer(request)

    async def admit(credential, _req):
        state.credentials.append(credential)
        return None if credential == "stale" else Principal(subject="me", scopes={"read"})

    schemes = dict.fromkeys(["token", "basic", "head", "query", "cookie"], admit)
    with serving_app(generated.app(handle, schemes)) as client:
        state.url, state.port = str(client.base_url), client.base_url.port
        yield state


@pytest.fixture
def received(sdk, server):
    server.answer, server.credentials = lambda _: {}, []
    sdk.connect(server.url)

    def send(name, /, *arguments, **keywords):
        sdk.call(name, *arguments, **keywords)
        return server.request

    return send


def dumped(value):
    return (
        value.model_dump(mode="json", exclude_unset=True) if hasattr(value, "model_dump") else value
    )


@pytest.mark.parametrize("location", ["path", "query", "header", "cookie"])
def test_every_parameter_style(received, location):
    for _, style, explode, kind in (each for each in STYLES if each[0] == location):
        text = AWKWARD + ",;"
        if style != "json" and (location == "header" or style == "cookie"):
            text = "a/b%2F+c"
        elif style == "spaceDelimited":
            text = text.replace(" ", "")
        value = {"text": text, "list": [text, "z"], "object": {"a": text, "b": 7}}[kind]
        name = f"styles.{style_name(location, style, explode, kind)}"
        request = received(name, value) if location == "path" else received(name, value=value)
        assert dumped(request.value) == value, name


def test_a_dot_stays_inside_an_item_of_an_exploded_label(received):
    assert received("styles.pathlabelexplodedlist", ["1.5", "2"]).value == ["1.5", "2"]


def test_the_whole_query_as_one_parameter(received):
    value = {"text": AWKWARD, "tags": ["a", "b"]}
    assert dumped(received("styles.whole", value=value).value) == value


@pytest.mark.parametrize("value", ["..", ".", "../x", "a/b", "%2e%2e", ""])
def test_a_path_argument_stays_in_its_segment_or_is_refused(received, sdk, value):
    # No URL that fetch takes can hold a segment of one or two dots.
    if not value or (value in (".", "..") and "TypeScript" in type(sdk).__name__):
        with pytest.raises(Misuse, match="value"):
            received("styles.pathsimpletext", value)
    else:
        assert received("styles.pathsimpletext", value).value == value


def test_a_line_break_cannot_add_a_header(received):
    with pytest.raises(Misuse, match="value header"):
        received("styles.headersimpletext", value="a\r\nX-Admin: 1")


def test_absent_and_null_are_told_apart(received):
    assert received("bodies.json", text="a").body.title is ABSENT
    assert received("bodies.json", text="a", title=None).body.title is None
    assert received("bodies.list", body=None).body is None
    assert received("bodies.optional").body is None


def test_a_default_is_left_to_the_server(received):
    assert dumped(received("bodies.json", text="a").body) == {"text": "a"}


def test_a_json_body(received):
    pets = [{"kind": "dog", "friend": {"kind": "cat", "lives": 2**63 - 1}}]
    note = {
        "text": AWKWARD,
        "at": "2030-01-02T03:04:05Z",
        "owner": {"name": "A", "nickName": None, "pets": pets},
    }
    assert dumped(received("bodies.json", **note).body) == note
    assert [dumped(each) for each in received("bodies.list", body=pets).body] == pets


def test_a_form(received):
    rows = [{"a": "x", "b": 1}, {"a": AWKWARD}]
    form = {
        "text": AWKWARD,
        "count": 0,
        "tags": ["a,b", "c"],
        "csv": ["a,b", "c"],
        "meta": {"a": "&"},
        "deep": {"rows": rows},
        "rows": rows,
    }
    assert dumped(received("bodies.form", **form).body) == form


def test_an_upload(received):
    data = bytes(range(256)) + b"\r\n--\r\n"
    body = received(
        "bodies.upload",
        file=File(data, "é 1.png", "image/png"),
        more=[b"one", b""],
        text="a\nb",
        count=2,
        tags=["x", "y"],
        meta={"a": "z"},
    ).body
    assert body.file == UploadedFile(data, "é 1.png", "image/png")
    assert [each.data for each in body.more] == [b"one", b""]
    assert (body.text, body.count, body.tags, body.meta.a) == ("a\nb", 2, ["x", "y"], "z")


@pytest.mark.usefixtures("received")
def test_text_and_bytes_both_ways(sdk, server, generated):
    server.answer = lambda request: request.body
    assert sdk.call("bodies.text", body=AWKWARD) == AWKWARD
    picture = generated.api("bytes_").BodiesRaw200
    server.answer = lambda request: picture(body=request.body, media_type="image/png")
    assert sdk.call("bodies.raw", body=b"\0\xff", content_type="image/png") == b"\0\xff"
    assert sdk.call("bodies.raw", body=File(b"\xfe", "a", "image/gif")) == b"\xfe"


def test_a_body_field_and_a_path_parameter_with_one_name(received):
    request = received("bodies.clash", "outer", id="inner")
    assert (request.id, request.body.id) == ("outer", "inner")


def test_operations_that_share_a_path_each_keep_a_method(sdk, script):
    seen = script(reply({"name": "A"}))
    for name in ("get", "beta", "again"):
        sdk.call(f"pets.{name}")
    assert [each.path for each in seen] == ["/api/v1/pet", "/api/v1/pet?beta=true", "/api/v1/pet"]


def test_what_the_sdk_does_not_know_can_be_added(sdk, script):
    seen = script(reply({}), headers={"X-App": "1"})
    extras = {"extra_query": {"q": "a b"}, "extra_headers": {"X-B": "2"}, "extra_body": {"n": 1}}
    sdk.call("bodies.json", text="a", **extras)
    assert (seen[0].path, seen[0].body) == ("/api/v1/json?q=a%20b", b'{"text":"a","n":1}')
    assert (seen[0].headers["X-App"], seen[0].headers["X-B"]) == ("1", "2")
    with pytest.raises(Misuse, match="typo"):
        sdk.call("pets.get", typo=1)


@pytest.mark.usefixtures("received")
def test_every_kind_of_credential(sdk, server):
    keys = {"head": "h", "query": "q &", "cookie": "c ;"}
    sdk.connect(server.url, token="t\n", credentials=keys).call("auth.me")
    sdk.call("auth.keys")
    sdk.connect(server.url, credentials={"basic": "é:p:w", "head": "h"}).call("auth.keys")
    *texts, basic = server.credentials
    assert (texts, basic.username, basic.password) == (["t", *keys.values()], "é", "p:w")


@pytest.mark.usefixtures("received")
def test_a_refused_token_is_renewed_once(sdk, server):
    sdk.connect(server.url, token="stale", renewed="fresh").call("auth.me")
    sdk.call("auth.me")
    assert (server.credentials, sdk.renewals) == (["stale", "fresh", "fresh"], 1)
    with pytest.raises(Failed) as failed:
        sdk.connect(server.url, token="stale", renewed="stale").call("auth.me")
    assert (failed.value.status, failed.value.code, sdk.renewals) == (401, "bad_token", 1)


@pytest.mark.slow
@pytest.mark.usefixtures("received")
def test_a_stream_cut_at_random_bytes_gives_each_event_once(sdk, server, generated):
    api, models, count = generated.api("feed"), generated.models, 300

    async def feed(request):
        start = int(request.last_event_id or 0)
        for n in range(start + 1, min(start + 8, count)):
            yield api.StreamsFeedLineEvent(data=f"{n} é😀\n ", id=str(n))
        if start + 8 < count:
            yield api.StreamsFeedAgainEvent(data=models.StreamsFeedResponseAgainData())
        else:
            yield api.StreamsFeedDoneEvent(data=models.StreamsFeedResponseTickData(n=count))

    server.answer, sizes, cuts = feed, random.Random(5), []
    with cutting_proxy(server.port, lambda: cuts.append(1) or sizes.randrange(700)) as proxy:
        events = sdk.connect(proxy.url, max_retries=20, max_reconnects=20).call("streams.feed")
    lines = [["line", f"{n} é😀\n "] for n in range(1, count)]
    assert events == [*lines, ["done", {"n": count}]]
    assert len(cuts) > 80


@pytest.mark.usefixtures("received")
def test_a_handler_that_fails_mid_stream_is_no_clean_end(sdk, server, generated):
    async def failing(_request):
        yield generated.api("once").StreamsOnceLineEvent(data="first")
        raise RuntimeError

    server.answer = failing
    with pytest.raises(Failed) as failed:
        sdk.call("streams.once")
    assert failed.value.code == "stream_interrupted"
