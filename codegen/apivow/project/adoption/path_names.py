"""Method names from a tree of paths: `POST /orders/{id}/cancel` is `orders.cancel`."""

import re
from collections import defaultdict
from itertools import count
from urllib.parse import parse_qsl

from apivow.common.paths import query_of, template_of
from apivow.contract.model import Major, Operation
from apivow.contract.names import snake, snake_identifier, words
from apivow.ir.sdk.method_names import CallName
from apivow.project.adoption.paging import is_paged
from apivow.project.adoption.shapes import is_listing

_VARIABLE = "{}"
_VERSION = re.compile(r"api|rest|v\d\w*|\d[\d_]*")
_SEVERAL = 4
_COMMANDS = re.compile(
    "add|apply|approve|assign|attach|bulk|cancel|confirm|create|delete|detach|disable|enable|extend"
    "|find|generate|get|list|mark|merge|refresh|remove|reset|search|send|set|submit|sync|update"
    "|upload|validate|verify"
)
_VERBS = {"PUT": "replace", "PATCH": "update"}
_FILLERS = {"by", "for", "of", "to", "from", "id", "all", "a", "the", "using"}
_Segments = tuple[str, ...]


def says_no_more_than_its_path(operation: Operation) -> bool:
    """But for a verb, as `createChatCompletion` at `/chat/completions`."""
    path = "".join(words(operation.path)).lower()
    own = [word.lower() for word in words(operation.id)]
    stems = (re.sub("(y|ies|es|s)$", "", word) for word in own if word not in _FILLERS)
    return sum(stem not in path for stem in stems if stem != operation.method.lower()) <= 1


class PathNames:
    def __init__(self, major: Major) -> None:
        self._major = major
        self._methods: defaultdict[_Segments, dict[str, Operation]] = defaultdict(dict)
        for operation in major.public_operations:
            self._methods[_segments(operation.path)][operation.method] = operation
        self._parents = {path[:end] for path in self._methods for end in range(len(path))}
        self._shared = _shared_length(list(self._methods))

    def of(self, operation: Operation) -> CallName | None:
        path = _segments(operation.path)
        nouns = [segment for segment in path[self._shared :] if segment != _VARIABLE]
        if not nouns:
            return None
        verb = self._verb(operation, path)
        if len(nouns) > 1 and self._is_action(operation, path):
            action = nouns.pop()
            is_plain = operation.method == "POST" or verb == "list" or _is_command(action)
            verb = action if is_plain else f"{verb}_{action}"
        query = parse_qsl(query_of(operation.path), keep_blank_values=True)
        marks = [snake(key if value in ("", "true") else value) for key, value in query]
        return CallName(".".join(nouns), "_".join(filter(None, [verb, *marks])))

    def _is_action(self, operation: Operation, path: _Segments) -> bool:
        """Whether the last segment is a method's name, and not a resource's."""
        if path[-1] == _VARIABLE or path in self._parents or len(self._methods[path]) > 1:
            return False
        is_created = _says_create(operation) and path[-2] != _VARIABLE
        return _is_command(path[-1]) or not (_is_plural(path[-1]) or is_created)

    def _verb(self, operation: Operation, path: _Segments) -> str:
        method, siblings, is_item = operation.method, self._methods[path], path[-1] == _VARIABLE
        below = {} if is_item else self._methods.get((*path, _VARIABLE), {})
        reader = siblings.get("GET")
        is_list = bool(below and _is_plural(path[-1])) or bool(reader and self._lists(reader))
        if method == "GET":
            return "list" if is_list else "get"
        if method == "POST":
            is_there = is_item or (reader and not is_list)
            return "update" if is_there and not _says_create(operation) else "create"
        is_only_write = method == "PUT" and siblings.keys().isdisjoint({"PATCH", "POST"})
        verb = "update" if is_only_write else _VERBS.get(method, snake(method))
        return f"{verb}_all" if method in below else verb

    def _lists(self, reader: Operation) -> bool:
        says_list = snake(reader.id).startswith("list_")
        return says_list or is_listing(reader, self._major.schemas) or is_paged(reader, self._major)


def _shared_length(paths: list[_Segments]) -> int:
    """Words that start every path name the API, if they lead to several resources."""
    for length in count():
        following = {path[length:][:1] for path in paths}
        if not following or following & {(), (_VARIABLE,)}:
            break
        if len(following) > 1:
            return length if len(following) >= _SEVERAL else 0
    return 0


def _segments(path: str) -> _Segments:
    """Without a version at the start, or a `.json` at the end. `{id}:cancel` counts as two."""
    template = re.sub(r"([./](json|xml)|\.\{\w+\})$", "", template_of(path))
    pieces = re.findall(r"\{[^{}]*\}|[^/{}:]+", template)
    while pieces and _VERSION.fullmatch(snake(pieces[0])):
        del pieces[0]
    kept = (piece for piece in pieces if piece.startswith("{") or words(piece))
    return tuple(_VARIABLE if piece.startswith("{") else snake_identifier(piece) for piece in kept)


def _is_command(segment: str) -> bool:
    return bool(_COMMANDS.fullmatch(segment.partition("_")[0]))


def _says_create(operation: Operation) -> bool:
    return "create" in snake(operation.id).split("_")


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))
