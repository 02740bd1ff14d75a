"""errors.yaml and scopes.yaml, and the schemas that take their values from them."""

from collections.abc import Iterable

from apivow.contract.diagnostics import Report, suggest
from apivow.contract.extensions import registry_enums
from apivow.contract.failures import FAILURE_STATUSES, failure_status
from apivow.contract.model import ErrorCode, Major, Registries, Scope
from apivow.contract.nodes import Node, Position, Schema, copied
from apivow.contract.schemas import descendants
from apivow.load.conformance import conforming


def read_registries(errors: Node | None, scopes: Node | None, report: Report) -> Registries:
    vocabularies = {name: errors.child(name) for name in errors} if errors else {}
    return Registries(
        errors={
            name: {code: _error_code(entries, code) for code in entries}
            for name, entries in vocabularies.items()
        },
        scopes=None if scopes is None else _scopes(scopes.child("scopes"), report),
    )


def read_published_registries(document: Node) -> Registries:
    """What does not fit the formats is left out, since another tool may use the same key."""
    published, ignored = copied(document.child("x-registries")), Report()
    if not published:
        return Registries()
    errors = conforming(published.child("errors"), "", "errors", ignored)
    scopes = conforming(published.without("errors"), "", "scopes", ignored)
    return read_registries(errors, scopes, ignored)


def _error_code(entries: Node, name: str) -> ErrorCode:
    entry = entries.child(name)
    return ErrorCode(
        name=name,
        description=entry.get("description", ""),
        status=int(entry["status"]) if "status" in entry else None,
        retry=entry.get("retry", "never"),
        has_retry_advice="retry" in entry,
        answers=tuple(entry.get("answers", ())),
        retired=entry.get("retired", False),
        position=entries.at(name),
    )


def _scopes(entries: Node, report: Report) -> dict[str, Scope]:
    scopes = {}
    for name in entries:
        entry = entries.child(name)
        scopes[name] = Scope(
            name=name,
            description=entry.get("description", ""),
            sensitive=entry.get("sensitive", False),
            default=entry.get("default", False),
            retired=entry.get("retired", False),
            position=entries.at(name),
        )
        if entry.get("sensitive") and entry.get("default"):
            message = f"`{name}` is sensitive, yet granted by default."
            report.warn("sensitive-default", entries.at(name), message, "Set `default: false`.")
    return scopes


def check_scopes(
    names: Iterable[str], at: Position, registries: Registries, report: Report
) -> None:
    for name in names:
        if registries.scopes is not None and name not in registries.scopes:
            fix = suggest(name, registries.scopes, "Add it to scopes.yaml.")
            report.error("unregistered", at, f"The scope `{name}` is not registered.", fix)


def check_codes(names: Iterable[str], at: Position, registries: Registries, report: Report) -> None:
    for name in names:
        if name not in registries.http_errors:
            fix = suggest(name, registries.http_errors, "Add it under `http` in errors.yaml.")
            report.error("unregistered", at, f"The error code `{name}` is not registered.", fix)


def check_answers(
    errors: Node | None, registries: Registries, majors: Iterable[Major], report: Report
) -> None:
    """A code is sent with its own status, so some operation must give the failure that status."""
    operations = [None, *(operation for major in majors for operation in major.operations)]
    for name, code in registries.http_errors.items():
        for failure in code.answers:
            if errors and all(failure_status(failure, op) != code.status for op in operations):
                status, at = FAILURE_STATUSES[failure], errors["http"][name].at("answers")
                message = f"`{name}` has status {code.status}, but `{failure}` is a {status}."
                fix = "Let another code answer it, or change its status with `x-failure-statuses`."
                report.error("registry", at, message, fix)


def fill_enums(roots: Iterable[Schema], registries: Registries, report: Report) -> None:
    vocabularies = registries.vocabularies
    for schema in descendants(*roots):
        for name, keyword, at in registry_enums(schema):
            if name in vocabularies:
                schema[keyword] = sorted(vocabularies[name])
            else:
                fix = suggest(name, vocabularies, "Name `scopes` or a key of errors.yaml.")
                report.error("unregistered", at, f"`{name}` is no registry.", fix)
