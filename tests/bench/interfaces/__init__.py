"""All that users call beside JSON over HTTP, small and large, on the contract in this folder."""

from pathlib import Path

import uvloop

from apivow.mock import mock
from tests.bench.interfaces import apps, calls, commands
from tests.bench.interfaces.calls import Request, least_cpu, readings
from tests.bench.measuring import Row
from tests.support.projects import Project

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
    return Project(folder).spec(document, **{"v1/protocol": protocol})


async def _in_process(project):
    mcp = apps.mcp_server()
    tools = mcp.streamable_http_app(json_response=True, stateless_http=True)
    async with mcp.session_manager.run():
        return [await _compared(*case) for case in cases(project, tools)]


def cases(project, tools):
    """The work, its call, a test of the answers, our app, and the other's name and app."""
    generated = project.generate()
    ours, litestar = apps.apivow(generated), apps.litestar_app()
    for work, call, answers in _with_litestar():
        yield work, call, answers.__eq__, ours, "Litestar", litestar
    mocked = generated.app()
    mock(mocked, project.load().contract)
    for count in (1, 1000):
        size, report = f"{count:,} in a report", {"readings": readings(count)}

        def has_report(answers, report=report):
            return report in (answers[0], answers[0].get("result", {}).get("structuredContent"))

        yield f"An MCP tool, {size}", calls.tool_call(count), has_report, ours, "mcp", tools
        call = calls.report(count)
        for work, hooks in HOOKS.items():
            hooked = apps.apivow(generated, *hooks)
            yield f"{work}, {size}", call, has_report, hooked, "no hook", ours
        yield f"The mock, {size}", call, lambda got: got[0]["readings"], mocked, "a handler", ours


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
    for count in (1, 100):
        answer = {"type": "checked", "payload": {"readings": readings(count)}}
        work = f"A socket, {MESSAGES} messages each way, {count} in a report"
        yield work, calls.conversation(count, MESSAGES), [answer] * MESSAGES


async def _compared(work, call, is_right, ours, peer, theirs):
    for app in (ours, theirs):
        assert is_right(call.answers(await call(app))), (work, app)
    our_cpu, their_cpu = await least_cpu(call, ours, theirs)
    return Row(work, our_cpu, "µs", peer, their_cpu)
