"""What a request takes, as annotations. A `TypedDict` stands in for each model."""

from apivow.contract.nodes import cached_by_id
from apivow.emit.python.models import Attribute, Class, field_names
from apivow.emit.sdk.python.annotations import MODELS, SdkAnnotations
from apivow.ir.sdk.open_shapes import UNKNOWN
from apivow.ir.sdk.plan import FILE
from apivow.ir.shapes.model import (
    ANY,
    NULL,
    Constant,
    ListOf,
    MapOf,
    Record,
    Scalar,
    Shape,
    alternatives,
    inner_shapes,
    union_of,
)

_DEEPEST = 8
_NUMBER = "int | float"
_ANY_DICT = "Mapping[str, Any]"


class Params:
    def __init__(self, annotations: SdkAnnotations) -> None:
        self._annotations = annotations
        self._records: list[Record] = []
        self._names: dict[Record, str] = {}
        self._value = cached_by_id(self._find_value)

    def members(
        self, shape: Shape, module: str = "_params.", within: tuple[Shape, ...] = ()
    ) -> list[str]:
        """Of a union. Any sequence stands in for a list."""
        if shape in within or len(within) > _DEEPEST:
            return ["Any"]
        members = [member for member in alternatives(shape) if member is not UNKNOWN]
        if ANY in members:
            return ["Any"]
        of = self._annotations.of
        constants = [member for member in members if isinstance(member, Constant)]
        texts: list[str] = [of(union_of(constants))] if constants else []
        for member in members:
            match member:
                case ListOf() | MapOf():
                    inner = union_of(inner_shapes(member))
                    item = " | ".join(self.members(inner, module, (*within, shape)))
                    is_list = isinstance(member, ListOf)
                    texts.append(f"Sequence[{item}]" if is_list else f"Mapping[str, {item}]")
                case Record():
                    texts.append(self._dict(member, module))
                    texts += [of(model, MODELS) for model in (member, member.output) if model]
                case Scalar("decimal"):
                    texts += [of(member), "float"]
                case Scalar() if member != NULL:
                    texts.append("FileInput" if member == FILE else of(member))
        if _NUMBER in texts:
            texts = [text for text in texts if text not in (_NUMBER, "int")] + ["float"]
        return list(dict.fromkeys([*texts, *["None"] * (NULL in members)]))

    def _dict(self, record: Record, module: str) -> str:
        """No key is a typo where the schema takes any."""
        if record.is_open:
            return _ANY_DICT
        if record not in self._names:
            self._names[record] = f"{self._annotations.names[record]}Param"
            self._records.append(record)
        return module + self._names[record]

    def classes(self) -> list[Class]:
        """Of the dicts that have been named so far, and of those inside them."""
        classes = []
        for record in self._records:  # It grows on the way.
            names = field_names(record, is_sdk=True)
            keys = [
                Attribute(names[f.name], self._value(f.shape, f.required)) for f in record.fields
            ]
            classes.append(Class(self._names[record], "TypedDict, total=False", "", keys))
        return sorted(classes, key=lambda cls: cls.name)

    def _find_value(self, shape: Shape, required: bool) -> str:
        members = self.members(shape, "")
        if required:
            return f"Required[{' | '.join(members)}]"
        return "Any" if "Any" in members else " | ".join(dict.fromkeys([*members, "None"]))
