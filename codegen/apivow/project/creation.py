"""A new project's own files."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path

from apivow.contract.diagnostics import CannotRun
from apivow.emit.starter import starter_files
from apivow.project.adoption import Adoption


def create(root: Path, adoption: Adoption | None) -> list[str]:
    """Returns the files that were already there, which it leaves as they are."""
    for folder in ("spec", "generated", "handlers"):
        if any((root / folder).glob("*")):
            raise CannotRun(f"{root / folder} already has files. Start in another folder.")
    name = "-".join(re.findall(r"[a-z0-9]+", root.resolve().name.lower())) or "api"
    starter = starter_files(name, _own_requirement(), adoption.prefix if adoption else None)
    files = {path: text.encode() for path, text in starter.items()}
    kept = [path for path in files if (root / path).exists()]
    for path, data in (files | (adoption.files if adoption else {})).items():
        if path not in kept:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
    return kept


def _own_requirement() -> str:
    """The project depends on this apivow, from wherever it was installed."""
    own = distribution("apivow")
    origin = json.loads(own.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"apivow @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"apivow @ {origin['url']}" if origin else f"apivow=={own.version}"
