"""Results and errors, from servers that are newer than the SDK or are not the API at all."""

import pytest

from tests.support.drivers import Misuse, failure
from tests.support.wires import Reply, refusal, reply, scripted


@pytest.mark.parametrize(
    "newer",
    [
        {"added": {"deep": [1]}, "nick_name": 5, "constructor": 1},
        {"mood": "sleepy", "plan": "paid"},
        {"pets": [{"kind": "fish", "fins": 2}, {"kind": "cat", "lives": 9, "added": 1}]},
        {"pets": [{"kind": "dog", "friend": {"kind": "constructor", "lives": "many"}}, "a name"]},
        {"either": {"how": "else"}},
        {"either": [1]},
        {"nickName": None, "count": 2**63 - 1},
    ],
)
def test_what_is_newer_than_the_sdk_is_kept(sdk, script, newer):
    script(reply({"name": "A", **newer}))
    assert sdk.call("pets.get") == {"name": "A", **newer}


@pytest.mark.parametrize(
    "malformed",
    [
        {"pets": [{"kind": "cat"}]},
        {"pets": [{"kind": "dog", "friend": {"kind": "cat", "lives": "many"}}]},
        {"either": {"kind": "cat"}},
        {"name": None},
    ],
)
def test_what_is_known_and_malformed_is_an_error(sdk, script, malformed):
    seen = script(reply({"name": "A", **malformed}))
    error = failure(sdk, "pets.get")
    assert (error.code, error.status, len(seen)) == ("invalid_response", 200, 1)
    assert error.body == {"name": "A", **malformed}


def test_an_error_code_that_is_newer_than_the_sdk(sdk, script):
    script(reply({"error": {"message": "Later.", "code": "new", "retryAfterSec": 7}}, 418))
    error = failure(sdk, "pets.get")
    assert (error.status, error.code, error.message, error.retry_after) == (418, "new", "Later.", 7)


@pytest.mark.parametrize("status", [520, 502, 404, 200])
def test_a_proxys_page_is_an_error_with_its_status(sdk, script, status):
    script(Reply(status, (b"<h1>Oops</h1>",), {"Content-Type": "text/html"}))
    error = failure(sdk, "pets.get")
    assert (error.status, error.body) == (status, "<h1>Oops</h1>")
    assert error.code == ("invalid_response" if status == 200 else None)
    assert error.message


@pytest.mark.parametrize("body", [None, [], {"error": "text"}, {"error": {"code": 5}}])
def test_an_error_body_of_any_other_form(sdk, script, body):
    script(reply(body, 400))
    error = failure(sdk, "pets.get")
    assert (error.status, error.code, error.body) == (400, None, body)


def test_the_status_and_headers_are_at_hand(sdk, script):
    script(reply({"name": "A"}, 201, X_Left="9"), Reply(304))
    data, status, headers = sdk.call("pets.get", raw=True)
    assert (data, status, headers["x-left"]) == ({"name": "A"}, 201, "9")
    assert sdk.call("pets.get") is None


@pytest.mark.parametrize("url", ["http://localhost/api/v1", "http://localhost/x/api/v1/"])
def test_a_base_url_with_the_prefix_is_refused(sdk, url):
    with pytest.raises(Misuse, match="ends in the API's prefix, /api/v1"):
        sdk.connect(url)


@pytest.mark.parametrize(
    "url", [None, "localhost:8000", "http://localhost?a", "http://a:b@localhost"]
)
def test_a_base_url_must_be_an_origin(sdk, url):
    with pytest.raises(Misuse, match="must be an origin"):
        sdk.connect(url)


@pytest.mark.parametrize(("name", "header"), [("auth.me", "Authorization"), ("auth.keys", "X-Key")])
def test_credentials_follow_a_redirect_only_within_the_origin(sdk, script, name, header):
    with scripted(Reply(302, headers={"Location": "/last"}), reply("there")) as other:
        seen = script(
            Reply(307, headers={"Location": "/next"}),
            Reply(302, headers={"Location": other.url}),
            token="secret",
            credentials=dict.fromkeys(["head", "query", "cookie"], "secret"),
            headers={"X-Own": "secret"},
        )
        assert sdk.call(name) == "there"
    assert [each.headers[header].endswith("secret") for each in seen] == [True, True]
    assert ["secret" in f"{each.path} {each.headers}" for each in other.seen] == [False, False]


def test_a_renewed_token_stays_within_the_origin_too(sdk, script):
    with scripted(refusal(401, "bad_token")) as other:
        script(Reply(302, headers={"Location": other.url}), token="secret", renewed="secret 2")
        assert failure(sdk, "auth.me").status == 401
    assert all("secret" not in str(each.headers) for each in other.seen)


def test_a_loop_of_redirects_ends(sdk, script):
    seen = script(Reply(302, headers={"Location": "/again"}))
    assert (failure(sdk, "pets.get").status, len(seen)) == (302, 11)


def test_an_operation_that_only_redirects_gives_the_location(sdk, script):
    seen = script(Reply(303, headers={"Location": "/there"}))
    assert (sdk.call("pets.moved").endswith("/there"), len(seen)) == (True, 1)


@pytest.mark.parametrize(
    ("name", "headers"),
    [
        ("old.known", {}),
        (
            "old.learned",
            {
                "Deprecation": "@1577836800",
                "Sunset": "Tue, 03 Feb 2099 00:00:00 GMT",
                "Link": '</next>; rel="next", <https://example.com/new>; rel="deprecation"',
            },
        ),
    ],
)
def test_a_deprecated_call_warns_once(sdk, script, name, headers):
    script(reply({}, **headers))
    sdk.call(name)
    sdk.call(name)
    assert [each for each in sdk.warnings if name in each] == [
        f"{name} is deprecated. It may stop working on 2099-02-03. See https://example.com/new"
    ]
