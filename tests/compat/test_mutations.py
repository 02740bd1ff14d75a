"""Whatever changes `generated/` in more than prose has a finding.

`MUTATIONS=100000` tries every mutation of rich_project.yaml, in place of a seeded sample.
"""

import copy
import json
import os
import random
import re
import shutil
from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from apivow.cli.gate import compare_projects
from apivow.compat import fits, rules
from apivow.contract.diagnostics import BadSpec
from apivow.emit import emit
from apivow.ir.api import apis_of
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.load.sources import Sources
from tests.compat.projects import write

RICH = json.loads(json.dumps(Sources(Folder(Path(__file__).parent)).read("rich_project.yaml")))
# Not taken from the gate's own table, which is what is being tested.
PROSE = {"description", "summary", "instructions", "example", "contact"}
# By where they may stand.
ADDITIONS = {
    "": {"x-other-tool": 1, "neverHeardOf": 1},
    r"/(get|put|post|delete)$": {
        **dict.fromkeys(["deprecated", "x-hidden", "x-internal", "x-mcp"], True),
        "description": "New.",
        "servers": [{"url": "https://new.example.com"}],
        "tags": ["new"],
        "x-errors": ["missing"],
        "x-meaning-changed-in": ["v2"],
        "x-max-body-bytes": 77,
    },
    r"/parameters/\w+$": dict.fromkeys(["deprecated", "required", "allowEmptyValue"], True),
    r"/(responses|encoding)/\w+$": {"headers": {"New": {"schema": {"type": "string"}}}},
    r"/properties/\w+$": {"deprecated": True, "description": "New."},
    r"^(errors|scopes|protocol)/\w+/\w+$": {"retired": True, "description": "New."},
    r"/post$": {"x-idempotency": True},
    r"/x-stream$": {"endless": True, "end_data": "[DONE]"},
    r"/clientCredentials$": {"refreshUrl": "https://example.com/refresh"},
    r"^settings$": {"mcp_modern": False, "python_sdk": False, "max_headers": 50},
}


def mutations(value, path=()):
    """Each is a path, and the value to put there. None deletes it."""
    if path:
        yield path, None
    if isinstance(value, bool):
        yield path, not value
    elif isinstance(value, int):
        yield from ((path, value + step) for step in (-1, 1))
    elif isinstance(value, str):
        yield path, f"{value}x"
    elif isinstance(value, list):
        if len(value) > 1 and path[-1] != "enum":  # Examples are made from an enum's first value.
            yield path, value[::-1]
        for index, member in enumerate(value):
            yield from mutations(member, (*path, index))
    else:
        for key, member in value.items():
            yield path, {f"{name}x" if name == key else name: own for name, own in value.items()}
            yield from mutations(member, (*path, key))
        for place, keys in ADDITIONS.items():
            if path and re.search(place, "/".join(map(str, path))):
                yield from (((*path, key), own) for key, own in keys.items() if key not in value)


def mutated(path, value):
    holder = top = {"project": copy.deepcopy(RICH)}
    *steps, last = "project", *path
    for step in steps:
        holder = holder[step]
    if value is None:
        del holder[last]
    else:
        holder[last] = value
    return top["project"]


def without_prose(value, key=None):
    if isinstance(value, list):
        is_tag_list = key == "tags" and all(isinstance(tag, dict) for tag in value)
        return [] if is_tag_list else [without_prose(member) for member in value]
    if not isinstance(value, dict):
        return "" if key in ("read", "write") else value  # The descriptions of a flow's scopes.
    kept = {name: without_prose(own, name) for name, own in value.items() if name not in PROSE}
    return {name: own for name, own in kept.items() if (name, own) != ("tags", [])}


def generated(spec, root):
    """The words of each file. A set that is only reordered has the same ones."""
    project = load_project(Folder(write(spec, root)))
    apis = apis_of(project.contract)
    files = emit(project.contract, project.settings, apis, fits(project.contract, apis)).generated
    return {path: Counter(re.findall(r"\w+", text)) for path, text in files.items()}


@pytest.mark.slow
def test_no_mutation_changes_the_generated_code_in_silence(tmp_path, monkeypatch):
    monkeypatch.setattr("apivow.emit.formatted", lambda files: files)
    every = list(mutations(RICH))
    sample = random.Random(14).sample(every, min(len(every), int(os.getenv("MUTATIONS", "200"))))
    old = load_project(Folder(write(RICH, tmp_path / "old")), to_compare=True)
    whole = generated(RICH, tmp_path / "whole")
    bare = generated(without_prose(RICH), tmp_path / "bare")
    outcomes, silent = Counter(), []
    for path, value in sample:
        spec, root = mutated(path, value), tmp_path / "new"
        shutil.rmtree(root, ignore_errors=True)
        try:
            new = load_project(Folder(write(spec, root)), to_compare=True)
            found = {finding.rule for finding in compare_projects(old, new, date(2030, 1, 1))}
            if found - {rules.PROSE_CHANGED}:
                outcomes["found"] += 1
                continue
            after = generated(without_prose(spec) if found else spec, root)
        except BadSpec:
            outcomes["refused"] += 1
            continue
        outcomes["prose" if found else "no change"] += 1
        if after != (bare if found else whole):
            silent.append(f"{'/'.join(map(str, path))} = {json.dumps(value)[:80]}")

    print(dict(outcomes))
    assert not silent, "\n".join(sorted(silent))
    assert outcomes["found"] > len(sample) / 4
