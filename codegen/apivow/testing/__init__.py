"""What the generated drift tests, and a project's fixture for them, import."""

from apivow.testing.drift import DriftTests
from apivow.testing.fixture import Fixture

__all__ = ["DriftTests", "Fixture"]
