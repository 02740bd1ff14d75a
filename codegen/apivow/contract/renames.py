"""What a major says that its names were in the major before."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

from apivow.common.media_types import carried_by
from apivow.common.schemas import NAMING
from apivow.contract.extensions import KNOWN_VALUES, RENAMED_FROM, RENAMED_VALUES
from apivow.contract.model import Content, Major, Operation, Parameter
from apivow.contract.nodes import Node, Schema, T
from apivow.contract.schemas import IN_PLACE, Schemas, map_subschemas


def says_renamed(node: Node) -> bool:
    return RENAMED_FROM in node or RENAMED_VALUES in node


def former_name(holder: Schema, name: str) -> str:
    """Of a property, a parameter, a header or a named schema."""
    former = holder.get(RENAMED_FROM) if isinstance(holder, Node) else None
    return former if isinstance(former, str) else name


def former_properties(parts: Iterable[Node]) -> dict[str, str]:
    """Only of those that were renamed."""
    properties = (pair for part in parts for pair in part.child("properties").items())
    return {name: was for name, child in properties if (was := former_name(child, name)) != name}


def former_values(parts: Iterable[Node]) -> dict[str, str]:
    return {new: old for part in parts for new, old in part.child(RENAMED_VALUES).items()}


def counterpart(name: T, renames: Mapping[T, T]) -> T | None:
    """None for a name that has passed to something else."""
    return renames.get(name, None if name in renames.values() else name)


class FormerNames:
    """Respells a major's schemas with the names of the major before. References stay as written."""

    def __init__(self, schemas: Schemas) -> None:
        self._source = schemas
        self.schemas = Schemas({name: self.of(item) for name, item in schemas.components.items()})

    def of(self, schema: Schema, outer: Mapping[str, str] = {}) -> Schema:
        """`outer` has the renamed properties of the schemas that apply to the same value."""
        if not isinstance(schema, Node):
            return schema
        parts = self._source.parts(schema)
        names = {**outer, **former_properties(parts)}
        result = map_subschemas(
            schema.without(RENAMED_FROM, RENAMED_VALUES),
            lambda keyword, child: self.of(child, names if keyword in IN_PLACE else {}),
        )
        for keywords, renames in (
            (NAMING, names),
            (("enum", "const", "default", KNOWN_VALUES), former_values(parts)),
        ):
            for keyword in (keyword for keyword in keywords if renames and keyword in result):
                result[keyword] = _renamed(result[keyword], renames)
        if "discriminator" in schema:
            result["discriminator"] = self._discriminator(schema)
        return result

    def _discriminator(self, union: Node) -> Node:
        result = union.child("discriminator").without()
        parts, name = self._source.possible_parts([union]), result["propertyName"]
        tags = self._source.possible_parts(self._source.properties(*parts).get(name, ()))
        result["propertyName"] = former_properties(parts).get(name, name)
        if "mapping" in result:
            result["mapping"] = _renamed(result["mapping"], former_values(tags))
        return result


def in_former_names(major: Major) -> Major:
    """To compare with the major before, so that only what else has changed is found."""
    former = FormerNames(major.schemas)

    def operations(own: Iterable[Operation]) -> tuple[Operation, ...]:
        return tuple(respelled(op, former.of, _former_wire_name) for op in own)

    return replace(
        major,
        schemas=former.schemas,
        operations=operations(major.operations),
        webhooks=operations(major.webhooks),
    )


def _former_wire_name(parameter: Parameter) -> str:
    """The name of a path's variable is never sent, and the path still has the new one."""
    is_in_path = parameter.location == "path"
    return parameter.name if is_in_path else former_name(parameter.node, parameter.name)


def respelled(
    operation: Operation,
    schema: Callable[[Schema], Schema],
    name: Callable[[Parameter], str] = attrgetter("name"),
) -> Operation:
    """With other schemas for its values, and other names for its parameters and headers."""

    def parameters(own: Iterable[Parameter]) -> tuple[Parameter, ...]:
        return tuple(replace(p, name=name(p), schema=schema(p.schema)) for p in own)

    def contents(own: Iterable[Content]) -> tuple[Content, ...]:
        return tuple(
            content
            if carried_by(content.kind) == "bytes"
            else replace(
                content,
                schema=schema(content.schema),
                item_schema=content.item_schema and schema(content.item_schema),
                events=tuple(replace(e, schema=schema(e.schema)) for e in content.events),
            )
            for content in own
        )

    body = operation.body
    return replace(
        operation,
        parameters=parameters(operation.parameters),
        body=body and replace(body, contents=contents(body.contents)),
        responses=tuple(
            replace(own, headers=parameters(own.headers), contents=contents(own.contents))
            for own in operation.responses
        ),
        callbacks=tuple(respelled(callback, schema, name) for callback in operation.callbacks),
    )


def schemas_of(operation: Operation) -> list[Schema]:
    """Of all its values."""
    contents = (*operation.request_contents, *operation.response_contents)
    values: tuple[Any, ...] = (*parameters_of(operation), *contents, *operation.events)
    return [value.schema for value in values]


def parameters_of(operation: Operation) -> list[Parameter]:
    """With the headers of its responses."""
    return [*operation.parameters, *(h for own in operation.responses for h in own.headers)]


def _renamed(value: Any, renames: Mapping[str, str]) -> Any:
    """A name, a list of names, or a map by name."""
    if isinstance(value, list):
        return [_renamed(item, renames) for item in value]
    if isinstance(value, Node):
        return value.derive(
            {
                renames.get(key, key): _renamed(item, renames) if isinstance(item, list) else item
                for key, item in value.items()
                # A new property may have taken the old name.
                if counterpart(key, renames) is not None
            }
        )
    return renames.get(value, value) if isinstance(value, str) else value
