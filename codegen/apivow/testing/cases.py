"""A major as schemathesis sees it."""

import json
import re
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any, TypeAlias

import hypothesis
import schemathesis
from hypothesis.errors import HypothesisDeprecationWarning, Unsatisfiable
from schemathesis import Case, GenerationMode
from schemathesis.core.control import SkipTest
from schemathesis.core.parameters import ParameterLocation
from schemathesis.generation.meta import CoveragePhaseData, CoverageScenario
from schemathesis.specs.openapi.schemas import OpenApiSchema

from apivow.contract.grammar import objects
from apivow.contract.model import Contract, Major, Operation
from apivow.contract.model.operations import VISIBILITY_KEYS
from apivow.contract.nodes import Node, Schema, copied
from apivow.contract.schemas import ASSERTIONS, descendants
from apivow.emit.documents.openapi import openapi_document
from apivow.ir.api import Api
from apivow.ir.publication import Publication
from apivow.testing.app_under_test import ORIGIN, TIMEOUT_SECONDS, AppUnderTest, reachable
from apivow.testing.credentials import Carried
from apivow.testing.json_lines import describe_as_lists, teach_schemathesis

Source: TypeAlias = schemathesis.APIOperation[Any, Any, Any, Any]

_DRAWING = hypothesis.settings(
    database=None,
    deadline=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)
_CASE_ATTRIBUTES = {"headers": "headers", "params": "query", "cookies": "cookies"}


def whole_document(
    major: Major, contract: Contract, adjust: Callable[[Node], None] | None = None
) -> dict[str, Any]:
    """The published document, as it would be if no operation were withheld from it."""
    document = copied(major.document)
    describe_as_lists(major, document)
    for node in objects(document, "operation"):
        for key in (*VISIBILITY_KEYS, "servers"):
            node.pop(key, None)
    for node in objects(document, "pathItem"):
        node.pop("servers", None)
    split_formats_by_type(*objects(document, "schema"))
    public = tuple(replace(operation, visibility="public") for operation in major.operations)
    major = replace(major, operations=public, document=document)
    contract = replace(contract, majors={**contract.majors, major.name: major})
    whole = openapi_document(Publication(Api(major, contract)))
    # schemathesis must know where a token is, to try the request without it.
    for scheme in objects(whole, "securityScheme"):
        if scheme.get("type") in ("oauth2", "openIdConnect"):
            scheme.clear()
            scheme.update(type="http", scheme="bearer")
    if adjust:
        adjust(whole := copied(whole))
    return dict(json.loads(json.dumps(whole)))


def not_requiring(keyword: str, node: dict[str, Any]) -> dict[str, Any]:
    """A hook for `json.loads`, which makes the properties that have the keyword optional."""
    properties, required = node.get("properties"), node.get("required")
    if isinstance(properties, dict) and isinstance(required, list):
        marked = [k for k, v in properties.items() if isinstance(v, dict) and v.get(keyword)]
        node["required"] = [name for name in required if name not in marked]
    return node


def split_formats_by_type(*roots: Schema) -> None:
    """schemathesis overlooks a `format` beside a list of types, and sends "" as a valid date."""
    for schema in list(descendants(*roots)):
        if "format" in schema and isinstance(schema.get("type"), list):
            _split_by_type(schema)


def _split_by_type(schema: Node) -> None:
    rules = schema.derive({key: schema.pop(key) for key in list(schema) if key in ASSERTIONS})
    schema["allOf"] = [
        *schema.get("allOf", ()),
        schema.derive({"anyOf": [rules.derive(rules | {"type": kind}) for kind in rules["type"]]}),
    ]


