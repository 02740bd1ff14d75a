"""Renames and converters, between a v1 and a v2 that differ in each way."""

import ast
import json
import re
import sys
from copy import deepcopy
from types import ModuleType

import pytest

from apivow.compat import fits
from apivow.ir.api import apis_of
from apivow.runtime import ABSENT, ApiError, Invalid, Unimplemented
from tests.support.majors import NUMBER, TEXT, content, echo, pair, was, write
from tests.support.projects import Generated
from tests.support.schemas import record, ref
from tests.support.servers import serving_app
from tests.support.sockets import connected


@pytest.fixture
def converters(monkeypatch):
    def provide(schema, **functions):
        module = ModuleType(f"handlers.v1_v2.{schema}")
        for name, function in functions.items():
            if callable(function):
                function.__module__ = module.__name__
            setattr(module, name, function)
        monkeypatch.setitem(sys.modules, module.__name__, module)

    return provide


class Echo:
    """Answers with the body that it is given, and keeps that as JSON."""

    def __init__(self, generated):
        self.client = generated.client(self._handle)

    def _handle(self, request, _context):
        self.seen = json.loads(request.body.model_dump_json())
        return request.body


def tree(name, colour, blue):
    """The same schemas under other names."""
    is_new = name != "name"
    named = was("name") if is_new else TEXT
    shade = {"enum": ["red", blue], **({"x-renamed-values": {blue: "blue"}} if is_new else {})}
    kind = {"const": blue, **({"x-renamed-values": {blue: "blue"}} if is_new else {})}
    swapped = {"a": was("b"), "b": was("a")} if is_new else {"a": TEXT, "b": TEXT}
    leaf = record(name, **{name: named}) | ({"x-renamed-from": "Leaf"} if is_new else {})
    leaf_name = "Tip" if is_new else "Leaf"
    node = record(
        **swapped,
        **{colour: was("colour", ref("Shade")) if is_new else ref("Shade")},
        children={"type": "array", "items": ref("Node")},
        by_key={"type": "object", "additionalProperties": ref(leaf_name)},
        maybe={"anyOf": [ref(leaf_name), {"type": "null"}]},
        either={"oneOf": [ref(leaf_name), record("size", size=NUMBER), ref("Shade")]},
        tagged={"oneOf": [record("k", k={"const": "x"}), record("k", k=kind, **{name: named})]},
        mixed={"anyOf": [ref(leaf_name), record("size", size=NUMBER, shade=ref("Shade"))]},
        couple={"type": "array", "prefixItems": [TEXT, ref("Shade")], "items": False},
        heir={"allOf": [ref(leaf_name), record(age=NUMBER)], "dependentRequired": {"age": [name]}},
    )
    return echo("echo", ref("Node")), {"Node": node, "Shade": shade, leaf_name: leaf}


def tree_value(name, colour, blue, a, b):
    leaf = {name: "blue"}
    inner = {
        "mixed": leaf,
        "either": blue,
        "maybe": None,
        "children": [{"either": {"size": 1}}],
        a: "first",
    }
    return {
        a: "first",
        b: "second",
        colour: blue,
        "children": [inner],
        "by_key": {"name": leaf},
        "maybe": leaf,
        "either": leaf,
        "tagged": {"k": blue, **leaf},
        "mixed": {"size": 1, "shade": blue, **leaf},
        "couple": ["blue", blue],
        "heir": {"age": 3, **leaf},
    }


@pytest.mark.parametrize("implemented", ["v1", "v2"])
def test_renames_need_no_code_wherever_they_occur(project, implemented):
    names = {"v1": ("name", "colour", "blue"), "v2": ("title", "shade", "navy")}
    values = {"v1": tree_value(*names["v1"], "a", "b"), "v2": tree_value(*names["v2"], "b", "a")}
    write(project, tree(*names["v1"]), tree(*names["v2"]), implemented=implemented)
    server = Echo(project.generate())

    assert not [*project.root.glob("handlers/*/")]
    for major, value in values.items():
        assert server.client.post(f"/{major}/echo", json=value).json == value
        assert server.seen == values[implemented]


