"""The vendors' own packages, against servers that are generated from their documents.

A document's calls stay in one test, so that it is generated once however many workers there are.
"""

import io
from collections.abc import Mapping
from contextlib import contextmanager
from dataclasses import fields
from operator import attrgetter
from types import MappingProxyType
from typing import NamedTuple

import httpx2
import openai
import pytest
import requests
import stripe
from pydantic import BaseModel

from apivow.runtime import Principal, Unimplemented, UploadedFile
from apivow.runtime.values.lazy import completed
from tests.support.projects import NO_SDKS, Project
from tests.support.servers import serving_app


class Call(NamedTuple):
    method: str
    sent: dict
    """Keyword arguments, which the handler must get under the same names."""
    path: Mapping = MappingProxyType({})
    """Positional ones."""


PNG = ("é 1.png", b"\x89PNG\r\n\0\xff", "image/png")
WAV = ("a.wav", b"RIFF\0\xff", "audio/wav")
TEXT = "a,b & c=[d] 100% é😀\n"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
OPENAI_CALLS = [
    Call(
        "chat.completions.create",
        {
            "model": "gpt-4o",
            "messages": [
                {"role": "system", "content": TEXT},
                {"role": "user", "content": [{"type": "text", "text": "007"}]},
            ],
            "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
            "logit_bias": {"50256": -100},
            "stop": ["x"],
            "temperature": 0.7,
            "seed": 2**53 + 1,
        },
    ),
    Call("chat.completions.list", {"metadata": {"order": "007", "a b": TEXT}, "limit": 5}),
    Call("chat.completions.update", {"metadata": {"k": "v"}}, {"completion_id": "a/b c"}),
    Call(
        "responses.create",
        {
            "model": "gpt-4o",
            "input": [{"role": "user", "content": TEXT}],
            "text": {"format": {"type": "json_schema", "name": "n", "schema": SCHEMA}},
            "reasoning": {"effort": "low"},
            "store": False,
        },
    ),
    Call(
        "responses.retrieve",
        {"include": ["file_search_call.results", "reasoning.encrypted_content"]},
        {"response_id": "resp_1"},
    ),
    Call(
        "responses.input_items.list",
        {"include": ["file_search_call.results"], "order": "asc"},
        {"response_id": "resp_1"},
    ),
    Call("embeddings.create", {"model": "m", "input": [[1, 2], [3]], "encoding_format": "float"}),
    Call("moderations.create", {"input": ["007", TEXT]}),
    Call(
        "files.create",
        {
            "file": WAV,
            "purpose": "batch",
            "expires_after": {"anchor": "created_at", "seconds": 3600},
        },
    ),
    Call("files.list", {"purpose": "batch", "limit": 100, "after": "007"}),
    Call(
        "audio.transcriptions.create",
        {
            "file": WAV,
            "model": "whisper-1",
            "prompt": "007",
            "temperature": 0.2,
            "timestamp_granularities": ["word", "segment"],
            "chunking_strategy": {"type": "server_vad", "threshold": 0.5},
        },
    ),
    Call("images.edit", {"image": [PNG, PNG], "mask": PNG, "prompt": TEXT, "n": 2}),
    Call("images.edit", {"image": [PNG], "prompt": "1.10"}),
    Call("images.edit", {"image": PNG, "prompt": "true", "size": "1024x1024"}),
    Call("uploads.parts.create", {"data": WAV}, {"upload_id": "upload_1"}),
    Call("fine_tuning.jobs.list", {"metadata": {"team": "7"}, "limit": 2}),
    Call(
        "vector_stores.search",
        {
            "query": ["a", "b"],
            "filters": {"type": "and", "filters": [{"type": "eq", "key": "zip", "value": "007"}]},
        },
        {"vector_store_id": "vs_1"},
    ),
    Call(
        "admin.organization.audit_logs.list",
        {"effective_at": {"gte": 1700000000}, "project_ids": ["p1", "p2"]},
    ),
    Call(
        "admin.organization.usage.completions",
        {"start_time": 1700000000, "group_by": ["model"], "batch": True},
    ),
]
ADDRESS = {"line1": TEXT, "postal_code": "00701", "country": "US"}
PRICE = {"currency": "usd", "unit_amount": 500, "product_data": {"name": "007"}}
STRIPE_CALLS = [
    Call(
        "Customer.create",
        {
            "name": TEXT,
            "address": ADDRESS,
            "metadata": {"order": "007", "0": "true"},
            "preferred_locales": ["de"],
            "balance": -100,
        },
    ),
    Call("Customer.modify", {"metadata": "", "description": ""}, {"customer": "cus_1"}),
    Call("Customer.modify", {"metadata": {"0": "1.10"}}, {"customer": "cus_1"}),
    Call("Customer.list", {"created": {"gte": 1, "lt": 2}, "limit": 3, "expand": ["data.a", "b"]}),
    Call("Customer.search", {"query": "name:'a b' AND metadata['k']:'v'"}),
    Call("Customer.retrieve", {"expand": ["sources"]}, {"customer": "cus_1"}),
    Call("Customer.delete", {}, {"customer": "cus_1"}),
    Call("Charge.list", {"created": 1700000000}),
    Call(
        "PaymentIntent.create",
        {
            "amount": 2000,
            "currency": "eur",
            "confirm": True,
            "off_session": True,
            "automatic_payment_methods": {"enabled": False},
            "shipping": {"name": "A", "address": ADDRESS},
        },
    ),
    Call("PaymentIntent.confirm", {"off_session": "recurring"}, {"intent": "pi_1"}),
    Call(
        "Subscription.create",
        {
            "customer": "cus_1",
            "items": [{"price": f"price_{n}", "quantity": n} for n in range(12)],
            "trial_end": "now",
            "application_fee_percent": 12.5,
        },
    ),
    Call(
        "Subscription.modify",
        {"trial_end": 1900000000, "cancel_at": "", "default_tax_rates": ["txr_1"]},
        {"subscription_exposed_id": "sub_1"},
    ),
    Call(
        "checkout.Session.create",
        {
            "mode": "payment",
            "success_url": "https://example.com/?a=1&b={ID}",
            "line_items": [{"price_data": PRICE, "quantity": 2}, {"price": "p", "quantity": 1}],
        },
    ),
    Call(
        "Price.create",
        {
            "currency": "usd",
            "product": "prod_1",
            "tiers": [{"up_to": 10, "unit_amount": 5}, {"up_to": "inf", "unit_amount": 4}],
            "currency_options": {"eur": {"unit_amount": 9}},
        },
    ),
    Call("Price.list", {"active": False, "lookup_keys": ["a,b"], "recurring": {"interval": "day"}}),
    Call("Invoice.upcoming", {"subscription_items": [{"price": "p", "deleted": True}]}),
    Call("SetupIntent.create", {"payment_method_types": ["card"], "confirm": False}),
    Call("TaxRate.create", {"display_name": "VAT", "inclusive": False, "percentage": 19.6}),
]


