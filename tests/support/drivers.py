"""One way to call every SDK, so that each test runs against all of them."""

import asyncio
import base64
import json
import os
import re
import subprocess
import warnings
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from pathlib import Path
from unittest.mock import patch

import pytest
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from tests.support.projects import Generated
from tests.support.typescript import compile_typescript

WITH_SDKS = {"pyproject.toml": "[tool.apivow]\n"}
LANGUAGES = ("sync", "async", pytest.param("typescript", marks=pytest.mark.slow))
OPTIONS = (
    *("timeout", "max_retries", "content_type", "part_headers"),
    *("extra_headers", "extra_query", "extra_body"),
)


@dataclass
class Failed(Exception):
    """An SDK's ApiError, with the events that came before it."""

    message: str
    status: int | None = None
    code: str | None = None
    retry_after: float | None = None
    body: object = None
    events: list = field(default_factory=list)
    kinds: list = field(default_factory=list)
    """The names of its class and of those above it, up to ApiError."""
    request_id: str | None = None
    data: object = None


class Misuse(Exception):
    """An SDK refused its arguments."""


class Forged(Exception):
    """An SDK refused a webhook's signature."""


@dataclass
class Chunks:
    """An upload that can be read only once."""

    pieces: list


@dataclass
class File:
    data: bytes
    name: str
    type: str


