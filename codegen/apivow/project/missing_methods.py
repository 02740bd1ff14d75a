"""The methods that a handlers' class lacks, because the spec has grown since its stub was written.

The user's code is parsed and never run, so nothing is said of a class that may get its methods
from elsewhere.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from apivow.project.tree import contents

_METHOD = re.compile(rb"^ +async def ([^\s(]+)\(", re.MULTILINE)


class MissingMethods(NamedTuple):
    file: str
    owner: str
    signatures: dict[str, str]
    """By name."""


def missing_methods(root: Path, stubs: Mapping[str, str]) -> Iterator[MissingMethods]:
    """Compares each file with the stub that would be written for it today."""
    for file, text in stubs.items():
        source = contents(root / file) or b""
        # Parsing takes far longer, and most files lack nothing.
        if {*_METHOD.findall(text.encode())} <= {*_METHOD.findall(source)}:
            continue
        written = _classes(source)
        for stub in _classes(text.encode()):
            heirs = [own for own in written if _bases(own) == _bases(stub)]
            names = {name for own in written for name in _names_bound_in(own)}
            signatures = {
                method.name: _signature(method)
                for method in stub.body
                if isinstance(method, ast.AsyncFunctionDef) and method.name not in names
            }
            if heirs and signatures:
                yield MissingMethods(file, heirs[0].name, signatures)


def _classes(source: bytes) -> list[ast.ClassDef]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)]
    except (SyntaxError, ValueError):
        return []


def _bases(class_: ast.ClassDef) -> list[str]:
    """Without their modules or type arguments."""
    return [ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in class_.bases]


def _names_bound_in(block: ast.AST) -> Iterator[str]:
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        else:
            yield from _names_bound_in(node)


def _signature(method: ast.AsyncFunctionDef) -> str:
    returns = f" -> {ast.unparse(method.returns)}" if method.returns else ""
    return f"async def {method.name}({ast.unparse(method.args)}){returns}"
