"""The drift tests' requests, drawn once for all the operations that take the same ones."""

import json
from copy import deepcopy
from typing import Any, NamedTuple

from schemathesis import Case, GenerationMode
from schemathesis.core import NOT_SET

from apivow.common.pointers import pointer_tokens
from apivow.testing.cases import Source, random_cases

_SAMPLES_IN_EACH_MODE = 4
_PARTS = (
    "path_parameters",
    "headers",
    "cookies",
    "query",
    "body",
    "media_type",
    "multipart_content_types",
)


class Draw(NamedTuple):
    case: Case[Any]
    mode: GenerationMode | None
    """None if its flaw is not in its path or body: it may be in a credential, which is replaced."""


class Draws:
    """The seed is fixed, so a second draw would be as costly as the first and find nothing new."""

    def __init__(self) -> None:
        self._drawn: dict[tuple[str, GenerationMode], list[Draw]] = {}

    def of(self, source: Source, mode: GenerationMode) -> list[Draw]:
        if (key := (_requests_of(source), mode)) not in self._drawn:
            cases = random_cases(source, mode, _SAMPLES_IN_EACH_MODE, seed=1)
            self._drawn[key] = [
                Draw(case, mode if mode.is_positive or _is_invalid(case) else None)
                for case in cases
            ]
        return [Draw(_copy(case, source), own) for case, own in self._drawn[key]]


def _copy(case: Case[Any], source: Source) -> Case[Any]:
    parts = {part: getattr(case, part) for part in _PARTS}
    return source.Case(**deepcopy(parts, {id(NOT_SET): NOT_SET}))


def _is_invalid(case: Case[Any]) -> bool:
    components = case.meta.components.items() if case.meta else ()
    return any(place in ("path", "body") and own.mode.is_negative for place, own in components)


def _requests_of(source: Source) -> str:
    """All that the document says of an operation's requests, with what that refers to."""
    document, operation = source.schema.raw_schema, source.definition.raw
    described = [
        document["paths"][source.path].get("parameters"),
        operation.get("parameters"),
        operation.get("requestBody"),
        operation.get("security", document.get("security")),
        document.get("components", {}).get("securitySchemes"),
    ]
    pending, seen = list(described), set()
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            pending += node.values()
            if isinstance(target := node.get("$ref"), str) and target not in seen:
                seen.add(target)
                described.append(_at(document, target))
                pending.append(described[-1])
    return json.dumps(described)


def _at(document: Any, reference: str) -> Any:
    """None where `$ref` is only a key in an example."""
    for token in pointer_tokens(reference):
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        document = document.get(token) if isinstance(document, dict) else None
    return document
