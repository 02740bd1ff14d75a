"""The API of openapi.yaml in apivow, in Litestar, and as a server of the `mcp` package."""

from datetime import UTC, date, datetime
from typing import Annotated, Literal

import litestar
from litestar.datastructures import UploadFile
from litestar.params import Body, Parameter
from litestar.response import ServerSentEvent, ServerSentEventMessage, Stream
from mcp.server.mcpserver import MCPServer
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from apivow.runtime import Event, hook

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def blocking_readings(model, count):
    for n in range(count):
        yield model(sensor=f"wind-{n}", value=n + 0.5, moment=NOON)


async def readings(model, count):
    for reading in blocking_readings(model, count):
        yield reading


def apivow(generated, *hooks):
    models, wiring = generated.models, generated.module("app")

    class Stations(generated.api("stations").StationsApi):
        async def add_station(self, request, context):
            return models.Receipt(count=len(request.body.sensors))

        async def add_album(self, request, context):
            return models.Receipt(count=len(request.body.photos))

        add_archive = add_album

        async def check_report(self, request, context):
            return request.body

        async def watch_readings(self, request, context):
            return (Event(reading) async for reading in readings(models.Reading, request.count))

        async def export_readings(self, request, context):
            source = blocking_readings if request.blocks else readings
            return source(models.Reading, request.count)

        async def import_readings(self, request, context):
            return models.Receipt(count=sum([1 async for _ in request.body]))

    class Socket(generated.module("v1.messages").SocketApi):
        async def on_report(self, message):
            await self.socket.send(models.CheckedMessage(payload=message.payload))

    app = wiring.create_app(wiring.Handlers(stations=Stations()), socket=Socket)
    app.add_hook(*hooks, skip_sockets=True)
    return app


@hook
async def rate_limit(call):
    call.headers["RateLimit-Remaining"] = "99"


@hook
async def transaction(call):
    yield


@hook
def blocking_transaction(call):
    yield


@hook
async def idempotency(call):
    answer = call.record()
    yield
    answer()


class Station(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=80)]
    code: Annotated[str, Field(pattern="^[A-Z]{4}$")]
    height: Annotated[int, Field(ge=-500)]
    latitude: Annotated[float, Field(ge=-90, le=90)]
    is_public: bool
    opened_on: date
    sensors: list[Annotated[str, Field(max_length=40)]]


class Album(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    title: Annotated[str, Field(min_length=1, max_length=80)]
    year: Annotated[int, Field(ge=1900)]
    photos: list[UploadFile]


class Reading(BaseModel):
    sensor: Annotated[str, Field(pattern="^[a-z]+-[0-9]+$")]
    value: Annotated[float, Field(ge=-100)]
    moment: AwareDatetime


class Report(BaseModel):
    readings: list[Reading]


class Receipt(BaseModel):
    count: Annotated[int, Field(ge=0)]


class ReportMessage(BaseModel):
    type: Literal["report"]
    payload: Report


class CheckedMessage(BaseModel):
    type: Literal["checked"] = "checked"
    payload: Report


def litestar_app():
    count_parameter = Annotated[int, Parameter(ge=0)]

    @litestar.post("/stations", status_code=200)
    async def add_station(
        data: Annotated[Station, Body(media_type="application/x-www-form-urlencoded")],
    ) -> Receipt:
        return Receipt(count=len(data.sensors))

    @litestar.post(["/albums", "/archives"], status_code=200, request_max_body_size=None)
    async def add_album(data: Annotated[Album, Body(media_type="multipart/form-data")]) -> Receipt:
        return Receipt(count=len(data.photos))

    @litestar.get("/events")
    async def watch_readings(count: count_parameter) -> ServerSentEvent:
        return ServerSentEvent(
            ServerSentEventMessage(reading.model_dump_json(), event=None)
            async for reading in readings(Reading, count)
        )

    @litestar.get("/readings")
    async def export_readings(count: count_parameter, blocks: bool = False) -> Stream:
        if blocks:
            lines = (f"{item.model_dump_json()}\n" for item in blocking_readings(Reading, count))
        else:
            lines = (f"{item.model_dump_json()}\n" async for item in readings(Reading, count))
        return Stream(lines, media_type="application/jsonl")

    @litestar.post("/readings", status_code=200)
    async def import_readings(body: bytes) -> Receipt:
        return Receipt(count=len([Reading.model_validate_json(line) for line in body.splitlines()]))

    @litestar.websocket_listener("/live")
    async def on_report(data: str) -> str:
        message = ReportMessage.model_validate_json(data)
        return CheckedMessage(payload=message.payload).model_dump_json()

    handlers = [add_station, add_album, watch_readings, export_readings, import_readings, on_report]
    return litestar.Litestar(handlers, logging_config=None)


def mcp_server():
    server = MCPServer("Weather stations", log_level="ERROR")

    @server.tool(name="checkReport")
    async def check_report(readings: list[Reading]) -> Report:
        return Report(readings=readings)

    return server
