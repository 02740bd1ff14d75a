"""Open shapes as annotations."""

from collections.abc import Mapping

from apivow.contract.names import pascal
from apivow.emit.python.annotations import Annotations
from apivow.emit.python.names import identifier
from apivow.emit.python.source import Code, call, literal
from apivow.ir.sdk.open_shapes import UNKNOWN
from apivow.ir.sdk.plan import FILE, Result
from apivow.ir.shapes.model import (
    ANY,
    NULL,
    Alias,
    Constant,
    ListOf,
    MapOf,
    Record,
    Scalar,
    Shape,
    TaggedUnion,
    Union,
    alternatives,
    inner_shapes,
    union_of,
)

_PLAIN_RESULTS = {"text": "str", "location": "str", "bytes": "bytes", "nothing": "None"}
_DEEPEST = 8
_NUMBER = "int | float"
_DICT = "Mapping[str, Any]"


class SdkAnnotations(Annotations):
    def __init__(self, names: Mapping[Record | Alias, str]) -> None:
        super().__init__(names)
        self.unknowns: dict[str, str] = {}
        """By the name of a tag, the type of an unknown variant that has it."""

    def of(self, shape: Shape, module: str = "") -> Code:
        if isinstance(shape, Union):
            return self._union(shape.members, module)
        if not isinstance(shape, TaggedUnion):
            return super().of(shape, module)
        tags = {tag: self.of(member, module) for tag, member in shape.members}
        default = shape.default and self.of(shape.default, module)
        tagged = (
            call("Tagged", shape.property, tags, default=default) if tags or default else "Tagged()"
        )
        return Code(f"Annotated[{self._variants(shape, module)}, {tagged}]")

    def _variants(self, shape: TaggedUnion, module: str) -> str:
        members = shape.union.members if isinstance(shape.union, Union) else (shape.union,)
        known = self.of(union_of(member for member in members if member is not UNKNOWN), module)
        if not shape.members:
            return known + " | _core.Unknown" * (UNKNOWN in members)
        tag = identifier(shape.property)
        name = self.unknowns.setdefault(tag, f"_Unknown{pascal(tag)}")
        return f"{known} | {module}.{name}" if module else f"{known} | {name}"

    def result(self, result: Result) -> str:
        if isinstance(result, str):
            return _PLAIN_RESULTS[result]
        if isinstance(result, TaggedUnion):
            return self._variants(result, "models")
        return self.of(result, "models")

    def event(self, name: str, data: Result) -> str:
        return f"Event[{f'Literal[{literal(name)}]' if name else 'str'}, {self.result(data)}]"

    def argument(self, shape: Shape, within: tuple[Shape, ...] = ()) -> list[str]:
        """The members of a union. A dict stands in for a model, and any sequence for a list."""
        if shape in within or len(within) > _DEEPEST:
            return ["Any"]
        members = [member for member in alternatives(shape) if member is not UNKNOWN]
        if ANY in members:
            return ["Any"]
        constants = [member for member in members if isinstance(member, Constant)]
        texts: list[str] = [self.of(union_of(constants))] if constants else []
        for member in members:
            match member:
                case ListOf() | MapOf():
                    inner = union_of(inner_shapes(member))
                    item = " | ".join(self.argument(inner, (*within, shape)))
                    is_list = isinstance(member, ListOf)
                    texts.append(f"Sequence[{item}]" if is_list else f"Mapping[str, {item}]")
                case Record(output=Record() as output):
                    texts += [self.of(member, "models"), self.of(output, "models")]
                case Scalar("decimal"):
                    texts += [self.of(member), "float"]
                case Constant() | Union():
                    pass
                case _ if member != NULL:
                    texts.append("FileInput" if member == FILE else self.of(member, "models"))
        if _NUMBER in texts:
            texts = [text for text in texts if text not in (_NUMBER, "int")] + ["float"]
        texts += [_DICT] * any(isinstance(member, Record) for member in members)
        return list(dict.fromkeys([*texts, *["None"] * (NULL in members)]))
