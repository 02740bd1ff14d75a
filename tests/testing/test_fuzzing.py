"""The fuzzer's own checks each find a planted fault, and pass what is sound."""

import pytest

from tests.support.commands import passes
from tests.support.majors import TEXT, pair
from tests.support.projects import PLAIN_FIXTURE, copy_of, edit
from tests.support.schemas import record
from tests.support.servers import serving

pytestmark = pytest.mark.fuzzing


def faults(run):
    assert run.returncode == 1, run.stdout + run.stderr
    lines = (line.strip() for line in run.stdout.splitlines())
    return {line.removeprefix("FAULT ") for line in lines if line.startswith("FAULT")}


def stub(project, file, *bodies):
    for body in bodies:
        edit(project, f"handlers/{file}.py", "raise Unimplemented", body)
    edit(project, f"handlers/{file}.py", "import Context,", "import ApiError, Context,")


def test_an_undocumented_status_is_a_fault(project):
    project.spec("""
        paths:
          /pots/silent: {get: {responses: {204: {description: Done.}}}}
          /pots/listed: {get: {responses: {204: {description: Done.}, 409: {description: No.}}}}
          /pots/open: {get: {responses: {204: {description: Done.}, default: {description: No.}}}}
    """).generate()
    stub(project, "pots", *["raise ApiError(status=409)"] * 3)

    assert faults(project.run("fuzz", "--examples=1")) == {
        "GET /pots/silent: Answered 409, which it does not declare"
    }


def test_no_write_reaches_a_handler_without_a_fixture(project):
    project.spec("""
        paths:
          /pots:
            get: {operationId: look, responses: {204: {description: Done.}}}
            delete: {operationId: smash, responses: {204: {description: Done.}}}
    """).generate()
    stub(project, "pots", "return None", "open('smashed', 'w').close()")

    refusal = project.run("fuzz", "--examples=1")
    passes(project.run("fuzz", "--examples=1", "--operation=look"))

    assert refusal.returncode == 2
    assert "Fuzzing `smash` could change or delete" in refusal.stderr
    assert not (project.root / "smashed").exists()
    passes(project.write(PLAIN_FIXTURE).run("fuzz", "--examples=1"))
    assert (project.root / "smashed").exists()


VAULT = """
    paths:
      /vaults/{id}:
        post:
          operationId: open
          parameters:
            - {name: id, in: path, required: true, schema: {type: string}}
            - {name: Pin, in: header, schema: {type: string}}
          requestBody:
            required: true
            content:
              application/json:
                schema: {type: object, required: [id], properties: {id: {type: string}}}
          responses: {204: {description: Open.}, 404: {description: Not this one.}}
"""
KEYS = """
    from contextlib import contextmanager

    from apivow.testing import Fixture
    from handlers.app import app


    async def values(major, operation):
        assert (major, operation) == ("v1", "open")
        return {"path.id": "a/b c", "id": "inner", "Pin": 1234, "unused": 1}


    @contextmanager
    def fixture():
        yield Fixture(app, values=values)
"""


def test_real_values_reach_a_fault_that_drawn_ones_do_not(project):
    project.spec(VAULT).write(PLAIN_FIXTURE).generate()
    is_right = "(request.id, request.body.id, request.pin) == ('a/b c', 'inner', '1234')"
    stub(project, "vaults", f"raise KeyError if {is_right} else ApiError(status=404)")
    assert "Never succeeded" in passes(project.run("fuzz", "--examples=3"))

    project.write({"tests/apivow_fixture.py": KEYS})

    assert faults(project.run("fuzz", "--examples=3")) == {"POST /vaults/{id}: Server error"}


def test_oauth_beside_a_key_and_a_deep_object_are_no_false_faults(project):
    project.spec("""
        security: [{oidc: []}, {key: []}]
        paths:
          /rows:
            get:
              parameters:
                - name: made
                  in: query
                  style: deepObject
                  explode: true
                  schema: {type: object, properties: {after: {type: string}}}
              responses: {204: {description: Done.}}
        components:
          securitySchemes:
            oidc: {type: openIdConnect, openIdConnectUrl: "http://127.0.0.1/oidc"}
            key: {type: apiKey, in: header, name: Key}
    """).generate()
    stub(project, "rows", "return None")
    admit = """
from apivow.runtime import Principal

async def admit(token, request):
    return Principal(subject="tester") if token == "good" else None

app = """
    edit(project, "handlers/app.py", "\napp = ", admit)
    edit(project, "handlers/app.py", "oidc=None", "oidc=admit")
    project.write({"tests/apivow_fixture.py": KEYS.replace("values=values", "lambda *_: 'good'")})

    assert "(1 with a success)" in passes(project.run("fuzz", "--examples=15"))


