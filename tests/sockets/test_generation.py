import subprocess
import sys

import pytest
import yaml

from apivow.ir.protobuf import layout_of
from apivow.project.field_numbers import record_numbers
from tests.sockets.game import PROTOCOL, write_game
from tests.support.commands import passes
from tests.support.projects import REPOSITORY
from tests.support.schemas import record
from tests.support.servers import serving, serving_app
from tests.support.sockets import connected

PLAIN = "socket: {path: /live, security: []}\ninbound: {move: {payload: {type: integer}}}"
NUMBERS = "spec/v1/protobuf.yaml"


@pytest.mark.slow
def test_the_stubs_pass_the_linters(project):
    passes(write_game(project).run("generate"))
    assert "async def on_move" in project.read("handlers/socket.py")
    assert project.lint_findings() == ""


def test_a_bare_socket_is_served_and_reports_by_closing(project):
    write_game(project, PLAIN + "\n").generate()
    with serving(project.root) as client:
        with connected(client, "/v1/live") as peer:
            peer.send("move", "north")
            assert peer.rest() == ([], 4400)
            assert "`payload`" in peer.ws.close_reason
        with connected(client, "/v1/live") as peer:
            peer.ws.socket.sendall(b"\x81\xff" + (2**20 + 1).to_bytes(8) + b"mask")
            assert peer.rest() == ([], 1009)
    check = "import sys, handlers.app; sys.exit('google.protobuf' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=project.root, check=True)


@pytest.mark.slow
def test_numbers_are_only_added(project):
    record_numbers(project.root, write_game(project).load().contract)
    project.write({NUMBERS: project.read(NUMBERS).replace("Thing:\n", "Thing:  # Ours.\n")})
    before = yaml.safe_load(project.read(NUMBERS))
    write_game(
        project, PROTOCOL.replace("      count:", "      'no': {properties: {a: {}}}\n      #")
    )

    check = project.run("generate", "--check")
    assert check.returncode == 2
    assert "`Thing` has no field number for `no`" in check.stderr

    passes(project.run("generate"))
    before["Thing"]["no"] = len(before["Thing"]) + 1
    assert yaml.safe_load(project.read(NUMBERS)) == before | {"Thing_No": {"a": 1}}
    assert "# Ours." in project.read(NUMBERS)
    assert f"reserved {before['Thing']['count']};" in project.read("generated/v1/protocol.proto")


def test_a_schema_that_gains_subtypes_keeps_its_numbers(project):
    base = {"discriminator": {"propertyName": "kind"}, **record(kind={}, size={})}
    subtype = {"allOf": [{"$ref": "#/$defs/Thing"}, record(more={})]}
    protocol = {
        "socket": {"path": "/live", "subprotocols": {"json": "j", "protobuf": "p"}},
        "inbound": {"echo": {"payload": {"$ref": "#/$defs/Thing"}}},
        "outbound": {"sub": {"payload": {"$ref": "#/$defs/Sub"}}},
        "$defs": {"Thing": base, "Sub": subtype},
    }
    write_game(project, yaml.safe_dump(protocol)).write({NUMBERS: "Thing: {size: 1, kind: 3}"})

    layout = layout_of(project.load().contract.majors["v1"])

    assert layout.unrecorded["AnyThing"] == {"size": 1, "kind": 3, "more": 4}


def test_a_number_used_twice_is_refused(project):
    [error] = write_game(project).write({NUMBERS: "Thing: {name: 1, count: 1}"}).errors()
    assert error.message == "`name` and `count` both have the number 1 in `Thing`."


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("type: join,", "type: joins,", "`joins` is not an inbound message."),
        ("token_field: ticket", "token_field: pass", "The payload of `join` has no `pass`."),
        ("  id_field: id\n", "", "cannot fill in `id`"),
        ("time_field: at", "time_field: when", "The envelope has no `when`."),
        ("game.pb", "game.json", "one subprotocol"),
    ],
)
def test_a_socket_that_cannot_work_is_refused(project, old, new, words):
    errors = write_game(project, PROTOCOL.replace(old, new)).errors()
    assert any(words in each.message for each in errors)


def test_a_stream_that_the_socket_cannot_stand_in_for_is_refused(project):
    stream = "  stream: {operation: tock, cursor_field: from, ready: hi, position_field: n}\n"
    errors = write_game(project, PROTOCOL.replace("envelope:", f"{stream}envelope:")).errors()
    assert {each.message for each in errors} == {
        "`tock` is not an operation whose stream resumes.",
        "There is no opening message whose payload has `from`.",
        "`hi` is not an outbound message.",
        "The envelope has no `n`.",
    }


