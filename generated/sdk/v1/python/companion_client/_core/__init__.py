"""The hand-written part of a Python SDK. Each one gets a copy, as `_core`."""

from .client import (
    AsyncBaseClient,
    AsyncResource,
    BaseClient,
    Resource,
    with_raw_response,
)
from .declarations import Api, Body, Operation, Options, Parameter, Streaming
from .deprecation import ApiDeprecationWarning
from .errors import ApiError
from .models import ABSENT, Absent, Omittable, OmittableOrNull
from .responses import RawResponse
from .scopes import has_scope
from .streams import AsyncStream, Event, Stream, UnknownEvent
from .values import ApiModel, FileInput, Tagged, Unknown, UploadedFile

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
    "FileInput",
    "Omittable",
    "OmittableOrNull",
    "Operation",
    "Options",
    "Parameter",
    "RawResponse",
    "Resource",
    "Stream",
    "Streaming",
    "Tagged",
    "Unknown",
    "UnknownEvent",
    "UploadedFile",
    "has_scope",
    "with_raw_response",
]