NOTES = """
    openapi: 3.1.0
    info: {title: Notes, version: NUMBER.0.0}
    paths:
      /notes:
        post:
          operationId: add
          requestBody: {required: true, content: &note {application/json: {schema: NOTE}}}
          responses: {201: {description: Made., content: *note}}
        get:
          operationId: browse
          responses:
            200:
              description: All.
              content: {application/json: {schema: {type: array, items: NOTE}}}
      /notes/{id}:
        get:
          operationId: get
          parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
          responses: {200: {description: One., content: *note}, 404: {description: None.}}
    components:
      schemas:
        Note:
          type: object
          required: [text]
          properties: {id: {type: integer, readOnly: true}, text: {type: string, maxLength: 20}}
""".replace("NOTE", "{$ref: '#/components/schemas/Note'}")
TWO_MAJORS = "implemented: v2\nmajors: {v1: {prefix: /v1}, v2: {prefix: /v2}}\n"
# Each response is valid by itself, so only a comparison of the majors can tell.
FORGETFUL = """
NOTES = []

def is_old(context):
    return context.http_request.path.startswith("/v1")

class NotesHandlers(api.NotesApi):
    async def add(self, request, context):
        NOTES.append(models.Note(id=len(NOTES), text=request.body.text))
        return NOTES[-1]

    async def browse(self, request, context):
        return [models.Note(id=n.id, text=n.text[:5]) for n in NOTES] if is_old(context) else NOTES

    async def get(self, request, context):
        if not 0 <= request.id < len(NOTES) or (is_old(context) and request.id % 2):
            raise ApiError(status=404)
        return NOTES[request.id]
"""


def test_a_major_that_loses_what_another_wrote_is_a_fault(project):
    project.spec(NOTES.replace("NUMBER", "1"), versions=TWO_MAJORS)
    project.write({"spec/v2/openapi.yaml": NOTES.replace("NUMBER", "2")} | PLAIN_FIXTURE)
    project.generate()
    stub(project, "notes")
    project.write({"handlers/notes.py": project.read("handlers/notes.py") + FORGETFUL})

    assert faults(project.run("fuzz", "--major=v2", "--operation=add", "--examples=5")) == {
        "v1 GET /notes: A value is lost or changed after a write through v2",
        "v1 GET /notes/{id}: The majors disagree on what exists after a write through v2",
    }


def test_a_property_is_followed_through_the_renames_of_a_major_between(project):
    text = "text: {type: string, maxLength: 20}"
    plain = "text: {type: string, maxLength: 20}, note: {type: string, maxLength: 20}"
    swapped = (
        "text: {type: string, maxLength: 20, x-renamed-from: note}, "
        "note: {type: string, maxLength: 20, x-renamed-from: text}"
    )
    files = {"spec/versions.yaml": TWO_MAJORS.replace("/v2}}", "/v2}, v3: {prefix: /v3}}")}
    for number, properties in enumerate((plain, swapped, plain), 1):
        document = NOTES.replace("NUMBER", str(number)).replace(text, properties)
        files[f"spec/v{number}/openapi.yaml"] = document.replace("[text]", "[text, note]")
    project.write(files | PLAIN_FIXTURE).generate()
    stub(project, "notes")
    handlers = FORGETFUL.replace("text=request.body.text", "**request.body.model_dump()")
    handlers = handlers.replace(
        "text=n.text[:5]", "text=n.text, note=n.note + '!' * (len(n.note) < 9)"
    )
    handlers = handlers.replace("request.id % 2", "False")
    project.write({"handlers/notes.py": project.read("handlers/notes.py") + handlers})

    assert faults(project.run("fuzz", "--major=v3", "--operation=add", "--examples=3")) == {
        "v1 GET /notes: A value is lost or changed after a write through v3"
    }


def test_a_value_that_another_major_cannot_show_is_a_fault(project):
    copy_of("library", project)
    edit(project, "spec/v2/openapi.yaml", "maxLength: 200", "maxLength: 300")
    project.generate()

    assert faults(project.run("fuzz", "--major=v2", "--operation=addBook", "--examples=2")) == {
        "v1 GET /books: Server error after a write through v2"
    }


