"""The credentials that an SDK's client takes, and where it finds them."""

from apivow.contract.names import snake
from apivow.ir.sdk.package import Package
from apivow.ir.sdk.plan import Plan

_UNDECLARED_SCHEME = "bearer"
"""Many documents leave their security out. A token is then sent with every call."""


def schemes_of(plan: Plan) -> dict[str, list[str]]:
    """Where each credential goes, and under which name. Unpublished schemes are left out."""
    used = {
        (name, operation.is_public)
        for operation in (plan.major.operations if plan.declares_security else ())
        for requirement in operation.security
        for name in requirement
    }
    schemes: dict[str, list[str]] = {
        name: ["authorization" if scheme.kind == "http" else scheme.location, scheme.key]
        for name, scheme in plan.major.schemes.items()
        if scheme.kind != "unsupported" and ((name, True) in used or (name, False) not in used)
    }
    return schemes or {_UNDECLARED_SCHEME: ["authorization", "bearer"]}


def token_schemes(plan: Plan) -> list[str]:
    """Those that a client's `token` is for: the bearer schemes, or else the only scheme."""
    schemes = schemes_of(plan)
    bearers = [name for name, scheme in schemes.items() if scheme == ["authorization", "bearer"]]
    return bearers or (list(schemes) if len(schemes) == 1 else [])


def token_urls(plan: Plan) -> dict[str, str]:
    """By scheme, where OAuth client credentials get a token. One may be relative to the server."""
    urls = {
        name: scheme.node.child("flows").child("clientCredentials").get("tokenUrl")
        for name, scheme in plan.major.schemes.items()
    }
    return {name: url for name in schemes_of(plan) if (url := urls.get(name))}


def scheme_variables(plan: Plan) -> dict[str, str]:
    """By scheme, what follows the package's prefix in the variable that holds its credential."""
    return {name: snake(name).upper() for name in schemes_of(plan)}


def credential_variables(plan: Plan, package: Package) -> list[str]:
    """The environment variables that a client reads when it is given no credential."""
    token = ["TOKEN"] if token_schemes(plan) else []
    oauth = ["CLIENT_ID", "CLIENT_SECRET"] if token_urls(plan) else []
    suffixes = dict.fromkeys([*token, *scheme_variables(plan).values(), *oauth])
    return [f"{package.variable_prefix}_{suffix}" for suffix in suffixes]
