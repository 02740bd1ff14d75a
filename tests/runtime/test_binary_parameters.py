import pytest

from apivow.runtime import UploadedFile
from tests.support.schemas import json_content

FILE = {"type": "string", "format": "binary", "maxLength": 2}
SENT = {
    "path": lambda text: {"url": f"/path/{text}"},
    "query": lambda text: {"url": f"/query?p={text}"},
    "header": lambda text: {"url": "/header", "headers": {"P": text}},
    "cookie": lambda text: {"url": "/cookie", "headers": {"Cookie": f"p={text}"}},
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {
        f"/{location}" + "/{p}" * (location == "path"): {
            "get": {"parameters": [{"name": "p", "in": location, "required": True, "schema": FILE}]}
        }
        for location in SENT
    }
    answer = {"description": "Done", "headers": {"P": {"schema": FILE}}}
    paths["/out"] = {"get": {"operationId": "get", "responses": {"200": answer}}}
    paths["/json"] = {"post": {"requestBody": json_content(FILE)}}
    return module_project.spec({"paths": paths}).generate()


@pytest.mark.parametrize("location", SENT)
def test_a_binary_parameter_is_a_file(generated, location):
    assert generated.received("GET", **SENT[location]("ab")).p == UploadedFile(b"ab")
    assert generated.received("GET", **SENT[location]("abc")).status_code == 400


def test_a_binary_response_header_is_sent(generated):
    reply = generated.api("out").Get200(p=UploadedFile(b"ab"))

    assert generated.client(lambda *_: reply).get("/out").headers["P"] == "ab"


def test_a_binary_string_may_be_a_whole_json_body(generated):
    assert generated.received("POST", "/json", json="ab").body == UploadedFile(b"ab")