def test_a_request_that_cannot_be_converted_is_a_fault_only_if_none_can(project):
    pair(project, record("a", a=TEXT | {"maxLength": 9}), record("b", b=TEXT | {"maxLength": 2}))
    edit(project, "spec/v1/openapi.json", '"requestBody": {', '"requestBody": {"required": true,')
    project.write(PLAIN_FIXTURE).generate()
    stub(project, "it", "return models.It(b='')")

    def fuzzed(expression):
        lines = ["V2_LACKS = ('a',)", f"v2_b = lambda it: {expression}", "v1_a = lambda it: it.b"]
        project.write({"handlers/v1_v2/it.py": "\n".join(lines)})
        return project.run("fuzz", "--major=v1", "--examples=2")

    assert "cannot take them:\n    POST /echo. Answered 400" in passes(fuzzed("it.a"))
    assert faults(fuzzed("it.a + 'long'")) == {"POST /echo: No valid request could be converted"}


def test_a_converters_own_refusal_is_no_fault_of_a_running_server(project):
    pair(project, record("a", a={"type": "boolean"}), record("b", b=TEXT)).generate()
    stub(project, "it", "return models.It(b='')")
    converters = """
        from apivow.runtime import Invalid

        V2_LACKS = ("a",)
        v1_a = lambda it: bool(it.b)

        def v2_b(it):
            if it.a:
                raise Invalid("it must be false", "a")
            return "no"
    """
    project.write({"handlers/v1_v2/it.py": converters})

    with serving(project.root) as client:
        run = project.run("fuzz", "--major=v1", "--examples=5", f"--url={client.base_url}")

    assert "it must be false" in passes(run)


def test_a_key_of_any_name_is_masked(project):
    project.spec("""
        security: [{head: [], tail: []}]
        paths: {/rows: {get: {responses: {204: {description: Done.}}}}}
        components:
          securitySchemes:
            head: {type: apiKey, in: header, name: X-Partner}
            tail: {type: apiKey, in: query, name: Sig}
    """).generate()
    stub(project, "rows", "raise ApiError(status=409)")
    admit = "\nasync def admit(*_):\n    return Principal(subject='tester')\n\napp = "
    edit(project, "handlers/app.py", "\napp = ", f"\nfrom apivow.runtime import Principal{admit}")
    for scheme in ("head", "tail"):
        edit(project, "handlers/app.py", f"{scheme}=None", f"{scheme}=admit")
    project.write({"tests/apivow_fixture.py": KEYS.replace("values=values", "lambda *_: 'hush'")})

    run = project.run("fuzz", "--examples=1")

    assert "GET /rows: Answered 409, which it does not declare" in faults(run)
    assert ("X-Partner" in run.stdout, "Sig=" in run.stdout) == (True, True)
    assert "hush" not in run.stdout


PROTOCOL = """
    socket: {path: /socket, opening: {type: hello}, error: {type: oops}}
    inbound:
      hello: {description: Opens.}
      sound: {description: Works., payload: &text
        {type: object, required: [text], properties: {text: {type: string, maxLength: 9}}}}
      crash: {description: Fails., payload: *text}
      lax: {description: Takes too much., payload: {type: integer, maximum: 77}}
      strict: {description: Takes too little., payload: {type: integer, minimum: 33}}
      echo: {description: Is answered.}
    outbound:
      count: {description: A number., payload: {type: integer, maximum: 55}}
      oops:
        description: A refusal.
        payload:
          type: object
          required: [message]
          properties: {code: {type: string}, message: {type: string}}
"""
TALKER = """
from generated.app import Authenticators, Handlers, create_app
from generated.v1 import models


class Talker:
    def __init__(self, socket):
        self.socket = socket

    def __getattr__(self, name):
        async def handle(*messages):
            if "crash" in name:
                assert len(messages[0].payload.text) < 9
            if "echo" in name:
                await self.socket.send(models.CountMessage(payload=56))

        return handle


app = create_app(Handlers(), Authenticators(), socket=Talker)
"""


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_sockets_planted_faults_are_found(project, is_remote):
    project.spec("paths: {}", **{"v1/protocol": PROTOCOL}).generate()
    project.write({"handlers/app.py": TALKER})
    edit(project, "generated/v1/schemas/request.json", "77", "7777")
    edit(project, "generated/v1/schemas/request.json", "33", "3333")
    edit(project, "generated/v1/schemas/response.json", "55", "5555")
    if is_remote:
        with serving(project.root) as client:
            run = project.run("fuzz", "--examples=1", f"--url={client.base_url}")
    else:
        assert "Fuzzing `hello` could change" in project.run("fuzz").stderr
        run = project.write(PLAIN_FIXTURE).run("fuzz", "--examples=1")

    assert faults(run) == {
        "crash: Server error",
        "lax: Accepted an invalid message",
        "strict: Refused a valid message",
        "echo: Sent a message that protocol.yaml does not allow",
    }
