"""The media types that an SDK sends, and the values that it must carry or must refuse."""

from types import SimpleNamespace

import pytest

from apivow.runtime import UploadedFile
from tests.support.drivers import LANGUAGES, WITH_SDKS, Failed, File, Misuse, as_json, driving
from tests.support.servers import serving_app

pytestmark = pytest.mark.slow

SPEC = """
    openapi: 3.2.0
    info: {title: Test, version: 1.0.0}
    paths:
      /versions:
        post:
          <<: &common {tags: [t], responses: {"204": {description: Taken}}}
          operationId: versions
          requestBody:
            content:
              application/json; version=1: {schema: {type: integer}}
              application/json; version=2: {schema: {type: string}}
      /latin:
        post:
          tags: [t]
          operationId: latin
          requestBody:
            content: &latin {"text/csv; charset=iso-8859-1": {schema: {type: string}}}
          responses: {"200": {description: The same, content: *latin}}
      /star:
        post:
          tags: [t]
          operationId: star
          requestBody:
            content: &star {"*/*": {schema: {type: string}}}
          responses: {"200": {description: The same, content: *star}}
      /upload:
        post:
          <<: *common
          operationId: upload
          requestBody:
            content:
              multipart/form-data:
                schema:
                  properties:
                    logo: &file {type: string, format: binary}
                    images: {anyOf: [*file, {type: array, items: *file}]}
                    zip: &zip {type: [string, integer]}
                    rows: {type: array, items: {properties: {icon: *file, zip: *zip}}}
                    tags: &tags {type: array, items: {type: string}}
                encoding: {logo: {contentType: image/png}}
      /query:
        get:
          <<: *common
          operationId: query
          parameters:
            - {name: zip, in: query, schema: *zip}
            - {name: tags, in: query, schema: *tags}
            - {name: piped, in: query, style: pipeDelimited, schema: *tags}
            - {name: blank, in: query, allowEmptyValue: true, schema: {type: string}}
            - {name: free, in: query, schema: {additionalProperties: {type: string}}}
            - name: holes
              in: query
              explode: false
              schema: {type: array, items: {type: [integer, "null"]}}
            - name: tree
              in: query
              style: deepObject
              schema: {$ref: "#/components/schemas/Tree"}
            - {name: usual, in: query, schema: &usual {<<: *tags, default: [a]}}
            - {name: least, in: query, schema: &least {<<: *tags, minItems: 1}}
            - {name: any, in: query, schema: {}}
            - {name: some, in: query, schema: {anyOf: [{type: string}, *tags]}}
            - {name: all, in: query, schema: {anyOf: [{enum: [all]}, *tags]}}
      /form:
        post:
          <<: *common
          operationId: form
          parameters: [{name: ids, in: query, required: true, schema: *tags}]
          requestBody: &form
            content:
              application/x-www-form-urlencoded:
                schema:
                  required: [kinds]
                  properties:
                    kinds: *tags
                    tags: *tags
                    usual: *usual
                    least: *least
                    note: {type: [string, "null"]}
                    size: {type: [integer, "null"]}
        patch: {<<: *common, operationId: amend, requestBody: *form}
    components:
      schemas:
        Tree: {properties: {zip: *zip, tags: *tags, next: {$ref: "#/components/schemas/Tree"}}}
"""


@pytest.fixture(scope="module")
def served(module_project):
    generated = module_project.write(WITH_SDKS).spec(SPEC).generate()
    seen = SimpleNamespace(generated=generated)

    def handle(request, context):
        seen.request, seen.content_type = request, context.http_request.content_type
        return request.body if context.http_request.path in ("/latin", "/star") else None

    with serving_app(generated.app(handle)) as client:
        seen.url = str(client.base_url)
        yield seen


@pytest.fixture(scope="module", params=LANGUAGES[::2])
def sdk(request, served):
    with driving(request.param, served.generated) as driver:
        yield driver.connect(served.url)


def test_a_media_type_is_sent_with_its_parameters(sdk, served):
    sdk.call("t.versions", body=5)

    assert (served.content_type, served.request.body) == ("application/json; version=1", 5)


def test_text_survives_a_declared_charset_and_a_range(sdk):
    assert (sdk.call("t.latin", body="é"), sdk.call("t.star", body="é😀")) == ("é", "é😀")


def test_a_file_is_labelled_by_its_encoding_unless_it_has_a_type(sdk, served):
    sdk.call("t.upload", logo=b"a")
    assert served.request.body.logo == UploadedFile(b"a", "upload", "image/png")
    with pytest.raises(Failed) as failed:
        sdk.call("t.upload", logo=File(b"a", "a.html", "text/html"))
    assert "must be image/png" in failed.value.message


def test_a_multipart_form_carries_what_plain_parts_cannot(sdk, served):
    sdk.call("t.upload", images=[b"\xff"], rows=[{"icon": b"\xfe", "zip": "7"}], zip="7", tags=[])

    body = served.request.body
    assert ([image.data for image in body.images], body.zip, body.tags) == ([b"\xff"], "7", [])
    assert [(row.icon.data, row.zip) for row in body.rows] == [(b"\xfe", "7")]


@pytest.mark.parametrize(
    ("name", "carried", "refused", "reason"),
    [
        ("zip", "007", "7", "would be read as a number"),
        ("usual", [""], [], "empty value"),
        ("least", ["a"], [], "empty value"),
        ("all", ["one"], ["all"], "that word"),
        ("piped", ["a,b", ""], ["a|b"], "delimiter"),
        ("free", {"free": "7"}, {"zip": "a"}, "another parameter's"),
        ("holes", [1, None], None, None),
        ("tree", {"next": {"next": {"zip": 7}}}, {"next": {"next": {"zip": "7"}}}, "a number"),
    ],
)
def test_only_what_would_be_misread_is_refused(sdk, served, name, carried, refused, reason):
    sdk.call("t.query", **{name: carried})
    assert as_json(getattr(served.request, name)) == carried
    if reason:
        with pytest.raises(Misuse, match=f"^{name}.*{reason}"):
            sdk.call("t.query", **{name: refused})


@pytest.mark.parametrize(
    ("name", "sent", "got"),
    [
        ("tags", [], None),
        ("free", {}, None),
        ("blank", "", None),
        ("tree", {"zip": 7, "tags": [], "next": {}}, {"zip": 7}),
        ("any", 7, "7"),
        ("some", ["a"], "a"),
    ],
)
def test_a_value_may_change_its_form_if_it_keeps_its_meaning(sdk, served, name, sent, got):
    sdk.call("t.query", **{name: sent})

    assert as_json(getattr(served.request, name)) == got


def test_an_empty_field_is_left_out_unless_that_means_something_else(sdk, served):
    def call(method, **arguments):
        sdk.call(method, **{"kinds": ["a"], **arguments})

    call("t.form", ids=["1"], tags=[], note=None, size=None)
    assert served.request.body.model_fields_set - {"usual"} == {"kinds", "size"}
    for name in ("ids", "kinds", "usual", "least"):
        with pytest.raises(Misuse, match=f"^{name} cannot"):
            call("t.form", **{"ids": ["1"], name: []})
    for name, empty in (("tags", []), ("note", None)):
        with pytest.raises(Misuse, match=f"^{name} cannot"):
            call("t.amend", **{name: empty})
