"""The schemas that only some values need, beside those that the runtime validates with."""

from typing import Any
from urllib.parse import quote

from apivow.common.schema_marks import AS_WRITTEN, WIDENED, WITHHELD, WITHHOLDS_VALUES
from apivow.contract.keywords import CONSTRAINTS
from apivow.contract.nodes import Node, Schema, referenced_name, to_node
from apivow.contract.schemas import CHOICES, Schemas, map_subschemas
from apivow.contract.views import Direction, View
from apivow.emit.server.exact_bounds import with_exact_bounds
from apivow.emit.server.repetition import limit_repetition
from apivow.emit.server.timed_patterns import with_timed_patterns
from apivow.ir.shapes.major import MajorShapes

_MARKS = {WIDENED, WITHHELD, WITHHOLDS_VALUES}
_BINDING = CONSTRAINTS | {"$ref", *_MARKS}


class _MarkingView(View):
    """A hidden property may be there or not."""

    def __init__(self, source: Schemas, direction: Direction, shapes: MajorShapes) -> None:
        super().__init__(source, direction)
        holders = shapes.withheld_values[direction]
        self._marked = {
            WIDENED: shapes.widened,
            WITHHOLDS_VALUES: set(holders),
            WITHHELD: {id(schema) for withheld in holders.values() for schema in withheld},
        }

    def of(self, schema: Schema, hidden: frozenset[str] = frozenset()) -> Schema:
        result = super().of(schema, hidden)
        if isinstance(schema, Node) and isinstance(result, Node):
            result.update({mark: True for mark, ids in self._marked.items() if id(schema) in ids})
            for keyword in CHOICES:
                if keyword in schema and keyword in result:
                    self._narrow_withheld_branches(keyword, schema, result)
        return result

    def _narrow_withheld_branches(self, keyword: str, schema: Node, result: Node) -> None:
        """Without its tag or its `readOnly` keys, a branch would withhold the others' values."""
        pairs = list(zip(schema[keyword], result[keyword], strict=True))
        withheld = self._marked[WITHHELD]
        rivals = [viewed for branch, viewed in pairs if id(branch) not in withheld]
        for index, (branch, viewed) in enumerate(pairs):
            if id(branch) not in withheld:
                continue
            if WITHHELD in viewed:
                needed = sorted(self._source.required(branch) & self._hidden_properties(branch))
                if not needed or not rivals or self.direction == "response":
                    continue
                either = [{"required": needed}, {"not": {"anyOf": rivals}}]
                viewed = to_node({"allOf": [viewed], "anyOf": either}, schema.at(keyword))
            # The view has wrapped the branch in what tells it apart.
            viewed["allOf"][0].pop(WITHHELD, None)
            viewed[WITHHELD] = True
            result[keyword][index] = viewed

    def _hide(self, result: Node, hidden: frozenset[str]) -> None:
        written: dict[str, Any] = {}
        if own := result.child("properties"):
            written["properties"] = own.derive({n: own[n] for n in sorted(hidden & own.keys())})
        if self.direction == "request":
            written["required"] = [name for name in result.get("required", ()) if name in hidden]
        if any(written.values()):
            result[AS_WRITTEN] = result.derive(written)
        super()._hide(result, hidden)
        if properties := result.child("properties"):
            mark = properties.derive({WITHHELD: True})
            properties.update(dict.fromkeys(hidden & properties.keys(), mark))


class PruningWriter:
    """For the values whose models are too wide, or that a `readOnly` key may decide."""

    def __init__(self, schemas: Schemas, direction: Direction, shapes: MajorShapes) -> None:
        self._source = schemas
        self._view = _MarkingView(schemas, direction, shapes)
        self._shapes = shapes
        self._has_decimals = shapes.has_decimals
        self._roots: dict[str, Any] = {}
        self._as_written: dict[str, Any] = {}
        self._pending: list[str] = []

    def add(self, key: str, schema: Schema) -> None:
        if key not in self._roots and self._shapes.is_widened(schema):
            self._roots[key] = self._lean(schema)
        is_new = self._view.direction == "request" and key not in self._as_written
        if is_new and self._shapes.read_only_may_decide(schema):
            self._as_written[key] = self._lean(schema)

    def add_model(self, key: str, schemas: list[Schema]) -> None:
        if self._as_written and any(map(self._shapes.holds_read_only, schemas)):
            self._as_written[key] = {"allOf": list(map(self._lean, schemas))}

    def document(self) -> dict[str, Any] | None:
        definitions: dict[str, Any] = {}
        while self._pending:
            if (key := _key(name := self._pending.pop())) not in definitions:
                definitions[key] = self._lean(self._source.components[name])
        limit_repetition(definitions)
        tables = {"roots": self._roots, "as_written": self._as_written, "definitions": definitions}
        if not any(tables.values()):
            return None
        return {name: dict(sorted(table.items())) for name, table in tables.items()}

    def _lean(self, schema: Schema) -> Any:
        def lean(node: Any) -> Any:
            if not isinstance(node, Node):
                return node
            binding = node.derive({key: value for key, value in node.items() if key in _BINDING})
            result = map_subschemas(binding, lambda _, child: lean(child))
            if AS_WRITTEN in node:
                result[AS_WRITTEN] = lean(node[AS_WRITTEN])
            if "$ref" in result:
                self._pending.append(name := referenced_name(result["$ref"]))
                result["$ref"] = f"#/$defs/{_key(name)}"
            return with_timed_patterns(with_exact_bounds(result, self._has_decimals))

        return lean(self._view.of(schema))


def _key(name: str) -> str:
    """Needs no escaping in a reference."""
    return quote(name, safe="").replace("~", "%7E").replace("%", ":")
