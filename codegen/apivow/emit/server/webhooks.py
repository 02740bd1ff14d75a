"""A typed function for each webhook that can be sent."""

from collections import Counter
from dataclasses import dataclass

from apivow.common.webhook_signatures import HEADERS
from apivow.contract.model import Content, Operation, Parameter
from apivow.emit.python.models import Attribute
from apivow.emit.python.names import attribute_names
from apivow.emit.server.interface import Interface, by_attribute
from apivow.emit.source import Code, literal

_ARGUMENTS = frozenset({"source", "body", "major", "id", "build_webhook"})


@dataclass(frozen=True)
class WebhookFunction:
    name: str
    operation: Operation
    content: Content | None
    parameters: dict[str, Parameter]
    """By argument."""
    body: Code | None
    """Its annotation."""
    arguments: list[Attribute]

    @property
    def values(self) -> str:
        names = [*self.parameters, *(["body"] if self.body else [])]
        return literal({name: Code(name) for name in names})

    @property
    def description(self) -> str:
        own = self.operation
        return "\n\n".join(filter(None, [f"`{own.path}`", own.summary, own.description]))


def webhook_functions(interface: Interface) -> list[WebhookFunction]:
    webhooks = [webhook for webhook in interface.major.webhooks if _can_be_sent(webhook)]
    wanted = [webhook.id if webhook.is_id_declared else webhook.path for webhook in webhooks]
    counts = Counter(wanted)
    texts = [
        text if counts[text] == 1 else webhook.label
        for text, webhook in zip(wanted, webhooks, strict=True)
    ]
    names = attribute_names(texts, {"build_webhook", "annotations"})
    return [
        _function(names[text], webhook, interface)
        for text, webhook in zip(texts, webhooks, strict=True)
    ]


def _function(name: str, webhook: Operation, interface: Interface) -> WebhookFunction:
    own = [p for p in webhook.parameters if p.location != "header" or p.name.lower() not in HEADERS]
    parameters, content = by_attribute(own, _ARGUMENTS), _json_content(webhook)
    arguments = [
        Attribute(argument, interface.annotation(parameter))
        if parameter.required
        else Attribute(argument, interface.optional_annotation(parameter), "None")
        for argument, parameter in parameters.items()
    ]
    body = interface.annotation(content) if content else None
    return WebhookFunction(name, webhook, content, parameters, body, arguments)


def _json_content(webhook: Operation) -> Content | None:
    return next((content for content in webhook.request_contents if content.kind == "json"), None)


def _can_be_sent(webhook: Operation) -> bool:
    return not (webhook.retired or webhook.obstacle_to_sending)
