"""The declarations that tell the runtime how a major's values change for its neighbour."""

from collections.abc import Mapping

from apivow.emit.server.converters import Converter, Converters, Lacks
from apivow.emit.server.interface import Interface
from apivow.emit.source import Code, call, literal
from apivow.ir.conversions import (
    ByType,
    Crossing,
    EachItem,
    EachValue,
    Place,
    Properties,
    Rebuilt,
    RenamedValues,
    Rule,
    Step,
    Whole,
    fields_of,
    is_inward,
    reachable,
)


class Conversions:
    def __init__(self, caller: Interface, step: Step, interfaces: Mapping[str, Interface]) -> None:
        served = interfaces[step.neighbour]
        self.majors = sorted([caller.major.name, served.major.name])
        places = [pair for crossing in step.crossings for pair in crossing.rules.items()]
        self._inward, self._outward = (
            _Rules(
                source,
                target,
                [rule for place, rule in places if is_inward(place) == (source is caller)],
                is_request=source is caller,
            )
            for source, target in ((caller, served), (served, caller))
        )
        self.step = call(
            "Step",
            step.neighbour,
            operations={name: self._crossing(own) for name, own in step.operations.items()},
            socket=step.socket and self._crossing(step.socket),
            webhooks={name: self._crossing(own) for name, own in step.webhooks.items()},
            adapted={name: self._crossing(own) for name, own in step.adapted.items()},
        )
        self.converters = self._inward.converters | self._outward.converters
        """Each with the name of its constant."""
        self.objects = self._inward.objects() | self._outward.objects()

    def _crossing(self, crossing: Crossing) -> Code:
        rules = {
            _key(place): (self._inward if is_inward(place) else self._outward).of(rule)
            for place, rule in crossing.rules.items()
        }
        names = {_key(place): name for place, name in crossing.names.items()}
        return call(
            "Crossing",
            rules=rules,
            names=names,
            is_ambiguous=crossing.is_ambiguous or None,
            exact=sorted(map(_key, crossing.exact)),
            obstacle=crossing.obstacle,
        )


class _Rules:
    """Those that go one way."""

    def __init__(
        self, source: Interface, target: Interface, roots: list[Rule], *, is_request: bool
    ) -> None:
        self._source, self._is_request = source, is_request
        rules = reachable(roots)
        self._converters = Converters(source, target, rules, is_request=is_request)
        stem = f"TO_{target.major.name.upper()}"
        self.converters: dict[Converter | Lacks, Code] = {
            converter: Code(f"_CONVERTER_{number}_{stem}")
            for number, converter in enumerate(self._converters, 1)
        }
        objects = (rule for rule in rules if isinstance(rule, Properties))
        self._names = {rule: Code(f"_OBJECT_{n}_{stem}") for n, rule in enumerate(objects, 1)}

    def objects(self) -> dict[Code, Code]:
        return {name: self._object(rule) for rule, name in self._names.items()}

    def of(self, rule: Rule | None) -> Code:
        match rule:
            case None | Rebuilt():
                return literal(None)
            case RenamedValues(names):
                return call("RenamedValues", names)
            case EachItem(rest, prefix):
                return call("EachItem", self.of(rest), prefix=list(map(self.of, prefix)))
            case EachValue(inner):
                return call("EachValue", self.of(inner))
            case ByType(rules):
                return call("ByType", list(map(self.of, rules)))
            case Whole():
                converter = self.converters[self._converters.of(rule)]
                return call("Whole", converter, keeps_null=rule.keeps_null or None)
            case Properties():
                return self._names[rule]

    def _object(self, rule: Properties) -> Code:
        inner = {name: self.of(part) for name, part in rule.inner.items()}
        return call(
            "Properties",
            model=self._source.annotations.of(rule.source, self._source.major.name),
            renamed=rule.renamed,
            inner=Code(f"lambda: {literal(inner)}") if inner else None,
            withheld=rule.withheld,
            consumed=rule.consumed,
            computed=[self._computed(rule, name) for name in rule.computed or rule.consumed],
            lacks=(lacks := self._converters.lacks(rule)) and self.converters[lacks],
            reserved=rule.reserved,
            added=rule.added,
            is_request=self._is_request or None,
            is_partial=rule.is_partial or None,
        )

    def _computed(self, rule: Properties, name: str) -> Code:
        converter = self.converters[self._converters.of(rule, name)]
        if not rule.computed:
            return call("Computed", None, converter, drops=name)
        field = fields_of(rule.target)[name]
        flags = {"required": field.required or None, "nullable": field.nullable or None}
        return call("Computed", name, converter, **flags)


def _key(place: Place) -> Code:
    return Code(f"({', '.join(map(literal, place))})")


def conversions_of(interfaces: Mapping[str, Interface]) -> dict[str, Conversions]:
    return {
        name: Conversions(interface, step, interfaces)
        for name, interface in interfaces.items()
        if (step := interface.fit.step)
    }
