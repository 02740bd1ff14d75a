"""Works out the rule that takes a value from one major to its neighbour."""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from apivow.compat.fit.models import Obstacles
from apivow.compat.fit.values import Value, ValueDiff, any_of
from apivow.contract.nodes import Node, Schema
from apivow.contract.renames import (
    counterpart,
    former_name,
    former_properties,
    former_values,
)
from apivow.contract.schemas import Schemas, branches_of
from apivow.contract.views import Direction
from apivow.ir.api import Api
from apivow.ir.conversions import (
    ByType,
    EachItem,
    EachValue,
    Properties,
    Rebuilt,
    RenamedValues,
    Rule,
    Whole,
    fields_of,
)
from apivow.ir.shapes.declarations import further_values, items_at
from apivow.ir.shapes.model import (
    ANY,
    NULL,
    Alias,
    Field,
    ListOf,
    MapOf,
    Record,
    Shape,
    TaggedUnion,
    Union,
    alternatives,
    union_of,
)
from apivow.ir.shapes.sites import Place, Site, sole_component

S = TypeVar("S")


class Misfit(Exception):
    """No rule can convert the value, so whatever holds it needs a converter or an adapter."""


class Planner:
    """For the values that travel one way. Objects are planned last, which is how recursion ends."""

    def __init__(self, caller: Api, served: Api, diff: ValueDiff, direction: Direction) -> None:
        self._direction = direction
        self._diff, self._obstacles = diff, Obstacles(caller, served)
        source, target = self._turned(caller, served)
        self._source, self._target = source.major.schemas, target.major.schemas
        self._source_name, self._target_name = source.major.name, target.major.name
        self._is_upward = source.major.number < target.major.number
        self._newer = self._target if self._is_upward else self._source
        self._objects: dict[tuple[Record, Record, bool], Properties] = {}
        self._unplanned: deque[Properties] = deque()
        self._underway: set[tuple[Shape, Shape]] = set()

    def plan(self, own: Value, other: Value, *, is_partial: bool = False) -> Rule | None:
        """`own` is the caller's. Raises Misfit."""
        rule = self._rule(*self._turned(own, other), is_partial)
        while self._unplanned:
            self._plan_object(self._unplanned.popleft())
        return rule

    def _turned(self, first: S, second: S) -> tuple[S, S]:
        """From caller and served to source and target, or back."""
        return (first, second) if self._direction == "request" else (second, first)

    def _newer_of(self, source: S, target: S) -> S:
        return target if self._is_upward else source

    def _forward(self, former: Mapping[str, str]) -> dict[str, str]:
        return {old: new for new, old in former.items()} if self._is_upward else dict(former)

    def _rule(self, source: Value, target: Value, is_partial: bool) -> Rule | None:
        if self._diff.is_unchanged(*self._turned(source.schemas, target.schemas)):
            return None
        try:
            pair = source.shape, target.shape
            if pair in self._underway or not (_is_plain(*pair) and self._mix_alike(source, target)):
                return self._as_it_is(source, target)
            self._underway.add(pair)
            try:
                return self._by_member(source, target, is_partial)
            finally:
                self._underway.remove(pair)
        except Misfit as misfit:
            if whole := self._whole(source, target, str(misfit)):
                return whole
            raise

    def _mix_alike(self, source: Value, target: Value) -> bool:
        """A value that fits several branches of an `anyOf` is renamed only if they all agree."""
        mixtures = [[r for r in _records(side.shape) if r.is_mixture] for side in (source, target)]
        if not any(mixtures):
            return True
        schemas = self._turned(source.schemas, target.schemas)
        if [*map(len, mixtures)] != [1, 1] or not self._diff.has_renames(*schemas):
            return False
        ours, theirs = (records[0] for records in mixtures)
        declared = {
            (name, former_name(child, name))
            for part in self._newer_parts(ours, theirs)
            for name, child in part.child("properties").items()
        }
        former = dict(declared)
        names = sorted(former.get(name, name) for name in fields_of(self._newer_of(ours, theirs)))
        return len(former) == len(declared) and names == sorted(
            fields_of(self._newer_of(theirs, ours))
        )

    def _newer_parts(self, source: Record, target: Record) -> list[Node]:
        record = self._newer_of(source, target)
        if record.is_mixture:
            return self._newer.possible_parts(record.schemas)
        return self._newer.parts(*record.schemas)

    def _as_it_is(self, source: Value, target: Value) -> Rule:
        """For a value whose parts have no types of their own to go by."""
        schemas = self._turned(source.schemas, target.schemas)
        if self._diff.has_renames(*schemas):
            raise Misfit("it holds a rename, and its type does not tell where")
        reason = self._diff.break_within(*schemas, self._direction)
        if reason := reason or self._obstacles.flaw(source.shape, target.shape, self._direction):
            raise Misfit(reason)
        return Rebuilt()

    def _by_member(self, source: Value, target: Value, is_partial: bool) -> Rule | None:
        ours, theirs = alternatives(source.shape), alternatives(target.shape)
        is_map = any(isinstance(member, MapOf) for member in ours)
        schemas = self._turned(source.schemas, target.schemas)
        if reason := self._diff.break_at_top(*schemas, self._direction, is_map):
            raise Misfit(reason)
        parts = (
            self._source.possible_parts(source.schemas),
            self._target.possible_parts(target.schemas),
        )
        found: list[Rule | None] = []
        if values := self._forward(former_values(self._newer_of(*parts))):
            found.append(RenamedValues(values))
        for member in ours:
            other = next((shape for shape in theirs if type(shape) is type(member)), None)
            if isinstance(member, ListOf) and isinstance(other, ListOf):
                found.append(self._list(member, other, *parts))
            elif isinstance(member, MapOf) and isinstance(other, MapOf):
                sides = zip((member.value, other.value), parts, strict=True)
                inner = (Value(shape, any_of(further_values(nodes))) for shape, nodes in sides)
                rule = self._rule(next(inner), next(inner), is_partial)
                found.append(rule and EachValue(rule))
            elif isinstance(member, Record):
                other = self._counterpart(member, source.shape, target.shape)
                found.append(self._object(member, other, is_partial))
        rules = tuple(rule for rule in found if rule)
        return ByType(rules) if rules[1:] else next(iter(rules), None)

    def _list(
        self, source: ListOf, target: ListOf, ours: list[Node], theirs: list[Node]
    ) -> Rule | None:
        def item(index: int) -> Rule | None:
            own, other = (
                Value(shape.at(index), [schema for _, schema in items_at(nodes, index)])
                for shape, nodes in ((source, ours), (target, theirs))
            )
            # A PATCH replaces a list whole.
            return self._rule(own, other, is_partial=False)

        length = max(len(source.prefix), len(target.prefix))
        prefix = tuple(map(item, range(len(source.prefix) if source.is_closed else length)))
        rest = None if source.is_closed else item(length)
        return EachItem(rest, prefix) if rest or any(prefix) else None

    def _counterpart(self, member: Record, source: Shape, target: Shape) -> Record:
        ours, theirs = (
            [record for record in _records(shape) if record.is_mixture == member.is_mixture]
            for shape in (source, target)
        )
        own_tags, other_tags = _tagged(source), _tagged(target)
        if own_tags and other_tags and not member.is_mixture:
            wanted = self._tags(member, own_tags, is_source=True)
            tags = partial(self._tags, union=other_tags, is_source=False)
            matches = [record for record in theirs if wanted <= tags(record)]
        elif len(ours) == len(theirs) == 1:
            matches = theirs
        else:
            marks = zip(
                self._marks(member, True), *(self._marks(r, False) for r in theirs), strict=True
            )
            for mark, *others in marks:
                matches = [r for r, its in zip(theirs, others, strict=True) if mark and its == mark]
                if matches:
                    break
        if len(matches) != 1:
            count = "several counterparts" if matches else "no counterpart"
            raise Misfit(f"its member {member.claim.name} has {count} in {self._target_name}")
        return matches[0]

    def _tags(self, member: Record, union: TaggedUnion, is_source: bool) -> set[str | None]:
        """As the older major spells them. None stands for any other tag."""
        tags = [tag for tag, shape in union.members if member in alternatives(shape)]
        former: dict[str, str] = {}
        if is_source != self._is_upward:
            schemas = self._newer.properties(*member.schemas).get(union.property, ())
            former = former_values(self._newer.possible_parts(schemas))
        return {former.get(tag, tag) for tag in tags} or {None}

    def _marks(self, member: Record, is_source: bool) -> Iterator[Hashable]:
        """What tells it from the other members of an untagged union, the surest first."""
        schemas = self._source if is_source else self._target
        is_newer = is_source != self._is_upward
        last = member.schemas[-1:]
        name = schemas.owners.get(id(last[0])) or _component(last, schemas)
        yield former_name(schemas.components[name], name) if name and is_newer else name
        former = former_properties(schemas.parts(*member.schemas)) if is_newer else {}
        yield frozenset(former.get(field.name, field.name) for field in member.fields)

    def _object(self, source: Record, target: Record, is_partial: bool) -> Properties:
        if self._direction == "request" and source.is_open and not target.is_open:
            raise Misfit("its further properties would be dropped")
        further = further_values(self._newer_parts(source, target))
        if self._diff.renames.within(further):
            raise Misfit("its further properties hold a rename")
        if (key := (source, target, is_partial)) not in self._objects:
            self._objects[key] = Properties(source, target, is_partial)
            self._unplanned.append(self._objects[key])
        return self._objects[key]

    def _plan_object(self, rule: Properties) -> None:
        source, target = rule.source, rule.target
        renames = self._forward(former_properties(self._newer_parts(source, target)))
        ours, theirs = _properties(source, self._source), _properties(target, self._target)
        unfilled = fields_of(target)
        is_request = self._direction == "request"
        for field in source.fields:
            name = counterpart(field.name, renames)
            if name is None or name not in unfilled:
                (rule.consumed if is_request else rule.withheld).append(field.name)
                continue
            other = unfilled.pop(name)
            try:
                self._require_presence(field, other)
                values = (
                    Value(field.shape, ours.get(field.name, ())),
                    Value(other.shape, theirs.get(name, ())),
                )
                if inner := self._rule(*values, rule.is_partial):
                    rule.inner[field.name] = inner
                if name != field.name:
                    rule.renamed[field.name] = name
            except Misfit as misfit:
                rule.consumed.append(field.name)
                rule.computed[name] = str(misfit)
                if name != field.name:
                    rule.reworked[field.name] = name
        may_be_filled = not is_request or bool(rule.consumed)
        for name, field in unfilled.items():
            if field.default is None if field.required else may_be_filled:
                rule.computed[name] = f"{self._source_name} lacks it"

    def _require_presence(self, source: Field, target: Field) -> None:
        if source.required or source.default is not None:
            return
        if target.required and target.default is None:
            raise Misfit(f"only {self._target_name} requires it")
        if self._direction == "request" and not target.required and target.default is not None:
            raise Misfit(f"only {self._target_name} gives it a default")

    def _whole(self, source: Value, target: Value, reason: str) -> Whole | None:
        names = _component(source.schemas, self._source), _component(target.schemas, self._target)
        older, newer = names if self._is_upward else names[::-1]
        if not newer or former_name(self._newer.components[newer], newer) != older:
            return None
        (own, keeps_null), (other, takes_null) = map(_apart_from_null, (source.shape, target.shape))
        if keeps_null and not takes_null:
            return Whole(newer, source.shape, other, False, reason)
        return Whole(newer, own, other, keeps_null, reason)


