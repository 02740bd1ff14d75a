import gzip

import httpx2
import pytest

from apivow.runtime import ABSENT, Settings, UploadedFile
from tests.support.schemas import echo_document, record, ref
from tests.support.servers import serving_app

SPEC = """
    paths:
      /json:
        post:
          requestBody:
            required: true
            content:
              application/json:
                schema:
                  properties:
                    n: {type: integer}
                    x: {type: number}
                    either: {type: [boolean, integer]}
                    any: {}
                    lines: {type: array, items: {required: [sku], properties: {sku: {}}}}
      /optional:
        post:
          x-max-body-bytes: 10
          requestBody:
            content: {application/merge-patch+json: {schema: {type: [string, "null"]}}}
      /form:
        post:
          requestBody:
            required: true
            content:
              application/x-www-form-urlencoded:
                schema: {$ref: "#/components/schemas/Form"}
                encoding: {csv: {explode: false}}
              multipart/form-data:
                schema: {$ref: "#/components/schemas/Form"}
      /other:
        post:
          requestBody:
            required: true
            content:
              text/plain: {schema: {type: string, maxLength: 3}}
              image/*: {schema: {type: string, format: binary, maxLength: 4}}
              application/octet-stream: {}
    components:
      schemas:
        Form:
          additionalProperties: false
          properties:
            count: {type: integer}
            name: {type: string}
            tags: {type: array, items: {type: string}}
            csv: {type: array, items: {type: integer}}
            meta: {properties: {size: {type: integer}, icon: {type: string, format: binary}}}
            file: {type: string, format: binary, maxLength: 4}
            files: {type: array, items: {contentMediaType: image/png}}
"""
JSON = "application/json"
FORM = "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def generated(module_project):
    return module_project.spec(SPEC).generate()


