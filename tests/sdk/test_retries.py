import json
from email.utils import formatdate
from time import time

import pytest

from tests.support.drivers import Failed
from tests.support.wires import HANG_UP, Reply, refusal, reply

DONE = reply({})


@pytest.mark.parametrize(
    ("first", "attempts"),
    [
        (refusal(429, "slow_down"), 3),
        (refusal(409, "busy"), 3),
        (refusal(503, "switched_off"), 1),
        (refusal(503, "newer"), 3),
        (refusal(400, "newer"), 1),
        (Reply(502), 3),
        (Reply(500), 1),
        (HANG_UP, 3),
        (Reply(200, (b"{",), is_cut=True), 3),
    ],
)
def test_the_registry_decides_and_then_the_status(sdk, script, first, attempts):
    seen = script(first)
    with pytest.raises(Failed):
        sdk.call("pets.again")
    assert len(seen) == attempts


@pytest.mark.slow
def test_retry_after_is_waited_for(sdk, script):
    seen = script(refusal(429, "slow_down", Retry_After="0.7"), DONE, max_retry_delay=5)
    assert sdk.call("pets.again") == {}
    assert seen[1].at - seen[0].at >= 0.69


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_is_raised(sdk, script, as_date):
    delay = formatdate(time() + 3600, usegmt=True) if as_date else "3600"
    seen = script(refusal(429, "slow_down", Retry_After=delay), max_retry_delay=30)
    with pytest.raises(Failed) as failed:
        sdk.call("pets.again")
    assert (len(seen), failed.value.retry_after) == (1, pytest.approx(3600, abs=120))


@pytest.mark.parametrize("first", [HANG_UP, refusal(429, "slow_down")])
def test_a_post_with_no_id_is_sent_once(sdk, script, first):
    seen = script(first, DONE)
    with pytest.raises(Failed):
        sdk.call("bodies.json", text="a")
    assert len(seen) == 1


def test_a_post_that_was_told_when_to_come_back_was_not_run(sdk, script):
    seen = script(refusal(429, "slow_down", Retry_After="0"), DONE)
    assert sdk.call("bodies.json", text="a") == {}
    assert len(seen) == 2


def test_an_idempotency_header_is_made_once_for_each_call(sdk, script):
    seen = script(HANG_UP, Reply(503), DONE)
    sdk.call("pay.keyed")
    sdk.call("pay.keyed")
    first, second, third, other = (each.headers["Idempotency-Key"] for each in seen)
    assert first == second == third != other


def test_idempotency_fields_are_filled_in_and_kept(sdk, script):
    seen = script(HANG_UP, DONE)
    sdk.call("pay.batch", rows=[{"id": "mine"}, {}, {}])
    assert seen[0].body == seen[1].body
    mine, *made = (row["id"] for row in json.loads(seen[0].body)["rows"])
    assert (mine, len(set(made))) == ("mine", 2)


def test_only_a_bad_token_is_renewed(sdk, script):
    seen = script(refusal(401, "step_up"), token="a", renewed="b")
    with pytest.raises(Failed):
        sdk.call("auth.me")
    assert (len(seen), sdk.renewals) == (1, 0)


@pytest.mark.parametrize(
    ("first", "code"), [(HANG_UP, "offline"), (Reply(200, (b"{", 5.0)), "request_timeout")]
)
def test_the_sdks_own_codes_come_from_the_registry_or_are_built_in(sdk, script, first, code):
    script(first)
    with pytest.raises(Failed) as failed:
        sdk.call("pets.again", timeout=10 if first is HANG_UP else 0.1, max_retries=0)
    assert (failed.value.code, failed.value.status) == (code, None)