def as_json(value):
    """What a handler got, with only the properties that were sent."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return list(map(as_json, value)) if isinstance(value, list) else value


def python_package(generated, name="test_sdk"):
    """A fresh import, which has warned of nothing yet."""
    return Generated(generated.folder).module(f"sdk.v1.python.{name}")


class PythonDriver:
    def __init__(self, package, runner=None):
        """With an asyncio runner, it drives the async client."""
        self.warnings = []
        self.renewals = 0
        self._package, self._runner = package, runner
        self._client = None

    def connect(self, url, renewed=None, environment=(), **options):
        def renew():
            self.renewals += 1
            return asyncio.sleep(0, renewed) if self._runner else renewed

        self.close()
        self.renewals = 0
        kind = self._package.AsyncClient if self._runner else self._package.Client
        with self._translated([]), patch.dict(os.environ, environment):
            options = {"max_retry_delay": 0.01, **options}
            self._client = kind(url, renew_token=renewed and renew, **options)
        return self

    def close(self):
        if self._client:
            self._finished(self._client.close())

    def call(self, name, /, *arguments, raw=False, **keywords):
        method = attrgetter(name)(self._client)
        method = self._client.with_raw_response(method) if raw else method
        events = []
        with self._translated(events):
            result = self._finished(method(*arguments, **self._with_files(keywords)))
            if raw:
                return _plain(result.data), result.status, dict(result.headers)
            if not isinstance(result, self._package.Stream | self._package.AsyncStream):
                return _plain(result)
            self._drain(result, events)
        return events

    def walk(self, name, /, *, pages=False, most=None, **keywords):
        """The first `most` items of a paged result, or its pages."""
        seen = []
        with self._translated(seen):
            page = self._finished(attrgetter(name)(self._client)(**keywords))
            self._drain(page.iter_pages() if pages else page, seen, most)
        return seen

    def download(self, name, /, **keywords):
        """The chunks of a response that is read as it arrives."""
        method, chunks = self._client.with_streaming_response(attrgetter(name)(self._client)), []
        with self._translated(chunks):
            self._drain(self._finished(method(**self._with_files(keywords))), chunks)
        return chunks

    def verify_webhook(self, body, headers, secret=None, environment=()):
        with self._translated([]), patch.dict(os.environ, environment):
            try:
                return _plain(self._package.verify_webhook(body, headers, secret))
            except self._package.InvalidSignature as error:
                raise Forged(str(error)) from error

    def _drain(self, items, seen, most=None):
        if self._runner:
            self._finished(_collect(items, seen, most))
        else:
            seen.extend(map(_item, islice(items, most)))

    def _finished(self, result):
        return self._runner.run(result) if self._runner else result

    def _with_files(self, value):
        if isinstance(value, dict):
            return {key: self._with_files(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_files(item) for item in value]
        if isinstance(value, Chunks):
            return _later(value.pieces) if self._runner else iter(value.pieces)
        is_file = isinstance(value, File)
        return self._package.UploadedFile(value.data, value.name, value.type) if is_file else value

    @contextmanager
    def _translated(self, events):
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always", self._package.ApiDeprecationWarning)
            try:
                yield
            except self._package.ApiError as it:
                kinds = [kind.__name__ for kind in type(it).__mro__[:-3]]
                facts = (it.message, it.status, it.code, it.retry_after, it.body)
                raise Failed(*facts, events, kinds, it.request_id, _plain(it.data)) from it
            except (TypeError, ValueError) as error:
                raise Misuse(str(error)) from error
            finally:
                self.warnings += [str(e.message) for e in seen if "Api" in e.category.__name__]


async def _later(pieces):
    for piece in pieces:
        yield piece


async def _collect(items, seen, most):
    async for item in items:
        seen.append(_item(item))
        if len(seen) == most:
            break


def _item(item):
    is_event = type(item).__name__ in ("Event", "UnknownEvent")
    return [item.event, _plain(item.data)] if is_event else _plain(item)


def _plain(value):
    if isinstance(value, list):
        return [_plain(item) for item in value[:]]
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", warnings="error")
    return value if isinstance(value, bytes) else to_jsonable_python(value)


@contextmanager
def driving(language, generated):
    with asyncio.Runner() as runner:
        if language == "typescript":
            driver = TypeScriptDriver(generated.folder / "sdk/v1/typescript")
        else:
            driver = PythonDriver(
                python_package(generated), runner if language == "async" else None
            )
        with closing(driver):
            yield driver


class TypeScriptDriver:
    def __init__(self, folder):
        self.warnings = []
        self.renewals = 0
        compile_typescript(folder)
        command = ["node", Path(__file__).with_name("driver.mjs"), folder / "dist/index.js"]
        self._node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def connect(self, url, renewed=None, environment=(), **options):
        options = _options({"max_retry_delay": 0.01, "base_url": url, **options})
        self._ask(client=options, renewed=renewed, environment=dict(environment))
        return self

    def close(self):
        self._node.communicate()

    def call(self, name, /, *arguments, raw=False, **keywords):
        result = self._call(name, arguments, keywords, raw=raw)
        return tuple(result) if raw else result

    def walk(self, name, /, *, pages=False, most=None, **keywords):
        return self._call(name, (), keywords, walk={"pages": pages, "most": most})

    def download(self, name, /, **keywords):
        return self._call(name, (), keywords, download=True)

    def verify_webhook(self, body, headers, secret=None, environment=()):
        return self._ask(webhook=[body, headers, secret], environment=dict(environment))

    def _call(self, name, arguments, keywords, **how):
        options = _options({key: keywords.pop(key) for key in OPTIONS if key in keywords})
        return self._ask(name=_camel(name), arguments=[*arguments, keywords, options], **how)

    def _ask(self, **request):
        self._node.stdin.write(json.dumps(_packed(request)).encode() + b"\n")
        self._node.stdin.flush()
        answer = json.loads(self._node.stdout.readline(), object_hook=_unpacked)
        self.warnings += answer["warnings"]
        self.renewals = answer["renewals"]
        if "failed" in answer:
            raise Failed(answer["failed"].pop("message"), **answer["failed"])
        if "misuse" in answer:
            raise Misuse(answer["misuse"])
        if "forged" in answer:
            raise Forged(answer["forged"])
        return answer.get("result")


def _camel(name):
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def _options(options):
    seconds = ("timeout", "max_retry_delay")
    times = {f"{key}_ms": options.pop(key) * 1000 for key in seconds if key in options}
    return {_camel(key): value for key, value in (options | times).items()}


def _packed(value):
    match value:
        case dict():
            return {key: _packed(item) for key, item in value.items()}
        case list():
            return [_packed(item) for item in value]
        case bytes():
            return {"$bytes": base64.b64encode(value).decode()}
        case Chunks():
            return {"$chunks": _packed(value.pieces)}
        case File():
            return {"$file": [_packed(value.data), value.name, value.type]}
        case int() if abs(value) >= 2**53:
            return {"$bigint": str(value)}
        case _:
            return value


def _unpacked(value):
    if "$bytes" in value:
        return base64.b64decode(value["$bytes"])
    return int(value["$bigint"]) if "$bigint" in value else value


def failure(sdk, name, **keywords):
    with pytest.raises(Failed) as failed:
        sdk.call(name, **keywords)
    return failed.value
