import asyncio
import io
import math
from unittest.mock import Mock

import pytest
from falcon.testing import TestClient
from opentelemetry import trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import (
    ConsoleMetricExporter,
    InMemoryMetricReader,
    PeriodicExportingMetricReader,
)
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from apivow.runtime import ApiError, Event
from apivow.runtime.telemetry import Instrumented
from tests.support.mcp import tool_call
from tests.support.servers import eventually, serving_app

DOCUMENT = """
paths:
  /notes/{id}:
    get:
      operationId: getNote
      x-mcp: true
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {204: {description: Done.}}
  /events:
    get:
      operationId: events
      responses:
        200: {description: Events., content: {text/event-stream: {schema: {type: string}}}}
"""
TRACE, PARENT = 0x4BF92F3577B34DA6A3CE929D0E0E4736, 0xF067AA0BA902B7
CONTEXT = {"traceparent": f"00-{TRACE:032x}-{PARENT:016x}-01"}


class Service:
    def __init__(self, generated, **options):
        exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        self.spans, self._tracer = exporter.get_finished_spans, provider.get_tracer("handlers")
        self._reader = InMemoryMetricReader()
        providers = {"tracer_provider": provider, "meter_provider": MeterProvider([self._reader])}
        self.app = Instrumented(generated.app(self._handle), **providers, **options)
        self.client = TestClient(self.app)

    def _handle(self, request, context):
        if context.operation == "events":
            return self._events()
        if request.id.isdigit():
            raise ApiError(status=int(request.id))
        if request.id == "bug":
            raise KeyError("bug")
        self._tracer.start_span("query").end()
        return None

    async def _events(self):
        yield Event(data="a")
        await asyncio.sleep(0)
        self._tracer.start_span("query").end()
        raise KeyError("late")

    def points(self, name):
        [scope] = self._reader.get_metrics_data().resource_metrics[0].scope_metrics
        return next(metric.data.data_points for metric in scope.metrics if metric.name == name)


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(DOCUMENT, mcp="{}").generate()


@pytest.fixture
def service(generated):
    return Service(generated)


def test_a_request_continues_the_callers_trace(service):
    response = service.client.get("/notes/hunter2?key=hunter2", headers=CONTEXT)

    query, span = service.spans()
    assert (span.name, span.kind) == ("GET /notes/{id}", SpanKind.SERVER)
    assert (span.context.trace_id, span.parent.span_id) == (TRACE, PARENT)
    assert query.parent == span.context
    [point] = service.points("http.server.request.duration")
    assert dict(point.attributes) == {
        "http.request.method": "GET",
        "url.scheme": "http",
        "network.protocol.version": "1.1",
        "http.response.status_code": 204,
        "http.route": "/notes/{id}",
        "apivow.major": "v1",
        "apivow.operation": "getNote",
    }
    assert point.attributes.items() <= span.attributes.items()
    assert span.attributes["apivow.request_id"] == response.headers["X-Request-Id"]
    assert "hunter2" not in span.to_json()
    assert [point.value for point in service.points("http.server.active_requests")] == [0]
    assert not trace.get_current_span().get_span_context().is_valid


def test_paths_are_recorded_on_request(generated):
    service = Service(generated, record_paths=True)
    service.client.get("/notes/a")

    assert service.spans()[-1].attributes["url.path"] == "/notes/a"


@pytest.mark.parametrize(
    ("id", "error", "events"), [("404", None, 0), ("503", "503", 0), ("bug", "KeyError", 1)]
)
def test_only_the_servers_failures_are_errors(service, id, error, events):
    service.client.get(f"/notes/{id}")

    [span], [point] = service.spans(), service.points("http.server.request.duration")
    assert span.attributes.get("error.type") == point.attributes.get("error.type") == error
    assert (span.status.status_code is StatusCode.ERROR, len(span.events)) == (bool(error), events)


def test_callers_cannot_multiply_the_series(service):
    for name in ("A", "B"):
        service.client.simulate_request(name, f"/{name}", headers={"traceparent": name})

    [point] = service.points("http.server.request.duration")
    assert (point.count, point.attributes["http.request.method"]) == (2, "_OTHER")
    assert [span.name for span in service.spans()] == ["HTTP", "HTTP"]


@pytest.mark.slow
def test_a_span_lasts_as_long_as_its_stream(service):
    with serving_app(service.app) as client:
        with pytest.raises(Exception, match="incomplete"):
            client.get("/events")
        client.get("/nowhere")
        eventually(lambda: len(service.spans()) == 3, 5)

    query, span, later = service.spans()
    assert (query.parent, later.parent) == (span.context, None)
    assert span.attributes["http.response.status_code"] == 200
    assert span.attributes["error.type"] == "KeyError"


@pytest.mark.slow
def test_requests_on_one_connection_have_traces_of_their_own(service):
    with serving_app(service.app) as client:
        for _ in range(3):
            client.post("/nowhere", content=b"a" * 200_000)
            client.post("/mcp", json=tool_call("none", pad="a" * 200_000))
        eventually(lambda: len(service.spans()) == 6, 5)

    assert [(span.parent, span.links) for span in service.spans()] == [(None, ())] * 6


def test_each_tool_call_has_a_span(service):
    traced = tool_call("getNote", id="bug")
    traced["params"]["_meta"] = CONTEXT

    service.client.post("/mcp", json=[tool_call("getNote", id="404"), traced])

    refused, failed, request = service.spans()
    assert (refused.name, request.name) == ("tools/call getNote", "POST /mcp")
    assert (refused.parent, failed.parent.span_id) == (request.context, PARENT)
    assert [link.context for link in failed.links] == [request.context]
    points = service.points("mcp.server.operation.duration")
    assert [point.attributes["error.type"] for point in points] == ["tool_error", "KeyError"]


def test_what_is_still_batched_is_exported_at_shutdown(generated):
    spans, tracers, printed = InMemorySpanExporter(), TracerProvider(), io.StringIO()
    tracers.add_span_processor(BatchSpanProcessor(spans, schedule_delay_millis=10**7))
    reader = PeriodicExportingMetricReader(ConsoleMetricExporter(printed), math.inf)
    providers = {"tracer_provider": tracers, "meter_provider": MeterProvider([reader])}
    with serving_app(Instrumented(generated.app(), **providers)) as client:
        client.get("/notes/a")

    assert [span.name for span in spans.get_finished_spans()] == ["GET /notes/{id}"]
    assert "http.server.request.duration" in printed.getvalue()


def test_a_failed_export_does_not_stop_the_shutdown(generated, caplog):
    meters = Mock(force_flush=Mock(side_effect=OSError))
    TestClient(Instrumented(generated.app(), meter_provider=meters)).get("/notes/a")

    assert "could not be exported" in caplog.text
