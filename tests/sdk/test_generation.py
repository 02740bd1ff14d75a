"""What is generated: names, settings, what stays out, and that it all type-checks."""

import json

import pytest

from apivow.contract.diagnostics import CannotRun
from apivow.ir.sdk.method_names import call_names
from tests.sdk.api import TEXT, body, operation, parameter
from tests.support.commands import passes
from tests.support.drivers import LANGUAGES, WITH_SDKS, driving, python_package
from tests.support.schemas import json_content, record, ref
from tests.support.wires import reply, scripted

NAMES = [
    ("get /notes", "listNotes", "Notes", "notes.list"),
    ("post /notes", "createNote", "Notes", "notes.create"),
    ("get /notes/{id}", "getNote", "Notes", "notes.get"),
    ("get /all", "getNotes", "Notes", "notes.get_notes"),
    ("get /notes/{id}/tags", "listNoteTags", "Notes", "notes.list_note_tags"),
    ("put /box", "emptyMailbox", "mailboxes", "mailboxes.empty"),
    ("get /orgs", "repos/list-for-org", "repos", "repos.list_for_org"),
    ("get /api/teams", "list_teams_api_teams_get", "teams", "teams.list"),
    ("get /v1/cards", "GetCards", None, "cards.list"),
    ("post /v1/cards/{id}", None, None, "cards.update"),
    ("post /v1/cards/{id}?beta=true", None, None, "cards.update_beta_true"),
    ("delete /v1/cards/{id}/pins", None, None, "cards.delete_all_pins"),
]
HOSTILE = '"""*/ \\ </script> ${x} `\n\u2028'


def paths(*rows):
    found = {}
    for label, id_, tag, _ in rows:
        method, path = label.split()
        node = {"responses": {"204": {"description": "Done"}}, "tags": [tag] if tag else []}
        node["parameters"] = [parameter("id", "path")] if "{" in path else []
        found.setdefault(path, {})[method] = node | ({"operationId": id_} if id_ else {})
    return {"paths": found}


def names(project, *rows):
    operations = project.spec(paths(*rows)).load().contract.majors["v1"].operations
    return sorted(map(str, call_names(operations).values()))


def sdk_text(project):
    files = (each for each in (project.root / "generated/sdk").rglob("*") if each.is_file())
    return "".join(each.read_text("utf-8") for each in files)


def test_a_name_is_the_same_alone_and_among_others(project):
    assert names(project, *NAMES) == sorted(row[-1] for row in NAMES)
    for row in NAMES:
        assert names(project, row) == [row[-1]]


def test_the_first_keeps_a_name_that_two_want(project):
    rows = [("get /a", "getNote", "notes", None), ("get /b", "notes_get", "notes", None)]
    assert names(project, *rows) == ["notes.get", "notes.notes_get"]
    assert ["x-sdk-name" in each.fix for each in project.load().warnings] == [True]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"x-sdk-name": "a.b"}, "`GET /a` is `a.b` in SDKs"),
        ({"x-sdk-name": "a.b.c"}, "`a.b` is both this method and a resource"),
        ({"x-idempotency": {"field": "ids"}}, "`ids` is not declared"),
        ({"x-stream": {"end_events": ["done"]}}, "`done` is not declared"),
        ({"x-stream": {"cursor_parameter": "after"}}, "`after` is not declared"),
    ],
)
def test_a_key_that_cannot_work_is_an_error(project, keys, message):
    other = operation("a.c", requestBody=body("application/json", record(id=TEXT))) | keys
    [error] = project.spec({"paths": {"/a": {"get": operation("a.b"), "post": other}}}).errors()
    assert message in error.message


def test_settings_turn_each_sdk_off_and_name_it(project):
    def generate(settings):
        project.write({"pyproject.toml": f"[tool.apivow]\n{settings}"}).spec(paths(NAMES[0]))
        generated = project.generate()
        assert generated.app()
        return [each.name for each in generated.folder.glob("sdk/v1/*")]

    assert generate('typescript_sdk = false\npython_package = "my-shop"') == ["python"]
    assert (project.root / "generated/sdk/v1/python/my_shop/py.typed").exists()
    assert generate('python_sdk = false\ntypescript_package = "@my/shop"') == ["typescript"]
    assert (
        json.loads(project.read("generated/sdk/v1/typescript/package.json"))["name"] == "@my/shop"
    )


