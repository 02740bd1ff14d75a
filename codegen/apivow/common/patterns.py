"""Patterns that need backtracking. The validator matches all others in linear time."""

import re
from collections.abc import Callable
from functools import lru_cache

from jsonschema_rs import Draft202012Validator, RegexOptions

TIMED_PATTERN, TIMED_KEYS = "x-timed-pattern", "x-timed-keys"
"""The keywords that hold them in a server's schemas."""
MAX_TIMED_KEY = 256
_LONGEST_SECONDS = 1

_TOKEN = re.compile(r"\\[ux]\{\w+\}|\\c[A-Za-z]|\\.|.", re.DOTALL)
_SPACE = r"\t\n\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_CLASSES = {"d": "0-9", "w": "A-Za-z0-9_", "s": _SPACE}


def _timed_spelling(pattern: str) -> str:
    """ECMA-262's meaning, in the syntax of the `regex` package's version 1."""
    pieces, depth = [], 0
    for token in _TOKEN.findall(pattern):
        depth = max(depth + (token == "[") - (token == "]"), 0)
        pieces.append(_respelled(token, is_in_class=depth > 0))
    return "".join(pieces)


def _respelled(token: str, *, is_in_class: bool) -> str:
    letter, rest = token[1:2], token[2:]
    if letter.lower() in _CLASSES:
        return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]"
    if rest:
        return f"\\U{ord(rest) % 32 if letter == 'c' else int(rest[1:-1], 16):08x}"
    if is_in_class:
        return r"\|" if token == "|" else token
    return r"\Z" if token == "$" else token


@lru_cache(maxsize=4096)
def backtracks(pattern: str) -> bool:
    if not {r"\b", r"\B"}.isdisjoint(_TOKEN.findall(pattern)):
        return True
    try:
        Draft202012Validator({"pattern": pattern}, pattern_options=RegexOptions())
    except ValueError:
        return True
    return False


@lru_cache(maxsize=4096)
def timed_search(pattern: str) -> Callable[..., object]:
    """It takes a `timeout`. The validator's own engine cannot be stopped."""
    import regex

    return regex.compile(_timed_spelling(pattern), regex.VERSION1).search


@lru_cache(maxsize=4096)
def pattern_test(pattern: str) -> Callable[[str], bool]:
    """As a server matches it. Text that takes too long does not match."""
    if not backtracks(pattern):
        return Draft202012Validator({"pattern": pattern}).is_valid

    def matches(text: str) -> bool:
        try:
            return timed_search(pattern)(text, timeout=_LONGEST_SECONDS) is not None
        except TimeoutError:
            return False

    return matches
