"""What a bridge would lose or let through, though the gate finds that two operations fit.

The gate asks whether a value stays valid. A bridge passes it through both majors' models, which
keep only what they declare unless they are open.
"""

from collections.abc import Iterator

from apivow.contract.model import Content, Event, Parameter
from apivow.contract.views import Direction
from apivow.emit.server.interface import Handler, Interface
from apivow.ir.shapes.model import (
    ANY,
    Alias,
    ListOf,
    MapOf,
    Record,
    Shape,
    TaggedUnion,
    alternatives,
)


class Obstacles:
    def __init__(self, caller: Interface, served: Interface) -> None:
        self._caller, self._served = caller, served
        self._known: dict[tuple[Shape, Shape, Direction], str | None] = {}

    def between(self, own: Handler, heir: Handler) -> list[str]:
        return [*self._in_request(own, heir), *self._in_results(own, heir)]

    def _in_request(self, own: Handler, heir: Handler) -> Iterator[str]:
        yield from self._in_parameters(own.parameters, heir.parameters, "request")
        ours, theirs = (
            {each.media_type: each for each in body.contents} if body else {}
            for body in (own.operation.body, heir.operation.body)
        )
        for media_type, content in ours.items():
            if (other := theirs.get(media_type)) and other.kind == content.kind:
                yield from self._in_value(content, other, "request", "The body")
            else:
                yield f"{self._served.major.name} does not read {media_type} in the same way."

    def _in_results(self, own: Handler, heir: Handler) -> Iterator[str]:
        ours = {(e.response.status, e.content and e.content.media_type): e for e in own.outcomes}
        for theirs in heir.outcomes:
            status, content = theirs.response.status, theirs.content
            outcome = ours.get((status, content and content.media_type))
            subject = f"The {status} response" + (f" as {content.media_type}" if content else "")
            if not outcome or (outcome.content and outcome.content.kind) != (
                content and content.kind
            ):
                if theirs.is_bare or not theirs.response.is_error:
                    yield f"{subject} is only in {self._served.major.name}."
                continue
            yield from self._in_parameters(outcome.headers, theirs.headers, "response")
            if outcome.content and content:
                yield from self._in_value(outcome.content, content, "response", subject)
                events = {each.name: each for each in outcome.content.events}
                for event in content.events:
                    if mate := events.get(event.name) or events.get(None):
                        yield from self._in_value(mate, event, "response", "An event")

    def _in_parameters(
        self, ours: dict[str, Parameter], theirs: dict[str, Parameter], direction: Direction
    ) -> Iterator[str]:
        heirs = {(each.location, each.name.lower()): each for each in theirs.values()}
        for own in ours.values():
            if heir := heirs.get((own.location, own.name.lower())):
                yield from self._in_value(own, heir, direction, f"`{own.name}`")

    def _in_value(
        self,
        own: Parameter | Content | Event,
        heir: Parameter | Content | Event,
        direction: Direction,
        subject: str,
    ) -> Iterator[str]:
        if isinstance(own, Content) and own.kind in ("binary", "events"):
            return
        shapes = (self._caller.shapes.of(own), self._served.shapes.of(heir))
        source, target = shapes if direction == "request" else shapes[::-1]
        if flaw := self._flaw(source, target, direction):
            yield f"{subject} cannot be bridged: {flaw}."

    def _flaw(self, source: Shape, target: Shape, direction: Direction) -> str | None:
        key = (source, target, direction)
        if key not in self._known:
            settled = len(self._known)
            self._known[key] = None
            if flaw := next(filter(None, self._flaws(source, target, direction)), None):
                # Those judged meanwhile may have leant on this one being sound.
                for each in list(self._known)[settled:]:
                    del self._known[each]
                self._known[key] = flaw
        return self._known[key]

    def _flaws(self, source: Shape, target: Shape, direction: Direction) -> Iterator[str | None]:
        tags = _tags(target)
        yield from (
            f"only one major has `{tag}`" for tag in _tags(source) if tags and tag not in tags
        )
        candidates = alternatives(target)
        for member in alternatives(source):
            if isinstance(member, ListOf):
                items = [e.item if isinstance(e, ListOf) else e for e in candidates if _is_list(e)]
                flaws = [self._flaw(member.item, each, direction) for each in items]
            elif _is_object(member):
                objects = list(filter(_is_object, candidates))
                namesakes = [each for each in objects if _name(each) == _name(member)]
                # The member that keeps most is chosen, so an open one takes what the others drop.
                may_spill = not tags and len(objects) > 1 and any(map(_rest, objects))
                way: Direction = "request" if may_spill else direction
                flaws = [self._object_flaw(member, each, way) for each in namesakes or objects]
            else:
                continue
            if flaws and all(flaws):
                yield flaws[0]

    def _object_flaw(self, source: Shape, target: Shape, direction: Direction) -> str | None:
        sent, declared = _fields(source), _fields(target)
        kept, rest = _rest(target), _rest(source)
        if direction == "request":
            if rest and not kept:
                return "its further properties would be dropped"
            if lost := sorted(() if kept else sent.keys() - declared.keys()):
                return f"`{lost[0]}` would be dropped"
            if rest and (unmeant := sorted(declared.keys() - sent.keys())):
                return f"callers could set `{unmeant[0]}`, which their major does not declare"
        elif kept and (leaked := sorted(sent.keys() - declared.keys())):
            return f"`{leaked[0]}` would reach callers whose major does not declare it"
        couples = [(shape, declared.get(name, kept)) for name, shape in sent.items()]
        if rest and (rest, kept) != (ANY, ANY):
            couples.append((rest, kept))
        flaws = (self._flaw(one, other, direction) for one, other in couples if other)
        return next(filter(None, flaws), None)


def _tags(shape: Shape) -> list[str]:
    while isinstance(shape, Alias):
        shape = shape.shape
    return [tag for tag, _ in shape.members] if isinstance(shape, TaggedUnion) else []


def _is_list(shape: Shape) -> bool:
    return isinstance(shape, ListOf) or shape == ANY


def _is_object(shape: Shape) -> bool:
    return isinstance(shape, Record | MapOf) or shape == ANY


def _name(shape: Shape) -> str | None:
    return shape.claim.name if isinstance(shape, Record) else None


def _fields(shape: Shape) -> dict[str, Shape]:
    return {each.name: each.shape for each in shape.fields} if isinstance(shape, Record) else {}


def _rest(shape: Shape) -> Shape | None:
    """The shape of the properties that it keeps without declaring them."""
    if isinstance(shape, Record):
        return ANY if shape.is_open else None
    return shape.value if isinstance(shape, MapOf) else ANY
