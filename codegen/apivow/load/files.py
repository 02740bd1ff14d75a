"""Where a spec's files come from. Paths are relative to the project, with forward slashes."""

import json
from pathlib import Path
from typing import Protocol

from apivow.contract.diagnostics import CannotRun

MAX_FILE_BYTES = 64 * 1024 * 1024


class OutsideProject(Exception):
    """The path, or a link on the way to it, leads out of the project."""


class Files(Protocol):
    def read(self, path: str) -> bytes | None:
        """None if there is no such file. May stop one byte past `MAX_FILE_BYTES`."""

    def names(self, folder: str) -> list[str]:
        """What a folder holds, sorted; nothing if there is no such folder."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def read(self, path: str) -> bytes | None:
        file = (self._root / path).resolve()
        if not file.is_relative_to(self._root):
            raise OutsideProject(path)
        if not file.is_file():
            return None
        with file.open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)

    def names(self, folder: str) -> list[str]:
        return sorted(entry.name for entry in (self._root / folder).glob("*"))


class Piped:
    """A document from standard input, among the files that its references may lead to."""

    def __init__(self, data: bytes, others: Files | None) -> None:
        self._data, self._others = data, others
        self.path = "<stdin>.json" if _is_json(data) else "<stdin>.yaml"

    def read(self, path: str) -> bytes | None:
        if path == self.path:
            return self._data
        if self._others is None:
            raise CannotRun(
                f"The old document refers to `{path}`, whose old state is not on standard input. "
                "Give the document as REF:PATH, or as a file among its old neighbours."
            )
        return self._others.read(path)

    def names(self, folder: str) -> list[str]:
        return self._others.names(folder) if self._others else []


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return False
    return True


def reach_of(document: Path) -> Path:
    """How far a lone document's references may lead: its repository, or else its folder."""
    repositories = (folder for folder in document.parents if (folder / ".git").exists())
    return next(repositories, document.parent)
