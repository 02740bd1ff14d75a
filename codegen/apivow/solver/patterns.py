"""Regular expressions as automata, to find text that some match and others do not."""

import re
import string
from collections import deque
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from apivow.solver.logic import IMPOSSIBLE, UNKNOWN, Found, Outcome, Text

MAX_STATES = 20_000
MAX_STEPS = 300_000

_States: TypeAlias = frozenset[int]
_parser = import_module("re._parser")
_PLAIN_FIRST = string.ascii_letters + string.digits + "-_. " + string.punctuation + "é"
_ACCEPT, _START = 0, 1
_RANGES = {"DIGIT": ((48, 57),), "WORD": ((48, 57), (65, 90), (95, 95), (97, 122))}


class _Unsupported(Exception):
    pass


class _Characters(NamedTuple):
    ranges: tuple[tuple[int, int], ...]

    def has(self, character: str) -> bool:
        return any(low <= ord(character) <= high for low, high in self.ranges)

    def others(self) -> "_Characters":
        gaps, start = [], 0
        for low, high in sorted(self.ranges):
            gaps.append((start, low - 1))
            start = max(start, high + 1)
        return _Characters((*gaps, (start, 0x10FFFF)))


_ANY = _Characters(()).others()


class Automaton:
    """Accepts all the text in which a pattern is found; more, unless it `is_exact`."""

    def __init__(self, pattern: str) -> None:
        self.is_exact = True
        self.reads: dict[int, tuple[_Characters, int]] = {_ACCEPT: (_ANY, _ACCEPT)}
        self._skips: list[tuple[str, list[int]]] = [("", []), ("", [])]
        try:
            entry = self._sequence(_parse(pattern), _ACCEPT)
        except (_Unsupported, re.error, RecursionError, OverflowError):
            self.is_exact, entry = False, _ACCEPT
        later = self._state("", entry)
        if self._closure([entry], "AT_END") & self.reads.keys():
            self.reads[later] = self.reads[_START] = (_ANY, later)
        self._skips[_START][1].append(entry)

    def after(self, states: _States, character: str) -> _States:
        reached = self._closure(states)
        if _ACCEPT in reached:
            return frozenset([_ACCEPT])
        reads = (self.reads[state] for state in reached if state in self.reads)
        return frozenset(target for characters, target in reads if characters.has(character))

    def accepts(self, states: _States) -> bool:
        return _ACCEPT in self._closure(states, "AT_END")

    def _closure(self, states: Iterable[int], anchor: str = "") -> set[int]:
        pending = list(states)
        met = {"", anchor, "AT_BEGINNING" if _START in pending else ""}
        reached = set(pending)
        while pending:
            condition, targets = self._skips[pending.pop()]
            for target in targets if condition in met else ():
                if target not in reached:
                    reached.add(target)
                    pending.append(target)
        return reached

    def _state(self, condition: str = "", *targets: int) -> int:
        if len(self._skips) > MAX_STATES:
            raise _Unsupported
        self._skips.append((condition, list(targets)))
        return len(self._skips) - 1

    def _sequence(self, items: Any, then: int) -> int:
        for operator, argument in reversed(items):
            then = self._item(operator.name, argument, then)
        return then

    def _item(self, operator: str, argument: Any, then: int) -> int:
        match operator:
            case "BRANCH":
                return self._state("", *(self._sequence(branch, then) for branch in argument[1]))
            case "SUBPATTERN":
                return self._sequence(argument[3], then)
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(argument[0], argument[1], argument[2], then)
            case "AT" if argument.name in ("AT_BEGINNING", "AT_END"):
                return self._state(argument.name, then)
            case "AT" | "ASSERT" | "ASSERT_NOT":
                self.is_exact = False
                return then
        state = self._state()
        self.reads[state] = (_characters(operator, argument), then)
        return state

    def _repeat(self, least: int, most: int, items: Any, then: int) -> int:
        entry = self._state("", then)
        if most == _parser.MAXREPEAT:
            self._skips[entry][1].append(self._sequence(items, entry))
        else:
            for _ in range(most - least):
                entry = self._state("", self._sequence(items, entry), then)
        for _ in range(least):
            entry = self._state("", self._sequence(items, entry))
        return entry


