"""Where a session keeps its state between runs."""

import os
from pathlib import Path
from tempfile import mkstemp
from typing import Protocol


class Store(Protocol):
    """Holds one session's state, as text. Its methods run one at a time, and may block."""

    def load(self) -> str | None:
        """What was last saved, or None if nothing was."""

    def save(self, text: str) -> None:
        """Replaces what was saved, wholly or not at all."""


class MemoryStore:
    """Lasts as long as the process."""

    _text: str | None = None

    def load(self) -> str | None:
        return self._text

    def save(self, text: str) -> None:
        self._text = text


class FileStore:
    """A file that only its owner can read. A crash leaves its old text or its new text."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).resolve()

    def __repr__(self) -> str:
        return f"FileStore({str(self.path)!r})"

    def load(self) -> str | None:
        try:
            return self.path.read_text("utf-8")
        except FileNotFoundError:
            return None

    def save(self, text: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = mkstemp(".tmp", f"{self.path.name}.", self.path.parent)
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
