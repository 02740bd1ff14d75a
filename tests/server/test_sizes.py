import gzip
import json
import shutil
import subprocess

import pytest

from tests.support.raw_http import head, upload
from tests.support.servers import eventually

H2C = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk")
CHUNKED = ("POST /blob", "Content-Type: application/octet-stream", "Transfer-Encoding: chunked")
MB = 1_000_000


def test_a_head_over_a_limit_is_refused_with_the_reason(serve):
    client = serve()
    cases = [
        (head("GET /ping", *["A: b"] * 200_000), 431, "256 headers"),
        (head("GET /ping", *["A: b"] * 256), 431, "256 headers"),
        (head("GET /ping", *["A: b"] * 300)[:-2], 431, "256 headers"),
        (head("GET /ping", "A: " + "b" * 20 * MB), 431, "131,072 bytes"),
        (b"GET /" + b"a" * MB, 431, "131,072 bytes"),
        (b"\r\n" * MB, 431, "131,072 bytes"),
        (head("GET /ping?" + "a" * 70_000), 414, "65,535 bytes"),
        (head(*CHUNKED) + b"1\r\na\r\n0\r\nA: " + b"b" * MB, 431, "131,072 bytes"),
        (head(*CHUNKED) + b"1;" + b"a" * MB, 431, "131,072 bytes"),
        (head(*CHUNKED) + b"zz\r\n", 400, "not a valid"),
        (head("CONNECT localhost:1"), 400, "not a proxy"),
        (b"\x16\x03\x01", 400, "not a valid"),
    ]
    for sent, status, reason in cases:
        got, body = client.peer(sent).answer()
        assert (got, reason in json.loads(body)["detail"]) == (status, True), sent[:40]


def test_the_limits_are_exact_and_count_each_request_alone(serve):
    client = serve(max_header_bytes=1000, max_headers=3)
    largest = head(
        "GET /ping", "A: b", "C: " + "d" * (1000 - len(head("GET /ping", "A: b", "C: ")))
    )
    peer = client.peer()

    for sent, answer in [(largest, 204), (upload(MB) + bytes(MB), 200), (largest, 204)]:
        peer.sendall(sent)
        assert peer.answer()[0] == answer
    assert client.peer(largest.replace(b"A:", b"AA:")).answer()[0] == 431


def test_pipelined_requests_are_answered_in_order_up_to_a_limit(serve):
    client = serve()

    few = client.peer(upload(1) + b"a" + head() + head("GET /ping", "A: " + "b" * MB)).rest()
    many = client.peer(head() * 5000).rest()

    assert few.index(b" 200 ") < few.index(b" 204 ")
    assert (many.count(b" 204 "), many.count(b"connection: close")) == (65, 1)


def test_a_body_is_read_after_an_upgrade_that_is_declined(serve):
    peer = serve().peer()
    cases = [
        ([upload(3, *H2C) + b"abc"], b"3"),
        ([upload(3, *H2C), b"abc"], b"3"),
        ([upload(MB, *H2C) + bytes(MB)], b"1000000"),
        ([head(*CHUNKED, *H2C) + b"2\r\nab\r\n", b"1\r\nc\r\n0\r\n\r\n"], b"3"),
        ([upload(3, "Connection: upgrade", "Upgrade: TLS/1.2") + b"abc"], b"3"),
    ]
    for pieces, size in cases:
        for piece in pieces:
            assert not peer.has_news(0.01)
            peer.sendall(piece)
        assert peer.answer() == (200, size)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_may_ask_for_http2(serve):
    url = f"{serve().base_url}/blob"
    options = ["-s", "--http2", "--noproxy", "*", "-H", "Content-Type: application/octet-stream"]
    command = ["curl", *options, "--data-binary", "@-", url]

    assert subprocess.check_output(command, input=bytes(2 * MB), timeout=30) == b"2000000"


def test_a_trailer_is_not_a_header(serve):
    sent = head(*CHUNKED) + b"1\r\na\r\n0\r\nLate: !\r\n\r\n"

    assert serve().peer(sent).answer() == (200, b"1")


def test_stalled_uploads_give_way_to_a_new_one(serve):
    client = serve(max_body_bytes_in_flight=3 * MB)
    announced = [client.peer(upload(16 * MB) + b"a") for _ in range(5)]
    stalled = [client.peer(upload(MB) + bytes(MB - 1)) for _ in range(6)]
    eventually(lambda: sum(peer.has_news() for peer in stalled) >= 3)

    packed, coding = gzip.compress(bytes(MB)), {"Content-Encoding": "gzip"}
    assert client.post("/blob", content=packed, headers=coding).text == "1000000"
    for _ in range(5):  # More than the budget in all, so each must be released.
        assert client.post("/blob", content=bytes(MB)).text == "1000000"
    for peer in stalled:
        peer.sendall(b"a")
    assert sorted({peer.answer()[0] for peer in stalled}) == [200, 503]
    assert not any(peer.has_news() for peer in announced)


def test_the_budget_is_whole_again_however_a_body_ends(serve):
    client = serve(max_body_bytes_in_flight=MB, max_body_bytes=2 * MB)
    client.peer(upload(MB) + bytes(MB // 2)).close()

    assert client.post("/blob", content=iter([bytes(3 * MB)])).status_code == 413
    assert client.post("/blob", content=bytes(MB), headers={"Content-Type": "a/b"}).is_client_error
    # One that is larger than the budget is taken only while nothing else is held.
    assert client.post("/blob", content=bytes(2 * MB)).text == "2000000"


def test_the_longest_silent_connection_gives_way_but_a_busy_one_does_not(serve):
    client = serve(max_connections=3)
    streams = [client.peer(head("GET /events"))]
    assert streams[0].has_news(30)
    silent = [client.peer() for _ in range(3)]

    assert silent[0].answer()[0] == 503
    for _ in range(2):
        streams.append(client.peer(head("GET /events")))
        assert b" 200 " in streams[-1].recv(1000)
    assert client.peer().answer()[0] == 503


def test_few_heads_may_be_unfinished_at_once(serve):
    client = serve(max_connections=100)
    halves = [client.peer(head()[:-2]) for _ in range(15)]

    eventually(lambda: sum(peer.has_news() for peer in halves) == 5)
    assert client.get("/ping").status_code == 204


def test_few_connections_may_wait_with_a_large_head(serve):
    client = serve(max_connections=100)
    usual = client.peer(upload(1))
    large = [client.peer(upload(1, "A: " + "b" * 10_000)) for _ in range(15)]

    eventually(lambda: sum(peer.has_news() for peer in large) == 5)
    usual.sendall(b"a")
    assert usual.answer() == (200, b"1")


def test_few_large_heads_may_be_pipelined(serve):
    large = head("GET /ping", "A: " + "b" * 900)

    answers = serve(max_header_bytes=1000).peer(large * 30).rest()

    assert 2 <= answers.count(b" 204 ") <= 5
