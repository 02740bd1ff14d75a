"""Security schemes, and what each operation requires of them."""

from collections.abc import Mapping
from functools import partial

from apivow.contract.diagnostics import Report, suggest
from apivow.contract.model import Registries, Requirement, SecurityScheme
from apivow.contract.nodes import Node, Position
from apivow.load.registries import check_scopes


def read_scheme(name: str, node: Node, report: Report) -> SecurityScheme:
    at = node.position
    scheme = partial(SecurityScheme, name=name, position=at, node=node)
    if node["type"] == "apiKey":
        return scheme(kind="api_key", location=node["in"], key=node["name"])
    if node["type"] == "mutualTLS":
        message = f"`{name}` uses mutual TLS, which the runtime cannot see. It admits nobody."
        fix = "Check certificates in your proxy, and declare the header it adds as an API key."
        report.warn("unsupported-scheme", at, message, fix)
        return scheme(kind="unsupported", location="header", key="")
    return scheme(kind="http", location="header", key=node.get("scheme", "bearer").lower())


def read_requirements(
    alternatives: list[Node],
    schemes: Mapping[str, SecurityScheme],
    registries: Registries,
    report: Report,
) -> tuple[Requirement, ...]:
    for requirement in alternatives:
        for name, scopes in requirement.items():
            check_scopes(scopes, requirement.at(name), registries, report)
            if name not in schemes:
                _warn_undefined(name, requirement.at(name), schemes, report)
    return tuple(
        {name: tuple(scopes) for name, scopes in requirement.items()}
        for requirement in alternatives
    )


def _warn_undefined(
    name: str, at: Position, schemes: Mapping[str, SecurityScheme], report: Report
) -> None:
    message = f"The security scheme `{name}` is not defined, so this alternative admits nobody."
    fix = suggest(name, schemes, "Define it under `components.securitySchemes`.")
    report.warn("undefined-scheme", at, message, fix)
