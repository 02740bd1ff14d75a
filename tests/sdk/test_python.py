"""What only the Python SDK has."""

import asyncio
import io
import json
import logging
import pickle
import sys
import tracemalloc
import typing
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import httpx2
import pydantic
import pytest

from tests.sdk import api
from tests.support.commands import passes
from tests.support.drivers import python_package
from tests.support.wires import Reply, refusal, reply, scripted, stream


@pytest.fixture(scope="module")
def package(generated):
    return python_package(generated)


@pytest.fixture(scope="module")
def models(package):
    return import_module(f"{package.__name__}.models")


def test_a_model_is_defined_only_when_it_is_used(generated):
    package = python_package(generated)
    with scripted(reply({"id": "a"})) as server, package.Client(server.url) as client:
        assert client.pets
        row = client.things.params()
    models = sys.modules[f"{package.__name__}.models"]
    assert (type(row), "Owner" in vars(models), "Owner" in dir(models)) == (models.Row, False, True)
    assert models.Owner(name="A", pets=[{"kind": "dog"}]).pets == [models.Dog()]
    assert not hasattr(models, "Nothing")


def test_results_are_models_that_can_be_sent_back(package, models):
    owner = {
        "name": "A",
        "new": 1,
        "pets": [{"kind": "cat", "lives": 9}, {"kind": "fish", "finSize": 1}],
    }
    with scripted(reply(owner)) as server, package.Client(server.url) as client:
        result = client.pets.get()
        client.bodies.json(text="a", owner=result)
    cat, fish = result.pets
    assert (type(cat), type(fish), fish.kind) == (models.Cat, package.Unknown, "fish")
    assert fish.fin_size == 1
    assert (result.nick_name, result.model_extra) == (package.ABSENT, {"new": 1})
    assert json.loads(server.seen[1].body) == {"text": "a", "owner": owner}


def test_a_dict_may_use_python_names_and_a_model_knows_its_tag(package, models):
    owner = {"name": "A", "nick_name": None, "pets": (models.Dog(),)}
    with scripted(reply({})) as server, package.Client(server.url) as client:
        client.bodies.json(text="a", owner=owner)
    sent = json.loads(server.seen[0].body)["owner"]
    assert sent == {"name": "A", "nickName": None, "pets": [{"kind": "dog"}]}


def test_headers_from_the_body_are_made_for_each_attempt(package, tmp_path):
    (large := tmp_path / "large").write_bytes(bytes(5_000_000))
    attempts = iter("12")

    def sign(body):
        return {"Signature": f"{next(attempts)} {body.hex()}"}

    replies = (refusal(429, "slow", retry_after="0"), reply({}))
    with scripted(*replies) as server, package.Client(server.url, max_retry_delay=0.01) as client:
        client.bodies.json(text="é", headers_from_body=sign)
        with pytest.raises(TypeError, match="in memory"):
            client.bodies.upload(file=large, headers_from_body=sign)
    body = server.seen[0].body.hex()
    assert [seen.headers["Signature"] for seen in server.seen] == [f"1 {body}", f"2 {body}"]


def test_a_file_may_be_a_path_or_open(package, tmp_path):
    (path := tmp_path / "a.png").write_bytes(b"first")
    with scripted(reply({})) as server, package.Client(server.url) as client:
        client.bodies.upload(file=path, more=[io.BytesIO(b"second")])
    sent = server.seen[0].body
    assert b'filename="a.png"\r\nContent-Type: image/png\r\n\r\nfirst\r\n' in sent
    assert b"\r\n\r\nsecond\r\n" in sent


def test_a_warning_points_at_the_caller(package):
    with scripted(reply({})) as server, pytest.warns(package.ApiDeprecationWarning) as seen:
        package.Client(server.url).old.known()
    assert seen[0].filename == __file__


def test_threads_that_are_refused_together_share_one_new_token(package):
    renewals = []
    late = Reply(401, (0.3, *refusal(401, "bad_token").chunks))
    with scripted(late, late, reply({})) as server, ThreadPoolExecutor() as pool:
        client = package.Client(
            server.url, token="a", renew_token=lambda: renewals.append(1) or "b"
        )
        assert list(pool.map(lambda _: client.auth.me(), range(2))) == [{}, {}]
    assert renewals == [1]


