"""The SDKs and a server agree on every digit, and on what a client may send back."""

import importlib
import subprocess
import sys
from decimal import Decimal

import pytest
from pydantic import create_model

from tests.support.commands import passes
from tests.support.drivers import WITH_SDKS
from tests.support.projects import Project
from tests.support.schemas import json_content, record, ref
from tests.support.servers import serving_app
from tests.support.typescript import compile_typescript

DECIMAL, TEXT = {"type": "number", "format": "decimal"}, {"type": "string"}
COMPONENTS = {
    "Price": record(amount=DECIMAL, n={"type": "number"}, at=TEXT | {"format": "date-time"}),
    "Vault": record(name=TEXT) | {"additionalProperties": TEXT | {"format": "password"}},
    "Rates": {"type": "object", "patternProperties": {"^[A-Z]+$": DECIMAL}},
    "Note": record("noteId", "text", noteId={"type": "integer", "readOnly": True}, text=TEXT),
}


def operation(name, body=None, result=None, **more):
    response = {"description": "Done", **json_content(result or {})}
    request = {"requestBody": {"required": True, **json_content(body)}} if body else {}
    return {"tags": ["t"], "x-sdk-name": name, "responses": {"200": response}, **request, **more}


@pytest.fixture(scope="module")
def api(module_project):
    least = {"name": "least", "in": "query", "schema": DECIMAL}
    notes = record(notes={"type": "array", "items": ref("Note")})
    paths = {
        "/price": {"post": operation("price", ref("Price"), ref("Price"), parameters=[least])},
        "/note": {
            "get": operation("load", result=ref("Note")),
            "put": operation("save", ref("Note")),
        },
        "/vault": {"put": operation("lock", ref("Vault"), ref("Vault"))},
        "/rates": {"put": operation("quote", ref("Rates"), ref("Rates"))},
        "/notes": {"put": operation("save_all", notes)},
    }
    info = {"title": "Exact values", "version": "1.0.0"}
    module_project.write(WITH_SDKS)
    document = {"info": info, "paths": paths, "components": {"schemas": COMPONENTS}}
    generated, seen = module_project.spec(document).generate(), []

    def handle(request, _):
        seen.append(request)
        body = getattr(request, "body", None) or generated.models.Note(note_id=7, text="a")
        return body if type(body).__name__ in (*COMPONENTS, "dict") else {}

    sys.path.insert(0, folder := str(generated.folder / "sdk/v1/python"))
    sdk = importlib.import_module("exact_values_sdk")
    sys.path.remove(folder)
    with (
        serving_app(generated.app(handle)) as http,
        sdk.Client(base_url=str(http.base_url)) as client,
    ):
        yield client.t, seen, str(http.base_url)


def test_decimals_and_moments_are_exact(api):
    resource, seen, _ = api
    amount, at = Decimal("12345678901234567890.1234567890"), "2027-01-01T00:00:00.123456789Z"

    first = resource.price(amount=amount, least=amount, n=1.5, at=at)
    second = resource.price(amount=first.amount, at=first.at)

    assert {str(own) for own in (seen[-2].least, seen[-1].body.amount, second.amount)} == {
        str(amount)
    }
    assert (repr(first.n), second.model_dump(mode="json")["at"]) == ("1.5", at)


def test_a_decimal_is_exact_where_its_place_has_no_type(api):
    rates = {"USD": Decimal("12345678901234567890.1234567890"), "EUR": Decimal("1.5")}

    assert repr(api[0].quote(body=rates)) == repr(rates)


def test_a_secret_in_a_further_key_is_not_printed(api):
    vault = api[0].lock(name="a", extra_body={"door": "hunter2"})

    assert (repr(vault), vault.model_extra) == ("Vault(name='a', door=...)", {"door": "hunter2"})


def test_a_key_with_half_a_surrogate_pair_is_not_sent_rewritten(api):
    sizes = create_model("Sizes", by_name=dict[str, int])(by_name={chr(0xDC80): 1})

    with pytest.raises(ValueError, match="half of a surrogate pair"):
        api[0].lock(name="a", extra_body={"door": sizes})


def test_a_fetched_object_is_taken_as_input(api):
    resource, seen, _ = api
    note = resource.load()

    resource.save(**dict(note))
    resource.save_all(notes=[note])

    assert seen[-2].body.model_dump() == {"text": "a"}
    assert seen[-1].body.model_dump() == {"notes": [{"text": "a"}]}


@pytest.mark.slow
def test_a_fetched_object_is_typed_as_input(api, module_project):
    usage = """
        from exact_values_sdk import Client


        def again(client: Client) -> None:
            client.t.save_all(notes=[client.t.load()])
    """
    sdk = Project(module_project.root / "generated/sdk/v1/python").write({"usage.py": usage})

    passes(sdk.mypy("usage.py"))


@pytest.mark.slow
def test_a_fetched_object_is_taken_as_input_in_typescript(api, module_project):
    _, seen, url = api
    usage = f"""
        import {{ Client }} from "./index.js";

        const client = new Client({{ baseUrl: "{url}" }});
        const note = await client.t.load();
        await client.t.save(note);
        await client.t.save({{ ...note, text: "b" }});
        await client.t.saveAll({{ notes: [note] }});
    """
    sdk = Project(module_project.root / "generated/sdk/v1/typescript")
    compile_typescript(sdk.write({"src/usage.ts": usage}).root)

    subprocess.run(["node", "dist/usage.js"], cwd=sdk.root, check=True, timeout=45)

    bodies = [request.body.model_dump() for request in seen[-3:]]
    assert bodies == [{"text": "a"}, {"text": "b"}, {"notes": [{"text": "a"}]}]
