"""Fails any test during which an operation answers with a code that it does not declare.

pytest loads this wherever apivow is installed, so it imports little until a code is raised.
"""

from __future__ import annotations

import sys
from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from apivow.common.error_watchers import ERROR_WATCHERS

if TYPE_CHECKING:
    from apivow.contract.model import Contract, Operation
    from apivow.runtime import ApiError, declarations
    from apivow.runtime.requests.request import Request


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """pytest would rewrite the asserts of a plugin's whole package, which takes seconds."""
    marked: set[str] = getattr(early_config.pluginmanager.rewrite_hook, "_must_rewrite", set())
    marked -= {name for name in marked if name.partition(".")[0] == "apivow"}


def pytest_configure(config: pytest.Config) -> None:
    check = RaisedCodes()
    config.pluginmanager.register(check)
    ERROR_WATCHERS.append(check.watch)
    config.add_cleanup(lambda: ERROR_WATCHERS.remove(check.watch))


class RaisedCodes:
    def __init__(self) -> None:
        self._raised: list[tuple[str, str, str | None, str, str]] = []

    def watch(
        self,
        error: ApiError,
        req: Request,
        major: declarations.Major,
        operation: declarations.Operation | None,
    ) -> None:
        """It only takes note, since a request that a test is timing must not wait for the spec."""
        if error.code and not req.is_websocket and major.folder.parent == _generated_folder():
            name = operation.id if operation else None
            self._raised.append((error.code, major.name, name, req.method, req.escaped_path()))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        try:
            yield
        finally:
            raised, self._raised = self._raised, []
        if problems := sorted(filter(None, (_problem(*entry) for entry in set(raised)))):
            pytest.fail("\n".join(dict.fromkeys(problems)), pytrace=False)

    # What fixtures raise while they are set up counts against the test that follows.
    pytest_runtest_teardown = pytest_runtest_call


def _generated_folder() -> Path | None:
    file = getattr(sys.modules.get("generated"), "__file__", None)
    return Path(file).parent if file else None


def _problem(code: str, major: str, name: str | None, method: str, path: str) -> str | None:
    from apivow.contract.failures import allowed_codes

    folder = _generated_folder()
    if not folder or not (contract := _contract(folder.parent)) or major not in contract.majors:
        return None
    operations = contract.majors[major].operations
    if name:
        meant = [operation for operation in operations if operation.id == name]
    else:
        meant = _operations_at(contract.majors[major].prefixes, operations, method, path)
    if not meant or any(code in allowed_codes(op, contract.registries) for op in meant):
        return None
    return f"{major} {meant[0].id} answered with `{code}`, which its x-errors does not list."


def _operations_at(
    prefixes: tuple[str, ...], operations: tuple[Operation, ...], method: str, path: str
) -> list[Operation]:
    """Middleware may refuse a request before it is routed."""
    from apivow.common.path_tree import PathTree
    from apivow.common.paths import template_of

    tree: PathTree[Operation] = PathTree()
    for prefix in prefixes:
        for operation in operations:
            tree.add(prefix + template_of(operation.path), operation, operation.multi_segment)
    found = tree.find(path)
    return [operation for operation in found[0] if operation.method == method] if found else []


@cache
def _contract(root: Path) -> Contract | None:
    """None where the spec is absent or broken, which the drift tests report."""
    from apivow.contract.diagnostics import CannotRun
    from apivow.load import load_project
    from apivow.load.files import Folder

    try:
        return load_project(Folder(root)).contract
    except CannotRun:
        return None
