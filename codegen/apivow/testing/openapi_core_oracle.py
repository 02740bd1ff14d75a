"""openapi-core's opinion of real requests and responses."""

import json
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from jsonschema_path import SchemaPath
from openapi_core.contrib.requests import RequestsOpenAPIRequest
from openapi_core.deserializing.media_types.util import data_form_loads
from openapi_core.testing import MockResponse
from openapi_core.validation.request import validators as request_validators
from openapi_core.validation.response import validators as response_validators
from schemathesis import GenerationMode, Response

from apivow.common.media_types import MediaType
from apivow.contract.model import Major, Operation
from apivow.testing.app_under_test import ORIGIN, AppUnderTest
from apivow.testing.cases import is_garbled, not_requiring, whole_document
from apivow.testing.exact_keywords import ExactKeywords
from apivow.testing.exchanges import Exchange
from apivow.testing.json_lines import is_read_as_a_list, read_lines
from apivow.testing.probe import FAILURE_HEADER


def disagreements(target: AppUnderTest, major: Major, exchanges: list[Exchange]) -> Iterator[str]:
    """The first for each operation."""
    keywords = ExactKeywords()
    document = whole_document(major, target.contract, keywords.restate)
    # To openapi-core, a required property must be sent even if it is `readOnly`.
    for_requests = json.loads(json.dumps(document), object_hook=partial(not_requiring, "readOnly"))
    for operation in major.operations:
        if own := [exchange for exchange in exchanges if exchange.operation is operation]:
            oracle = _Oracle(document, for_requests, keywords, major, operation)
            found = (
                exchange.describe(objection)
                for exchange in own
                for objection in oracle.objections(exchange)
            )
            yield from islice(found, 1)


class _Oracle:
    def __init__(
        self,
        document: dict[str, Any],
        for_requests: dict[str, Any],
        keywords: ExactKeywords,
        major: Major,
        operation: Operation,
    ) -> None:
        self._formats = keywords.formats
        self._operation, servers = operation, [{"url": ORIGIN + major.prefix}]
        self._responses, self._requests = (
            SchemaPath.from_dict(
                {**own, "servers": servers, "paths": {operation.path: own["paths"][operation.path]}}
            )
            for own in (document, for_requests)
        )
        contents = (*operation.request_contents, *operation.response_contents)
        json_types = {content.media_type.essence for content in contents if content.kind == "json"}
        self._readers: Any = dict.fromkeys({"application/problem+json", *json_types}, _read_json)
        self._readers |= {
            c.media_type.essence: read_lines for c in contents if is_read_as_a_list(c)
        }
        self._readers["multipart/form-data"] = _read_multipart

    def objections(self, exchange: Exchange) -> Iterator[str]:
        response, mode = exchange.response, exchange.mode
        status = response.status_code
        failure = response.headers.get(FAILURE_HEADER, [""])[0]
        if status == 501 or failure in ("not_found", "method_not_allowed"):
            return
        request = RequestsOpenAPIRequest(response.request)
        # schemathesis has said whether the request is valid; it takes both to outvote the server.
        if mode is GenerationMode.POSITIVE and failure == "invalid_request":
            is_sent_as_drawn = not is_garbled(exchange.case, self._operation, exchange.major)
            if is_sent_as_drawn and not self._request_errors(request):
                yield f"openapi-core accepts a request that was refused: {response.content[:300]!r}"
        if mode is GenerationMode.NEGATIVE and status < 300 and self._is_plain():
            for error in self._request_errors(request)[:1]:
                yield f"openapi-core refuses a request that was accepted: {_cause(error)}"
        for error in self._response_errors(request, response):
            yield f"openapi-core refuses the {status} response: {_cause(error)}"

    def _is_plain(self) -> bool:
        """Text has no types, so only of JSON can two readers be expected to agree."""
        body = self._operation.body
        is_json = bool(body and all(content.kind == "json" for content in body.contents))
        return is_json and all(p.location == "path" for p in self._operation.parameters)

    def _request_errors(self, request: Any) -> list[Exception]:
        return [
            *self._errors(
                request_validators.V32RequestParametersValidator, self._requests, request
            ),
            *self._errors(request_validators.V32RequestBodyValidator, self._requests, request),
        ]

    def _response_errors(self, request: Any, response: Response) -> Iterator[Exception]:
        headers = {name: ", ".join(values) for name, values in response.headers.items()}
        media_type = headers.get("content-type", "")
        answer = MockResponse(response.content, response.status_code, headers, media_type)
        # It would read an event stream, or a file, as one text.
        has_data = MediaType.parse(media_type).is_json and request.method != "head"
        validator = (
            response_validators.V32ResponseValidator
            if has_data
            else response_validators.V32ResponseHeadersValidator
        )
        return self._errors(validator, self._responses, request, answer)

    def _errors(self, validator: Any, spec: SchemaPath, *exchange: Any) -> Iterator[Exception]:
        checker = validator(
            spec,
            extra_media_type_deserializers=self._readers,
            extra_format_validators=self._formats,
        )
        try:
            yield from checker.iter_errors(*exchange)
        except re.error as error:  # It is one of `patternProperties`.
            note = f"openapi-core cannot read `{error.pattern!s}`, so {self._operation.id} is"
            warnings.warn(f"{note} not fully checked.", stacklevel=1)


def _read_json(data: bytes, **_: str) -> Any:
    return json.loads(data)


def _read_multipart(data: bytes, **parameters: str) -> Any:
    """openapi-core asserts that a form is well made. A ValueError is a refusal to it."""
    try:
        return data_form_loads(data, **parameters)
    except AssertionError:
        raise ValueError("The form cannot be read.") from None


def _cause(error: BaseException) -> str:
    """openapi-core's own text starts with the whole value, which would crowd out the reason."""
    cause = error.__cause__ or error
    reasons = [f"{own.json_path}: {own.message}" for own in getattr(cause, "schema_errors", ())]
    return ("; ".join(reasons) or str(cause))[:400]
