"""What the last generation read and wrote, so that the next need not repeat it."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

import msgspec

from apivow.contract.diagnostics import Diagnostic
from apivow.load.files import Folder, OutsideProject
from apivow.project.stubs import missing_stubs
from apivow.project.tree import contents, scratch_folder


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


class Layouts:
    """Lays out again only the sources that changed. The rest are read back from `generated/`."""

    def __init__(self, root: Path, last: "CacheEntry | None") -> None:
        self._folder = root / "generated"
        self._last = last.layouts if last else {}
        self.digests: dict[str, str | None] = {}
        """Of each result, by that of all that decides it."""

    def formatted(self, files: Mapping[str, str]) -> dict[str, str]:
        # Importing the emitters takes longer than finding that nothing has changed.
        from apivow.emit.python.formatting import formatted, sources_among

        # ruff sorts an import by whether a file of that name lies nearby.
        listing = sha256(ascii(sorted(files)).encode()).hexdigest()
        keys = {
            path: sha256(f"{listing}{path}\0{files[path]}".encode()).hexdigest()
            for path in sources_among(files)
        }
        done = {
            path: data.decode()
            for path, key in keys.items()
            if key in self._last
            and (data := contents(self._folder / path)) is not None
            and _digest(data) == self._last[key]
        }
        result = formatted(files, done)
        self.digests = {key: _digest(result[path].encode()) for path, key in keys.items()}
        return result


@dataclass(frozen=True)
class CacheEntry:
    generator: str
    read: dict[str, str | None]
    listed: dict[str, list[str]]
    written: dict[str, str | None]
    layouts: dict[str, str | None]
    stubs: list[str]
    warnings: tuple[Diagnostic, ...]


def last_entry(root: Path) -> CacheEntry | None:
    """Unless it is missing, damaged or another generator's."""
    try:
        last = msgspec.convert(json.loads(_place(root).read_bytes()), CacheEntry)
    except (OSError, ValueError, msgspec.ValidationError):
        return None
    return last if last.generator == _AT_START else None


def valid_entry(root: Path) -> CacheEntry | None:
    """The last one, if generating again would change nothing. It goes by content, not by date."""
    folder, last = Folder(root), last_entry(root)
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
    layouts: Layouts,
    written: Mapping[str, bytes],
    stubs: Iterable[str],
    warnings: tuple[Diagnostic, ...],
) -> None:
    # Under `apivow dev`, apivow's own files may have changed since some of them were imported.
    if _generator() == _AT_START:
        digests = {path: _digest(data) for path, data in written.items()}
        entry = CacheEntry(
            _AT_START, source.digests, source.listings, digests, layouts.digests, [*stubs], warnings
        )
        _place(root).write_text(json.dumps(asdict(entry)))


def _place(root: Path) -> Path:
    return scratch_folder(root / "generated") / "cache.json"


def _digest(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def _generator() -> str:
    """Of apivow's own files, which an editable install may change, and of all that it runs on."""
    package = Path(__file__).parents[1]
    own = (file for file in package.rglob("*") if "__pycache__" not in file.parts)
    files = sorted((str(file), _digest(contents(file))) for file in own)
    installed = sorted({info.name for path in sys.path for info in Path(path).glob("*.dist-info")})
    return sha256(ascii((sys.version, installed, files)).encode()).hexdigest()


_AT_START = _generator()
