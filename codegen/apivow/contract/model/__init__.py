"""The contract: majors, their operations and messages, and the registries they share."""

from apivow.contract.model.majors import Contract, Major, Policy, Status, VersionHeaders, Waiver
from apivow.contract.model.messages import Message, Protocol, Socket, Stamp
from apivow.contract.model.operations import (
    Body,
    Content,
    ContentKind,
    Deprecation,
    Encoding,
    Event,
    Location,
    Operation,
    Parameter,
    Requirement,
    Response,
    SdkKeys,
    SecurityScheme,
    StreamRules,
    Visibility,
)
from apivow.contract.model.registries import ErrorCode, Registries, Scope
from apivow.contract.model.tools import Mcp, Tool

__all__ = [
    "Body",
    "Content",
    "ContentKind",
    "Contract",
    "Deprecation",
    "Encoding",
    "ErrorCode",
    "Event",
    "Location",
    "Major",
    "Mcp",
    "Message",
    "Operation",
    "Parameter",
    "Policy",
    "Protocol",
    "Registries",
    "Requirement",
    "Response",
    "Scope",
    "SdkKeys",
    "SecurityScheme",
    "Socket",
    "Stamp",
    "Status",
    "StreamRules",
    "Tool",
    "VersionHeaders",
    "Visibility",
    "Waiver",
]