def test_unpublished_operations_and_their_schemas_stay_out(project):
    def returning(name, **keys):
        return {"get": operation(f"a.{name.lower()}", json_content(ref(name)), **keys)}

    document = {
        "paths": {
            "/a": returning("Shown"),
            "/b": returning("SecretOne", **{"x-hidden": True}, security=[{"SecretKey": []}]),
            "/c": returning("SecretTwo", **{"x-internal": True}),
        },
        "components": {
            "schemas": {name: record(a=TEXT) for name in ("Shown", "SecretOne", "SecretTwo")},
            "securitySchemes": {"SecretKey": {"type": "apiKey", "in": "header", "name": "K"}},
        },
    }
    project.write(WITH_SDKS).spec(document).generate()
    text = sdk_text(project).lower()
    assert "class shown" in text
    assert not [name for name in ("secretone", "secrettwo", "secretkey") if name in text]


@pytest.fixture(scope="module")
def awkward(module_project):
    fields = ["self", "options", "timeout", "list", "models", "__proto__", "a-b", "a_b", HOSTILE]
    schema = record(**{name: {"enum": [HOSTILE], "description": HOSTILE} for name in fields})
    many = json_content({"type": "array", "items": ref("Record")})

    def call(id_, tag, **keys):
        response = {"200": {"description": HOSTILE, **many}}
        return {
            "operationId": id_,
            "tags": [tag],
            "summary": HOSTILE,
            "responses": response,
            **keys,
        }

    named = [parameter("class", "path", description=HOSTILE), parameter("class", "query")]
    document = {
        "info": {"title": "Test", "version": "next"},
        "paths": {
            "/a": {"get": call("list", "close"), "put": call("then", "close")},
            "/b/{class}": {
                "post": call(
                    "import",
                    "models",
                    parameters=named,
                    requestBody=body("application/json", schema),
                )
            },
            "/c": {"get": call("constructor", "test_clocks"), "put": call("2fa", "constructor")},
            "/f": {"get": call("deep", "close", **{"x-sdk-name": "close.test_clocks.for.list"})},
            "/e": paths(NAMES[0])["paths"]["/notes"],
            "/d": {"get": call("list_again", "close"), "put": call("é", "3d")},
        },
        "components": {
            "schemas": {
                "Record": record(a=ref("Unknown"), b=ref("Blob"), c={"type": "number"}),
                "Unknown": {"oneOf": [ref("Record"), ref("Blob"), TEXT]},
                "Blob": {"type": "array", "items": ref("Unknown"), "description": HOSTILE},
            }
        },
    }
    scopes = json.dumps({"scopes": {"a*/": {"description": HOSTILE}}})
    return module_project.write(WITH_SDKS).spec(document, scopes=scopes).generate()


@pytest.mark.parametrize("language", LANGUAGES)
def test_awkward_names_and_texts_stay_what_they_are(awkward, language):
    value = [{"a": [{"c": 1}, "x", [["y"]]]}]
    name = "models.import" if language == "typescript" else "models.import_"
    with driving(language, awkward) as sdk, scripted(reply(value)) as server:
        assert sdk.connect(server.url).call(name, "p", a_b=HOSTILE) == value
    assert json.loads(server.seen[0].body) == {"a_b": HOSTILE}


@pytest.mark.parametrize("language", LANGUAGES)
def test_resources_nest_to_any_depth(awkward, language):
    is_python = language != "typescript"
    name = "close_.test_clocks.for_.list" if is_python else "close.testClocks.for.list"
    with driving(language, awkward) as sdk, scripted(reply([])) as server:
        assert sdk.connect(server.url).call(name) == []


@pytest.mark.slow
@pytest.mark.usefixtures("awkward")
def test_a_project_with_sdks_passes_ruff_and_mypy_and_pytest_leaves_them(module_project):
    assert module_project.lint_findings() == ""
    collected = module_project.run("--collect-only", "-q", "generated/sdk", module="pytest")
    assert collected.returncode == pytest.ExitCode.NO_TESTS_COLLECTED