def test_the_manuals_example_generates(project):
    manual = (REPOSITORY / "docs/sockets.md").read_text("utf-8")
    write_game(project, manual.split("```yaml\n")[1].split("```")[0])
    record_numbers(project.root, project.load().contract)
    assert project.generate().module("v1.messages").SocketApi.on_move


def two_majors(project, second, status="stable"):
    outbound = "\noutbound: {moved: {payload: {type: integer}}}\n"
    write_game(project, PLAIN + outbound)
    document = project.read("spec/v1/openapi.yaml").replace("1.0.0", "2.0.0")
    versions = (
        f"implemented: v2\nmajors: {{v1: {{prefix: /v1, status: {status}}}, v2: {{prefix: /v2}}}}"
    )
    files = {"v2/openapi": document, "v2/protocol": second, "versions": versions}
    return project.write({f"spec/{name}.yaml": text for name, text in files.items()}).generate()


@pytest.mark.parametrize("status", ["stable", "retired"])
def test_an_older_major_shares_the_handlers_of_messages_that_stayed_the_same(project, status):
    outbound = "\noutbound: {moved: {description: New., payload: {type: integer}}, newer: }"
    generated = two_majors(project, PLAIN + outbound, status)
    models = generated.module("v2.models")

    class Handlers(generated.module("v2.messages").SocketApi):
        async def on_move(self, message):
            assert isinstance(message, models.MoveMessage)
            await self.socket.send(models.NewerMessage())
            await self.socket.send(models.MovedMessage(payload=message.payload))

    with (
        serving_app(generated.app(socket=Handlers)) as client,
        connected(client, "/v1/live") as peer,
    ):
        if status == "retired":
            assert peer.rest() == ([], 4410)
        else:
            assert peer.ask("move", 3) == 3


def test_a_comment_in_a_message_leaves_the_socket_shared(project):
    outbound = "\noutbound: {moved: {payload: {type: integer, $comment: New.}}}"

    assert two_majors(project, PLAIN + outbound).module("v1.routes").MAJOR.socket.is_shared


def test_a_major_with_a_message_that_was_removed_needs_its_own_handlers(project):
    generated = two_majors(project, PLAIN.replace("move:", "go:"))
    assert "from generated.v1 import models" in project.read("handlers/v1_socket.py")
    with pytest.raises(TypeError, match="v1_socket"):
        generated.app()


def test_the_fields_of_nested_unions_come_shallowest_first(project):
    """The order names shared messages, and so their numbers. It must never change."""
    card = {"$ref": "#/components/schemas/Card"}
    deep = {"oneOf": [record(payer=card), record(other={"type": "string"})]}
    schemas = {
        "Card": {"oneOf": [record(pan={"type": "string"}), record(iban={"type": "string"})]},
        "Pay": {"oneOf": [deep, record(refund=card)]},
    }
    protocol = {
        "socket": {"path": "/live", "subprotocols": {"protobuf": "pb"}},
        "inbound": {"pay": {"payload": {"$ref": "openapi.json#/components/schemas/Pay"}}},
    }
    project.spec({"paths": {}, "components": {"schemas": schemas}})
    project.write({"spec/v1/protocol.json": protocol})

    fields = layout_of(project.load().contract.majors["v1"]).messages["Pay"].fields

    assert [field.key for field in fields] == ["refund", "payer", "other"]


@pytest.mark.parametrize(
    ("security", "is_guarded"),
    [
        ("", False),
        ("security: []", False),
        ("security: [{}]", False),
        ("security: [{}, key: []]", True),
    ],
)
def test_scopes_and_a_token_need_a_security_scheme(project, security, is_guarded):
    protocol = f"""
        socket: {{path: /live, opening: {{type: join, token_field: ticket}}, {security}}}
        inbound:
          join: {{payload: {{properties: {{ticket: {{type: string}}}}}}}}
          move: {{scopes: [play]}}
          jump: {{scopes: [play], retired: true}}
        outbound:
          moved: {{scopes: [play]}}
    """
    document = "paths: {}\ncomponents: {securitySchemes: {key: {type: http, scheme: bearer}}}"

    warnings = project.spec(document, **{"v1/protocol": protocol}).load().warnings

    expected = {
        "The token in `ticket` is never checked",
        "No caller has the scopes to send `move`",
        "No caller has the scopes to receive `moved`",
    }
    assert {w.message.partition(",")[0] for w in warnings} == (set() if is_guarded else expected)
