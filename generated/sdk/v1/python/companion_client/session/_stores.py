"""Where a session keeps its state between runs."""

import glob
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import mkstemp
from typing import Protocol, final

_DRAFT = ".session-draft"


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


@final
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

    def save(self, text: str, check: Callable[[], None] = lambda: None) -> None:
        """No other save comes between `check`, which may raise, and this one.

        Each writer makes a draft, deletes all others, checks, and renames its own. Of two that
        overlap, one therefore loses its draft or sees the other's text. Unlike a lock file, a draft
        that a crash leaves behind holds nobody up.
        """
        folder, prefix = self.path.parent, f"{self.path.name}."
        folder.mkdir(parents=True, exist_ok=True)
        descriptor, name = mkstemp(_DRAFT, prefix, folder)
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
            for other in folder.glob(f"{glob.escape(prefix)}*{_DRAFT}"):
                if other != draft and "." not in other.name[len(prefix) : -len(_DRAFT)]:
                    other.unlink(missing_ok=True)
            check()
            try:
                draft.replace(self.path)
            except FileNotFoundError:
                raise in_use(self) from None
        finally:
            draft.unlink(missing_ok=True)


def in_use(store: Store) -> ValueError:
    return ValueError(f"Another session is using {store!r}. Give each one its own.")