def test_a_wait_that_is_cancelled_loses_no_event(package):
    async def read(url):
        async with package.AsyncClient(url) as client, await client.streams.tail() as events:
            first = await anext(events)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(events), 0.05)
            return [first.data, (await anext(events)).data, events.cursor]

    frames = [f"event: line\nid: {n}\ndata: {n}\n\n" for n in (1, 2)]
    with scripted(stream(frames[0], 30.0), stream(frames[1])) as server:
        assert asyncio.run(read(server.url)) == ["1", "2", "2"]
    assert server.seen[1].headers["Last-Event-ID"] == "1"


def test_models_that_wait_to_be_defined_are_ordinary(generated):
    models = import_module(f"{python_package(generated).__name__}.models")

    class Mine(models.Owner):
        more: int = 1

    class Holder(pydantic.BaseModel):
        rows: models.Rows

    owner = Mine(name="A", pets=[{"kind": "cat", "lives": 9}])
    assert pickle.loads(pickle.dumps(owner.pets)) == [models.Cat(lives=9)]
    assert Holder(rows={"rows": [{"id": "a"}]}).rows.rows == [models.Row(id="a")]
    assert "owner" in models.Note.model_json_schema()["properties"]
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: models.Renamed, range(8)))) == 1


def test_the_dicts_can_be_imported_and_inspected(package, models):
    params = import_module(f"{package.__name__}.params")
    friend = typing.get_type_hints(params.DogParam)["friend"]
    assert typing.get_args(friend)[:2] == (params.CatParam, models.Cat)


def test_a_page_is_its_model(package, models):
    first, last = {"rows": [{"id": "a"}], "meta": {"nextPage": "x"}}, {"rows": [{"id": "b"}]}
    with scripted(reply(first), reply(last)) as server, package.Client(server.url) as client:
        page = client.pages.cursor()
        assert [row.id for row in page] == [row.id for row in page] == ["a", "b"]
    assert (type(page), page.model_dump(), page) == (models.Rows, first, models.Rows(**first))
    assert list(pickle.loads(pickle.dumps(page))) == [models.Row(id="a")]


def test_a_page_of_the_async_client_refuses_to_end_early(package):
    async def first(url):
        async with package.AsyncClient(url) as client:
            return await client.pages.bare()

    with scripted(reply([{"id": "a"}])) as server:
        page = asyncio.run(first(server.url))
    assert (len(page), page[0].id) == (1, "a")
    with pytest.raises(TypeError, match="async for"):
        list(page)


def test_an_error_has_a_typed_body_and_can_be_pickled(package, models):
    with scripted(refusal(404, "gone")) as server, pytest.raises(package.NotFoundError) as raised:
        package.Client(server.url).pets.get()
    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error.data), error.data.error.code, error.status) == (models.Error, "gone", 404)


def test_a_request_must_still_give_a_required_null(package):
    with scripted(reply({})) as server, pytest.raises(ValueError, match="note is required"):
        package.Client(server.url).things.models.rename(note=package.ABSENT)


def test_a_tagged_event_fits_its_variant_whatever_its_name(package):
    frames = ['event: x\ndata: {"kind": "fish"}\n\n', 'event: x\ndata: {"kind": "cat"}\n\n']
    with scripted(stream(*frames)) as server:
        events = package.Client(server.url).streams.tagged()
        assert type(next(events).data) is package.Unknown
        with pytest.raises(package.ApiResponseValidationError):
            next(events)


def test_a_ping_in_a_tagged_stream_has_the_tag_that_the_type_promises(package):
    with scripted(stream("event: cat\ndata: alive\n\n")) as server:
        [event] = package.Client(server.url).streams.tagged()
    assert (event.event, event.data.kind, event.data.data) == ("cat", "(unknown)", "alive")


def test_a_newer_variant_has_its_tag_by_the_sdks_name(package):
    with scripted(reply({"t": "cone", "kind": 1})) as server:
        shape = package.Client(server.url).things.shape()
    assert (shape.kind, shape.model_dump()) == ("cone", {"t": "cone", "kind": 1})


