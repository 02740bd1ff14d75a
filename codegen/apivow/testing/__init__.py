"""What the generated drift tests, and a project's fixture for them, import."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from apivow.contract.diagnostics import CannotRun

if not all(map(find_spec, ("datamodel_code_generator", "openapi_core", "pytest", "schemathesis"))):
    _ADVICE = "This needs apivow[test]: run `uv sync`, or `pip install './WHEEL-OR-CLONE[test]'`."
    if pytest := sys.modules.get("pytest"):
        pytest.fail(_ADVICE, pytrace=False)
    raise CannotRun(_ADVICE)

from apivow.testing.fixture import Fixture

if TYPE_CHECKING:
    from apivow.testing.drift import DriftTests
else:

    def __getattr__(name):
        """Late, since the fuzzer needs neither the generator nor openapi-core."""
        if name != "DriftTests":
            raise AttributeError(name)
        from apivow.testing.drift import DriftTests

        return DriftTests


__all__ = ["DriftTests", "Fixture"]
