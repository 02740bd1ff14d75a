"""What `init --from` makes of real documents' names and pages, with no edit by hand."""

import pytest

from tests.support.commands import passes

CALL = """
import sys, httpx2
sys.path.insert(0, "generated/sdk/v1/python")
import {package} as sdk

def refuse(request):
    print(request.method, request.url.path)
    return httpx2.Response(418)

http_client = httpx2.Client(transport=httpx2.MockTransport(refuse))
client = sdk.Client("http://localhost", http_client=http_client)
try:
    client.{call}
except sdk.ApiError:
    pass
"""


@pytest.mark.parametrize(
    ("name", "call", "request_line"),
    [
        (
            "openai.yaml",
            "chat.completions.create(model='m', messages=[{'role': 'user', 'content': 'Hi'}])",
            "POST /v1/chat/completions",
        ),
        ("stripe-2023.yaml", "payment_intents.cancel('a')", "POST /v1/payment_intents/a/cancel"),
    ],
)
def test_methods_have_the_vendors_names_and_lists_page(project, corpus, name, call, request_line):
    document = corpus / "specs" / name
    passes(project.run("init", ".", "--from", document))
    package = next(project.root.glob("generated/sdk/v1/python/*/py.typed")).parent.name

    probe = project.write({"probe.py": CALL.format(package=package, call=call)}).run(module="probe")

    assert probe.stdout.strip() == request_line, probe.stderr
    assert (project.root / "spec/v1/openapi.yaml").read_bytes() == document.read_bytes()
    major = project.load().contract.majors["v1"]
    lists = [
        operation
        for operation in major.operations
        if operation.method == "GET"
        for content in operation.main_response.contents
        if "*" in major.schemas.members(*major.schemas.members(content.schema).get("data", ()))
    ]
    paged = [operation for operation in lists if "x-pagination" in operation.node]
    assert len(paged) >= 0.9 * len(lists) > 50, (len(paged), len(lists))
