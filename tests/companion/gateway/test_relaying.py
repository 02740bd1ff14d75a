import gzip
import json
import logging
import socket
import threading
from contextlib import suppress

import httpx2
import pytest

from handlers.config import Config
from tests.companion.support.deployment import deployed, ok
from tests.companion.support.upstreams import EVENTS, JSON, KEYS, Answer, break_off
from tests.support.servers import eventually, free_port

pytestmark = pytest.mark.slow

PATHS = {
    "openai": "/openai/v1/chat/completions",
    "anthropic": "/anthropic/v1/messages",
    "gemini": "/gemini/v1beta/models/gemini-2.5-flash:streamGenerateContent",
}
KEY = KEYS["openai"]
each_provider = pytest.mark.parametrize("provider", PATHS)


def credential(provider, token):
    name = {"openai": "authorization", "anthropic": "x-api-key", "gemini": "x-goog-api-key"}
    return {name[provider]: f"Bearer {token}" if provider == "openai" else token}


def request(user, provider="openai", body=b"{}", query="", headers=None, method="POST", path=None):
    headers = JSON | credential(provider, user.token) | (headers or {})
    url = (path or PATHS[provider]) + query
    return user.client.build_request(method, url, content=body, headers=headers)


def call(user, *arguments, stream=False, **options):
    return user.client.send(request(user, *arguments, **options), stream=stream)


def error_of(provider, response):
    """Its status, kind and message, once it is known to have the provider's shape."""
    assert response.headers["Content-Type"] == "application/json"
    body = response.json()
    error = body["error"]
    match provider:
        case "openai":
            assert {"param", "code"} <= error.keys()
        case "anthropic":
            assert body["type"] == "error"
        case "gemini":
            assert error["code"] == response.status_code
    kind = error["status" if provider == "gemini" else "type"]
    return response.status_code, kind, error["message"]


class Stall:
    """A step of the upstream that lasts until its connection is closed."""

    def __init__(self):
        self.begun, self.ended = threading.Event(), threading.Event()

    def __call__(self, connection):
        self.begun.set()
        with suppress(ConnectionError):
            connection.recv(1)
        self.ended.set()


@each_provider
def test_bytes_pass_both_ways_unchanged(provider, caller, upstream):
    odd = '{ "z":1e999,\n"n":%s, "d":0.10, "z":-0, "s":"\\ud83d\\u00e9é", "deep":%s }'
    body = (odd % ("9" * 5000, "[" * 200 + "]" * 200)).encode()
    upstream.will(Answer(body))

    response = call(caller, provider, body, "?alt=sse&x=%7e+b&x&$fields=a,b")

    [received] = upstream.requests
    assert (response.status_code, response.content, received.body) == (200, body, body)
    assert received.target == PATHS[provider] + "?alt=sse&x=%7e+b&x&$fields=a,b"


@each_provider
def test_only_the_operators_credential_goes_upstream(provider, caller, upstream):
    private = ("cookie", "openai-organization", "openai-project", "x-goog-user-project")
    private += ("anthropic-workspace-id", "x-forwarded-for", "origin", "proxy-authorization")
    headers = dict.fromkeys(private, "mine") | {
        name: value for other in PATHS for name, value in credential(other, caller.token).items()
    }
    query = f"?key={caller.token}&%6Bey=mine&$userProject=mine&a=1;key=mine&t={caller.token}&b=2"
    upstream.will(Answer(b"{}", headers=JSON | {"Set-Cookie": "account=mine"}))

    for _ in range(2):
        assert call(caller, provider, query=query, headers=headers).status_code == 200

    for received in upstream.requests:
        assert received.target == PATHS[provider] + "?b=2"
        assert received.headers.items() >= credential(provider, KEYS[provider]).items()
        assert "mine" not in repr(received)
        assert caller.token not in repr(received)


