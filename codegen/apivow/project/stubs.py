"""First versions of the files in `handlers/`. None is ever overwritten."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from apivow.project.tree import write_whole

if TYPE_CHECKING:
    from apivow.emit.server.converters import Converter, Lacks


def missing_stubs(root: Path, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not _is_taken(root / path)]


def write_stubs(root: Path, stubs: Mapping[str, str]) -> list[str]:
    """Returns those that were missing."""
    missing = missing_stubs(root, stubs)
    for path in missing:
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, stubs[path])
    return missing


def missing_converters(
    root: Path, converters: Iterable[Converter | Lacks]
) -> list[Converter | Lacks]:
    """Those whose files were written before the spec called for them. A star may import any."""
    return [
        converter
        for converter in converters
        if (file := root / converter.file).is_file()
        and "import *" not in (text := file.read_text("utf-8", "replace"))
        and not converter.is_in(text)
    ]


def _is_taken(file: Path) -> bool:
    """A package of the same name stands in for a module."""
    return file.exists() or file.is_symlink() or file.with_suffix("").is_dir()