def test_codes_and_scopes_are_constants(generated):
    sdk, codes = python_package(generated), python_package(generated, "test_sdk.codes")
    assert (codes.HttpCode.SLOW_DOWN, codes.SdkCode.OFFLINE) == ("slow_down", "offline")
    assert ({"read"}, {"pay:all"}) == (sdk.DEFAULT_SCOPES, sdk.SENSITIVE_SCOPES)
    assert sdk.has_scope("read pay:all", sdk.Scope.READ, "pay:all")
    assert not sdk.has_scope("reader", "read")


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_the_readme_sends_its_token_to_the_apis_own_server(project, language):
    project.write({"pyproject.toml": ""})
    project.spec("servers: [{url: 'https://shed.example/v1'}]\npaths: {/a: {get: {}}}").generate()

    assert '"https://shed.example", token' in project.read(f"generated/sdk/v1/{language}/README.md")


def test_the_readme_of_an_api_with_no_operation_is_formatted(project):
    project.write({"pyproject.toml": ""}).spec("paths: {}").generate()

    assert (project.root / "generated/sdk/v1/python/README.md").exists()
    passes(project.run("format", "--check", "generated", module="ruff"))


ADDING = '[tool.apivow]\npython_additions = "sdk/py"\ntypescript_additions = "sdk/ts"\n'
ADDITIONS = {
    "pyproject.toml": ADDING,
    "sdk/py/v1/extra/hello.py": "from .. import Client\n\nNAME  = Client.__name__\n",
    "sdk/ts/v1/hello.ts": "export const name = 1;\n",
}


def test_a_project_adds_its_own_modules(project):
    generated = project.write(ADDITIONS).spec(paths(NAMES[0])).generate()
    manifest = json.loads(project.read("generated/sdk/v1/typescript/package.json"))

    assert python_package(generated, "test_sdk.extra.hello").NAME == "Client"
    assert project.read("generated/sdk/v1/typescript/src/hello.ts") == "export const name = 1;\n"
    assert "./hello" in manifest["exports"]
    passes(project.run("format", "--check", "generated", module="ruff"))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"sdk/py/v1/codes.py": ""}, "Rename the addition `codes.py`"),
        ({"sdk/ts/v7/more.ts": ""}, "a folder `v7`, which has no SDK"),
        ({"pyproject.toml": ADDING.replace("sdk/py", "sdk/pi")}, "`sdk/pi` has no additions"),
    ],
)
def test_an_addition_that_would_be_lost_is_refused(project, files, message):
    with pytest.raises(CannotRun) as raised:
        project.write(ADDITIONS | files).spec(paths(NAMES[0])).generate()
    assert message in str(getattr(raised.value, "diagnostics", raised.value))


def test_a_surface_has_sdks_if_it_asks(project):
    head = {"openapi": "3.1.0", "info": {"title": "Test", "version": "next"}}
    project.write(WITH_SDKS).spec(paths(NAMES[0])).write(
        {
            "spec/versions.yaml": "surfaces: {admin: {prefix: /a, sdk: true}, pages: {prefix: /p}}",
            "spec/admin/openapi.json": head | paths(NAMES[1]),
            "spec/pages/openapi.json": head | paths(NAMES[1]),
        }
    )
    generated = project.generate()

    assert sorted(folder.name for folder in generated.folder.glob("sdk/*/")) == ["admin", "v1"]
    package = generated.module("sdk.admin.python.test_admin_sdk")
    with scripted(reply({})) as server, package.Client(server.url) as client:
        client.notes.create()
    assert server.seen[0].path == "/a/notes"


def answering_with(project, schema):
    paths = {"/a": {"get": operation("a.b", json_content(schema))}}
    return project.write(WITH_SDKS).spec({"paths": paths})


def test_a_property_cannot_take_anothers_name_on_the_wire(project):
    schema = record(type=TEXT | {"x-sdk-name": "kind"}, object=TEXT | {"x-sdk-name": "type"})
    with pytest.raises(CannotRun, match="`object` cannot take that name"):
        answering_with(project, schema).generate()


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "flag"), [("string", "false"), ("number", "true")])
def test_only_a_number_is_scanned_for_as_a_decimal(project, kind, flag):
    schema = record(price={"type": [kind, "null"], "format": "decimal"})
    folder = answering_with(project, schema).generate().folder
    assert f"hasDecimals: {flag}" in (folder / "sdk/v1/typescript/src/api.ts").read_text()
