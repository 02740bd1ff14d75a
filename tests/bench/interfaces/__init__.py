"""All that users call beside JSON over HTTP, small and large, on the contract in this folder."""

from pathlib import Path

import uvloop

from apivow.mock import mock
from tests.bench.interfaces import apps, calls, commands
from tests.bench.interfaces.calls import Request, least_cpu, readings
from tests.bench.measuring import Row
from tests.support.projects import Project
from tests.support.sockets import Protobuf

KB, MB = 1024, 1024 * 1024
MESSAGES = 100
HOOKS = {
    "Two `async` hooks": (apps.rate_limit, apps.transaction),
    "A `def` hook": (apps.blocking_transaction,),
    "A hook that records the answer": (apps.idempotency,),
}


def rows(_corpus, scratch):
    project = stations(scratch / "stations")
    yield from uvloop.run(_in_process(project))
    yield from commands.rows(scratch)


def stations(folder):
    document, protocol = (
        Path(__file__).with_name(f"{name}.yaml").read_text() for name in ("openapi", "protocol")
    )
    project = Project(folder).spec(document, **{"v1/protocol": protocol})
    project.run("generate").check_returncode()  # It numbers the protobuf fields.
    return project


async def _in_process(project):
    mcp = apps.mcp_server()
    tools = mcp.streamable_http_app(json_response=True, stateless_http=True)
    async with mcp.session_manager.run():
        return [await _compared(*case) for case in cases(project, tools)]


def cases(project, tools):
    """The work, a test of the answers, our call and app, and the other's name, call and app."""
    generated = project.generate()
    ours, litestar = apps.apivow(generated), apps.litestar_app()
    for work, call, answers in _with_litestar():
        yield work, answers.__eq__, (call, ours), "Litestar", (call, litestar)
    proto = project.read("generated/v1/protocol.proto")
    protobuf = Protobuf("stations.pb", proto, project.root, ["checked"])
    for count in (1, 100):
        size, call = f"{MESSAGES} messages of {count}", calls.conversation(count, MESSAGES)
        answers = [{"type": "checked", "payload": {"readings": readings(count)}}] * MESSAGES
        yield f"A socket, {size}", answers.__eq__, (call, ours), "Litestar", (call, litestar)
        binary = calls.conversation(count, MESSAGES, protobuf)
        yield f"protobuf, {size}", answers.__eq__, (binary, ours), "JSON", (call, ours)
    mocked = generated.app()
    mock(mocked, project.load().contract)
    for count in (1, 1000):
        yield from _with_a_report(count, generated, ours, tools, mocked)


def _with_a_report(count, generated, ours, tools, mocked):
    size, report = f"a report of {count:,}", {"readings": readings(count)}

    def is_result(answers):
        return answers[0]["result"]["structuredContent"] == report

    call = calls.tool_call(count)
    yield f"An MCP tool, {size}", is_result, (call, ours), "mcp", (call, tools)
    call = calls.report(count)
    for work, hooks in HOOKS.items():
        hooked = apps.apivow(generated, *hooks)
        yield f"{work}, {size}", [report].__eq__, (call, hooked), "no hook", (call, ours)
    work = f"The mock, {size}"
    yield work, lambda answers: answers[0]["readings"], (call, mocked), "a handler", (call, ours)


def _with_litestar():
    for sensors in (2, 900):
        yield f"A form of {sensors + 6} fields", calls.form(sensors), [{"count": sensors}]
    for work, url, photos, size in (
        ("2 files of 2 KB", "/albums", 2, 2 * KB),
        ("200 files of 2 KB", "/albums", 200, 2 * KB),
        ("2 files of 4 MB", "/albums", 2, 4 * MB),
        ("2 files of 16 MB, spooled", "/archives", 2, 16 * MB),
    ):
        yield f"Multipart, {work}", calls.multipart(url, photos, size), [{"count": photos}]
    for count in (3, 2000):
        yield f"SSE, {count:,} events", Request(f"/events?count={count}"), readings(count)
        yield f"JSON Lines, {count:,} out", Request(f"/readings?count={count}"), readings(count)
        yield f"JSON Lines, {count:,} in", calls.lines(count), [{"count": count}]
    yield "JSON Lines, 200 out of a `def`", Request("/readings?count=200&blocks=1"), readings(200)


async def _compared(work, is_right, ours, peer, theirs):
    for call, app in (ours, theirs):
        assert is_right(answers := call.answers(await call(app))), (work, app, answers[:1])
    our_cpu, their_cpu = await least_cpu(ours, theirs)
    return Row(work, our_cpu, "µs", peer, their_cpu)
