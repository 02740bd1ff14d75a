"""From a contract to the text of files. Nothing here touches the project's folder."""

from collections.abc import Mapping
from dataclasses import dataclass

from apivow.contract.model import Contract
from apivow.contract.settings import Settings
from apivow.emit.documents import documents
from apivow.emit.mcp import mcp_json
from apivow.emit.python.formatting import formatted, ruff_config
from apivow.emit.sdk import sdk_additions, sdk_examples, sdk_files, sdk_plans
from apivow.emit.server import server_files
from apivow.emit.server.interface import Interface
from apivow.emit.server.stubs import Stubs
from apivow.ir.api import Api
from apivow.ir.bridges import Fit


@dataclass(frozen=True)
class Output:
    generated: dict[str, str]
    """By path under `generated/`."""
    stubs: Stubs


def emit(
    contract: Contract,
    settings: Settings,
    apis: Mapping[str, Api],
    fits: Mapping[str, Fit],
) -> Output:
    interfaces = {name: Interface(api, fits.get(name, Fit())) for name, api in apis.items()}
    generated = dict(server_files(contract, settings, interfaces))
    plans = sdk_plans(apis, settings)
    generated |= sdk_files(plans, settings)
    for name, api in apis.items():
        examples = sdk_examples(plans.get(name), settings)
        generated |= {f"{name}/{file}": text for file, text in documents(api, examples).items()}
    if contract.mcp:
        generated["mcp.json"] = mcp_json(contract.mcp, apis)
    additions = sdk_additions(plans, settings, generated)
    generated["ruff.toml"] = ruff_config(copied=additions)
    return Output(formatted(generated) | additions, Stubs(contract, interfaces))
