"""Error codes, scopes and message types as Python."""

from collections.abc import Mapping

from apivow.contract.model import ErrorCode, Message, Registries, Scope
from apivow.contract.names import Claim, constant_names, pascal, snake
from apivow.emit.python.models import Attribute, Class
from apivow.emit.source import Code, literal
from apivow.emit.templating import render
from apivow.ir.shapes.names import type_names


def enumeration(name: str, entries: Mapping[str, ErrorCode | Scope | Message]) -> Class:
    members = [
        Attribute(member, "", literal(value), entries[value].description)
        for value, member in constant_names(entries).items()
    ]
    return Class(name, "StrEnum", "", members)


def errors_module(registries: Registries) -> str:
    enums = [enumeration(f"{pascal(name)}Code", codes) for name, codes in registries.errors.items()]
    codes = {name: code for name, code in registries.http_errors.items() if not code.retired}
    taken = {"ApiError", "StrEnum", *(enum.name for enum in enums)}
    stems = {name: pascal(snake(name)) for name in codes}
    names = type_names(
        {name: Claim(stem + "Error" * (stem in taken), name) for name, stem in stems.items()}
    )
    errors = [_error_class(names[name], code) for name, code in codes.items()]
    return render("python/templates/errors.py.jinja", classes=[*errors, *enums])


def _error_class(name: str, code: ErrorCode) -> Class:
    values = {"code": code.name, "status": code.status, "message": code.description.strip()}
    attributes = [Attribute(key, "", literal(value)) for key, value in values.items() if value]
    return Class(name, "ApiError", "", attributes)


def scopes_module(scopes: Mapping[str, Scope]) -> str:
    members = {name: Code(f"Scope.{member}") for name, member in constant_names(scopes).items()}
    return render(
        "python/templates/scopes.py.jinja",
        scope=enumeration("Scope", scopes),
        default=[
            members[name] for name, scope in scopes.items() if scope.default and not scope.retired
        ],
        sensitive=[members[name] for name, scope in scopes.items() if scope.sensitive],
        descriptions={
            members[name]: scope.description for name, scope in scopes.items() if not scope.retired
        },
    )