def schema_at(
    target: AppUnderTest, major: Major, prefix: str, origin: str | None = None, **settings: Any
) -> OpenApiSchema:
    """Its cases carry credentials, and go to `origin`, or else to the app in this process."""
    config = schemathesis.Config.from_dict(
        {
            "base-url": (origin or ORIGIN).rstrip("/") + prefix,
            "request-timeout": TIMEOUT_SECONDS,
            "max-redirects": 0,
            "auth": {"auto-signup": False},
            "cache": {"enabled": False},
            **settings,
        }
    )
    # By itself it masks only what has a usual name, such as `X-Api-Key`.
    keys = (scheme.key.lower() for scheme in major.schemes.values() if scheme.kind != "http")
    config.output.sanitization.keys_to_sanitize += tuple(keys)
    teach_schemathesis(major)
    document = whole_document(major, target.contract)
    schema = schemathesis.openapi.from_dict(document, config=config)
    schema.app = None if origin else target.probe
    operations = {operation.label: operation for operation in reachable(major)}

    @schema.auth(refresh_interval=None, retry_on=[])
    class _Provider:
        def get(self, case: schemathesis.Case[Any], _: Any) -> Any:
            operation = operations.get(case.operation.label)
            return operation and (target.credentials.admitting(major, operation) or None)

        def set(self, case: schemathesis.Case[Any], carried: Any, _: Any) -> None:
            carry(case, carried)

    @schema.hook
    def after_call(_: Any, case: schemathesis.Case[Any], response: schemathesis.Response) -> None:
        is_positive = case.meta and case.meta.generation.mode.is_positive
        if is_positive and response.status_code == 401:
            target.credentials.forget()

    return schema


def carry(case: Case[Any], carried: Carried) -> None:
    for keyword, values in carried.items():
        getattr(case, _CASE_ATTRIBUTES[keyword]).update(values)


def is_garbled(case: Case[Any], operation: Operation, major: Major) -> bool:
    """Whether what goes on the wire is not what was drawn, and so may rightly be refused."""
    # In a `deepObject`, an undeclared member's name may be empty or hold brackets.
    for parameter in (p for p in operation.parameters if p.style == "deepObject"):
        name, declared = parameter.name, major.schemas.properties(parameter.schema)
        for steps in (key[len(name) + 1 :] for key in case.query if key.startswith(f"{name}[")):
            if steps.partition("]")[0] not in declared and not re.fullmatch(r"[^][]+]", steps):
                return True
    # In a form, schemathesis sends only the keys of an object, and nothing for an empty list.
    if case.media_type != "application/x-www-form-urlencoded" or not isinstance(case.body, dict):
        return False
    lists = (value if isinstance(value, list) else [value] for value in case.body.values())
    return any(not items or any(isinstance(item, dict | list) for item in items) for items in lists)


def only_adds_a_parameter(case: Case[Any]) -> bool:
    """An undeclared one is ignored. schemathesis forgets that beside a header that is a number."""
    how = case.meta and case.meta.phase.data
    return (
        isinstance(how, CoveragePhaseData)
        and how.scenario is CoverageScenario.OBJECT_UNEXPECTED_PROPERTIES
        and how.parameter is None
        and how.parameter_location is not ParameterLocation.BODY
    )


def random_cases(source: Source, mode: GenerationMode, count: int, seed: int) -> list[Case[Any]]:
    """The first is the simplest. There are none if nothing is invalid, and that is asked for."""
    cases: list[Case[Any]] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(_DRAWING, max_examples=count)
    @hypothesis.given(source.as_strategy(mode))
    def collect(case: Case[Any]) -> None:
        cases.append(case)

    # Told of one mode alone, schemathesis gives up on it at once, not after hundreds of draws.
    source.schema.config.generation.update(modes=[mode])
    with suppress(Unsatisfiable, SkipTest), ignoring_the_apps_randomness():
        collect()
    return cases


def boundary_cases(source: Source, mode: GenerationMode) -> list[Case[Any]]:
    config = source.schema.config.generation
    return list(
        source.schema.iter_coverage_cases(source, generation_modes=[mode], generation_config=config)
    )


def ignoring_the_apps_randomness() -> AbstractContextManager[None]:
    """Hypothesis blames a strategy if the app's own thread uses `random` during a draw."""
    return warnings.catch_warnings(action="ignore", category=HypothesisDeprecationWarning)