def post(generated, path, body, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    return generated.received("POST", path, body=body, headers=headers)


def post_multipart(generated, **parts):
    request = httpx2.Request("POST", "/", **parts)
    return post(generated, "/form", request.read(), request.headers["Content-Type"])


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b'{"n": "5"}', "n"),
        (b'{"n": true}', "n"),
        (b'{"n": 1.5}', "n"),
        (b'{"lines": [{"sku": 1}, {}]}', "lines[1].sku"),
        (b'{"x": NaN}', None),
        (b'{"x": 1e999}', None),
        (b'{"any": "\xff"}', None),
        (b'{"any": "\\ud800"}', None),
        ('{"n": 1}'.encode("utf-16"), None),
        (b'{"n": 1} x', None),
        (b'{"n": ' + b"9" * 5000 + b"}", None),
        (b"[]", None),
        (b"", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_json_is_refused_naming_the_field(generated, body, field):
    response = post(generated, "/json", body, JSON)

    assert (response.status_code, response.json.get("field")) == (400, field)


@pytest.mark.parametrize(
    ("text", "number"),
    [("1.0", 1), (str(2**63 - 1), 2**63 - 1), (str(10**30), 10**30), ("1e20", 10**20)],
)
def test_integers_are_exact(generated, text, number):
    body = post(generated, "/json", f'{{"n": {text}, "either": {text}}}', JSON).body

    assert (repr(body.n), repr(body.either)) == (repr(number), repr(number))


def test_json_may_have_a_bom_and_a_charset(generated):
    request = post(generated, "/json", b'\xef\xbb\xbf{"n": 1}', "Application/JSON; charset=utf-8")

    assert request.body.n == 1


def test_nesting_is_limited_and_text_is_not_nesting(generated):
    def nested(depth):
        return post(generated, "/json", '{"any":' + "[" * depth + "]" * depth + "}", JSON)

    assert nested(63).body.any
    assert "limit of 64 levels" in nested(64).json["detail"]
    assert nested(1_000_000).status_code == 400
    assert post(generated, "/json", '{"any": "\\\\\\"' + "[" * 99 + '"}', JSON).body.any


@pytest.mark.parametrize("content_type", ["text/plain", "application/problem+json", None])
def test_an_undeclared_media_type_is_415(generated, content_type):
    response = post(generated, "/json", "{}", content_type)

    assert (response.status_code, JSON in response.json["detail"]) == (415, True)


def test_an_optional_body_may_be_absent_or_null(generated):
    assert post(generated, "/optional", "", None).body is ABSENT
    assert post(generated, "/optional", "null", "application/merge-patch+json").body is None


def test_a_handler_can_read_the_bytes_that_were_parsed(generated):
    seen, body = [], b'{ "n":   1 }'
    client = generated.client(lambda _, context: seen.append(context.raw_body))
    for sent, headers in ((body, {}), (gzip.compress(body), {"Content-Encoding": "gzip"})):
        client.post("/json", body=sent, headers={"Content-Type": JSON, **headers})

    assert seen == [body, body]


def test_the_size_limit_holds_with_and_without_a_length(generated):
    app = generated.app(lambda *_: None, settings=Settings(max_body_bytes=200_000))
    headers = {"Content-Type": "application/octet-stream"}
    with serving_app(app) as client:
        for size, status in ((200_000, 200), (200_001, 413)):
            for content in (b"x" * size, iter([b"x" * (size - 1), b"x"])):
                assert client.post("/other", content=content, headers=headers).status_code == status
        assert "limit of 10 bytes" in client.post("/optional", json="x" * 9).json()["detail"]


@pytest.mark.parametrize("meta", ["meta[size]=3", "size=3", "meta=%7B%22size%22:3%7D"])
def test_a_form_is_typed(generated, meta):
    body = post(generated, "/form", f"count=1&name=5+é&tags=a,b&csv=1,2&{meta}", FORM).body

    assert (body.count, body.name, body.tags, body.csv) == (1, "5 é", ["a,b"], [1, 2])
    assert body.meta.size == 3


@pytest.mark.parametrize(
    ("body", "field"),
    [("count=x", "count"), ("name=%FF", "name"), ("stray=1", "stray"), ("a&" * 10_001, None)],
    ids=lambda value: str(value)[:10],
)
def test_a_bad_form_is_refused(generated, body, field):
    response = post(generated, "/form", body, FORM)

    assert (response.status_code, response.json.get("field")) == (400, field)


def test_multipart_has_fields_json_parts_and_files(generated):
    body = post_multipart(
        generated,
        data={"count": "1", "tags[]": ["a", "b"]},
        files=[
            ("meta", (None, '{"size": 3}', JSON)),
            ("file", ("é.bin", b"\xff\0\r\n", "application/x-thing")),
            ("files", ("a.png", b"a")),
        ],
    ).body

    assert (body.count, body.tags, body.meta.size) == (1, ["a", "b"], 3)
    assert body.file == UploadedFile(b"\xff\0\r\n", "é.bin", "application/x-thing")
    assert [file.data for file in body.files] == [b"a"]


def test_a_part_may_be_a_nested_file_or_text_in_another_charset(generated):
    parts = {
        "meta[icon]": ("a.ico", b"\xff", "image/x-icon"),
        "name": (None, b"\xe9", "text/plain; charset=ISO-8859-1"),
    }

    body = post_multipart(generated, files=parts).body

    assert (body.meta.icon, body.name) == (UploadedFile(b"\xff", "a.ico", "image/x-icon"), "é")


def test_a_file_input_left_empty_is_no_file(generated):
    sent = '--b\r\nContent-Disposition: form-data; name="file"; filename=""\r\n\r\n\r\n--b--\r\n'

    assert post(generated, "/form", sent, "multipart/form-data; boundary=b").body.file is None


def test_a_part_may_name_its_transfer_encoding(generated):
    part = '--b\r\nContent-Disposition: form-data; name="name"\r\n'
    part += "Content-Transfer-Encoding: 8bit\r\n\r\né\r\n"
    content_type = "multipart/form-data; boundary=b"

    assert post(generated, "/form", part + "--b--\r\n", content_type).body.name == "é"
    assert "closing boundary" in post(generated, "/form", part, content_type).json["detail"]


def test_bad_multipart_is_refused(generated):
    assert post_multipart(generated, files={"file": b"12345"}).json["field"] == "file"
    assert post_multipart(generated, files={"name": b"\xff"}).json["field"] == "name"
    for content_type in ("multipart/form-data", "multipart/form-data; boundary=b"):
        assert post(generated, "/form", "--b\r\nbroken", content_type).status_code == 400


def test_text_and_binary_bodies(generated):
    assert post(generated, "/other", "été", "text/plain").body == "été"
    assert post(generated, "/other", b"\xe9", "text/plain; charset=ISO-8859-1").body == "é"
    assert post(generated, "/other", b"\xe9", "text/plain").status_code == 400
    assert post(generated, "/other", "four", "text/plain").status_code == 400
    assert post(generated, "/other", "a", "text/plain; charset=punycode").status_code == 415
    assert post(generated, "/other", b"\x89PNG", "image/png").body == b"\x89PNG"
    assert post(generated, "/other", b"\x89PNG!", "image/png").status_code == 400


def test_a_fault_deep_in_an_untagged_union_is_named(project):
    """Gathering the errors of every branch would take 2**30 steps."""
    kids = {"type": "array", "items": ref("Tree")}
    tree = {"oneOf": [record(key, kids=kids, **{key: {"type": "string"}}) for key in "ab"]}
    generated = project.spec(echo_document(ref("Tree"), Tree=tree)).generate()

    def refusal(body):
        for _ in range(30):
            body = {"kids": [body], "b": "x"}
        return generated.received("POST", "/echo", json=body).json

    assert refusal({"b": 5})["field"] == "kids[0]." * 30 + "b"
    assert "more than one" in refusal({"a": "x", "b": "x"})["detail"]
