"""The shapes of everything in a major."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias, assert_never

from apivow.common.media_types import carried_by
from apivow.contract.model import Content, Event, Major, Operation, Parameter, main_content
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import APPLICATORS, Schemas
from apivow.contract.views import HIDING_KEYWORD, Direction, withheld_wholes
from apivow.ir.shapes.declarations import CONTAINERS, container_branches, is_open
from apivow.ir.shapes.lowering import Lowering
from apivow.ir.shapes.model import Alias, Record, Shape
from apivow.ir.shapes.names import type_names
from apivow.ir.shapes.patches import Patches
from apivow.ir.shapes.privacy import Privacy, withheld_values
from apivow.ir.shapes.sites import Place, Site
from apivow.ir.shapes.usage import Usage, is_decimal

Typed: TypeAlias = Parameter | Content | Event
_WEIGHING_KEYS = ("uniqueItems", "minProperties", "dependentRequired")


class _Use(NamedTuple):
    item: Typed
    place: Place
    direction: Direction


class MajorShapes:
    def __init__(self, major: Major) -> None:
        uses = [use for operation in major.operations for use in _uses(operation)]
        uses += [use for webhook in major.webhooks for use in _webhook_uses(webhook)]
        sent = [use.item.schema for use in uses if use.direction == "request"]
        inbound = major.protocol.inbound.values() if major.protocol else ()
        sent += [major.schemas.components[message.component] for message in inbound]
        received = [use.item.schema for use in uses if use.direction == "response"]
        usage = Usage(major.schemas, sent, received)
        lowering = Lowering(major.schemas, usage)
        self.components = {
            name: lowering.component(name, "response") for name in major.schemas.components
        }
        self._shapes = {
            id(use.item): lowering.shape(Site(use.item.schema, use.place), use.direction)
            for use in uses
        }
        outbound = major.protocol.outbound.values() if major.protocol else ()
        self.messages = {id(message): self.components[message.component] for message in outbound}
        if major.socket:
            self.messages |= {id(m): lowering.component(m.component, "request") for m in inbound}
        lowering.finish()
        nodes = usage.nodes
        containers = [node for node in nodes if not APPLICATORS.isdisjoint(node)]
        self.has_decimals = any(map(is_decimal, nodes))
        self.withheld_values = {
            direction: {
                id(node): withheld
                for node in (containers if any(node.get(keyword) for node in nodes) else ())
                if (withheld := withheld_values(major.schemas, node, direction))
            }
            for direction, keyword in HIDING_KEYWORD.items()
        }
        """By the id of an object's or a list's schema. No type can take such values out."""
        self.widened = lowering.widened.union(*self.withheld_values.values())
        self._is_widened = usage.holding(lambda node: id(node) in self.widened)
        self.privacy = Privacy(major.schemas, usage)
        self.withheld_wholes = {
            direction: {
                id(item.schema): wholes
                for item, _, own in uses
                if own == direction and (own == "response" or not isinstance(item, Parameter))
                if (wholes := withheld_wholes(major.schemas, item.schema, direction))
            }
            for direction in HIDING_KEYWORD
        }
        """By the id of the schema of a body, an event or a response's header."""
        self.secret_collections = {
            id(use.item.schema)
            for use in uses
            if use.direction == "request"
            and major.schemas.types(use.item.schema) & CONTAINERS
            and self.privacy.shows_a_secret(self.of(use.item), use.item.schema)
        }
        counting = {id(node) for node in nodes if _counts_undeclared(major.schemas, node)}
        bodies = [u.item for u in uses if u.direction == "request" and isinstance(u.item, Content)]

        def bodies_holding(ids: set[int]) -> set[int]:
            holds = usage.holding(lambda node: id(node) in ids)
            return {id(body.schema) for body in bodies if ids and holds(body.schema)}

        self.overlapping = bodies_holding(lowering.overlapping)
        """Bodies in which an undeclared key may decide a `oneOf`."""
        self.counting = bodies_holding(counting)
        """Bodies in which one may count towards `minProperties` or `uniqueItems`."""
        self.holds_read_only = usage.holding(lambda node: bool(node.get("readOnly")))
        self.read_only_may_decide = usage.holding(
            lambda node: self.holds_read_only(node) and _weighs_keys(major.schemas, node)
        )
        named = list(lowering.definitions.values())
        for shape in named:
            if isinstance(shape, Record):
                self.privacy.mark(shape)
        named += self._separate_patches(major)
        self.names = type_names({shape: shape.claim for shape in named})
        self.sent = [self.of(use.item) for use in uses if use.direction == "request"]
        self.received = [self.of(use.item) for use in uses if use.direction == "response"]

    def _separate_patches(self, major: Major) -> list[Record | Alias]:
        """Gives partial updates types without defaults, and returns those that are new."""
        partial = {
            id(content): self._shapes[id(content)]
            for operation in major.operations
            for content in operation.patch_contents
            if id(content) in self._shapes
        }
        others = [shape for key, shape in self._shapes.items() if key not in partial]
        patches = Patches(partial.values(), [*others, *self.messages.values()])
        self._shapes |= {key: patches.of(shape) for key, shape in partial.items()}
        return list(patches.copies.values())

    def is_widened(self, schema: Schema) -> bool:
        """Whether its type, at any depth, would keep keys that the schema withholds."""
        return bool(self.widened) and self._is_widened(schema)

    def of(self, item: Typed) -> Shape:
        """That of JSON Lines is an item's. Binary content and an event stream have none."""
        return self._shapes[id(item)]


