"""Python and TypeScript SDKs: a package of each for every major that is not retired."""

from collections.abc import Mapping

from apivow.contract.model import Contract
from apivow.contract.settings import Settings
from apivow.emit.sdk.python import python_files
from apivow.emit.sdk.python.examples import python_example
from apivow.emit.sdk.typescript import typescript_files
from apivow.emit.sdk.typescript.examples import typescript_example
from apivow.emit.server.interface import Interface
from apivow.ir.sdk.plan import Plan


def sdk_plans(
    contract: Contract, settings: Settings, interfaces: Mapping[str, Interface]
) -> dict[str, Plan]:
    """By major, for those that have an SDK."""
    is_wanted = settings.python_sdk.enabled or settings.typescript_sdk.enabled
    return {
        name: Plan(interface, contract)
        for name, interface in interfaces.items()
        if is_wanted and interface.major.status != "retired" and not interface.major.is_surface
    }


def sdk_files(plans: Mapping[str, Plan], settings: Settings) -> dict[str, str]:
    """By path under `generated/`."""
    languages = {
        "python": (python_files, settings.python_sdk),
        "typescript": (typescript_files, settings.typescript_sdk),
    }
    return {
        f"sdk/{name}/{language}/{path}": text
        for name, plan in plans.items()
        for language, (files, own) in languages.items()
        if own.enabled
        for path, text in files(plan, own).items()
    }


def sdk_examples(plan: Plan, settings: Settings) -> dict[str, dict[str, str]]:
    """By operation id, an example call in each language that has an SDK."""
    languages = {
        "Python": (python_example, settings.python_sdk),
        "TypeScript": (typescript_example, settings.typescript_sdk),
    }
    return {
        id_: {
            language: example(method, plan.major.schemas)
            for language, (example, own) in languages.items()
            if own.enabled
        }
        for id_, method in plan.methods.items()
    }