@pytest.mark.slow
def test_parameters_headers_events_and_errors_take_the_callers_names(project):
    def major(size, header, name, renamed):
        def named(new, old):
            return {"name": new, **({"x-renamed-from": old} if renamed else {})}

        item = record(**{name: was("name") if renamed else TEXT})
        limit = {"limit_" + size: was("limit_size", NUMBER) if renamed else NUMBER}
        data = {"contentMediaType": "application/json", "contentSchema": ref("Item")}
        stream = {"text/event-stream": {"itemSchema": record(data=data)}}
        given = {"schema": TEXT, **({"x-renamed-from": "X-Size"} if renamed else {})}
        responses = {
            "200": {"description": "It.", "content": stream, "headers": {header: given}},
            "409": content(record("message", message=TEXT, field=TEXT, rival=ref("Item"), **limit)),
        }
        parameters = [{**named(size, "size"), "in": "query", "schema": NUMBER}]
        watch = {"operationId": "watch", "tags": ["it"], "parameters": parameters}
        return {"/it": {"get": {**watch, "responses": responses}}}, {"Item": item}

    old, new = major("size", "X-Size", "name", False), major("count", "X-Count", "title", True)
    generated = write(project, old, new).write({"spec/errors.yaml": "http: {no: {status: 409}}"})
    generated = generated.generate()
    api, item = generated.module("v2.api.it"), generated.module("v2.models").Item(title="Tea")

    async def events():
        yield api.Event(item)

    refusal = ApiError("Lower `count`.", status=409, field="count", rival=item, limit_count=5)

    def handler(request, _context):
        if request.count > 5:
            raise refusal if request.count < 10 else OverflowError
        return api.Watch200(events(), x_count=str(request.count))

    client = generated.client(handler)
    answer = client.get("/v1/it?size=2")

    assert (answer.headers["X-Size"], 'data: {"name":"Tea"}' in answer.text) == ("2", True)
    assert client.get("/v1/it?size=9").json == {
        "message": "Lower `size`.",
        "field": "size",
        "rival": {"name": "Tea"},
        "limit_size": 5,
    }
    client.app.map_exception(OverflowError, lambda _: refusal)
    assert client.get("/v1/it?size=10").json == client.get("/v1/it?size=9").json


def test_a_webhook_is_built_in_its_subscribers_major(project):
    items = [
        record(name=TEXT),
        record(title=was("name")),
        record(label=was("title"), added=TEXT),
    ]
    write(project, *(({}, {"It": item}) for item in items), implemented="v3")
    for number in (1, 2, 3):
        header = {"name": "Old"} if number == 1 else {"name": "New"}
        header |= {"x-renamed-from": "Old"} if number == 2 else {}
        parameters = [{**header, "in": "header", "schema": TEXT}]
        webhooks = {"made": {"post": {"parameters": parameters, "requestBody": content(ref("It"))}}}
        webhooks |= {"gone": {"post": {}}} if number == 3 else {}
        path = f"spec/v{number}/openapi.json"
        project.write({path: json.loads(project.read(path)) | {"webhooks": webhooks}})
    generated = project.generate()
    app, webhooks = generated.app(), generated.module("v3.webhooks")
    item = generated.module("v3.models").It(label="Tea", added="a")

    first, second = (webhooks.made(app, item, new="n", major=major) for major in ("v1", "v2"))

    assert (first.body, first.headers["Old"]) == ('{"name":"Tea"}', "n")
    assert (second.body, second.headers["New"]) == ('{"title":"Tea"}', "n")
    with pytest.raises(LookupError, match="`v1` does not have the webhook `gone`"):
        webhooks.gone(app, major="v1")


def test_a_further_key_never_passes_for_a_property_of_the_other_major(project):
    old, new = record(name=TEXT), record(title=was("name"), secret=TEXT)
    generated = pair(project, *(s | {"additionalProperties": True} for s in (old, new))).generate()
    stored = generated.module("v2.models").It(title="Tea", secret="s", name="forged", other=1)
    client = generated.client(lambda *_: stored)

    assert client.post("/v1/echo", json={"other": 2}).json == {"name": "Tea", "other": 1}
    for key in ("title", "secret"):
        refusal = client.post("/v1/echo", json={key: "mine"})
        assert (refusal.status_code, refusal.json["field"]) == (400, key)


def test_a_decimal_is_not_rounded_on_its_way_to_another_major(project):
    number = {"type": "number"}
    pair(project, record(price=number | {"format": "decimal"}), record(price=number)).generate()

    assert "def v2_price(" in project.read("handlers/v1_v2/it.py")