@pytest.mark.parametrize("name", ["ids", "offset", "numbered"])
def test_a_walk_goes_on_though_the_caller_empties_each_page(package, name):
    replies = [reply({"rows": [{"id": id_} for id_ in ids]}) for ids in ("ab", "c", "")]
    taken = []
    with scripted(*replies) as server, package.Client(server.url) as client:
        for page in getattr(client.pages, name)().iter_pages():
            while page.rows:
                taken.append(page.rows.pop(0).id)
    assert taken == ["a", "b", "c"]


@pytest.mark.parametrize("kind", [list, iter])
def test_later_pages_have_the_arguments_as_they_were_sent(package, kind):
    first, tags = reply({"rows": [], "meta": {"nextPage": "x"}}), ["a"]
    with scripted(first, reply({"rows": []})) as server, package.Client(server.url) as client:
        page = client.pages.search(tags=tags if kind is list else kind(tags))
        tags[0] = "b"
        list(page)
    assert json.loads(server.seen[1].body) == {"tags": ["a"], "from": "x"}


def test_an_http_clients_own_params_are_added_to_the_query(package):
    with scripted(reply({"rows": []})) as server, httpx2.Client(params={"v": 1}) as http:
        package.Client(server.url, http_client=http).pages.cursor(limit=2)
    assert server.seen[0].path == "/api/v1/pages/cursor?limit=2&v=1"


def test_renew_token_may_call_its_own_client(package):
    with scripted(refusal(401, "bad_token")) as server, ThreadPoolExecutor() as pool:
        client = package.Client(server.url, token="a", renew_token=lambda: client.auth.me())
        assert isinstance(pool.submit(client.auth.me).exception(5), package.AuthenticationError)
    assert len(server.seen) == 2


@pytest.mark.slow
@pytest.mark.parametrize("location", ["path", "query"])
def test_a_secret_parameter_is_not_logged_by_httpx2(project, caplog, location):
    pin = api.parameter("pin", location, {"type": "string", "format": "password"})
    path = "/doors/{pin}" if location == "path" else "/doors"
    paths = {path: {"get": api.operation("doors.open", parameters=[pin])}}
    project.write({"pyproject.toml": "[tool.apivow]\ntypescript_sdk = false\n"})
    package = python_package(project.spec({"paths": paths}).generate())

    with scripted(reply({})) as server, caplog.at_level(logging.INFO, "httpx2"):
        doors = package.Client(server.url).doors
        doors.open("hush") if location == "path" else doors.open(pin="hush")

    assert server.seen[0].path.endswith("hush")
    assert f"GET {server.url}/... " in caplog.text


def test_no_secret_is_printed_by_httpx2_or_in_a_plain_result(package, caplog):
    keys = {"head": "h", "query": "hush", "cookie": "c"}
    with scripted(reply({"a": "hush"})) as server, caplog.at_level(logging.INFO, "httpx2"):
        client = package.Client(server.url, credentials=keys)
        client.auth.keys()
        result = client.auth.secrets()
    assert (result, repr(result)) == ({"a": "hush"}, "{'a': ...}")
    assert "/keys?key=... " in caplog.text
    assert server.seen[0].path.endswith("key=hush")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Default value Absent")
def test_fastapi_can_describe_a_model(models):
    from fastapi import FastAPI

    app = FastAPI()
    app.get("/", response_model=models.Owner)(lambda: None)
    assert "nickName" in app.openapi()["components"]["schemas"]["Owner"]["properties"]


def test_a_file_may_be_a_tuple(package):
    with scripted(reply({})) as server, package.Client(server.url) as client:
        client.bodies.upload(
            file=("a.png", b"1"), more=[("b", iter([b"2"]), "text/x")], tags=("c", "d")
        )
    sent = server.seen[0].body
    assert b'filename="a.png"\r\nContent-Type: image/png\r\n\r\n1\r\n' in sent
    assert b'filename="b"\r\nContent-Type: text/x\r\n\r\n2\r\n' in sent
    assert sent.count(b'name="tags"') == 2


