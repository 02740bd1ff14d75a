"""Every example on the reference page is run as shown, with a real token, ids and file name."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from generated.scopes import DESCRIPTIONS
from tests.companion.support.deployment import Session, deployed, ok
from tests.companion.support.real_values import VIEW
from tests.companion.support.scripted_model import calls
from tests.support.curl import examples_at, page_data, run_curl
from tests.support.drivers import python_package
from tests.support.projects import REPOSITORY, Generated
from tests.support.typescript import compile_typescript

pytestmark = pytest.mark.slow

FINE = 200
# Each needs what no example can know: an id, or a call that waits.
EXCUSED = {
    "revokeKey": 404,
    "forget": 404,
    "sendToolResult": 409,
    "resolveConfirmation": 404,
}


@pytest.fixture(scope="module")
def shared_server(settings, shared_providers):
    with deployed(**settings, **shared_providers.settings("speech", "realtime")) as server:
        yield server


def real_values(server, user, session, model):
    """For the examples that need more than a session: what stands in each, and its real value."""
    hello = ok(user.post("/session", visitor={"id": "ann"}))
    visit, friend = Session(user, hello["session"]), server.user("social.message")
    spent, proof = (ok(friend.post("/friends/proofs", owner=hello["owner"])) for _ in range(2))
    friend_id = ok(visit.post("/pair", proof=spent["proof"]))["friend"]["id"]
    model.will(calls(("render_ui", VIEW)))
    [view] = session.say()["views"]
    visit.say()
    ok(visit.post("/end"))
    [note, *_] = ok(user.get("/visitor-notes"))["notes"]
    document = ok(user.post("/knowledge", title="Tides", text="Low at noon."))["document"]
    return {
        "createProof": {"OWNER": friend_id},
        "pairVisitor": {session.id: visit.id, "PROOF": proof["proof"]},
        "endFriendship": {"FRIEND_ID": friend_id},
        "deleteVisitorNote": {"NOTE_ID": note["id"]},
        "sendUiAction": {"VIEW": view["id"], "ACTION": "wave"},
        "getDocument": {"DOCUMENT_ID": document["id"]},
        "deleteDocument": {"DOCUMENT_ID": document["id"]},
    }


def in_curl(_client, examples, token, folder, _monkeypatch):
    (folder / "talk.wav").write_bytes(b"RIFF")
    return {id_: run_curl(command, folder, TOKEN=token)[0] for id_, command in examples.items()}


def in_python(client, examples, _token, _folder, monkeypatch):
    package = python_package(Generated(REPOSITORY / "generated"), "companion_client")
    monkeypatch.setitem(sys.modules, "companion_client", package)
    names, statuses = {}, dict.fromkeys(examples, FINE)
    exec(client, names)  # noqa: S102
    with names["client"]:
        for id_, example in examples.items():
            try:
                exec(example, names)  # noqa: S102
            except package.ApiError as error:
                statuses[id_] = error.status
    return statuses


def in_typescript(client, examples, _token, folder, _monkeypatch):
    sdk = folder / "sdk"
    shutil.copytree(REPOSITORY / "generated/sdk/v1/typescript", sdk)
    compile_typescript(sdk)
    attempts = (
        f"try {{\n{example}\nstatuses.{id_} = {FINE};\n"
        f"}} catch (error) {{ statuses.{id_} = error.status ?? String(error); }}"
        for id_, example in examples.items()
    )
    lines = [client, "const statuses = {};", *attempts, "console.log(JSON.stringify(statuses));"]
    # A package may import itself by its own name.
    (sdk / "examples.mjs").write_text("\n".join(lines), "utf-8")
    done = subprocess.run(
        ["node", sdk / "examples.mjs"], capture_output=True, text=True, check=False, timeout=100
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.parametrize(
    ("language", "run"), [("curl", in_curl), ("Python", in_python), ("TypeScript", in_typescript)]
)
def test_no_example_is_refused_as_invalid(server, model, tmp_path, monkeypatch, language, run):
    user, origin = server.user(scopes=DESCRIPTIONS), str(server.client.base_url).rstrip("/")
    session = user.session()
    data = page_data(server.client.get("/api/v1/reference.html").text)
    examples = {
        id_: re.sub(r"sess_[0-9a-f]+", session.id, example).replace("FILE", "talk.wav")
        for id_, example in examples_at(origin, data, language).items()
    }
    for id_, values in real_values(server, user, session, model).items():
        for shown, real in values.items():
            examples[id_] = examples[id_].replace(shown, real)
    called = user.session(modalities=["call"])
    number = ok(called.post("/call"))["callGen"]
    connect = examples["connectCall"].replace(session.id, called.id)
    examples["connectCall"] = re.sub(r'(?<=[gG]en)("?: |=)1', rf"\g<1>{number}", connect)
    examples["endSession"] = examples.pop("endSession")
    client = data["sdks"].get(language, data["localOrigin"]).replace(data["localOrigin"], origin)
    assert origin in client

    statuses = run(client.replace("TOKEN", user.token), examples, user.token, tmp_path, monkeypatch)

    assert statuses == dict.fromkeys(examples, FINE) | EXCUSED