def test_a_patch_runs_only_the_converters_whose_inputs_it_has(project, converters):
    def major(**fields):
        paths = echo("patch", ref("It"), "patch") | echo("put", ref("It"), "put")
        return paths, {"It": record(**fields, note=TEXT)}

    def v2_size(source):
        return source.width and source.width * source.height

    def v2_cents(source):
        if source.euros and source.euros < 0:
            raise Invalid("it cannot be a debt", "euros")
        return source.euros and source.euros * 100

    old, new = major(width=NUMBER, height=NUMBER, euros=NUMBER), major(size=NUMBER, cents=NUMBER)
    unset = {f"v1_{name}": lambda _: None for name in ("width", "height", "euros")}
    converters(
        "it", v2_size=v2_size, v2_cents=v2_cents, V2_LACKS=("euros", "height", "width"), **unset
    )
    server = Echo(write(project, old, new).generate())

    for sent, seen in (
        ({"note": "a"}, {"note": "a"}),
        ({"euros": 2}, {"cents": 200}),
        ({"width": 2, "height": 3}, {"size": 6}),
    ):
        assert (server.client.patch("/v1/patch", json=sent).status_code, server.seen) == (200, seen)
    for sent, field in (
        ({"height": 3}, "width"),
        ({"width": 3}, "height"),
        ({"euros": -1}, "euros"),
    ):
        refusal = server.client.patch("/v1/patch", json=sent)
        assert (refusal.status_code, refusal.json["field"]) == (400, field)


@pytest.mark.slow
def test_a_patch_never_leaves_an_old_value_beside_a_new_one(project, converters):
    def major(**fields):
        return echo("patch", ref("It"), "patch"), {"It": record(**fields)}

    def v2_place(source):
        address = source.address
        return f"{address.street}, {address.city}"

    def v2_city(source):
        return source.address.city

    def v2_title(source):
        return {"": None, "?": ABSENT}.get(source.name, source.name)

    def v2_size(source):
        return models.ItSize(width=1, height=source.area or None)

    old = major(address=record(street=TEXT, city=TEXT), name=TEXT, area=NUMBER)
    new = major(place=TEXT, city=TEXT, title=TEXT, size=record(width=NUMBER, height=NUMBER))
    forward = {own.__name__: own for own in (v2_place, v2_city, v2_title, v2_size)}
    back = {f"v1_{name}": lambda _: None for name in ("address", "name", "area")}
    converters("it", V2_LACKS=("address", "area", "name"), **forward, **back)
    generated = write(project, old, new).generate()
    server, models = Echo(generated), generated.module("v2.models")

    for sent, seen in (
        ({"address": {"street": "A", "city": "B"}}, {"place": "A, B", "city": "B"}),
        ({"address": {}}, {}),
        ({"name": "?"}, {}),
        ({"area": 2}, {"size": {"width": 1, "height": 2}}),
    ):
        assert (server.client.patch("/v1/patch", json=sent).status_code, server.seen) == (200, seen)
    for sent, field in (
        ({"address": {"city": "B"}}, "address.street"),
        ({"name": ""}, "name"),
        ({"area": 0}, "area"),
    ):
        refusal = server.client.patch("/v1/patch", json=sent)
        assert (refusal.status_code, refusal.json["field"]) == (400, field)


