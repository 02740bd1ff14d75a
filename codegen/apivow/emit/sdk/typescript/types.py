"""Open shapes as TypeScript types, and as what the core checks responses with."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from apivow.emit.sdk.typescript.source import comment, documentation, key, literal
from apivow.ir.sdk.open_shapes import UNKNOWN, reachable
from apivow.ir.sdk.plan import Result
from apivow.ir.shapes.model import (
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
)

_SCALARS = {
    "any": "unknown",
    "null": "null",
    "boolean": "boolean",
    "integer": "number",
    "number": "number",
    "decimal": "number",
    "file": "core.FileInput",
}
_CHECKS = {
    "any": "any",
    "null": "any",
    "boolean": "boolean",
    "integer": "number",
    "number": "number",
    "decimal": "number",
}
_CONSTANT_CHECKS = {str: "string", int: "number", bool: "boolean"}
_PLAIN_RESULTS = {"text": "string", "location": "string", "bytes": "Uint8Array", "nothing": "void"}


class Types:
    def __init__(self, names: Mapping[Record | Alias, str]) -> None:
        self._names = names

    def of(self, shape: Shape, module: str = "") -> str:
        """`module` comes before a model's name."""
        return " | ".join(dict.fromkeys(self._members(shape, module)))

    def result(self, result: Result) -> str:
        return _PLAIN_RESULTS[result] if isinstance(result, str) else self.of(result, "models.")

    def _members(self, shape: Shape, module: str) -> Iterator[str]:
        match shape:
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
            case TaggedUnion(union, name, members):
                yield from self._members(union, module)
                yield from [f"core.Unknown<{literal(name)}>"] if members else []
            case _ if shape is not UNKNOWN:
                yield module + self._names[shape]

    def definitions(self) -> Iterator[str]:
        for shape, name in sorted(self._names.items(), key=lambda item: item[1]):
            if isinstance(shape, Alias):
                yield f"{comment(shape.description)}export type {name} = {self.of(shape.shape)};"
                continue
            fields = "".join(
                f"{comment(documentation(f), 2)}  {key(f.name)}{'?' * (not f.required)}: "
                f"{self.of(f.shape)};\n"
                for f in shape.fields
            )
            rest = "  [key: string]: unknown;\n" * shape.is_open
            yield f"{comment(shape.description)}export interface {name} {{\n{fields}{rest}}}"

    def checks(self, received: Iterable[Shape]) -> dict[str, Any]:
        """By name, for the types that these are made of."""
        named = (shape for shape in reachable(received) if isinstance(shape, Record | Alias))
        return dict(sorted((self._names[shape], self._definition_check(shape)) for shape in named))

    def _definition_check(self, shape: Record | Alias) -> Any:
        if isinstance(shape, Alias):
            return self.check(shape.shape)
        groups: dict[str, dict[str, Any]] = {}
        for field in shape.fields:
            group = groups.setdefault("required" if field.required else "optional", {})
            group[field.name] = self.check(field.shape)
        return groups

    def check(self, shape: Shape) -> Any:
        match shape:
            case Scalar(kind):
                return _CHECKS.get(kind, "string")
            case Constant(type=python_type):
                return _CONSTANT_CHECKS[python_type]
            case ListOf(item, prefix) if prefix:
                return {"list": self.check(item), "prefix": list(map(self.check, prefix))}
            case ListOf(item):
                return {"list": self.check(item)}
            case MapOf(value):
                return {"map": self.check(value)}
            case Union(members):
                first, *rest = (self.check(member) for member in members if member != NULL)
                own = first if all(check == first for check in rest) else "any"
                return {"nullable": own} if NULL in members and own != "any" else own
            case TaggedUnion(_, name, members):
                variants = {tag: self.check(member) for tag, member in members}
                return {"tag": name, "variants": variants} if members else "any"
            case _:
                return f"#{self._names[shape]}"
