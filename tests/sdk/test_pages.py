import json

import pytest

from tests.support.drivers import Failed
from tests.support.wires import refusal, reply, scripted

KEYS = {"head": "h", "query": "q", "cookie": "c"}


def rows(ids):
    return [{"id": id_} for id_ in ids]


def page(ids, next_page=None, **more):
    return reply({"rows": rows(ids), "meta": {"nextPage": next_page}, **more})


def queries(seen):
    return ["&".join(sorted(request.path.partition("?")[2].split("&"))) for request in seen]


@pytest.mark.parametrize(
    ("name", "arguments", "replies", "asked"),
    [
        (
            "cursor",
            {"limit": 2},
            [page("a", "x y"), page("", "z"), page("bc", "")],
            ["limit=2", "from=x%20y&limit=2", "from=z&limit=2"],
        ),
        ("ids", {}, [page("ab", more=True), page("c", more=False)], ["", "from=b"]),
        (
            "ids",
            {"limit": 5},
            [page("a"), page("bc"), page("")],
            ["limit=5", "from=a&limit=5", "from=c&limit=5"],
        ),
        ("offset", {"skip": 4}, [page("a", count=7), page("bc", count=7)], ["skip=4", "skip=5"]),
        ("offset", {}, [page("ab"), page("c"), page("")], ["", "skip=2", "skip=3"]),
        ("numbered", {}, [page("ab", count=2), page("c", count=2)], ["", "page=2"]),
        ("numbered", {"page": 7}, [page("abc"), page("")], ["page=7", "page=8"]),
        ("linked", {"limit": 1}, [page("a", "?at=%2F1"), page("bc")], ["limit=1", "at=%2F1"]),
        (
            "bare",
            {},
            [reply(rows("ab"), Link='<?p=9>; rel=last, <?p=2>; rel="next"'), reply(rows("c"))],
            ["", "p=2"],
        ),
        (
            "cursor",
            {"extra_query": {"from": "w"}},
            [page("a", "x"), page("bc")],
            ["from=w", "from=x"],
        ),
    ],
)
def test_iterating_walks_every_item(sdk, script, name, arguments, replies, asked):
    seen = script(*replies)
    assert sdk.walk(f"pages.{name}", **arguments) == rows("abc")
    assert queries(seen) == asked


def test_the_result_is_the_page_and_later_ones_wait_until_they_are_needed(sdk, script):
    seen = script(page("ab", "x"))
    assert sdk.call("pages.cursor") == {"rows": rows("ab"), "meta": {"nextPage": "x"}}
    assert sdk.walk("pages.cursor", most=2) == rows("ab")
    assert queries(seen) == ["", ""]


def test_pages_can_be_walked_whole(sdk, script):
    script(page("ab", "x"), page("c"))
    assert [own["rows"] for own in sdk.walk("pages.cursor", pages=True)] == [rows("ab"), rows("c")]


@pytest.mark.parametrize(("name", "form"), [("cursor", "{}"), ("linked", "?at={}")])
def test_a_circle_of_pages_is_an_error(sdk, script, name, form):
    seen = script(*(page(id_, form.format(at)) for id_, at in zip("abc", "xyx", strict=True)))
    with pytest.raises(Failed) as failed:
        sdk.walk(f"pages.{name}")
    assert (failed.value.code, failed.value.events) == ("invalid_response", rows("abc"))
    assert len(seen) == 3


def test_a_page_that_promises_more_and_leads_nowhere_is_an_error(sdk, script):
    script(page("a", more=True), page("", more=True))
    with pytest.raises(Failed) as failed:
        sdk.walk("pages.ids")
    assert (failed.value.code, failed.value.events) == ("invalid_response", rows("a"))


def test_a_later_page_is_retried_and_may_fail(sdk, script):
    script(page("a", "x"), refusal(429, "slow_down"), page("b", "y"), refusal(404, "gone"))
    with pytest.raises(Failed) as failed:
        sdk.walk("pages.cursor")
    assert (failed.value.status, failed.value.events) == (404, rows("ab"))


def test_each_page_of_a_post_has_its_own_idempotency_key(sdk, script):
    seen = script(page("a", "x"), page("b", "y"), page("c"))
    sdk.walk("pages.search", text="t", extra_headers={"Idempotency-Key": "mine"})
    keys = [request.headers["Idempotency-Key"] for request in seen]
    assert (keys[0], len(set(keys))) == ("mine", 3)
    assert json.loads(seen[2].body) == {"text": "t", "from": "y"}


def test_a_link_keeps_the_credentials_at_home(sdk, script):
    seen = script(page("a", "/more?at=1"), page("b"), credentials=KEYS)
    sdk.walk("pages.linked", extra_headers={"X-Mine": "1"})
    assert seen[1].path == "/more?at=1&key=q"
    assert [seen[1].headers[name] for name in ("X-Key", "Cookie", "X-Mine")] == ["h", "key=c", "1"]


@pytest.mark.parametrize("held", [{"token": "t"}, {"credentials": KEYS}])
def test_a_link_to_another_origin_gets_nothing_of_the_callers(sdk, script, held):
    with scripted(page("b", "/on"), page("c")) as other:
        script(page("a", f"{other.url}/more?at=1"), headers={"X-Own": "1"}, **held)
        assert sdk.walk("pages.linked", extra_headers={"X-Mine": "1"}) == rows("abc")
    assert [request.path for request in other.seen] == ["/more?at=1", "/on"]
    names = {name.lower() for request in other.seen for name in request.headers}
    assert names.isdisjoint({"authorization", "cookie", "x-key", "x-own", "x-mine"})


def test_a_link_must_be_http(sdk, script):
    script(page("a", "data:application/json,{}"))
    with pytest.raises(Failed, match="HTTP"):
        sdk.walk("pages.linked")