def _weighs_keys(schemas: Schemas, node: Node) -> bool:
    """Whether a key that is not required may make a value valid, or tell which branches apply."""
    return any(map(node.get, _WEIGHING_KEYS)) or len(container_branches(schemas, node)) > 1


def _counts_undeclared(schemas: Schemas, node: Node) -> bool:
    """Whether its `minProperties` or `uniqueItems` may be met only by undeclared keys."""
    if node.get("minProperties") and not is_open([node]):
        return True
    items = [node.get("items", True), *node.get("prefixItems", ())]
    return bool(node.get("uniqueItems") and any(schemas.types(s) & CONTAINERS for s in items))


def content_label(content: Content, contents: Sequence[Content]) -> str:
    """A word that tells one media type from the others; none for the main one."""
    if content is main_content(contents):
        return ""
    label: str
    match content.kind:
        case "form" | "multipart":
            label = content.kind
        case "events":
            label = "stream"
        case "json" | "text" | "binary" | "lines":
            family, _, subtype = content.media_type.essence.partition("/")
            label = family if subtype in ("*", "plain") else subtype
        case kind:
            assert_never(kind)
    if sum(other.media_type.essence == content.media_type.essence for other in contents) > 1:
        return " ".join([label, *map(" ".join, content.media_type.parameters)])
    return label


def _uses(operation: Operation) -> Iterator[_Use]:
    def place(component: str | None, *steps: str) -> Place:
        return Place((component, steps[-1]) if component else (operation.id, *steps))

    for parameter in operation.parameters:
        at = Place((parameter.component, "parameter")) if parameter.component else None
        yield _Use(parameter, at or place(None, parameter.name), "request")
    if body := operation.body:
        yield from _content_uses(body.contents, place(body.component, "body"), "request")
    for response in operation.responses:
        status = "" if response is operation.main_response else response.status
        at = place(response.component, status, "response")
        yield from _content_uses(response.contents, at, "response")
        for header in response.headers:
            yield _Use(header, at.then(header.name), "response")


def _webhook_uses(webhook: Operation) -> Iterator[_Use]:
    """Its request travels as a response does, from the service. Its answers are not typed."""
    named = replace(webhook, id=webhook.id if webhook.is_id_declared else webhook.path)
    return (use._replace(direction="response") for use in _uses(replace(named, responses=())))


def _content_uses(contents: Sequence[Content], at: Place, direction: Direction) -> Iterator[_Use]:
    for content in contents:
        for event in content.events:
            yield _Use(event, at.then(event.name or "event").then("data"), direction)
        if carried_by(content.kind) == "items":
            yield _Use(content, at.then(content_label(content, contents)).then("item"), direction)
        elif carried_by(content.kind) == "value":
            yield _Use(content, at.then(content_label(content, contents)), direction)
