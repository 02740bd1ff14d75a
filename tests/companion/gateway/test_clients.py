"""The providers' own packages, pointed at the gateway. Each is imported late, as it is large."""

from importlib import import_module

import pytest

from tests.companion.support.upstreams import (
    EVENTS,
    Answer,
    Received,
    break_off,
    usual_answer,
)

pytestmark = pytest.mark.slow

MESSAGES = [{"role": "user", "content": "Hi"}]


class OpenAi:
    path = "/chat/completions"
    kinds = ("authentication_error", "rate_limit_error")

    def __init__(self, origin, token):
        self.package = import_module("openai")
        self.errors = {401: self.package.AuthenticationError, 429: self.package.RateLimitError}
        self.client = self.package.OpenAI(
            base_url=f"{origin}/openai/v1", api_key=token, max_retries=0, organization="org-mine"
        )

    def plain(self):
        completion = self.client.chat.completions.create(model="m", messages=MESSAGES)
        return completion.choices[0].message.content

    def streamed(self):
        chunks = self.client.chat.completions.create(model="m", messages=MESSAGES, stream=True)
        return [chunk.choices[0].delta.content for chunk in chunks]

    def reading_of(self, error):
        return error.status_code, error.type


class Anthropic(OpenAi):
    path = "/messages"

    def __init__(self, origin, token):
        self.package = import_module("anthropic")
        self.errors = {401: self.package.AuthenticationError, 429: self.package.RateLimitError}
        self.client = self.package.Anthropic(
            base_url=f"{origin}/anthropic", api_key=token, max_retries=0
        )

    def plain(self):
        message = self.client.messages.create(model="m", max_tokens=9, messages=MESSAGES)
        return message.content[0].text

    def streamed(self):
        with self.client.messages.stream(model="m", max_tokens=9, messages=MESSAGES) as stream:
            return list(stream.text_stream)


class Gemini:
    path = ":streamGenerateContent?alt=sse"
    kinds = ("UNAUTHENTICATED", "RESOURCE_EXHAUSTED")

    def __init__(self, origin, token, api_version="v1beta"):
        self.package = import_module("google.genai")
        self.errors = dict.fromkeys((401, 429), self.package.errors.ClientError)
        options = {"base_url": f"{origin}/gemini", "retry_options": {"attempts": 1}}
        options["api_version"] = api_version
        self.client = self.package.Client(vertexai=False, api_key=token, http_options=options)

    def plain(self):
        return self.client.models.generate_content(model="gemini-2.5-flash", contents="Hi").text

    def streamed(self):
        chunks = self.client.models.generate_content_stream(model="gemini-2.5-flash", contents="Hi")
        return [chunk.text for chunk in chunks]

    def reading_of(self, error):
        return error.code, error.status


each_package = pytest.mark.parametrize("package", [OpenAi, Anthropic, Gemini])


def origin_of(user):
    return str(user.client.base_url).rstrip("/")


@each_package
def test_a_plain_and_a_streamed_call_complete(package, caller, upstream):
    client = package(origin_of(caller), caller.token)

    assert client.plain() == "Hello there"
    assert client.streamed() == ["Hello ", "there"]
    for request in upstream.requests:
        assert caller.token not in repr(request)
        assert "org-mine" not in repr(request)


@each_package
def test_401_and_429_are_its_own_errors(package, strict, upstream):
    user = strict.user("gateway")
    stranger, client = (package(origin_of(user), token) for token in ("pchy_wrong", user.token))
    client.plain()

    for status, kind, refused in zip((401, 429), package.kinds, (stranger, client), strict=True):
        for call in (refused.plain, refused.streamed):
            with pytest.raises(refused.errors[status]) as raised:
                call()
            assert refused.reading_of(raised.value) == (status, kind)
    assert int(raised.value.response.headers["Retry-After"]) > 0
    assert len(upstream.requests) == 1


@each_package
def test_a_stream_that_breaks_raises(package, caller, upstream):
    whole = usual_answer(Received("POST", package.path, {}, b'{"stream": true}')).body
    upstream.will(Answer([*whole[:-1], break_off], headers=EVENTS))

    with pytest.raises(Exception, match=r"incomplete chunked read|Connection error"):
        package(origin_of(caller), caller.token).streamed()


def test_gemini_is_asked_in_the_version_that_its_client_chooses(caller, upstream):
    assert Gemini(origin_of(caller), caller.token, api_version=None).plain() == "Hello there"
    assert upstream.requests[0].target == "/gemini/v1/models/gemini-2.5-flash:generateContent"


def test_openai_lists_models(caller, upstream):
    client = OpenAi(origin_of(caller), caller.token).client

    assert [model.id for model in client.models.list()] == ["m"]


def test_anthropic_makes_a_beta_call_with_a_bearer_token(caller, upstream):
    client = import_module("anthropic").Anthropic(
        base_url=f"{origin_of(caller)}/anthropic", auth_token=caller.token
    )

    message = client.beta.messages.create(
        model="m", max_tokens=9, messages=MESSAGES, betas=["one-2027-01-01", "two"]
    )

    [request] = upstream.requests
    assert message.content[0].text == "Hello there"
    assert request.target == "/anthropic/v1/messages"
    assert request.headers["anthropic-beta"] == "one-2027-01-01,two"
    assert request.headers["anthropic-version"] == client.default_headers["anthropic-version"]
    assert "authorization" not in request.headers