def test_a_key_in_the_query_is_accepted_and_never_logged(caller, upstream, caplog):
    caplog.set_level(logging.INFO)

    response = caller.client.post(PATHS["gemini"], params={"key": caller.token}, json={})

    assert response.status_code == 200
    assert upstream.requests[0].target == PATHS["gemini"]
    # uvicorn's own access log is off, until pytest gives it a handler.
    records = [record for record in caplog.records if record.name != "uvicorn.access"]
    servers = [record for record in records if record.thread != threading.get_ident()]
    assert any("streamGenerateContent" in r.getMessage() for r in servers if "access" in r.name)
    assert [record for record in servers if caller.token in record.getMessage()] == []


def test_headers_about_the_operator_stay_behind(caller, upstream):
    private = ("Set-Cookie", "OpenAI-Organization", "OpenAI-Project", "Anthropic-Organization-Id")
    private += ("X-RateLimit-Limit-Requests", "X-RateLimit-Limit", "Location")
    headers = dict.fromkeys(private, "theirs") | {"Request-Id": "req_1", "OpenAI-Model": KEY}
    upstream.will(Answer(gzip.compress(b"{}"), 200, JSON | headers | {"Content-Encoding": "gzip"}))

    response = call(caller)

    assert (response.content, response.headers["Request-Id"]) == (b"{}", "req_1")
    assert {"theirs", KEY}.isdisjoint(response.headers.values())


@pytest.mark.parametrize(
    "model",
    ["..", "a%2F..%2F..%2Ffiles", "a%3Fx=", "a%23", "a%252F", "a:countTokens", "a%0A", "a%5Cb", ""],
)
def test_a_model_name_reaches_no_other_path(caller, upstream, model):
    response = call(caller, "gemini", path=f"/gemini/v1beta/models/{model}:generateContent")

    assert error_of("gemini", response)[0] == (400 if model else 404)
    assert upstream.requests == []


@pytest.mark.parametrize("first", [b"data: {}\r\n\r\n", b'[{"a": 1}'])
def test_a_chunk_arrives_before_the_next_is_made(caller, upstream, first):
    was_read = threading.Event()
    upstream.will(Answer([first, lambda _: was_read.wait(30), b"the rest"], headers=EVENTS))

    chunks = call(caller, stream=True).iter_raw()

    assert next(chunks) == first
    was_read.set()
    assert b"".join(chunks) == b"the rest"


def test_a_slow_reader_holds_the_upstream_back(caller, upstream):
    sent, outcome, chunk = [], [], b"x" * 65536

    def flood(connection):
        connection.settimeout(0.5)
        with suppress(TimeoutError):
            while len(sent) < 2000:
                connection.sendall(b"10000\r\n%b\r\n" % chunk)
                sent.append(1)
        outcome.append(len(sent))

    upstream.will(Answer([flood, break_off]))
    response = call(caller, stream=True)

    assert eventually(lambda: outcome)[0] < 1000
    response.close()


@pytest.mark.parametrize("is_answering", [False, True])
def test_a_client_that_leaves_closes_the_upstream_request(caller, upstream, is_answering):
    stall = Stall()
    upstream.will(Answer([b"data: 1\n\n", stall], headers=EVENTS) if is_answering else stall)
    head = f"POST {PATHS['openai']} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {caller.token}\r\n"

    with socket.create_connection(("127.0.0.1", caller.client.base_url.port)) as client:
        client.sendall(
            f"{head}Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{{}}".encode()
        )
        assert stall.begun.wait(30)
        assert not is_answering or client.recv(12) == b"HTTP/1.1 200"

    assert stall.ended.wait(30)


@pytest.mark.parametrize(
    ("provider", "chunks", "is_chunked"),
    [
        ("openai", [b"data: {}\n\n", break_off], True),
        ("openai", [b"data: {}\n\n"], False),
        ("anthropic", [b"event: ping\ndata: {}\n\n"], False),
        ("gemini", [b"data: {}\n\n", b'data: {"finishReason": "STOP", "a'], False),
        ("gemini", [b'data: {"text": "\\"finishReason\\": \\"STOP\\""}\n\n'], False),
    ],
)
def test_a_broken_stream_is_cut(caller, upstream, provider, chunks, is_chunked):
    upstream.will(Answer(chunks, headers=EVENTS, is_chunked=is_chunked))

    with pytest.raises(httpx2.RemoteProtocolError):
        call(caller, provider)


