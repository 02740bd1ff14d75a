"""Security schemes, and what each operation requires of them."""

from collections.abc import Iterable, Mapping
from functools import partial

from apivow.contract.diagnostics import Report, suggest
from apivow.contract.model import Major, Registries, Requirement, SecurityScheme
from apivow.contract.nodes import Node, Position, resolve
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


def check_shared_schemes(majors: Iterable[Major], report: Report) -> None:
    """One authenticator serves a name, so the name must mean one credential everywhere.

    A major succeeds another, and may move the issuer. A surface stands beside them, and may not.
    """
    seen: dict[str, list[tuple[Major, Node]]] = {}
    for major in (major for major in majors if major.status != "retired"):
        for name, scheme in major.schemes.items():
            entry = major.document["components"]["securitySchemes"][name]
            node, earlier = resolve(entry, major.document)[0], seen.setdefault(name, [])
            if earlier:
                first, theirs = earlier[0]
                message = (
                    f"`{name}` is not the same scheme as in {first.name}, at {theirs.position}."
                )
                fix = "Give each its own name, and so its own authenticator, or make them alike."
                is_other = _credential(node) != _credential(theirs)
                if major.is_surface:
                    is_other |= not any(_has_same_issuer(node, other) for _, other in earlier)
                notes = {other.get("description") for _, other in earlier} - {None}
                if is_other:
                    report.error("scheme-name", scheme.position, message, fix)
                elif major.is_surface and notes and node.get("description") not in {*notes, None}:
                    message = f"`{name}` is described otherwise in {first.name}, yet one "
                    message += "authenticator serves both."
                    report.warn("scheme-name", scheme.position, message, fix)
            earlier.append((major, node))


def _credential(node: Node) -> tuple[str, ...]:
    if node["type"] == "apiKey":
        return (
            "apiKey",
            node["in"],
            node["name"].lower() if node["in"] == "header" else node["name"],
        )
    return node["type"], node["scheme"].lower() if node["type"] == "http" else ""


def _has_same_issuer(one: Node, other: Node) -> bool:
    """As far as both say."""

    def urls(node: Node) -> set[str]:
        holders = (node, *(node.child("flows").child(name) for name in node.child("flows")))
        keys = ("openIdConnectUrl", "tokenUrl", "authorizationUrl")
        return {str(holder[key]) for holder in holders for key in keys if key in holder}

    formats = {str(node["bearerFormat"]).lower() for node in (one, other) if "bearerFormat" in node}
    return len(formats) < 2 and not (
        urls(one) and urls(other) and urls(one).isdisjoint(urls(other))
    )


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
