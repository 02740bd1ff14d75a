"""A module of pydantic models."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from apivow.contract.model import Parameter
from apivow.emit.python.annotations import Annotations, is_own_literal
from apivow.emit.python.names import attribute_names
from apivow.emit.source import Code, call, literal, quoted
from apivow.ir.sdk.field_names import sdk_name
from apivow.ir.shapes.model import (
    NULL,
    Alias,
    Field,
    MapOf,
    Record,
    Shape,
    Union,
    inner_shapes,
    union_of,
)

_PYDANTIC_NAMES = frozenset(
    {"construct", "copy", "from_orm", "json", "parse_file", "parse_obj", "parse_raw", "schema"}
    | {"schema_json", "update_forward_refs", "validate", "model_computed_fields", "model_config"}
    | {"model_construct", "model_copy", "model_dump", "model_dump_json", "model_extra"}
    | {"model_fields", "model_fields_set", "model_json_schema", "model_parametrized_name"}
    | {"model_post_init", "model_rebuild", "model_validate", "model_validate_json"}
    | {"model_validate_strings", "mro", "register"}
)


class Attribute(NamedTuple):
    name: str
    annotation: str
    default: str | None = None
    description: str = ""


@dataclass(frozen=True)
class Class:
    name: str
    base: str
    description: str
    attributes: list[Attribute]


def model_classes(annotations: Annotations, *, is_sdk: bool = False) -> list[Class]:
    records = [shape for shape in annotations.names if isinstance(shape, Record)]
    classes = {record: _class(record, annotations, is_sdk) for record in records}
    for output in {record.output for record in records if is_sdk and record.output}:
        classes[output].attributes.append(Attribute("__has_input__", "", "True"))
    return sorted(classes.values(), key=lambda cls: cls.name)


def field_names(record: Record, *, is_sdk: bool = False) -> dict[str, str]:
    """By the name on the wire."""
    texts = {field.name: sdk_name(field) if is_sdk else field.name for field in record.fields}
    names = attribute_names(texts.values(), _PYDANTIC_NAMES)
    return {name: names[text] for name, text in texts.items()}


def withheld_names(record: Record, *, is_sdk: bool = False) -> set[str]:
    """On the wire and in Python, bar any that one of its fields has."""
    taken = field_names(record, is_sdk=is_sdk)
    names = attribute_names(record.withheld, _PYDANTIC_NAMES)
    return {*names, *names.values()} - {*taken, *taken.values()}


def _class(record: Record, annotations: Annotations, is_sdk: bool) -> Class:
    names = field_names(record, is_sdk=is_sdk)
    renamed = set(names.values()) - names.keys() if record.is_open and not is_sdk else set()
    withheld = set()
    if record.withheld and (record.is_open or is_sdk):
        withheld = withheld_names(record, is_sdk=is_sdk)
    enums = {names[name] for name in record.enums if name in names and is_sdk}
    base = 'ApiModel, extra="allow"' if record.is_open else "ApiModel"
    if record.is_open and not is_sdk and (renamed or withheld or record.holds_a_secret):
        base = "GuardedModel"
    attributes = [
        _attribute(field, names[field.name], annotations, is_sdk) for field in record.fields
    ]
    if record.is_exclusive and is_sdk:
        attributes.append(Attribute("__is_exclusive__", "", "True"))
    if record.is_closed and is_sdk:
        attributes.append(Attribute("__is_closed__", "", "True"))
    if record.has_decimals:
        attributes.append(Attribute("__has_decimals__", "", "True"))
    if record.has_further_nulls and is_sdk:
        attributes.append(Attribute("__has_further_nulls__", "", "True"))
    if record.further:
        attributes.append(Attribute("__pydantic_extra__", annotations.of(MapOf(record.further))))
    if is_sdk and record.holds_a_secret:
        attributes.append(Attribute("__holds_a_secret__", "", "True"))
    listed = {"__renamed__": renamed, "__withheld__": withheld, "__enums__": enums}
    if is_sdk:
        listed["__never_sent__"] = withheld - {*record.withheld}
    for name, keys in listed.items():
        if keys:
            attributes.append(Attribute(name, "", f"({', '.join(map(literal, sorted(keys)))},)"))
    return Class(annotations.names[record], base, record.description, attributes)


def _attribute(field: Field, name: str, annotations: Annotations, is_sdk: bool) -> Attribute:
    annotation: str = annotations.of(field.shape)
    default: str | None = None
    if field.default is not None:
        converted = call("Field", default=literal(field.default), validate_default=True)
        default = (
            literal(field.default) if is_own_literal(field.default, field.shape) else converted
        )
    elif not field.required and field.nullable:
        annotation = f"OmittableOrNull[{annotations.of(_without_null(field.shape))}]"
        default = "ABSENT"
    elif not field.required:
        annotation, default = f"Omittable[{annotation}]", "None"
    elif field.nullable and is_sdk:
        annotation = f"_core.NullIfAbsent[{annotation}]"
    if field.may_misfit:
        annotation = f"Annotated[{annotation}, OrAbsent]"
    if name != field.name or field.is_secret:
        alias = field.name if name != field.name else None
        info = call("Field", alias=alias, repr=False if field.is_secret else None)
        annotation = f"Annotated[{annotation}, {info}]"
    return Attribute(name, annotation, default, f"{documentation(field)}\n\n{field.constraints}")


def documentation(field: Field | Parameter) -> str:
    if not field.notice:
        return field.description
    return f"{field.description}\n\n{field.notice.text}".lstrip()


def _without_null(shape: Shape) -> Shape:
    return union_of(m for m in shape.members if m != NULL) if isinstance(shape, Union) else shape


def model_aliases(annotations: Annotations) -> list[Attribute]:
    """Each after those that it uses. One of each loop comes first, as a lazy alias."""
    names = annotations.names
    aliases = {name: shape for shape, name in names.items() if isinstance(shape, Alias)}
    needs = {
        name: sorted(names[used] for used in _aliases_in(aliases[name].shape))
        for name in sorted(aliases)
    }
    lazy: set[str] = set()
    while True:
        try:
            order = list(TopologicalSorter(needs).static_order())
            break
        except CycleError as error:
            lazy.add(name := min(error.args[1]))
            needs[name] = []

    def definition(name: str) -> Attribute:
        value: Code = annotations.of(aliases[name].shape)
        if name in lazy:
            return Attribute(name, "", call("TypeAliasType", name, quoted(value)))
        return Attribute(name, "TypeAlias", value, aliases[name].description)

    return [definition(name) for name in order]


def _aliases_in(shape: Shape) -> Iterator[Alias]:
    if isinstance(shape, Alias):
        yield shape
    for inner in inner_shapes(shape):
        yield from _aliases_in(inner)
