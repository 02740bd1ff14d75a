"""schemathesis, with all of its checks, against one prefix of one major."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import schemathesis
from schemathesis.core.errors import NoLinksFound
from schemathesis.core.failures import AcceptedNegativeData, ServerError
from schemathesis.engine import events, from_schema
from schemathesis.openapi.checks import IgnoredAuth, MissingHeaderNotRejected, RejectedPositiveData
from schemathesis.specs.openapi.schemas import OpenApiSchema

from apivow.contract.failures import allowed_codes
from apivow.contract.model import Contract, Major, Operation
from apivow.ir.publication import Publication
from apivow.runtime.majors.carriers import OWN_VERSION
from apivow.testing.app_under_test import AppUnderTest, reachable
from apivow.testing.cases import (
    ignoring_the_apps_randomness,
    is_garbled,
    only_adds_a_parameter,
    schema_at,
)
from apivow.testing.exchanges import answer_of, is_streamed
from apivow.testing.handlers import bindings
from apivow.testing.outcome import Fault, Outcome, Plan
from apivow.testing.probe import CODE_HEADER, FAILURE_HEADER, UNCONVERTIBLE
from apivow.testing.real_values import give_real_values, has_real_values

_WANTS_A_USUAL_STATUS = (AcceptedNegativeData, IgnoredAuth, MissingHeaderNotRejected)
_REMOTE_STREAM_SECONDS = 1
_ONLY_RANDOM = {phase: {"enabled": False} for phase in ("examples", "coverage", "stateful")}


def fuzz_prefix(target: AppUnderTest, major: Major, prefix: str, plan: Plan) -> Outcome:
    chosen = (op for op in reachable(major) if plan.covers(op.id))
    operations = {operation.label: operation for operation in chosen}
    own = (binding for binding in bindings(target) if binding.major is major)
    idle = {binding.operation.label for binding in own if not binding.is_implemented}
    outcome = Outcome(without_handlers=idle & operations.keys())
    if not operations:
        return outcome
    schema = schema_at(target, major, prefix, plan.origin, **_settings(plan, operations))
    _run(schema, target, major, operations, outcome)
    # A run of their own, so that unknown ids and wrong secrets are still tried above.
    if given := {k: op for k, op in operations.items() if has_real_values(target, major, op)}:
        settings = _settings(replace(plan, seconds=None), given)
        settings["phases"] = _ONLY_RANDOM
        settings["generation"]["mode"] = "positive"
        schema = schema_at(target, major, prefix, plan.origin, **settings)

        @schema.hook
        def map_case(_: Any, case: schemathesis.Case[Any]) -> schemathesis.Case[Any]:
            give_real_values(case, target, major, given[case.operation.label])
            return case

        _run(schema, target, major, given, outcome)
    for label in sorted(outcome.unconvertible.keys() - outcome.converted):
        title = "No valid request could be converted"
        outcome.add(Fault(label, title, outcome.unconvertible.pop(label)))
    return outcome


def _run(
    schema: OpenApiSchema,
    target: AppUnderTest,
    major: Major,
    operations: dict[str, Operation],
    outcome: Outcome,
) -> None:
    publication = Publication(target.apis[major.name])

    @schema.hook
    def filter_failure(_: Any, failure: Any, case: Any, response: schemathesis.Response) -> bool:
        operation = operations[case.operation.label]
        is_objection = isinstance(failure, ServerError | RejectedPositiveData)
        is_excused = is_objection and _is_declared_refusal(response, operation, target.contract)
        is_refusal = response.status_code in (413, *operation.failure_statuses.values())
        is_refused = isinstance(failure, _WANTS_A_USUAL_STATUS) and is_refusal
        is_unsent = isinstance(failure, RejectedPositiveData) and is_garbled(case, operation, major)
        if isinstance(failure, RejectedPositiveData) and _is_unconvertible(response):
            return False
        if isinstance(failure, AcceptedNegativeData) and only_adds_a_parameter(case):
            return False
        return response.status_code != 501 and not (is_excused or is_refused or is_unsent)

    with without_noise():
        for event in from_schema(schema.include(name=list(operations))).execute():
            match event:
                case events.ScenarioFinished():
                    _record(event, operations, publication, outcome)
                # Filters may leave no link to follow, which is no fault of the API.
                case events.NonFatalError() if not isinstance(event.value, NoLinksFound):
                    outcome.add(Fault(event.label, event.info.title, event.info.format()))
                case events.FatalError():
                    raise event.exception
                case events.Interrupted():
                    raise KeyboardInterrupt


def _settings(plan: Plan, operations: dict[str, Operation]) -> dict[str, Any]:
    streams = [
        {"include-name": label, "request-timeout": _REMOTE_STREAM_SECONDS}
        for label, operation in operations.items()
        if plan.origin and is_streamed(operation)
    ]
    return {
        "seed": plan.seed,
        "generation": {"mode": "all", "max-examples": plan.examples, "database": "none"},
        # These judge how easily data is generated, not the API.
        "suppress-health-check": ["all"],
        "operations": streams,
        **({"max-time": plan.seconds} if plan.seconds else {}),
    }


def _is_unconvertible(response: schemathesis.Response) -> bool:
    """Of a server in another process, only the words can tell."""
    is_said = response.status_code >= 400 and OWN_VERSION.encode() in response.content
    return is_said or response.headers.get(FAILURE_HEADER) == [UNCONVERTIBLE]


def _is_declared_refusal(
    response: schemathesis.Response, operation: Operation, contract: Contract
) -> bool:
    """A handler may refuse what the schemas allow, in a way that its operation announces."""
    status = response.status_code
    if status == 500 or FAILURE_HEADER in response.headers:
        return False
    registered = {contract.registries.http_errors[name].status for name in operation.errors}
    return status in registered or any(r.status == str(status) for r in operation.responses)


def _record(
    scenario: events.ScenarioFinished,
    operations: dict[str, Operation],
    publication: Publication,
    outcome: Outcome,
) -> None:
    recorder = scenario.recorder
    for case_id, node in recorder.cases.items():
        case, interaction = node.value, recorder.interactions.get(case_id)
        label = case.operation.label
        for check in recorder.checks.get(case_id, ()):
            if info := check.failure_info:
                answer = answer_of(interaction.response if interaction else None)
                detail = f"{info.failure.message}\n{answer}".strip()
                outcome.add(Fault(label, info.failure.title, detail, info.code_sample))
        if not (interaction and (response := interaction.response)) or label not in operations:
            continue
        outcome.links_followed += node.is_transition_applied
        if case.method.upper() != operations[label].method:
            continue
        outcome.statuses[label][response.status_code] += 1
        if _is_unconvertible(response):
            outcome.unconvertible.setdefault(label, answer_of(response))
        elif FAILURE_HEADER not in response.headers:
            outcome.converted.add(label)
        if title := _undeclared(response, operations[label], publication):
            outcome.add(Fault(label, title, answer_of(response), case.as_curl_command()))


def _undeclared(
    response: schemathesis.Response, operation: Operation, publication: Publication
) -> str | None:
    status, code = response.status_code, response.headers.get(CODE_HEADER, [""])[0]
    is_raised = code and FAILURE_HEADER not in response.headers
    if is_raised and code not in allowed_codes(operation, publication.contract.registries):
        return f"Raised `{code}`, which its x-errors does not list"
    if not _is_documented(status, operation, publication):
        return f"Answered {status}, which it does not declare"
    return None


def _is_documented(status: int, operation: Operation, publication: Publication) -> bool:
    """schemathesis cannot tell, since the published document gives each operation a `default`."""
    if declared := operation.response_for(status):
        return declared.status != "default" or status >= 400 or declared in operation.successes
    implied = {
        200: operation.serves,
        # Where credentials are optional, bad ones are still refused.
        401: operation.security,
        403: operation.scopes,
        # A drawn path or query may lead to another route.
        404: "?" in operation.path,
        405: "{" in operation.path,
        # These two have reports of their own.
        500: True,
        501: True,
    }
    refusals = {*publication.errors_of(operation), *operation.failure_statuses.values()}
    return bool(implied.get(status)) or status in refusals


@contextmanager
def without_noise() -> Iterator[None]:
    """Shrinking meets the same exception hundreds of times."""
    seen: set[object] = set()

    def is_new(record: logging.LogRecord) -> bool:
        operation = record.args[:1] if isinstance(record.args, tuple) else ()
        key = (record.msg, str(operation), record.exc_info and record.exc_info[0])
        is_first = key not in seen
        seen.add(key)
        return is_first

    logging.getLogger("apivow").addFilter(is_new)
    try:
        with ignoring_the_apps_randomness():
            yield
    finally:
        logging.getLogger("apivow").removeFilter(is_new)