@pytest.mark.parametrize("is_async", [False, True])
def test_a_large_file_is_sent_again_from_where_it_stood(package, tmp_path, is_async):
    content = bytes(range(256)) * 3000
    (path := tmp_path / "a").write_bytes(b"head" + content)
    moved = Reply(307, headers={"Location": "/there"})

    async def send(url, file):
        async with package.AsyncClient(url, max_retry_delay=0) as client:
            await client.bodies.raw(body=file)

    busy = refusal(429, "slow_down", Retry_After="0")
    with scripted(busy, moved, reply({})) as server, path.open("rb") as file:
        file.seek(4)
        if is_async:
            asyncio.run(send(server.url, file))
        else:
            package.Client(server.url, max_retry_delay=0).bodies.raw(body=file)
    assert [request.body == content for request in server.seen] == [True] * 3
    assert server.seen[2].headers["Content-Length"] == str(len(content))


@pytest.mark.slow
def test_an_upload_is_not_held_in_memory(package, tmp_path):
    class Counting(httpx2.BaseTransport):
        def handle_request(self, request):
            assert sum(map(len, request.stream)) == int(request.headers["content-length"])
            return httpx2.Response(200, json=int(request.headers["content-length"]))

    with (path := tmp_path / "a").open("wb") as file:
        file.truncate(2**25)
    client = package.Client("http://localhost", http_client=httpx2.Client(transport=Counting()))
    client.bodies.upload(file=b"")
    tracemalloc.start()
    try:
        assert client.bodies.upload(file=path) > 2**25 > 8 * tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_log_is_off_until_asked_for_and_shows_no_value(generated, caplog, monkeypatch):
    package = python_package(generated)
    keys = {"head": "secret", "query": "secret", "cookie": "secret"}
    caplog.set_level(logging.INFO)
    with scripted(reply({"a": "secret"}, X_Request_Id="r1")) as server:
        package.Client(server.url, credentials=keys).auth.keys()
        monkeypatch.setenv("TEST_SDK_LOG", "info")
        package.Client(server.url, credentials=keys).auth.keys()
    [line] = [record.getMessage() for record in caplog.records if record.name == package.__name__]
    assert line.startswith("auth.keys: GET /api/v1/keys gave 200 in ")
    assert ("r1" in line, "secret" in line) == (True, False)


USAGE = """
from typing import assert_type

from generated.sdk.v1.python.test_sdk import AsyncClient, Client, models, verify_webhook


async def use(client: Client, later: AsyncClient) -> None:
    assert_type(client.streams.chat(), models.StreamsChatResponse)
    for event in client.streams.feed():
        if event.event == "tick":
            assert_type(event.data.n, int)
    async for each in await later.streams.chat(stream=True):
        print(each.id)
    owner = client.with_raw_response(client.pets.get)().data
    for pet in (owner or models.Owner(name="A")).pets or ():
        if pet.kind == "cat":
            assert_type(pet.lives, int)
    assert_type((await later.with_raw_response(later.bodies.text)(body="a")).data, str)
    client.bodies.json(text=1)  # type: ignore[arg-type]
    client.bodies.json(text="a", typo=1)  # type: ignore[call-arg]
    client.bodies.json(text="a", owner={"name": "A", "pets": [{"kind": "cat", "lives": 9}]})
    client.bodies.json(text="a", owner={"name": "A", "cuont": 1})  # type: ignore[arg-type]
    for tagged in client.streams.tagged():
        if tagged.data.kind == "cat":
            assert_type(tagged.data.lives, int)
    assert_type([row.id for row in client.pages.cursor()], list[str])
    assert_type([row async for row in await later.pages.bare()], list[models.Row])
    assert_type(next(iter(client.pages.cursor().iter_pages())), models.Rows)
    assert_type(next(client.bodies.lines(body=[{"id": "a"}], stream=True)), models.Row)
    assert_type(next(client.with_streaming_response(client.bodies.raw)(body=b"")), bytes)
    assert_type(client.things.models.rename(note=None).amount, int | None)
    assert_type(client.things.params(), models.Row)
    assert_type(client.things.shape().kind == "box", bool)
    if (hook := verify_webhook(b"", {})).type == "paid":
        assert_type(hook.cents, int)
"""


@pytest.mark.slow
@pytest.mark.usefixtures("generated")
def test_calls_are_typed(sdk_project):
    passes(sdk_project.mypy("-c", USAGE))
