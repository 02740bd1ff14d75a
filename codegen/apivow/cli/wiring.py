"""What handlers/app.py must gain before new stubs are served."""

from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from apivow.contract.model import Contract
from apivow.contract.names import pascal
from apivow.emit.server.socket import socket_parameters


class _Wire(NamedTuple):
    imports: list[str]
    holder: str
    """The argument of `create_app` that holds it, with `{}` for what it holds."""
    keyword: str


def wiring_advice(stubs: Iterable[str], contract: Contract) -> list[str]:
    """The names are those that a new project's app.py would have."""
    sockets = socket_parameters(contract).values()
    imports: set[str] = set()
    held: defaultdict[str, list[str]] = defaultdict(list)
    for wire in (_wire(stub, sockets) for stub in stubs):
        imports.update(wire.imports)
        held[wire.holder].append(wire.keyword)
    return [
        "In handlers/app.py, import:",
        *(f"    {each}" for each in sorted(imports)),
        "and add to the arguments of `create_app`:",
        *(f"    {holder.format(', '.join(keywords))}," for holder, keywords in held.items()),
    ]


def _wire(stub: str, sockets: Container[str]) -> _Wire:
    *package, name = PurePosixPath(stub).with_suffix("").parts
    source, handlers = f"from {'.'.join(package)}", f"{pascal(name)}Handlers"
    match package:
        case [_, "adapters", major]:
            imports = [f"from generated.{major} import adapters as {major}_adapters"]
            return _Wire(
                [*imports, f"{source} import {name} as {major}_{name}"],
                f"{major}={major}_adapters.Adapters({{}})",
                f"{name}={major}_{name}.adapt",
            )
        case [_, "surfaces", surface]:
            imports = [f"from generated.{surface} import routes as {surface}_routes"]
            return _Wire(
                [*imports, f"{source} import {name} as {surface}_{name}"],
                f"{surface}={surface}_routes.Handlers({{}})",
                f"{name}={surface}_{name}.{handlers}()",
            )
        case _ if name in sockets:
            return _Wire([f"{source} import {name}"], "{}", f"{name}={name}.SocketHandlers")
        case _:
            return _Wire(
                [f"{source}.{name} import {handlers}"], "Handlers({})", f"{name}={handlers}()"
            )
