"""The server: models, handler interfaces, routes, and the stubs that people fill in."""

from collections.abc import Container, Mapping

from apivow.common.generated_format import FORMAT
from apivow.contract.failures import failure_codes
from apivow.contract.model import Contract, SecurityScheme
from apivow.contract.settings import Settings
from apivow.emit.python.models import Attribute, model_aliases, model_classes
from apivow.emit.python.names import attribute_names
from apivow.emit.python.source import call
from apivow.emit.server.adapters import Adaptations, adapter_stubs, adapters_module, adapters_of
from apivow.emit.server.interface import Interface
from apivow.emit.server.registries import enumeration, errors_module, scopes_module
from apivow.emit.server.routes import Routes
from apivow.emit.server.socket import message_handlers, socket_parameters, socket_route
from apivow.emit.templating import render
from apivow.ir.document_paths import unclaimed_documents


def server_files(
    contract: Contract,
    settings: Settings,
    interfaces: Mapping[str, Interface],
    adaptations: Adaptations,
) -> dict[str, str]:
    schemes = _schemes(contract)
    attributes = attribute_names(schemes)
    files = {
        "__init__.py": _render("package", summary="All that follows from the spec.", format=FORMAT),
        "test_drift.py": _render("test_drift"),
        "errors.py": errors_module(contract.registries),
        "scopes.py": scopes_module(contract.registries.scopes or {}),
        "app.py": _render(
            "app",
            contract=contract,
            sockets=socket_parameters(contract),
            surfaces=[name for name, major in contract.majors.items() if major.is_surface],
            adapted=[name for name, operations in adaptations.items() if operations],
            settings=call("Settings", **settings.runtime),
            failure_codes={k: code.name for k, code in failure_codes(contract.registries).items()},
            authenticators=[
                _authenticator(attributes[name], each) for name, each in schemes.items()
            ],
        ),
    }
    for name, interface in interfaces.items():
        own = _major_files(interface, attributes, adaptations.get(name, ()))
        if adapters := adapters_of(interface, adaptations):
            own["adapters.py"] = adapters_module(
                interface, interfaces[contract.implemented], adapters
            )
        files |= {f"{name}/{path}": text for path, text in own.items()}
    return files


def stub_files(
    interfaces: Mapping[str, Interface], contract: Contract, adaptations: Adaptations
) -> dict[str, str]:
    """A first version of each file in `handlers/`."""
    implemented = interfaces[contract.implemented]
    surfaces = [each for each in interfaces.values() if each.major.is_surface]
    schemes = list(attribute_names(_schemes(contract)).values())
    adapted = {
        name: adapters_of(interfaces[name], adaptations)
        for name, operations in adaptations.items()
        if operations
    }
    sockets = socket_parameters(contract)
    files = {
        "app.py": _render(
            "stub_app",
            sockets=sockets,
            tags=implemented.tags,
            adapted=adapted,
            surfaces=surfaces,
            schemes=schemes,
        ),
        **_tag_stubs(implemented, ""),
    }
    for name, adapters in adapted.items():
        files |= adapter_stubs(interfaces[name], adapters)
    for name, keyword in sockets.items():
        handlers = message_handlers(interfaces[name]).values()
        files[f"{keyword}.py"] = _render(
            "stub_socket", major=contract.majors[name], handlers=handlers
        )
    for each in surfaces:
        files |= {"surfaces/__init__.py": "", **_tag_stubs(each, f"surfaces/{each.major.name}/")}
    return files


def _tag_stubs(interface: Interface, folder: str) -> dict[str, str]:
    stubs = {
        f"{folder}{tag.module}.py": _render("stub", major=interface.major, tag=tag)
        for tag in interface.tags
    }
    return {f"{folder}__init__.py": "", **stubs}


def _major_files(
    interface: Interface, scheme_attributes: dict[str, str], adapted: Container[str]
) -> dict[str, str]:
    major, tags = interface.major, interface.tags
    routes = Routes(interface, scheme_attributes, adapted)
    socket = socket_route(interface, routes)
    files = {
        "__init__.py": _render("package", summary=f"{major.title}, {major.name}."),
        "models.py": render(
            "python/templates/models.py.jinja",
            summary=f"The schemas of {major.name}.",
            runtime="apivow.runtime.generated",
            classes=model_classes(interface.annotations),
            aliases=model_aliases(interface.annotations),
        ),
        "api/__init__.py": _render("package", summary="A module for each tag."),
        **{f"api/{tag.module}.py": _render("api", tag=tag) for tag in tags},
        "routes.py": _render(
            "routes",
            major=major,
            tags=tags,
            routes=routes,
            socket=socket,
            documents=unclaimed_documents(major),
        ),
        "schemas/request.json": routes.requests.text(),
        "schemas/response.json": routes.responses.text(),
    }
    if protocol := major.protocol:
        directions = {"Inbound": protocol.inbound, "Outbound": protocol.outbound}
        files["messages.py"] = _render(
            "messages",
            has_socket=bool(major.socket),
            handlers=message_handlers(interface).values(),
            enums=[enumeration(f"{name}Type", each) for name, each in directions.items()],
            unions={
                name: interface.annotations.of(
                    interface.shapes.components[f"{name}Message"], "models"
                )
                for name, each in directions.items()
                if each
            },
        )
    return files


def _schemes(contract: Contract) -> dict[str, SecurityScheme]:
    return {
        name: scheme
        for major in contract.majors.values()
        for name, scheme in major.schemes.items()
        if scheme.kind != "unsupported"
    }


def _authenticator(attribute: str, scheme: SecurityScheme) -> Attribute:
    credential = "BasicCredentials" if (scheme.kind, scheme.key) == ("http", "basic") else "str"
    return Attribute(attribute, f"Authenticator[{credential}, P_co] | None", "None")


def _render(name: str, **values: object) -> str:
    return render(f"server/templates/{name}.py.jinja", **values)
