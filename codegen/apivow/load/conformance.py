"""Checks a value against a meta-schema, and cuts out what is wrong so that checking can go on."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeAlias

import jsonschema_rs
import yaml
from jsonschema_rs import ValidationError, Validator

from apivow.contract.diagnostics import Report, nearest, suggest
from apivow.contract.nodes import Node, Position

Path: TypeAlias = tuple[str | int, ...]
_UNKNOWN_KEY_RULES = ("additionalProperties", "unevaluatedProperties")


class Violation(NamedTuple):
    path: Path
    """Of the value to cut out."""
    message: str
    fix: str
    meant: str | None = None
    """For an unknown key: the key that it may be a slip for, or an empty string."""


def conform(
    value: Node,
    validator: Validator,
    report: Report,
    is_harmless: Callable[[Violation], bool] = lambda _: False,
    known_keys: frozenset[str] = frozenset(),
) -> None:
    cut_from: set[Path] = set()
    while not validator.is_valid(value) and (
        violations := _violations(value, validator, known_keys)
    ):
        for violation in violations:
            # Cutting out a bad value can leave its holder incomplete, which is not news.
            if violation.path not in cut_from:
                tell = report.warn if is_harmless(violation) else report.error
                tell(
                    "structure", _position(value, violation.path), violation.message, violation.fix
                )
        cut_from |= {violation.path[:-1] for violation in violations if violation.meant is None}
        if any(not violation.path for violation in violations):
            return
        for path in sorted({violation.path for violation in violations}, reverse=True):
            report.cut_out.append(
                (_position(value, path), value_at(value, path[:-1]).pop(path[-1]))
            )


def conforming(value: Any, file: str, format_name: str, report: Report) -> Node:
    """What can be used of one of apivow's own files."""
    if not isinstance(value, Node):
        if value is not None:
            fix = "Write `key: value` lines."
            report.error("structure", Position(file), "The file must be a mapping.", fix)
        return Node({}, Position(file))
    schema = format_schemas()[format_name]
    validator = jsonschema_rs.Draft202012Validator(schema, validate_formats=True)
    conform(value, validator, report, known_keys=frozenset(property_names(schema)))
    return value


@cache
def format_schemas() -> dict[str, Any]:
    """The JSON Schemas of apivow's own files, by name."""
    return dict(yaml.load((files("apivow.load") / "formats.yaml").read_bytes(), yaml.CSafeLoader))


def property_names(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    if isinstance(schema, dict | list):
        for child in schema.values() if isinstance(schema, dict) else schema:
            yield from property_names(child)


def _violations(value: Node, validator: Validator, known_keys: frozenset[str]) -> list[Violation]:
    errors = [_most_relevant(error) for error in validator.iter_errors(value)]
    # A bad value also makes the keys around it and above it count as unknown.
    paths = [(tuple(error.instance_path), error.kind.name) for error in errors]
    troubled = {path[:end] for path, _ in paths for end in range(len(path))}
    troubled |= {path for path, rule in paths if rule not in _UNKNOWN_KEY_RULES}
    violations = []
    for error, (path, rule) in zip(errors, paths, strict=True):
        path = _typed_path(value, path)
        if rule not in _UNKNOWN_KEY_RULES:
            violations += _described(error, path, value_at(value, path), known_keys)
        elif rule == "additionalProperties" or tuple(error.instance_path) not in troubled:
            for key in error.kind.as_dict()["unexpected"]:
                holder = value_at(value, path)
                meant = nearest(key, known_keys - holder.keys() - {key})
                fix = (
                    f"Did you mean `{meant}`?" if meant else "Remove it, or check its indentation."
                )
                violations.append(
                    Violation((*path, key), f"`{key}` does not belong here.", fix, meant or "")
                )
    return violations


def _most_relevant(error: ValidationError) -> ValidationError:
    while error.kind.name in ("anyOf", "oneOf"):
        causes = [cause for branch in error.kind.as_dict()["context"] for cause in branch]
        if not causes:
            break
        error = max(causes, key=lambda cause: (len(cause.instance_path), cause.kind.name != "type"))
    return error


def _described(
    error: ValidationError, path: Path, found: Any, keys: frozenset[str]
) -> list[Violation]:
    subject = f"`{path[-1]}`" if path and isinstance(path[-1], str) else "This entry"
    details = error.kind.as_dict()
    shown = json.dumps(found, ensure_ascii=False)
    shown = shown if len(shown) < 60 else "this"
    match error.kind.name:
        case "required":
            key = details["property"]
            slip = nearest(key, found.keys() - keys)
            fix = f"Did you mean `{key}` by `{slip}`?" if slip else f"Add `{key}`."
            return [Violation(path, f"{subject} has no `{key}`.", fix)]
        case "enum":
            options = [str(option) for option in details["options"]]
            fix = suggest(str(found), options, f"Use one of: {', '.join(options)}.")
            return [Violation(path, f"{subject} cannot be {shown}.", fix)]
        case "type":
            types = " or ".join(details["types"])
            fix = "Quote it." if types == "string" and found is not None else f"Make it {types}."
            return [Violation(path, f"{subject} must be of type {types}, not {shown}.", fix)]
        case "minimum" | "maximum" as bound:
            fix = f"Make it at {'least' if bound == 'minimum' else 'most'} {details['limit']}."
            return [Violation(path, f"{subject} cannot be {shown}.", fix)]
        case "pattern":
            fix = f"Make it match `{details['pattern']}`."
            return [Violation(path, f"{subject} cannot be {shown}.", fix)]
        case "propertyNames":
            name = details["error"].instance
            return [Violation((*path, name), f"`{name}` cannot be a name here.", "Rename it.")]
        case _:
            message = f"{subject} is not valid: {error.message[-200:]}."
            return [Violation(path, message, "Correct it as the message says.")]


def _typed_path(value: Any, path: Sequence[str | int]) -> Path:
    """The validator reports a key such as "200" as a number."""
    keys: list[str | int] = []
    for key in path:
        keys.append(key if isinstance(value, list) else str(key))
        value = value[keys[-1]]
    return tuple(keys)


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def _position(value: Any, path: Path) -> Position:
    position: Position = value.position
    for key in path:
        if isinstance(value, Node):
            position = value.at(str(key))
        elif isinstance(value[key], Node):
            position = value[key].position
        value = value[key]
    return position
