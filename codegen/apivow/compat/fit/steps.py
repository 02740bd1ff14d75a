"""Plans all that crosses between a major and its neighbour on the way to the implemented one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from apivow.common.media_types import carried_by
from apivow.compat.fit.error_details import error_details
from apivow.compat.fit.operations import breaks, changes_of_meaning
from apivow.compat.fit.origins import Origins
from apivow.compat.fit.places import Pair, Places
from apivow.compat.fit.planner import Misfit, Planner
from apivow.compat.fit.pruning import Pruning
from apivow.compat.fit.socket import message_pairs
from apivow.compat.fit.values import Value, ValueDiff
from apivow.contract.model import Content, Operation, Parameter
from apivow.contract.nodes import reference, to_node
from apivow.contract.renames import respelled
from apivow.ir.api import Api
from apivow.ir.conversions import (
    Crossing,
    Place,
    Properties,
    Rule,
    Step,
    is_exact,
    needs_converter,
    reachable,
)
from apivow.ir.shapes.ambiguous_unions import ambiguous_records
from apivow.ir.shapes.major import Typed


class StepPlanner:
    """Add whatever must cross, and then ask for the `step`."""

    def __init__(self, caller: Api, served: Api) -> None:
        self._caller, self._served = caller, served
        self._places = Places(caller, served, follows_renames=True)
        self._diff = ValueDiff(caller, served)
        self._planners = {
            way: Planner(caller, served, self._diff, way) for way in ("request", "response")
        }
        self._operations: dict[str, Crossing] = {}
        self._adapted: dict[str, Crossing] = {}
        self._webhooks: dict[str, Crossing] = {}
        self._is_level_exact = cache(is_exact)
        self._socket: Crossing | None = None
        self._errors: list[tuple[Crossing, Place, Rule]] = []

    def add_operation(self, own: Operation) -> list[str]:
        """Returns the reasons why it cannot be converted, if there are any."""
        majors = self._caller.major, self._served.major
        target = next((other for other in self._served.handled if other.id == own.id), None)
        if not target:
            return [f"{majors[1].name} has no handler for `{own.id}`."]
        reasons = [*changes_of_meaning(own, target, *majors)]
        reasons += breaks([self._without_values(own, target)], *majors).get(own.id, ())
        sent: list[Parameter | Content] = [*target.parameters, *target.request_contents]
        shapes = [self._served.shapes.of(item) for item in sent if _has_shape(item)]
        crossing = Crossing(is_ambiguous=bool(ambiguous_records(shapes)))
        for pair in self._places.between(own, target):
            try:
                if isinstance(pair, str):
                    reasons.append(pair)
                else:
                    self._add_value(crossing, pair, own.patch_contents)
            except Misfit as misfit:
                if isinstance(pair, Pair) and not pair.is_error:
                    reasons.append(f"{pair.subject} cannot be converted: {misfit}.")
        self._add_error_details(crossing, own, target)
        (self._adapted if reasons else self._operations)[own.id] = crossing
        return reasons

    def add_webhooks(self) -> None:
        """Their requests travel as responses do. Nothing but a converter can stand in for one."""
        theirs = {webhook.label: webhook for webhook in self._served.major.webhooks}
        for own in (own for own in self._caller.major.webhooks if own.label in theirs):
            other, crossing = theirs[own.label], Crossing()
            pairs = [
                Pair(("webhook", mine.location, mine.name), mine, its, "response", "")
                for mine, its in self._places.counterparts(own.parameters, other.parameters)
            ]
            bodies = (
                [c for c in side.request_contents if c.kind == "json"] for side in (own, other)
            )
            pairs += [
                Pair(("webhook", "body"), mine, its, "response", "")
                for mine, its in zip(*bodies, strict=False)
            ][:1]
            try:
                for pair in pairs:
                    self._add_value(crossing, pair)
            except Misfit as misfit:
                crossing = Crossing(obstacle=str(misfit))
            self._webhooks[own.label] = crossing

    def add_socket(self) -> None:
        if (pairs := message_pairs(self._caller.major, self._served.major)) is None:
            return
        crossing = Crossing()
        with suppress(Misfit):
            for direction, mine, theirs in pairs:
                own, other = (
                    Value(
                        api.shapes.messages[id(message)],
                        [to_node({"$ref": reference(message.component)}, message.position)],
                    )
                    for api, message in ((self._caller, mine), (self._served, theirs))
                )
                if rule := self._planners[direction].plan(own, other):
                    crossing.rules[direction, mine.type] = rule
            self._socket = crossing
            self._add_socket_error_details(crossing)

    def step(self, onward: Step | None) -> Step:
        """`onward` is the neighbour's own."""
        step = Step(self._served.major.name, self._operations, self._socket, self._webhooks)
        needed = set(reachable(r for crossing in step.crossings for r in crossing.rules.values()))
        # Each major may have an error body of its own, so no error calls for a converter.
        for crossing, place, rule in self._errors:
            if all(part in needed for part in reachable([rule]) if needs_converter(part)):
                crossing.rules[place] = rule
        origins = Origins()
        adapted = {name: origins.of(crossing) for name, crossing in self._adapted.items()}
        step = replace(step, adapted=adapted)
        pruning = Pruning(rule for crossing in step.crossings for rule in crossing.rules.values())
        for crossing in step.crossings:
            kept = {place: pruning.of(rule) for place, rule in crossing.rules.items()}
            crossing.rules.clear()
            crossing.rules.update({place: rule for place, rule in kept.items() if rule})
        further = onward.webhooks if onward else {}
        changed = {
            k: hook for k, hook in step.webhooks.items() if hook != Crossing() or k in further
        }
        return replace(step, webhooks=changed)

    def _add_value(self, crossing: Crossing, pair: Pair, patches: Sequence[Content] = ()) -> None:
        own, other = pair.own, pair.other
        if isinstance(own, Parameter) and isinstance(other, Parameter):
            if own.key != other.key:
                crossing.names[pair.place] = other.name
            ours, theirs = self._diff.defaults(own.schema, other.schema)
            if pair.direction == "request" and not own.required and ours != theirs:
                raise Misfit("its default differs")
        is_partial = any(own is content for content in patches)
        planner = self._planners[pair.direction]
        rule = planner.plan(*self._values(own, other), is_partial=is_partial)
        if rule and pair.is_error:
            self._errors.append((crossing, pair.place, rule))
        elif rule:
            crossing.rules[pair.place] = rule
        is_body = pair.direction == "response" and isinstance(own, Content) and not pair.is_error
        if is_body and pair.place[0] != "webhook" and self._is_exact(rule):
            crossing.exact.add(pair.place)

    def _is_exact(self, rule: Rule | None) -> bool:
        return not rule or all(map(self._is_level_exact, reachable([rule])))

    def _values(self, own: Typed, other: Typed) -> tuple[Value, Value]:
        return (
            Value(self._caller.shapes.of(own), [own.schema]),
            Value(self._served.shapes.of(other), [other.schema]),
        )

    def _without_values(self, own: Operation, target: Operation) -> tuple[Operation, Operation]:
        """The two, with nothing to compare but which values they have, by the caller's names."""
        responses = tuple(
            replace(response, headers=self._named_as(mine.headers, response.headers))
            if (mine := own.response_for(response.status))
            else response
            for response in target.responses
        )
        parameters = self._named_as(own.parameters, target.parameters)
        renamed = replace(target, parameters=parameters, responses=responses)
        return respelled(own, lambda _: True), respelled(renamed, lambda _: True)

    def _named_as(
        self, ours: Sequence[Parameter], theirs: Sequence[Parameter]
    ) -> tuple[Parameter, ...]:
        names = {other.key: mine.name for mine, other in self._places.counterparts(ours, theirs)}
        # A name that has passed to another parameter must not pair the two.
        taken = {mine.key: f"{mine.name} (new)" for mine in ours}
        return tuple(replace(p, name=(taken | names).get(p.key, p.name)) for p in theirs)

    def _add_error_details(self, crossing: Crossing, own: Operation, target: Operation) -> None:
        for mine, other in error_details(self._caller, own, self._served, target):
            place = ("detail", mine.keyword)
            if mine.keyword != other.keyword:
                crossing.names[place] = other.keyword
            with suppress(Misfit):
                if rule := self._planners["response"].plan(mine.value, other.value):
                    self._errors.append((crossing, place, rule))

    def _add_socket_error_details(self, crossing: Crossing) -> None:
        """An error's keywords fill the payload of the error message."""
        socket, protocol = self._caller.major.socket, self._caller.major.protocol
        if not (socket and socket.error and protocol):
            return
        envelope = crossing.rules.get(("response", socket.error.type))
        payload = (
            envelope.inner.get(protocol.payload_field) if isinstance(envelope, Properties) else None
        )
        if isinstance(payload, Properties):
            crossing.names.update({("detail", new): old for old, new in payload.renamed.items()})
            for name, rule in payload.inner.items():
                crossing.rules["detail", payload.renamed.get(name, name)] = rule


def _has_shape(item: Parameter | Content) -> bool:
    return isinstance(item, Parameter) or carried_by(item.kind) in ("value", "items")