@contextmanager
def served(document, folder):
    """Its URL, and the requests that its handlers get. They all answer 501."""
    seen = []

    def handle(request, _context):
        seen.append(request)
        raise Unimplemented

    async def admit(_credential, _req):
        return Principal(subject="me")

    files = {"pyproject.toml": NO_SDKS, "spec/v1/openapi.yaml": document.read_bytes()}
    generated = Project(folder).write(files).generate()
    schemes = [scheme.name for scheme in fields(generated.module("app").Authenticators)]
    with serving_app(generated.app(handle, dict.fromkeys(schemes, admit))) as client:
        yield str(client.base_url).rstrip("/"), seen


def as_given(value):
    if isinstance(value, BaseModel):
        declared = completed(type(value)).model_fields
        names = {name: info.alias or name for name, info in declared.items()}
        given = {names[n]: getattr(value, n) for n in value.model_fields_set if n in names}
        return as_given(given | (value.model_extra or {}))
    if isinstance(value, dict):
        return {key: as_given(item) for key, item in sorted(value.items())}
    if isinstance(value, UploadedFile):
        return value.filename, value.data, value.content_type
    return list(map(as_given, value)) if isinstance(value, list) else value


def faults(package, error_type, calls, seen):
    for call in calls:
        with pytest.raises(error_type) as answer:
            attrgetter(call.method)(package)(*call.path.values(), **call.sent)
        if not seen:
            yield f"{call.method}: {answer.value}"
            continue
        request, expected = vars(seen.pop()), {**call.path, **call.sent}
        got = {name: request[name] for name in expected if name in request}
        got |= as_given(request.get("body")) or {}
        if repr(as_given(got)) != repr(as_given(expected)):
            yield f"{call.method}: {as_given(got)}"


def test_openai(corpus, tmp_path):
    with served(corpus / "specs/openai.yaml", tmp_path) as (url, seen):
        client = openai.OpenAI(
            base_url=f"{url}/v1",
            api_key="key",
            admin_api_key="key",
            max_retries=0,
            http_client=httpx2.Client(trust_env=False),
        )
        with client:
            assert "\n".join(faults(client, openai.APIStatusError, OPENAI_CALLS, seen)) == ""
            # The document forbids this: it is both an EasyInputMessage and an Item, in a `oneOf`.
            message = {"role": "user", "content": [{"type": "input_text", "text": "a"}]}
            with pytest.raises(openai.BadRequestError, match="more than one of the `oneOf`"):
                client.responses.create(model="gpt-4o", input=[message])


def test_stripe(corpus, tmp_path, monkeypatch):
    with (
        served(corpus / "specs/stripe-2023.yaml", tmp_path) as (url, seen),
        requests.Session() as session,
    ):
        session.trust_env = False
        for name in ("api_base", "connect_api_base", "upload_api_base"):
            monkeypatch.setattr(stripe, name, url)
        monkeypatch.setattr(stripe, "api_key", "key")
        http_client = stripe.http_client.RequestsClient(session=session)
        monkeypatch.setattr(stripe, "default_http_client", http_client)
        assert "\n".join(faults(stripe, stripe.error.StripeError, STRIPE_CALLS, seen)) == ""
        upload = io.BytesIO(PNG[1])
        with pytest.raises(stripe.error.StripeError):
            stripe.File.create(
                file=upload, purpose="business_logo", file_link_data={"create": True}
            )
        body = seen.pop().body
        assert (body.file.data, body.file_link_data.create) == (PNG[1], True)
