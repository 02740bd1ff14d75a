"""Python and TypeScript SDKs: a package of each for every major that is not retired."""

from collections.abc import Mapping

from apivow.contract.settings import Settings
from apivow.emit.sdk.python import python_files
from apivow.emit.sdk.python.examples import python_example
from apivow.emit.sdk.typescript import typescript_files
from apivow.emit.sdk.typescript.examples import typescript_example
from apivow.ir.api import Api
from apivow.ir.sdk.plan import Plan


def sdk_plans(apis: Mapping[str, Api], settings: Settings) -> dict[str, Plan]:
    """By major, for those that have an SDK."""
    is_wanted = settings.python_sdk.enabled or settings.typescript_sdk.enabled
    return {
        name: Plan(api)
        for name, api in apis.items()
        if is_wanted and api.major.status != "retired" and not api.major.is_surface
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
            language: example(method, plan.api.request_examples)
            for language, (example, own) in languages.items()
            if own.enabled
        }
        for id_, method in plan.methods.items()
    }
