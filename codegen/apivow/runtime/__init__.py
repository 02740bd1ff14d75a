"""What handlers and generated code import."""

from apivow.common.settings import Settings
from apivow.runtime.app import App
from apivow.runtime.context import Context
from apivow.runtime.conversion import converted
from apivow.runtime.errors import ApiError, Unimplemented
from apivow.runtime.models import (
    ABSENT,
    Absent,
    ApiModel,
    Omittable,
    OmittableOrNull,
    UploadedFile,
)
from apivow.runtime.replies import EmptyReply, Event, Reply
from apivow.runtime.security import Authenticator, BasicCredentials, Principal
from apivow.runtime.sockets import Socket, SocketClosed
from apivow.runtime.unions import Tagged, Untagged

__all__ = [
    "ABSENT",
    "Absent",
    "ApiError",
    "ApiModel",
    "App",
    "Authenticator",
    "BasicCredentials",
    "Context",
    "EmptyReply",
    "Event",
    "Omittable",
    "OmittableOrNull",
    "Principal",
    "Reply",
    "Settings",
    "Socket",
    "SocketClosed",
    "Tagged",
    "Unimplemented",
    "Untagged",
    "UploadedFile",
    "converted",
]
