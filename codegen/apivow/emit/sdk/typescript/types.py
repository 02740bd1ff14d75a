"""Open shapes as TypeScript types."""

from collections.abc import Iterable, Iterator, Mapping

from apivow.contract.nodes import cached_by_id
from apivow.emit.sdk.typescript.source import comment, documentation, key, literal
from apivow.ir.sdk.field_names import sdk_name, tag_name
from apivow.ir.sdk.open_shapes import UNKNOWN
from apivow.ir.sdk.plan import Result
from apivow.ir.shapes.model import (
    Alias,
    Constant,
    ListOf,
    MapOf,
    Record,
    Scalar,
    Shape,
    TaggedUnion,
    Union,
)

_SCALARS = {
    "any": "unknown",
    "null": "null",
    "boolean": "boolean",
    "integer": "number",
    "number": "number",
    "file": "core.FileInput",
}
_PLAIN_RESULTS = {"text": "string", "location": "string", "bytes": "Uint8Array", "nothing": "void"}


class Types:
    def __init__(self, names: Mapping[Record | Alias, str]) -> None:
        self._names = names
        self._known = cached_by_id(self._spelled)

    def of(self, shape: Shape, module: str = "") -> str:
        """`module` comes before a model's name."""
        return self._known(shape, module)

    def _spelled(self, shape: Shape, module: str) -> str:
        return " | ".join(dict.fromkeys(self._members(shape, module)))

    def one_of(self, shapes: Iterable[Shape]) -> str:
        members = (text for shape in shapes for text in self._members(shape, "models."))
        return " | ".join(dict.fromkeys(members)) or "never"

    def result(self, result: Result) -> str:
        return _PLAIN_RESULTS[result] if isinstance(result, str) else self.of(result, "models.")

    def _members(self, shape: Shape, module: str) -> Iterator[str]:
        match shape:
            case Scalar("decimal"):
                yield from ("number", "core.Decimal")
            case Scalar(is_wide=True):
                yield from ("number", "bigint")
            case Scalar(kind):
                yield _SCALARS.get(kind, "string")
            case Constant(value):
                yield literal(value)
            case ListOf(item, prefix, required, is_closed) if prefix:
                texts = [self.of(own, module) for own in prefix]
                texts[required:] = [f"({t})?" if " " in t else f"{t}?" for t in texts[required:]]
                texts += [] if is_closed else [f"...{self.of(ListOf(item), module)}"]
                yield f"[{', '.join(texts)}]"
            case ListOf(item):
                text = self.of(item, module)
                yield f"({text})[]" if " " in text else f"{text}[]"
            case MapOf(value):
                yield f"{{ [key: string]: {self.of(value, module)} }}"
            case Union(members):
                # A bare `string` would swallow the known values, and editors could not offer them.
                is_open = any(isinstance(member, Constant) for member in members)
                for text in (text for member in members for text in self._members(member, module)):
                    yield f"({text} & {{}})" if is_open and text in ("string", "number") else text
            case TaggedUnion(union, _, members):
                yield from self._members(union, module)
                yield from [f"core.Unknown<{literal(tag_name(shape))}>"] if members else []
            case _ if shape is not UNKNOWN:
                yield module + self._names[shape]

    def definitions(self) -> Iterator[str]:
        for shape, name in sorted(self._names.items(), key=lambda item: item[1]):
            if isinstance(shape, Alias):
                yield f"{comment(shape.description)}export type {name} = {self.of(shape.shape)};"
                continue
            fields = "".join(
                f"{comment(documentation(f), 2)}  {key(sdk_name(f))}{'?' * (not f.required)}: "
                f"{self.of(f.shape)};\n"
                for f in shape.fields
            )
            rest = "  [key: string]: unknown;\n" * shape.is_open
            yield f"{comment(shape.description)}export interface {name} {{\n{fields}{rest}}}"
