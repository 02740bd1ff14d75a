from base64 import b64encode
from urllib.parse import parse_qs

import pytest

from tests.support.drivers import LANGUAGES, WITH_SDKS, Failed, Misuse, driving
from tests.support.wires import Reply, refusal, reply, scripted

pytestmark = pytest.mark.slow
DONE = reply({})
CLIENT = {"client_id": "my:id", "client_secret": "se/cret"}
ENVIRONMENT = {"TEST_SDK_TOKEN": "found", "TEST_SDK_BASIC": "a:b"}


def granted(token, **more):
    return reply({"access_token": token, "token_type": "Bearer", **more})


def bearers(seen):
    return [request.headers["Authorization"] for request in seen if request.path != "/token"]


def test_credentials_come_from_the_environment(sdk, script):
    seen = script(DONE, environment=ENVIRONMENT)
    sdk.call("auth.me")
    sdk.call("auth.keys")
    assert bearers(seen) == ["Bearer found", "Basic YTpi"]


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"token": "mine"}, ["Bearer mine", None]),
        ({"credentials": {"head": "h"}}, [None, None]),
        ({"headers": {"Authorization": "Own 1"}}, ["Own 1", "Own 1"]),
    ],
)
def test_any_credential_that_is_given_switches_them_all_off(sdk, script, given, sent):
    seen = script(DONE, environment=ENVIRONMENT, **given)
    sdk.call("auth.me")
    sdk.call("auth.keys")
    assert bearers(seen) == sent


def test_a_token_from_the_environment_can_be_renewed(sdk, script):
    seen = script(refusal(401, "bad_token"), DONE, environment=ENVIRONMENT, renewed="new")
    sdk.call("auth.me")
    assert bearers(seen) == ["Bearer found", "Bearer new"]


def test_client_credentials_get_one_token_for_many_calls(sdk, script):
    seen = script(granted("a", expires_in=3600), DONE, oauth_scopes=["read", "pay:all"], **CLIENT)
    sdk.call("auth.machine")
    sdk.call("auth.machine")
    assert [request.path for request in seen] == ["/token", *["/api/v1/machine"] * 2]
    assert seen[0].headers["Authorization"] == "Basic " + b64encode(b"my%3Aid:se%2Fcret").decode()
    form = parse_qs(seen[0].body.decode())
    assert form == {"grant_type": ["client_credentials"], "scope": ["read pay:all"]}
    assert bearers(seen) == ["Bearer a"] * 2


def test_a_token_is_renewed_when_it_expires(sdk, script):
    environment = {"TEST_SDK_CLIENT_ID": "i", "TEST_SDK_CLIENT_SECRET": "s"}
    seen = script(granted("a", expires_in=0), DONE, granted("b"), DONE, environment=environment)
    sdk.call("auth.machine")
    sdk.call("auth.machine")
    assert bearers(seen) == ["Bearer a", "Bearer b"]


def test_a_token_that_is_refused_is_renewed_once(sdk, script):
    refused = refusal(401, "bad_token")
    seen = script(granted("a"), refused, granted("b"), refused, **CLIENT)
    with pytest.raises(Failed):
        sdk.call("auth.machine")
    assert bearers(seen) == ["Bearer a", "Bearer b"]


def test_the_token_url_can_be_another_which_gets_no_header_of_the_apis(sdk, script):
    with scripted(Reply(503), granted("a")) as issuer:
        seen = script(DONE, token_url=f"{issuer.url}/t", headers={"X-Own": "1"}, **CLIENT)
        sdk.call("auth.machine")
    assert (bearers(seen), issuer.seen[1].headers["X-Own"]) == (["Bearer a"], None)


@pytest.mark.parametrize("language", LANGUAGES)
def test_another_servers_secret_is_not_sent_to_the_usual_server(project, language):
    with scripted(granted("a"), DONE) as usual, scripted(granted("b"), DONE) as other:
        flows = {"clientCredentials": {"tokenUrl": f"{usual.url}/token", "scopes": {}}}
        operation = {"x-sdk-name": "auth.me", "responses": {"200": {"description": "Done"}}}
        document = {
            "servers": [{"url": usual.url}],
            "security": [{"oauth": []}],
            "paths": {"/me": {"get": operation}},
            "components": {"securitySchemes": {"oauth": {"type": "oauth2", "flows": flows}}},
        }
        with driving(language, project.write(WITH_SDKS).spec(document).generate()) as sdk:
            with pytest.raises(Misuse, match="usual server"):
                sdk.connect(other.url, **CLIENT)
            sdk.connect(other.url, token_url="/token", **CLIENT).call("auth.me")
            assert usual.seen == []
            sdk.connect(usual.url, **CLIENT).call("auth.me")
    assert (bearers(usual.seen), bearers(other.seen)) == (["Bearer a"], ["Bearer b"])


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (reply({"error": "invalid_client"}, 401), "invalid_client"),
        (reply({"token": "a"}), "invalid_response"),
        (Reply(307, headers={"Location": "/elsewhere"}), None),
    ],
)
def test_a_call_fails_with_its_tokens_request(sdk, script, answer, code):
    seen = script(answer, **CLIENT)
    with pytest.raises(Failed) as failed:
        sdk.call("auth.machine")
    assert (failed.value.code, len(seen)) == (code, 1)


def test_a_call_that_needs_no_token_gets_none(sdk, script):
    seen = script(DONE, **CLIENT)
    sdk.call("pets.again")
    assert [request.headers["Authorization"] for request in seen] == [None]


def test_an_id_needs_its_secret(sdk, script):
    with pytest.raises(Misuse):
        script(DONE, client_id="i", environment={"TEST_SDK_CLIENT_SECRET": "s"})