@pytest.mark.parametrize(
    ("price", "sent", "outcome"),
    [
        (lambda it: f"{it.amount} {it.unit}", {"note": "a"}, {"note": "a"}),
        (lambda it: f"{it.amount} {it.unit}", {"unit": "kg"}, 400),
        (lambda it: f"{it.amount} {it.unit}", {"amount": 1}, 400),
        (
            lambda it: f"{it.amount} {it.unit}",
            {"amount": 1, "unit": "g"},
            {"price": "1 g", "unit": "g"},
        ),
        (lambda it: it.amount.real, {"note": "a"}, {"note": "a"}),
        (lambda it: f"1 {it.model_dump().get('unit')}", {"amount": 1}, 500),
        (lambda it: f"1 {it.model_copy().unit}", {"amount": 1}, 500),
        (lambda it: f"1 {deepcopy(it).unit}", {"amount": 1}, 500),
        (lambda it: f"1 {vars(it).get('unit')}", {"amount": 1}, 500),
        (lambda it: f"{it}", {"amount": 1}, 500),
        (
            lambda it: f"{dict(it)['amount']} {vars(it)['unit']} {it == deepcopy(it)}",
            {"amount": 1, "unit": "g", "note": "a"},
            {"price": "1 g True", "unit": "g", "note": "a"},
        ),
        (
            lambda it: it.model_dump_json(exclude_unset=True),
            {"amount": 1},
            {"price": '{"amount":1}'},
        ),
    ],
)
def test_a_patch_watches_a_converter_that_passes_its_source_on(
    project, converters, price, sent, outcome
):
    def major(**fields):
        return echo("patch", ref("It"), "patch"), {"It": record(**fields, unit=TEXT, note=TEXT)}

    def v2_price(source):
        return price(source)

    converters("it", v2_price=v2_price, v1_amount=lambda _: None, V2_LACKS=("amount",))
    server = Echo(write(project, major(amount=NUMBER), major(price=TEXT)).generate())

    status = server.client.patch("/v1/patch", json=sent).status_code
    assert (server.seen if status == 200 else status) == outcome


@pytest.mark.slow
def test_type_checking_refuses_a_stub_a_coroutine_and_a_newly_dropped_property(project):
    pair(project, record(a=TEXT, b=TEXT), record(b=TEXT, c=TEXT)).generate()
    stub = project.read(file := "handlers/v1_v2/it.py")
    written = re.sub(r"assert_never\(.*", "return None", stub).replace(", assert_never", "")

    assert 'to "assert_never" has incompatible type' in project.lint_findings()
    assert project.write({file: written}).lint_findings() == ""
    assert (
        "Coroutine" in project.write({file: written.replace("def ", "async def ")}).lint_findings()
    )
    pair(project.write({file: written}), record(a=TEXT, b=TEXT), record(c=TEXT))
    assert 'add `V2_LACKS: Final = ("a", "b")`' in project.run("generate").stdout
    assert "tuple[Literal['a'], Literal['b']]" in project.lint_findings()


@pytest.mark.slow
def test_an_error_names_the_field_of_the_member_that_was_sent(project):
    def major(**card):
        cash = record("k", k={"const": "cash"}, code=TEXT)
        return {"oneOf": [record("k", k={"const": "card"}, **card), cash]}

    def refuse(*_):
        raise ApiError(status=409, field="code")

    client = pair(project, major(pin=TEXT), major(code=was("pin"))).generate().client(refuse)

    for kind, field in (("card", "pin"), ("cash", "code")):
        assert client.post("/v1/echo", json={"k": kind}).json["field"] == field


@pytest.mark.slow
def test_an_adapted_operations_errors_take_the_callers_names(project):
    def major(size, line, **marks):
        parameters = [{**size, "in": "query", "schema": NUMBER}]
        lines = {"type": "array", "items": record(**line)}
        return echo("echo", record(lines=lines), parameters=parameters, **marks), {}

    generated = write(
        project,
        major({"name": "size"}, {"a": TEXT}),
        major(was("size", {"name": "count"}), {"b": was("a")}, **{"x-meaning-changed-in": ["v2"]}),
        major({"name": "count"}, {"c": was("b"), "new": TEXT}),
        implemented="v3",
    ).generate()
    api = generated.module("v3.api.it")

    def refuse(_request, context):
        field = context.http_request.get_header("Field")
        raise ApiError(f"Mend `{field}`.", status=409, field=field)

    async def adapt(request, context, handlers):
        if request.size:
            raise ApiError("Mend `count`.", status=409, field="count")
        return await handlers.it.echo(api.EchoRequest(), context)

    client = generated.client(refuse, v1=generated.module("v1.adapters").Adapters(echo=adapt))

    for field, own in (("count", "size"), ("lines[2].c", "lines[2].a")):
        answer = client.post("/v1/echo", json={}, headers={"Field": field}).json
        assert (answer["field"], answer["detail"]) == (own, f"Mend `{own}`.")
    assert client.post("/v1/echo?size=1", json={}).json["field"] == "count"


