"""The tool with which the model draws: what it is offered, and the check of what it sends."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import jsonschema_rs

from apivow.runtime import Invalid, read_json
from handlers.core.turns.parameters import Schema, portable

Tree: TypeAlias = dict[str, Any]

_LONGEST_TREE = 32_000
_MOST_NESTING = 8


class BadTree(Exception):
    """Its message is what the model is told."""


@dataclass
class Renderer:
    load_schema: Callable[[], Schema]
    """Gives the contract's schema of a tree, with no `$ref` in it."""
    name = "render_ui"
    description = (
        "Show the user a small interface in the app, beside your reply: text, lists, tables, "
        "buttons and forms. If they press a button or send a form, you are told in a later message."
    )

    @cached_property
    def parameters(self) -> Schema:
        return portable(self.load_schema())

    @cached_property
    def _validator(self) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(_closed(self.load_schema()), mask="it")

    def read(self, arguments: str) -> Tree:
        if len(arguments) > _LONGEST_TREE:
            raise BadTree(f"A tree is at most {_LONGEST_TREE:,} characters of JSON.")
        try:
            tree: Tree = read_json(arguments.encode(), _MOST_NESTING)
            self._validator.validate(tree)
        except Invalid as error:
            raise BadTree(f"The arguments cannot be read: {error.reason}.") from None
        except jsonschema_rs.ValidationError as error:
            raise BadTree(_cause(error)) from None
        _check_parts(tree["nodes"])
        return tree


def _check_parts(nodes: list[dict[str, Any]]) -> None:
    """The rules that a schema cannot state."""
    _require_distinct("action", nodes)
    for index, node in enumerate(nodes):
        _require_distinct("name", node.get("fields", ()))
        for number, row in enumerate(node.get("rows", ())):
            if len(row) != (width := len(node["columns"])):
                message = f"it needs one cell for each column, {width} in all"
                raise BadTree(f"At /nodes/{index}/rows/{number}: {message}.")


def _require_distinct(key: str, parts: Iterable[dict[str, Any]]) -> None:
    for value, count in Counter(part[key] for part in parts if key in part).items():
        if count > 1:
            raise BadTree(f'The {key} "{value}" is used more than once.')


def _closed(schema: Schema) -> Schema:
    """The contract leaves room for later properties. The model gets none, for a `url` or `html`."""
    closed = dict(schema)
    if "properties" in schema:
        closed["properties"] = {name: _closed(part) for name, part in schema["properties"].items()}
        closed["additionalProperties"] = False
    if "items" in schema:
        closed["items"] = _closed(schema["items"])
    if "oneOf" in schema:
        closed["oneOf"] = [*map(_closed, schema["oneOf"])]
    return closed


def _cause(error: jsonschema_rs.ValidationError) -> str:
    """A union's own error says only that no branch fits, so the one that `type` names is asked."""
    path, reason = error.instance_path, error.message
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.OneOfNotValid):
        types = []
        for faults in error.kind.context:
            wrong = [fault for fault in faults if fault.kind.name == "const"]
            if not wrong:
                return _cause(faults[0])
            types.append(wrong[0].kind.as_dict()["expected_value"])
        reason = f"its type must be one of {', '.join(map(str, types))}"
    return f"At /{'/'.join(map(str, path))}: {reason}."