def _is_plain(source: Shape, target: Shape) -> bool:
    """Whether each part of a value has one type, of the same kind in both majors."""
    kinds = []
    for members in map(alternatives, (source, target)):
        lists, maps = (sum(isinstance(m, kind) for m in members) for kind in (ListOf, MapOf))
        records = [member for member in members if isinstance(member, Record)]
        if ANY in members or lists > 1 or maps + bool(records) > 1:
            return False
        kinds.append("map" if maps else "record" if records else None)
    return kinds[0] == kinds[1] or None in kinds


def _properties(record: Record, schemas: Schemas) -> dict[str, list[Schema]]:
    if record.is_mixture:
        return {name: any_of(field) for name, field in schemas.members(*record.schemas).items()}
    return schemas.properties(*record.schemas)


def _records(shape: Shape) -> list[Record]:
    return [member for member in alternatives(shape) if isinstance(member, Record)]


def _tagged(shape: Shape) -> TaggedUnion | None:
    shape = _apart_from_null(shape)[0]
    while isinstance(shape, Alias):
        shape = _apart_from_null(shape.shape)[0]
    return shape if isinstance(shape, TaggedUnion) else None


def _apart_from_null(shape: Shape) -> tuple[Shape, bool]:
    if isinstance(shape, Union) and NULL in shape.members:
        return union_of(member for member in shape.members if member != NULL), True
    return shape, False


def _component(value: Sequence[Schema], schemas: Schemas) -> str | None:
    """The named schema that a value comes down to, whether or not it may also be null."""
    if len(value) == 1 and isinstance(value[0], Node):
        branches = [b for b in branches_of(value[0]) if schemas.types(b) != {"null"}]
        value = branches if len(branches) == 1 else value
    return sole_component([Site(schema, Place(("",))) for schema in value], schemas)
