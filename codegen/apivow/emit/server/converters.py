"""The functions that a major's conversions need in a folder such as `handlers/v1_v2/`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from apivow.contract.names import Claim, settle, snake
from apivow.emit.python.models import field_names
from apivow.emit.python.names import module_name
from apivow.emit.server.interface import Interface
from apivow.emit.source import literal
from apivow.ir.conversions import Properties, Rule, Whole, fields_of
from apivow.ir.shapes.ambiguous_unions import is_ambiguous
from apivow.ir.shapes.model import (
    NULL,
    Field,
    Record,
    Shape,
    TaggedUnion,
    Union,
    alternatives,
    union_of,
)


@dataclass(frozen=True)
class Definition:
    """Something that a file of converters must have."""

    module: str
    name: str

    @property
    def file(self) -> str:
        return f"{self.module.replace('.', '/')}.py"

    @property
    def listed(self) -> tuple[str, ...]:
        """The texts that its value must hold."""
        return ()


@dataclass(frozen=True)
class Converter(Definition):
    takes: str
    returns: str
    description: str
    is_optional: bool = False
    """Whether it gives a property that may be left out."""

    @property
    def annotation(self) -> str:
        """ABSENT is what leaves a property as it is in a PATCH."""
        may_leave = self.is_optional and not self.returns.startswith("Absent")
        return f"Callable[[{self.takes}], {'Absent | ' * may_leave}{self.returns}]"

    @property
    def signature(self) -> str:
        return f"def {self.name}(source: {self.takes}) -> {self.returns}"


@dataclass(frozen=True)
class Lacks(Definition):
    """A constant that lists the request properties which the converters have taken into account.

    No signature can say what a function must read, so this is what fails when one more is dropped.
    """

    properties: tuple[str, ...]
    description = "A function must read each, or `drop_PROPERTY(source)` agree to its loss."

    @property
    def signature(self) -> str:
        listed = ", ".join(map(literal, self.properties))
        return f"{self.name}: Final = ({listed}{',' * (len(self.properties) == 1)})"

    @property
    def annotation(self) -> str:
        return f"tuple[{', '.join(f'Literal[{literal(name)}]' for name in self.properties)}]"

    @property
    def listed(self) -> tuple[str, ...]:
        """Without quotes, since a formatter may change those."""
        return tuple(literal(name)[1:-1] for name in self.properties)


class Converters:
    """Of the values that go from one major to its neighbour.

    A name and its types follow from the two majors alone, so that they outlast `implemented`.
    """

    def __init__(
        self, source: Interface, target: Interface, rules: Iterable[Rule], *, is_request: bool
    ) -> None:
        self._source, self._target = source, target
        self._is_upward = source.major.number < target.major.number
        self._older, self._newer = (source, target) if self._is_upward else (target, source)
        wanted: dict[Hashable, Converter] = {}
        lacked: defaultdict[str, set[str]] = defaultdict(set)
        for rule in rules:
            if isinstance(rule, Whole):
                wanted[rule] = self._whole(rule)
            elif isinstance(rule, Properties):
                wanted |= {(rule, name): self._property(rule, name) for name in rule.computed}
                for name in () if rule.computed else rule.consumed:
                    wanted[rule, name] = self._dropping(rule, name)
                if is_request and rule.computed and rule.lacked:
                    lacked[self._module_of(rule)].update(rule.lacked)
        self._by_key = _with_distinct_names(wanted)
        constant = f"{target.major.name.upper()}_LACKS"
        self._lacks = {k: Lacks(k, constant, tuple(sorted(own))) for k, own in lacked.items()}

    def __iter__(self) -> Iterator[Converter | Lacks]:
        return iter(dict.fromkeys([*self._lacks.values(), *self._by_key.values()]))

    def lacks(self, rule: Properties) -> Lacks | None:
        return self._lacks.get(self._module_of(rule)) if rule.computed and rule.lacked else None

    def of(self, rule: Whole | Properties, name: str = "") -> Converter:
        """`name` is a property that is computed, or else dropped."""
        return self._by_key[rule if isinstance(rule, Whole) else (rule, name)]

    def _module(self, schema: str) -> str:
        return f"handlers.{self._older.major.name}_{self._newer.major.name}.{module_name(schema)}"

    def _module_of(self, rule: Properties) -> str:
        record = rule.target if self._is_upward else rule.source
        return self._module(self._newer.annotations.names[record.output or record])

    def _whole(self, rule: Whole) -> Converter:
        target = self._target.major.name
        types = _annotation(self._source, rule.source), _annotation(self._target, rule.target)
        is_input = any(f"{rule.component}Input" in text for text in types)
        description = f"Return the whole value for {target}. It cannot be copied: {rule.reason}."
        name = f"to_{target}" + "_input" * is_input
        return Converter(self._module(rule.component), name, *types, description)

    def _property(self, rule: Properties, name: str) -> Converter:
        target, record = self._target.major.name, rule.target
        field, family = fields_of(record)[name], record.output or record
        function = f"{target}_{field_names(record)[name].rstrip('_')}"
        returns = self._returns(field)
        takers = [
            form
            for form in _forms(self._target, record)
            if name in fields_of(form) and self._returns(fields_of(form)[name]) == returns
        ]
        if family not in takers and name in fields_of(family):
            names = self._target.annotations.names
            function += f"_{snake(names[record].removeprefix(names[family]))}"
        # A function that both a request and a response can use must take the model of either.
        sources = _forms(self._source, rule.source)
        if len(takers) < len(_forms(self._target, record)):
            sources = [rule.source]
        takes = _annotation(self._source, union_of(sources))
        description = f"Return `{name}` for {target}. It cannot be copied: {rule.computed[name]}."
        return Converter(
            self._module_of(rule), function, takes, returns, description, not field.required
        )

    def _dropping(self, rule: Properties, name: str) -> Converter:
        takes = _annotation(self._source, union_of(_forms(self._source, rule.source)))
        description = (
            f"Called when `{name}` is sent, which {self._target.major.name} lacks. "
            "Return to drop it, or raise `Invalid` to refuse it."
        )
        function = f"drop_{field_names(rule.source)[name]}"
        return Converter(self._module_of(rule), function, takes, "None", description)

    def _returns(self, field: Field) -> str:
        if field.required:
            return _annotation(self._target, field.shape)
        if NULL in alternatives(field.shape):
            return f"Absent | {_annotation(self._target, field.shape)}"
        return _annotation(self._target, union_of([field.shape, NULL]))


def _annotation(interface: Interface, shape: Shape) -> str:
    """Without the marks that tell pydantic how to choose a union's member."""
    shape = shape.union if isinstance(shape, TaggedUnion) else shape
    if isinstance(shape, Union) and is_ambiguous(shape):
        return " | ".join(_annotation(interface, member) for member in shape.members)
    return interface.annotations.of(shape, interface.major.name)


def _forms(interface: Interface, record: Record) -> list[Record]:
    """A schema's models: the one that responses have, and a request's if that is another."""
    family = record.output or record
    others = (
        shape
        for shape in interface.annotations.names
        if isinstance(shape, Record) and shape.output is family
    )
    return [family, *(form for form in others if not form.claim.origin.endswith("|patch"))]


def _with_distinct_names(wanted: dict[Hashable, Converter]) -> dict[Hashable, Converter]:
    """Converters with the same name and types are one function."""

    def identity(converter: Converter) -> tuple[str, str]:
        return converter.module, converter.signature

    firsts: dict[tuple[str, str], Converter] = {}
    for converter in wanted.values():
        firsts.setdefault(identity(converter), converter)
    names = settle({key: Claim(f"{own.module}.{own.name}", key[1]) for key, own in firsts.items()})
    named = {key: replace(own, name=names[key].rpartition(".")[2]) for key, own in firsts.items()}
    return {key: named[identity(converter)] for key, converter in wanted.items()}
