"""Hooks, `def` code and mapped exceptions, on a service with a blocking SQLAlchemy session."""

import asyncio
import threading
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

import falcon
import pytest
from falcon.testing import ASGIConductor, TestClient
from sqlalchemy import create_engine, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

from apivow.runtime import ApiError, Event, MissingScope, Principal, fake_context, hook
from tests.runtime.handlers import raising
from tests.support.mcp import message, post

SPEC = """
security: [key: []]
paths:
  /notes:
    post:
      operationId: addNote
      tags: [notes]
      x-mcp: {name: add, description: Add a note.}
      requestBody:
        required: true
        content:
          application/json: {schema: {required: [text], properties: {text: {type: string}}}}
      responses:
        201:
          description: Its text
          headers: {Location: {schema: {type: string}}}
          content:
            application/json: {schema: {type: string, maxLength: 9}}
            text/event-stream: {schema: {type: string}}
        402:
          description: Refused
          content: {text/plain: {schema: {type: string}}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
"""
ERRORS = "http: {conflict: {status: 409, description: It exists.}, slow_down: {status: 429}}"
TENANT = ContextVar("tenant", default=None)


class Base(DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "notes"
    text: Mapped[str] = mapped_column(primary_key=True)


class StoredAnswer(Base):
    __tablename__ = "answers"
    key: Mapped[str] = mapped_column(primary_key=True)
    answer: Mapped[bytes]


class Service:
    def __init__(self, generated, engine):
        self.generated, self.api = generated, generated.api("notes")
        self.errors = generated.module("errors")
        self.sessions = sessionmaker(engine)
        self.then = lambda text, context: text
        self.database, self.idempotency = hook(self._database), hook(self._idempotency)

    def _database(self, call):
        with self.sessions.begin() as session:
            yield session

    def _idempotency(self, call):
        if not (key := call.http_request.get_header("Idempotency-Key")):
            return
        session = self.database.of(call)
        if row := session.get(StoredAnswer, key):
            call.replay(row.answer)
        answer = call.record()
        yield
        session.add(StoredAnswer(key=key, answer=answer()))

    def add_note(self, request, context):
        text, request.body.text = request.body.text, "changed"
        self.database.of(context).add(Note(text=text))
        return self.then(text, context)

    def authenticate(self, token, request):
        return Principal(subject=token)

    def app(self, *outer, **settings):
        wiring = self.generated.module("app")
        app = wiring.create_app(
            wiring.Handlers(notes=self),
            wiring.Authenticators(key=self.authenticate),
            settings=replace(wiring.SETTINGS, **settings),
        )
        app.add_hook(*outer, self.database, self.idempotency)
        app.map_exception(IntegrityError, self.errors.Conflict)
        return app

    def notes(self):
        with self.sessions() as session:
            return sorted(session.scalars(select(Note.text)))


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(SPEC, errors=ERRORS, mcp="{}").generate()


@pytest.fixture
def service(generated, tmp_path):
    url = f"sqlite:///{tmp_path}/notes.db"
    engine = create_engine(url, pool_size=1, max_overflow=0, pool_timeout=5)
    Base.metadata.create_all(engine)
    yield Service(generated, engine)
    engine.dispose()


def add(app, text, key=None, caller="ada"):
    client = app if isinstance(app, ASGIConductor) else TestClient(app)
    headers = {"Authorization": f"Bearer {caller}"} | ({"Idempotency-Key": key} if key else {})
    return client.post("/notes", json={"text": text}, headers=headers)


def add_by_tool(app, text):
    sent = message("tools/call", name="add", arguments={"text": text})
    return post(TestClient(app), sent).json["result"]


def test_a_failed_commit_is_the_response(service):
    service.then = lambda text, _: service.api.AddNote201(text, location="/notes/a")
    first, second = add(service.app(), "a"), add(service.app(), "a")

    assert (first.status_code, first.headers["Location"]) == (201, "/notes/a")
    assert (second.status_code, second.json["detail"]) == (409, "It exists.")
    assert "Location" not in second.headers
    assert service.notes() == ["a"]


@pytest.mark.parametrize(
    ("then", "status", "notes"),
    [
        (lambda api: "far too long for the spec", 500, []),
        (lambda api: api.AddNote402("Pay."), 402, []),
        (raising(ApiError(status=403)), 403, []),
        (raising(StopIteration()), 500, []),
        (raising(falcon.HTTPSeeOther("/notes/a")), 303, ["a"]),
    ],
)
def test_only_a_success_commits(service, then, status, notes):
    @hook
    async def forgiving(call):
        call.headers["Left"] = "3"
        try:
            yield
        except Exception:  # noqa: BLE001
            return

    service.then = lambda *_: then(service.api)
    response = add(service.app(forgiving), "a")

    assert (response.status_code, response.headers["Left"]) == (status, "3")
    assert service.notes() == notes


def test_hooks_run_once_for_a_valid_call_or_tool(service):
    seen = []
    app = service.app(hook(lambda call: seen.append((call.path, call.request.body.text))))

    assert (add(app, 1).status_code, add(app, "a", caller="").status_code) == (400, 401)
    assert not add_by_tool(app, "a")["isError"]
    assert "It exists." in add_by_tool(app, "a")["content"][0]["text"]
    assert add_by_tool(app, "far too long")["isError"]
    assert seen == [("/notes", "a"), ("/notes", "a"), ("/notes", "far too long")]
    assert service.notes() == ["a"]


def test_a_stored_answer_is_replayed_to_the_same_request_alone(service):
    def then(text, context):
        context.http_response.set_cookie("last", text)
        return service.api.AddNote201(text, location="/notes/a")

    service.then = then
    first, again = add(service.app(), "a", "k"), add(service.app(), "a", "k")

    assert (again.status_code, again.json, again.cookies["last"].value) == (201, "a", "a")
    for name in ("Location", "Content-Type"):
        assert again.headers[name] == first.headers[name]
    assert add(service.app(), "b", "k").status_code == 422
    assert add(service.app(), "a", "k", caller="bob").status_code == 422
    assert service.notes() == ["a"]


def test_a_cancellation_that_is_not_the_requests_own_is_a_failure(service):
    service.then = raising(asyncio.CancelledError())
    response = add(service.app(), "a")

    assert (response.status_code, service.notes()) == (500, [])
    assert response.json["request_id"]


def test_hooks_end_before_a_stream_begins(service):
    tenant = hook(lambda call: "acme")

    async def events(_, context):
        with pytest.raises(LookupError, match="has ended"):
            service.database.of(context)
        yield Event(f"{tenant.of(context)} has {service.notes()}")

    service.then = events

    assert "acme has ['a']" in add(service.app(tenant), "a", "k").text
    assert "stream" in add(service.app(tenant), "a", "k").json["detail"]
    assert add(service.app(tenant), "a").json["code"] == "conflict"


def test_def_code_shares_a_thread_and_context_variables(service):
    seen = []

    @hook
    async def outer(call):
        yield
        seen.append(TENANT.get())

    @hook
    def tenant(call):
        token = TENANT.set("acme")
        yield threading.current_thread()
        TENANT.reset(token)

    @hook
    async def inner(call):
        seen.append(TENANT.get())

    def then(text, context):
        assert threading.main_thread() is not threading.current_thread() is tenant.of(context)
        return TENANT.get()

    service.then = then

    assert add(service.app(outer, tenant, inner), "a").json == "acme"
    assert seen == ["acme", None]


def test_callers_that_wait_for_a_connection_cannot_starve_its_holder(service):
    async def run():
        async with ASGIConductor(service.app(max_threads=2)) as client:
            return await asyncio.gather(*(add(client, str(n), f"k{n}") for n in range(8)))

    assert [response.status_code for response in asyncio.run(run())] == [201] * 8


@pytest.mark.parametrize("place", ["hook", "handler"])
def test_a_cancelled_call_waits_for_its_thread_and_rolls_back(service, place):
    reached, may_go, seen = threading.Event(), threading.Event(), []

    def pause(here):
        if here == place:
            reached.set()
            may_go.wait(5)
            seen.append("returned")

    @hook
    def slow(call):
        pause("hook")
        try:
            yield
        except asyncio.CancelledError:
            seen.append("cancelled")
            raise

    async def run():
        app = service.app(slow, max_threads=1)
        scope = falcon.testing.create_scope(
            "/notes",
            method="POST",
            headers={"Authorization": "Bearer a", "Content-Type": "application/json"},
        )
        receive = falcon.testing.ASGIRequestEventEmitter('{"text": "a"}')
        task = asyncio.create_task(app(scope, receive, falcon.testing.ASGIResponseEventCollector()))
        await asyncio.to_thread(reached.wait, 5)
        for _ in range(2):
            task.cancel()
            await asyncio.sleep(0.01)
        may_go.set()
        await asyncio.wait([task])
        assert (task.cancelled(), seen) == (True, ["returned", "cancelled"])
        async with ASGIConductor(app) as client:
            await add(client, "b")

    service.then = lambda text, _: pause("handler") or text
    asyncio.run(run())

    assert service.notes() == ["b"]


def test_the_nearest_mapped_class_answers(service, caplog):
    app = service.app()
    app.map_exception(Exception, service.errors.Conflict)
    app.map_exception(LookupError, lambda error: service.errors.SlowDown(retry_after=error.args[0]))
    app.map_exception(OSError, lambda error: 1 / 0)

    def answer(then):
        service.then = then
        return add(app, "a")

    assert answer(raising(KeyError(7))).headers["Retry-After"] == "7"
    assert answer(raising(ValueError("private"))).json["detail"] == "It exists."
    assert answer(raising(ApiError(status=403))).status_code == 403
    assert answer(lambda *_: "far too long for the spec").status_code == 500
    assert answer(raising(OSError())).status_code == 500
    assert "ZeroDivisionError" in caplog.text


def test_an_exception_that_is_mapped_to_a_5xx_is_logged_with_the_requests_id(service, caplog):
    app = service.app()
    app.map_exception(OSError, lambda _: ApiError(status=503))
    service.then = raising(OSError("full"))
    request_id = add(app, "a").headers["X-Request-Id"]

    assert caplog.messages == [f"Request {request_id}: answered 503 for: full"]


def test_what_an_authenticator_raises_is_mapped(service):
    service.authenticate = raising(PermissionError())
    app = service.app()
    app.map_exception(PermissionError, lambda _: MissingScope(["staff"]))

    assert add(app, "a").status_code == 403
    assert post(TestClient(app), message("tools/list")).status_code == 403


def test_mistakes_in_the_wiring_are_named(service, caplog):
    def twice(call):
        yield
        yield

    with pytest.raises(TypeError, match="Put `@hook` on it"):
        service.app(twice)
    with pytest.raises(TypeError, match="straight on the generator"):
        hook(contextmanager(twice))
    with pytest.raises(ValueError, match="added twice"):
        service.app(service.database)
    with pytest.raises(TypeError, match="subclass of ApiError"):
        service.app().map_exception(KeyError, ValueError)
    assert add(service.app(hook(twice)), "a").status_code == 500
    assert "yields more than once" in caplog.text


def test_a_handler_can_be_called_alone(service):
    service.then = lambda _, context: context.principal.subject + context.prefers("a/a", "b/b")
    request = service.api.AddNoteRequest(body=service.generated.models.AddNoteBody(text="a"))
    with service.sessions.begin() as session:
        states = {service.database: session}
        context = fake_context(Principal(subject="ada "), states=states, headers={"Accept": "b/b"})

        assert service.add_note(request, context) == "ada b/b"
    assert service.notes() == ["a"]


@pytest.mark.parametrize("header", [{"Left": "a\r\nb"}, {"Left": "\u20ac"}, {"a b": "c"}])
def test_a_bad_header_fails_before_the_commit(service, header):
    response = add(service.app(hook(lambda call: call.headers.update(header))), "a")

    assert (response.status_code, service.notes()) == (500, [])


def test_a_hook_may_set_a_cookie(service):
    app = service.app(hook(lambda call: call.headers.update({"Set-Cookie": "a=b"})))

    assert add(app, "a").cookies["a"].value == "b"


@pytest.mark.parametrize(
    ("held", "status"),
    [
        ([KeyError()], 409),
        ([ExceptionGroup("", [KeyError()])], 409),
        ([ApiError(status=403)], 403),
        ([ValueError()], 500),
        ([KeyError(), ValueError()], 500),
    ],
)
def test_a_group_of_one_exception_stands_for_it(service, held, status):
    app = service.app()
    app.map_exception(KeyError, service.errors.Conflict)
    service.then = raising(ExceptionGroup("", held))

    assert add(app, "a").status_code == status


def test_a_reply_prints_no_scalar_of_a_plain_body(service):
    reply = service.api.AddNote201({"token": ["hunter2"]}, location="/a")

    assert repr(reply) == "AddNote201(body={'token': [...]}, location='/a')"
    assert repr(Event("hunter2", id=1)) == "Event(data=..., id=1, name=None, retry_ms=None)"