@pytest.mark.slow
def test_start_up_refuses_a_converter_that_is_missing_unwritten_or_outdated(project, converters):
    generated = pair(project, record(a=TEXT, b=TEXT), record(c=TEXT)).generate()

    def stub(source):
        raise Unimplemented

    def wrong_type(source) -> int:
        return len(source.a)

    def wrong_field(source):
        return source.gone

    def partly(source):
        return source.a

    async def awaited(source):
        return source.a + source.b

    def passes_it_on(source):
        return str(source)

    back = {"v1_a": lambda _: None, "v1_b": lambda _: None, "V2_LACKS": ("a", "b")}
    for functions, problem in (
        ({}, "must have `def v2_c.source: v1.It. -> str . None`"),
        ({"v2_c": stub}, "is still a stub"),
        ({"v2_c": wrong_type}, "is out of date"),
        ({"v2_c": awaited}, "is out of date"),
        ({"v2_c": passes_it_on, "V2_LACKS": ("a",)}, 'must have `V2_LACKS: Final = ."a", "b".`'),
        ({"v2_c": wrong_field}, "reads `gone`"),
        ({"v2_c": partly}, "reads `b`, so what callers send there would be lost"),
    ):
        converters("it", **back | functions)
        generated = Generated(generated.folder)
        with pytest.raises(TypeError, match=problem):
            Echo(generated)
    converters("it", **back, v2_c=partly, drop_b=lambda _: None)
    server = Echo(Generated(generated.folder))
    server.client.post("/v1/echo", json={"a": "1", "b": "2"})
    assert server.seen == {"c": "1"}


@pytest.mark.slow
def test_a_named_schema_that_changed_as_a_whole_is_converted_in_parameters_too(project, converters):
    def major(money):
        parameters = [{"name": "least", "in": "query", "schema": ref("Money")}]
        prices = {"type": "array", "items": {"anyOf": [ref("Money"), {"type": "null"}]}}
        return echo("echo", record(prices=prices), parameters=parameters), {"Money": money}

    converters("money", to_v2=lambda text: int(text), to_v1=lambda number: str(number))
    generated = write(project, major(TEXT), major(NUMBER | {"maximum": 9})).generate()
    seen = []
    client = generated.client(lambda request, _: seen.append(request) or request.body)

    assert client.post("/v1/echo?least=2", json={"prices": ["1", None]}).json["prices"] == [
        "1",
        None,
    ]
    assert (seen[0].least, seen[0].body.prices) == (2, [1, None])
    assert client.post("/v1/echo?least=10").json["field"] == "least"
    assert client.post("/v1/echo", json={"prices": ["1", "10"]}).json["field"] == "prices[1]"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            {"anyOf": [record("a", a=TEXT), record("b", a=TEXT, b=TEXT)]},
            {"anyOf": [record("c", c=was("a")), record("b", a=TEXT, b=TEXT)]},
        ),
        (
            {"oneOf": [record("a", a=TEXT), record("b", b=TEXT)]},
            {"oneOf": [record("c", c=TEXT), record("d", d=TEXT)]},
        ),
        (
            record(n=TEXT) | {"additionalProperties": record(a=TEXT, b=TEXT)},
            record(n=TEXT) | {"additionalProperties": record(a=was("b"), b=was("a"))},
        ),
    ],
)
def test_what_only_a_guess_could_convert_is_left_to_an_adapter(project, old, new):
    contract = write(project, (echo("echo", old), {}), (echo("echo", new), {})).load().contract

    assert "cannot be converted" in fits(contract, apis_of(contract))["v1"].adapted["echo"][-1]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (record(b=was("aa")), "`b` is renamed from `aa`, which v1 does not have"),
        (record(b=was("a"), c=was("a")), "not the only one that stands for `a`"),
        (record(z=record(b=was("a"))), "renames nothing that v1 has"),
        (was("Other", record(a=TEXT)), "`It` is renamed from `Other`"),
        (record(a={"enum": ["z"], "x-renamed-values": {"x": "z"}}), "`x` is renamed from `z`"),
        (record(a={"enum": ["y"], "x-renamed-values": {"y": "x"}}), "was already another value"),
        (record(a={"enum": ["x", "z"], "x-renamed-values": {"z": "x"}}), "still lists"),
    ],
)
def test_a_rename_that_means_nothing_or_two_things_is_an_error(project, new, message):
    errors = pair(project, record(a={"enum": ["x", "y"]}), new).errors()

    assert message in errors[0].message


