"""The Python SDK: sync and async clients on httpx2 and pydantic."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from importlib.resources import files
from typing import Any, NamedTuple

from apivow.contract.names import Claim, settle
from apivow.contract.settings import SdkSettings
from apivow.emit.python.models import Attribute, Class, model_aliases, model_classes
from apivow.emit.python.names import module_name
from apivow.emit.python.on_demand import on_demand
from apivow.emit.python.registries import enumeration, scopes_module
from apivow.emit.sdk.cores import core_sources
from apivow.emit.sdk.python.annotations import MODELS, SdkAnnotations
from apivow.emit.sdk.python.examples import readme_examples
from apivow.emit.sdk.python.methods import PythonMethod, resource_attribute, resource_class
from apivow.emit.sdk.python.params import Params
from apivow.emit.source import Code, literal
from apivow.emit.templating import render
from apivow.ir.examples import example_origin
from apivow.ir.sdk.credentials import credential_variables
from apivow.ir.sdk.declarations import api_facts, vocabularies
from apivow.ir.sdk.field_names import fields_named
from apivow.ir.sdk.package import Package
from apivow.ir.sdk.plan import Plan
from apivow.ir.shapes.model import Record, alternatives

_COMMON = ("media_types", "parameters", "paths", "statuses", "styles", "webhook_signatures")
_VALUES = ("definitions", "discreet", "json_schemas", "jsonable", "lazy", "models", "scalars")
_SHARED = (*(f"runtime.values.{name}" for name in _VALUES), *(f"common.{name}" for name in _COMMON))
"""Modules of apivow that each SDK gets a copy of, beside its core."""
_EXPORTS = """
    ABSENT Absent ApiConnectionError ApiDeprecationWarning ApiError ApiResponseValidationError
    ApiStatusError ApiTimeoutError AsyncStream AuthenticationError BadRequestError ConflictError
    Event FileInput InternalServerError ListPage NotFoundError Page Pages PermissionDeniedError
    RateLimitError RawResponse Stream Unknown UnknownEvent UnprocessableEntityError UploadedFile
    has_scope
"""


class _Resource(NamedTuple):
    attribute: str
    module: str
    name: str
    methods: list[PythonMethod]


def import_name(plan: Plan, settings: SdkSettings) -> str:
    return Package(plan.major, settings).name.replace("-", "_")


def python_files(plan: Plan, settings: SdkSettings) -> dict[str, str]:
    major, package = plan.major, import_name(plan, settings)
    about = Package(major, settings)
    name, version = about.name, about.version
    annotations = SdkAnnotations(plan.shapes.names)
    params = Params(annotations)
    stems = settle(
        {
            resource: Claim(
                resource.replace(".", "__") if resource.isascii() else module_name(resource),
                resource,
                rank=not resource.isascii(),
            )
            for resource in plan.resources
        }
    )
    resources = {
        resource: _Resource(
            resource_attribute(resource),
            # pytest would collect a module called `test_clocks` or `load_test`.
            f"_{stems[resource]}_resource",
            resource_class(resource),
            [PythonMethod(method, plan, annotations, params) for method in methods],
        )
        for resource, methods in plan.resources.items()
    }
    held = {holder: [*map(resources.get, names)] for holder, names in plan.children.items()}
    facts = api_facts(plan, about)
    api = Code(f"Api({', '.join(f'{key}={literal(value)}' for key, value in facts.items())})")
    codes = [enumeration(*vocabulary) for vocabulary in vocabularies(plan).items()]
    modules = {
        "__init__.py": _render(
            "package.py",
            major=major,
            version=version,
            exports=_EXPORTS.split(),
            has_webhooks=bool(plan.webhook_event),
        ),
        "_client.py": _render("client.py", major=major, api=api, resources=held[""]),
        "codes.py": _render("codes.py", classes=codes),
        "scopes.py": scopes_module(plan.registries.scopes or {}),
        "py.typed": "",
        **{f"_core/{path}": text for path, text in _core().items()},
    }
    for dotted, resource in resources.items():
        modules[f"{resource.module}.py"] = _render(
            "resource.py", resource=resource, resources=held[dotted]
        )
    if event := plan.webhook_event:
        modules["_webhooks.py"] = _render(
            "webhooks.py",
            event=annotations.of(event, MODELS),
            result=annotations.result(event),
            prefix=about.variable_prefix,
        )
    # Last, when every dict and every unknown variant that an annotation names has been seen.
    types = {}
    types["params.py"] = _render("params.pyi", classes=params.classes())
    types["models.py"] = _render(
        "models.pyi",
        classes=_with_pages(model_classes(annotations, is_sdk=True), plan, annotations),
        aliases=model_aliases(annotations),
        unknowns=sorted(annotations.unknowns.items()),
    )
    modules |= on_demand(types, "._core")
    values = {"major": major, "name": name, "package": package, "version": version}
    return {
        "pyproject.toml": _render("pyproject.toml", **_metadata(about), **values),
        "README.md": _render(
            "README.md",
            origin=example_origin(major),
            examples=readme_examples(plan),
            resources=[resource for resource in resources.values() if resource.methods],
            prefix=about.variable_prefix,
            variables=credential_variables(plan, about),
            has_oauth=bool(facts["token_urls"]),
            has_webhooks=bool(event),
            **values,
        ),
        **{f"{package}/{path}": text for path, text in modules.items()},
    }


def _with_pages(classes: list[Class], plan: Plan, annotations: SdkAnnotations) -> list[Class]:
    """The model of a page says what its items are."""
    items: defaultdict[str, dict[str, None]] = defaultdict(dict)
    paths: dict[str, tuple[str, ...]] = {}
    for method in plan.methods.values():
        if (paging := method.operation.pagination) and (item := method.item):
            for kind in (kind for shape in method.json_results for kind in alternatives(shape)):
                if (
                    isinstance(kind, Record)
                    and paging.items
                    and fields_named(paging.items[0], [kind])
                ):
                    items[annotations.names[kind]][annotations.result(item, "")] = None
                    paths.setdefault(annotations.names[kind], paging.items)

    def page(cls: Class) -> Class:
        # As text, so that the item's model is not defined along with the page's.
        base = f"_core.Page[{literal(' | '.join(items[cls.name]))}]"
        path = Attribute("__items__", "", f"({', '.join(map(literal, paths[cls.name]))},)")
        return replace(cls, base=base, attributes=[*cls.attributes, path])

    return [page(cls) if cls.name in paths else cls for cls in classes]


def _metadata(about: Package) -> dict[str, Any]:
    """Each value is a TOML string."""

    def text(value: str) -> str:
        return json.dumps(" ".join(value.replace("\x7f", " ").split()), ensure_ascii=False)

    return {
        "summary": text(f"A client for {about.major.title}."),
        "license": about.license and text(about.license),
        "urls": {kind.title(): text(url) for kind, url in about.urls.items()},
    }


def _core() -> dict[str, str]:
    sources = core_sources("python", ".py")
    for module in _SHARED:
        file = files("apivow") / f"{module.replace('.', '/')}.py"
        sources[file.name] = file.read_text("utf-8")
    return {name: _with_relative_imports(text) for name, text in sources.items()}


def _with_relative_imports(source: str) -> str:
    source = re.sub(r"(?m)^import apivow[\w.]*\.(\w+) as", r"from . import \1 as", source)
    return re.sub(r"(?m)^from apivow[\w.]*\.(\w+) ", r"from .\1 ", source)


def _render(name: str, /, **values: object) -> str:
    return render(f"sdk/python/templates/{name}.jinja", **values)
