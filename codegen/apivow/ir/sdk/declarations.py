"""What the cores are told about an API and its operations. Keys are in snake case."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from apivow.common.error_templates import Slot
from apivow.contract.failures import SDK_FAILURES, failure_codes, sdk_codes
from apivow.contract.model import Encoding, ErrorCode, Major, Parameter, Stamp
from apivow.contract.names import pascal
from apivow.contract.nodes import drop_empty
from apivow.ir.publication import notice_fields
from apivow.ir.sdk.ambiguities import form_places, parameter_places
from apivow.ir.sdk.credentials import scheme_variables, schemes_of, token_schemes, token_urls
from apivow.ir.sdk.package import Package
from apivow.ir.sdk.plan import Method, Payload, Plan

_PROBLEM_FIELDS = {"message": ["detail"], "code": ["code"]}


def api_facts(plan: Plan, package: Package) -> dict[str, Any]:
    major, registries = plan.major, plan.registries
    retries = {name: code.retry for name, code in registries.http_errors.items()}
    if expired := failure_codes(registries).get("invalid_token"):
        retries[expired.name] = "after_reauth"
    return {
        "user_agent": f"{package.name.lstrip('@').replace('/', '-')}/{package.version}",
        "prefixes": sorted(filter(None, major.prefixes), key=len, reverse=True),
        "origin": _origin(major),
        "schemes": schemes_of(plan),
        "token_schemes": token_schemes(plan),
        "error_fields": _error_fields(plan),
        "retries": retries,
        "own_codes": sdk_codes(registries),
        "variable_prefix": package.variable_prefix,
        "scheme_variables": scheme_variables(plan),
        "token_urls": token_urls(plan),
    }


def operation_facts(method: Method, plan: Plan) -> dict[str, Any]:
    """Those that name no argument and no type. What the cores assume is left out."""
    operation, schemes = method.operation, plan.major.schemes
    usable = {name for name, scheme in schemes.items() if scheme.kind != "unsupported"}
    security = [list(option) for option in operation.security if option and option.keys() <= usable]
    facts = {
        "accept": method.accept if method.accept != "application/json" else None,
        "security": security if plan.declares_security else [[name] for name in schemes_of(plan)],
        "idempotent": operation.sdk.idempotent,
        "id_header": operation.sdk.id_header,
        "id_field": operation.sdk.id_field,
        "timeout": operation.sdk.timeout,
    }
    return drop_empty(**facts)


def deprecation_facts(method: Method) -> dict[str, str] | None:
    notice = method.operation.notice
    return notice_fields(replace(notice, since=None)) if notice else None


def pagination_facts(method: Method) -> dict[str, Any] | None:
    """The argument is a location and a name on the wire."""
    if not (pagination := method.operation.pagination):
        return None
    return {key: value for key, value in asdict(pagination).items() if value not in (None, ())}


def stream_facts(method: Method) -> dict[str, Any]:
    return drop_empty(switch=method.switch, **asdict(method.operation.sdk.stream))


def socket_facts(method: Method, plan: Plan) -> dict[str, Any] | None:
    """How to ask the socket for this method's events, if it carries them."""
    major, socket, protocol = plan.major, plan.major.socket, plan.major.protocol
    if not (socket and socket.opening and protocol and (stream := socket.stream)):
        return None
    if stream.operation != method.operation.id:
        return None
    envelope = socket.envelope_of(socket.opening, major.schemas)
    payload = major.schemas.properties(*protocol.payload_of(socket.opening, major.schemas))
    return {
        "path": major.prefix + socket.path,
        "type_field": protocol.type_field,
        "payload_field": protocol.payload_field,
        "envelope": {k: v for k, v in envelope.items() if not isinstance(v, Stamp)},
        "stamps": {k: v.value for k, v in envelope.items() if isinstance(v, Stamp)},
        "parameters": stream.parameters,
        "constants": stream.constants,
        "token_field": socket.token_field or "",
        "cursor_field": stream.cursor_field,
        "has_numeric_cursor": "string" not in major.schemas.types(*payload[stream.cursor_field]),
        "ready": stream.ready,
        "position_field": stream.position_field,
        "event": stream.event,
    }


def parameter_facts(parameter: Parameter, method: Method, plan: Plan) -> dict[str, Any]:
    """How it is written. `form` and `simple` are what the cores assume."""
    return drop_empty(
        style=None if parameter.style in ("form", "simple") else parameter.style,
        explode=parameter.explode,
        encodings=_encoding_facts(parameter.encodings),
        places=parameter_places(parameter, method.operation, plan.api),
    )


def body_facts(payload: Payload, method: Method, plan: Plan) -> dict[str, Any]:
    return drop_empty(
        required=payload.required,
        encodings=_encoding_facts(payload.content.encodings),
        places=form_places(payload.content, method.operation, plan.api),
    )


def _encoding_facts(encodings: Mapping[str, Encoding]) -> dict[str, list[Any]]:
    """Each field's style, whether it is exploded, and its part's media type if that is settled."""
    facts = {}
    for name, how in encodings.items():
        is_settled = len(how.content_types) == 1 or how.style == "json"
        labels = [str(label) for label in how.content_types if is_settled and not label.is_range]
        facts[name] = [how.style, how.explode, *labels[:1]]
    return {name: how for name, how in facts.items() if how != ["form", True]}


def _origin(major: Major) -> str | None:
    origin = major.servers[0].origin if major.servers else ""
    return origin if re.fullmatch(r"https?://[^{]+", origin, re.IGNORECASE) else None


def _error_fields(plan: Plan) -> list[dict[str, Any]]:
    declared = map(plan.api.error_bodies.declared, plan.major.public_operations)
    bodies = dict.fromkeys(
        [plan.api.error_bodies.usual, *(b for own in declared for b in own.values())]
    )
    forms: list[dict[str, Any]] = [
        *(dict(_slots(body.template, [])) for body in bodies if body),
        _PROBLEM_FIELDS,
    ]
    return list({repr(form): form for form in forms}.values())


def _slots(template: Any, way: list[str | int]) -> Iterator[tuple[str, list[str | int]]]:
    if isinstance(template, Slot) and template.role in ("message", "code", "retry_after"):
        yield template.role, way
    elif isinstance(template, dict | list):
        for step, item in template.items() if isinstance(template, dict) else enumerate(template):
            yield from _slots(item, [*way, step])


def vocabularies(plan: Plan) -> dict[str, Mapping[str, ErrorCode]]:
    """The registered codes by the name of their type, with the SDK's own among `SdkCode`."""
    registries = plan.registries
    built_in = {
        name: ErrorCode(
            name=name,
            description=SDK_FAILURES[failure],
            status=None,
            retry="never",
            answers=(),
            retired=False,
            position=plan.major.position,
        )
        for failure, name in sdk_codes(registries).items()
        if failure in SDK_FAILURES
    }
    own = {**built_in, **registries.errors.get("sdk", {})}
    every = {"http": {}, **registries.errors, "sdk": own}
    return {f"{pascal(name)}Code": codes for name, codes in every.items()}
