"""The server: models, handler interfaces and routes."""

import builtins
from collections.abc import Mapping

import msgspec

from apivow.common import deprecated_fields
from apivow.common.generated_format import FORMAT
from apivow.contract.failures import failure_codes
from apivow.contract.model import Contract, SecurityScheme
from apivow.contract.settings import Settings
from apivow.emit.python.models import Attribute, model_aliases, model_classes
from apivow.emit.python.names import attribute_names
from apivow.emit.python.on_demand import on_demand
from apivow.emit.python.registries import enumeration, errors_module, scopes_module
from apivow.emit.server.adapters import adapters_module, adapters_of
from apivow.emit.server.conversions import conversions_of
from apivow.emit.server.interface import Interface
from apivow.emit.server.routes import Routes
from apivow.emit.server.socket import message_handlers, socket_parameters, socket_route
from apivow.emit.server.webhooks import webhook_functions
from apivow.emit.source import call
from apivow.emit.templating import render, render_server
from apivow.ir.deprecated_fields import DeprecatedFields
from apivow.ir.document_paths import unclaimed_documents

MOST_DEFINED_AT_ONCE = 500
"""Of a major's types and operations. So many take a fifth of a second, and need no stubs."""
_RUNTIME = "apivow.runtime.generated"


def server_files(
    contract: Contract, settings: Settings, interfaces: Mapping[str, Interface]
) -> dict[str, str]:
    schemes = contract.schemes
    attributes = attribute_names(schemes)
    files = {
        "__init__.py": render_server(
            "package", summary="All that follows from the spec.", format=FORMAT
        ),
        "test_drift.py": render_server("test_drift"),
        "errors.py": errors_module(contract.registries),
        "scopes.py": scopes_module(contract.registries.scopes or {}),
        "app.py": render_server(
            "app",
            contract=contract,
            format=FORMAT,
            sockets=socket_parameters(interfaces),
            surfaces=[name for name, major in contract.majors.items() if major.is_surface],
            adapted=[name for name, interface in interfaces.items() if adapters_of(interface)],
            fits={name: interface.fit for name, interface in interfaces.items()},
            settings=call("Settings", **settings.runtime),
            failure_codes={k: code.name for k, code in failure_codes(contract.registries).items()},
            authenticators=[
                _authenticator(attributes[name], scheme) for name, scheme in schemes.items()
            ],
        ),
    }
    has_adapters = any(map(adapters_of, interfaces.values()))
    for name, interface in interfaces.items():
        own = _major_files(interface, attributes, has_adapters and name == contract.implemented)
        if adapters := adapters_of(interface):
            own["adapters.py"] = adapters_module(
                interface, interfaces[contract.implemented], adapters
            )
        is_written_for = name == contract.implemented or interface.major.is_surface
        if is_written_for and (functions := webhook_functions(interface)):
            own["webhooks.py"] = render_server(
                "webhooks", major=interface.major, functions=functions
            )
        files |= {f"{name}/{path}": text for path, text in own.items()}
    for name, conversions in conversions_of(interfaces).items():
        files[f"{name}/conversions.py"] = render_server("conversions", conversions=conversions)
    return files


def _major_files(
    interface: Interface, scheme_attributes: dict[str, str], is_adapted_to: bool
) -> dict[str, str]:
    major, tags = interface.major, interface.tags
    routes = Routes(interface, scheme_attributes)
    socket = socket_route(interface, routes)
    definitions = {
        "models.py": render(
            "python/templates/models.py.jinja",
            summary=f"The schemas of {major.name}.",
            runtime=_RUNTIME,
            classes=model_classes(interface.annotations),
            aliases=model_aliases(interface.annotations),
        ),
        **{
            f"api/{tag.module}.py": render_server("api", tag=tag, is_adapted_to=is_adapted_to)
            for tag in tags
        },
        "signatures.py": render_server(
            "signatures", major=major, tags=tags, signatures=routes.signatures
        ),
    }
    if _needs_stubs(interface):
        definitions = on_demand(definitions, _RUNTIME)
    files = definitions | {
        "__init__.py": render_server("package", summary=f"{major.title}, {major.name}."),
        "api/__init__.py": render_server("package", summary="A module for each tag."),
        "routes.py": render_server(
            "routes",
            major=major,
            tags=tags,
            routes=routes,
            socket=socket,
            has_step=bool(interface.fit.step),
            documents=unclaimed_documents(major),
        ),
        "schemas/request.json": routes.requests.text(),
        "schemas/response.json": routes.responses.text(),
    }
    if (field_map := DeprecatedFields(major).map).operations:
        files[deprecated_fields.FILE] = (
            msgspec.json.format(msgspec.json.encode(field_map), indent=1).decode() + "\n"
        )
    if protocol := major.protocol:
        directions = {"Inbound": protocol.inbound, "Outbound": protocol.outbound}
        files["messages.py"] = render_server(
            "messages",
            has_socket=bool(major.socket),
            handlers=message_handlers(interface).values(),
            enums=[enumeration(f"{name}Type", messages) for name, messages in directions.items()],
            unions={
                name: interface.annotations.of(
                    interface.shapes.components[f"{name}Message"], "models"
                )
                for name, messages in directions.items()
                if messages
            },
        )
    return files


def _needs_stubs(interface: Interface) -> bool:
    """In a plain module, the classes above a model called `Warning` would get the built-in one."""
    names = interface.annotations.names.values()
    is_large = len(names) + len(interface.major.operations) > MOST_DEFINED_AT_ONCE
    return is_large or any(hasattr(builtins, name) for name in names)


def _authenticator(attribute: str, scheme: SecurityScheme) -> Attribute:
    credential = "BasicCredentials" if (scheme.kind, scheme.key) == ("http", "basic") else "str"
    return Attribute(attribute, f"Authenticator[{credential}, P_co] | None", "None")
