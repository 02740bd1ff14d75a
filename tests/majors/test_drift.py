"""Each drift test, and the fuzzer, fails on a planted fault."""

import shlex
from xml.etree import ElementTree

import pytest

from apivow.testing import DriftTests
from tests.support.commands import passes
from tests.support.projects import PLAIN_FIXTURE, Project, copy_of, edit
from tests.support.schemas import echo_path, json_content, record

pytestmark = pytest.mark.slow

SABOTAGE = """

class Sabotage:
    async def process_request(self, req, resp):
        if req.path == "/api/v2/arrivals" and not req.auth:
            resp.complete = True

    async def process_response(self, req, resp, *_):
        if req.path == "/api/count":
            resp.data = b"-1"
        elif req.path == "/api/openapi.json":
            resp.data = b"{}"
        elif (req.method, req.path, resp.status_code) == ("GET", "/api/v2/books", 200):
            resp.data = b'[{"id": "one"}]'
        elif req.path == "/api/v2/arrivals" and resp.stream:
            await resp.stream.close()
            resp.stream, resp.data = None, b'event: shelved\\ndata: {"id": 1}\\n\\n'

    async def on_get(self, req, resp):
        pass


def build() -> App:
    app = sound()
    app.add_middleware(Sabotage())
    app.add_route("/debug", Sabotage())
    return app


app = build()
"""
STRAYS = """
    async def burn_book(self, request, context):
        context.require("burn")
        models.Notice(code="fire")
        raise errors.Ashes

    def _require_on_shelf("""
OVERCHARGING = """
    from contextlib import contextmanager

    from apivow.testing import Fixture
    from handlers.app import app

    class Overcharge:
        async def process_response(self, req, resp, *_):
            if resp.status_code == 200:
                resp.data = b'{"price": 19.995, "name": "1"}'

    @contextmanager
    def fixture():
        app.add_middleware(Overcharge())
        yield Fixture(app)
"""
FINDINGS = {
    "generated_matches_the_spec": ["generated/v2/routes.py is changed"],
    "the_routes_served_are_those_declared": [
        "/debug is served, but not declared",
        "GET /api/v1/loans (v1 watchLoans) is declared, but not served",
    ],
    "the_served_document_is_the_committed_one": [
        "/api/openapi.json is not generated/v1/openapi.json",
        "has the version 1.0.0, but Api-Version is `9`",
    ],
    "handlers_match_their_interfaces": [
        "BooksHandlers.burn_book answers no operation",
        "add_book takes generated.v2.api.books.LendBookRequest",
        "adapter for count_books must be an `async def`",
    ],
    "handlers_name_only_registered_codes_and_scopes": ["`burn` is", "`fire` is", "`errors.Ashes`"],
    "operations_raise_only_what_they_declare": ["v1 lendBook can raise `on_loan`"],
    "secured_operations_refuse_a_call_with_no_token": ["GET /api/v2/arrivals answers (200"],
    "secured_operations_refuse_a_token_that_lacks_a_scope": ["Without `lend`, POST /api/v2/loans/"],
    "aliases_answer_alike": ["GET /count has another body under `/api/`"],
    "openapi_core_agrees": ["v2 GET /books: openapi-core refuses the 200 response"],
    "generated_client_models_read_the_responses": [
        "v2 GET /books: a generated model cannot read the 200 response: 0.id",
        "v2 GET /arrivals: a generated model cannot read the 200 response: title: Field required",
    ],
}


