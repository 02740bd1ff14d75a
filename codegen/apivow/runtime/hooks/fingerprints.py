"""What tells one request from another, without holding anything that it said."""

import asyncio
import os
from dataclasses import fields
from datetime import date
from functools import cache
from hashlib import file_digest, scrypt, sha256
from typing import Any, cast
from uuid import UUID

import msgspec

from apivow.runtime.context import Context
from apivow.runtime.majors.conversion import plain
from apivow.runtime.values.discreet import DiscreetDict, DiscreetList
from apivow.runtime.values.guarded import GuardedModel
from apivow.runtime.values.items import Items
from apivow.runtime.values.models import ABSENT, ApiModel, UploadedFile

# One of OWASP's settings for storing a password. Stored answers depend on it.
_SCRYPT = {"n": 2**14, "r": 8, "p": 5, "dklen": 32}
_NATIVE = frozenset({str, int, float, bool, type(None)})
_DISCREET = (DiscreetDict, DiscreetList)


class Fingerprint(msgspec.Struct):
    digest: bytes
    salt: bytes
    """Empty unless the request may hold a secret, which a quick hash would let anyone guess."""


async def fingerprint_of(request: object, context: Context) -> Fingerprint:
    summary = _Summary(request, context)
    salt = os.urandom(16) if summary.may_hold_a_secret else b""
    return Fingerprint(await summary.digest(salt), salt)


async def matches(fingerprint: Fingerprint, request: object, context: Context) -> bool:
    return await _Summary(request, context).digest(fingerprint.salt) == fingerprint.digest


class _Summary:
    def __init__(self, request: Any, context: Context) -> None:
        self._files: list[UploadedFile] = []
        # What was not sent is left out, so that a retry still matches after the spec has grown.
        sent = {name: value for name, value in vars(request).items() if value is not None}
        self.may_hold_a_secret = any(not own.repr for own in fields(request) if own.name in sent)
        callers = sorted(principal.subject for principal in context.principals.values())
        facts = [context.major, context.operation, callers, self._plain(sent)]
        self._hash = sha256(msgspec.json.encode(facts, order="sorted"))

    async def digest(self, salt: bytes) -> bytes:
        if self._files or salt:
            return await asyncio.to_thread(self._slow_digest, salt)
        return self._hash.digest()

    def _slow_digest(self, salt: bytes) -> bytes:
        for file in self._files:
            with file.open() as opened:
                self._hash.update(file_digest(cast(Any, opened), sha256).digest())
        return scrypt(self._hash.digest(), salt=salt, **_SCRYPT) if salt else self._hash.digest()

    def _plain(self, value: Any) -> Any:
        """No `enc_hook` would do: msgspec takes a file for a dataclass, and reads all of it."""
        kind: type = type(value)
        if kind in _NATIVE:
            return value
        self.may_hold_a_secret |= isinstance(value, _DISCREET)
        match value:
            case None | str() | int() | float():
                return value
            case date() | UUID():
                return plain(value)
            case dict():
                return {key: self._plain(item) for key, item in value.items()}
            case list():
                return [self._plain(item) for item in value]
            case ApiModel():
                names, further = value.__pydantic_fields_set__, value.__pydantic_extra__
                sent = {k: self._plain(item) for k, item in vars(value).items() if k in names}
                self.may_hold_a_secret |= not _secret_fields(kind).isdisjoint(sent)
                self.may_hold_a_secret |= bool(further) and isinstance(value, GuardedModel)
                return [sent, self._plain(further) if further else {}]
            case UploadedFile():
                self._files.append(value)
                return [value.filename]
            case Items(file=UploadedFile() as file):
                self.may_hold_a_secret = True  # Its items are not looked into.
                return self._plain(file)
            case Items():
                return self._plain(list(value))
            case _:
                return [] if value is ABSENT else plain(value)


@cache
def _secret_fields(model: type[ApiModel]) -> frozenset[str]:
    return frozenset(name for name, field in model.model_fields.items() if not field.repr)
