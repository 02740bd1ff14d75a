"""First versions of the files in `handlers/`. None is ever overwritten."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from apivow.project.tree import write_whole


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


def _is_taken(file: Path) -> bool:
    """A package of the same name stands in for a module."""
    return file.exists() or file.is_symlink() or file.with_suffix("").is_dir()
