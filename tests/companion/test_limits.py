from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from handlers.core import clock
from tests.companion.support.deployment import User, deployed, ok, refusal
from tests.companion.support.scripted_model import chunk

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _at_noon_on_new_years_eve(travel):
    travel(int(datetime(2099, 12, 31, 12, tzinfo=UTC).timestamp() * 1000) - clock.now())


@pytest.fixture(scope="module")
def settings(settings, new_database):
    return settings | {"database_url": new_database()}


def test_the_burst_ceiling_holds_across_workers_and_keys(settings, model, travel):
    with deployed(**settings, turns_per_minute=3) as one, deployed(**one.settings) as two:
        user = one.user()
        sessions = [User(each.client, user.app().token).session() for each in (one, two) * 4]
        with ThreadPoolExecutor(8) as pool:
            responses = list(pool.map(lambda each: each.post("/input", text="Hi"), sessions))

        assert sorted(each.status_code for each in responses) == [200] * 3 + [429] * 5
        refused = max(responses, key=lambda each: each.status_code)
        assert 0 < refused.json()["retryAfterSec"] == int(refused.headers["Retry-After"]) <= 60
        assert "hint" not in refused.json()
        one.user().session().say()
        travel(clock.MINUTE)
        sessions[0].say()


def test_a_spent_daily_budget_says_not_to_retry(settings, model, travel):
    with deployed(**settings, turns_per_day=1) as server:
        session = server.user().session()
        session.say(id="one")
        response = session.post("/input", text="Hi")

        assert refusal(response) == (429, "rate_limited")
        assert "Do not retry" in response.json()["hint"]
        assert 11 * 3600 < response.json()["retryAfterSec"] <= 12 * 3600
        assert session.say(id="one")["duplicate"]
        travel(12 * clock.HOUR)
        session.say()


def test_the_monthly_allowance_renews_on_the_first(settings, model, travel):
    with deployed(**settings, turns_per_month=1) as server:
        session = server.user().session()
        session.say()
        travel(12 * clock.HOUR)
        session.say()
        travel(30 * clock.DAY)

        assert refusal(session.post("/input", text="Hi")) == (402, "quota_exhausted")
        travel(clock.DAY)
        session.say()


def test_a_failed_turn_costs_nothing(settings, model):
    with deployed(**settings, turns_per_day=1, turns_per_month=1) as server:
        session = server.user().session()
        model.will(500)
        session.post("/input", text="Hi")

        assert session.say()["kind"] == "message"


def test_a_turn_that_fails_after_its_text_has_begun_is_counted(settings, model):
    with deployed(**settings, turns_per_day=1) as server:
        session = server.user().session()
        model.will([chunk(content="Once upon a time")])

        assert refusal(session.post("/input", text="Hi")) == (503, "unavailable")
        assert refusal(session.post("/input", text="Hi")) == (429, "rate_limited")


def test_world_events_and_writes_have_ceilings(settings):
    with deployed(**settings, world_events_per_minute=3, writes_per_minute=2) as server:
        user = server.user()
        session, pair = user.session(), [{"type": "a"}, {"type": "b"}]
        session.tell(*pair)
        ok(user.post("/memory", text="Likes tea"))

        assert refusal(session.post("/context", events=pair)) == (429, "rate_limited")
        assert session.tell(pair[0])["accepted"] == 1
        for response in (user.post("/session"), user.post("/keys"), user.post("/memory", text="x")):
            assert refusal(response) == (429, "rate_limited")


def test_no_more_transcript_is_queued_than_a_day_can_consolidate(settings, model):
    with deployed(**settings, turns_per_day=3) as server:
        session = server.user().session()
        two_parts = [{"role": "user", "text": "a" * 9_000}]
        ok(session.post("/end", transcript=two_parts))

        assert refusal(session.post("/end", transcript=two_parts)) == (429, "rate_limited")
        ok(session.post("/end"))
