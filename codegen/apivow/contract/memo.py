"""Results of pure steps, reused for as long as all that they were given is the same.

A step is a module's own function. It takes JSON values and gives one, and builds whatever else it
needs, so that nothing reaches it but its arguments. A digest of those is its key. An input too
large to depend on as a whole is a `Table`, and the result then depends on the entries that were
read. The lines of a node are in no digest, so a step reports no diagnostic.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from hashlib import sha256
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar, TypeVarTuple

import msgspec

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Batch: TypeAlias = Callable[[Mapping[str, str]], dict[str, str]]


class Table(Mapping[str, T]):
    """Another mapping's values, each converted when it is first read."""

    def __init__(self, source: Mapping[str, Any], convert: Callable[[Any], T]) -> None:
        self._source = source
        self._value = cache(lambda name: convert(source[name]))
        self.digest = cache(lambda name: _digest([self[name]] if name in source else []))

    def __getitem__(self, name: str) -> T:
        return self._value(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._source)

    def __len__(self) -> int:
        return len(self._source)


class _Reader(Mapping[str, T]):
    """A table as a step has it. It notes each name that is asked for, even a missing one."""

    def __init__(self, table: Table[T]) -> None:
        self._table = table
        self.reads: dict[str, bytes] = {}

    def __getitem__(self, name: str) -> T:
        self.reads[name] = self._table.digest(name)
        return self._table[name]

    def __iter__(self) -> NoReturn:
        raise TypeError("A step may read a table only by name.")

    __len__ = __iter__


class Result(NamedTuple):
    reads: list[dict[str, bytes]]
    """For each table among the arguments, the digests of the entries that were read."""
    text: str


class Memo:
    def __init__(self, earlier: Mapping[bytes, list[Result]] = {}) -> None:
        self._earlier = earlier
        self.used: dict[bytes, list[Result]] = {}
        """By key. Two majors may each have a result for one."""

    @contextmanager
    def active(self) -> Iterator[None]:
        """While no memo is, every step is run."""
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)

    def recall(self, key: bytes, tables: list[Table[Any]]) -> Result | None:
        def holds(result: Result) -> bool:
            pairs = zip(tables, result.reads, strict=True)
            return all(t.digest(name) == was for t, reads in pairs for name, was in reads.items())

        if result := next(filter(holds, self.used.get(key, ())), None):
            return result
        result = next(filter(holds, self._earlier.get(key, ())), None)
        return result and self.keep(key, result)

    def keep(self, key: bytes, result: Result) -> Result:
        self.used.setdefault(key, []).append(result)
        return result


_ACTIVE: ContextVar[Memo] = ContextVar("memo")


def memoized(step: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """A fresh result passes through JSON too, so that no caller can tell it from a reused one."""

    @wraps(step)
    def run(*arguments: *Arguments) -> T:
        memo = _ACTIVE.get(Memo())
        key = _key(step, *arguments)
        if not (result := memo.recall(key, [a for a in arguments if isinstance(a, Table)])):
            given: Any = [_Reader(a) if isinstance(a, Table) else a for a in arguments]
            text = json.dumps(step(*given))
            result = memo.keep(key, Result([a.reads for a in given if type(a) is _Reader], text))
        value: T = json.loads(result.text)
        return value

    return run


def memoized_each(step: Batch) -> Batch:
    """For a step that changes many named texts at once, each regardless of the others."""

    @wraps(step)
    def run(texts: Mapping[str, str]) -> dict[str, str]:
        memo = _ACTIVE.get(Memo())
        keys = {name: _key(step, name, text) for name, text in texts.items()}
        known = {name: result for name, key in keys.items() if (result := memo.recall(key, []))}
        if rest := {name: text for name, text in texts.items() if name not in known}:
            known |= {name: memo.keep(keys[name], Result([], t)) for name, t in step(rest).items()}
        return {name: known[name].text for name in texts}

    return run


def _key(step: Callable[..., object], *arguments: object) -> bytes:
    if "." in step.__qualname__:
        raise TypeError("A method or an inner function could read what is in no key.")
    values = [[] if isinstance(argument, Table) else [argument] for argument in arguments]
    return _digest([step.__module__, step.__qualname__, values])


def _digest(value: object) -> bytes:
    return sha256(msgspec.json.encode(value)).digest()[:16]
