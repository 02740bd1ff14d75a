"""Open shapes as annotations."""

from collections.abc import Mapping

from apivow.contract.names import pascal
from apivow.emit.python.annotations import Annotations
from apivow.emit.python.names import identifier
from apivow.emit.source import Code, call, literal
from apivow.ir.sdk.field_names import tag_name
from apivow.ir.sdk.open_shapes import UNKNOWN
from apivow.ir.sdk.plan import Result
from apivow.ir.shapes.model import (
    Alias,
    Record,
    Shape,
    TaggedUnion,
    Union,
    union_of,
)

_PLAIN_RESULTS = {"text": "str", "location": "str", "bytes": "bytes", "nothing": "None"}
MODELS = "_models"
"""The module, by a name that no resource or method can hide."""


def tag_attribute(union: TaggedUnion) -> str:
    return identifier(tag_name(union))


class SdkAnnotations(Annotations):
    def __init__(self, names: Mapping[Record | Alias, str]) -> None:
        super().__init__(names)
        self.unknowns: dict[str, str] = {}
        """By the name of a tag, the type of an unknown variant that has it."""

    def _spelled(self, shape: Shape, module: str) -> Code:
        if isinstance(shape, Union):
            return self._union(shape.members, module)
        if not isinstance(shape, TaggedUnion):
            return super()._spelled(shape, module)
        tags = {tag: self.of(member, module) for tag, member in shape.members}
        default = shape.default and self.of(shape.default, module)
        name = tag_attribute(shape) if tag_name(shape) != shape.property else None
        tagged = (
            call("Tagged", shape.property, tags, default=default, name=name)
            if tags or default
            else "Tagged()"
        )
        return Code(f"Annotated[{self._variants(shape, module)}, {tagged}]")

    def _variants(self, shape: TaggedUnion, module: str) -> str:
        members = shape.union.members if isinstance(shape.union, Union) else (shape.union,)
        known = self.of(union_of(member for member in members if member is not UNKNOWN), module)
        if not shape.members:
            return known + " | _core.Unknown" * (UNKNOWN in members)
        tag = tag_attribute(shape)
        name = self.unknowns.setdefault(tag, f"_Unknown{pascal(tag)}")
        return f"{known} | {module}.{name}" if module else f"{known} | {name}"

    def result(self, result: Result, module: str = MODELS) -> str:
        if isinstance(result, str):
            return _PLAIN_RESULTS[result]
        if isinstance(result, TaggedUnion):
            return self._variants(result, module)
        return self.of(result, module)

    def event(self, name: str, data: Result) -> str:
        return f"Event[{f'Literal[{literal(name)}]' if name else 'str'}, {self.result(data)}]"

    def declared(self, result: Result) -> str:
        """For the core. A type that names a model is a function, so that it waits until used."""
        if isinstance(result, str):
            return result
        text = self.of(result, MODELS)
        return Code(f"lambda: {text}") if f"{MODELS}." in text else text
