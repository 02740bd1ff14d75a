"""Two workers on one database, killed again and again while clients carry on."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import httpx2
import pytest

from tests.companion.support.deployment import NO_LIMITS, Deployment, ok
from tests.companion.support.scripted_model import calls, says
from tests.companion.support.workers import Worker
from tests.support.servers import eventually

pytestmark = pytest.mark.stress

KILLS = 6
SESSIONS = 6
WRITERS_PER_SESSION = 2


class AnyWorker:
    """A client that tries the workers until one acknowledges."""

    def __init__(self, workers):
        self._clients = [worker.client for worker in workers]
        self._random = random.Random(1)

    def request(self, *arguments, **options):
        def attempt():
            response = self._random.choice(self._clients).request(*arguments, **options)
            return response.status_code not in (409, 503) and [response]

        return eventually(attempt, 120)[0]

    def stream(self, *arguments, **options):
        return self._random.choice(self._clients).stream(*arguments, **options)


def reply(request):
    last = request["messages"][-1]
    wants_tool = last["role"] == "user" and last["content"].endswith("tool")
    return [lambda: time.sleep(0.1), *(calls(("jump", {})) if wants_tool else says("Done"))]


def write(user, session, name, stop):
    """Returns the messages and the facts that were acknowledged."""
    messages, facts = [], []
    for number in count():
        if stop.is_set():
            break
        answer = session.say("Use the tool" if number % 3 else "Hi", id=f"{name}-{number}")
        if answer["kind"] == "paused":
            ok(session.post("/tool-result", callId=answer["calls"][0]["id"]))
            # The other writer may have gone first after a kill, and then only this resumes it.
            answer = session.say("Use the tool", id=f"{name}-{number}")
        messages.append(answer["envelope"])
        facts.append(ok(user.post("/memory", text=f"{name}-{number}"))["facts"][0]["text"])
    return messages, facts


def report(session, stop):
    """Returns the acknowledged events. Each replaces the one before, but for its id."""
    events = []
    while not stop.is_set():
        number = len(events)
        event = {"type": "game.frame", "id": str(number), "retained": True, "data": number}
        # A retry may find that its first attempt was stored, but never half of it.
        assert session.tell(event, event | {"source": "twin"})["duplicates"] in (0, 2)
        events.append(event)
        time.sleep(0.02)
    return events


def listen(session, stop):
    heard, cursor, is_last = [], "0", False
    while not is_last:
        is_last = stop.is_set()
        with (
            suppress(httpx2.TransportError),
            session.follow({"Last-Event-ID": cursor}, wait=2) as frames,
        ):
            for frame in frames:
                if frame["event"] == "message":
                    heard.append(frame["data"])
                    cursor = frame["id"]
        time.sleep(0.05)
    return heard


def test_nothing_acknowledged_is_lost_skipped_or_doubled(new_database, settings, model):
    settings = settings | NO_LIMITS | {"database_url": new_database()}
    model.otherwise = reply
    stop_writing, stop_listening = threading.Event(), threading.Event()
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(settings)) for _ in range(2)]
        pool = stack.enter_context(ThreadPoolExecutor(SESSIONS * (WRITERS_PER_SESSION + 2)))
        stack.callback(stop_listening.set)
        stack.callback(stop_writing.set)
        user = Deployment(AnyWorker(workers), **settings).user()
        sessions = [user.session(tools=[{"name": "jump"}]) for _ in range(SESSIONS)]
        listeners = [pool.submit(listen, each, stop_listening) for each in sessions]
        reporters = [pool.submit(report, session, stop_writing) for session in sessions]
        writers = [
            [
                pool.submit(write, user, each, f"{each.id}-{n}", stop_writing)
                for n in range(WRITERS_PER_SESSION)
            ]
            for each in sessions
        ]
        for number in range(KILLS):
            # Long enough for the last kill's leases to lapse, so that this one meets live turns.
            time.sleep(8)
            workers[number % 2].kill()
            workers[number % 2].start()
        stop_writing.set()
        written = [[writer.result() for writer in each] for each in writers]
        reported = [reporter.result() for reporter in reporters]
        for session, events in zip(sessions, reported, strict=True):
            # Last first, so that any which were taken again would leave an old frame behind.
            for end in range(len(events), 0, -500):
                again = events[max(end - 500, 0) : end][::-1]
                assert session.tell(*again)["duplicates"] == len(again)
        last_words = [each.say("Hi", id="last")["envelope"] for each in sessions]
        stop_listening.set()
        last_prompts = [request["messages"][0]["content"] for request in model.requests[-SESSIONS:]]
        for prompt, events in zip(last_prompts, reported, strict=True):
            assert prompt.endswith(f":\n- game.frame {len(events) - 1}")

        interrupted = 0
        for listener, results, last in zip(listeners, written, last_words, strict=True):
            heard = listener.result()
            acknowledged = [last, *(each for messages, _ in results for each in messages)]
            assert [each["seq"] for each in heard] == list(range(1, last["seq"] + 1))
            assert [each for each in heard if each["type"] == "companion.message"] == sorted(
                acknowledged, key=lambda each: each["seq"]
            )
            interrupted += sum(each["type"] == "control.error" for each in heard)
        facts = sorted(fact for results in written for _, facts in results for fact in facts)
        pages = range(0, len(facts) + 1, 500)
        assert sorted(f for at in pages for f in user.facts(limit=500, offset=at)) == facts
    assert interrupted, "No kill met a running turn."
    print(f"{KILLS} kills, {len(facts)} turns acknowledged, {interrupted} interrupted")
    print(f"{sum(map(len, reported))} context requests acknowledged")