@lru_cache(maxsize=1024)
def find_match(
    matched: tuple[str, ...], unmatched: tuple[str, ...], least: int, most: float
) -> Outcome:
    """The shortest text that may do. Only `IMPOSSIBLE` is certain: check what is found."""
    wanted = [_automaton(pattern) for pattern in matched]
    automata = wanted + [other for other in map(_automaton, unmatched) if other.is_exact]
    alphabet = _alphabet(automata)
    after, accepts = cache(Automaton.after), cache(Automaton.accepts)
    goal = [index < len(wanted) for index in range(len(automata))]
    start = (frozenset([_START]),) * len(automata)
    seen, queue = {(start, 0)}, deque([(start, "")])
    for _ in range(MAX_STEPS // len(alphabet)):
        if not queue:
            return IMPOSSIBLE
        states, text = queue.popleft()
        if len(text) >= least and list(map(accepts, automata, states)) == goal:
            return Found(text)
        for character in alphabet if len(text) < most else ():
            moved = tuple(after(*pair, character) for pair in zip(automata, states, strict=True))
            place = (moved, min(len(text) + 1, least))
            if all(moved[: len(wanted)]) and place not in seen:
                seen.add(place)
                queue.append((moved, text + character))
    return UNKNOWN


_automaton = lru_cache(maxsize=256)(Automaton)


def _alphabet(automata: list[Automaton]) -> list[str]:
    """One character for each set that the patterns treat alike."""
    classes = list({chars for automaton in automata for chars, _ in automaton.reads.values()})
    edges = {edge for chars in classes for low, high in chars.ranges for edge in (low, high + 1)}
    codes = (code for code in sorted({*edges, 0xE000}) if code < 0xD800 or 0xDFFF < code < 0x110000)
    chosen: dict[tuple[bool, ...], str] = {}
    for character in (*_PLAIN_FIRST, *map(chr, codes)):
        chosen.setdefault(tuple(chars.has(character) for chars in classes), character)
    return list(chosen.values())


def _parse(pattern: str) -> Any:
    """Python's parser, kept from the syntax that it and the validator read differently."""
    escapes = set(re.findall(r"\\(.)", pattern, re.DOTALL))
    bare = re.sub(r"\\.", "x", pattern, flags=re.DOTALL)
    in_a_class = r"\[\^?\]|\[[^\]]*(\[|&&|--|~~|\|\|)"
    if escapes & set("<>NZz0123456789") or re.search(rf"\{{,|\(\?[^:=!<P]|{in_a_class}", bare):
        raise _Unsupported
    return _parser.parse(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern))


def _characters(operator: str, argument: Any) -> _Characters:
    match operator:
        case "LITERAL":
            return _Characters(((argument, argument),))
        case "NOT_LITERAL" | "ANY":
            return _characters("LITERAL", 10 if argument is None else argument).others()
        case "RANGE":
            return _Characters((argument,))
        case "CATEGORY":
            named = _Characters(_RANGES.get(argument.name.rpartition("_")[2]) or _spaces())
            return named.others() if "_NOT_" in argument.name else named
        case "IN":
            members = [_characters(op.name, arg) for op, arg in argument if op.name != "NEGATE"]
            union = _Characters(tuple(span for member in members for span in member.ranges))
            return union if len(members) == len(argument) else union.others()
    raise _Unsupported


@cache
def _spaces() -> tuple[tuple[int, int], ...]:
    space = Text("pattern", r"\s")
    return tuple((code, code) for code in (*range(0x3001), 0xFEFF) if space.accepts(chr(code)))