@pytest.fixture(scope="module")
def failures(module_project):
    project = copy_of("library", module_project)
    edit(project, "spec/v1/openapi.yaml", "[no_such_book, on_loan]", "[no_such_book]")
    project.generate()
    edit(project, "generated/v2/routes.py", '["lend"]', "[]")
    edit(project, "generated/v1/routes.py", '"1.0.0"', '"9"')
    edit(project, "generated/v1/routes.py", '"/loans"', '"/lones"')
    edit(project, "handlers/app.py", "def build", "def sound")
    edit(project, "handlers/app.py", "\napp = build()\n", SABOTAGE)
    edit(project, "handlers/books.py", "\n    def _require_on_shelf(", STRAYS)
    edit(project, "handlers/books.py", "api.AddBookRequest", "api.LendBookRequest")
    edit(project, "handlers/adapters/v1/count_books.py", "async def adapt", "async def count")
    with (project.root / "handlers/adapters/v1/count_books.py").open("a") as file:
        file.write("def adapt(*arguments):\n    return count(*arguments)\n")
    project.run("generated", "--junitxml=report.xml", module="pytest")
    cases = ElementTree.parse(project.root / "report.xml").iter("testcase")
    return {case.get("name"): case.findtext("failure", "") for case in cases}


@pytest.mark.parametrize("name", [name for name in vars(DriftTests) if name.startswith("test_")])
def test_a_planted_fault_is_named(failures, name):
    for finding in FINDINGS[name.removeprefix("test_")]:
        assert finding in failures[name]


@pytest.mark.fuzzing
def test_without_a_fixture_no_write_reaches_a_handler_and_stubs_are_listed(project):
    project.spec("""
        paths:
          /all:
            get: {operationId: look, responses: {204: {description: Seen.}}}
            delete: {operationId: wipe, responses: {204: {description: Gone.}}}
    """).generate()
    edit(project, "handlers/all.py", '/all"""\n        raise Unimplemented\n\n', '/all"""\n\n')
    edit(project, "handlers/all.py", "raise Unimplemented", "open('wiped', 'w').close()")
    passes(project.run(module="pytest"))
    assert not (project.root / "wiped").exists()

    edit(project, "handlers/all.py", "open('wiped', 'w').close()", "raise Unimplemented")
    assert "answering 501: v1 wipe\n" in passes(project.run("-k", "interfaces", module="pytest"))


@pytest.mark.fuzzing
def test_the_fuzzer_finds_planted_faults_and_its_command_finds_them_again(project):
    copy_of("library", project)
    edit(project, "spec/v2/openapi.yaml", "[no_such_book, on_loan]", "[on_loan]")
    project.generate()
    crash = "assert len(request.body.title) < 200\n        self._books.append("
    edit(project, "handlers/books.py", "self._books.append(", crash)
    # Whether a drawn id is on the shelf is luck, so none is.
    edit(project, "handlers/books.py", "shelf(request.book_id)", "shelf(request.book_id + 10**6)")
    edit(project, "generated/v2/signatures.py", '"notice",', '"gossip",')
    run = project.run("fuzz", "--major=v2")
    faults = {line.strip() for line in run.stdout.splitlines() if "FAULT" in line}

    assert run.returncode == 1
    assert faults == {
        "FAULT POST /books: Server error",
        "FAULT POST /loans/{bookId}: Raised `no_such_book`, which its x-errors does not list",
        "FAULT GET /loans: SSE event violates schema",
    }
    assert "card." not in run.stdout
    command = shlex.split(run.stdout.partition("Reproduce with: apivow ")[2].splitlines()[0])
    assert project.run(*command).stdout == run.stdout


@pytest.mark.fuzzing
@pytest.mark.parametrize("is_adopted", [False, True])
def test_a_new_project_passes_before_and_after_new_major(project, is_adopted):
    copy_of("library", project)
    options = ["--from", "spec/v1/openapi.yaml"] * is_adopted
    edit(project, "spec/v1/openapi.yaml", "x-errors: [no_such_book, on_loan]", "")
    passes(project.run("init", "fresh", *options))
    fresh = Project(project.root / "fresh")
    for step in (["generate", "--check"], ["new-major"]):
        passes(fresh.run(*step))
        passes(fresh.run(module="pytest"))
        output = passes(fresh.run("fuzz", "--examples=5"))

        assert ("Not implemented" in output) == is_adopted
    assert "\nv2 at " in output


@pytest.mark.fuzzing
def test_a_form_that_the_fuzzer_cannot_encode_is_no_fault(project):
    project.spec("""
        paths:
          /people:
            post:
              requestBody:
                required: true
                content:
                  application/x-www-form-urlencoded:
                    schema: {required: [traits], properties: {traits: {type: object}}}
              responses: {204: {description: Done.}}
    """).generate()

    passes(project.run("fuzz", "--examples=5"))