@pytest.mark.slow
def test_a_response_is_built_again_where_the_callers_model_adds_or_drops(project):
    old = record(name=TEXT, size=NUMBER | {"default": 3}, inner=record(a=TEXT))
    new = record(
        title=was("name"), size=NUMBER, inner=record(a=TEXT) | {"additionalProperties": True}
    )
    generated = pair(project, old, new).generate()
    stored = generated.module("v2.models").It(title="Tea", inner={"a": "1", "secret": "2"})

    answer = generated.client(lambda *_: stored).post("/v1/echo", json={}).json

    assert answer == {"name": "Tea", "size": 3, "inner": {"a": "1"}}


@pytest.mark.slow
def test_an_adapter_takes_over_and_what_it_hands_on_is_whole_and_valid(project):
    def major(**fields):
        parameters = [{"name": name, "in": "header", "schema": TEXT} for name in ("Key", "Cursor")]
        return echo("echo", ref("It"), parameters=parameters), {"It": record(**fields)}

    generated = write(project, major(a=TEXT), major(b=TEXT | {"maxLength": 2})).generate()
    api, models = generated.module("v2.api.it"), generated.module("v2.models")
    seen = []

    async def adapt(request, context, handlers):
        body = models.It(b=request.body.a + (request.cursor or ""))
        await handlers.it.echo(api.EchoRequest(body=body), context)
        return request.body

    adapters = generated.module("v1.adapters").Adapters(echo=adapt)
    client = generated.client(lambda request, _: seen.append(request), v1=adapters)
    client.post("/v1/echo", json={"a": "1"}, headers={"Key": "k", "Cursor": "c"})
    refusal = client.post("/v1/echo", json={"a": "123"})

    assert seen == [api.EchoRequest(key="k", body=models.It(b="1c"))]
    assert (refusal.status_code, "`b`" in refusal.text) == (400, False)


@pytest.mark.slow
def test_an_adapter_cannot_forget_a_parameter_that_is_required_or_renamed(project):
    def major(*parameters, **marks):
        parameters = [{"in": "query", "schema": TEXT, **own} for own in parameters]
        return echo("echo", record(), parameters=parameters, **marks), {}

    order = {"enum": ["up", "down"]}
    swapped = order | {"x-renamed-values": {"up": "down", "down": "up"}}
    old = major({"name": "key", "required": True}, {"name": "a", "schema": order}, {"name": "b"})
    new = major(
        {"name": "key"},
        was("a", {"name": "b", "schema": swapped}),
        was("b", {"name": "a"}),
        **{"x-meaning-changed-in": ["v2"]},
    )
    generated = write(project, old, new).generate()
    api, seen = generated.module("v2.api.it"), []

    async def adapt(request, context, handlers):
        await handlers.it.echo(api.EchoRequest(), context)
        return request.body

    adapters = generated.module("v1.adapters").Adapters(echo=adapt)
    client = generated.client(lambda request, _: seen.append(request), v1=adapters)
    client.post("/v1/echo?key=k&a=up&b=text", json={})

    assert seen == [api.EchoRequest(key="k", b="down", a="text")]


@pytest.mark.slow
def test_a_major_is_converted_for_its_neighbours_adapter(project):
    majors = [record(a=TEXT), record(b=was("a")), record(b=TEXT)]
    marks = [{}, {}, {"x-meaning-changed-in": ["v3"]}]
    documents = (
        (echo("echo", ref("It"), **m), {"It": s}) for s, m in zip(majors, marks, strict=True)
    )
    generated = write(project, *documents, implemented="v3").generate()

    async def adapt(request, context, _handlers):
        return type(request.body)(b=f"{request.body.b} from {context.major}")

    client = generated.client(v2=generated.module("v2.adapters").Adapters(echo=adapt))

    assert client.post("/v1/echo", json={"a": "Tea"}).json == {"a": "Tea from v1"}


