"""What `model_json_schema()` needs to describe a generated model. Each SDK gets a copy."""

from enum import Enum
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, NoDefault
from pydantic_core import core_schema

from .lazy import DEFERRED


class ModelJsonSchema(GenerateJsonSchema):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._underway: set[str] = set()

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """Deferred models may lead back to one that is still being described."""
        if adapter := schema.get("metadata", {}).get(DEFERRED):
            return self.generate_inner(adapter().core_schema)
        if not (ref := schema.get("ref")):
            return super().generate_inner(schema)
        if ref in self._underway:
            return self.definition_ref_schema(
                core_schema.definition_reference_schema(ref)
            )
        self._underway.add(ref)
        try:
            return super().generate_inner(schema)
        finally:
            self._underway.remove(ref)

    def tagged_union_schema(
        self, schema: core_schema.TaggedUnionSchema
    ) -> JsonSchemaValue:
        """Our choices overlap, so they make no `oneOf`."""
        return self.union_schema(
            core_schema.union_schema(list(schema["choices"].values()))
        )

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A default that has yet to be validated is still the spec's JSON."""
        if schema.get("validate_default") and "default" in schema:
            return {
                **self.generate_inner(schema["schema"]),
                "default": schema["default"],
            }
        return super().default_schema(schema)

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        """The one enum that is ever a default is ABSENT."""
        default = super().get_default_value(schema)
        return NoDefault if isinstance(default, Enum) else default
