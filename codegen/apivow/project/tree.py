"""Replaces `generated/` in one step, and only what apivow wrote there."""

import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from apivow.contract.diagnostics import CannotRun

SCRATCH = ".apivow"
MANIFEST = ".apivow-files"
_MANIFEST_HEADER = "# The files that apivow wrote here. It removes no others.\n"


def scratch_folder(generated: Path) -> Path:
    return generated.resolve().with_name(SCRATCH)


def contents(file: Path) -> bytes | None:
    """Git on Windows may have changed the line ends."""
    return file.read_bytes().replace(b"\r\n", b"\n") if file.is_file() else None


def write_whole(file: Path, text: str) -> None:
    """An interrupted run leaves no part of a file."""
    draft = file.with_name(f".{file.name}.draft")
    draft.write_bytes(text.encode())
    draft.replace(file)


def write_anew(file: Path, data: bytes) -> None:
    """A link that is in its place is not followed."""
    file.unlink(missing_ok=True)
    file.write_bytes(data)


class Tree:
    def __init__(self, folder: Path, files: Mapping[str, str]) -> None:
        self._folder = folder.resolve()
        self._scratch = scratch_folder(folder)
        manifest = _MANIFEST_HEADER + "".join(f"{path}\n" for path in sorted(files))
        self.files = {path: text.encode() for path, text in {**files, MANIFEST: manifest}.items()}

    def drift(self) -> dict[str, str]:
        """How each file that is out of date differs: `missing`, `changed` or `left over`."""
        drift = {}
        for path, data in self.files.items():
            if (found := contents(self._folder / path)) != data:
                drift[path] = "missing" if found is None else "changed"
        stale = (
            path for path in self._owned() - self.files.keys() if (self._folder / path).is_file()
        )
        return dict(sorted((drift | dict.fromkeys(stale, "left over")).items()))

    def write(self) -> dict[str, str]:
        """Returns the drift that it mended."""
        try:
            return self._mend()
        except OSError:
            # A folder that is up to date may be read-only.
            if self.drift():
                raise
            return {}

    def _mend(self) -> dict[str, str]:
        self._scratch.mkdir(exist_ok=True)
        with FileLock(self._scratch / "lock"):
            write_anew(self._scratch / ".gitignore", b"*\n")
            new, old = self._scratch / "new", self._scratch / "old"
            if old.exists() and not self._folder.exists():
                old.rename(self._folder)
            for leftover in (new, old):
                shutil.rmtree(leftover, ignore_errors=True)
            if drift := self.drift():
                self._refuse_to_overwrite(drift)
                self._stage(new)
                with _uninterrupted():
                    if self._folder.exists():
                        self._folder.rename(old)
                    new.rename(self._folder)
                shutil.rmtree(old, ignore_errors=True)
        return drift

    def _owned(self) -> set[str]:
        manifest = self._folder / MANIFEST
        return (
            {MANIFEST, *manifest.read_text("utf-8").splitlines()[1:]}
            if manifest.is_file()
            else set()
        )

    def _refuse_to_overwrite(self, drift: Mapping[str, str]) -> None:
        foreign = {path for path, how in drift.items() if how == "changed"} - self._owned()
        if foreign:
            raise CannotRun(
                f"{self._folder.name}/{min(foreign)} is in the way, and apivow did not write it. "
                "Move or delete it, then generate again."
            )

    def _stage(self, new: Path) -> None:
        owned = self._owned() | self.files.keys()
        for file in self._folder.rglob("*"):
            path = file.relative_to(self._folder)
            is_kept = path.as_posix() not in owned and "__pycache__" not in path.parts
            if is_kept and (file.is_symlink() or not file.is_dir()):
                (new / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, new / path, follow_symlinks=False)
        for name, data in self.files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(data)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C and `kill` until the end. After `kill -9`, the next run puts the tree back."""
    held: list[int] = []
    signals = (signal.SIGINT, signal.SIGTERM)
    before = {sig: signal.signal(sig, lambda number, _: held.append(number)) for sig in signals}
    try:
        yield
    finally:
        for signum, handler in before.items():
            signal.signal(signum, handler)
        for number in held:
            signal.raise_signal(number)
