"""Sends a major's socket valid, invalid and malformed messages."""

import asyncio
import json
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import schemathesis
from schemathesis import GenerationMode

from apivow.contract.failures import FAILURE_STATUSES
from apivow.contract.model import Major, Message
from apivow.contract.nodes import copied, reference
from apivow.runtime.errors import InternalError
from apivow.runtime.majors.carriers import OWN_VERSION
from apivow.testing.app_under_test import AppUnderTest
from apivow.testing.cases import boundary_cases, random_cases, split_formats_by_type
from apivow.testing.fuzzing import without_noise
from apivow.testing.outcome import Fault, Outcome, Plan
from apivow.testing.socket_client import Conversation, Frame, Transcript

_AT_ONCE = 8
_MALFORMED = "malformed frames"
_NOT_MESSAGES: list[Frame] = ["", "{", "[]", "null", "{}", '"text"', "[" * 5000, b"\xff\x00"]
_STATUS_BY_CLOSE_CODE = {1006: 500, 1009: 413, 1011: 500}


@dataclass(frozen=True)
class _Trial:
    name: str
    frame: Frame
    is_valid: bool | None
    """None where two judges of it differ, or where it may be ignored."""
    is_protobuf: bool = False


def fuzz_socket(target: AppUnderTest, major: Major, prefix: str, plan: Plan) -> Outcome:
    fuzzer = _SocketFuzzer(target, major, prefix, plan)
    with without_noise():
        for _, group in groupby(
            fuzzer.trials(), lambda trial: (trial.name, trial.is_valid is False)
        ):
            trials = list(group)
            if not fuzzer.refuses_together(trials):
                for start in range(0, len(trials), _AT_ONCE):
                    fuzzer.run(trials[start : start + _AT_ONCE])
    return fuzzer.outcome


