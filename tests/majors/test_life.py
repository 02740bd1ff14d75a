"""A major's whole life, by the steps that the manual gives."""

import re

import pytest

from tests.support.commands import passes
from tests.support.projects import REPOSITORY, edit
from tests.support.walks import reader

PROBE = """
from falcon.testing import TestClient
from handlers.app import app

client = TestClient(app)
client.post("/api/v1/notes", json={"text": "Tea"})
client.post("/api/v2/notes", json={"text": "Jam", "content": "Jam"})
for prefix in ("/api", "/api/v2"):
    answer = client.get(prefix + "/notes")
    notes = answer.json.get("items")
    print([{"id": n["id"], **n} for n in notes] if notes else answer.status_code, end=" ")
    print(answer.headers.get("Deprecation"), answer.headers.get("Sunset"))
"""
NOTICE = "@2208988800 Sun, 01 Jul 2040 00:00:00 GMT"
OLD = [{"id": 2, "text": "Jam"}, {"id": 1, "text": "Tea"}]
NEW = [{"id": "2", "content": "Jam"}, {"id": "1", "content": "Tea"}]
ANSWERS_AFTER_STEP = {
    2: [f"{OLD} None None", f"{OLD} None None"],
    3: [],
    4: [f"{OLD} None None", f"{NEW} None None"],
    5: [f"{OLD} {NOTICE}", f"{NEW} None None"],
    6: [f"{OLD} {NOTICE}", f"{NEW} None None"],
    7: [f"410 {NOTICE}", "[{'id': '1', 'content': 'Jam'}] None None"],
}


@pytest.fixture
def user(project):
    with reader(project) as user:
        yield user


@pytest.mark.fuzzing
def test_break_succeed_deprecate_and_retire(project, user):
    passes(project.run("init", "."))
    edit(project, "spec/versions.yaml", "draft", "stable")
    user.run("apivow generate && git init -q && git add . && git commit -qm v1")
    manual = (REPOSITORY / "docs/versions.md").read_text("utf-8")
    steps = re.split(r"^\*\*\d\. ", manual.partition("\n## Bridges")[0], flags=re.MULTILINE)[1:]

    assert len(steps) == max(ANSWERS_AFTER_STEP)
    for number, step in enumerate(steps, 1):
        user.follow(step)
        if number in ANSWERS_AFTER_STEP:
            run = project.write({"probe.py": PROBE}).run(module="probe")
            assert run.stdout.splitlines() == ANSWERS_AFTER_STEP[number], run.stderr
