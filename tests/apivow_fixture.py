"""The Companion as the drift tests and `apivow fuzz` call it."""

import os
import runpy
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest.mock import patch

from apivow.testing import Fixture
from handlers.core.tokens import MODALITIES


@contextmanager
def fixture():
    with TemporaryDirectory() as folder:
        with patch.dict(os.environ, COMPANION_DATABASE_URL=f"sqlite:///{folder}/companion.db"):
            # Run afresh: an app that is already imported has another database.
            wiring = runpy.run_module("handlers.app")

        async def credential(_scheme, scopes):
            made = await wiring["tokens"].mint("tester", "owner", "tests", scopes, MODALITIES)
            return made.token

        yield Fixture(wiring["app"], credential)
