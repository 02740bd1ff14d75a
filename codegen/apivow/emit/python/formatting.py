"""Drops unused imports and lays out generated source, with ruff."""

import glob
import json
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from apivow.contract.diagnostics import CannotRun
from apivow.contract.memo import memoized_each
from apivow.emit.python.stub_parts import StubParts

_RUFF_CONFIG = """\
# The layout of these files does not depend on the project around them.
target-version = "py311"
src = []

[format]
line-ending = "lf"

[lint.per-file-ignores]
# An SDK's stubs are also run, so they hold real defaults.
"*.pyi" = ["PYI"]

[lint.isort]
detect-same-package = false
known-first-party = ["generated", "handlers"]
known-third-party = ["apivow"]
split-on-trailing-comma = false
"""
_STEPS = (
    ("check", "--select=F401,I001,RUF022", "--fix", "--unsafe-fixes"),
    ("format",),
)


def ruff_config(copied: Iterable[str]) -> str:
    """A copy of the project's own file is checked at its source, by the project's own rules."""
    paths = sorted(sources_among(copied))
    lines = "".join(f"    {json.dumps(glob.escape(path), ensure_ascii=False)},\n" for path in paths)
    return (f"extend-exclude = [\n{lines}]\n" if lines else "") + _RUFF_CONFIG


def sources_among(paths: Iterable[str]) -> list[str]:
    """ruff also lays out the Python in a README."""
    return [path for path in paths if path.endswith((".py", ".pyi", ".md"))]


def formatted(files: Mapping[str, str]) -> dict[str, str]:
    sources = {path: files[path] for path in sources_among(files)}
    large = {path: own for path in sources if (own := StubParts(path, sources[path])).texts}
    parts = _laid_out({path: text for stub in large.values() for path, text in stub.texts.items()})
    done = _laid_out(sources | {path: stub.head(parts) for path, stub in large.items()})
    return {**files, **done} | {
        path: stub.joined(done[path], parts) for path, stub in large.items()
    }


@memoized_each
def _laid_out(sources: Mapping[str, str]) -> dict[str, str]:
    """By these settings, ruff does not sort an import by whether a file of its name lies nearby."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "ruff.toml").write_text(_RUFF_CONFIG, "utf-8")
        for path, text in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        for step in _STEPS:
            command = [find_ruff_bin(), *step, "--no-cache", "--no-respect-gitignore", "--exclude="]
            run = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if run.returncode:
                output = (run.stdout + run.stderr).decode(errors="replace")[:4000]
                raise CannotRun(f"apivow wrote code that ruff refuses. This is a bug.\n{output}")
        return {path: (folder / path).read_bytes().decode() for path in sources}
