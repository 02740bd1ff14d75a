from base64 import b64encode

import pytest

from apivow.runtime import BasicCredentials, Principal

SPEC = """
    security: [{bearer: [read]}]
    paths:
      /inherited:
        post:
          requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      /open: {get: {security: []}}
      /optional: {get: {security: [{}, {bearer: []}]}}
      /welcoming:
        get: {security: [{}, {bearer: [read]}, {basic: []}, {cookie: []}, {header: [], query: []}]}
      /either: {get: {security: [{basic: []}, {header: [write], query: []}, {oauth: [write]}]}}
      /cookie: {get: {security: [{cookie: [read]}]}}
      /undefined: {get: {security: [{ghost: []}]}}
      /certificate: {get: {security: [{tls: []}]}}
    components:
      securitySchemes:
        bearer: {type: http, scheme: Bearer}
        basic: {type: http, scheme: basic}
        header: {type: apiKey, in: header, name: X-Key}
        query: {type: apiKey, in: query, name: key}
        cookie: {type: apiKey, in: cookie, name: sid}
        oauth: {type: oauth2, flows: {}}
        tls: {type: mutualTLS}
"""


async def by_token(token, _request):
    """A token is `ok`, then its scopes."""
    word, *scopes = token.split(".")
    return Principal(subject=token, scopes=set(scopes)) if word == "ok" else None


async def by_password(credentials, _request):
    return Principal(subject="basic") if credentials == BasicCredentials("é", "a:b") else None


AUTHENTICATORS = dict.fromkeys(["bearer", "header", "query", "cookie", "oauth"], by_token)
AUTHENTICATORS["basic"] = by_password


def bearer(token):
    return {"Authorization": f"bearer {token}"}


def basic(text):
    return {"Authorization": f"Basic {b64encode(text.encode()).decode()}"}


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(SPEC).generate()


@pytest.mark.parametrize(
    ("url", "headers", "status"),
    [
        ("/open", {}, 200),
        ("/optional", {}, 200),
        ("/optional", bearer("ok"), 200),
        ("/optional", bearer("bad"), 401),
        ("/optional", basic("for:another"), 200),
        ("/welcoming", {}, 200),
        ("/welcoming", bearer("ok"), 200),
        ("/welcoming", basic("é:a:b"), 200),
        ("/welcoming", basic("no colon"), 401),
        ("/welcoming", {"Cookie": "sid=bad"}, 401),
        ("/welcoming", {"Cookie": "other=bad"}, 200),
        ("/welcoming?key=bad", {}, 401),
        ("/welcoming?key=bad", bearer("ok"), 401),
        ("/welcoming?key=ok", {}, 200),
        ("/either", {}, 401),
        ("/either", basic("é:a:b"), 200),
        ("/either", basic("é:wrong"), 401),
        ("/either", basic("no colon"), 401),
        ("/either", {"Authorization": "Basic !"}, 401),
        ("/either?key=ok", {"X-Key": "ok.write"}, 200),
        ("/either", {"X-Key": "ok.write"}, 401),
        ("/either?key=%FF", {"X-Key": "ok.write"}, 401),
        ("/either?key=ok.write", {"X-Key": "ok"}, 403),
        ("/either", bearer("ok.write"), 200),
        ("/either", bearer("ok.read"), 403),
        ("/either?access_token=ok.write", {}, 401),
        ("/cookie", {"Cookie": "sid=ok.read"}, 200),
        ("/cookie", {"Cookie": "sid=ok"}, 403),
        ("/undefined", bearer("ok.read"), 401),
        ("/certificate", bearer("ok.read"), 401),
    ],
)
def test_one_alternative_must_be_met_in_full(generated, url, headers, status):
    client = generated.client(lambda *_: None, AUTHENTICATORS)

    assert client.get(url, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("headers", "body", "status", "challenge"),
    [
        ({}, [], 401, 'Bearer realm="api"'),
        (bearer("bad"), [], 401, 'Bearer realm="api", error="invalid_token"'),
        (bearer("ok"), [], 403, 'Bearer error="insufficient_scope", scope="read"'),
        (bearer("ok.read"), [], 400, None),
        (bearer("ok.read"), {}, 501, None),
    ],
)
def test_authentication_scopes_and_validation_come_before_501(
    generated, headers, body, status, challenge
):
    response = generated.client(None, AUTHENTICATORS).post("/inherited", json=body, headers=headers)

    assert (response.status_code, response.headers.get("WWW-Authenticate")) == (status, challenge)


def test_with_no_authenticator_nobody_is_admitted(generated):
    client = generated.client(lambda *_: None)

    assert client.post("/inherited", json={}, headers=bearer("ok.read")).status_code == 401


@pytest.mark.parametrize(
    ("answer", "status"), [(True, 500), (Principal(subject="a", scopes="readonly"), 403)]
)
def test_a_careless_authenticator_admits_nobody(generated, answer, status):
    async def careless(*_):
        return answer

    client = generated.client(lambda *_: None, {"bearer": careless})

    assert client.post("/inherited", json={}, headers=bearer("x")).status_code == status


def test_a_handler_sees_the_caller_and_may_ask_for_more(generated):
    def handler(_, context):
        context.require("extra")
        assert context.principal.subject == "ok.extra"

    client = generated.client(handler, AUTHENTICATORS)

    calls = ({}, bearer("ok"), bearer("ok.extra"))
    assert [client.get("/optional", headers=headers).status_code for headers in calls] == [
        401,
        403,
        200,
    ]