@pytest.mark.parametrize(
    ("provider", "last"),
    [
        ("openai", b"data: [DONE]\n\n"),
        ("anthropic", b'event: message_stop\ndata: {"type":"message_stop"}\n\n'),
        ("gemini", b'data: {"finishReason": "STOP", "more": "%b"}\r\n\r\n' % (b"a" * 2000)),
        ("gemini", b'data: {"promptFeedback": {"blockReason": "SAFETY"}}\r\n\r\n'),
    ],
)
def test_a_stream_may_end_with_its_connection(caller, upstream, provider, last):
    upstream.will(Answer([last], headers=EVENTS, is_chunked=False))

    assert call(caller, provider).content == last


def test_a_revoked_tokens_stream_ends(caller, upstream):
    key, stall = ok(caller.post("/keys", scopes=["gateway"])), Stall()
    upstream.will(Answer([b"data: 1\n\n", stall], headers=EVENTS))
    chunks = call(caller, headers=credential("openai", key["token"]), stream=True).iter_raw()
    assert next(chunks) == b"data: 1\n\n"

    ok(caller.delete(f"/keys/{key['key']['id']}"))

    assert stall.ended.wait(10)
    with pytest.raises(httpx2.RemoteProtocolError):
        next(chunks)


def test_a_token_that_is_revoked_while_it_waits_gets_a_401_and_no_refund(strict, upstream):
    caller = strict.user("gateway")
    key, stall = ok(caller.post("/keys", scopes=["gateway"])), Stall()

    def revoke(connection):
        ok(caller.delete(f"/keys/{key['key']['id']}"))
        stall(connection)

    upstream.will(revoke)

    assert call(caller, headers=credential("openai", key["token"])).status_code == 401
    assert stall.ended.wait(10)
    assert call(caller).status_code == 429


@each_provider
@pytest.mark.parametrize("status", [400, 403, 404, 429, 529])
def test_an_upstreams_error_is_relayed(provider, status, caller, upstream):
    body = b'{"error" : {"message": "The key `n` is unknown.", "new": 1.50}}'
    upstream.will(Answer(body, status, JSON | {"Retry-After": "7"}))

    response = call(caller, provider)

    assert (response.status_code, response.content) == (status, body)
    assert response.headers["Retry-After"] == "7"


@each_provider
@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (Answer(b'{"error": {"message": "Bad key"}}', 401), 503, "_KEY"),
        (Answer(b"Forbidden", 403), 503, "_KEY"),
        (Answer(b'{"error": {"reason": "API_KEY_SERVICE_BLOCKED"}}', 403), 503, "_KEY"),
        (Answer(b'{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}', 400), 503, "_KEY"),
        (Answer(b"", 307, {"Location": "/elsewhere"}), 503, "_URL"),
        (Answer(b"<p>Welcome", 200, {"Content-Type": "text/html"}), 503, "_URL"),
        (Answer(b"<p>Bad gateway", 502, {"Content-Type": "text/html"}), 502, "status 502."),
        (Answer(b'{"detail": "No such model"}', 404), 404, "No such model"),
        (Answer(b"x" * 2_000_000, 500), 500, "status 500."),
        (break_off, 503, "could not be reached"),
    ],
)
def test_any_other_failure_gets_the_providers_shape(
    provider, answer, status, words, caller, upstream
):
    upstream.will(answer)

    response = call(caller, provider)

    assert error_of(provider, response)[0] == status
    assert words in error_of(provider, response)[2]
    assert len(upstream.requests) == 1
    assert "Location" not in response.headers


QUOTES = [
    KEY,
    KEY[:14],
    KEY[11:20],
    f"sk-pr***{KEY[-4:]}",
    "sk-pro...",
    "sk-p…",
    f"ends in {KEY[-4:]}.",
]


@pytest.mark.parametrize("quote", [*QUOTES, "".join(f"\\u{ord(c):04x}" for c in KEY)])
def test_an_error_that_quotes_the_key_is_withheld(caller, upstream, quote, caplog):
    upstream.will(Answer(f'{{"error": {{"message": "For {quote}"}}}}'.encode(), 429))

    status, _, message = error_of("openai", call(caller))

    assert status == 429
    assert "withheld" in message
    assert quote not in message + caplog.text


