"""A pattern as a tree of plain tuples, which is the same for its respellings."""

import re
from importlib import import_module
from typing import Any, TypeAlias

from apivow.common.patterns import backtracks
from apivow.solver.characters import Characters, class_of

Tree: TypeAlias = tuple[tuple[str, Any], ...]
"""A sequence of operators, each with its argument."""

_parser = import_module("re._parser")
_ESCAPE = re.compile(r"\\(?:[pP](?:\{[^}]*\}|\w)|.)", re.DOTALL)
_ASCII = {
    "d": Characters((48, 58)),
    "w": Characters((48, 58, 65, 91, 95, 96, 97, 123)),
}


class Unsupported(Exception):
    pass


def parse(pattern: str) -> Tree:
    """Python's parser, kept from the syntax that it and the validator read differently."""
    escapes = {escape[1] for escape in _ESCAPE.findall(pattern)}
    bare = _ESCAPE.sub("x", pattern)
    in_a_class = r"\[\^?\]|\[[^\]]*(\[|&&|--|~~|\|\|)"
    if escapes & set("<>NZz0123456789") or re.search(rf"\{{,|\(\?[^:=!<P]|{in_a_class}", bare):
        raise Unsupported
    # A pattern that backtracks goes to another engine, which has its own Unicode tables.
    prefix = "(?=)" if backtracks(pattern) else ""

    def spelled_out(match: re.Match[str]) -> str:
        if match[0][1] not in "dDwWsSpP":
            return match[0]
        runs = _named_class(match[0], prefix).runs()
        ranges = "".join(f"\\U{start:08x}-\\U{stop - 1:08x}" for start, stop in runs)
        before = _ESCAPE.sub("x", pattern[: match.start()])
        return ranges if before.rfind("[") > before.rfind("]") else f"[{ranges}]"

    try:
        named = re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", _ESCAPE.sub(spelled_out, pattern))
        return _tree(_parser.parse(named))
    except (re.error, ValueError, OverflowError) as error:
        raise Unsupported from error


def _named_class(escape: str, prefix: str) -> Characters:
    if escape[1].isupper():
        return _named_class(escape[:2].lower() + escape[2:], prefix).others()
    return _ASCII.get(escape[1]) or class_of(escape, prefix)


def _tree(items: Any) -> Tree:
    return tuple(node for operator, argument in items for node in _nodes(operator.name, argument))


def _nodes(operator: str, argument: Any) -> Tree:
    match operator:
        case "SUBPATTERN":
            return _tree(argument[3])
        case "BRANCH":
            return (("branch", frozenset(map(_tree, argument[1]))),)
        case "MAX_REPEAT" | "MIN_REPEAT":
            most = None if argument[1] == _parser.MAXREPEAT else argument[1]
            return (("repeat", (argument[0], most, _tree(argument[2]))),)
        case "AT":
            return (("anchor", argument.name),)
        case "ASSERT" | "ASSERT_NOT":
            name = "ahead" if argument[0] > 0 else "behind"
            return ((name, (operator == "ASSERT", _tree(argument[1]))),)
    return (("read", _characters(operator, argument)),)


def _characters(operator: str, argument: Any) -> Characters:
    match operator:
        case "LITERAL":
            return Characters((argument, argument + 1))
        case "NOT_LITERAL" | "ANY":
            return _characters("LITERAL", 10 if argument is None else argument).others()
        case "RANGE":
            return Characters((argument[0], argument[1] + 1))
        case "IN":
            members = [_characters(op.name, arg) for op, arg in argument if op.name != "NEGATE"]
            union = Characters.of(run for member in members for run in member.runs())
            return union if len(members) == len(argument) else union.others()
    raise Unsupported
