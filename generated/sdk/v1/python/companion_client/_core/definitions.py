"""Defines a module's types when they are first used, from the stub that type checkers read.

A large API has thousands of models, and a program uses few. The module itself holds only:

    __getattr__, __dir__ = on_demand(globals())
"""

import __future__

import builtins
import pkgutil
import re
import threading
from collections.abc import Callable, Iterable, Iterator, KeysView
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

# Generated text never starts a line, so whatever does is a statement.
_DEFINITION = re.compile(
    rb"\n(?:(?:@.*\n)?class |(?=[\w\x80-\xff]+(?:: | = )))([\w\x80-\xff]+)"
)
_CLASS = re.compile(rb"\n(?:@|class )")
_WORD = re.compile(r"[^\s\[\](){},.:|'\"=]+")
_QUOTED = re.compile(r'""".*?"""|"(?:[^"\\]|\\.)*"', re.DOTALL)
_EVALUATED_LATER = frozenset({"TypeAliasType", "TypedDict"})
_lock = threading.RLock()
_stubs: dict[str, "_Stub"] = {}


def on_demand(
    namespace: dict[str, Any],
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    stub = _stubs[namespace["__name__"]] = _Stub(namespace)
    return stub.get, stub.names


def define_annotated(cls: type) -> None:
    """Defines the types that a class's annotations name, so that they can be evaluated."""
    for owner in cls.__mro__:
        if stub := _stubs.get(owner.__module__):
            stub.define_named(owner.__annotations__)


def leads_to_more(cls: type, most: int) -> bool:
    """True only if its stub shows more than `most` classes under it. None is defined to tell."""
    stub = _stubs.get(cls.__module__)
    return stub is not None and stub.leads_to_more(cls.__name__, most)


def _moved_down(code: CodeType, lines: int) -> CodeType:
    """To its place in the stub, for tracebacks. Compiling blank lines above it is slower."""
    inner = (
        _moved_down(own, lines) if type(own) is CodeType else own
        for own in code.co_consts
    )
    return code.replace(
        co_firstlineno=code.co_firstlineno + lines, co_consts=tuple(inner)
    )


class _Annotations(dict[str, Any]):
    """`typing` and `inspect` evaluate annotations in the module's `vars`, past its `__getattr__`.

    So reading them through defines what they name.
    """

    stub: "_Stub"

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> KeysView[str]:  # type: ignore[override]
        self.stub.define_named(self)
        return super().keys()

    def items(self) -> Any:
        self.stub.define_named(self)
        return super().items()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _Stub:
    def __init__(self, namespace: dict[str, Any]) -> None:
        """It is read at once, since the file may be generated again while the program runs."""
        file = Path(namespace["__file__"]).with_suffix(".pyi")
        namespace["__file__"] = str(file)  # Where `inspect` looks for a class's source.
        self._namespace = namespace
        self._used_by = cache(self._find_used_by)
        try:
            text = pkgutil.get_data(namespace["__package__"], file.name) or b""
        except OSError as error:
            raise ImportError(
                f"{file} cannot be read. It defines the classes of {namespace['__name__']} at run "
                "time, so copy or package the .pyi files together with the .py files."
            ) from error
        starts = [
            (found.start(), found[1].decode()) for found in _DEFINITION.finditer(text)
        ]
        starts.append((len(text), ""))
        imports = text[: starts[0][0]]
        self._sources = {
            name: text[start:end] for (start, name), (end, _) in pairwise(starts)
        }
        lengths = (source.count(b"\n") for source in (imports, *self._sources.values()))
        self._lines_above = dict(zip(self._sources, accumulate(lengths), strict=False))
        # A model called `Warning` must not be taken for the built-in one until it is defined.
        unshadowed = vars(builtins).keys() - self._sources.keys()
        namespace["__builtins__"] = {name: vars(builtins)[name] for name in unshadowed}
        exec(self._compiled(imports), namespace)  # noqa: S102

    def _compiled(self, source: bytes) -> Any:
        return compile(
            source,
            self._namespace["__file__"],
            "exec",
            __future__.annotations.compiler_flag,
        )

    def names(self) -> list[str]:
        return [name for name in self._sources if not name.startswith("_")]

    def get(self, name: str) -> Any:
        if name == "__all__":
            return self.names()
        if not name.startswith("__"):
            self.define([name])
        if name not in self._namespace:
            raise AttributeError(
                f"module {self._namespace['__name__']!r} has no attribute {name!r}"
            )
        return self._namespace[name]

    def define_named(self, annotations: dict[str, Any]) -> None:
        self.define(_WORD.findall(" ".join(map(str, annotations.values()))))

    def define(self, names: Iterable[str]) -> None:
        """Without recursion, since aliases may form a long chain."""
        with _lock:
            wanted = self._missing(names)
            later: list[str] = []
            while wanted or later:
                if not wanted:
                    wanted, later = later, []
                if (name := wanted[-1]) in self._namespace:
                    wanted.pop()
                    continue
                source = self._sources[name]
                code = self._compiled(source)
                if needed := self._missing(set(code.co_names) - {name}):
                    wanted += needed
                    continue
                self._run(code, name)
                wanted.pop()
                # These hold text, and have no hook that would define what it names.
                if not _EVALUATED_LATER.isdisjoint(code.co_names):
                    later += self._missing(_WORD.findall(source.decode()))

    def _run(self, code: CodeType, name: str) -> None:
        """Other threads, which look without the lock, see it only when it is whole."""
        defined: dict[str, Any] = {}
        exec(_moved_down(code, self._lines_above[name]), self._namespace, defined)  # noqa: S102
        value = defined[name]
        if _CLASS.match(self._sources[name]):
            if "__firstlineno__" in vars(value):  # From Python 3.13.
                value.__firstlineno__ += self._lines_above[name]
            functions = (
                own for own in vars(value).values() if isinstance(own, FunctionType)
            )
            methods = (own for own in functions if own.__globals__ is self._namespace)
            for owner in (value, *methods):
                owner.__annotations__ = annotations = _Annotations(
                    owner.__annotations__
                )
                annotations.stub = self
        self._namespace[name] = value

    def leads_to_more(self, name: str, most: int) -> bool:
        reached, pending, count = {name}, [name], 1
        while pending and count <= most:
            found = self._used_by(pending.pop()) - reached
            count += sum(self._sources[used].startswith(b"\nclass ") for used in found)
            reached |= found
            pending += found
        return count > most

    def _find_used_by(self, name: str) -> set[str]:
        code = _QUOTED.sub("", self._sources.get(name, b"").decode())
        return self._sources.keys() & _WORD.findall(code)

    def _missing(self, names: Iterable[str]) -> list[str]:
        return [
            name
            for name in names
            if name in self._sources and name not in self._namespace
        ]
