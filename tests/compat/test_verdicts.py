"""Each change in verdicts.diff gets its verdict from `apivow diff`, and fails for one reason."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from apivow.cli.commands import diff
from tests.support.projects import HEAD, Project

_, *CASES = re.split(
    r"^=== ", (Path(__file__).parent / "verdicts.diff").read_text("utf-8"), flags=re.MULTILINE
)


def written(files, sign, root):
    """The old state for `-`, and the new one for `+`."""
    texts = {}
    for file in files:
        name, *lines = file.splitlines()
        text = "".join(f"{line[1:]}\n" for line in lines if line[:1] in (" ", sign))
        texts[name] = HEAD * (name == "openapi.yaml" and "openapi:" not in text) + text
    Project(root).write(texts)
    return str(root / "openapi.yaml" if "openapi.yaml" in texts else root)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.split()[0])
def test_verdict(case, tmp_path):
    heading, *files = re.split(r"^@@ ", case, flags=re.MULTILINE)
    verdict = heading.split()[1]
    old, new = written(files, "-", tmp_path / "old"), written(files, "+", tmp_path / "new")
    result = CliRunner().invoke(diff, [old, new, "--format", "json"], catch_exceptions=False)
    findings = json.loads(result.stdout)["findings"]
    failing = [finding for finding in findings if finding["verdict"] != "additive"]

    assert result.exit_code == (verdict == "breaking")
    assert {finding["verdict"] for finding in failing} <= {"breaking"}
    assert findings or verdict == "passes"
    if said := re.search(r"^> (.*)", heading, flags=re.MULTILINE):
        assert any(said[1] in finding["message"] for finding in failing or findings)
        assert len(failing) <= 1
    elif verdict == "passes":
        assert {finding["rule"] for finding in findings} <= {"flaw-found"}
