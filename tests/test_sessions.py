"""No test falls between the nox sessions that CI runs."""

import runpy
from itertools import combinations
from unittest.mock import MagicMock

import nox
import pytest
from _pytest.mark.expression import Expression

from tests.support.projects import REPOSITORY

MARKERS = runpy.run_path(REPOSITORY / "noxfile.py")["MARKERS"]


def pytest_commands():
    for function in nox.registry.get().values():
        if "ci" in function.tags:
            for parameters in getattr(function, "parametrize", [nox.param()]):
                session = MagicMock(posargs=[])
                function(session, **parameters.call_spec)
                commands = (call.args for call in session.run.call_args_list)
                yield from (command for command in commands if command[0] == "pytest")


def selects(command, path, markers):
    folders = tuple(word for word in command if word.startswith(("tests", "generated")))
    ignored = tuple(word.partition("=")[2] for word in command if word.startswith("--ignore="))
    expression = Expression.compile(command[command.index("-m") + 1])
    is_collected = path.startswith(folders or "") and not path.startswith(ignored)
    return is_collected and expression.evaluate(lambda name: name in markers)


@pytest.mark.parametrize("path", ["tests/new/test_it.py", "tests/companion/test_it.py"])
def test_ci_runs_a_test_however_it_is_marked(path):
    commands = list(pytest_commands())

    for count in range(3):
        for markers in combinations(MARKERS, count):
            assert any(selects(command, path, markers) for command in commands), markers
