"""Paths to the parts of a JSON value."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from jsonschema_rs import ValidationError

Path: TypeAlias = tuple[str | int, ...]


def part_at(value: Any, path: Iterable[str | int]) -> Any:
    """None if there is no such part."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def path_of(error: ValidationError, value: Any) -> Path:
    """The validator's own path leaves out an empty key, and has a number for a key of digits."""
    reported = tuple(error.instance_path)
    if (part := part_at(value, reported)) is not None and part == error.instance:
        return reported
    paths = list(_meant_by(reported, value)) or [reported]
    if len(paths) == 1:
        return paths[0]
    return next((path for path in paths if part_at(value, path) == error.instance), paths[0])


def _meant_by(reported: Path, value: Any) -> Iterator[Path]:
    if not reported:
        yield ()
    for step in _steps_meant_by(reported[0], value) if reported else ():
        yield from ((step, *rest) for rest in _meant_by(reported[1:], value[step]))
    if isinstance(value, dict) and "" in value:
        yield from (("", *rest) for rest in _meant_by(reported, value[""]))


def _steps_meant_by(step: str | int, value: Any) -> list[str | int]:
    if isinstance(value, list):
        return [step] if isinstance(step, int) and step < len(value) else []
    if not isinstance(value, dict):
        return []
    if isinstance(step, str):
        return [step] if step in value else []
    digits = str(step).lstrip("0")
    return [key for key in value if key and key.removeprefix("+").lstrip("0") == digits]