@pytest.mark.parametrize("guess", [KEY[2:10], KEY[2:9] + "!"])
def test_an_echo_does_not_tell_a_right_guess_from_a_wrong_one(caller, upstream, guess):
    body = json.dumps({"error": {"message": f"No model {guess.upper()}"}}).encode()
    upstream.will(Answer(body, 404))
    escaped = "".join(f"\\u{ord(letter):04X}" for letter in guess)

    assert call(caller, body=f'{{"model": "{escaped}"}}'.encode()).content == body


@pytest.mark.parametrize(
    "chunks",
    [
        [b'data: {"text": "' + KEY[:9].encode(), KEY[9:].encode() + b'"}\n\n'],
        [b'data: {"error": {"message": "' + KEY[:6].encode(), KEY[6:15].encode() + b'"}}\n\n'],
        [b'event: error\ndata: {"type":"error","error":{"message":"*' + KEY[-4:].encode() + b'"}}'],
    ],
)
def test_a_stream_is_cut_before_it_quotes_the_key(caller, upstream, chunks):
    upstream.will(Answer([b"data: 1\n\n", *chunks], headers=EVENTS))
    received = bytearray()

    with pytest.raises(httpx2.RemoteProtocolError):
        list(map(received.extend, call(caller, stream=True).iter_raw()))

    assert received == b"data: 1\n\n"


@pytest.mark.parametrize(
    ("words", "account"),
    [
        ("in organization %s on tokens per min", "org-Zx81kQ0pLmN3vB7cYt5WaE2d"),
        ("in organization `%s` service tier", "org_01hx3v8k2mfq7r9t5w4y6z0abc"),
        ("Project `%s` has no access to org-charts-v2", "proj_a81kQ0pLmN3vB7cYt5WaE2dd"),
        ("your organization (%s) of 20,000 tokens", "0b6f1c52-7d1e-4a39-9c55-2f8e6d4a7b10"),
        ("for consumer 'project_number:%s'", "481516234200"),
        ("projects/%s/locations", "481516234200"),
        ("Your team %s has no credits", "7c1f6b52-0d1e-4a39-9c55-2f8e6d4a7b10"),
        ('Account ID: "%s" is suspended', "ak7f3k29"),
        ("for Project '%s'", "my-shop-4711"),
        ("/subscriptions/%s/quota", "0B6F1C52-7D1E-4A39-9C55-2F8E6D4A7B10"),
    ],
)
def test_an_error_does_not_name_the_operators_account(caller, upstream, words, account):
    error = json.dumps({"error": {"message": words}})
    said = f"data: {json.dumps({'text': words % account})}\n\n".encode()
    failure = f"data: {error}\n\n"
    upstream.will(
        Answer((error % account).encode(), 429),
        Answer([said, (failure % account).encode()], headers=EVENTS),
    )

    assert call(caller).text == error % "withheld"
    assert call(caller).content == said + (failure % "withheld").encode()


def test_an_account_that_the_upstreams_headers_name_is_withheld(caller, upstream):
    error = '{"error": {"message": "%s is over its limit", "user_id": "%s"}}'
    headers = JSON | {"OpenAI-Organization": "acme-inc"}
    upstream.will(Answer((error % ("acme-inc", "u81k2200")).encode(), 429, headers))

    assert call(caller).text == error % ("withheld", "withheld")


def test_what_names_no_account_is_left_in_an_error(caller, upstream):
    words = {"message": "Your account balance is 0.", "param": "project", "code": "e100200"}
    error = json.dumps({"error": words | {"team": 1234567}, "request_id": "req_011CSHoEeqs5C"})
    upstream.will(Answer(error.encode(), 429))

    assert call(caller).text == error


def test_a_model_may_say_what_looks_like_part_of_a_key(caller, upstream):
    chunks = [b'data: {"text": "Keys start with sk-proj-"}\n\n', b'data: {"error": {"a": 1}}\n\n']
    upstream.will(Answer(chunks, headers=EVENTS))

    assert call(caller).content == b"".join(chunks)


