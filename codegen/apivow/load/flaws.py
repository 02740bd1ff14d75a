"""The errors of a spec that is loaded to be compared, each with the part that it spoils."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any

from apivow.contract.components import reached_components
from apivow.contract.diagnostics import Diagnostic, Flaw
from apivow.contract.grammar import objects
from apivow.contract.nodes import Node, Position, referenced_name
from apivow.contract.schemas import descendants
from apivow.load.sources import Sources

_PART_DEPTHS = {"paths": 3, "webhooks": 3, "components": 3, "x-ms-paths": 3}
_PART_DEPTHS |= dict.fromkeys(("definitions", "parameters", "responses", "securityDefinitions"), 2)


def drop_dangling_references(document: Node) -> None:
    """What a reported reference should have led to is unknown, so it allows anything."""
    known = document.child("components").child("schemas")
    for schema in descendants(*objects(document, "schema")):
        if "$ref" in schema and referenced_name(schema["$ref"]) not in known:
            del schema["$ref"]


def find_flaws(
    sources: Sources, diagnostics: Iterable[Diagnostic], documents: Sequence[Node], home: str
) -> tuple[Flaw, ...]:
    """Files are named from `home`, a folder or a lone document, so that two copies read alike."""
    errors = [found for found in diagnostics if found.is_error and found.rule != "unregistered"]
    lost: dict[tuple[str, tuple[str, ...]], list[Any]] = {}
    for position, value in sources.report.cut_out if errors else ():
        lost.setdefault((position.file, _part_at(sources, position)[0]), []).append(value)
    flaws = []
    for error in errors:
        file = error.position.file
        tokens, value = _part_at(sources, error.position)
        cut_out = lost.get((file, tokens), [])
        reached = [reached_components(cut_out, document) for document in documents]
        name = "" if file == home else posixpath.relpath(file, _folder(home, sources))
        part = " ".join(filter(None, (name, ".".join(tokens)))) or "document"
        text = (value, cut_out, list(filter(None, reached)))
        flaws.append(Flaw(part, _cause(error), error, text, file in sources.own_files))
    return tuple(flaws)


def _folder(home: str, sources: Sources) -> str:
    return (posixpath.dirname(home) if home in sources.texts else home) or "."


def _cause(error: Diagnostic) -> tuple[str, ...]:
    """The rest of a message may name files and lines, which move."""
    return error.rule, *re.findall(r"`[^`]*`", error.message)


def _part_at(sources: Sources, position: Position) -> tuple[tuple[str, ...], Any]:
    """The operation, component or top-level entry on a line. If several share it, their holder."""
    value = sources.parsed.get(position.file, sources.texts.get(position.file))
    tokens: tuple[str, ...] = ()
    while isinstance(value, Node) and (not tokens or len(tokens) < _PART_DEPTHS.get(tokens[0], 1)):
        lines = {key: value.at(key).line for key in value}
        start = max((line for line in lines.values() if line <= position.line), default=0)
        keys = [key for key, line in lines.items() if line == start]
        if len(keys) != 1:
            break
        tokens, value = (*tokens, keys[0]), value[keys[0]]
    return tokens, value
