"""The shapes that an SDK uses, opened to the values that a later server may send."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from apivow.common.graphs import closure
from apivow.contract.names import Claim
from apivow.contract.nodes import cached_by_id
from apivow.ir.sdk.field_names import require_unambiguous
from apivow.ir.shapes.model import (
    ANY,
    NULL,
    Alias,
    Constant,
    Field,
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
from apivow.ir.unpublished import PrivateEntries

UNKNOWN = Record(Claim("Unknown", ""), "")
"""A variant that is newer than the SDK. It ends each `TaggedUnion`, whose property may be empty."""
_WIDER = {str: Scalar("string"), int: Scalar("integer")}


def reachable(roots: Iterable[Shape]) -> Iterator[Shape]:
    """Every shape that the roots are made of. A record or an alias comes once."""
    seen: set[Shape] = {UNKNOWN}
    pending = list(roots)
    while pending:
        shape = pending.pop()
        if isinstance(shape, Record | Alias):
            if shape in seen:
                continue
            seen.add(shape)
            pending += (
                [f.shape for f in shape.fields] if isinstance(shape, Record) else [shape.shape]
            )
        pending += inner_shapes(shape)
        if isinstance(shape, TaggedUnion):
            pending += [member for _, member in shape.members]
        yield shape


class OpenShapes:
    def __init__(
        self, roots: Iterable[Shape], names: Mapping[Record | Alias, str], private: PrivateEntries
    ) -> None:
        self._private = private
        self.of = cached_by_id(self._opened)
        shapes = list(reachable(roots))
        self._deciding = cache(self._find_deciding)
        self._tags = {tag for shape in shapes for tag in self._tags_in(shape)}
        self._recursive = {s for s in shapes if isinstance(s, Alias) and _holds_itself(s)}
        self._copies = {old: replace(old) for old in shapes if isinstance(old, Record | Alias)}
        for copy in self._copies.values():
            if isinstance(copy, Alias):
                copy.shape = self.of(copy.shape)
        for original, copy in self._copies.items():
            if isinstance(copy, Record):
                copy.output = self._output(copy)
                copy.fields = [self._field(original, field) for field in copy.fields]
                require_unambiguous(copy.fields, f"`{names[original]}`")
        self.names = {copy: names[original] for original, copy in self._copies.items()}

    def _opened(self, shape: Shape) -> Shape:
        match shape:
            case Record() | Alias():
                return self._copies[shape]
            case ListOf(item, prefix):
                return replace(shape, item=self.of(item), prefix=tuple(map(self.of, prefix)))
            case MapOf(inner):
                return MapOf(self.of(inner))
            case Constant(value, kind, registry) if value in self._private.get(registry, ()):
                return _WIDER[kind]
            case Constant(type=kind) if kind in _WIDER:
                return Union((shape, _WIDER[kind]))
            case Union(members) if len(set(members) - {NULL}) == 1:
                return union_of(map(self.of, members))
            case Union() | TaggedUnion():
                return self._choice(shape)
            case _:
                return shape

    def _output(self, record: Record) -> Record | None:
        output = self._copies.get(record.output) if record.output else None
        return output if isinstance(output, Record) else None

    def _choice(self, shape: Union | TaggedUnion) -> Shape:
        # Flat, or an inner union would keep as unknown what a later member fits.
        members = alternatives(shape, opaque=self._recursive)
        null = [NULL] * (NULL in members)
        known = union_of(self.of(member) for member in members if member != NULL)
        kinds = {member for member in _members(known) if not isinstance(member, Constant)}
        if (tagged := self._deciding(shape)) and known != ANY:
            tags = tuple((tag, self.of(member)) for tag, member in tagged.members)
            default = tagged.default and self.of(tagged.default)
            known = TaggedUnion(union_of([known, UNKNOWN]), tagged.property, tags, default)
        elif len(kinds) > 1:
            has_records = any(isinstance(member, Record) for member in kinds)
            known = TaggedUnion(union_of([known, *[UNKNOWN] * has_records]), "", ())
        return union_of([known, *null])

    def _field(self, record: Shape, field: Field) -> Field:
        """A default is the server's to apply: sending it would overwrite what is stored."""
        shape = field.shape
        if (record, field.name) not in self._tags or not _is_listed(shape):
            shape = self.of(shape)
        else:
            shape = union_of(alternatives(shape))
        default = field.default if field.required else None
        return field._replace(shape=shape, default=default, may_misfit=False)

    def _tags_in(self, shape: Shape) -> Iterator[tuple[Shape, str]]:
        """The fields that tell a union's records apart. They stay closed."""
        if isinstance(shape, Union | TaggedUnion):
            records = [member for member in alternatives(shape) if isinstance(member, Record)]
            tagged = self._deciding(shape)
            for record in records if tagged or records[1:] else ():
                constants = [
                    field.name for field in record.fields if isinstance(field.shape, Constant)
                ]
                yield from ((record, name) for name in ([tagged.property] if tagged else constants))

    def _find_deciding(self, shape: Shape) -> TaggedUnion | None:
        """The tagged union that decides for every object with its tag, even in a wider union."""
        if isinstance(shape, Alias):
            return self._deciding(shape.shape)
        if not isinstance(shape, Union):
            return shape if isinstance(shape, TaggedUnion) else None
        if tagged := next(filter(None, map(self._deciding, shape.members)), None):
            for other in set(alternatives(shape)) - set(alternatives(tagged)):
                names = [field.name for field in other.fields] if isinstance(other, Record) else []
                if isinstance(other, MapOf) or tagged.property in names:
                    return None
        return tagged


def _holds_itself(alias: Alias) -> bool:
    """With no record between, so that it cannot be written out in full."""

    def parts(shape: Shape) -> Iterable[Shape]:
        return [shape.shape] if isinstance(shape, Alias) else inner_shapes(shape)

    return alias in closure([alias.shape], parts)


def _members(shape: Shape) -> tuple[Shape, ...]:
    return shape.members if isinstance(shape, Union) else (shape,)


def _is_listed(shape: Shape) -> bool:
    return all(isinstance(member, Constant) or member == NULL for member in alternatives(shape))
