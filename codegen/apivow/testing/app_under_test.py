"""A project's app, started, beside the contract that it is held to."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import requests
from schemathesis.python import asgi

from apivow.common.generated_format import require_format
from apivow.common.paths import full_path
from apivow.contract.diagnostics import CannotRun
from apivow.contract.model import Contract, Major, Operation
from apivow.contract.model.operations import served_by_route
from apivow.ir.api import Api, apis_of
from apivow.runtime.app import unwrapped
from apivow.testing.credentials import Credentials
from apivow.testing.fixture import FIXTURE_FILE, Fixture, project_fixture, result_of
from apivow.testing.probe import Probe

ORIGIN = f"http://{asgi.HOST}"
TIMEOUT_SECONDS = 10
SAFE_METHODS = ("GET", "HEAD")


@dataclass(frozen=True)
class AppUnderTest:
    root: Path
    contract: Contract
    fixture: Fixture
    probe: Probe
    credentials: Credentials

    def operations(self) -> Iterator[tuple[Major, Operation]]:
        for major in self.contract.majors.values():
            for operation in reachable(major):
                yield major, operation

    def url(self, major: Major, operation: Operation, prefix: str) -> str:
        return full_path(prefix, self.apis[major.name].request_examples.path(operation))

    @cached_property
    def apis(self) -> dict[str, Api]:
        return apis_of(self.contract)

    def real_values(self, major: Major, name: str) -> Mapping[str, Any]:
        give = self.fixture.values
        return (result_of(give(major.name, name), self.probe.loop) if give else None) or {}

    @property
    def has_fixture(self) -> bool:
        return (self.root / FIXTURE_FILE).is_file()

    def may_call(self, operation: Operation) -> bool:
        """Only an app that was set up for tests is sent what could change its data."""
        return operation.method in SAFE_METHODS or self.has_fixture

    def send(self, method: str, url: str, **options: Any) -> requests.Response:
        with asgi.get_client(self.probe) as client:
            return client.request(
                method, url, timeout=TIMEOUT_SECONDS, allow_redirects=False, **options
            )


@contextmanager
def running(root: Path, contract: Contract) -> Iterator[AppUnderTest]:
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    require_format(getattr(import_module("generated"), "FORMAT", None))
    with project_fixture(root) as fixture:
        if not isinstance(fixture, Fixture) or not (app := unwrapped(fixture.app)):
            raise CannotRun(
                f"`fixture` in {FIXTURE_FILE} must yield an apivow.testing.Fixture "
                "of the app that `create_app` returns."
            )
        fixture = replace(fixture, app=app)
        probe = Probe(fixture.app, fixture.quiet_seconds)
        try:
            with asgi.get_client(probe):
                credentials = Credentials(fixture, contract, probe.loop)
                yield AppUnderTest(root, contract, fixture, probe, credentials)
        finally:
            asgi.shutdown_lifespans()


def reachable(major: Major) -> list[Operation]:
    """Without those that are retired, or that nothing on the wire tells from another."""
    served = served_by_route(major.operations).values()
    return [op for op in served if not (op.retired or major.status == "retired")]
