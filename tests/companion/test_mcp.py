import asyncio

import pytest
from mcp import Client
from mcp.client.oauth import BearerAuth

from handlers.config import BadSetting, Config
from tests.companion.support.deployment import deployed
from tests.support.mcp import MODERN, message, post

PATHS = ["/mcp", "/mcp/v1", "/api/v1/companion/mcp", "/api/companion/mcp"]


@pytest.mark.parametrize(
    ("mode", "path"), [*zip(["legacy", "auto", MODERN, "auto"], PATHS, strict=True)]
)
def test_the_official_client_chats_remembers_and_tells_of_the_world(server, user, mode, path):
    async def use():
        url = str(server.client.base_url.join(path))
        async with Client(url, mode=mode, auth=BearerAuth(user.token)) as mcp:

            async def call(name, **arguments):
                result = await mcp.call_tool(name, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            assert len((await mcp.list_tools()).tools) == 6
            session = (await call("open_session"))["session"]
            events = [{"type": "game.level", "data": {"level": 3}}]
            assert (await call("update_world_state", sessionId=session, events=events))["accepted"]
            assert (await call("chat", sessionId=session, text="Hello"))["kind"] == "message"
            await call("remember", text="Likes tea")
            await call("remember", text="Likes rain")
            (fact,) = (await call("recall", q="tea"))["facts"]
            await call("forget", factId=fact["id"])

    asyncio.run(use())
    assert user.facts() == ["Likes rain"]


def test_a_key_lists_only_its_own_tools(server, user):
    answer = post(server.client, message("tools/list"), token=user.app(scopes=["chat"]).token)
    assert [each["name"] for each in answer.json()["result"]["tools"]] == ["open_session", "chat"]
    assert answer.headers["X-Pouchy-Api-Version"]


@pytest.mark.parametrize("path", PATHS)
def test_each_url_points_to_its_own_metadata(server, path):
    metadata = server.client.base_url.join(f"/.well-known/oauth-protected-resource{path}")
    answer = post(server.client, message("ping"), token=None, path=path)
    assert f'resource_metadata="{metadata}"' in answer.headers["WWW-Authenticate"]
    assert server.client.get(path).status_code == 405


def test_a_spent_budget_is_told_for_each_entry_of_a_batch(settings, model):
    with deployed(**settings, turns_per_day=1) as server:
        user = server.user()
        arguments = {"sessionId": user.session().id, "text": "Hello"}
        calls = [message("tools/call", id, name="chat", arguments=arguments) for id in (1, 2)]
        batch = post(server.client, calls, token=user.token)
        alone = post(server.client, calls[0], token=user.token)
    first, second = batch.json()
    assert (batch.status_code, first["result"]["isError"]) == (200, False)
    assert (alone.status_code, "Retry-After" in alone.headers) == (429, True)
    for error in (second["error"], alone.json()["error"]):
        assert (error["code"], error["data"]["code"]) == (-32000, "rate_limited")
        assert {"retryAfterSec", "hint"} <= error["data"].keys()


def test_the_kill_switch_turns_the_modern_era_off(settings, monkeypatch):
    monkeypatch.setenv("POUCHY_MCP_INBOUND_MODERN", "0")
    with deployed(**settings) as server:
        sent = message("server/discover", modern=True)
        assert (
            post(server.client, sent, token=server.user().token).json()["error"]["code"] == -32601
        )
    monkeypatch.setenv("POUCHY_MCP_INBOUND_MODERN", "maybe")
    with pytest.raises(BadSetting, match=r"^POUCHY_MCP_INBOUND_MODERN: "):
        Config.from_environment()
