"""From a contract to the text of files. Nothing here touches the project's folder."""

from dataclasses import dataclass

from apivow.contract.model import Contract
from apivow.contract.settings import Settings
from apivow.emit.documents import documents
from apivow.emit.mcp import mcp_json
from apivow.emit.python.formatting import RUFF_CONFIG, formatted
from apivow.emit.sdk import sdk_examples, sdk_files, sdk_plans
from apivow.emit.server import server_files, stub_files
from apivow.emit.server.adapters import Adaptations
from apivow.emit.server.interface import Interface


@dataclass(frozen=True)
class Output:
    generated: dict[str, str]
    """By path under `generated/`."""
    stubs: dict[str, str]
    """By path from the project's folder. Each is written only if it is missing."""


def emit(contract: Contract, settings: Settings, adaptations: Adaptations) -> Output:
    interfaces = {name: Interface(major, contract) for name, major in contract.majors.items()}
    generated = {
        "ruff.toml": RUFF_CONFIG,
        **server_files(contract, settings, interfaces, adaptations),
    }
    plans = sdk_plans(contract, settings, interfaces)
    generated |= sdk_files(plans, settings)
    for name, interface in interfaces.items():
        examples = sdk_examples(plans[name], settings) if name in plans else {}
        published = documents(interface.major, contract, interface.error_bodies, examples)
        generated |= {f"{name}/{file}": text for file, text in published.items()}
    if contract.mcp:
        generated["mcp.json"] = mcp_json(contract.mcp, contract)
    stubs = stub_files(interfaces, contract, adaptations)
    stubs = {f"handlers/{path}": text for path, text in stubs.items()}
    return Output(formatted(generated), formatted(stubs))
