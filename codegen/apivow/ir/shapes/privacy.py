"""What a type must not show, and the keys that it must not pass on."""

from collections.abc import Iterable, Iterator, Sequence

from apivow.common.schemas import OPENING, flatten
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import CHOICES, IN_PLACE, Schemas, subschemas
from apivow.contract.views import HIDING_KEYWORD, Direction, withheld_items
from apivow.ir.shapes.declarations import further_values, item_schemas, values_at
from apivow.ir.shapes.model import NULL, Alias, Record, Shape, alternatives, inner_shapes
from apivow.ir.shapes.usage import Usage


class Privacy:
    def __init__(self, schemas: Schemas, usage: Usage) -> None:
        self._schemas = schemas
        self._usage = usage
        self._holds_a_secret = usage.holding(_is_secret)

    def shows_a_secret(self, shape: Shape, *schemas: Schema) -> bool:
        """Whether printing a value would. A record in it hides its own."""
        if not self.holds_a_secret(schemas):
            return False
        return any(map(_is_secret, self._in_place(schemas))) or not _is_all_records(shape, set())

    def mark(self, record: Record) -> None:
        record.holds_a_secret = self.holds_a_secret(record.schemas)
        if not record.holds_a_secret and not self._usage.is_directional(record.schemas):
            return
        declared: dict[str, list[Schema]] = {}
        further: list[Schema] = []
        parts = self._in_place(record.schemas)
        patterned = [part for part in parts if "patternProperties" in part]
        for part in parts:
            for name, schema in part.get("properties", {}).items():
                declared.setdefault(name, []).append(schema)
            further += (own for keyword, own in subschemas(part) if keyword in OPENING)
        record.withheld = sorted(
            name
            for name in declared.keys() - {field.name for field in record.fields}
            if self._schemas.annotation(HIDING_KEYWORD[record.direction], *declared[name])
        )
        record.fields = [
            field._replace(is_secret=True)
            if self.shows_a_secret(
                field.shape, *declared.get(field.name, further), *values_at(patterned, field.name)
            )
            else field
            for field in record.fields
        ]

    def holds_a_secret(self, schemas: Iterable[Schema]) -> bool:
        return any(map(self._holds_a_secret, schemas))

    def _in_place(self, schemas: Sequence[Schema]) -> list[Node]:
        """Of a union that one of the schemas is a branch of, the other branches say nothing."""
        given = {id(schema) for schema in schemas if isinstance(schema, Node)}

        def branches(part: Node) -> Iterator[Node]:
            chosen = {k for k in CHOICES if not given.isdisjoint(map(id, part.get(k, ())))}
            keywords = IN_PLACE - {"not", *chosen}
            return (own for keyword, own in subschemas(part) if keyword in keywords)

        return flatten(schemas, self._schemas.target, branches)


def withheld_values(schemas: Schemas, holder: Node, direction: Direction) -> list[Schema]:
    """The schemas whose values an object or a list loses, where no key is hidden by name."""
    keyword = HIDING_KEYWORD[direction]
    children = list(holder.get("properties", {}).values())
    further = further_values([holder])
    return [
        *(s for s in further if isinstance(s, Node) and schemas.annotation(keyword, s)),
        *(member for s in (*children, *further) for member in schemas.members_with(keyword, s)),
        *withheld_items(schemas, holder, item_schemas(holder), direction),
    ]


def _is_secret(schema: Node) -> bool:
    return bool(schema.get("writeOnly")) or schema.get("format") == "password"


def _is_all_records(shape: Shape, seen: set[Shape]) -> bool:
    if isinstance(shape, Alias) and shape in seen:
        return True
    seen.add(shape)
    return all(
        isinstance(member, Record)
        or member == NULL
        or (bool(inner := inner_shapes(member)) and all(_is_all_records(s, seen) for s in inner))
        for member in alternatives(shape)
    )
