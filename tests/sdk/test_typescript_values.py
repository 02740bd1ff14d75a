"""In TypeScript, values have the types that the compiler says, and lose nothing on the way."""

import json
import subprocess

import pytest

from apivow.emit.sdk.typescript.examples import typescript_example
from apivow.ir.api import Api
from apivow.ir.sdk.plan import Plan
from tests.sdk.api import NUMBER, TEXT, body, operation
from tests.support.drivers import WITH_SDKS
from tests.support.projects import Project
from tests.support.schemas import json_content, record, ref
from tests.support.typescript import compile_typescript
from tests.support.wires import Reply, reply, scripted

pytestmark = pytest.mark.slow

LONG, DECIMAL = NUMBER | {"format": "int64"}, {"type": "number", "format": "decimal"}
PASSWORD = TEXT | {"format": "password"}


def named(name, schema=TEXT):
    return schema | {"x-sdk-name": name}


def echo(name, schema):
    sent = body("application/json", ref(schema))
    return {"post": operation(f"t.{name}", json_content(ref(schema)), requestBody=sent)}


SCHEMAS = {
    "Numbers": record(
        *("long", "small", "price", "ratio"),
        long=LONG,
        small=LONG | {"minimum": 0, "maximum": 9},
        price=DECIMAL,
        ratio={"type": "number"},
        prices={"type": "array", "items": DECIMAL},
        either={"oneOf": [TEXT, record(ratio={"type": "number"})]},
    ),
    "Names": record(
        *("@id", "pets", "owners"),
        **{"@id": named("id")},
        pets={"type": "array", "items": {"oneOf": [ref("Cat"), ref("Dog")]}},
        owners={"additionalProperties": {"anyOf": [ref("Firm"), ref("Person")]}, "type": "object"},
    ),
    "Cat": record("@type", "n", **{"@type": named("kind", {"const": "cat"})}, n=named("lives")),
    "Dog": record("@type", **{"@type": named("kind", {"const": "dog"})}),
    "Firm": record("vat", vat=TEXT, n=named("title")),
    "Person": record("age", age=NUMBER, n=named("name")),
    "Login": record(
        "user",
        user=TEXT,
        pw=named("password", PASSWORD),
        pin=TEXT | {"writeOnly": True},
        spares={"type": "array", "items": PASSWORD},
    ),
    "Team": record(
        lead={"anyOf": [ref("Firm"), ref("Login")]},
        members={"type": "array", "items": ref("Login")},
        tags={"type": "array", "items": TEXT},
    ),
    "Keys": {"type": "object", "additionalProperties": {"type": "array", "items": PASSWORD}},
    "Rows": record(v=named("rows", {"type": "array", "items": ref("Firm")}), nx=named("next")),
}
PAGES = {"x-pagination": {"items": "v", "next_link": "nx"}}
PATHS = {
    "/numbers": echo("numbers", "Numbers"),
    "/names": echo("names", "Names"),
    "/team": {"get": operation("t.team", json_content(ref("Team")))},
    "/keys": {"get": operation("t.keys", json_content(ref("Keys")))},
    "/rows": {"get": operation("t.rows", json_content(ref("Rows")), **PAGES)},
}
PROGRAM = """
import { ApiError, Client, Decimal } from "./index.js";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

export async function numbers(client: Client) {
  const price = new Decimal("0.10000000000000000001");
  const got = await client.t.numbers({ long: 2n ** 63n - 1n, small: 1, price, ratio: 1 });
  true satisfies Same<typeof got.long, number | bigint>;
  true satisfies Same<typeof got.small, number>;
  true satisfies Same<typeof got.price, number | Decimal>;
  const ratio = typeof got.either === "object" && got.either.ratio;
  const values = [got.long, got.price, got.ratio, ratio, ...got.prices!];
  return values.map((value) => `${value!.constructor.name} ${value}`);
}

export async function names(client: Client) {
  const got = await client.t.names({
    id: "a",
    pets: [{ kind: "cat", lives: "9" }],
    owners: { n: { vat: "v", title: "F" }, b: { age: 1, name: "P" } },
  });
  for (const pet of got.pets) if (pet.kind === "cat") pet.lives satisfies string;
  return got;
}

declare const format: (value: unknown) => string;

async function printed(call: Promise<unknown>) {
  const data = await call.catch((error: ApiError) => error);
  return { text: format(data), data: data instanceof ApiError ? data.body : data };
}

export const team = (client: Client) => printed(client.t.team());
export const keys = (client: Client) => printed(client.t.keys());

export async function rows(client: Client) {
  const titles: (string | undefined)[] = [];
  for await (const firm of client.t.rows()) titles.push(firm.title);
  return titles;
}
"""