@pytest.mark.fuzzing
def test_the_fuzzer_says_when_it_lacks_credentials(project):
    project.spec("""
        security: [{token: []}]
        paths: {/pets: {get: {responses: {204: {description: Done.}}}}}
        components: {securitySchemes: {token: {type: http, scheme: bearer}}}
    """).generate()

    output = passes(project.run("fuzz", "--examples=1"))

    assert "a `credential`):\n    GET /pets\n" in output
    assert "Never succeeded" not in output


@pytest.mark.fuzzing
def test_a_nullable_format_is_no_false_fault(project):
    moment = {"type": "string", "format": "date-time", "nullable": True}
    operation = {"requestBody": json_content(record(at=moment))}
    project.spec({"paths": {"/times": {"post": operation}}}).generate()
    edit(project, "handlers/times.py", "raise Unimplemented", "return None")

    passes(project.write(PLAIN_FIXTURE).run("fuzz"))


@pytest.mark.fuzzing
def test_openapi_core_outvotes_a_server_that_takes_too_little_or_too_much(project):
    body = record(id={"type": "integer", "readOnly": True}, size={"enum": [77]})
    bodies = {"strict": body | {"required": ["id", "size"]}, "lax": {"type": "integer"}}
    paths = {
        f"/pots/{name}": {"post": {"requestBody": json_content(schema) | {"required": True}}}
        for name, schema in bodies.items()
    }
    project.spec({"paths": paths}).generate()
    for _ in bodies:
        edit(project, "handlers/pots.py", "raise Unimplemented", "return None")
    edit(project, "generated/v1/schemas/request.json", "77", "78")
    lenient = """
        from contextlib import contextmanager

        from apivow.runtime.values.codecs import Codec
        from apivow.testing import Fixture
        from handlers.app import app

        read = Codec.read
        Codec.read = lambda codec, data: 1 if codec.type is int else read(codec, data)

        @contextmanager
        def fixture():
            yield Fixture(app)
    """
    project.write({"tests/apivow_fixture.py": lenient})
    report = project.run("generated", "-k", "openapi_core", module="pytest").stdout

    assert "/pots/strict: openapi-core accepts a request that was refused" in report
    assert "/pots/lax: openapi-core refuses a request that was accepted" in report


@pytest.mark.fuzzing
def test_values_that_other_tools_misjudge_are_no_false_fault(project):
    values = {
        "price": {"type": "number", "multipleOf": 0.01, "enum": [19.99]},
        "name": {"type": "string", "pattern": r"^\p{L}+$", "maxLength": 3},
        "sign": {"type": "string", "pattern": r"^\W$", "enum": ["é"]},
        "opens": {"type": "string", "format": "time", "enum": ["09:00:00+02:00"]},
        "owner": {"type": "string", "format": "idn-email"},
        "photo": {"type": "string", "format": "byte", "pattern": "^/w==$"},
    }
    keyed = {"type": "object", "patternProperties": {r"^\p{L}$": {}}, "minProperties": 1}
    keyed["additionalProperties"] = False
    values["tags"] = record("a", a={"type": "string"}) | {
        "patternProperties": {"^x$": {"type": "integer"}},
        "additionalProperties": False,
        "minProperties": 2,
    }
    paths = {"/prices": echo_path(record(*values, **values)), "/keys": echo_path(keyed)}
    project.spec({"paths": paths}).generate()
    for _ in paths:
        edit(project, "handlers/echo.py", "raise Unimplemented", "return request.body")

    output = passes(project.write(PLAIN_FIXTURE).run("generated", module="pytest"))

    assert r"openapi-core cannot read `^\p{L}$`" in output

    project.write({"tests/apivow_fixture.py": OVERCHARGING})
    report = project.run("generated", "-k", "openapi_core", module="pytest").stdout

    assert "$.price: 19.995 is not a 'multiple of 0.01'" in report
    assert "$.name: '1' is not a 'match of " in report
