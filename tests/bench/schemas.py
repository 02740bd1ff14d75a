"""An echo of each common kind of schema, beside Litestar with models generated from the same."""

import asyncio
import json
import sys
from importlib import import_module
from types import SimpleNamespace
from uuid import UUID

from tests.bench import orders, peer
from tests.bench.calls import Call
from tests.bench.measuring import Row
from tests.bench.serving import in_process
from tests.support.projects import Project
from tests.support.schemas import array, echo_path, record, ref

SIZES = (3, 60)
TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
COMPONENTS = {
    "Base": record("id", "at", id=TEXT | {"format": "uuid"}, at=TEXT | {"format": "date-time"}),
    "Cat": record("kind", "lives", kind={"const": "cat"}, lives=WHOLE),
    "Dog": record("kind", "bark", kind={"const": "dog"}, bark=TEXT),
    "Card": record("number", number=TEXT, year=WHOLE),
    "Bank": record("iban", iban=TEXT, bic=TEXT),
}
# Each with the items that are sent, in turn.
KINDS = {
    "A closed object": (
        record("a", "b", a=TEXT, b=WHOLE) | {"additionalProperties": False},
        [{"a": "text", "b": 7}],
    ),
    "An open object": (
        record("a", "b", a=TEXT, b=WHOLE) | {"additionalProperties": True},
        [{"a": "text", "b": 7, "further": 1}],
    ),
    "3 of 40 optional properties": (
        record(**{f"p{n}": TEXT for n in range(40)}),
        [{"p0": "a", "p7": "b", "p9": "c"}],
    ),
    "Defaults": (
        record("a", a=TEXT, b=WHOLE | {"default": 3}, c=array(TEXT, default=[])),
        [{"a": "text", "b": 3, "c": []}, {"a": "text"}],
    ),
    "Nullable properties": (
        record("a", a={"type": ["string", "null"]}, b={"anyOf": [ref("Card"), NULL]}),
        [{"a": None, "b": {"number": "4242"}}],
    ),
    "`allOf`, a UUID and a date-time with an offset": (
        {"allOf": [ref("Base"), record("state", state=TEXT | {"enum": ["open", "shut"]})]},
        [
            {
                "id": str(UUID(int=7**42, version=4)),
                "at": "2026-03-01T09:00:00+01:00",
                "state": "open",
            }
        ],
    ),
    "A map and untyped JSON": (
        record("a", a={"type": "object", "additionalProperties": TEXT}, b={"type": "object"}),
        [{"a": {"en": "chair", "fr": "chaise"}, "b": {"sizes": [1, 2]}}],
    ),
    "A union with a `const` and no discriminator": (
        {"oneOf": [ref("Cat"), ref("Dog")]},
        [{"kind": "cat", "lives": 9}, {"kind": "dog", "bark": "loud"}],
    ),
    "An untagged union": (
        {"oneOf": [ref("Card"), ref("Bank")]},
        [{"number": "4242", "year": 2030}, {"iban": "DE89", "bic": "COBA"}],
    ),
    "`multipleOf: 0.01`": (
        record("a", a={"type": "number", "multipleOf": 0.01}, b=TEXT),
        [{"a": 12.25, "b": "text"}],
    ),
}


class Echo(Call):
    def check(self, status, data):
        """The answers differ, since Litestar writes null for what is absent."""
        assert status == 200, (self.work, data)
        assert len(json.loads(data)["items"]) == len(self.body["items"]), (self.work, data)


def rows(_corpus, scratch):
    project = Project(scratch).spec(_document())
    apps = {"apivow": _apivow(project), "Litestar": _litestar(project)}
    for n, (kind, (_, items)) in enumerate(KINDS.items()):
        for size in SIZES:
            body = {"items": (items * size)[:size]}
            call = Echo(f"{kind}, {size} items", "POST", f"/{n}", body)
            cpu = asyncio.run(in_process(apps, call))
            yield Row(call.work, cpu["apivow"], "µs", "Litestar", cpu["Litestar"])


def _document():
    bodies = {
        f"Body{n}": record("items", items=array(schema))
        for n, (schema, _) in enumerate(KINDS.values())
    }
    return {
        "security": [{"token": []}],
        "paths": {f"/{n}": echo_path(ref(name)) for n, name in enumerate(bodies)},
        "components": {
            "schemas": COMPONENTS | bodies,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _apivow(project):
    async def echo(request, _context):
        return request.body

    generated = project.generate()
    api, wiring = generated.api("echo").EchoApi, generated.module("app")
    handlers = SimpleNamespace(**{name: echo for name in vars(api) if name[0] != "_"})
    authenticators = wiring.Authenticators(token=orders.authenticate)
    return wiring.create_app(wiring.Handlers(echo=handlers), authenticators)


def _litestar(project):
    import litestar

    def route(n):
        model = getattr(models, f"Body{n}")

        @litestar.post(f"/{n}", status_code=200)
        async def echo(data: model) -> model:
            return data

        return echo

    options = ("--use-annotated", "--collapse-root-models", "--enum-field-as-literal=all")
    document, output = project.root / "spec/v1/openapi.json", project.root / "peer_models.py"
    peer.generate_models(document, output, *options)
    sys.path.insert(0, str(project.root))
    models = import_module("peer_models")
    return orders.litestar_app([route(n) for n in range(len(KINDS))])