@pytest.fixture(scope="module")
def run(module_project):
    document = {"paths": PATHS, "components": {"schemas": SCHEMAS}}
    generated = module_project.write(WITH_SDKS).spec(document).generate()
    contract = module_project.load().contract
    plan = Plan(Api(contract.majors["v1"], contract))
    calls = (typescript_example(own, plan.api.request_examples) for own in plan.methods.values())
    examples = "".join(f"(async (client: Client) => {{ {call} }});\n" for call in calls)
    sdk = Project(generated.folder / "sdk/v1/typescript")
    compile_typescript(sdk.write({"src/program.ts": PROGRAM + examples}).root)

    def run(function, *replies):
        code = f"""import {{ Client }} from "./index.js";
            import {{ {function} }} from "./program.js";
            import {{ inspect }} from "node:util";
            globalThis.format = (value) => inspect(value, {{ depth: null }});
            const client = new Client({{ baseUrl: process.argv[1] }});
            console.log(JSON.stringify(await {function}(client)));"""
        with scripted(*replies) as server:
            command = ["node", "--input-type=module", "-e", code, server.url]
            output = subprocess.check_output(command, cwd=sdk.root / "dist", timeout=45)
        return json.loads(output), server.seen[0].body

    return run


def test_a_number_is_exact_where_its_type_says_so_and_a_number_elsewhere(run):
    answer = b"""{"long": -9223372036854775807, "small": 1, "price": 0.10000000000000000001,
        "ratio": 100000000000000000001, "either": {"ratio": 0.10000000000000000001},
        "prices": [19.90, 1E-400, 12345678901234567890, 0.30000000000000004, 1500e-3]}"""

    values, sent = run("numbers", Reply(200, (answer,)))

    assert (
        sent == b'{"long":9223372036854775807,"small":1,"price":0.10000000000000000001,"ratio":1}'
    )
    assert values == [
        *("BigInt -9223372036854775807", "Decimal 0.10000000000000000001"),
        *("Number 100000000000000000000", "Number 0.1"),
        *("Number 19.9", "Decimal 1E-400", "Decimal 12345678901234567890"),
        *("Number 0.30000000000000004", "Number 1.5"),
    ]


def test_an_integer_with_a_point_is_not_rounded(run):
    answer = b'{"long": 9007199254740993.0, "small": 1.0, "price": 1, "ratio": 1, "prices": []}'

    assert run("numbers", Reply(200, (answer,)))[0][0] == "BigInt 9007199254740993"


def test_properties_have_their_sdk_names_at_any_depth(run):
    wire = {
        "@id": "a",
        "pets": [{"@type": "cat", "n": "9"}],
        "owners": {"n": {"vat": "v", "n": "F"}, "b": {"age": 1, "n": "P"}},
    }
    newer = {"pets": [*wire["pets"], {"@type": "eel", "n": 1}], "id": "another", "more": 1}

    got, sent = run("names", reply(wire | newer))

    assert json.loads(sent) == wire
    assert got == {
        "id": "a",
        "pets": [{"kind": "cat", "lives": "9"}, {"kind": "eel", "n": 1}],
        "owners": {"n": {"vat": "v", "title": "F"}, "b": {"age": 1, "name": "P"}},
        "more": 1,
    }


def test_pages_are_walked_by_those_names(run):
    pages = ({"v": [{"vat": "", "n": "A"}], "nx": "/more"}, {"v": [{"vat": "", "n": "B"}]})
    assert run("rows", *map(reply, pages))[0] == ["A", "B"]


LOGIN = {"user": "ada", "pw": "hush", "pin": "hush", "spares": ["hush"]}


@pytest.mark.parametrize(
    ("function", "answer", "shown"),
    [
        ("team", {"members": [LOGIN], "tags": ["red"]}, ["ada", "red", "password: [hidden]"]),
        ("team", {"lead": LOGIN}, ["ada", "pin: [hidden]"]),
        ("team", {"members": [LOGIN], "tags": 1}, [".tags is not a list"]),
        ("keys", {"ada": ["hush"]}, ["ada: [ [hidden] ]"]),
    ],
)
def test_a_secret_is_kept_but_not_printed(run, function, answer, shown):
    got, _ = run(function, reply(answer))

    assert "hush" not in got["text"]
    assert [text for text in shown if text not in got["text"]] == []
    assert json.dumps(got["data"]).count("hush") == json.dumps(answer).count("hush")
