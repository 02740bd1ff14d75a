"""Regular expressions as automata, to find text that some match and others do not."""

from __future__ import annotations

import string
from collections import deque
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from apivow.solver.characters import ANY, END, SURROGATES, Characters
from apivow.solver.logic import IMPOSSIBLE, UNKNOWN, Found, Outcome
from apivow.solver.regex_syntax import Tree, Unsupported, parse

MAX_STATES = 20_000
MAX_STEPS = 300_000
MAX_THREADS = 256
"""Of those that wait on a look-ahead at once."""

_PLAIN_FIRST = string.ascii_letters + string.digits + "-_. " + string.punctuation + "é"
_ACCEPT, _START = 0, 1
_BEGINNING, _END = "AT_BEGINNING", "AT_END"


class _Lookahead(NamedTuple):
    must_match: bool
    threads: _Threads


class _Thread(NamedTuple):
    """One way through a pattern, with the look-aheads that the rest of the text has to settle."""

    state: int
    lookaheads: frozenset[_Lookahead] = frozenset()


_Threads: TypeAlias = frozenset[_Thread]
_MATCHED = frozenset([_Thread(_ACCEPT)])


class Automaton:
    """Accepts all the text in which a pattern is found; more, unless it `is_exact`."""

    def __init__(self, pattern: str) -> None:
        self.is_exact = True
        self.reads: dict[int, tuple[Characters, int]] = {_ACCEPT: (ANY, _ACCEPT)}
        self._skips: list[tuple[str, list[int]]] = [("", []), ("", [])]
        self._lookaheads: dict[int, _Lookahead] = {}
        self.syntax: Tree | str
        try:
            self.syntax = parse(pattern)
            entry = self._sequence(self.syntax, _ACCEPT)
            reached = self._closure(frozenset([_Thread(entry)]), _END)
        except (Unsupported, RecursionError):
            self.syntax, self.is_exact, entry, reached = pattern, False, _ACCEPT, {*_MATCHED}
        if any(thread.state in self.reads for thread in reached):
            later = len(self._skips)
            self._skips.append(("", [entry]))
            self.reads[later] = self.reads[_START] = (ANY, later)
        self._skips[_START][1].append(entry)

    def after(self, threads: _Threads, character: str, anchor: str = "") -> _Threads:
        anchor = _BEGINNING if _Thread(_START) in threads else anchor
        moved = set()
        for state, lookaheads in self._closure(threads, anchor):
            if state not in self.reads or not self.reads[state][0].has(character):
                continue
            pending = set()
            for must_match, inner in lookaheads:
                if (rest := self.after(inner, character, anchor)) and rest != _MATCHED:
                    pending.add(_Lookahead(must_match, rest))
                elif bool(rest) != must_match:
                    break
            else:
                if state == _ACCEPT and not pending:
                    return _MATCHED
                moved.add(_Thread(self.reads[state][1], frozenset(pending)))
        return frozenset(moved)

    def accepts(self, threads: _Threads, anchor: str = "") -> bool:
        anchor = _BEGINNING if _Thread(_START) in threads else anchor
        return any(
            all(self.accepts(inner, anchor) == must_match for must_match, inner in lookaheads)
            for state, lookaheads in self._closure(threads, anchor, _END)
            if state == _ACCEPT
        )

    def _closure(self, threads: _Threads, *anchors: str) -> set[_Thread]:
        pending, reached, waiting = list(threads), set(threads), 0
        while pending:
            state, lookaheads = pending.pop()
            if state in self._lookaheads:
                lookaheads |= {self._lookaheads[state]}
            if (waiting := waiting + bool(lookaheads)) > MAX_THREADS:
                raise Unsupported
            condition, targets = self._skips[state]
            for target in targets if not condition or condition in anchors else ():
                if (thread := _Thread(target, lookaheads)) not in reached:
                    reached.add(thread)
                    pending.append(thread)
        return reached

    def _state(self, condition: str = "", *targets: int) -> int:
        if len(self._skips) > MAX_STATES:
            raise Unsupported
        self._skips.append((condition, list(targets)))
        return len(self._skips) - 1

    def _sequence(self, tree: Tree, then: int) -> int:
        for operator, argument in reversed(tree):
            then = self._item(operator, argument, then)
        return then

    def _item(self, operator: str, argument: Any, then: int) -> int:
        match operator:
            case "read":
                state = self._state()
                self.reads[state] = (argument, then)
                return state
            case "branch":
                return self._state("", *(self._sequence(branch, then) for branch in argument))
            case "repeat":
                return self._repeat(argument[0], argument[1], argument[2], then)
            case "anchor" if argument in (_BEGINNING, _END):
                return self._state(argument, then)
            case "ahead":
                was_exact, self.is_exact = self.is_exact, True
                inner = frozenset([_Thread(self._sequence(argument[1], _ACCEPT))])
                state = self._state("", then)
                if self.is_exact:  # To rule out too much would be to accept too little.
                    self._lookaheads[state] = _Lookahead(argument[0], inner)
                self.is_exact &= was_exact
                return state
        self.is_exact = False
        return then

    def _repeat(self, least: int, most: int | None, tree: Tree, then: int) -> int:
        entry = self._state("", then)
        if most is None:
            self._skips[entry][1].append(self._sequence(tree, entry))
        else:
            for _ in range(most - least):
                entry = self._state("", self._sequence(tree, entry), then)
        for _ in range(least):
            entry = self._state("", self._sequence(tree, entry))
        return entry


@lru_cache(maxsize=1024)
def find_match(
    matched: tuple[str, ...], unmatched: tuple[str, ...], least: int, most: float
) -> Outcome:
    """The shortest text that may do. Only `IMPOSSIBLE` is certain: check what is found."""
    wanted, barred = ([*map(_automaton, patterns)] for patterns in (matched, unmatched))
    if any(one.syntax == other.syntax for one in wanted for other in barred):
        return IMPOSSIBLE
    try:
        return _search(wanted, [other for other in barred if other.is_exact], least, most)
    except Unsupported:
        return UNKNOWN


def _search(wanted: list[Automaton], barred: list[Automaton], least: int, most: float) -> Outcome:
    automata = wanted + barred
    alphabet = _alphabet(automata)
    after, accepts = cache(Automaton.after), cache(Automaton.accepts)
    goal = [index < len(wanted) for index in range(len(automata))]
    start = (frozenset([_Thread(_START)]),) * len(automata)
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
    edges = {SURROGATES.stop, *(edge for chars in classes for edge in chars.edges)}
    codes = (code for code in sorted(edges) if code not in SURROGATES and code < END)
    chosen: dict[tuple[bool, ...], str] = {}
    for character in (*_PLAIN_FIRST, *map(chr, codes)):
        chosen.setdefault(tuple(chars.has(character) for chars in classes), character)
    return list(chosen.values())
