"""What the running app answers, against what the spec declares. Each check yields its problems."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import requests
from falcon.inspect import inspect_compiled_router

from apivow.common.paths import full_path
from apivow.contract.failures import failure_codes, failure_status
from apivow.contract.model import Major, Operation, Requirement
from apivow.testing.app_under_test import SAFE_METHODS, AppUnderTest, reachable
from apivow.testing.probe import CODE_HEADER, FAILURE_HEADER


def route_problems(target: AppUnderTest) -> Iterator[str]:
    app = target.fixture.app
    declared, served = _routes(target.contract.majors.values()), _routes(app.service.majors)
    if mcp := target.contract.mcp:
        declared |= set(mcp.paths)
    served |= {
        route.path
        for route in inspect_compiled_router(app.router)
        if route.path not in target.fixture.undeclared
    }
    yield from (f"{route} is declared, but not served." for route in sorted(declared - served))
    yield from (f"{route} is served, but not declared." for route in sorted(served - declared))
    methods: defaultdict[str, set[str]] = defaultdict(set)
    for major, operation in target.operations():
        for prefix in major.prefixes:
            methods[target.url(major, operation, prefix)].add(operation.method)
    for url, expected in methods.items():
        response = target.send("OPTIONS", url, headers={"Access-Control-Request-Method": "GET"})
        allowed = response.headers.get("Allow", "").split(", ")
        yield from (f"{method} {url} reaches no operation." for method in expected - set(allowed))
    for major in target.contract.majors.values():
        for operation in (op for op in major.operations if op.retired or major.status == "retired"):
            url = target.url(major, operation, major.prefix)
            if (status := target.send(operation.method, url).status_code) != 410:
                yield f"{operation.method} {url} is retired, but answers {status}."


def _routes(majors: Any) -> set[str]:
    return {
        f"{operation.method} {full_path(prefix, operation.path)} ({major.name} {operation.id})"
        for major in majors
        for prefix in major.prefixes
        for operation in major.operations
    }


def document_problems(target: AppUnderTest) -> Iterator[str]:
    header = target.contract.headers.api_version
    for served in (served for served in target.fixture.app.service.majors if not served.is_retired):
        major = target.contract.majors[served.name]
        places: dict[str, Any] = {
            path: {} for path, file in served.documents.items() if file == "openapi.json"
        }
        for op in (op for op in reachable(major) if op.serves == "openapi.json"):
            places[target.url(major, op, "")] = target.credentials.admitting(major, op)
        committed = (target.root / "generated" / major.name / "openapi.json").read_bytes()
        for prefix in major.prefixes:
            for path, carried in places.items():
                if carried is None:
                    continue
                response = target.send("GET", prefix + path, **carried)
                if response.content != committed:
                    yield f"{prefix + path} is not generated/{major.name}/openapi.json."
                    continue
                version = response.json()["info"]["version"].strip()
                if (sent := unquote(response.headers.get(header, ""))) != version:
                    yield f"{prefix + path} has the version {version}, but {header} is `{sent}`."


def anonymous_problems(target: AppUnderTest) -> Iterator[str]:
    for major, operation in target.operations():
        if operation.needs_credentials:
            yield from _unless_refused(target, major, operation, {}, "missing_token", "a token")


def scope_trials(target: AppUnderTest) -> Iterator[tuple[Major, Operation, str, Requirement]]:
    """For each scope that an operation asks for, credentials that fall short by just that."""
    for major, operation in target.operations():
        for requirement in operation.security:
            for scheme, scopes in requirement.items():
                for scope in scopes:
                    short = {**requirement, scheme: tuple(s for s in scopes if s != scope)}
                    if not any(_meets(short, option) for option in operation.security):
                        yield major, operation, scope, short


def scope_problems(target: AppUnderTest) -> Iterator[str]:
    for major, operation, scope, short in scope_trials(target):
        if carried := target.credentials.exactly(major, short):
            lack = f"`{scope}`"
            yield from _unless_refused(target, major, operation, carried, "missing_scope", lack)


def _meets(held: Requirement, asked: Requirement) -> bool:
    return all(name in held and set(scopes) <= set(held[name]) for name, scopes in asked.items())


def _unless_refused(
    target: AppUnderTest, major: Major, operation: Operation, carried: Any, failure: str, lack: str
) -> Iterator[str]:
    code = failure_codes(target.contract.registries, operation).get(failure)
    expected = (failure_status(failure, operation), code.name if code else failure)
    for prefix in major.prefixes:
        response = target.send(
            operation.method, url := target.url(major, operation, prefix), **carried
        )
        headers = response.headers
        found = (response.status_code, headers.get(CODE_HEADER) or headers.get(FAILURE_HEADER, ""))
        if found != expected:
            yield f"Without {lack}, {operation.method} {url} answers {found}, not {expected}."


def alias_problems(target: AppUnderTest) -> Iterator[str]:
    for major, operation in target.operations():
        # A write is sent only where it is sure to be refused, so that both calls meet one state.
        is_read = operation.method in SAFE_METHODS
        is_guarded = operation.needs_credentials
        if not (is_read or is_guarded or (operation.body and operation.body.required)):
            continue
        carried = target.credentials.admitting(major, operation) if is_read else None
        for alias in major.aliases:
            before, aliased, after = (
                _facts(
                    target.send(
                        operation.method, target.url(major, operation, prefix), **carried or {}
                    )
                )
                for prefix in (major.prefix, alias, major.prefix)
            )
            # What differs between two calls of one URL, such as a time, is no fault of the alias.
            for key in sorted({*before, *aliased}):
                if before.get(key) == after.get(key) != aliased.get(key):
                    yield f"{operation.label} has another {key} under `{alias}/`."


def _facts(response: requests.Response) -> dict[str, object]:
    headers = {f"{name.lower()} header": value for name, value in response.headers.items()}
    headers.pop("content-length header", None)
    return {"status": response.status_code, "body": response.content, **headers}
