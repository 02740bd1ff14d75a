"""What a session knows of the app's world, and the bounded digest that the model reads."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from handlers.core import clock
from handlers.storage.documents import ContextKind

DIGEST_CHARACTERS = 2_000
USUAL_SALIENCE = 0.5
_LINE_CHARACTERS = 240
_MOST_VALUES = 100
_MOST_MOMENTS = 8
_VALUE_TTL = 10 * clock.MINUTE
_MOMENT_TTL = clock.MINUTE
_LONGEST_TTL = clock.HOUR
_TRIGGER_SALIENCE = {"trigger": 0.5, None: 0.8}

Entry: TypeAlias = dict[str, Any]


@dataclass(slots=True, kw_only=True)
class WorldEvent:
    type: str
    data: object = None
    id: str | None = None
    source: str = ""
    retained: bool = False
    ttl: int | None = None
    age: int = 0
    """How long it waited to be sent."""
    order: tuple[str, int] | None = None
    """Its sender, and its batch's number among that sender's."""
    salience: float = USUAL_SALIENCE
    is_spoken: bool = False
    """Whether it is worth saying during a call."""

    @property
    def time_left(self) -> int:
        usual = _VALUE_TTL if self.retained else _MOMENT_TTL
        return max(min(usual if self.ttl is None else self.ttl, _LONGEST_TTL) - self.age, 0)

    @property
    def is_late(self) -> bool:
        return self.age > 0 and not self.time_left


def merged(known: Iterable[Entry], news: Iterable[WorldEvent], now: int) -> list[Entry]:
    """The latest value of each retained kind and the most salient moments, oldest first."""
    entries = [*known, *(_entry(event, now) for event in news)]
    latest: dict[tuple[bool, str], Entry] = {}
    for entry in entries:
        key = (entry["retained"], entry["kind"] if entry["retained"] else entry["line"])
        if not _is_overtaken(entry, latest.get(key)):
            latest.pop(key, None)
            latest[key] = entry
    values, moments = _ranked(latest.values(), now)
    return [*values[:_MOST_VALUES], *moments[:_MOST_MOMENTS]][::-1]


def digest(known: Iterable[Entry], now: int) -> str:
    values, moments = _ranked(known, now)
    happened = within(
        [f"- just now: {entry['line']}\n" for entry in moments], DIGEST_CHARACTERS // 2
    )
    room = DIGEST_CHARACTERS - len(happened)
    return (within([f"- {entry['line']}\n" for entry in values], room) + happened).rstrip()


def trigger(news: Iterable[WorldEvent], declared: Sequence[str | ContextKind]) -> WorldEvent | None:
    """The most salient event that should prompt a message."""
    moments = (event for event in news if not (event.retained or event.is_late))
    prompting = [entry for entry in moments if entry.salience >= _threshold(entry.type, declared)]
    return max(prompting, key=lambda event: event.salience, default=None)


def line(event: WorldEvent) -> str:
    """One line, whatever the event holds."""
    data = "" if event.data is None else f" {_compact(event.data)}"
    text = _compact(event.type)[1:-1] + data
    return text if len(text) <= _LINE_CHARACTERS else f"{text[: _LINE_CHARACTERS - 1]}…"


def _entry(event: WorldEvent, now: int) -> Entry:
    return {
        "kind": event.type,
        "line": line(event),
        "retained": event.retained,
        "salience": event.salience,
        "expires_at": now + event.time_left,
    } | ({"order": event.order} if event.order and event.retained else {})


def _is_overtaken(entry: Entry, known: Entry | None) -> bool:
    """A game does not wait for one report before it sends the next, so they arrive in any order."""
    if not (known and "order" in known and "order" in entry):
        return False
    (sender, number), (known_sender, known_number) = entry["order"], known["order"]
    return bool(sender == known_sender and number < known_number)


def _ranked(entries: Iterable[Entry], now: int) -> tuple[list[Entry], list[Entry]]:
    """The live values and the live moments, each most salient first and then newest first."""
    live = [entry for entry in entries if entry["expires_at"] > now]
    live = sorted(live, key=lambda entry: entry["salience"])[::-1]
    return [entry for entry in live if entry["retained"]], [
        entry for entry in live if not entry["retained"]
    ]


def within(lines: Iterable[str], room: int) -> str:
    text = ""
    for line in lines:
        if len(text) + len(line) <= room:
            text += line
    return text


def _threshold(kind: str, declared: Sequence[str | ContextKind]) -> float:
    for rule in reversed(declared):
        pattern, mode = (rule, None) if isinstance(rule, str) else (rule.kind, rule.mode)
        if pattern == "*" or f"{kind}.".startswith(pattern.removesuffix(".*") + "."):
            return _TRIGGER_SALIENCE.get(mode, math.inf)
    return math.inf


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