class _SocketFuzzer:
    def __init__(self, target: AppUnderTest, major: Major, prefix: str, plan: Plan) -> None:
        assert major.socket
        assert major.protocol
        self._target, self._major, self._plan = target, major, plan
        self._socket, self._protocol = major.socket, major.protocol
        self._path = prefix + major.socket.path
        self._is_alias = prefix != major.prefix
        self._api = target.apis[major.name]
        self.outcome = Outcome()

    def trials(self) -> Iterator[_Trial]:
        for message in self._protocol.inbound.values():
            if self._plan.covers(message.type) and not message.retired:
                yield _Trial(message.type, json.dumps(self._example(message)), None)
                # An alias leads to the same endpoint, which the example has now reached.
                yield from () if self._is_alias else self._trials_of(message)
        if self._plan.operations:
            return
        yield from (_Trial(_MALFORMED, frame, False) for frame in _NOT_MESSAGES)
        noise = random.Random(self._plan.seed)
        for _ in range(self._plan.examples if self._socket.protobuf_subprotocol else 0):
            yield _Trial(_MALFORMED, noise.randbytes(noise.randint(1, 40)), None, is_protobuf=True)

    def _trials_of(self, message: Message) -> Iterator[_Trial]:
        """schemathesis draws them, as the bodies of an operation that is never called."""
        schemas = self._major.schemas
        schema = schemas.components[message.component]
        names = sorted({message.component, *schemas.reachable([schema])})
        components = {name: copied(schemas.components[name]) for name in names}
        split_formats_by_type(*components.values())
        content = {"application/json": {"schema": {"$ref": reference(message.component)}}}
        text = json.dumps(
            {
                "openapi": "3.1.0",
                "paths": {"/": {"post": {"requestBody": {"required": True, "content": content}}}},
                "components": {"schemas": components},
            }
        )
        source = schemathesis.openapi.from_dict(json.loads(text))["/"]["POST"]
        # The server drops a `readOnly` property unseen, however wrong it is.
        may_ignore = '"readOnly": true' in text
        for mode in GenerationMode:
            drawn = random_cases(source, mode, self._plan.examples, self._plan.seed)
            trials = []
            for index, case in enumerate((*boundary_cases(source, mode), *drawn)):
                envelope: Any = case.body
                # One of an unknown type is ignored.
                if _member(envelope, self._protocol.type_field) != message.type:
                    continue
                if mode.is_positive and index % 2:
                    envelope = self._with_real_values(message, envelope)
                is_valid = self._api.request_examples.accepts(schema, envelope)
                is_sure = is_valid == mode.is_positive and (is_valid or not may_ignore)
                with suppress(TypeError):  # Some drawn bodies are not JSON.
                    frame = json.dumps(envelope)
                    trials.append(_Trial(message.type, frame, is_valid if is_sure else None))
            yield from sorted(dict.fromkeys(trials), key=lambda trial: trial.is_valid is None)

    def _example(self, message: Message) -> Any:
        """With only what its payload needs, since an optional id or token would be a wrong one."""
        schemas, examples = self._major.schemas, self._api.request_examples
        schema, field = schemas.components[message.component], self._protocol.payload_field
        envelope = examples.of(schema)
        if isinstance(payload := envelope.get(field), dict):
            needed = schemas.required(*self._protocol.payload_of(message, schemas))
            least = {**envelope, field: {name: payload[name] for name in payload if name in needed}}
            envelope = least if examples.accepts(schema, least) else envelope
        return self._with_real_values(message, envelope)

    def _with_real_values(self, message: Message, envelope: dict[str, Any]) -> dict[str, Any]:
        field, schemas = self._protocol.payload_field, self._major.schemas
        places = schemas.properties(*self._protocol.payload_of(message, schemas))
        values = self._target.real_values(self._major, message.type)
        # A drawn value in an optional field of the envelope, such as a session, would be wrong.
        needed = {field, self._protocol.type_field}
        needed |= schemas.required(schemas.components[message.component])
        envelope = {name: value for name, value in envelope.items() if name in needed}
        if real := {name: value for name, value in values.items() if name in places}:
            envelope[field] = {**(envelope.get(field) or {}), **real}
        return envelope

    def refuses_together(self, trials: list[_Trial]) -> bool:
        """Opening is dear, so invalid messages share a connection unless that goes wrong."""
        first, socket = trials[0], self._socket
        if first.is_valid is not False or not socket.error or not self._needs_opening(first):
            return False

        def has_refused_all(transcript: Transcript) -> bool:
            return len(list(self._error_texts(transcript))) == len(trials)

        conversation = self._conversation(trials, has_refused_all)
        self._hold([conversation])
        transcript = conversation.transcript
        status = self._status(transcript)
        if transcript.close_code or not has_refused_all(transcript):
            return False
        if self._fault(first, transcript, status):
            return False
        self._count(first, status, len(trials))
        return True

    def run(self, trials: list[_Trial]) -> None:
        """Each on a connection of its own."""
        conversations = [
            self._conversation([trial], self._has_refused if trial.is_valid is False else None)
            for trial in trials
        ]
        self._hold(conversations)
        for trial, conversation in zip(trials, conversations, strict=True):
            transcript = conversation.transcript
            status = self._status(transcript)
            self._count(trial, status, 1)
            if title := self._fault(trial, transcript, status):
                last = (
                    f"Its last message: {transcript.frames[-1]!r:.400}\n"
                    if transcript.frames
                    else ""
                )
                close = f"Closed with {transcript.close_code}." if transcript.close_code else ""
                sent = f"Sent to {self._path}: {trial.frame!r:.1000}"
                self.outcome.add(Fault(trial.name, title, last + close, sent))

    def _hold(self, conversations: list[Conversation]) -> None:
        async def hold_all() -> None:
            await asyncio.gather(*(conversation.hold() for conversation in conversations))

        asyncio.run_coroutine_threadsafe(hold_all(), self._target.probe.loop).result()

    def _count(self, trial: _Trial, status: int, times: int) -> None:
        if trial.name != _MALFORMED:
            self.outcome.statuses[trial.name][status] += times

    def _has_refused(self, transcript: Transcript) -> bool:
        return self._status(transcript) != 200

    def _needs_opening(self, trial: _Trial) -> bool:
        opening = self._socket.opening
        return bool(opening and opening.type != trial.name and not trial.is_protobuf)

    def _conversation(
        self, trials: list[_Trial], awaited: Callable[[Transcript], bool] | None
    ) -> Conversation:
        socket, trial, frames = self._socket, trials[0], [trial.frame for trial in trials]
        carried = self._target.credentials.admitting(self._major, socket) or {}
        if socket.opening and self._needs_opening(trial):
            frames.insert(0, json.dumps(self._example(socket.opening)))
        subprotocol = socket.protobuf_subprotocol if trial.is_protobuf else socket.json_subprotocol
        return Conversation(
            self._target, self._plan.origin, self._path, carried, subprotocol, frames, awaited
        )

    def _status(self, transcript: Transcript) -> int:
        """As HTTP would have it. An error message whose code has no known status counts as 400."""
        code = transcript.close_code or 0
        statuses = [code - 4000 if 4400 <= code < 4600 else _STATUS_BY_CLOSE_CODE.get(code, 200)]
        registries = self._target.contract.registries
        known = {name: error.status or 400 for name, error in registries.http_errors.items()}
        known = {**FAILURE_STATUSES, **known, InternalError.message: 500}
        for texts in self._error_texts(transcript):
            statuses.append(max((known.get(text, 400) for text in texts), default=400))
        return max(statuses)

    def _error_texts(self, transcript: Transcript) -> Iterator[list[str]]:
        error = self._socket.error
        for envelope in transcript.envelopes if error else ():
            if error and _member(envelope, self._protocol.type_field) == error.type:
                yield list(_texts(envelope.get(self._protocol.payload_field)))

    def _fault(self, trial: _Trial, transcript: Transcript, status: int) -> str | None:
        if status == 500:
            return "Server error"
        for envelope in transcript.envelopes:
            message = self._protocol.outbound.get(_member(envelope, self._protocol.type_field))
            schema = message and self._major.schemas.components[message.component]
            if not schema or not self._api.response_examples.accepts(schema, envelope):
                return "Sent a message that protocol.yaml does not allow"
        if trial.is_valid is False and status == 200 and not transcript.close_code:
            return "Accepted an invalid message"
        reasons = [transcript.close_reason, *chain(*self._error_texts(transcript))]
        refusals = (text for text in reasons if text.startswith("Invalid message"))
        if trial.is_valid and any(OWN_VERSION not in text for text in refusals):
            return "Refused a valid message"
        return None


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for member in value.values():
            yield from _texts(member)
