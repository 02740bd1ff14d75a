import asyncio
import time
from dataclasses import dataclass

import jwt
import pytest

from apivow.issuer import Issuer, local_issuer
from apivow.runtime import Principal, oidc
from apivow.runtime.oidc import OidcAuthenticator
from tests.support.servers import free_port

pytestmark = pytest.mark.slow

AUDIENCE = "test-api"
DISCOVERY = "/.well-known/openid-configuration"
DOCUMENT = """
paths: {/me: {get: {security: [bearer: []], responses: {204: {description: Done.}}}}}
components: {securitySchemes: {bearer: {type: http, scheme: bearer}}}
"""


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(DOCUMENT).generate()


@pytest.fixture
def issuer():
    with local_issuer(AUDIENCE) as issuer:
        yield issuer


@pytest.fixture
def wait(monkeypatch):
    waits = []
    monkeypatch.setattr(oidc, "monotonic", lambda: time.monotonic() + sum(waits))
    return waits.append


@pytest.fixture
def service(generated, issuer):
    def with_options(url=issuer.url, **options):
        seen = []
        schemes = {"bearer": OidcAuthenticator(url, audience=AUDIENCE, **options)}
        client = generated.client(lambda _, context: seen.append(context.principal), schemes)

        def call(token):
            """The caller, or else the status."""
            response = client.get("/me", headers={"Authorization": f"Bearer {token}"})
            return seen.pop() if seen else response.status_code

        return call

    return with_options


USER = Principal(subject="user-1")


def test_scopes_and_client_come_from_the_usual_claims(service, issuer):
    call = service()
    expected = Principal(subject="user-1", scopes={"a", "b"}, client="app")

    assert call(issuer.token(scope="a b", client_id="app")) == expected
    assert call(issuer.token(scp=["a", "b"], azp="app", aud=["other", AUDIENCE])) == expected
    assert call(issuer.token(scp={"a": 1}, azp=7)) == USER
    assert issuer.fetched == [DISCOVERY, "/keys"]


def test_a_bad_token_is_refused(service, issuer):
    call, now, good = service(), time.time(), issuer.token()
    claims = jwt.decode(good, options={"verify_signature": False})
    tokens = [
        *(issuer.token(**{name: None}) for name in ("iss", "aud", "sub", "exp")),
        *(issuer.token(**{name: ""}) for name in ("iss", "aud", "sub", "exp")),
        issuer.token(iss=issuer.url[:-1]),
        issuer.token(aud="other"),
        issuer.token(sub=7),
        issuer.token(exp=now - 60),
        issuer.token(exp=[]),
        issuer.token(exp=float("inf")),
        issuer.token(nbf=now + 60),
        Issuer(issuer.url, AUDIENCE).token(),
        good.rpartition(".")[0] + "." + issuer.token(sub="other").rpartition(".")[2],
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, "s" * 32, "HS256", {"kid": issuer.keys[0]["kid"]}),
        jwt.utils.base64url_encode(b"[" * 5000).decode() + ".e30.e30",
        *("a", "a.b.c", "é.é.é", "W10.W10.W10"),
    ]

    assert [call(token) for token in tokens] == [401] * len(tokens)
    assert call(issuer.token(exp=now - 5)) == USER


@pytest.mark.parametrize("method", ["jkt", "x5t#S256"])
def test_a_token_that_is_bound_to_a_key_is_no_bearer_token(service, issuer, method):
    token = issuer.token(cnf={method: "thumbprint"})

    assert (service()(token), service(accept_bound_tokens=True)(token)) == (401, USER)


def test_a_token_of_another_kind_is_no_access_token(service, issuer):
    call = service()
    marks = [{"at_hash": "a"}, {"c_hash": "a"}, {"nonce": "a"}, {"token_use": "id"}, {"typ": "ID"}]
    logout = {"events": {"http://schemas.openid.net/event/backchannel-logout": {}}}
    tokens, lenient = (
        [issuer.token(**mark) for mark in (*marks, logout)],
        service(accept_id_tokens=True),
    )

    assert [*map(call, tokens)] == [401] * 6
    assert [*map(lenient, tokens)] == [USER] * 5 + [401]
    assert [lenient(issuer.token(typ=kind)) for kind in ("Refresh", "Offline")] == [401] * 2
    assert call(issuer.token(token_use="access", typ="Bearer")) == USER
    assert call(issuer.token(nonce="a", scope="b")).scopes == {"b"}


