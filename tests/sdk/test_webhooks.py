import pytest

from tests.sdk.deliveries import OTHER, PAID, SECRET, delivery
from tests.support.drivers import Failed, Forged, Misuse


@pytest.mark.parametrize("event", [PAID, {"type": "newer", "more": 1}])
@pytest.mark.parametrize("secret", [SECRET, [OTHER, SECRET]], ids=["one", "several"])
def test_a_signed_delivery_is_its_event(sdk, event, secret):
    assert sdk.verify_webhook(*delivery(event), secret) == event


def test_the_secret_may_be_in_the_environment_but_must_be_somewhere(sdk):
    environment = {"TEST_SDK_WEBHOOK_SECRET": SECRET}
    assert sdk.verify_webhook(*delivery(PAID), environment=environment) == PAID
    with pytest.raises(Misuse, match="TEST_SDK_WEBHOOK_SECRET"):
        sdk.verify_webhook(*delivery(PAID))


def test_any_other_delivery_is_refused(sdk):
    body, headers = delivery(PAID)
    others = [delivery(PAID, OTHER), delivery(PAID, age=600), (body + b" ", headers), (body, {})]
    for other in others:
        with pytest.raises(Forged):
            sdk.verify_webhook(*other, SECRET)


def test_a_known_event_must_fit(sdk):
    with pytest.raises(Failed) as failed:
        sdk.verify_webhook(*delivery({"type": "paid"}), SECRET)
    assert (failed.value.code, failed.value.body) == ("invalid_response", {"type": "paid"})
