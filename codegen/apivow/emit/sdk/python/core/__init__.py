"""The hand-written part of a Python SDK. Each one gets a copy, as `_core`."""

from apivow.runtime.values.models import (
    ABSENT,
    Absent,
    Omittable,
    OmittableOrNull,
    PrefixItems,
)
from apivow.runtime.values.scalars import ExactAny, ExactDatetime, ExactDecimal

from .client import AsyncBaseClient, AsyncResource, BaseClient, Resource
from .declarations import Api, Body, Operation, Options, Parameter, SocketLink, Streaming
from .deprecation import ApiDeprecationWarning
from .errors import ApiError
from .responses import RawResponse
from .scopes import has_scope
from .streams import AsyncStream, Event, Stream, UnknownEvent
from .values import ApiModel, FileInput, Tagged, Unknown, UnknownTag, UploadedFile

__all__ = [
    "ABSENT",
    "Absent",
    "Api",
    "ApiDeprecationWarning",
    "ApiError",
    "ApiModel",
    "AsyncBaseClient",
    "AsyncResource",
    "AsyncStream",
    "BaseClient",
    "Body",
    "Event",
    "ExactAny",
    "ExactDatetime",
    "ExactDecimal",
    "FileInput",
    "Omittable",
    "OmittableOrNull",
    "Operation",
    "Options",
    "Parameter",
    "PrefixItems",
    "RawResponse",
    "Resource",
    "SocketLink",
    "Stream",
    "Streaming",
    "Tagged",
    "Unknown",
    "UnknownEvent",
    "UnknownTag",
    "UploadedFile",
    "has_scope",
]