@pytest.mark.parametrize(
    ("kind", "outcome"), [("JWT", USER), ("application/AT+jwt", USER), ("logout+jwt", 401)]
)
def test_a_tokens_header_may_say_its_kind(service, issuer, monkeypatch, kind, outcome):
    monkeypatch.setattr(jwt.PyJWS, "header_typ", kind)

    assert service()(issuer.token()) == outcome


def test_only_the_given_algorithms_pass(service, issuer):
    issuer.rotate("PS256")

    assert (service()(issuer.token()), service(algorithms=["PS256"])(issuer.token())) == (401, USER)


def test_keys_rotate_with_few_fetches(service, issuer, wait):
    call, old = service(), issuer.token()
    assert call(old) == USER
    issuer.rotate("RS256")

    assert [call(issuer.token()) for _ in range(3)] == [401] * 3
    wait(11)
    assert call(issuer.token()) == USER
    del issuer.keys[0]
    assert call(old) == USER
    wait(601)
    assert call(old) == 401
    assert issuer.fetched.count("/keys") == 3


def test_callers_share_one_fetch(issuer):
    authenticate = OidcAuthenticator(issuer.url, audience=AUDIENCE, jwks_uri=f"{issuer.url}/keys")

    async def together():
        first, *rest = (asyncio.create_task(authenticate(issuer.token(), None)) for _ in range(9))
        await asyncio.sleep(0)
        first.cancel()
        return await asyncio.gather(*rest)

    assert (asyncio.run(together()), issuer.fetched) == ([USER] * 8, ["/keys"])


def test_an_outage_is_not_a_401(service, issuer, wait):
    call, known = service(), issuer.token()
    assert call(known) == USER
    issuer.is_down = True
    issuer.rotate()

    wait(601)
    assert (call(known), call(issuer.token()), len(issuer.fetched)) == (USER, 503, 3)
    wait(3600)
    assert call(known) == 503
    issuer.is_down = False
    wait(11)
    assert call(issuer.token()) == USER
    assert service(f"http://127.0.0.1:{free_port()}")(known) == 503


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda issuer: issuer.discovery.update(issuer="other"), "calls itself other"),
        (lambda issuer: issuer.discovery.update(jwks_uri="file:///keys"), "must be an https URL"),
        (lambda issuer: issuer.discovery.pop("jwks_uri"), "jwks_uri"),
        (lambda issuer: issuer.keys[0].update(use="enc"), "no signing key"),
        (lambda issuer: issuer.keys[0].pop("x"), "no signing key"),
        (lambda issuer: issuer.keys[0].update(pad="x" * 2**20), "larger than"),
    ],
)
def test_a_faulty_issuer_is_named_in_the_log(service, issuer, caplog, change, cause):
    change(issuer)

    assert service()(issuer.token()) == 503
    assert cause in caplog.text


def test_a_service_makes_its_own_principal(service, issuer):
    @dataclass(frozen=True, kw_only=True)
    class Member(Principal):
        tenant: str

    async def member(caller, claims):
        return Member(**vars(caller), tenant=claims["tenant"]) if "tenant" in claims else None

    call = service(principal=member)

    assert call(issuer.token(tenant="t")) == Member(subject="user-1", tenant="t")
    assert call(issuer.token()) == 401


@pytest.mark.parametrize(
    "options",
    [{"issuer": "http://issuer.invalid"}, {"audience": ""}, {"algorithms": ["HS256"]}],
)
def test_unsafe_options_are_refused(options):
    with pytest.raises(ValueError, match="must"):
        OidcAuthenticator(**{"issuer": "http://127.0.0.1:1", "audience": "a"} | options)