@pytest.mark.parametrize(
    ("provider", "kinds"),
    [
        ("openai", "invalid_request_error authentication_error permission_error"),
        ("anthropic", "invalid_request_error authentication_error permission_error"),
        ("gemini", "INVALID_ARGUMENT UNAUTHENTICATED PERMISSION_DENIED"),
    ],
)
def test_the_frameworks_errors_have_the_providers_shape(provider, kinds, gateway, caller, upstream):
    responses = [
        call(caller, provider, b'{"a": '),
        caller.client.post(PATHS[provider], json={}),
        call(gateway.user(), provider),
        call(caller, provider, path=PATHS[provider] + "/other"),
        call(caller, provider, method="PUT"),
        call(
            caller,
            provider,
            gzip.compress(b" " * 2**26 + b"{}", 1),
            "",
            {"Content-Encoding": "gzip"},
        ),
        call(caller, provider, headers={"Content-Type": "text/plain"}),
    ]

    statuses, found, _ = zip(*(error_of(provider, r) for r in responses), strict=True)

    assert statuses == (400, 401, 403, 404, 405, 413, 415)
    assert list(found[:3]) == kinds.split()
    assert upstream.requests == []


def test_a_request_with_large_images_passes(caller, upstream):
    body = b'{"image": "%b"}' % (b"A" * 40_000_000)

    assert call(caller, body=body).status_code == 200
    assert upstream.requests[0].body == body


def test_a_call_is_a_turn_unless_the_upstream_fails(strict, upstream):
    user = strict.user("gateway")
    upstream.will(Answer(b'{"error": {}}', 500), break_off)

    responses = [call(user) for _ in range(4)]

    assert [response.status_code for response in responses] == [500, 503, 200, 429]
    assert [r.headers["X-RateLimit-Remaining"] for r in responses[2:]] == ["0", "0"]
    assert "Do not retry" in responses[3].json()["error"]["hint"]
    assert user.session().post("/input", text="Hi").status_code == 429


@each_provider
def test_a_browser_may_call(provider, caller, upstream):
    asked = "authorization,x-api-key,x-goog-api-key,anthropic-version,x-stainless-lang"
    origin = {"Origin": "https://game.example"}
    preflight = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": asked}

    allowed = caller.client.options(PATHS[provider], headers=origin | preflight).headers
    answered = call(caller, provider, headers=origin).headers

    assert allowed["Access-Control-Allow-Headers"] == asked
    assert allowed["Access-Control-Allow-Origin"] == answered["Access-Control-Allow-Origin"] == "*"
    assert "X-Should-Retry" in answered["Access-Control-Expose-Headers"]


def test_an_upstream_that_is_unset_silent_or_down_gives_a_503(settings, upstream):
    own = {
        "gateway_anthropic_url": upstream.origin,
        "gateway_gemini_url": f"http://127.0.0.1:{free_port()}",
        "gateway_timeout": 0.2,
    }
    upstream.will(Stall())
    with deployed(database_url=settings["database_url"], **own) as server:
        user = server.user("gateway")
        unset, silent, down = (error_of(provider, call(user, provider)) for provider in PATHS)

    assert {unset[0], silent[0], down[0]} == {503}
    assert "COMPANION_GATEWAY_OPENAI_URL or COMPANION_MODEL_URL" in unset[2]
    assert "took too long" in silent[2]
    assert "could not be reached" in down[2]


def test_the_model_key_goes_only_to_the_model_url(settings, upstream):
    model = {"model_url": f"{upstream.origin}/own?api-version=1", "model_key": "for-the-model"}
    for own in ({}, {"gateway_openai_url": f"{upstream.origin}/other"}):
        with deployed(**settings | model, **own) as server:
            call(server.user("gateway"), query="?a=1")

    assert [(r.target, r.headers.get("authorization")) for r in upstream.requests] == [
        ("/own/chat/completions?api-version=1&a=1", "Bearer for-the-model"),
        ("/other/chat/completions?a=1", None),
    ]
    assert Config(gateway_anthropic_key="no URL").gateways == {}
