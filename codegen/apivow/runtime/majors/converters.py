"""Finds a converter that the project has written, and refuses one that is out of date."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_origin, get_type_hints

from apivow.common.generated_format import UNWRITTEN_CONVERTER
from apivow.runtime.majors.annotations import alternatives
from apivow.runtime.stubs import is_stub


@dataclass(frozen=True, eq=False)
class Converter:
    file: str
    signature: str
    """As its stub has it."""
    load: Callable[[], Callable[[Any], Any]]
    """Imports it. Its return annotation is what mypy holds the function to."""

    @cached_property
    def function(self) -> Callable[[Any], Any]:
        return self.load()

    @cached_property
    def reads(self) -> frozenset[str] | None:
        """The attributes that it reads of its argument. None if its source does not tell."""
        with suppress(OSError, TypeError, SyntaxError, ImportError, AttributeError):
            tree = ast.parse(textwrap.dedent(inspect.getsource(self.function)))
            argument = next(iter(inspect.signature(self.function).parameters))
            nodes = list(ast.walk(tree))
            names = [node for node in nodes if isinstance(node, ast.Name) and node.id == argument]
            reads = [n.attr for n in nodes if isinstance(n, ast.Attribute) and n.value in names]
            if len(reads) == len(names) and not any(name.startswith("model_") for name in reads):
                return frozenset(reads)
        return None

    def problems(self, attributes: Sequence[str] | None = None) -> Iterator[str]:
        """`attributes` are those that its argument has, if that is a model."""
        try:
            function = self.function
        except (ImportError, AttributeError) as error:
            yield f"{self.file} must have `{self.signature}`, which cannot be imported: {error}"
            return
        constants = getattr(getattr(function, "__code__", None), "co_consts", ())
        if UNWRITTEN_CONVERTER in constants or is_stub(function):
            yield f"`{self.signature}` in {self.file} is still a stub."
        elif inspect.iscoroutinefunction(function) or not self._returns_its_type():
            yield f"{self.file} is out of date: it must have `{self.signature}`."
        elif attributes is not None and (gone := (self.reads or frozenset[str]()) - {*attributes}):
            yield f"`{self.signature}` in {self.file} reads `{min(gone)}`, which may not be there."

    def _returns_its_type(self) -> bool:
        try:
            inspect.signature(self.function).bind(None)
            own = get_type_hints(self.function).get("return", Any)
        except NameError:  # Imported only for type checkers, which will judge it.
            return True
        except (TypeError, AttributeError):
            return False
        expected = list(_allowed_by(get_args(get_type_hints(self.load)["return"])[-1]))
        return Any in expected or all(_is_among(member, expected) for member in _allowed_by(own))


@dataclass(frozen=True)
class Lacks:
    """The constant that lists the request properties which a file's converters know to be gone."""

    file: str
    line: str
    load: Callable[[], Sequence[str]]

    def problems(self, names: Sequence[str]) -> Iterator[str]:
        with suppress(ImportError, TypeError):
            if {*names} <= {*self.load()}:
                return
        yield f"{self.file} must have `{self.line}`, and a function that reads or drops each."


def _allowed_by(annotation: Any) -> Iterator[Any]:
    """The classes and the literal values that it allows, whatever they hold."""
    for member, is_value in alternatives(annotation):
        kind = get_origin(member) or member
        yield kind if is_value or isinstance(kind, type) else Any


def _is_among(member: Any, expected: list[Any]) -> bool:
    classes = tuple(other for other in expected if isinstance(other, type))
    kind = member if isinstance(member, type) else type(member)
    return member is Any or member in expected or issubclass(kind, classes)
