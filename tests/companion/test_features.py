import pytest

from tests.companion.support.deployment import deployed, ok


@pytest.mark.parametrize("prefix", ["/api/v1", "/api"])
def test_features_need_no_token_and_are_not_published(server, prefix):
    features = ok(server.client.get(f"{prefix}/features"))

    assert features["model"] is True
    assert [features[part] for part in ("voice", "speech", "skills")] == [False] * 3
    assert features["gateway"] == {"openai": True, "anthropic": False, "gemini": False}
    assert features["missing"]["gateway.gemini"] == "COMPANION_GATEWAY_GEMINI_URL"
    assert features["missing"]["skills"] == "COMPANION_SKILLS"
    assert "/features" not in server.client.get(f"{prefix}/companion/openapi.json").text


@pytest.mark.slow
def test_features_name_what_is_missing_and_show_no_value(settings):
    url, key = "http://127.0.0.1:9/private", "private-key"
    realtime = {"realtime_url": url, "realtime_key": key, "realtime_model": "private"}
    speech = {"speech_url": url, "speech_key": key, "tts_model": "private"}
    with deployed(**settings | realtime | speech | {"model": None, "model_key": key}) as server:
        response = server.client.get("/api/features")

    features = ok(response)
    assert [features[part] for part in ("model", "voice", "speech")] == [False, True, False]
    assert features["missing"]["model"] == "COMPANION_MODEL"
    assert features["missing"]["speech"] == "COMPANION_STT_MODEL"
    assert "voice" not in features["missing"]
    assert "private" not in response.text
    assert "127.0.0.1" not in response.text
