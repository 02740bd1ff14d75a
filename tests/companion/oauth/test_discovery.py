"""From a bare URL to a registered client, and on to a tool call."""

import asyncio
import re

import pytest
from authlib.oauth2.rfc8414 import AuthorizationServerMetadata
from mcp import Client
from mcp.client.oauth import BrowserAuth

from handlers.core import clock
from handlers.core.retention import prune
from handlers.surfaces.resources import MCP_PATHS
from tests.companion.support.accounts import CALLBACK, OAuthApp, link_code, oauth_error, origin_of
from tests.companion.support.deployment import deployed, refusal

SERVER_METADATA = "/.well-known/oauth-authorization-server"
PUBLIC = "https://companion.example"


def test_the_server_states_all_that_a_client_would_otherwise_assume(server):
    metadata = server.client.get(SERVER_METADATA).json()
    methods = ["client_secret_basic", "client_secret_post", "none"]

    AuthorizationServerMetadata(metadata).validate()
    assert all(metadata.values())
    assert metadata["issuer"] == origin_of(server)
    assert metadata["grant_types_supported"] == ["authorization_code", "refresh_token"]
    assert metadata["code_challenge_methods_supported"] == ["S256"]
    assert metadata["token_endpoint_auth_methods_supported"] == methods
    assert metadata["revocation_endpoint_auth_methods_supported"] == methods
    assert metadata["authorization_response_iss_parameter_supported"] is True


@pytest.mark.parametrize("path", MCP_PATHS)
def test_a_401_leads_to_the_metadata_of_the_url_that_was_called(server, path):
    refused = server.client.post(path, json={})
    challenge = refused.headers["WWW-Authenticate"]
    metadata = server.client.get(re.search('resource_metadata="(.+?)"', challenge)[1]).json()
    unknown = server.client.post(path, json={}, headers={"Authorization": "Bearer unknown"})

    assert metadata["resource"] == str(refused.url)
    assert metadata["authorization_servers"] == [origin_of(server)]
    assert "error=" not in challenge
    assert 'error="invalid_token"' in unknown.headers["WWW-Authenticate"]


@pytest.mark.parametrize("host", ["elsewhere.example", "localhost:1"])
def test_the_host_header_never_makes_the_issuer(server, host):
    response = server.client.get(SERVER_METADATA, headers={"Host": host})

    assert refusal(response) == (503, "unavailable")
    assert "COMPANION_PUBLIC_URL" in response.json()["error"]


def test_the_public_url_is_used_everywhere(settings):
    with deployed(**settings, public_url="https://Companion.example:443/") as server:
        http = server.client
        resource = http.get("/.well-known/oauth-protected-resource/mcp").json()
        signed_in = http.post("/account/sign-in", data={"code": link_code(server, "member")})

        assert http.get(SERVER_METADATA).json()["issuer"] == PUBLIC
        assert resource["resource"] == f"{PUBLIC}/mcp"
        assert f'resource_metadata="{PUBLIC}/' in http.post("/mcp").headers["WWW-Authenticate"]
        assert http.post("/account/sign-in/challenge").json()["rpId"] == "companion.example"
        assert {"Secure", "HttpOnly", "SameSite=Lax"} <= {
            *signed_in.headers["Set-Cookie"].split("; ")
        }


def test_registration_fills_in_defaults_and_ignores_the_unknown(server, person):
    unknown = {"logo_uri": "https://app.example/logo.png", "flavour": 7, "scope": "openid chat"}
    app = OAuthApp(server, token_endpoint_auth_method=None, grant_types=None, **unknown)

    assert app.registration == {
        "client_id": app.id,
        "client_id_issued_at": pytest.approx(clock.now() / 1000, abs=60),
        "client_secret": app.secret,
        "client_secret_expires_at": 0,
        "redirect_uris": [CALLBACK],
        "token_endpoint_auth_method": "client_secret_basic",
        "grant_types": ["authorization_code"],
        "response_types": ["code"],
        "scope": "chat",
    }
    tokens = app.tokens(person)
    assert (tokens["scope"], "refresh_token" in tokens) == ("chat", False)
    assert oauth_error(app.refresh({"refresh_token": "any"})) == (400, "unauthorized_client")


@pytest.mark.parametrize(
    "uri",
    [
        "http://app.example/",
        "http://localhost.app.example/",
        f"{CALLBACK}#",
        f"{CALLBACK}\n",
        "https://member@app.example/",
        "https://app.example\\.other.example/",
        "https://app.example:99999/",
        "https://[:]/",
        "javascript:alert(1)",
        "JavaScript://app.example/%0Aalert(1)",
        "data:/text/html,a",
        "file:///etc/passwd",
        "ftp://app.example/",
        "web+app://callback",
        "cursor://member@callback",
        "cursor://callback#a",
        "HTTP://app.example/",
        "/callback",
        7,
    ],
)
def test_a_redirect_uri_is_https_loopback_or_an_apps_own(server, uri):
    response = server.client.post("/oauth/register", json={"redirect_uris": [CALLBACK, uri]})

    assert oauth_error(response) == (400, "invalid_redirect_uri")


@pytest.mark.parametrize(
    "metadata",
    [
        {"token_endpoint_auth_method": "private_key_jwt"},
        {"grant_types": ["implicit"]},
        {"response_types": ["token"]},
        {"client_name": "a" * 201},
    ],
)
def test_other_bad_metadata_is_refused(server, metadata):
    response = server.client.post("/oauth/register", json={"redirect_uris": [CALLBACK], **metadata})

    assert oauth_error(response) == (400, "invalid_client_metadata")


def test_an_address_registers_only_so_many_clients(new_database):
    with deployed(database_url=new_database(), registrations_per_minute=1) as server:
        OAuthApp(server)
        response = server.client.post("/oauth/register", json={"redirect_uris": [CALLBACK]})

    assert oauth_error(response) == (429, "temporarily_unavailable")
    assert 0 < int(response.headers["Retry-After"]) <= 60


def test_clients_that_nobody_allowed_are_dropped(server, person, monkeypatch, travel):
    def known():
        return [person.http.get(each.url()).status_code == 200 for each in (used, *unused)]

    monkeypatch.setattr("handlers.core.oauth.clients.MOST_UNUSED", 2)
    used = OAuthApp(server)
    used.tokens(person)
    unused = [OAuthApp(server) for _ in range(3)]

    assert known() == [True, False, True, True]
    travel(7 * clock.DAY + 1)
    server.elsewhere(lambda companion: prune(companion.database))
    assert known() == [True, False, False, False]


@pytest.mark.parametrize(
    ("mode", "url"),
    [
        ("legacy", "http://127.0.0.1:{}/api/companion/mcp"),
        ("auto", "http://localhost:{}/mcp"),
        ("auto", "http://127.0.0.1:{}/mcp/v1"),
        ("2026-07-28", "http://localhost:{}/api/v1/companion/mcp"),
    ],
)
def test_the_official_client_gets_from_a_url_to_a_tool_call(server, person, mode, url):
    def consent(start):
        page = person.http.get(start).headers["Location"]
        person.http.get(person.consent(page).headers["Location"])

    async def remember():
        auth = BrowserAuth("A test", open_url=lambda start: asyncio.to_thread(consent, start))
        async with Client(url.format(server.client.base_url.port), mode=mode, auth=auth) as client:
            return await client.call_tool("remember", {"text": "Likes tea"})

    result = asyncio.run(asyncio.wait_for(remember(), 60))

    assert result.structured_content["facts"][0]["text"] == "Likes tea"
