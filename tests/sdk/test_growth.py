"""An SDK from an old spec, against a generated server with every kind of additive change."""

import copy
import json
from typing import get_args

import pytest

from apivow.runtime import Principal
from tests.sdk.api import NUMBER, TEXT, body, events, operation, parameter
from tests.support.drivers import LANGUAGES, WITH_SDKS, Failed, driving
from tests.support.projects import Project
from tests.support.schemas import json_content, record, ref
from tests.support.servers import serving_app


def variant(kind, **properties):
    return record("kind", *properties, kind={"const": kind}, **properties)


OLD = {
    "document": {
        "openapi": "3.2.0",
        "security": [{"token": ["read"]}],
        "paths": {
            "/things": {
                "post": operation(
                    "things.create",
                    json_content(ref("Thing")),
                    requestBody=body("application/json", record("text", text=TEXT)),
                    parameters=[
                        parameter("size", "query", {**NUMBER, "maximum": 5}, required=True)
                    ],
                )
            },
            "/feed": {
                "get": operation(
                    "things.watch", {"content": events(message={"$ref": "protocol.yaml#/outbound"})}
                )
            },
        },
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {
                "Thing": record(
                    "state",
                    state={"type": "string", "x-extensible-enum": ["new"]},
                    scopes={"type": "array", "items": {**TEXT, "x-extensible-enum-from": "scopes"}},
                    shapes={"type": "array", "items": ref("Shape")},
                    note={"type": ["string", "null"]},
                ),
                "Shape": {"x-extensible-union": True, "oneOf": [variant("dot", x=NUMBER)]},
            },
        },
    },
    "errors": {"http": {"gone": {"status": 410}}},
    "scopes": {"scopes": {"read": {}}},
    "protocol": {"outbound": {"made": {"payload": record("n", n=NUMBER)}}},
    "versions": {"majors": {"v1": {"prefix": "/v1"}}},
}
THING = {
    "state": "archived",
    "scopes": ["read", "write"],
    "shapes": [{"kind": "dot", "x": 1, "y": 2}, {"kind": "ring", "radius": 3}],
    "note": "Never null now.",
    "owner": {"name": "A"},
}
MESSAGES = [{"type": "made", "payload": {"n": 1, "by": "A"}}, {"type": "lost", "payload": [1]}]


def grown():
    new = copy.deepcopy(OLD)
    document, schemas = new["document"], new["document"]["components"]["schemas"]
    create, watch = document["paths"]["/things"]["post"], document["paths"]["/feed"]["get"]
    document["paths"]["/things"]["get"] = operation("things.list")
    document["security"].append({})
    create["parameters"] = [parameter("size", "query", NUMBER), parameter("X-Trace", "header")]
    create["requestBody"] = body("application/json", record(text=TEXT, colour=TEXT), required=False)
    create["requestBody"]["content"]["text/plain"] = {"schema": TEXT}
    create["responses"]["200"]["headers"] = {"X-Left": {"schema": NUMBER}}
    create["responses"]["200"]["content"]["text/csv"] = {"schema": TEXT}
    create["responses"]["423"] = {"description": "Locked"}
    create["x-errors"] = ["locked"]
    create["x-deprecation"] = {"since": "2098-01-01", "sunset": "2099-01-01"}
    frames = events(progress=NUMBER)["text/event-stream"]["itemSchema"]["oneOf"]
    watch["responses"]["200"]["content"]["text/event-stream"]["itemSchema"]["oneOf"] += frames
    thing = schemas["Thing"]["properties"]
    thing |= {"owner": record(name=TEXT), "note": TEXT}
    thing["state"]["x-extensible-enum"].append("archived")
    schemas["Shape"]["oneOf"] = [variant("dot", x=NUMBER, y=NUMBER), variant("ring", radius=NUMBER)]
    new["errors"]["http"]["locked"] = {"status": 423, "description": "Not now."}
    new["scopes"]["scopes"]["write"] = {}
    new["protocol"]["outbound"]["made"]["payload"] = record("n", n=NUMBER, by=TEXT)
    new["protocol"]["outbound"]["lost"] = {"payload": {"type": "array"}}
    new["versions"]["majors"]["v1"]["aliases"] = ["/latest"]
    return new


def written(project, spec):
    others = {name: json.dumps(spec[name]) for name in ("errors", "scopes", "versions")}
    project.write({"spec/v1/protocol.yaml": spec["protocol"]})
    return project.spec(spec["document"], **others)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return written(Project(tmp_path_factory.mktemp("old")).write(WITH_SDKS), OLD).generate()


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return written(Project(tmp_path_factory.mktemp("new")), grown()).generate()


@pytest.fixture(scope="module")
def url(new):
    api, models = new.api("feed"), new.models

    async def feed():
        yield api.ThingsWatchProgressEvent(data=50)
        for kind, each in zip(get_args(models.OutboundMessage.__origin__), MESSAGES, strict=True):
            yield api.ThingsWatchMessageEvent(data=kind.model_validate(each))

    def handle(request, _context):
        if not hasattr(request, "body"):
            return feed()
        if request.body.text == "locked":
            raise new.module("errors").Locked
        return new.api("things").ThingsCreate200(body=models.Thing.model_validate(THING), x_left=1)

    async def admit(_token, _req):
        return Principal(subject="me", scopes={"read"})

    with serving_app(new.app(handle, {"token": admit})) as client:
        yield str(client.base_url)


def test_the_gate_calls_these_changes_additive(old, new):
    specs = [each.folder.with_name("spec") for each in (old, new)]
    diff = Project(old.folder.parent).run("diff", *specs, "--format", "json")
    findings = json.loads(diff.stdout)["findings"]
    assert {each["rule"] for each in findings if each["verdict"] == "additive"} >= {
        *("request-widened", "response-narrowed", "field-added", "value-added", "content-added"),
        *("operation-added", "prefix-added", "parameter-added", "presence-relaxed"),
        *("error-status-changed", "security-relaxed", "registry-entry-added"),
        "deprecation-announced",
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_nothing_fails_and_nothing_is_lost(language, old, url):
    with driving(language, old) as sdk:
        sdk.connect(url, token="token")
        assert sdk.call("things.create", size=1, text="a") == THING
        assert sdk.call("things.watch") == [["progress", 50], *(["message", m] for m in MESSAGES)]
        with pytest.raises(Failed) as failed:
            sdk.call("things.create", size=1, text="locked")
    error = failed.value
    assert (error.status, error.code, error.message) == (423, "locked", "Not now.")
