"""What the last generation read and wrote, so that the next need not repeat it."""

from __future__ import annotations

import hmac
import json
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from apivow.contract.diagnostics import Diagnostic
from apivow.contract.memo import Memo, Result
from apivow.load.files import Folder, OutsideProject
from apivow.project.missing_converters import WantedDefinition
from apivow.project.stubs import missing_stubs
from apivow.project.tree import contents, scratch_folder, write_anew

if TYPE_CHECKING:
    from apivow.project.generation import Generation

_ENTRY, _MEMO = "cache.json", "memo"
_PACKAGE = Path(__file__).parents[1]


class WatchedFolder(Folder):
    """Notes every answer that it gives, even that a file does not exist."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.digests: dict[str, str | None] = {}
        self.listings: dict[str, list[str]] = {}

    def read(self, path: str) -> bytes | None:
        try:
            data = super().read(path)
        except OutsideProject:
            self.digests.setdefault(path, "outside")
            raise
        self.digests.setdefault(path, _digest(data))
        return data

    def names(self, folder: str) -> list[str]:
        names = super().names(folder)
        self.listings.setdefault(folder, names)
        return names


@dataclass(frozen=True)
class CacheEntry:
    generator: str
    read: dict[str, str | None]
    listed: dict[str, list[str]]
    written: dict[str, str | None]
    stubs: dict[str, str]
    converters: list[WantedDefinition]
    warnings: tuple[Diagnostic, ...]


def _last_entry(root: Path) -> CacheEntry | None:
    """Unless it is missing, damaged or another generator's."""
    try:
        last = msgspec.convert(json.loads(_place(root, _ENTRY).read_bytes()), CacheEntry)
    except (OSError, ValueError, msgspec.ValidationError):
        return None
    return last if last.generator == _AT_START else None


def valid_entry(root: Path) -> CacheEntry | None:
    """The last one, if generating again would change nothing. It goes by content, not by date."""
    folder, last = Folder(root), _last_entry(root)
    try:
        is_valid = (
            last
            and all(folder.names(path) == names for path, names in last.listed.items())
            and all(_digest(folder.read(path)) == known for path, known in last.read.items())
            and all(
                _digest(contents(root / "generated" / path)) == known
                for path, known in last.written.items()
            )
            and not missing_stubs(root, last.stubs)
        )
    except (OSError, ValueError, OutsideProject):
        return None
    return last if is_valid else None


def write_entry(
    root: Path,
    source: WatchedFolder,
    memo: Memo,
    generation: Generation,
    warnings: tuple[Diagnostic, ...],
) -> None:
    # Under `apivow dev`, apivow's own files may have changed since some of them were imported.
    if _generator() == _AT_START:
        # The memo goes first, or an interrupted run could leave old text behind a valid entry.
        results = msgspec.msgpack.encode(memo.used)
        _write(_place(root, _MEMO), _seal(results) + results)
        entry = CacheEntry(
            generator=_AT_START,
            read=source.digests,
            listed=source.listings,
            written={path: _digest(data) for path, data in generation.tree.files.items()},
            stubs=generation.stubs.files,
            converters=generation.converters,
            warnings=warnings,
        )
        _write(_place(root, _ENTRY), json.dumps(asdict(entry)).encode())


def last_memo(root: Path) -> Memo:
    """With the results that the last run used, if this installation wrote them and all is there."""
    with suppress(OSError):
        data = _place(root, _MEMO).read_bytes()
        seal, results = data[: sha256().digest_size], data[sha256().digest_size :]
        if seal == _seal(results):
            return Memo(msgspec.msgpack.decode(results, type=dict[bytes, list[Result]]))
    return Memo()


def _seal(data: bytes) -> bytes:
    """Results become code, so none may come with a repository, which cannot know this key."""
    folder = _PACKAGE.stat()
    return hmac.digest(f"{_AT_START} {folder.st_ino} {folder.st_ctime_ns}".encode(), data, sha256)


def _write(file: Path, data: bytes) -> None:
    """A file that is missing, cut short or written by two runs at once is only not used."""
    with suppress(OSError):
        write_anew(file, data)


def _place(root: Path, name: str) -> Path:
    return scratch_folder(root / "generated") / name


def _digest(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def _generator() -> str:
    """Of apivow's own files, which an editable install may change, and of all that it runs on."""
    own = (file for file in _PACKAGE.rglob("*") if "__pycache__" not in file.parts)
    files = sorted((str(file), _digest(contents(file))) for file in own)
    installed = sorted({info.name for path in sys.path for info in Path(path).glob("*.dist-info")})
    return sha256(ascii((sys.version, installed, files)).encode()).hexdigest()


_AT_START = _generator()
