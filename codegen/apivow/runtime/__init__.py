"""What handlers import."""

from apivow.common.settings import Settings
from apivow.common.webhook_signatures import InvalidSignature, new_webhook_secret
from apivow.common.webhook_signatures import verify as verify_webhook
from apivow.runtime.app import App
from apivow.runtime.context import Context, Principal
from apivow.runtime.development import development_url
from apivow.runtime.errors import ApiError, Invalid, MissingScope, Unimplemented, Violation
from apivow.runtime.fakes import fake_context
from apivow.runtime.fall_through import FallThrough
from apivow.runtime.hooks.hook import Call, ErrorStatus, Hook, hook
from apivow.runtime.log_output import JsonFormatter
from apivow.runtime.majors.conversion import converted
from apivow.runtime.responses.files import Binary
from apivow.runtime.responses.relays import Relay
from apivow.runtime.security import Authenticator, BasicCredentials
from apivow.runtime.sockets.connection import Socket
from apivow.runtime.sockets.wire import SocketClosed
from apivow.runtime.values.items import Items
from apivow.runtime.values.json_text import read_json
from apivow.runtime.values.models import (
    ABSENT,
    Absent,
    ApiModel,
    Omittable,
    OmittableOrNull,
    PrefixItems,
    UploadedFile,
)
from apivow.runtime.values.replies import EmptyReply, Event, Reply
from apivow.runtime.values.scalars import ExactAny, ExactDatetime, ExactDecimal
from apivow.runtime.values.unions import OrAbsent, Tagged, Untagged
from apivow.runtime.webhooks.delivery import Delivery, DeliveryFailed, UrlRefused
from apivow.runtime.webhooks.sender import WebhookSender
from apivow.runtime.webhooks.webhook import Webhook

__all__ = [
    "ABSENT",
    "Absent",
    "ApiError",
    "ApiModel",
    "App",
    "Authenticator",
    "BasicCredentials",
    "Binary",
    "Call",
    "Context",
    "Delivery",
    "DeliveryFailed",
    "EmptyReply",
    "ErrorStatus",
    "Event",
    "ExactAny",
    "ExactDatetime",
    "ExactDecimal",
    "FallThrough",
    "Hook",
    "Invalid",
    "InvalidSignature",
    "Items",
    "JsonFormatter",
    "MissingScope",
    "Omittable",
    "OmittableOrNull",
    "OrAbsent",
    "PrefixItems",
    "Principal",
    "Relay",
    "Reply",
    "Settings",
    "Socket",
    "SocketClosed",
    "Tagged",
    "Unimplemented",
    "Untagged",
    "UploadedFile",
    "UrlRefused",
    "Violation",
    "Webhook",
    "WebhookSender",
    "converted",
    "development_url",
    "fake_context",
    "hook",
    "new_webhook_secret",
    "read_json",
    "verify_webhook",
]
