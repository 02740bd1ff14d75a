"""A new project's own files."""

import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from apivow.contract.diagnostics import CannotRun
from apivow.emit.starter import starter_files
from apivow.project.adoption import Adoption
from apivow.project.tree import SCRATCH

_FOLDERS = ("spec", "generated", "handlers")


@contextmanager
def creating(root: Path, adoption: Adoption | None) -> Iterator[list[str]]:
    """Gives the files that were already there, which it leaves as they are.

    If the block fails, `root` is put back as it was, so that `init` can be run again.
    """
    for folder in _FOLDERS:
        if any((root / folder).glob("*")):
            raise CannotRun(f"{root / folder} already has files. Start in another folder.")
    name = "-".join(re.findall(r"[a-z0-9]+", root.resolve().name.lower())) or "api"
    wheel, packed = _own_wheel()
    error_body = adoption.error_body if adoption else "problem"
    starter = starter_files(name, wheel, adoption.prefix if adoption else None, error_body)
    files = {path: text.encode() for path, text in starter.items()} | {wheel: packed}
    kept = [path for path in files if (root / path).exists()]
    files |= adoption.files if adoption else {}
    paths = [root / path for path in (*files, *_FOLDERS, SCRATCH)]
    new = {place for path in paths for place in (path, *path.parents) if not os.path.lexists(place)}
    try:
        for path, data in files.items():
            if path not in kept:
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(data)
        yield kept
    except BaseException:
        folders = [*_FOLDERS, SCRATCH] if root / SCRATCH in new else _FOLDERS
        filled = {path for folder in folders for path in (root / folder).rglob("*")}
        for place in sorted(new | filled, reverse=True):
            with suppress(OSError):
                (place.rmdir if place.is_dir() else place.unlink)()
        raise


def _own_wheel() -> tuple[str, bytes]:
    """Packed from the installed files, as their origin may be gone, private or on this machine."""
    own, package = distribution("apivow"), Path(__file__).parents[1]
    stem = f"apivow-{own.version}"
    files = {
        f"apivow/{file.relative_to(package).as_posix()}": file.read_bytes()
        for file in sorted(package.rglob("[!.]*"))
        if file.is_file() and file.suffix != ".pyc"
    }
    licenses = [f"licenses/{name}" for name in own.metadata.get_all("License-File", [])]
    for name in ("METADATA", "WHEEL", "entry_points.txt", *licenses):
        files[f"{stem}.dist-info/{name}"] = (own.read_text(name) or "").encode()
    record, rows, packed = f"{stem}.dist-info/RECORD", "", BytesIO()
    with ZipFile(packed, "w") as wheel:
        for path, data in files.items():
            wheel.writestr(ZipInfo(path), data, ZIP_DEFLATED)
            digest = urlsafe_b64encode(sha256(data).digest()).decode().rstrip("=")
            rows += f"{path},sha256={digest},{len(data)}\n"
        wheel.writestr(ZipInfo(record), f"{rows}{record},,\n")
    return f"vendor/{stem}-py3-none-any.whl", packed.getvalue()
