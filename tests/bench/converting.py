"""The order of the `serving` suite, sent to v1 and answered by a v2 that differs from it."""

import asyncio
import sys

import yaml

from tests.bench.converting_shapes import CONVERTER, SHAPES, compared
from tests.bench.measuring import Row
from tests.bench.serving import in_process
from tests.support.projects import Project

TARGET = 1.5
CONVERTERS = {
    "consignment": CONVERTER,
    "order": """
        V2_LACKS = ("customer",)

        def v2_first_name(source):
            return source.customer.partition(" ")[0]

        def v2_last_name(source):
            return source.customer.partition(" ")[2]

        def v1_customer(source):
            return f"{source.first_name} {source.last_name}"
    """,
    "line": """
        V2_LACKS = ("price",)

        def v2_cents(source):
            return round(source.price * 100)

        def v1_price(source):
            return source.cents / 100
    """,
}


def _replace(schema, old, **new):
    del schema["properties"][old]
    schema["properties"] |= new
    schema["required"] = [name for name in schema["required"] if name != old] + [*new]


def unchanged(_schemas):
    pass


def renamed(schemas):
    count = schemas["Line"]["properties"]["quantity"] | {"x-renamed-from": "quantity"}
    _replace(schemas["Line"], "quantity", count=count)


def split(schemas):
    renamed(schemas)
    text = {"type": "string", "maxLength": 80}
    _replace(schemas["Order"], "customer", first_name=text, last_name=text)


def in_cents(schemas):
    split(schemas)
    _replace(schemas["Line"], "price", cents={"type": "integer", "minimum": 0})


CHANGES = {
    "Bridged, with no change": unchanged,
    "A rename in each line": renamed,
    "That, and a converter for the order": split,
    "Those, and a converter for each line": in_cents,
}


def rows(corpus, scratch):
    text = (corpus / "bench/orders.yaml").read_text()
    files = {f"handlers/v1_v2/{name}.py": code for name, code in CONVERTERS.items()}
    sys.path.insert(0, str(Project(scratch).write({"handlers/__init__.py": "", **files}).root))
    apps = {"direct": Project(scratch / "direct").spec(text).generate().app(_echo)}
    for name, change in CHANGES.items():
        document = yaml.safe_load(text)
        change(document["components"]["schemas"])
        versions = "{implemented: v2, majors: {v1: {}, v2: {prefix: /v2}}}"
        project = Project(scratch / change.__name__).spec(text, versions=versions)
        apps[name] = project.write({"spec/v2/openapi.json": document}).generate().app(_echo)
    cpu = asyncio.run(in_process(apps))
    for name in CHANGES:
        yield Row(name, cpu[name], "µs", "direct", cpu["direct"], TARGET)
    for n, (name, shape) in enumerate(SHAPES.items()):
        yield asyncio.run(compared(name, shape, scratch / f"shape{n}", TARGET))


def _echo(request, _context):
    return request.body