@pytest.mark.slow
def test_a_tool_is_converted_as_its_operation_is(project):
    old, new = record(name=TEXT), record(title=was("name"))
    write(project, *((echo("echo", ref("It"), **{"x-mcp": True}), {"It": s}) for s in (old, new)))
    server = Echo(project.write({"spec/mcp.yaml": "lenient: true"}).generate())
    call = {"name": "echo", "arguments": {"name": "Tea"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    result = server.client.post("/mcp", json=message).json["result"]

    assert (result["structuredContent"], server.seen) == ({"name": "Tea"}, {"title": "Tea"})


@pytest.mark.slow
def test_a_sockets_messages_are_converted(project):
    def protocol(place, limit):
        payload = {"payload": record(**place)}
        error = {"payload": record("message", message=TEXT, field=TEXT, **limit)}
        socket = {"path": "/live", "security": [], "error": {"type": "error"}}
        outbound = {"moved": payload, "error": error}
        return {"socket": socket, "inbound": {"move": payload}, "outbound": outbound}

    new = protocol({"column": was("x", NUMBER)}, {"width": was("most", NUMBER)})
    write(project, ({}, {}), ({}, {}))
    project.write({"spec/v1/protocol.json": protocol({"x": NUMBER}, {"most": NUMBER})})
    generated = project.write({"spec/v2/protocol.json": new}).generate()
    models = generated.module("v2.models")

    class Handlers(generated.module("v2.messages").SocketApi):
        async def on_move(self, message):
            if message.payload.column > 7:
                field = "column" if message.payload.column == 8 else "payload.column"
                raise ApiError(f"Lower `{field}`.", status=409, field=field, width=7)
            moved = {"column": message.payload.column + 1}
            await self.socket.send(models.MovedMessage(payload=moved))

    with (
        serving_app(generated.app(socket=Handlers)) as client,
        connected(client, "/v1/live") as peer,
    ):
        assert peer.ask("move", {"x": 3}) == {"x": 4}
        assert peer.ask("move", {"x": 8}) == {"message": "Lower `x`.", "field": "x", "most": 7}
        assert peer.ask("move", {"x": 9})["field"] == "payload.x"


@pytest.mark.slow
@pytest.mark.parametrize("is_adapted", [False, True])
@pytest.mark.parametrize(
    ("rule", "status"),
    [({"maxLength": 1_500_000}, 400), ({"minLength": 5000}, 204), ({"pattern": "^PNG"}, 204)],
)
def test_a_spooled_file_is_judged_by_the_handlers_major(
    project, converters, rule, status, is_adapted
):
    def major(**own):
        form = {"schema": ref("It")}
        post = {"operationId": "echo", "tags": ["it"], "x-max-body-bytes": 10**9}
        post["requestBody"] = {"required": True, "content": {"multipart/form-data": form}}
        post["responses"] = {"204": {"description": "Taken"}}
        return {"/echo": {"post": post}}, {"It": record(scan=TEXT | {"format": "binary"} | own)}

    async def adapt(request, context, handlers):
        body = generated.module("v2.models").It(scan=request.body.scan)
        await handlers.it.echo(generated.module("v2.api.it").EchoRequest(body=body), context)

    generated = write(project, major(), major(**rule)).generate()
    converters("it", v2_scan=lambda source: source.scan)
    adapters = {"v1": generated.module("v1.adapters").Adapters(echo=adapt)} if is_adapted else {}
    head = b'--b\r\nContent-Disposition: form-data; name="scan"; filename="a"\r\n\r\n'
    sent = head + b"PNG".ljust(2_000_000) + b"\r\n--b--"
    answer = generated.client(lambda *_: None, **adapters).post(
        "/v1/echo", body=sent, content_type="multipart/form-data; boundary=b"
    )

    assert answer.status_code == status, answer.text


@pytest.mark.parametrize("implemented", ["v1", "v2"])
@pytest.mark.parametrize(
    ("old", "new", "upward", "downward"),
    [
        (
            NUMBER,
            TEXT,
            "changed type from integer to string",
            "changed type from string to integer",
        ),
        (
            {"enum": ["a", "b"]},
            {"enum": ["a", "c"]},
            'no longer allows "b"',
            'no longer allows "c"',
        ),
    ],
)
def test_a_stub_describes_the_way_that_its_value_goes(
    project, implemented, old, new, upward, downward
):
    sides = ({"type": "object", "properties": {"price": price}} for price in (old, new))
    pair(project, *sides, implemented=implemented).generate()

    stub = ast.parse(project.read("handlers/v1_v2/it.py"))

    functions = (node for node in stub.body if isinstance(node, ast.FunctionDef))
    told = {node.name: " ".join(ast.get_docstring(node).split()) for node in functions}
    assert told["v2_price"].endswith(f"from v1 to v2, it {upward}.")
    assert told["v1_price"].endswith(f"from v2 to v1, it {downward}.")
