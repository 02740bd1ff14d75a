"""A first version of each file in `handlers/`, and how `handlers/app.py` wires it in."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import PurePosixPath
from typing import NamedTuple

from apivow.common.generated_format import UNWRITTEN_CONVERTER
from apivow.contract.model import Contract
from apivow.emit.python.names import attribute_names
from apivow.emit.server.adapters import adapters_of
from apivow.emit.server.conversions import Conversions, conversions_of
from apivow.emit.server.converters import Converter, Lacks
from apivow.emit.server.interface import Interface
from apivow.emit.server.socket import message_handlers, socket_parameters
from apivow.emit.templating import render_server

_FILE = attrgetter("file")
_HANDLERS = "Handlers({})"


class _Wire(NamedTuple):
    imports: list[str]
    holder: str
    """The argument of `create_app` that holds it, with `{}` for what it holds."""
    keyword: str


class Stubs:
    def __init__(self, contract: Contract, interfaces: Mapping[str, Interface]) -> None:
        self.files = {"handlers/__init__.py": ""}
        """By path from the project's folder. Each is laid out and written only if it is missing."""
        self.converters: list[Converter | Lacks] = []
        self._spare: dict[str, tuple[list[str], str]] = {}
        """For a file of converters, the adapters that can stand in for it, and its text then."""
        self._wires: dict[str, _Wire] = {}
        major = contract.majors[contract.implemented]
        for tag in interfaces[major.name].tags:
            imports = [f"from handlers.{tag.module} import {tag.name}Handlers"]
            wire = _Wire(imports, _HANDLERS, f"{tag.module}={tag.name}Handlers()")
            self._add(tag.module, render_server("stub", major=major, tag=tag), wire)
        for name in sorted(interfaces, key=lambda name: not interfaces[name].major.is_surface):
            self._add_surface_and_adapters(interfaces[name])
        for name, module in socket_parameters(interfaces).items():
            if interfaces[name].fit.converts_socket:
                continue
            handlers = message_handlers(interfaces[name]).values()
            text = render_server("stub_socket", major=contract.majors[name], handlers=handlers)
            keyword = f"{module}={module}.SocketHandlers"
            self._add(module, text, _Wire([f"from handlers import {module}"], "{}", keyword))
        for name, conversions in conversions_of(interfaces).items():
            self._add_converters(conversions, interfaces[name])
        imports, held = self._wiring(self._wires)
        self.files["handlers/app.py"] = render_server(
            "stub_app",
            imports=imports,
            handlers=held.pop(_HANDLERS, ()),
            held=held,
            schemes=attribute_names(contract.schemes).values(),
        )

    def files_beside(self, exists: Callable[[str], bool]) -> dict[str, str]:
        """Converters that the project's adapters leave unused must not fail its type check."""
        spare = {
            file: text
            for file, (adapters, text) in self._spare.items()
            if adapters and all(map(exists, adapters))
        }
        return self.files | spare

    def advice(self, paths: Iterable[str]) -> list[str]:
        """What an app.py that is already written must gain before these stubs are served."""
        imports, held = self._wiring(path for path in paths if path in self._wires)
        if not held:
            return []
        return [
            "In handlers/app.py, import:",
            *(f"    {line}" for line in imports),
            "and add to the arguments of `create_app`:",
            *(f"    {holder.format(', '.join(keywords))}," for holder, keywords in held.items()),
        ]

    def _wiring(self, paths: Iterable[str]) -> tuple[list[str], dict[str, list[str]]]:
        wires = [self._wires[path] for path in paths]
        held: dict[str, list[str]] = {}
        for wire in wires:
            held.setdefault(wire.holder, []).append(wire.keyword)
        return sorted({line for wire in wires for line in wire.imports}), held

    def _add_surface_and_adapters(self, interface: Interface) -> None:
        major = interface.major

        def add(folder: str, module: str, text: str, source: str, holder: str, member: str) -> None:
            name, alias = major.name, f"{major.name}_{module}"
            imports = [
                f"from generated.{name} import {source} as {name}_{source}",
                f"from handlers.{folder}.{name} import {module} as {alias}",
            ]
            holder = f"{name}={name}_{source}.{holder}({{}})"
            self.files |= {f"handlers/{at}/__init__.py": "" for at in (folder, f"{folder}/{name}")}
            wire = _Wire(imports, holder, f"{module}={alias}.{member}")
            self._add(f"{folder}/{name}/{module}", text, wire)

        for tag in interface.tags if major.is_surface else ():
            text = render_server("stub", major=major, tag=tag)
            add("surfaces", tag.module, text, "routes", "Handlers", f"{tag.name}Handlers()")
        for adapter in (own for own in adapters_of(interface) if not own.is_optional):
            text = render_server("stub_adapter", major=major, adapter=adapter)
            add("adapters", adapter.handler.method, text, "adapters", "Adapters", "adapt")

    def _add_converters(self, conversions: Conversions, interface: Interface) -> None:
        """Generated code finds them, so they need no wiring."""
        self.converters += conversions.converters
        folder = f"handlers/adapters/{interface.major.name}"
        optional = (own for own in adapters_of(interface) if own.is_optional)
        adapters = [f"{folder}/{own.handler.method}.py" for own in optional]
        for file, own in groupby(sorted(conversions.converters, key=_FILE), _FILE):
            self.files[f"{PurePosixPath(file).parent}/__init__.py"] = ""
            text = partial(
                render_server, "stub_converters", majors=conversions.majors, converters=list(own)
            )
            self.files[file] = text(unwritten=UNWRITTEN_CONVERTER)
            self._spare[file] = adapters, text(unwritten=None)

    def _add(self, module: str, text: str, wire: _Wire) -> None:
        path = f"handlers/{module}.py"
        self.files[path], self._wires[path] = text, wire
