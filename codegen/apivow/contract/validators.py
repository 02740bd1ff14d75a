"""Validators for a contract's schemas, which accept what the server's would."""

from functools import cached_property
from typing import Any

import jsonschema_rs

from apivow.common.formats import FORMATS
from apivow.common.patterns import pattern_test
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import Schemas, map_subschemas

_COMPONENTS_URI = "urn:apivow:components"


class _Pattern:
    def __init__(self, _schema: Any, pattern: str, _path: Any) -> None:
        self._pattern = pattern

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and not pattern_test(self._pattern)(instance):
            raise ValueError(f'"{instance}" does not match "{self._pattern}"')


class Validators:
    """Compiles validators that assert formats, as the runtime's do."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas

    @cached_property
    def _registry(self) -> jsonschema_rs.Registry:
        document: Any = {"components": {"schemas": dict(self._schemas.components)}}
        return jsonschema_rs.Registry([(_COMPONENTS_URI, document)], jsonschema_rs.Draft202012)

    def validator(self, schema: Schema) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(
            _with_absolute_references(schema),
            registry=self._registry,
            formats=FORMATS,
            keywords={"pattern": _Pattern},
            validate_formats=True,
            offline=True,
        )


def _with_absolute_references(schema: Any) -> Any:
    if not isinstance(schema, Node):
        return schema
    result = map_subschemas(schema, lambda _, child: _with_absolute_references(child))
    if "$ref" in result:
        result["$ref"] = _COMPONENTS_URI + result["$ref"]
    return result
