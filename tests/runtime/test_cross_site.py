import pytest

from apivow.runtime import Principal, Settings

SPEC = """
    security: [{cookie: []}, {basic: []}, {bearer: []}, {}]
    paths:
      /things:
        get: {responses: {204: {description: Read}}}
        post: {operationId: add, x-mcp: true, responses: {204: {description: Added}}}
        delete: {responses: {204: {description: Removed}}}
      /raw: {post: {security: [{raw: []}], responses: {204: {description: Added}}}}
    components:
      securitySchemes:
        cookie: {type: apiKey, in: cookie, name: sid}
        raw: {type: apiKey, in: header, name: Cookie}
        basic: {type: http, scheme: basic}
        bearer: {type: http, scheme: bearer}
"""
COOKIE, BASIC = {"Cookie": "sid=1"}, {"Authorization": "Basic YTpi"}
OTHER, OWN = "https://other.example", "http://api.example"
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "add"}}


@pytest.fixture(scope="module")
def call(module_project):
    generated = module_project.spec(SPEC).generate()

    async def anyone(*_):
        return Principal(subject="a")

    def call(method, path, headers, json=None, host="api.example", **settings):
        """The status, and whether the handler ran."""
        ran, schemes = [], dict.fromkeys(["cookie", "raw", "basic", "bearer"], anyone)
        client = generated.client(lambda *_: ran.append(1), schemes, settings=Settings(**settings))
        response = client.request(method, path, headers=headers, json=json, host=host)
        return response.status_code, bool(ran)

    return call


@pytest.mark.parametrize("credential", [COOKIE, BASIC])
@pytest.mark.parametrize(
    ("site", "origin", "settings", "is_served"),
    [
        (None, None, {}, True),
        (None, OWN, {}, True),
        (None, "https://api.example", {}, True),
        (None, OTHER, {}, False),
        (None, OWN + ":81", {}, False),
        (None, "null", {}, False),
        ("same-origin", "https://before-the-proxy.example", {}, True),
        ("none", None, {}, True),
        ("cross-site", None, {}, False),
        ("cross-site", OWN, {}, False),
        ("same-site", "https://blog.api.example", {}, False),
        (None, OTHER, {"public_origin": OTHER}, True),
        ("cross-site", OTHER, {"cors_origins": [OTHER]}, False),
        ("cross-site", OTHER, {"cors_origins": ["*"], "cors_credentials": True}, False),
        ("cross-site", OTHER, {"cors_origins": [OTHER], "cors_credentials": True}, True),
    ],
)
def test_another_site_cannot_use_an_ambient_credential(
    call, credential, site, origin, settings, is_served
):
    sent = {name: value for name, value in [("Sec-Fetch-Site", site), ("Origin", origin)] if value}

    outcome = call("POST", "/things", credential | sent, **settings)

    assert outcome == ((204, True) if is_served else (403, False))


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/things", COOKIE, 204),
        ("DELETE", "/things", COOKIE, 403),
        ("POST", "/things", {}, 204),
        ("POST", "/things", {"Authorization": "Bearer a", "Cookie": "theme=dark"}, 204),
        ("POST", "/things", {"Cookie": "s%69d=1"}, 403),
        ("POST", "/raw", COOKIE, 403),
    ],
)
def test_only_unsafe_methods_with_such_a_credential_are_refused(
    call, method, path, headers, status
):
    assert call(method, path, headers | {"Origin": OTHER})[0] == status


@pytest.mark.parametrize(
    ("headers", "credentials", "outcome"),
    [
        (COOKIE, False, (403, False)),
        (BASIC, False, (403, False)),
        (COOKIE, True, (200, True)),
        ({"Authorization": "Bearer a"}, False, (200, True)),
    ],
)
def test_mcp_has_the_same_rule(call, headers, credentials, outcome):
    settings = {"cors_origins": [OTHER], "cors_credentials": credentials}

    assert call("POST", "/mcp", headers | {"Origin": OTHER}, CALL, **settings) == outcome


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("api.example:443", "https://api.example", 204),
        ("api.example:80", "http://api.example", 204),
        ("api.example:443", "http://api.example", 403),
        ("api.example:8443", "https://api.example", 403),
    ],
)
def test_a_proxy_may_add_the_usual_port_to_the_host(call, host, origin, status):
    assert call("POST", "/things", COOKIE | {"Origin": origin}, host=host)[0] == status
